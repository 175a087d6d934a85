"""The time-out of one call, which counts silence: a model that is still writing is not down."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from bridge.ai.outcomes import Outcome, Result
from bridge.common.i18n import _

OVERALL_TIME_OUTS = 5


class Deadline:
    """Expires after `seconds` of silence, or after `OVERALL_TIME_OUTS` times that in all."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._started_at = self._heard_at = self._loop.time()
        self._timeout: asyncio.Timeout | None = None
        self._timer: asyncio.TimerHandle | None = None

    @contextlib.asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        """Raise TimeoutError in the block when the deadline passes."""
        try:
            async with asyncio.timeout(None) as self._timeout:
                self.restart()
                self._check()
                yield
        finally:
            self._timeout = None
            if self._timer:
                self._timer.cancel()

    def note_progress(self) -> None:
        """Start the count of silence again. It is cheap enough to call for every token."""
        self._heard_at = self._loop.time()

    def restart(self) -> None:
        """Start both counts again."""
        self._started_at = self._heard_at = self._loop.time()

    def expire(self) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    def result(self) -> Result:
        """Say which of the two limits was reached."""
        overall = OVERALL_TIME_OUTS * self._seconds
        if self._started_at + overall < self._heard_at + self._seconds:
            return Result(Outcome.TIMED_OUT, _("No whole answer in {seconds:g} s", seconds=overall))
        return Result(Outcome.TIMED_OUT, _("No new text for {seconds:g} s", seconds=self._seconds))

    def _check(self) -> None:
        overall = OVERALL_TIME_OUTS * self._seconds
        ends_at = min(self._heard_at + self._seconds, self._started_at + overall)
        if ends_at <= self._loop.time():
            self.expire()
        else:
            self._timer = self._loop.call_at(ends_at, self._check)
