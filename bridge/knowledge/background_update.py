"""Updates an index in the background, so that a question waits only briefly for a long update."""

import asyncio
import time

from bridge.common.i18n import speaking
from bridge.common.tasks import Work
from bridge.host import Host

BRIEF_WAIT_SECONDS = 3


class BackgroundUpdate:
    """A background job that is started on demand, and never runs twice at once.

    A long run delays only the questions that come in its first seconds.
    """

    def __init__(self, host: Host, work: Work) -> None:
        self._host = host
        self._work = work
        self._task: asyncio.Task[object] | None = None
        self._started_at = 0.0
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
            self._started_at = time.monotonic()
        return self._task

    async def start_and_wait(self, *, until_done: bool = False) -> None:
        """Start a run if need be, and wait until it ends or is BRIEF_WAIT_SECONDS old.

        Outside the daemon the wait has no limit, because nothing would finish the run later.
        """
        task = self.start()
        timeout = None
        if self._host.is_daemon and not until_done:
            timeout = max(0, self._started_at + BRIEF_WAIT_SECONDS - time.monotonic())
        await asyncio.wait([task], timeout=timeout)
        if not task.done():
            self._overdue_task = task
