"""Finds and manages the admin's own plugins, in `config/aidbwapi_plugins/` or installed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bridge.common.i18n import _, did_you_mean
from bridge.config.decoding import normalize_key
from bridge.events import HostClosing
from bridge.features.plugin_manager.commands import COMMANDS
from bridge.features.plugin_manager.files import find_plugins, installed_plugins
from bridge.features.plugin_manager.game_events import AnnouncementEvents, ServerLifecycle
from bridge.features.plugin_manager.game_jar import warnings_from_index
from bridge.features.plugin_manager.watchdog import Watchdog
from bridge.host import Host
from bridge.plugins.loader import PluginLoader, Source
from bridge.plugins.settings import PLUGINS


def setup(host: Host) -> None:
    """Register the plugin finder, the `plugin` commands, and the game events for plugins."""
    loader = host.shared(PluginLoader)
    watchdog = Watchdog(loader.registry)
    names: list[str] = []  # These are all the plugins last found, including the disabled ones.

    def find_all() -> list[Source]:
        """Return every plugin, on or off. In a daemon, start the watchdog if there is one."""
        found = [*find_plugins(host.paths.plugins), *installed_plugins()]
        names[:] = [source.name for source in found]
        if found and host.is_daemon:
            watchdog.start()
        return found

    def unknown_section_warnings() -> Iterator[str]:
        """Yield a warning for each `[plugins.NAME]` section that matches no plugin."""
        for name in PLUGINS.of(host.config.settings):
            if normalize_key(name) not in map(normalize_key, names):
                hint = did_you_mean(name, names, "plugin list")
                yield _(
                    "The settings file has a section [plugins.{name}], but no plugin has that "
                    "name. {hint}",
                    name=name,
                    hint=hint,
                )

    loader.finders.append(find_all)
    AnnouncementEvents(host)
    ServerLifecycle(host)
    host.add_settings(PLUGINS, defaults=Path(__file__).with_name("default_settings.toml"))
    host.add_check(unknown_section_warnings)
    host.add_check(partial(warnings_from_index, host))
    host.on(HostClosing, watchdog.stop)
    host.add_commands(COMMANDS, host)
