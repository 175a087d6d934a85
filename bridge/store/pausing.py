"""Lets a plugin's plain store call wait for the disk while the event loop runs on.

A plugin's code runs in a `Step`, which is a greenlet. A store call hands its work to a thread, and
pauses the step until that is done. Anywhere else, the functions here just do the work.
"""

import contextlib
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

    `switch()` runs it. While it is not `dead`, that returns the Future that it is paused for.
    """

    def __init__(self, code: Callable[[], object], thread: Executor) -> None:
        """Prepare to run the code. `thread` must have one worker, which owns the step's locks."""
        super().__init__(code)
        self.gr_context = getcurrent().gr_context
        self.thread = thread
        self.resumed_at = time.monotonic()
        self.locks_held = 0

    def start_in_thread(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start the work in the step's thread, in the step's context."""
        return self.thread.submit(copy_context().run, work, *arguments)

    def wait_for(self, job: Future[T]) -> T:
        """Pause until the job is done, and return its result.

        While the step holds a lock it blocks instead: other code on the loop might block on that
        lock, and then the step would never be resumed.
        """
        if not self.locks_held:
            assert self.parent, "only a thread's first greenlet has none"
            self.parent.switch(job)
            self.resumed_at = time.monotonic()
        return job.result()


def current_step() -> Step | None:
    """Return the step that is running, or None outside a plugin's code on the event loop."""
    running = getcurrent()
    return running if isinstance(running, Step) else None


def call(work: Callable[..., T], *arguments: Any) -> T:
    """Do blocking work, and return its result. In a step, the event loop runs on meanwhile."""
    step = current_step()
    return step.wait_for(step.start_in_thread(work, *arguments)) if step else work(*arguments)


def let_others_run() -> None:
    """Pause a step that has run for a while, for as long again, so that the loop gets its share."""
    step = current_step()
    if step and not step.locks_held:
        seconds = time.monotonic() - step.resumed_at
        if seconds > _SLICE_SECONDS:
            call(time.sleep, min(seconds, _FULL_REST_SECONDS))


@contextlib.contextmanager
def holding(lock: contextlib.AbstractContextManager[T]) -> Iterator[T]:
    """Enter and leave a context manager that takes a lock, and may block when it is left.

    In a step, both happen in the step's thread, while the `with` block itself stays on the loop.
    """
    step = current_step()
    if not step:
        with lock as entered:
            yield entered
        return
    entered = step.start_in_thread(lock.__enter__).result()
    with contextlib.ExitStack() as stack:
        stack.push(lambda *error: call(lock.__exit__, *error))
        step.locks_held += 1
        try:
            yield entered
        finally:
            step.locks_held -= 1
