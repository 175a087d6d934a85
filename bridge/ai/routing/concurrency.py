"""An adaptive limit on concurrent calls to one provider."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

from bridge.ai.providers.call import Call
from bridge.common.tasks import wait_for_event, wake_all

_GROWTH_SECONDS = 10
_BURST_SECONDS = 1  # Events that are this close together count as simultaneous.
_SLOW_STARTS_IN_A_ROW = 3  # One slow start is chance.


class ConcurrencyLimit:
    """Admits one provider's calls in order.

    There is no limit at first. It is lowered when the provider seems overloaded, and then grows by
    one every `_GROWTH_SECONDS`.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._calls: list[Call] = []
        """The calls in the order of their arrival, whether or not they have been sent."""
        self._has_room = asyncio.Event()
        self._lowered_to = math.inf
        self._lowered_at = -math.inf
        self._limit_before_burst = 0.0
        self._slow_starts = 0
        self._peak_writing = 0

    @property
    def limit(self) -> float:
        """How many calls may be in flight now."""
        if self._lowered_to == math.inf:
            return math.inf
        return self._lowered_to + (self._loop.time() - self._lowered_at) // _GROWTH_SECONDS

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[None]:
        """Wait until the call is within the limit, and keep its place for the block."""
        self._calls.append(call)
        try:
            while self._calls.index(call) >= self.limit:
                await wait_for_event(self._has_room, _GROWTH_SECONDS)
            yield
        finally:
            self._calls.remove(call)
            wake_all(self._has_room)

    def others_in_flight(self, call: Call) -> int:
        """Count the calls in flight, apart from this one."""
        return sum(other is not call and other.is_in_flight for other in self._calls)

    def silent_calls_behind(self, call: Call) -> list[Call]:
        """Return the calls with no output that may be waiting behind this one.

        Calls that are sent together may arrive in any order, so each counts as behind the others.
        """
        since = _send_time(call) - _BURST_SECONDS
        silent = (other for other in self._calls if other is not call and not other.has_output)
        return [other for other in silent if _send_time(other) >= since]

    def has_every_slot_busy(self) -> bool:
        """Update the peak of concurrent answers, and return True if it is reached now."""
        writing = sum(call.has_output and call.is_in_flight for call in self._calls)
        self._peak_writing = max(self._peak_writing, writing)
        return writing == self._peak_writing

    def record_overload(self, call: Call, max_concurrent: int) -> None:
        """Lower the limit to the number of calls that are still in flight after this one failed."""
        others = self.others_in_flight(call)
        if self._loop.time() - self._lowered_at > _BURST_SECONDS:
            self._limit_before_burst = min(self.limit, max_concurrent) if others else 0
        if others:
            self._lower(others)
        elif self._limit_before_burst:
            # The whole burst failed, which says little about how many calls the provider can take.
            self._lowered_to = max(self._lowered_to, self._limit_before_burst // 2)

    def record_first_output(self, calls_ahead: int, *, is_slow: bool) -> None:
        """Halve the limit when several answers in a row start late behind other calls."""
        self._slow_starts = self._slow_starts + 1 if is_slow else 0
        if self._slow_starts == _SLOW_STARTS_IN_A_ROW:
            self._lower(min(self.limit, calls_ahead + 1) // 2)
            self._slow_starts = 0
            self._limit_before_burst = 0

    def _lower(self, limit: float) -> None:
        """Lower the limit, but not below one, and restart its growth."""
        self._lowered_to = max(1, min(self.limit, limit))
        self._lowered_at = self._loop.time()


def _send_time(call: Call) -> float:
    """Return when a call was sent. A call that is not in flight sorts after all others."""
    return math.inf if call.sent_at is None else call.sent_at
