"""Follows the calls in flight, to tell a model that hangs from one that is slow or busy."""

import contextlib
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator

from bridge.ai.outcomes import Outcome, Result
from bridge.ai.routing.endpoint import Call, Endpoint
from bridge.config.keynames import Model
from bridge.config.settings import Settings
from bridge.config.urls import is_local

FIRST_PATIENCE_SECONDS = 6

_LEAST_PATIENCE_SECONDS = 3
_PACES_KEPT = 5
_OVERLOADS = {Outcome.RATE_LIMITED, Outcome.SERVER_ERROR, Outcome.TIMED_OUT}


class Traffic:
    """A server with one slot answers in turn. So a call's silence, and its time-out, count from
    when those ahead of it at its endpoint last made progress."""

    def __init__(self) -> None:
        self._endpoints: dict[str, Endpoint] = defaultdict(Endpoint)
        self._paces: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_PACES_KEPT))
        self._overdue: dict[str, set[Call]] = defaultdict(set)

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[None]:
        try:
            async with self._endpoint(call).admit(call):
                yield
        finally:
            self._overdue[call.model.id].discard(call)

    def note_sent(self, call: Call) -> None:
        call.ahead, call.passed_by = self._endpoint(call).others_out(call), 0
        call.has_spoken = call.is_overdue = False
        call.sent_at = call.quiet_since = time.monotonic()

    def note_word(self, call: Call) -> None:
        endpoint = self._endpoint(call)
        if not call.has_spoken:
            self._learn_pace(call)
        call.has_spoken, call.is_overdue = True, False
        call.note_progress()
        self._overdue[call.model.id].clear()
        is_full = endpoint.has_every_slot_busy()
        for other in endpoint.silent_behind(call):
            if other.sent_at is None or (is_full and is_local(call.model.provider.url)):
                other.note_progress()

    def note_end(self, call: Call, result: Result, settings: Settings) -> None:
        endpoint = self._endpoint(call)
        if result.outcome in _OVERLOADS:
            endpoint.note_overload(call, settings.max_concurrent_requests)
        if result.outcome is Outcome.OK:
            for other in endpoint.silent_behind(call):
                other.passed_by += 1
                if other.deadline:
                    other.deadline.restart()
        call.sent_at = None

    def is_crowded(self, call: Call) -> bool:
        return self._endpoint(call).others_out(call) > 0

    def is_late(self, call: Call) -> bool:
        """Whether it has said nothing for much longer than its model usually takes."""
        patience: float = FIRST_PATIENCE_SECONDS
        if paces := sorted(self._paces[call.model.id]):
            usual = paces[-2 if len(paces) > 2 else -1]  # One cold start is not its pace.
            patience = max(_LEAST_PATIENCE_SECONDS, 2 * usual + 1)
        return time.monotonic() - call.quiet_since > patience

    def note_overdue(self, call: Call) -> bool:
        """Its model goes last until any call to it speaks. Return whether that is news."""
        if call.sent_at is None or call.has_spoken or call.is_overdue:
            return False
        call.is_overdue = True
        self._overdue[call.model.id].add(call)
        return len(self._overdue[call.model.id]) == 1

    def is_overdue(self, model: Model) -> bool:
        return bool(self._overdue[model.id])

    def _learn_pace(self, call: Call) -> None:
        """Only a call that had its endpoint to itself shows the model's own pace."""
        paces, ahead = self._paces[call.model.id], max(call.ahead, call.passed_by)
        seconds = time.monotonic() - (call.sent_at or call.quiet_since)
        if ahead and paces:
            is_slow = seconds > max(2, (ahead + 1) / 2) * max(paces) + 0.25
            self._endpoint(call).note_start(ahead, is_slow=is_slow)
        else:
            paces.append(seconds)

    def _endpoint(self, call: Call) -> Endpoint:
        return self._endpoints[call.model.provider.name]
