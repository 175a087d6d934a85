"""The queue of AI requests, which is bounded, and fair among askers.

Askers take turns. No asker gets the last free slot, and an asker gets one slot fewer for each of
its requests that timed out lately. When the queue is full, whoever holds most of it loses a place.

The queue lets out only as many requests as the providers have shown that they can take. A provider
serves waiting requests in order of arrival, so one asker's flood would be ahead of everyone there.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _
from bridge.ledger.records import Asker

MAX_WAITING = 1024
"""Limit: The AI requests that wait in the queue. Whoever has the most requests waiting loses one,
which fails with `QUEUE_FULL`."""
MAX_WAITING_BYTES = 32 * 2**20
"""Limit: The total size of the AI requests that wait in the queue. Whoever holds the most of the
queue loses a request, which fails with `QUEUE_FULL`."""
TIME_OUT_MEMORY_SECONDS = 300
"""Limit: How long a timeout lowers the number of requests that its asker may have in progress.
After that, the timeout is forgotten."""


def lane_of(asker: Asker) -> str:
    """Return an asker's lane in the queue. Each player has one, as does each other source."""
    return asker.player_uuid or asker.source


class _Waiter(NamedTuple):
    """A request that waits for its turn, with its size in bytes."""

    turn: asyncio.Future[None]
    size: int


class RequestQueue:
    """Lets a few requests run at a time, taking one from each lane in turn.

    No lane gets every slot, and a lane whose requests time out gets fewer.
    """

    def __init__(self, limit: Callable[[], int]) -> None:
        self._limit = limit
        self._lanes: dict[str, deque[_Waiter]] = {}
        self._active: Counter[str] = Counter()
        self._time_outs: deque[tuple[float, str]] = deque(maxlen=MAX_WAITING)
        self._waiting_bytes = 0
        self.waiting = 0

    @property
    def active(self) -> int:
        """How many requests are running."""
        return self._active.total()

    async def acquire(self, lane: str, size: int) -> None:
        """Wait for a turn, which the caller must `release`. Raises AiError if the queue is full."""
        if lane not in self._lanes and self._has_room(lane):
            self._active[lane] += 1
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
                self.release(lane)  # The turn came in the same instant.
            raise

    def release(self, lane: str) -> None:
        """End a turn, and start the next request."""
        self._active -= Counter([lane])
        self.admit()

    def record_time_out(self, lane: str) -> None:
        """Take one slot from a lane's share for a while, because one of its calls timed out."""
        self._time_outs.append((asyncio.get_running_loop().time(), lane))
        if lane in self._lanes:
            self._lanes[lane] = self._lanes.pop(lane)  # The lane moves to the back.

    def admit(self) -> None:
        """Start as many waiting requests as there is room for."""
        while True:
            lane = next(filter(self._has_room, self._lanes), None)
            if lane is None:
                return
            self._lanes[lane] = self._lanes.pop(lane)  # The lane moves to the back.
            waiter = self._remove(lane, self._lanes[lane][0])
            if not waiter.turn.done():
                self._active[lane] += 1
                waiter.turn.set_result(None)

    def _has_room(self, lane: str) -> bool:
        """Return True if a slot is free, and this lane has not used up its share."""
        if self.active >= self._limit():
            return False
        since = asyncio.get_running_loop().time() - TIME_OUT_MEMORY_SECONDS
        time_outs = sum(at > since and its_lane == lane for at, its_lane in self._time_outs)
        return self._active[lane] < max(1, self._limit() - 1 - time_outs)

    def _shed_excess(self, newest_lane: str) -> None:
        """Reject waiting requests until the queue is within its bounds.

        The lane that holds most of the queue loses its newest, so a flood shuts nobody else out.
        """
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
        """Take a waiter out of its lane, and return it."""
        waiters = self._lanes[lane]
        waiters.remove(waiter)
        if not waiters:
            del self._lanes[lane]
        self.waiting -= 1
        self._waiting_bytes -= waiter.size
        return waiter
