"""Each day's figures that belong to no asker: the models' calls, and the instant answers."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

from bridge.ledger.calls import Calls
from bridge.state.database import State

# In both sections a record's key starts with its day.
_CALLS = "model calls"
_INSTANT = "instant answers"


class DailyFigures:
    """Keeps a small record for each day, and for each day and model, on disk and in memory."""

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self._instant = state.load(_INSTANT, int)
        self._calls = state.load(_CALLS, Calls)
        self.calls_since_start: defaultdict[str, Calls] = defaultdict(Calls)
        """By model id. Unlike a sum of days these never go down, as a metric's counter must not."""

    def count_instant_answer(self) -> None:
        """Count a question that was answered with no model.

        A reply that only asks which item is meant is not an answer, and is not counted.
        """
        key = str(self._today())
        self._instant[key] = self._instant.get(key, 0) + 1
        self._state.put(_INSTANT, key, self._instant[key])

    def add_calls(self, model: str, calls: Calls) -> None:
        """Add to a model's calls of today."""
        self.calls_since_start[model] = self.calls_since_start[model].plus(calls)
        key = f"{self._today()} {model}"
        self._calls[key] = self._calls[key].plus(calls) if key in self._calls else calls
        self._state.put(_CALLS, key, self._calls[key])

    def instant_answers(self, day: date) -> int:
        """Return how many questions were answered with no model on a day."""
        return self._instant.get(str(day), 0)

    def calls(self, model: str, days: int) -> Calls:
        """Return a model's calls in this many days, of which the last is today."""
        today, total = self._today(), Calls()
        for days_ago in range(days):
            if found := self._calls.get(f"{today - timedelta(days_ago)} {model}"):
                total = total.plus(found)
        return total

    def delete_through(self, last_day: date) -> None:
        """Delete the figures of this day, and of all before it."""
        first_kept = str(last_day + timedelta(1))
        for section, records in ((_INSTANT, self._instant), (_CALLS, self._calls)):
            for key in [key for key in records if key < first_kept]:
                del records[key]
                self._state.delete(section, key)

    def _today(self) -> date:
        return date.fromtimestamp(self._clock())
