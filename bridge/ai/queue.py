"""The queue: bounded, and fair among those who ask."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _

MAX_WAITING = 1024
MAX_WAITING_BYTES = 16 * 2**20


class _Waiter(NamedTuple):
    turn: asyncio.Future[None]
    size: int


class RequestQueue:
    """Lets a few requests run at a time, taking one from each lane in turn."""

    def __init__(self, limit: Callable[[], int]) -> None:
        self._limit = limit
        self._lanes: dict[str, deque[_Waiter]] = {}
        self._waiting_bytes = 0
        self.waiting = 0
        self.active = 0

    async def acquire(self, lane: str, size: int) -> None:
        """Wait for a turn, which the caller must `release`."""
        if not self.waiting and self.active < self._limit():
            self.active += 1
            return
        waiter = _Waiter(asyncio.get_running_loop().create_future(), size)
        self._lanes.setdefault(lane, deque()).append(waiter)
        self.waiting += 1
        self._waiting_bytes += size
        self._shed_excess(lane)
        try:
            await waiter.turn
        except asyncio.CancelledError:
            if waiter in self._lanes.get(lane, ()):
                self._remove(lane, waiter)
            elif not waiter.turn.cancelled() and not waiter.turn.exception():
                self.release()  # The turn came in the same instant.
            raise

    def release(self) -> None:
        self.active -= 1
        self.admit()

    def admit(self) -> None:
        while self._lanes and self.active < self._limit():
            lane = next(iter(self._lanes))
            self._lanes[lane] = self._lanes.pop(lane)  # To the back.
            waiter = self._remove(lane, self._lanes[lane][0])
            if not waiter.turn.done():
                self.active += 1
                waiter.turn.set_result(None)

    def _shed_excess(self, newest_lane: str) -> None:
        """Whoever holds most of a full queue loses a place, so a flood shuts nobody else out."""
        while self.waiting > MAX_WAITING or self._waiting_bytes > MAX_WAITING_BYTES:
            by_count = self.waiting > MAX_WAITING
            loads = {
                lane: len(waiters) if by_count else sum(waiter.size for waiter in waiters)
                for lane, waiters in self._lanes.items()
            }
            lane = max(loads, key=lambda lane: (loads[lane], lane == newest_lane))
            waiter = self._remove(lane, self._lanes[lane][-1])
            if not waiter.turn.done():
                message = _("The AI queue is full. Ask less often, or raise maxConcurrentRequests.")
                waiter.turn.set_exception(AiError(AiErrorKind.QUEUE_FULL, message))

    def _remove(self, lane: str, waiter: _Waiter) -> _Waiter:
        waiters = self._lanes[lane]
        waiters.remove(waiter)
        if not waiters:
            del self._lanes[lane]
        self.waiting -= 1
        self._waiting_bytes -= waiter.size
        return waiter
