"""Limits a search by the work that it does, and not by the clock.

The same question then gets the same plan on any machine.
"""


class OutOfWorkError(Exception):
    """A search has done all the work that it may."""


class Work:
    """The work that a search may still do. A unit is about one operation on a dictionary."""

    def __init__(self, units: int) -> None:
        self._left = units

    @property
    def is_spent(self) -> bool:
        """Whether the search was stopped."""
        return self._left < 0

    def spend(self, units: int) -> None:
        """Count some work, and raise OutOfWorkError if it is more than was left."""
        self._left -= units
        if self.is_spent:
            raise OutOfWorkError
