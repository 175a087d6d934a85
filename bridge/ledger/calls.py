"""The count of a model's calls and failures, with a histogram of how long its answers took."""

import bisect
import math
from typing import Annotated

import msgspec

# Stored histograms go by these bounds, so a change to them needs a migration.
LATENCY_BOUNDS = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 20, 30, 45, 60, 120, math.inf)

_BUCKETS = len(LATENCY_BOUNDS)
_Histogram = Annotated[list[int], msgspec.Meta(min_length=_BUCKETS, max_length=_BUCKETS)]


class Calls(msgspec.Struct):
    """How some calls to one model went."""

    count: int = 0
    failures: int = 0
    latencies: _Histogram = msgspec.field(default_factory=lambda: [0] * _BUCKETS)
    """How many answers came within each bound, but not within the one before."""
    total_seconds: float = 0
    shortest_seconds: float = 0
    longest_seconds: float = 0

    @classmethod
    def one_answer(cls, seconds: float) -> "Calls":
        """Return the record of a single call that was answered in this time."""
        call = cls(1, total_seconds=seconds, shortest_seconds=seconds, longest_seconds=seconds)
        call.latencies[bisect.bisect_left(LATENCY_BOUNDS, seconds)] = 1
        return call

    def plus(self, other: "Calls") -> "Calls":
        timed = [calls for calls in (self, other) if any(calls.latencies)]
        return Calls(
            self.count + other.count,
            self.failures + other.failures,
            [ours + theirs for ours, theirs in zip(self.latencies, other.latencies, strict=True)],
            self.total_seconds + other.total_seconds,
            min((calls.shortest_seconds for calls in timed), default=0),
            max(self.longest_seconds, other.longest_seconds),
        )

    @property
    def usual_seconds(self) -> float | None:
        """The median time of an answer, or None if there was no answer."""
        return self._quantile(0.5)

    @property
    def slow_seconds(self) -> float | None:
        """The time within which 19 answers in 20 came, or None if there was no answer."""
        return self._quantile(0.95)

    def _quantile(self, share: float) -> float | None:
        """Estimate the time within which this share of the answers came.

        The answers in a bucket are taken to be spread evenly, within the times that were seen.
        """
        left = share * sum(self.latencies)
        lower = self.shortest_seconds
        for bound, count in zip(LATENCY_BOUNDS, self.latencies, strict=True):
            if count and left <= count:
                return lower + (min(bound, self.longest_seconds) - lower) * left / count
            left -= count
            lower = max(lower, bound)
        return None
