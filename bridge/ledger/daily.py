"""Each day's figures that belong to no asker: the models' calls, and the instant answers."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

import msgspec

from bridge.ledger.calls import Calls
from bridge.state.database import State

_DAYS = "daily figures"


class _Day(msgspec.Struct, omit_defaults=True):
    """One day's record."""

    instant_answers: int = 0
    calls: dict[str, Calls] = {}
    """By model id."""


class DailyFigures:
    """Keeps one small record for each day, on disk and in memory."""

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self._days = state.load(_DAYS, _Day)
        self.calls_since_start: defaultdict[str, Calls] = defaultdict(Calls)
        """By model id. Unlike a sum of days these never go down, as a metric's counter must not."""

    def count_instant_answer(self) -> None:
        """Count a question that was answered with no model."""
        key, day = self._today()
        day.instant_answers += 1
        self._state.put(_DAYS, key, day)

    def add_calls(self, model: str, calls: Calls) -> None:
        """Add to a model's calls of today."""
        self.calls_since_start[model] = self.calls_since_start[model].plus(calls)
        key, day = self._today()
        day.calls[model] = day.calls[model].plus(calls) if model in day.calls else calls
        self._state.put(_DAYS, key, day)

    def instant_answers(self, day: date) -> int:
        """Return how many questions were answered with no model on a day."""
        found = self._days.get(str(day))
        return found.instant_answers if found else 0

    def calls(self, model: str, days: int) -> Calls:
        """Return a model's calls in this many days, of which the last is today."""
        today = date.fromtimestamp(self._clock())
        total = Calls()
        for days_ago in range(days):
            day = self._days.get(str(today - timedelta(days_ago)))
            if day and model in day.calls:
                total = total.plus(day.calls[model])
        return total

    def delete_through(self, last_day: date) -> None:
        """Delete the figures of this day, and of all before it."""
        for key in [key for key in self._days if key <= str(last_day)]:
            del self._days[key]
            self._state.delete(_DAYS, key)

    def _today(self) -> tuple[str, _Day]:
        """Return the key and the record of today."""
        key = str(date.fromtimestamp(self._clock()))
        return key, self._days.setdefault(key, _Day())
