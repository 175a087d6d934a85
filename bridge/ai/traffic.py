"""The calls in flight: how many each endpoint can take, and how soon each model speaks."""

import asyncio
import contextlib
import math
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from bridge.ai.outcomes import Outcome, Result
from bridge.common.tasks import wait_for_event, wake_all
from bridge.config.keynames import Model

FIRST_PATIENCE_SECONDS = 6

_LEAST_PATIENCE_SECONDS = 3
_TOGETHER_SECONDS = 1
_PACES_KEPT = 5
_SLOW_IN_A_ROW = 3  # One slow start is chance.
_WIDENING_SECONDS = 10
_OVERLOADS = {Outcome.RATE_LIMITED, Outcome.SERVER_ERROR, Outcome.TIMED_OUT}


@dataclass(eq=False)
class Call:
    """One request's place at an endpoint."""

    model: Model
    quiet_since: float = field(default_factory=time.monotonic)
    sent_at: float | None = None
    ahead: int = 0
    """How many were out at the endpoint when it was sent."""
    passed_by: int = 0
    """How many have been answered there since."""
    has_spoken: bool = False
    deadline: asyncio.Timeout | None = None


@dataclass
class _Endpoint:
    calls: list[Call] = field(default_factory=list)
    """In the order that they came, sent or not."""
    has_room: asyncio.Event = field(default_factory=asyncio.Event)
    narrowed_to: float = math.inf
    narrowed_at: float = 0
    slow_in_a_row: int = 0

    @property
    def width(self) -> float:
        return self.narrowed_to + (time.monotonic() - self.narrowed_at) // _WIDENING_SECONDS

    def narrow(self, width: int) -> None:
        self.narrowed_to, self.narrowed_at = max(1, min(self.width, width)), time.monotonic()

    def others_out(self, call: Call) -> int:
        return sum(other is not call and other.sent_at is not None for other in self.calls)

    def silent_behind(self, call: Call) -> list[Call]:
        """Calls that are sent together may arrive in any order."""
        since = (call.sent_at or math.inf) - _TOGETHER_SECONDS
        silent = (other for other in self.calls if other is not call and not other.has_spoken)
        return [other for other in silent if (other.sent_at or math.inf) >= since]


class Traffic:
    """A server with one slot answers in turn. So a call's silence, and its time-out, count from
    when those ahead of it at its endpoint last made progress."""

    def __init__(self) -> None:
        self._endpoints: dict[str, _Endpoint] = defaultdict(_Endpoint)
        self._paces: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_PACES_KEPT))
        self._overdue: dict[str, Call] = {}

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[None]:
        endpoint = self._endpoint(call)
        endpoint.calls.append(call)
        try:
            while endpoint.calls.index(call) >= endpoint.width:
                await wait_for_event(endpoint.has_room, _WIDENING_SECONDS)
            yield
        finally:
            endpoint.calls.remove(call)
            wake_all(endpoint.has_room)
            if self._overdue.get(call.model.id) is call:
                del self._overdue[call.model.id]

    def note_sent(self, call: Call) -> None:
        call.ahead, call.has_spoken = self._endpoint(call).others_out(call), False
        call.passed_by = 0
        call.sent_at = call.quiet_since = time.monotonic()

    def note_word(self, call: Call) -> None:
        now = time.monotonic()
        if not call.has_spoken and call.sent_at is not None:
            self._learn_pace(call, now - call.sent_at)
        call.has_spoken = True
        self._overdue.pop(call.model.id, None)
        for alive in (call, *self._endpoint(call).silent_behind(call)):
            alive.quiet_since = now

    def note_end(self, call: Call, result: Result, timeout: float) -> None:
        endpoint = self._endpoint(call)
        if result.outcome in _OVERLOADS and (others := endpoint.others_out(call)):
            endpoint.narrow(others)
        if result.outcome is Outcome.OK:
            for later in endpoint.silent_behind(call):
                later.passed_by += 1
                if later.deadline and not later.deadline.expired():
                    later.deadline.reschedule(asyncio.get_running_loop().time() + timeout)
        call.sent_at = None

    def is_crowded(self, call: Call) -> bool:
        return self._endpoint(call).others_out(call) > 0

    def is_late(self, call: Call) -> bool:
        """Whether it has said nothing for much longer than its model usually takes."""
        paces = self._paces[call.model.id]
        patience = (
            max(_LEAST_PATIENCE_SECONDS, 2 * max(paces) + 1) if paces else FIRST_PATIENCE_SECONDS
        )
        return time.monotonic() - call.quiet_since > patience

    def note_overdue(self, call: Call) -> None:
        """Its model goes last until any call to it speaks, or this one ends."""
        if call.sent_at is not None and not call.has_spoken:
            self._overdue.setdefault(call.model.id, call)

    def is_overdue(self, model: Model) -> bool:
        return model.id in self._overdue

    def is_watched(self, call: Call) -> bool:
        """Whether it is the one call that will tell if its model is slow or dead."""
        return self._overdue.get(call.model.id) is call

    def _learn_pace(self, call: Call, seconds: float) -> None:
        paces, endpoint = self._paces[call.model.id], self._endpoint(call)
        ahead = max(call.ahead, call.passed_by)
        if not (ahead and paces):
            paces.append(seconds)
            return
        is_slow = seconds > max(2, (ahead + 1) / 2) * max(paces) + 0.25
        endpoint.slow_in_a_row = endpoint.slow_in_a_row + 1 if is_slow else 0
        if endpoint.slow_in_a_row == _SLOW_IN_A_ROW:
            endpoint.narrow(int(min(endpoint.width, ahead + 1)) // 2)
            endpoint.slow_in_a_row = 0

    def _endpoint(self, call: Call) -> _Endpoint:
        return self._endpoints[call.model.provider.name]
