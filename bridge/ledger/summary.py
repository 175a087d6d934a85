"""Adds up the history's rows by day, model, source and player.

No sum is ever stored. All are made from the rows, so a kill cannot leave the two at odds.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

import msgspec

from bridge.common.player import Player, as_uuid
from bridge.ledger.records import Usage

TOP_PLAYERS = 10
USD_DIGITS = 8


class Totals(msgspec.Struct, gc=False):
    """A running sum of requests, tokens and dollars."""

    requests: int = 0
    tokens: int = 0
    usd: float = 0

    def add(self, other: "Totals") -> None:
        self.requests += other.requests
        self.tokens += other.tokens
        self.usd += other.usd

    def rank(self) -> tuple[float, ...]:
        """Return the key to sort by: the cost, and then the requests, since models may be free."""
        return round(self.usd, USD_DIGITS), self.requests, self.tokens


def totals_by_name(named: Iterable[tuple[str, Totals]]) -> dict[str, Totals]:
    """Add up the totals that have the same name."""
    sums: defaultdict[str, Totals] = defaultdict(Totals)
    for name, part in named:
        sums[name].add(part)
    return dict(sums)


class Breakdown:
    """The totals of some rows, for each pair of a source and a model."""

    def __init__(self) -> None:
        self.parts: defaultdict[tuple[str, str], Totals] = defaultdict(Totals)

    @property
    def total(self) -> Totals:
        total = Totals()
        for part in self.parts.values():
            total.add(part)
        return total

    def by_source(self) -> dict[str, Totals]:
        return totals_by_name((source, part) for (source, _model), part in self.parts.items())

    def by_model(self) -> dict[str, Totals]:
        return totals_by_name((model, part) for (_source, model), part in self.parts.items())


class Ranking:
    """Each player's totals, and the top spenders, who are known with no search.

    Totals only grow. So a player can join the top only at the moment when their own total does.
    """

    def __init__(self) -> None:
        self.by_uuid: defaultdict[str, Totals] = defaultdict(Totals)
        self._top: list[str] = []
        self._rank_to_beat: tuple[float, ...] = ()

    def add(self, uuid: str, amount: Totals) -> None:
        """Add an amount to a player's totals, and keep the top spenders up to date."""
        totals = self.by_uuid[uuid]
        totals.add(amount)
        if totals.rank() > self._rank_to_beat and uuid not in self._top:
            self._top = self._highest(TOP_PLAYERS, [*self._top, uuid])
            if len(self._top) == TOP_PLAYERS:
                self._rank_to_beat = self.by_uuid[self._top[-1]].rank()

    def top(self, count: int = TOP_PLAYERS) -> list[str]:
        """Return the top spenders' UUIDs, highest first. Over `TOP_PLAYERS` takes a search."""
        return self._highest(count, self._top if count <= TOP_PLAYERS else self.by_uuid)

    def _highest(self, count: int, uuids: Iterable[str]) -> list[str]:
        return heapq.nlargest(count, uuids, key=lambda uuid: self.by_uuid[uuid].rank())


class Summary:
    """The sums of the days up to today. A span is a number of days that ends with today."""

    def __init__(self, today: date, spans: Iterable[int]) -> None:
        self.today = today
        self.rankings = {span: Ranking() for span in spans}
        self.days = [Breakdown() for _days_ago in range(max(self.rankings))]
        """Each day's sums, from today backwards."""
        self._names: dict[str, str] = {}
        self._uuids: dict[str, str] = {}

    def add_older(self, row: Usage, days_ago: int) -> None:
        """Add a row that is no newer than any so far. The names that are known stay."""
        self._add(row, days_ago)
        _source, uuid, name = row.asker
        if uuid and name:
            self._names.setdefault(uuid, name)
            self._uuids.setdefault(name.casefold(), uuid)

    def add_new(self, usage: Usage) -> None:
        """Add what has just been used. Its player's name replaces any earlier one."""
        self._add(usage, days_ago=0)
        _source, uuid, name = usage.asker
        if uuid and name:
            self._names[uuid] = name
            self._uuids[name.casefold()] = uuid

    def breakdown(self, span: int) -> Breakdown:
        """Return the sums of a span's days together."""
        together = Breakdown()
        for day in self.days[:span]:
            for pair, part in day.parts.items():
                together.parts[pair].add(part)
        return together

    def name_of(self, uuid: str) -> str:
        """Return the name under which a player last asked, or the UUID if there was none."""
        return self._names.get(uuid, uuid)

    def find_player(self, name_or_uuid: str) -> Player | None:
        """Return the player with this UUID, or else the one who last asked under this name."""
        wanted = name_or_uuid.strip().casefold()
        uuid = as_uuid(wanted) or self._uuids.get(wanted, wanted)
        is_known = uuid in self.rankings[len(self.days)].by_uuid
        return Player(self.name_of(uuid), uuid) if is_known else None

    def _add(self, row: Usage, days_ago: int) -> None:
        amount = Totals(*row.tally, row.usd)
        self.days[days_ago].parts[row.asker.source, row.model].add(amount)
        if uuid := row.asker.player_uuid:
            for span, ranking in self.rankings.items():
                if days_ago < span:
                    ranking.add(uuid, amount)
