"""The span of time that the question log covers."""

from typing import NamedTuple


class Period(NamedTuple):
    """The span of time whose questions are shown or kept."""

    oldest: float
    newest: float

    def holds(self, time: float) -> bool:
        """Return True if the time is within this period."""
        return self.oldest < time < self.newest
