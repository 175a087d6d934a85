"""Work that questions wait for only briefly, its thread, and where its files are kept."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bridge.common.files import write_atomic
from bridge.common.i18n import speaking
from bridge.common.tasks import Work
from bridge.host import Host

PATIENCE_SECONDS = 3

T = TypeVar("T")


class Upkeep:
    """One run at a time. A long one holds up only the questions of its first seconds."""

    def __init__(self, host: Host, work: Work) -> None:
        self._host = host
        self._work = work
        self._task: asyncio.Task[object] | None = None
        self._started = 0.0
        self._not_waited_for: asyncio.Task[object] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def is_behind(self) -> bool:
        """Return True while a run goes on that a question has stopped waiting for."""
        return self.is_running and self._task is self._not_waited_for

    @property
    def has_run(self) -> bool:
        return bool(self._task and self._task.done())

    def start(self) -> asyncio.Task[object]:
        if not (self._task and self.is_running):
            with speaking(None):  # What it finds wrong is for admins, whoever's question began it.
                self._task, self._started = self._host.tasks.start(self._work()), time.monotonic()
        return self._task

    async def catch_up(self, *, wholly: bool = False) -> None:
        """With no daemon to finish it later, it is always waited for."""
        task, left = self.start(), self._started + PATIENCE_SECONDS - time.monotonic()
        await asyncio.wait(
            [task], timeout=None if wholly or not self._host.is_daemon else max(0, left)
        )
        if not task.done():
            self._not_waited_for = task


class Worker:
    """Uses an index off the loop, from one thread at a time."""

    def __init__(self) -> None:
        self.in_use = threading.RLock()
        self._turn = asyncio.Lock()

    async def run(self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self.in_use:
                return work()

        async with self._turn:  # Else a crowd would fill the pool with threads that only wait.
            return await asyncio.to_thread(locked)


def cache_file(host: Host, name: str) -> Path:
    """Return a private file, made empty if need be. All in it can be made again."""
    path = host.paths.private / "knowledge" / name
    if not os.access(path, os.R_OK | os.W_OK):  # Perhaps another account made it.
        path.unlink(missing_ok=True)
        write_atomic(path, b"", private=True)
    return path
