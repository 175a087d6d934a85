"""What the ledger counts, and the limits that it holds spending to."""

from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

import msgspec

from bridge.common.i18n import N_


class Asker(NamedTuple):
    """Who a request is for. The queue takes turns among askers, and usage is counted by them."""

    source: str
    """A trigger's prefix, a plugin, `datapack`, or a gateway client."""
    player_uuid: str = ""
    player_name: str = ""


class Tally(NamedTuple):
    requests: int = 0
    tokens: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.requests + other.requests, self.tokens + other.tokens)


class Usage(NamedTuple):
    """One line of a day's history. It holds no text."""

    asker: Asker
    model: str
    tally: Tally


class Account(NamedTuple):
    name: str
    """An asker's source, or anything else that is counted, such as `model:groq.llama`."""
    player_uuid: str = ""
    """Empty for everyone together."""


class Limit(NamedTuple):
    account: Account
    most: int
    """A negative number is no limit."""
    refusal: str = N_("That is at its limit. Try again in {wait}.")
    seconds: float | None = None
    """For a rate of requests, in any span of this length. Else the limit is for a day."""
    unit: Literal["requests", "tokens"] = "requests"
    zone: tzinfo | None = None
    """Where the day ends, if not by this machine's clock."""


class Meter(msgspec.Struct, omit_defaults=True):
    """One account's spending."""

    day_ends: float = 0
    today: Tally = Tally()
    recent: list[tuple[float, int]] = []
    """Times and numbers of requests, oldest first. One second's count as made at its last."""
    span: float = 0
    """For how many seconds they are kept: the longest that any limit has asked about."""

    def within(self, seconds: float, now: float) -> list[tuple[float, int]]:
        # Both ways, since the clock may have been set back.
        return [(min(at, now), count) for at, count in self.recent if abs(now - at) < seconds]

    def add_recent(self, seconds: float, now: float) -> None:
        self.span = max(self.span, seconds)
        self.recent = self.within(self.span, now)
        is_same_second = self.recent and int(self.recent[-1][0]) == int(now)
        self.recent.append((now, 1 + (self.recent.pop()[1] if is_same_second else 0)))


def next_midnight(now: float, zone: tzinfo | None = None) -> float:
    tomorrow = datetime.fromtimestamp(now, zone).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), zone).timestamp()
