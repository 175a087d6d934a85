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
    """Unlike a TaskGroup, one task's failure is logged and leaves the others running."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def keep_running(self, work: Work) -> None:
        """For work that the daemon is deaf without: if it fails, it starts again."""

        async def again_and_again() -> None:
            while True:
                try:
                    await work()
                except Exception as error:
                    report(error)
                await asyncio.sleep(_RESTART_SECONDS)

        self.start(again_and_again())

    async def finish(self, seconds: float) -> None:
        """Give the tasks this long to end by themselves."""
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await self.finish(seconds=2)  # Bounded: a plugin may swallow its cancellation.

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            report(error)


def report(error: BaseException) -> None:
    """Log a failure that has nobody to be raised to."""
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
