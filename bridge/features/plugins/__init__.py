"""The admin's own plugins, in `config/aidbwapi_plugins/`, and `plugin list`."""

from bridge.features.plugins.commands import COMMANDS
from bridge.features.plugins.files import find_plugins
from bridge.host import Host
from bridge.plugins.loader import PluginLoader


def setup(host: Host) -> None:
    loader = host.shared(PluginLoader)
    loader.finders.append(lambda: find_plugins(host.paths.plugins))
    host.add_commands(COMMANDS, loader)
