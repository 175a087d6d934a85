"""The timing of one call to a provider: how long it has been silent, and when it times out."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from bridge.ai.outcomes import Outcome, Result, timed_out
from bridge.common.i18n import _
from bridge.config.keynames import Model

OVERALL_TIME_OUTS = 5
"""Limit: The time for a model's whole answer, as a multiple of `requestTimeoutSeconds`. The request
times out, and the next model is asked."""


class Deadline:
    """A time-out that counts silence, because a model that is still writing is not down.

    It expires after `seconds` of silence, or after `OVERALL_TIME_OUTS` times that in all.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._started_at = self._progress_at = self._loop.time()
        self.overall_seconds = OVERALL_TIME_OUTS * seconds
        self._timeout: asyncio.Timeout | None = None
        self._timer: asyncio.TimerHandle | None = None

    @contextlib.asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        """Raise TimeoutError in the block when the deadline passes."""
        try:
            async with asyncio.timeout(None) as self._timeout:
                self.restart()
                self._expire_or_check_later()
                yield
        finally:
            self._timeout = None
            if self._timer:
                self._timer.cancel()

    def record_progress(self) -> None:
        """Restart the count of silence. It is cheap enough to call for every token."""
        self._progress_at = self._loop.time()

    def restart(self) -> None:
        """Restart both the count of silence and the overall count."""
        self._started_at = self._progress_at = self._loop.time()

    def stretch(self, factor: float) -> None:
        """Allow the whole answer this many times as long as usual."""
        self.overall_seconds = max(self.overall_seconds, factor * OVERALL_TIME_OUTS * self._seconds)

    def expire(self) -> None:
        """Make the deadline pass now."""
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    def result(self) -> Result:
        """Return a timed-out result that says which of the two limits was reached."""
        if self._started_at + self.overall_seconds < self._progress_at + self._seconds:
            return timed_out(self.overall_seconds)
        return Result(
            Outcome.TIMED_OUT, _("The model sent no text for {seconds:g} s", seconds=self._seconds)
        )

    def _expire_or_check_later(self) -> None:
        """Expire if a limit has been reached, or else set a timer for the nearer limit."""
        ends_at = min(self._progress_at + self._seconds, self._started_at + self.overall_seconds)
        if ends_at <= self._loop.time():
            self.expire()
        else:
            self._timer = self._loop.call_at(ends_at, self._expire_or_check_later)


class Call:
    """The live state of one request to one model. Its times are by the event loop's clock."""

    def __init__(self, model: Model) -> None:
        self._loop = asyncio.get_running_loop()
        self.model = model
        self.silent_since = self._loop.time()
        self.sent_at: float | None = None
        """When the call was sent, or None while it is not in flight."""
        self.in_flight_before = 0
        """How many other calls to the provider were in flight when this one was sent."""
        self.answered_since = 0
        """How many calls ahead of this one the provider has answered since then."""
        self.has_output = False
        self.is_overdue = False
        """Whether it has been silent for much longer than its model usually is."""
        self.is_overtaken = False
        """Whether another model has been started beside it."""
        self.is_preempted = False
        """Whether it is being ended, because another call needs the tokens that it holds."""
        self.is_abandoned = False
        """Whether nobody waits for its answer any more, so that it must not be sent again."""
        self.is_billed = False
        """Whether it is in flight, and costs money or counts toward a limit on tokens."""
        self.deadline: Deadline | None = None

    @property
    def is_in_flight(self) -> bool:
        return self.sent_at is not None

    def preempt(self) -> None:
        """Cancel the call if it is still overdue, to free its reserved tokens."""
        if self.is_overdue:
            self.is_preempted = True
            if self.deadline:
                self.deadline.expire()

    def record_progress(self) -> None:
        """Restart the count of silence, for both hedging and the time-out."""
        self.silent_since = self._loop.time()
        if self.deadline:
            self.deadline.record_progress()
