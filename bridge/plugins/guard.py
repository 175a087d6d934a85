"""Runs a plugin's code so that an exception or a hang harms nothing else, and reports where."""

import asyncio
import contextlib
import inspect
import logging
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bridge.common.errors import AiError, AiErrorKind, BridgeError, DeniedError
from bridge.common.i18n import N_, _, speaking
from bridge.common.player import Player
from bridge.common.tasks import Tasks
from bridge.ledger.records import Asker
from bridge.plugins.turns import Clock, Stopped, Turn
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.05
_REFUSED_BY_ADMIN = (AiErrorKind.PAUSED, AiErrorKind.MUTED)


class PluginError(BridgeError):
    """A plugin's code failed. It has been reported already."""


@dataclass
class _Run:
    """One call of a plugin's code."""

    asker: Asker | None
    """Who is charged."""
    player: Player | None = None
    """Whose line or event it is working on."""
    clock_started: float = field(default_factory=time.monotonic)
    waits: int = 0
    """How many waits for the bridge are in progress. The time-out does not run during one."""
    work: Coroutine[Any, Any, object] | None = None
    steps: int = 0
    """How many of its tasks have the turn. They are in a store call, if anything else runs."""
    _queued: int = 0
    _counted_at: float = 0.0

    def seconds_left(self, seconds: float) -> float:
        """Return how much is left of a time-out of this length."""
        self._count()
        return seconds if self.waits else self.clock_started + seconds - time.monotonic()

    @contextlib.contextmanager
    def waiting_for_turn(self) -> Iterator[None]:
        """Mark a wait for the plugin's turn."""
        self._count(queued=1)
        try:
            yield
        finally:
            self._count(queued=-1)

    @contextlib.contextmanager
    def in_step(self) -> Iterator[None]:
        """Mark the time from one `await` to the next."""
        self._count(steps=1)
        try:
            yield
        finally:
            self._count(steps=-1)

    def _count(self, queued: int = 0, steps: int = 0) -> None:
        """Update the counts, and take off the clock any time spent waiting for others' turns."""
        now = time.monotonic()
        if self._queued and not self.steps:
            self.clock_started = min(now, self.clock_started + now - self._counted_at)
        self._counted_at = now
        self._queued += queued
        self.steps += steps


_current_run: ContextVar[_Run | None] = ContextVar("run", default=None)


def current_asker() -> Asker | None:
    """Return who is charged for what the running plugin code asks."""
    run = _current_run.get()
    return run.asker if run else None


def player_who_pays() -> Player | None:
    """Return the player whose mute and limits apply to what the running plugin code asks.

    Unlike `current_player`, this carries on into a task that the code spawns.
    """
    asker = current_asker()
    return Player(asker.player_name, asker.player_uuid) if asker and asker.player_uuid else None


def current_player() -> Player | None:
    """Return the player whose line or event the running plugin code is handling."""
    run = _current_run.get()
    return run.player if run else None


@contextlib.contextmanager
def waiting_for_bridge() -> Iterator[None]:
    """Stop the plugin's time-out while it waits for the AI or RCON, which have their own."""
    run = _current_run.get() or _Run(None)
    run.waits += 1
    try:
        yield
    finally:
        run.waits -= 1
        run.clock_started = time.monotonic()


def current_clock() -> Clock:
    """Return the clock of the running plugin code's time-out."""
    return _current_run.get() or _Run(None)


class Guard:
    """Calls one plugin's code under a time-out, and counts and logs its failures."""

    def __init__(self, path: Path, tasks: Tasks, turn: Turn | None) -> None:
        """Make the guard for the plugin whose file or folder is `path`.

        The assistant has no `turn`, since it reaches the store only through `in_thread`.
        """
        self.turn = turn
        self.path = path
        self.tasks = tasks
        self.failures = 0
        self.last_failure = ""
        self.last_error: BaseException | None = None

    async def call(
        self,
        code: Callable[..., object],
        *arguments: object,
        seconds: float | None,
        asker: Asker | None = None,
    ) -> Any:
        """Call the code, await its result if need be, and return that. Raises BridgeError."""
        if asker:
            player = Player(asker.player_name, asker.player_uuid) if asker.player_uuid else None
        elif seconds:
            player = current_player()
        else:  # A task with no time limit may go on to serve other players.
            player = None
        run = _Run(asker or current_asker(), player)
        task = self.tasks.start(self._run_catching(run, code, arguments))
        try:
            await asyncio.wait([task], timeout=seconds)
            while seconds and not task.done():
                if self.turn and run.steps and run.seconds_left(seconds) <= 0:
                    await self.turn.wait_until_free()  # Code is stopped only at an `await`.
                    if task.done():
                        break
                left = run.seconds_left(seconds)
                if left <= 0:
                    what = N_(
                        "timed out: this code was still waiting after {seconds:g} s, so the bridge "
                        "stopped it"
                    )
                    raise self.report_at(_waiting_at(run.work), what, seconds=seconds)
                await asyncio.wait([task], timeout=max(left, _CHECK_SECONDS))
        finally:
            task.cancel()
        if task.cancelled():
            raise self.report_at([], N_("its code was cancelled before it had finished"))
        result, error = task.result()
        if error:
            raise error
        return result

    async def call_in_background(
        self,
        code: Callable[..., object],
        *arguments: object,
        seconds: float | None,
        asker: Asker | None = None,
    ) -> None:
        """Call code whose result nobody waits for, so that an AiError is reported too."""
        try:
            await self.call(code, *arguments, seconds=seconds, asker=asker)
        except (AiError, DeniedError) as error:
            is_refusal = isinstance(error, DeniedError) or error.kind in _REFUSED_BY_ADMIN
            if is_refusal and seconds:  # A handler only skips one event, but a task has ended.
                log.debug("The plugin %s skipped an event: %s", self.path.name, error)
            else:
                self.report(error)
        except PluginError:
            pass

    async def in_turn(self, work: Coroutine[Any, Any, object]) -> object:
        """Await a coroutine that runs the plugin's code, in the plugin's turn."""
        return await (self.turn.run(work) if self.turn else work)

    async def _run_catching(
        self, run: _Run, code: Callable[..., object], arguments: tuple[object, ...]
    ) -> tuple[object, BridgeError | None]:
        """Run the code, and return its result and its error, of which one is None."""
        _current_run.set(run)
        run.work = _call_and_await(code, arguments)
        try:
            return await self.in_turn(run.work), None
        except (PluginError, AiError, DeniedError) as error:
            return None, error  # Reported already, or else no fault of the plugin.
        except (Exception, Stopped, SystemExit, KeyboardInterrupt) as error:
            return None, self.report(error)  # A plugin's sys.exit() must not end the bridge.

    @speaking(None)
    def report(self, error: BaseException) -> PluginError:
        """Log an exception with the plugin's file and line, and return a PluginError for it."""
        places = [(f.filename, f.lineno or 0) for f in traceback.extract_tb(error.__traceback__)]
        what = str(error)
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 0))
            what = error.msg
        failure = self.report_at(places, f"{type(error).__name__}: {shorten(what, 400)}")
        self.last_error = error
        return failure

    @speaking(None)  # It is kept for every admin, whoever set it off.
    def report_at(self, places: list[tuple[str, int]], what: str, **details: object) -> PluginError:
        """Log a failure at the last of `places` that is in the plugin, and return its error."""
        own = [(file, line) for file, line in places if Path(file).is_relative_to(self.path)]
        where = self.path.name
        if own:
            file = Path(own[-1][0]).relative_to(self.path.parent).as_posix()
            where = _("{file}, line {line}", file=file, line=own[-1][1])
        self.failures += 1
        self.last_error = None
        self.last_failure = f"{where}: {_(what, **details)}"
        log.warning("Plugin %s", self.last_failure)
        return PluginError("Plugin {failure}", failure=self.last_failure)


async def _call_and_await(code: Callable[..., object], arguments: tuple[object, ...]) -> object:
    """Call a plain or an `async` function, and return its result."""
    result = code(*arguments)
    return await result if inspect.isawaitable(result) else result


def _waiting_at(awaited: Any) -> list[tuple[str, int]]:
    """Return the file and line of a coroutine and of each that it waits for, outermost first."""
    places = []
    while frame := getattr(awaited, "cr_frame", None):
        places.append((frame.f_code.co_filename, frame.f_lineno))
        awaited = awaited.cr_await
    return places
