"""Starts the work that the log asks for: a bounded amount at a time, with commands first."""

import asyncio
from collections import deque

from bridge.common.tasks import Tasks, Work

MAX_IN_PROGRESS = 2048  # Beyond this the log waits on disk, so nothing is dropped.


class WorkQueue:
    def __init__(self) -> None:
        self._room = asyncio.Semaphore(MAX_IN_PROGRESS)
        self._due: deque[Work] = deque()
        self.in_progress = Tasks()

    async def start(self, work: Work) -> None:
        await self._room.acquire()
        self._launch(work)

    async def start_in_turn(self, work: Work) -> None:
        """One for each turn of the loop, so that a flood of these holds up nothing else."""
        await self._room.acquire()
        self._due.append(work)
        if len(self._due) == 1:
            self._launch_next()

    def _launch_next(self) -> None:
        def move_on() -> None:
            self._due.popleft()
            if self._due:
                self._launch_next()

        self._launch(self._due[0])
        asyncio.get_running_loop().call_soon(move_on)

    def _launch(self, work: Work) -> None:
        self.in_progress.start(work()).add_done_callback(lambda _: self._room.release())
