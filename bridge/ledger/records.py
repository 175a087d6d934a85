"""What the ledger counts, and the limits that it holds spending to."""

import math
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

import msgspec

from bridge.common.i18n import N_

# No day or month is longer, in any time zone. One that ends later is of a clock that was fast.
_DAY_SECONDS, _MONTH_SECONDS = 26 * 3600, 32 * 86_400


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
    usd: float = 0


class Account(NamedTuple):
    name: str
    """An asker's source, or anything else that is counted, such as `model:groq.llama`."""
    player_uuid: str = ""
    """Empty for everyone together."""


class Limit(NamedTuple):
    account: Account
    most: float
    """A negative number is no limit."""
    refusal: str = N_("That is at its limit. Try again in {wait}.")
    seconds: float | None = None
    """For a rate of requests, in any span of this length. Else the limit is for a day."""
    unit: Literal["requests", "tokens", "usd"] = "requests"
    """Dollars are limited by the calendar month."""
    zone: tzinfo | None = None
    """Where the day ends, if not by this machine's clock."""


class Claim(NamedTuple):
    """The most that one call can take under a limit on tokens or money."""

    limit: Limit
    for_prompt: float
    per_token: float
    """For each token of the answer."""

    def amount(self, tokens: int) -> float:
        return self.for_prompt + self.per_token * tokens

    def tokens_within(self, room: float) -> float:
        if room < self.for_prompt:
            return 0
        return (room - self.for_prompt) // self.per_token if self.per_token else math.inf


class Shortfall(NamedTuple):
    """A call was refused for want of room."""

    most: float
    period_end: float
    is_sure: bool
    """One large prompt says little. A small one, or a second, says that the limit has run out."""


class Meter(msgspec.Struct, omit_defaults=True):
    """One account's spending."""

    day_ends: float = 0
    today: Tally = Tally()
    recent: list[tuple[float, int]] = []
    """Times and numbers of requests, oldest first. One second's count as made at its last."""
    span: float = 0
    """For how many seconds they are kept: the longest that any limit has asked about."""
    month_ends: float = 0
    usd: float = 0
    last_month: tuple[float, float] = (0, 0)
    """Its end and its dollars, for a clock that jumps out of a month and then back."""
    held: dict[str, float] = {}
    """By unit, the worst case of the calls in flight. After a kill it counts as spent."""
    shortfalls: dict[str, Shortfall] = {}
    """By unit, since a call last fitted."""

    def is_today(self, now: float) -> bool:
        return 0 < self.day_ends - now <= _DAY_SECONDS

    def turn_over(self, now: float, zone: tzinfo | None) -> None:
        if not self.is_today(now):
            self.day_ends, self.today = next_midnight(now, zone), Tally()
        if not 0 < self.month_ends - now <= _MONTH_SECONDS:
            (ends, usd), self.last_month = self.last_month, (self.month_ends, self.usd)
            # Unless this may be the month's true end, what was spent meanwhile counts here too.
            is_next = 0 < ends - self.month_ends <= _MONTH_SECONDS
            is_return = 0 < ends - now <= _MONTH_SECONDS
            self.usd = usd + (0 if is_next else self.usd) if is_return else 0
            self.month_ends = next_month(now, zone)

    def has_lapsed(self, now: float) -> bool:
        """Whether nothing in it matters any more."""
        has_money = self.usd or self.last_month[1]
        return not (self.held or has_money or self.is_today(now) or self.within(self.span, now))

    def within(self, seconds: float, now: float) -> list[tuple[float, int]]:
        if self.recent and self.recent[-1][0] > now:  # The clock was set back.
            self.recent = [(min(at, now), n) for at, n in self.recent if at - now < self.span]
        return [(at, count) for at, count in self.recent if now - at < seconds]

    def add_recent(self, seconds: float, now: float) -> None:
        self.span = max(self.span, seconds)
        self.recent = self.within(self.span, now)
        is_same_second = self.recent and int(self.recent[-1][0]) == int(now)
        self.recent.append((now, 1 + (self.recent.pop()[1] if is_same_second else 0)))

    def take_back_recent(self, at: float) -> None:
        for index, (then, count) in enumerate(self.recent):
            if int(then) == int(at):
                self.recent[index : index + 1] = [(then, count - 1)] if count > 1 else []
                return


def next_midnight(now: float, zone: tzinfo | None = None) -> float:
    tomorrow = datetime.fromtimestamp(now, zone).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), zone).timestamp()


def next_month(now: float, zone: tzinfo | None = None) -> float:
    first = datetime.fromtimestamp(now, zone).date().replace(day=1)
    return datetime.combine((first + timedelta(days=31)).replace(day=1), time(), zone).timestamp()
