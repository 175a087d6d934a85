"""Counts how requests have ended since the bridge started, and how long they took."""

import asyncio
import bisect
import math
from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Limit

ANSWERED = "ANSWERED"
WAIT_BOUNDS = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, math.inf)

_RECENT_SECONDS = 3600
_MOST_RECENT = 1000
"""Limit: The requests that `status` counts for the last hour. The oldest are left out."""


class RequestEnded(NamedTuple):
    """The event that is emitted when a request ends, with or without an answer."""

    outcome: str
    """ANSWERED, an AiErrorKind, or empty if the asker gave up or was at a limit."""
    limits: Sequence[Limit]
    only_models: Sequence[str] | None
    """The models that the request was restricted to, or None if it could use any."""


class Stats:
    """The figures about requests that `status` and the metrics show."""

    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.waits = [0] * len(WAIT_BOUNDS)
        """How many answers came within each bound, but not within the one before."""
        self.seconds_waited = 0.0
        self._recent: deque[tuple[float, float | None]] = deque(maxlen=_MOST_RECENT)
        """When each recent request ended, and its wait if it was answered."""
        self._tool_round_seconds: WeakKeyDictionary[Reservation, float] = WeakKeyDictionary()

    def add_tool_round(self, question: Reservation, seconds: float) -> None:
        """Add a round of tool calls to a question's wait. The question is counted when it ends."""
        self._tool_round_seconds[question] = self._tool_round_seconds.get(question, 0) + seconds

    def add(self, question: Reservation, outcome: str, seconds: float) -> None:
        """Count a question whose last request has ended after this many seconds."""
        seconds += self._tool_round_seconds.pop(question, 0)
        self.outcomes[outcome] += 1
        now = asyncio.get_running_loop().time()
        self._recent.append((now, seconds if outcome == ANSWERED else None))
        if outcome == ANSWERED:
            self.waits[bisect.bisect_left(WAIT_BOUNDS, seconds)] += 1
            self.seconds_waited += seconds

    def last_hour(self) -> tuple[list[float], int]:
        """Return the answers' waits, shortest first, and how many requests got no answer."""
        since = asyncio.get_running_loop().time() - _RECENT_SECONDS
        ended = [seconds for at, seconds in self._recent if at > since]
        return sorted(seconds for seconds in ended if seconds is not None), ended.count(None)
