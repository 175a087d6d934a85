"""Follows the calls in flight, to tell a model that hangs from one that is slow or busy.

A model is late when it has been silent for twice its usual wait and a second more, but at least
`_LEAST_PATIENCE_SECONDS`. Its usual wait is about the longest of its last five times to a first
word, since the bridge started. Later requests go straight to the other models. A call that was
overtaken runs on until it writes or times out, so a model that is only slow loses a race or two,
and is then waited for.

At a local address, waiting for a free slot is not silence while the call ahead is being written. At
any address, the timeout starts again when a call ahead is answered. While more than `FIRST_LIMIT`
answers are written at once, each may take longer in proportion, since a server may share its speed
among them.
"""

import asyncio
import contextlib
import math
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable

from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.call import Call
from bridge.ai.routing.concurrency import (
    FIRST_LIMIT,
    JITTER_SECONDS,
    SIDE_BY_SIDE_FACTOR,
    ConcurrencyLimit,
)
from bridge.config.keynames import Model
from bridge.config.settings import Settings
from bridge.config.urls import is_local

FIRST_PATIENCE_SECONDS = 6
"""Limit: The wait for a model's first word, while the model's usual speed is not known. The next
model is asked as well, and the first to write is used."""

_LEAST_PATIENCE_SECONDS = 3
_LATENCIES_KEPT = 5
_OVERLOADS = {Outcome.RATE_LIMITED, Outcome.SERVER_ERROR, Outcome.TIMED_OUT}


class Traffic:
    """The calls in flight at each provider, and each model's usual time to its first output.

    A server with one slot answers in turn. So a call's silence, and its time-out, count from when
    the calls ahead of it at its provider last made progress.
    """

    def __init__(self, on_widened: Callable[[], object]) -> None:
        """Start with no calls. `on_widened` is called whenever `width` may have grown."""
        self._on_widened = on_widened
        self._widened_at: dict[str, float] = {}
        self._limits: dict[str, ConcurrencyLimit] = defaultdict(ConcurrencyLimit)
        self._latencies: dict[str, deque[float]] = defaultdict(
            lambda: deque(maxlen=_LATENCIES_KEPT)
        )
        self._overdue: dict[str, set[Call]] = defaultdict(set)

    @property
    def width(self) -> int:
        """How many requests the providers can work on at once, as far as they have shown.

        The rest wait in the queue, which takes turns among askers, and not at a provider.
        """
        return int(max(FIRST_LIMIT, sum(limit.earned for limit in self._limits.values())))

    def last_widened_at(self, model: Model) -> float:
        """Return when a model's provider was last sent more than `FIRST_LIMIT` calls at once."""
        return self._widened_at.get(model.provider.name, -math.inf)

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[None]:
        """Wait until the provider can take another call, and follow this one during the block."""
        try:
            async with self._limit_of(call).admit(call):
                yield
        finally:
            self._overdue[call.model.id].discard(call)

    def record_sent(self, call: Call) -> None:
        """Mark a call as in flight, and start timing it."""
        call.in_flight_before = self._limit_of(call).others_in_flight(call)
        call.answered_since = 0
        call.has_output = call.is_overdue = False
        call.sent_at = call.silent_since = asyncio.get_running_loop().time()
        if call.in_flight_before >= FIRST_LIMIT:
            self._widened_at[call.model.provider.name] = call.silent_since

    def record_output(self, call: Call) -> None:
        """Record that a model has written, which is also progress for the calls that wait on it."""
        limit = self._limit_of(call)
        if not call.has_output:
            call.has_output = True
            seconds = asyncio.get_running_loop().time() - (call.sent_at or call.silent_since)
            self._learn_latency(call, seconds)
            limit.widen_if_keeping_up(call, seconds)
            self._on_widened()
        call.is_overdue = False
        call.record_progress()
        self._overdue[call.model.id].clear()
        is_full = limit.has_every_slot_busy()
        for other in limit.silent_calls_behind(call):
            if not other.is_in_flight or (is_full and is_local(call.model.provider.url)):
                other.record_progress()

    def record_end(self, call: Call, result: Result, settings: Settings) -> None:
        """Mark a call as ended. An answer restarts the time-outs of the calls behind it."""
        limit = self._limit_of(call)
        if result.outcome in _OVERLOADS:
            limit.record_overload(call, settings.max_concurrent_requests)
        if result.outcome is Outcome.RATE_LIMITED:
            limit.record_refusal(call)
        if result.outcome is Outcome.OK:
            for other in limit.silent_calls_behind(call):
                other.answered_since += 1
                if other.deadline:
                    other.deadline.restart()
        call.sent_at = None

    def is_crowded(self, call: Call) -> bool:
        """Return True if other calls to the same provider are in flight."""
        return self._limit_of(call).others_in_flight(call) > 0

    def is_late(self, call: Call) -> bool:
        """Return True if a call has been silent for much longer than its model usually is."""
        patience: float = FIRST_PATIENCE_SECONDS
        if latencies := sorted(self._latencies[call.model.id]):
            # The longest is left out when there are enough, since it may be a cold start.
            usual = latencies[-2] if len(latencies) > 2 else latencies[-1]
            patience = max(_LEAST_PATIENCE_SECONDS, 2 * usual + 1)
        return asyncio.get_running_loop().time() - call.silent_since > patience

    def mark_overdue(self, call: Call) -> bool:
        """Mark a silent call as overdue, and return True if its model was not overdue before.

        The model is then chosen last, until any call to it has output.
        """
        if not call.is_in_flight or call.has_output or call.is_overdue:
            return False
        call.is_overdue = True
        self._overdue[call.model.id].add(call)
        return len(self._overdue[call.model.id]) == 1

    def is_overdue(self, model: Model) -> bool:
        """Return True if a call to this model is overdue."""
        return bool(self._overdue[model.id])

    def _learn_latency(self, call: Call, seconds: float) -> None:
        """Record how long a call took to its first output.

        Only a call that had the provider to itself shows the model's own latency. Any other shows
        whether the provider is given too many calls at once, or can take more. That is the only
        sign of it from a provider that does not stream.
        """
        latencies = self._latencies[call.model.id]
        ahead = max(call.in_flight_before, call.answered_since)
        if ahead and latencies:
            is_slow = seconds > max(2, (ahead + 1) / 2) * max(latencies) + JITTER_SECONDS
            limit = self._limit_of(call)
            limit.narrow_if_slow(ahead, is_slow=is_slow)
            if seconds <= SIDE_BY_SIDE_FACTOR * min(latencies):
                limit.record_served_at_once(call.answered_since + 1)
        else:
            latencies.append(seconds)

    def _limit_of(self, call: Call) -> ConcurrencyLimit:
        return self._limits[call.model.provider.name]
