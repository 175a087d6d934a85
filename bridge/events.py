"""The typed events, and the bus that delivers them to listeners.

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
    """The host has opened, for the daemon or for one command. Features load their data now."""


class DaemonStarted:
    """The daemon has started. It says that it is ready once the listeners have returned."""


class DaemonStopping:
    """The daemon is stopping. Log reading and AI requests have ended, but RCON still works."""


class HostClosing:
    """The host is about to close, and its services still work."""


class ConfigChanged:
    """Either config file was reloaded, or changed by a command."""


class PluginsLoaded:
    """The plugins have been loaded, and their commands and triggers are active."""


class PluginListenersChanged:
    """The plugins may now listen for other events than before."""


class ModelDisabled(NamedTuple):
    """The bridge has disabled a model by itself, because of a failure."""

    model_id: str
    reason: str


class Trouble(NamedTuple):
    """A problem that the admins who are online should be told about at once."""

    message: str
    """The text is not yet translated."""


class ServerPhase(Enum):
    """The server's log shows that the server is starting, ready or stopping."""

    STARTING = auto()
    READY = auto()
    STOPPING = auto()


class ServerStarted:
    """The server has started since the bridge did, and accepts commands."""


class ServerStopped:
    """The server has stopped, or is stopping."""


class RconConnected:
    """The bridge has connected to the server over RCON."""


class RconLost:
    """A working RCON connection has ended. `game.problem` says whether there is a new one."""


class ServerExited(NamedTuple):
    """The server that the bridge started has ended, and not because the bridge told it to."""

    code: int


class PlayerJoined(NamedTuple):
    """A player has joined the server."""

    player: Player


class PlayerLeft(NamedTuple):
    """A player has left the server."""

    player: Player


class PlayerChatted(NamedTuple):
    """A player has sent a chat line that is for no command and no trigger."""

    player: Player
    text: str


class Death(NamedTuple):
    """A player has died.

    Example:
        bridge.on_death(lambda death: db.set("last_cause", death.cause))
    """

    player: Player
    """The Player who died."""
    cause: str
    """The game's own word for the cause, such as `arrow`, `lava`, `fall`, `mob` or `player`."""
    killer: str | None
    """The name of the mob or the player, as shown, or None.

    Players can give a mob any name, even another player's, so this proves nothing.
    """
    item: str | None
    """The weapon's name if it has been given one, or None."""
    message: str
    """The whole death message."""
    killer_player: Player | None
    """The online Player who is shown under the name `killer`, or None. This is no proof either."""


class Advancement(NamedTuple):
    """A player has made an advancement.

    Example:
        bridge.on_advancement(lambda made: db.set("latest", made.title))
    """

    player: Player
    """The Player who made the advancement."""
    title: str
    """The advancement's title, such as `Stone Age`."""
    kind: str
    """`task`, `goal` or `challenge`."""


class EventBus:
    """Delivers each event to the listeners for its type.

    Listeners are called in the order that they subscribed. They may be `async`.
    """

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._listeners: defaultdict[type, list[Callable[[Any], object]]] = defaultdict(list)

    def on(self, kind: type[E], listener: Callable[[E], object]) -> Callable[[], None]:
        """Subscribe to one type of event, and return a function that unsubscribes."""
        self._listeners[kind].append(listener)
        return lambda: self._listeners[kind].remove(listener)

    def has_listeners(self, *kinds: type) -> bool:
        """Return True if any of these types has a listener, so a costly event can be skipped."""
        return any(self._listeners[kind] for kind in kinds)

    def emit(self, event: object) -> None:
        """Call each listener now, and leave an `async` one running in the background.

        A listener's failure is logged, and does not stop the others.
        """
        for listener in [*self._listeners[type(event)]]:
            try:
                with speaking(None):  # Do not use the language of whoever caused the event.
                    result = listener(event)
                    if inspect.iscoroutine(result):
                        self._tasks.start(result)
            except Exception as error:
                report(error)

    async def emit_and_wait(self, event: object) -> None:
        """Call each listener, and wait for it to end before the next. Failures are logged."""
        for listener in [*self._listeners[type(event)]]:
            try:
                result = listener(event)
                if inspect.iscoroutine(result):
                    await result
            except Exception as error:
                report(error)
