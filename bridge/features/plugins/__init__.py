"""The admin's own plugins, in `config/aidbwapi_plugins/`, and `plugin list`."""

from bridge.events import HostClosing
from bridge.features.plugins.commands import COMMANDS
from bridge.features.plugins.files import find_plugins
from bridge.features.plugins.watchdog import Watchdog
from bridge.host import Host
from bridge.plugins.loader import PluginLoader, Source


def setup(host: Host) -> None:
    loader = host.shared(PluginLoader)
    watchdog = Watchdog(loader.registry)

    def find() -> list[Source]:
        if (found := find_plugins(host.paths.plugins)) and host.is_daemon:
            watchdog.start()
        return found

    loader.finders.append(find)
    host.on(HostClosing, watchdog.stop)
    host.add_commands(COMMANDS, loader)
