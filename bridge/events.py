"""What can happen, and the bus that tells whoever listens.

What is typed in the game or its console is an event too: see `minecraft.loglines`.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from bridge.common.i18n import speaking
from bridge.common.player import Player
from bridge.common.tasks import Tasks, report

E = TypeVar("E")


class HostOpened:
    """For the daemon, or for one shell command: the time to load what a feature keeps."""


class DaemonStarted:
    """The daemon says that it is ready once the listeners have returned."""


class DaemonStopping:
    """The log is no longer read and AI requests have been ended, but RCON still works."""


class HostClosing:
    pass


class ConfigChanged:
    """Either config file was reloaded, or changed by a command."""


class PluginsLoaded:
    """Their commands and triggers are in force."""


class PluginListenersChanged:
    """The plugins may now listen for other events than before."""


class ModelDisabled(NamedTuple):
    model_id: str
    reason: str


class Trouble(NamedTuple):
    """Something that online admins should hear of at once."""

    message: str
    """Not yet translated."""


class ServerPhase(Enum):
    STARTING = auto()
    READY = auto()
    STOPPING = auto()


class ServerStarted:
    """It has started since the bridge did, and takes commands."""


class ServerStopped:
    pass


class RconConnected:
    pass


class RconLost:
    """A connection that worked has ended. `game.problem` says whether there is a new one."""


class ServerExited(NamedTuple):
    """The server that the bridge started has ended, and not because the bridge told it to."""

    code: int


class PlayerForgotten(NamedTuple):
    """All that is kept of what they asked is to be erased."""

    player: Player


class PlayerJoined(NamedTuple):
    player: Player


class PlayerLeft(NamedTuple):
    player: Player


class PlayerChatted(NamedTuple):
    """A chat line that is for no command and no trigger."""

    player: Player
    text: str


class Death(NamedTuple):
    player: Player
    cause: str
    """The game's own word, such as `arrow`, `lava`, `fall`, `mob` or `player`."""
    killer: str | None
    """A mob's or a player's name, as shown. Players can give a mob any name."""
    item: str | None
    """The weapon, if it has a name of its own."""
    message: str
    killer_player: Player | None
    """The online player who is shown under the name `killer`."""


class Advancement(NamedTuple):
    player: Player
    title: str
    kind: str
    """`task`, `goal` or `challenge`."""


class EventBus:
    """Listeners are called in the order that they subscribed. They may be `async`."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._listeners: defaultdict[type, list[Callable[[Any], object]]] = defaultdict(list)

    def on(self, kind: type[E], listener: Callable[[E], object]) -> Callable[[], None]:
        """Subscribe, and return what unsubscribes."""
        self._listeners[kind].append(listener)
        return lambda: self._listeners[kind].remove(listener)

    def is_heard(self, *kinds: type) -> bool:
        """What costs something to work out is emitted only if so."""
        return any(self._listeners[kind] for kind in kinds)

    def emit(self, event: object) -> None:
        """An `async` listener goes on in the background. A failure is logged, and stops nobody."""
        for listener in [*self._listeners[type(event)]]:
            try:
                with speaking(None):  # Not the language of whoever set it off.
                    if inspect.iscoroutine(result := listener(event)):
                        self._tasks.start(result)
            except Exception as error:
                report(error)

    async def emit_and_wait(self, event: object) -> None:
        """The same, but each listener ends before the next begins."""
        for listener in [*self._listeners[type(event)]]:
            try:
                if inspect.iscoroutine(result := listener(event)):
                    await result
            except Exception as error:
                report(error)
