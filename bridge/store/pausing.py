"""Lets a plugin's plain store call wait for the disk while the event loop runs on.

A plugin's code runs in a `Step`, which is a greenlet. A store call hands its work to a thread, and
pauses the step until that is done. Anywhere else, the functions here just do the work.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextvars import copy_context
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

T = TypeVar("T")

_SLICE_SECONDS = 0.005
_FULL_REST_SECONDS = 0.25


class Step(greenlet):
    """A plugin's code from one `await` to the next, which its store calls can pause.

    `advance` runs it. Until it is `dead`, it is then paused for its `job`.
    """

    def __init__(self, code: Callable[[], object], thread: Executor) -> None:
        """Prepare to run the code. `thread` must have one worker, which owns the step's locks."""
        super().__init__(code)
        self.gr_context = getcurrent().gr_context
        self.thread = thread
        self.job: Future[Any] | None = None
        self.pauses = 0
        self.began_at = self.resumed_at = time.monotonic()
        self.has_read: dict[str, dict[str, Any]] = {}
        """For each file that the step has used, the values that it got from there."""
        self.result: object = None
        self.raised: BaseException | None = None
        self._task = asyncio.current_task()
        self._must_finish = False

    @property
    def can_pause(self) -> bool:
        """Whether the step may pause.

        It may not while it holds a lock: other code on the loop might block on that lock, and then
        the step would never be resumed.
        """
        return not (_this_thread.locks_held or self._must_finish)

    def advance(self, interruption: BaseException | None = None) -> None:
        """Run until the step pauses or ends. Any `interruption` is raised where it is paused."""
        _this_thread.paused.discard(self)
        try:
            self.result = self.throw(interruption) if interruption else self.switch()
        except BaseException as error:
            self.raised = error
        if not self.dead:
            _this_thread.paused.add(self)

    def finish(self) -> None:
        """Run the rest of a paused step now, as its own task, and block the loop meanwhile."""
        assert self._task, "a step runs in a task"
        self._must_finish = True
        with _running_as(self._task):
            self.advance()

    def abandon(self) -> None:
        """Leave the step paused for good. It is kept, since collecting it would resume it."""
        self.has_read.clear()

    def start_in_thread(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start the work in the step's thread, in the step's context."""
        return self.thread.submit(copy_context().run, work, *arguments)

    def wait_for(self, job: Future[T]) -> T:
        """Pause until the job is done, or else block, and return its result."""
        if self.can_pause:
            assert self.parent, "only a thread's first greenlet has none"
            self.job = job
            self.pauses += 1
            self.parent.switch()
            self.resumed_at = time.monotonic()
        return job.result()


class _ThreadState(threading.local):
    """The steps that are paused on one thread, and how many locks its running code holds."""

    def __init__(self) -> None:
        self.paused: set[Step] = set()
        self.locks_held = 0


_this_thread = _ThreadState()


def current_step() -> Step | None:
    """Return the step that is running, or None outside a plugin's code on the event loop."""
    running = getcurrent()
    return running if isinstance(running, Step) else None


def begin_using(path: str) -> dict[str, Any]:
    """Prepare for a store call on a file, and return the values that this step has got from it.

    Code on the loop that is in no step, such as a timer's callback, cannot wait for its turn. So
    that it comes between no `get` and `set`, it first finishes any step that is using the file.
    """
    if step := current_step():
        return step.has_read.setdefault(path, {})
    if _this_thread.paused and not _this_thread.locks_held:
        for paused in list(_this_thread.paused):
            if path in paused.has_read:
                paused.finish()
    return {}


def call(work: Callable[..., T], *arguments: Any) -> T:
    """Do blocking work, and return its result. In a step, the event loop runs on meanwhile."""
    step = current_step()
    return step.wait_for(step.start_in_thread(work, *arguments)) if step else work(*arguments)


def let_others_run() -> None:
    """Pause a step that has run for a while, for as long again, so that the loop gets its share."""
    step = current_step()
    if step and step.can_pause:
        seconds = time.monotonic() - step.resumed_at
        if seconds > _SLICE_SECONDS:
            call(time.sleep, min(seconds, _FULL_REST_SECONDS))


@contextlib.contextmanager
def holding(lock: contextlib.AbstractContextManager[T]) -> Iterator[T]:
    """Enter and leave a context manager that takes a lock, and may block when it is left.

    In a step, both happen in the step's thread, while the `with` block itself stays on the loop.
    """
    with contextlib.ExitStack() as stack:
        if step := current_step():
            entered = step.start_in_thread(lock.__enter__).result()
            stack.push(lambda *error: call(lock.__exit__, *error))
        else:
            entered = stack.enter_context(lock)
        _this_thread.locks_held += 1
        try:
            yield entered
        finally:
            _this_thread.locks_held -= 1


@contextlib.contextmanager
def _running_as(task: asyncio.Task[Any]) -> Iterator[None]:
    """Make a task the current one, with the functions that asyncio has for its extensions."""
    loop, outer = task.get_loop(), asyncio.current_task()
    if outer:
        asyncio.tasks._leave_task(loop, outer)
    asyncio.tasks._enter_task(loop, task)
    try:
        yield
    finally:
        asyncio.tasks._leave_task(loop, task)
        if outer:
            asyncio.tasks._enter_task(loop, outer)
