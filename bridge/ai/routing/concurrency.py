"""An adaptive limit on concurrent calls to one provider.

The limit is lowered after a 429, a 5xx or a timeout while other calls are in flight, and after
three answers in a row that start much later than a lone one does. After a 429, a 503 or a 529 with
more than `FIRST_LIMIT` calls in flight, it stays for an hour at what the provider could take.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

from bridge.ai.providers.call import Call
from bridge.common.tasks import wait_for_event, wake_all

FIRST_LIMIT = 8
"""How many calls a provider gets at once until it shows that it keeps up with more."""
SIDE_BY_SIDE_FACTOR = 1.5  # A call that waited for another would have taken twice as long.
JITTER_SECONDS = 0.25

_GROWTH_SECONDS = 10
_REFUSAL_MEMORY_SECONDS = 3600
_BURST_SECONDS = 1  # Events that are this close together count as simultaneous.
_SLOW_STARTS_IN_A_ROW = 3  # One slow start is chance.


class ConcurrencyLimit:
    """Admits one provider's calls in order.

    A provider gets `FIRST_LIMIT` calls at once, or twice as many as it has been seen to serve at
    once since it was last idle. So a server with one slot never gets more. When a provider seems
    overloaded its limit is lowered, and then grows by one every `_GROWTH_SECONDS`.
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
        self._served_at_once = 0
        self._slowest_early_start = 0.0
        """The longest wait for a first word among the calls that were within `FIRST_LIMIT`."""
        self._last_end_at = -math.inf
        self._refused_above = math.inf
        self._refused_at = -math.inf

    @property
    def limit(self) -> float:
        """How many calls may be in flight now."""
        return min(self._overload_limit, max(FIRST_LIMIT, self.earned))

    @property
    def earned(self) -> float:
        """How many calls the provider has shown that it can take, which is 0 while it is idle."""
        return 0 if self._is_idle else min(self._overload_limit, 2 * self._served_at_once)

    @property
    def _is_idle(self) -> bool:
        return not self._calls and self._loop.time() - self._last_end_at > _BURST_SECONDS

    @property
    def _overload_limit(self) -> float:
        """The limit that the last overload left, or infinity if there was none."""
        if self._lowered_to == math.inf:
            return math.inf
        now = self._loop.time()
        grown = self._lowered_to + (now - self._lowered_at) // _GROWTH_SECONDS
        is_remembered = now - self._refused_at < _REFUSAL_MEMORY_SECONDS
        return min(grown, self._refused_above) if is_remembered else grown

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[None]:
        """Wait until the call is within the limit, and keep its place for the block."""
        if self._is_idle:
            self._served_at_once = 0
            self._slowest_early_start = 0
        self._calls.append(call)
        try:
            while not self._has_room_for(call):
                await wait_for_event(self._has_room, _GROWTH_SECONDS)
            yield
        finally:
            self._calls.remove(call)
            self._last_end_at = self._loop.time()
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

    def count_writing(self) -> int:
        """Count the calls whose answers are being written now."""
        return sum(call.has_output and call.is_in_flight for call in self._calls)

    def widen_if_keeping_up(self, call: Call, seconds: float) -> None:
        """Widen the limit after a call's first output, unless a wider limit has made that late.

        A server that shares its speed among its answers is slower with each that it is given. So
        beyond `FIRST_LIMIT` they are all allowed longer, and none times out because of the crowd.
        """
        if call.in_flight_before < FIRST_LIMIT:
            self._slowest_early_start = max(self._slowest_early_start, seconds)
        writing = self.count_writing()
        if seconds <= SIDE_BY_SIDE_FACTOR * self._slowest_early_start + JITTER_SECONDS:
            self.record_served_at_once(writing)
        for other in self._calls:
            if other.deadline:
                other.deadline.stretch(writing / FIRST_LIMIT)

    def record_served_at_once(self, calls: int) -> None:
        """Widen the limit if the provider has now served more calls at once than before."""
        if calls > self._served_at_once:
            self._served_at_once = calls
            wake_all(self._has_room)

    def has_every_slot_busy(self) -> bool:
        """Update the peak of concurrent answers, and return True if it is reached now."""
        writing = self.count_writing()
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

    def record_refusal(self, call: Call) -> None:
        """Keep the limit for an hour at what was in flight, if a widened limit has met a 429.

        Such a 429 may come with a long wait, so finding the provider's limit again is costly.
        """
        if call.in_flight_before >= FIRST_LIMIT:
            self._refused_above = max(FIRST_LIMIT, self.others_in_flight(call))
            self._refused_at = self._loop.time()

    def narrow_if_slow(self, calls_ahead: int, *, is_slow: bool) -> None:
        """Halve the limit when several answers in a row start late behind other calls.

        It stays high enough for as many as the provider has served at once, so no slot is idle.
        """
        self._slow_starts = self._slow_starts + 1 if is_slow else 0
        if self._slow_starts == _SLOW_STARTS_IN_A_ROW:
            self._lower(max(self._served_at_once, min(self.limit, calls_ahead + 1) // 2))
            self._slow_starts = 0
            self._limit_before_burst = 0

    def _has_room_for(self, call: Call) -> bool:
        """Return True if few enough calls came before this one.

        Overtaken calls count only after an overload, or a model that hangs would block the
        provider's other models.
        """
        ahead = self._calls[: self._calls.index(call)]
        awaited = sum(not other.is_overtaken for other in ahead)
        return len(ahead) < self._overload_limit and awaited < self.limit

    def _lower(self, limit: float) -> None:
        """Lower the limit, but not below one, and restart its growth."""
        self._lowered_to = max(1, min(self.limit, limit))
        self._lowered_at = self._loop.time()


def _send_time(call: Call) -> float:
    """Return when a call was sent. A call that is not in flight sorts after all others."""
    return math.inf if call.sent_at is None else call.sent_at
