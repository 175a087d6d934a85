"""How requests have ended since the bridge started, and how long they took."""

import bisect
import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from bridge.ledger.records import Limit

ANSWERED = "ANSWERED"
WAIT_BOUNDS = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, math.inf)

_RECENT_SECONDS = 3600
_MOST_RECENT = 1000


class RequestEnded(NamedTuple):
    outcome: str
    """ANSWERED, an AiErrorKind, or nothing if it ended for its asker's own reasons."""
    limits: Sequence[Limit]
    held_to: Sequence[str] | None
    """The only models that it could have, if it could not have all."""


class Stats:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.waits = [0] * len(WAIT_BOUNDS)
        """How many answers came within each bound, but not within the one before."""
        self.seconds_waited = 0.0
        self._recent: deque[tuple[float, float | None]] = deque(maxlen=_MOST_RECENT)

    def add(self, outcome: str, seconds: float) -> None:
        self.outcomes[outcome] += 1
        self._recent.append((time.monotonic(), seconds if outcome == ANSWERED else None))
        if outcome == ANSWERED:
            self.waits[bisect.bisect_left(WAIT_BOUNDS, seconds)] += 1
            self.seconds_waited += seconds

    def last_hour(self) -> tuple[list[float], int]:
        """Return the answers' waits, shortest first, and how many requests got no answer."""
        since = time.monotonic() - _RECENT_SECONDS
        ended = [seconds for at, seconds in self._recent if at > since]
        return sorted(seconds for seconds in ended if seconds is not None), ended.count(None)
