"""Background tasks that are neither lost nor left running."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from bridge.common.errors import BridgeError

log = logging.getLogger(__name__)

_RESTART_SECONDS = 2

T = TypeVar("T")
Work = Callable[[], Coroutine[Any, Any, object]]


class Tasks:
    """A set of background tasks that can be awaited or cancelled together.

    Unlike in a TaskGroup, one task's failure is logged and leaves the others running.
    """

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run a coroutine in the background, and keep a reference to its task until it ends."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._on_task_done)
        return task

    def keep_running(self, work: Work) -> None:
        """Run essential work in the background, and restart it whenever it fails or ends."""

        async def restart_forever() -> None:
            while True:
                try:
                    await work()
                except Exception as error:
                    report(error)
                await asyncio.sleep(_RESTART_SECONDS)

        self.start(restart_forever())

    async def finish(self, seconds: float) -> None:
        """Wait up to this long for the tasks to end by themselves."""
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)

    async def cancel(self) -> None:
        """Cancel every task, and wait a moment for them to end."""
        for task in self._running:
            task.cancel()
        await self.finish(seconds=2)  # The wait is bounded, as a plugin may ignore cancellation.

    def _on_task_done(self, task: asyncio.Task[object]) -> None:
        """Forget a task that has ended, and log its exception if it has one."""
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if error:
            report(error)


def report(error: BaseException) -> None:
    """Log an error that has no caller to be raised to.

    A BridgeError is logged as a warning. Anything else is a bug, and is logged with its traceback.
    """
    if isinstance(error, BridgeError):
        log.warning("%s", error)
    else:
        log.error("This is a bug in the bridge. Please report it.", exc_info=error)


async def wait_for_event(event: asyncio.Event, seconds: float | None) -> bool:
    """Sleep until the event is set or the time is up. Clear it, and return whether it was set."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    was_set = event.is_set()
    event.clear()
    return was_set


def wake_all(event: asyncio.Event) -> None:
    """Wake whoever waits for the event now, and nobody who comes later."""
    event.set()
    event.clear()
