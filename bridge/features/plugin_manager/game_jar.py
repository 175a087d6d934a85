"""Warns when plugins listen for events that cannot be recognised without the game's jar."""

from collections.abc import Iterator, Sequence

from bridge.common.i18n import _
from bridge.common.paths import Paths
from bridge.events import Advancement, Death
from bridge.host import Host
from bridge.knowledge.service import Knowledge
from bridge.minecraft.content.sources import has_game_jar
from bridge.minecraft.game import Game
from bridge.plugins.loader import PluginLoader
from bridge.plugins.registry import Plugin

EVENTS_FROM_JAR = (Death, Advancement)
"""The events that are recognised in the log by the messages in the game's jar."""

_GAME_MESSAGE = "death.attack.generic"  # The game itself has this message, so mods do not count.


def needs_game_jar(plugin: Plugin) -> bool:
    """Return whether the plugin listens for an event that needs the jar's messages."""
    return any(map(plugin.hears, EVENTS_FROM_JAR))


def warnings_from_index(host: Host) -> Iterator[str]:
    """Yield the warning if the server's files have been indexed, and gave no such messages."""
    files = host.shared(Knowledge).files
    names = _names_of_listeners(host)
    if names and files.updater.has_run and _GAME_MESSAGE not in files.summary.announcements:
        yield _warning(names)


async def warning_from_folder(names: Sequence[str], paths: Paths, game: Game) -> str | None:
    """Return the warning for these plugins if the server's folder has no jar of the game.

    This needs no index, which only a running bridge keeps up to date.
    """
    if names and await has_game_jar(paths.server, game.kind, game.folder) is False:
        return _warning(names)
    return None


async def current_warning(host: Host) -> str | None:
    """Return the warning, if it applies, from the index or else from the server's folder."""
    if host.shared(Knowledge).files.updater.has_run:
        return next(warnings_from_index(host), None)
    return await warning_from_folder(_names_of_listeners(host), host.paths, host.game)


def _names_of_listeners(host: Host) -> list[str]:
    """Return the names of the loaded plugins that need the jar."""
    plugins = host.shared(PluginLoader).registry.in_force
    return [plugin.name for plugin in plugins if needs_game_jar(plugin)]


def _warning(names: Sequence[str]) -> str:
    return _(
        "These plugins will miss deaths and advancements, because the game's jar file was not "
        "found: {names}. The server unpacks that file when it starts, usually into its versions "
        "folder. Start the server, check that the bridge can read that folder, and then run dbwapi "
        "reload.",
        names=", ".join(names),
    )
