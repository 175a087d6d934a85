"""Runs plugins' code so that its store calls hold up nobody else, and are never interrupted.

The code stays on the event loop's thread, so the plugin API needs no thread safety. A store call
pauses it (see `store/pausing.py`). The plugin keeps its turn meanwhile: as in any asyncio program,
its other code runs only at an `await`, so a `get` and then a `set` lose no update.
"""

import asyncio
import contextlib
import inspect
import math
import time
import types
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial, wraps
from typing import Any, Protocol, TypeVar

from bridge.common.i18n import _
from bridge.store.pausing import Step, current_step

T = TypeVar("T")
Class = TypeVar("Class", bound=type)

_CLEANUP_PAUSES = 100
_LOOPING_PAUSES = 10
"""A step that has paused this often is taken to be in a loop, and not merely on a slow disk."""


class Stopped(BaseException):
    """Ends a loop of store calls that holds up a reload or a stop."""


class Clock(Protocol):
    """What is told how the running code spends its time, for its time-out."""

    def waiting_for_turn(self) -> contextlib.AbstractContextManager[None]: ...

    def in_step(self) -> contextlib.AbstractContextManager[None]: ...


class Turns:
    """Gives each plugin its `Turn`, which it keeps across reloads."""

    def __init__(self, current_clock: Callable[[], Clock]) -> None:
        self.current_clock = current_clock
        self.locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._loop_limits: list[float] = []
        self._turns: dict[str, Turn] = {}

    @property
    def loop_seconds(self) -> float:
        """How long a loop of store calls may keep its turn."""
        return min(self._loop_limits, default=math.inf)

    def of(self, plugin: str) -> "Turn":
        """Return a plugin's turn. Call this on the event loop."""
        asyncio.get_running_loop().set_task_factory(_create_task)
        if plugin not in self._turns:
            self._turns[plugin] = Turn(plugin, self)
        return self._turns[plugin]

    def stop_loops_after(self, seconds: float) -> None:
        """From now on, raise Stopped in any loop of store calls that has run for this long."""
        self._loop_limits.append(seconds)

    @contextlib.contextmanager
    def stopping_loops_after(self, seconds: float) -> Iterator[None]:
        """Do as `stop_loops_after` does, but only during the block."""
        self.stop_loops_after(seconds)
        try:
            yield
        finally:
            self._loop_limits.remove(seconds)

    async def wait_until_free(self, seconds: float | None) -> None:
        """Wait up to this long for every plugin's code that is paused, or is waiting to run."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for turn in list(self._turns.values()):
                    await turn.wait_until_free()


class Turn:
    """The right to run one plugin's code, which its tasks get in the order in which they ask."""

    def __init__(self, plugin: str, turns: Turns) -> None:
        self.step: Step | None = None
        """The step that has the turn."""
        self._turns = turns
        self._lock_names = {f"plugin {plugin}"}
        self._thread = ThreadPoolExecutor(1, f"store for {plugin}")

    def share_category(self, name: str) -> None:
        """Take turns with any other plugin that uses this category, too."""
        self._lock_names.add(f"category {name}")

    async def wait_until_free(self) -> None:
        """Wait for the plugin's code that is paused in a store call, or is waiting to run."""
        async with contextlib.AsyncExitStack() as held:
            for lock in self._locks():
                await held.enter_async_context(lock)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await a coroutine of the plugin's, taking the turn for each step of it."""
        task, clock = asyncio.current_task(), self._turns.current_clock()
        assert task, "a coroutine runs in a task"
        resume: Callable[[], object] = partial(work.send, None)
        while True:
            with contextlib.ExitStack() as held:
                with clock.waiting_for_turn():
                    if await self._take(held):
                        resume = partial(work.throw, asyncio.CancelledError())
                cancellations = task.cancelling()
                step = _PluginStep(resume, self._thread, self)
                with clock.in_step():
                    was_cancelled = await self._run_step(step)
            # A cancellation that came during a store call takes effect now that the step is over.
            must_cancel = was_cancelled and task.cancelling() > cancellations
            if isinstance(step.raised, StopIteration):
                if must_cancel:
                    raise asyncio.CancelledError
                returned: T = step.raised.value
                return returned
            if step.raised:
                raise step.raised
            if must_cancel:
                task.uncancel()
                task.cancel()
            try:
                resume = partial(work.send, await _pass_to_task(step.result))
            except GeneratorExit:
                work.close()
                raise
            except BaseException as error:
                resume = partial(work.throw, error)

    async def _run_step(self, step: Step) -> bool:
        """Run a step to its end, and return whether the task was cancelled meanwhile."""
        self.step = step
        was_cancelled = False
        stopped_at = None
        """How often the step had paused when it was told to stop."""
        try:
            step.advance()
            while not step.dead:
                assert step.job, "a step pauses for a job"
                job = asyncio.wrap_future(step.job)
                was_cancelled |= await _see_through(partial(_until_done, job))
                if step.dead:  # Code that could not wait has finished it.
                    break
                if stopped_at is None and is_looping(step, self._turns.loop_seconds):
                    stopped_at = step.pauses
                    step.advance(_stopped())
                elif stopped_at is not None and step.pauses > stopped_at + _CLEANUP_PAUSES:
                    step.abandon()  # It has caught the exception, and carries on.
                    raise _stopped()
                else:
                    step.advance()
        finally:
            self.step = None
        return was_cancelled

    async def _take(self, held: contextlib.ExitStack) -> bool:
        """Take the turn's locks, and return whether the task was cancelled meanwhile."""
        was_cancelled = False
        for lock in self._locks():
            was_cancelled |= await _see_through(lock.acquire)
            held.callback(lock.release)
        return was_cancelled

    def _locks(self) -> list[asyncio.Lock]:
        """Return the turn's locks. All take them in one order, so there is no deadlock."""
        return [self._turns.locks[name] for name in sorted(self._lock_names)]


class _PluginStep(Step):
    """A step that knows whose it is."""

    def __init__(self, code: Callable[[], object], thread: Executor, turn: Turn) -> None:
        super().__init__(code, thread)
        self.turn = turn


def is_looping(step: Step, seconds: float) -> bool:
    """Return True if the step has been making store calls for longer than this."""
    return step.pauses >= _LOOPING_PAUSES and time.monotonic() - step.began_at > seconds


def outside_plugins_turn(api: Class) -> Class:
    """Make each public `async` method of a class run in a task of its own when a plugin calls it.

    Such a method may hold what everyone needs, such as RCON. So it must not have to wait for the
    plugin's turn halfway.
    """

    def in_own_task(method: Callable[..., Coroutine[Any, Any, T]]) -> Callable[..., Awaitable[T]]:
        @wraps(method)
        async def run(*arguments: object, **options: object) -> T:
            work = method(*arguments, **options)
            return await (_in_own_task(work) if current_step() else work)

        return run

    for name, method in list(vars(api).items()):
        if inspect.iscoroutinefunction(method) and not name.startswith("_"):
            setattr(api, name, in_own_task(method))
    return api


def close_if_unstarted(work: Coroutine[Any, Any, object]) -> None:
    """Close a coroutine that never started, or Python would warn that it was never awaited."""
    if inspect.iscoroutine(work) and inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
        work.close()


async def _in_own_task(work: Coroutine[Any, Any, T]) -> T:
    """Await work in a new task, and pass on a `sys.exit()` of a callback that it calls."""

    async def catch_exit() -> T | SystemExit | KeyboardInterrupt:
        try:
            return await work
        except (SystemExit, KeyboardInterrupt) as error:  # In a task, these end the event loop.
            return error

    task = asyncio.create_task(catch_exit())
    task.add_done_callback(lambda _task: close_if_unstarted(work))
    result = await task
    if isinstance(result, SystemExit | KeyboardInterrupt):
        raise result
    return result


def _create_task(loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> asyncio.Task[Any]:
    """Create a task. One that a plugin makes for its own code, as with `gather`, takes turns."""
    step = current_step()
    if not isinstance(step, _PluginStep) or _is_bridges_own(work):
        return asyncio.Task(work, loop=loop, **options)
    task = asyncio.Task(step.turn.run(work), loop=loop, **options)
    task.add_done_callback(lambda _task: close_if_unstarted(work))
    return task


def _is_bridges_own(work: object) -> bool:
    """Return True if the coroutine's code is part of the bridge."""
    frame = getattr(work, "cr_frame", None)
    return frame is not None and frame.f_globals.get("__name__", "").startswith("bridge.")


def _stopped() -> Stopped:
    """Return the exception that ends a loop."""
    return Stopped(
        _(
            "a long loop of store calls was stopped, because it kept the bridge from reloading or "
            "stopping. Use set_many, or put an await in the loop"
        )
    )


async def _see_through(wait: Callable[[], Awaitable[object]]) -> bool:
    """Finish a wait even if the task is cancelled, and return whether it was."""
    was_cancelled = False
    while True:
        try:
            await wait()
        except asyncio.CancelledError:
            was_cancelled = True
        else:
            return was_cancelled


async def _until_done(job: asyncio.Future[Any]) -> None:
    """Wait for a job, without cancelling it or raising its error, which its step will do."""
    await asyncio.wait([job])
    job.exception()


@types.coroutine
def _pass_to_task(awaited: object) -> Generator[object, object, object]:
    """Suspend the task on what a plugin's coroutine is waiting for."""
    return (yield awaited)
