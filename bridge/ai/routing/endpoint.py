"""The calls at one key name, and how many of them it can take at once."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from bridge.ai.providers.deadline import Deadline
from bridge.common.tasks import wait_for_event, wake_all
from bridge.config.keynames import Model

_WIDENING_SECONDS = 10
_TOGETHER_SECONDS = 1
_SLOW_IN_A_ROW = 3  # One slow start is chance.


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
    is_overdue: bool = False
    """It has been silent for much longer than its model usually is."""
    is_overtaken: bool = False
    """Another model has been started beside it."""
    gives_way: bool = False
    """It is being ended, since another call needs the tokens that it holds."""
    deadline: Deadline | None = None

    def give_way(self) -> None:
        """End it, unless it has spoken after all."""
        if self.is_overdue:
            self.gives_way = True
            if self.deadline:
                self.deadline.expire()

    def note_progress(self) -> None:
        """Start the count of its silence again, for both hedging and the time-out."""
        self.quiet_since = time.monotonic()
        if self.deadline:
            self.deadline.note_progress()


class Endpoint:
    def __init__(self) -> None:
        self._calls: list[Call] = []  # In the order that they came, sent or not.
        self._has_room = asyncio.Event()
        self._narrowed_to, self._narrowed_at = math.inf, -math.inf
        self._width_before_burst = 0.0
        self._slow_in_a_row = 0
        self._most_speaking = 0

    @property
    def width(self) -> float:
        if self._narrowed_to == math.inf:
            return math.inf
        return self._narrowed_to + (time.monotonic() - self._narrowed_at) // _WIDENING_SECONDS

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[None]:
        self._calls.append(call)
        try:
            while self._calls.index(call) >= self.width:
                await wait_for_event(self._has_room, _WIDENING_SECONDS)
            yield
        finally:
            self._calls.remove(call)
            wake_all(self._has_room)

    def others_out(self, call: Call) -> int:
        return sum(other is not call and other.sent_at is not None for other in self._calls)

    def silent_behind(self, call: Call) -> list[Call]:
        """Calls that are sent together may arrive in any order."""
        since = (call.sent_at or math.inf) - _TOGETHER_SECONDS
        silent = (other for other in self._calls if other is not call and not other.has_spoken)
        return [other for other in silent if (other.sent_at or math.inf) >= since]

    def has_every_slot_busy(self) -> bool:
        """As far as it has shown: it has never had more speaking at once than now."""
        speaking = sum(call.has_spoken and call.sent_at is not None for call in self._calls)
        self._most_speaking = max(self._most_speaking, speaking)
        return speaking == self._most_speaking

    def note_overload(self, call: Call, most: int) -> None:
        if time.monotonic() - self._narrowed_at > _TOGETHER_SECONDS:
            self._width_before_burst = min(self.width, most) if self.others_out(call) else 0
        if others := self.others_out(call):
            self._narrow(others)
        elif self._width_before_burst:  # It took none of them, so that says little of how many.
            self._narrowed_to = max(self._narrowed_to, self._width_before_burst // 2)

    def note_start(self, ahead: int, *, is_slow: bool) -> None:
        self._slow_in_a_row = self._slow_in_a_row + 1 if is_slow else 0
        if self._slow_in_a_row == _SLOW_IN_A_ROW:
            self._narrow(min(self.width, ahead + 1) // 2)
            self._slow_in_a_row, self._width_before_burst = 0, 0

    def _narrow(self, width: float) -> None:
        self._narrowed_to, self._narrowed_at = max(1, min(self.width, width)), time.monotonic()
