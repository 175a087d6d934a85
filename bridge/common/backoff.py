"""Exponential backoff, for everything that is tried again after a failure."""


class Backoff:
    """A wait that doubles after each failure, up to a maximum."""

    def __init__(self, first_seconds: float, longest_seconds: float) -> None:
        self._first_seconds = min(first_seconds, longest_seconds)
        self._longest_seconds = longest_seconds
        self._next_seconds = self._first_seconds

    def next_wait(self) -> float:
        """Return the seconds to wait now, and double the next wait."""
        seconds = self._next_seconds
        self._next_seconds = min(seconds * 2, self._longest_seconds)
        return seconds

    def reset(self) -> None:
        """Go back to the first wait, after a success."""
        self._next_seconds = self._first_seconds
