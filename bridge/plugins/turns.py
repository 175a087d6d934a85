"""Runs plugins' code so that its store calls hold up nobody else, and are never interrupted.

The code stays on the event loop's thread, so the plugin API needs no thread safety. A store call
pauses it (see `store/pausing.py`). The plugin keeps its turn meanwhile: as in any asyncio program,
its other code runs only at an `await`, so a `get` and then a `set` lose no update.
"""

import asyncio
import contextlib
import inspect
import types
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial, wraps
from typing import Any, TypeVar

from bridge.store.pausing import Step, current_step

T = TypeVar("T")
Class = TypeVar("Class", bound=type)
Waiting = Callable[[], contextlib.AbstractContextManager[None]]


class Turns:
    """Gives each plugin its `Turn`, which it keeps across reloads."""

    def __init__(self, waiting: Waiting) -> None:
        """Take the context manager that is entered whenever a plugin's code has to wait."""
        self._waiting = waiting
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._turns: dict[str, Turn] = {}

    def of(self, plugin: str) -> "Turn":
        """Return a plugin's turn. Call this on the event loop."""
        asyncio.get_running_loop().set_task_factory(_create_task)
        if plugin not in self._turns:
            self._turns[plugin] = Turn(plugin, self._locks, self._waiting)
        return self._turns[plugin]

    async def wait_until_free(self) -> None:
        """Wait for every plugin's code that is paused in a store call, or is waiting to run."""
        for turn in list(self._turns.values()):
            await turn.wait_until_free()


class Turn:
    """The right to run one plugin's code, which its tasks get in the order in which they ask."""

    def __init__(
        self, plugin: str, locks: defaultdict[str, asyncio.Lock], waiting: Waiting
    ) -> None:
        self._locks = locks
        self._lock_names = {f"plugin {plugin}"}
        self._waiting = waiting
        self._thread = ThreadPoolExecutor(1, f"store for {plugin}")

    def share_category(self, name: str) -> None:
        """Take turns with any other plugin that uses this category, too."""
        self._lock_names.add(f"category {name}")

    async def wait_until_free(self) -> None:
        """Wait for the plugin's code that is paused in a store call, or is waiting to run."""
        await self.run(asyncio.sleep(0))

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await a coroutine of the plugin's, taking the turn for each step of it."""
        task = asyncio.current_task()
        assert task, "a coroutine runs in a task"
        resume: Callable[[], object] = partial(work.send, None)
        while True:
            with contextlib.ExitStack() as held:
                if await self._take(held):
                    resume = partial(work.throw, asyncio.CancelledError())
                cancellations = task.cancelling()
                step = _PluginStep(resume, self._thread, self)
                was_cancelled = False
                try:
                    result = step.switch()
                    while not step.dead:
                        job = asyncio.wrap_future(result)
                        was_cancelled |= await self._see_through(partial(_until_done, job))
                        result = step.switch()
                except StopIteration as end:
                    returned: T = end.value
                    return returned
            # A cancellation that came during a store call takes effect at this, the next `await`.
            if was_cancelled and task.cancelling() > cancellations:
                task.uncancel()
                task.cancel()
            try:
                resume = partial(work.send, await _pass_to_task(result))
            except GeneratorExit:
                work.close()
                raise
            except BaseException as error:
                resume = partial(work.throw, error)

    async def _take(self, held: contextlib.ExitStack) -> bool:
        """Take the turn's locks, and return whether the task was cancelled meanwhile."""
        was_cancelled = False
        for name in sorted(self._lock_names):  # With one order for all, there is no deadlock.
            was_cancelled |= await self._see_through(self._locks[name].acquire)
            held.callback(self._locks[name].release)
        return was_cancelled

    async def _see_through(self, wait: Callable[[], Awaitable[object]]) -> bool:
        """Finish a wait even if the task is cancelled, and return whether it was."""
        was_cancelled = False
        with self._waiting():
            while True:
                try:
                    await wait()
                except asyncio.CancelledError:
                    was_cancelled = True
                else:
                    return was_cancelled


class _PluginStep(Step):
    """A step that knows whose it is."""

    def __init__(self, code: Callable[[], object], thread: Executor, turn: Turn) -> None:
        super().__init__(code, thread)
        self.turn = turn


def outside_plugins_turn(api: Class) -> Class:
    """Make each public `async` method of a class run in a task of its own when a plugin calls it.

    Such a method may hold what everyone needs, such as RCON. So it must not have to wait for the
    plugin's turn halfway.
    """

    def in_own_task(method: Callable[..., Coroutine[Any, Any, T]]) -> Callable[..., Awaitable[T]]:
        @wraps(method)
        async def run(*arguments: object, **options: object) -> T:
            work = method(*arguments, **options)
            return await (asyncio.create_task(work) if current_step() else work)

        return run

    for name, method in list(vars(api).items()):
        if inspect.iscoroutinefunction(method) and not name.startswith("_"):
            setattr(api, name, in_own_task(method))
    return api


def close_if_unstarted(work: Coroutine[Any, Any, object]) -> None:
    """Close a coroutine that never started, or Python would warn that it was never awaited."""
    if inspect.iscoroutine(work) and inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
        work.close()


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


async def _until_done(job: asyncio.Future[Any]) -> None:
    """Wait for a job, without cancelling it or raising its error, which its step will do."""
    await asyncio.wait([job])
    job.exception()


@types.coroutine
def _pass_to_task(awaited: object) -> Generator[object, object, object]:
    """Suspend the task on what a plugin's coroutine is waiting for."""
    return (yield awaited)
