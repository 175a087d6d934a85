"""Counts requests and tokens by day, source, player and model. It keeps no text."""

import json
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from bridge.ai.health import next_midnight
from bridge.ai.messages import Asker
from bridge.common.state import State

KEPT_DAYS = 30
_SECTION = "usage "


class Tally(NamedTuple):
    requests: int = 0
    tokens: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.requests + other.requests, self.tokens + other.tokens)


class Row(NamedTuple):
    asker: Asker
    model: str
    tally: Tally


class Usage:
    """Days end at midnight by this machine's clock. Only today's rows are held in memory."""

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self._day = date.min
        self._rows: dict[str, Row] = {}
        self._totals: defaultdict[tuple[str, str | None], Tally] = defaultdict(Tally)

    def add(self, asker: Asker, model: str, tally: Tally) -> None:
        self._turn_the_day()
        key = json.dumps([asker.source, asker.player_uuid, model])
        before = self._rows[key].tally if key in self._rows else Tally()
        self._rows[key] = Row(asker, model, before.plus(tally))
        self._add_to_totals(asker, tally)
        self._state.put(f"{_SECTION}{self._day}", key, self._rows[key])

    def today(self, source: str, player_uuid: str | None = None) -> Tally:
        """Return one player's use of a source, or else everyone's."""
        self._turn_the_day()
        return self._totals.get((source, player_uuid), Tally())

    def seconds_left_today(self) -> float:
        return next_midnight(self._clock(), None) - self._clock()

    def rows(self, days_ago: int) -> list[Row]:
        """Reads the disk, and may be called from any thread."""
        day = date.fromtimestamp(self._clock()) - timedelta(days_ago)
        return list(self._state.load(f"{_SECTION}{day}", Row).values())

    def _add_to_totals(self, asker: Asker, tally: Tally) -> None:
        for key in ((asker.source, None), (asker.source, asker.player_uuid)):
            self._totals[key] = self._totals[key].plus(tally)

    def _turn_the_day(self) -> None:
        today = date.fromtimestamp(self._clock())
        if today == self._day:
            return
        self._day, self._rows = today, self._state.load(f"{_SECTION}{today}", Row)
        self._totals.clear()
        for row in self._rows.values():
            self._add_to_totals(row.asker, row.tally)
        for section in self._state.sections():
            if _SECTION < section <= f"{_SECTION}{today - timedelta(KEPT_DAYS)}":
                for key in self._state.load(section, Row):
                    self._state.delete(section, key)
