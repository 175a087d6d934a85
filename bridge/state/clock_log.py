"""Says how far the system's clock can be trusted before anything is deleted because of it.

Reading goes by the clock, and ignores what has expired. Deleting goes by `earliest`, so that all
is still there when a wrong clock is corrected.

So under a fast clock a mute has ended, and a new day and month have begun, but all of that comes
back once the clock is right.
"""

import asyncio
import math
from collections.abc import Callable

READING_SECONDS = 600
DOUBTED_SECONDS = 86_400
"""Limit: How long an expired record is kept hidden, counting only the time that the bridge runs.
The record is then deleted. Until then, correcting a wrong clock brings it back."""

_READINGS_KEPT = DOUBTED_SECONDS // READING_SECONDS + 1


class ClockLog:
    """What the clock showed during the last 24 hours that the daemon really ran."""

    def __init__(self, readings: list[int], save: Callable[[list[int]], None]) -> None:
        self._readings = readings
        self._save = save

    def earliest(self, now: float) -> float:
        """Return a time that has surely passed. What expired before it may be deleted.

        It is 0 until the daemon has run for a day.
        """
        return min(now, *self._readings) if self._is_complete() else 0

    def latest(self, now: float) -> float:
        """Return a time that has surely not passed. What is dated after it had a fast clock.

        It is infinite until the daemon has run for a day, and while the clock is behind a reading.
        """
        is_trusted = self._is_complete() and now >= max(self._readings)
        return now + READING_SECONDS if is_trusted else math.inf

    def add(self, now: float) -> None:
        """Save a reading, after the daemon has run for another `READING_SECONDS`."""
        self._readings = [*self._readings, int(now)][-_READINGS_KEPT:]
        self._save(self._readings)

    async def keep_reading(self, clock: Callable[[], float]) -> None:
        """Add readings until cancelled. The pauses are timed by a clock that cannot be set."""
        while True:
            await asyncio.sleep(READING_SECONDS)
            self.add(clock())

    def _is_complete(self) -> bool:
        return len(self._readings) >= _READINGS_KEPT
