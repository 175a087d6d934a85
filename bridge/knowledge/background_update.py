"""Updates an index in the background, so that a question waits only briefly for a long update."""

import asyncio
import time

from bridge.common.i18n import speaking
from bridge.common.tasks import Work
from bridge.host import Host

BRIEF_WAIT_SECONDS = 3
"""Limit: How long a question waits for indexing, or for the embedding model. The question is then
answered from what is ready.
"""


class BackgroundUpdate:
    """A background job that is started on demand, and never runs twice at once.

    A long run delays only the questions that come in its first seconds.
    """

    def __init__(self, host: Host, work: Work) -> None:
        self._host = host
        self._work = work
        self._task: asyncio.Task[object] | None = None
        self._started_at = 0.0
        self._runs_again = False
        self._overdue_task: asyncio.Task[object] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def is_overdue(self) -> bool:
        """Whether a run is in progress that a question has stopped waiting for."""
        return self.is_running and self._task is self._overdue_task

    @property
    def has_run(self) -> bool:
        """Whether a run was started, and the latest one has ended."""
        return bool(self._task and self._task.done())

    def start(self) -> asyncio.Task[object]:
        """Start a run unless one is in progress, and return its task."""
        if self._task is None or self._task.done():
            # Its warnings are for admins, so they are not in the language of the player who asked.
            with speaking(None):
                self._task = self._host.tasks.start(self._work())
            self._task.add_done_callback(self._on_run_ended)
            self._started_at = time.monotonic()
            self._runs_again = False
        return self._task

    def start_afresh(self) -> None:
        """Start a run now, or after the one in progress, which may have missed a new change."""
        if self.is_running:
            self._runs_again = True
        else:
            self.start()

    async def start_and_wait(self, *, until_done: bool = False) -> None:
        """Start a run if need be, and wait until it ends or is BRIEF_WAIT_SECONDS old.

        Outside the daemon the wait has no limit, because nothing would finish the run later.
        """
        await self._wait(self.start(), self._started_at, until_done=until_done)

    async def start_afresh_and_wait(self, *, until_done: bool = False) -> None:
        """Wait as `start_and_wait` does, but for a run that begins after this call."""
        called_at = time.monotonic()
        earlier_run = self._task if self.is_running else None
        self.start_afresh()
        if earlier_run:
            await self._wait(earlier_run, self._started_at, until_done=until_done)
            if not earlier_run.done() or earlier_run.cancelled():
                return
        if self._task:
            await self._wait(self._task, called_at, until_done=until_done)

    async def _wait(self, task: asyncio.Task[object], since: float, *, until_done: bool) -> None:
        """Wait for a run to end, but in the daemon only until BRIEF_WAIT_SECONDS after `since`."""
        timeout = None
        if self._host.is_daemon and not until_done:
            timeout = max(0, since + BRIEF_WAIT_SECONDS - time.monotonic())
        await asyncio.wait([task], timeout=timeout)
        if not task.done():
            self._overdue_task = task

    def _on_run_ended(self, task: asyncio.Task[object]) -> None:
        """Start the run that was asked for meanwhile. This comes before any waiter wakes."""
        if self._runs_again and task is self._task and not task.cancelled():
            self.start()
