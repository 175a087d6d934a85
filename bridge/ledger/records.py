"""The ledger's records: who asks, what has been spent, and the limits on spending."""

import math
from collections.abc import Sequence
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple, Self

import msgspec

from bridge.common.i18n import N_

# No day or month is longer, in any time zone. One that ends later was started by a fast clock.
_DAY_SECONDS = 26 * 3600
_MONTH_SECONDS = 32 * 86_400


class Asker(NamedTuple):
    """Who a request is for. The queue takes turns among askers, and usage is counted by them."""

    source: str
    """A trigger's prefix, a plugin, `datapack`, or a gateway client."""
    player_uuid: str = ""
    player_name: str = ""


class Tally(NamedTuple):
    """A count of requests and tokens."""

    requests: int = 0
    tokens: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.requests + other.requests, self.tokens + other.tokens)


class TokenUsage(NamedTuple):
    """The tokens and dollars that some calls cost. A shared answer costs nothing."""

    tokens: int = 0
    usd: float = 0

    @classmethod
    def total_of(cls, charges: Sequence[tuple[int, float]]) -> Self:
        """Add up the tokens and the dollars of some calls."""
        return cls(sum(tokens for tokens, _usd in charges), sum(usd for _tokens, usd in charges))


class Usage(NamedTuple):
    """One line of a day's history. It holds no text."""

    asker: Asker
    model: str
    tally: Tally
    usd: float = 0


class Account(NamedTuple):
    """The key under which spending is counted."""

    name: str
    """An asker's source, or anything else that is counted, such as `model:groq.llama`."""
    player_uuid: str = ""
    """The player, or empty for everyone together."""


class Limit(NamedTuple):
    """A cap on one account's requests, tokens or dollars."""

    account: Account
    most: float
    """The most that is allowed. A negative number means no limit."""
    refusal: str = N_("That is at its limit. Try again in {wait}.")
    seconds: float | None = None
    """The length of the sliding window for a rate limit, or None for a daily or monthly limit."""
    unit: Literal["requests", "tokens", "usd"] = "requests"
    """Dollars are limited by the calendar month."""
    zone: tzinfo | None = None
    """The time zone in which the day ends, or None for this machine's."""


class Claim(NamedTuple):
    """The most that one call can take under a limit on tokens or money."""

    limit: Limit
    fixed: float
    """The amount that does not depend on the output cap, such as the prompt's."""
    per_token: float
    """The amount for each token of the answer."""

    def amount(self, tokens: int) -> float:
        """Return what the call takes if its answer has this many tokens."""
        return self.fixed + self.per_token * tokens

    def tokens_within(self, room: float) -> float:
        """Return the longest answer that fits in this much room."""
        if room < self.fixed:
            return 0
        return (room - self.fixed) // self.per_token if self.per_token else math.inf


class Shortfall(NamedTuple):
    """A record that a call was refused because a limit had too little room left."""

    most: float
    period_end: float
    is_sure: bool
    """Whether the limit has run out. A small prompt shows that, as does a second refusal.

    One large prompt does not.
    """


class Meter(msgspec.Struct, omit_defaults=True):
    """One account's spending."""

    day_ends: float = 0
    today: Tally = Tally()
    recent: list[tuple[float, int]] = []
    """Times and numbers of requests, oldest first. Those in one second share the latest time."""
    span: float = 0
    """How many seconds `recent` covers, which is the longest window of any limit so far."""
    month_ends: float = 0
    usd: float = 0
    last_month: tuple[float, float] = (0, 0)
    """The previous month's end and dollars, in case the clock jumps out of a month and back."""
    held: dict[str, float] = {}
    """By unit, the worst case of the calls in flight. After a kill it counts as spent."""
    doubts: int = 0
    """How often calls have been charged their worst case, because they never ended."""
    shortfalls: dict[str, Shortfall] = {}
    """By unit, the last refusal since a call fitted."""

    def is_today(self, now: float) -> bool:
        """Return True if the `today` count is for the day that `now` is in."""
        return 0 < self.day_ends - now <= _DAY_SECONDS

    def roll_over(self, now: float, zone: tzinfo | None) -> None:
        """Start a new day or month if the current one has ended."""
        if not self.is_today(now):
            self.day_ends = next_midnight(now, zone)
            self.today = Tally()
        if not 0 < self.month_ends - now <= _MONTH_SECONDS:
            self._change_month(now, zone)

    def _change_month(self, now: float, zone: tzinfo | None) -> None:
        """Start a new month, or resume the previous one if the clock has jumped back into it."""
        previous_ends, previous_usd = self.last_month
        self.last_month = (self.month_ends, self.usd)
        is_back_in_previous = 0 < previous_ends - now <= _MONTH_SECONDS
        follows_current = 0 < previous_ends - self.month_ends <= _MONTH_SECONDS
        if not is_back_in_previous:
            self.usd = 0
        elif follows_current:  # The current month may truly have ended, so its dollars stay in it.
            self.usd = previous_usd
        else:  # What was spent while the clock was wrong counts here too.
            self.usd += previous_usd
        self.month_ends = next_month(now, zone)

    def is_obsolete(self, now: float) -> bool:
        """Return True if nothing in the meter can affect a limit any more."""
        has_money = self.usd or self.last_month[1]
        return not (
            self.held or has_money or self.is_today(now) or self.requests_within(self.span, now)
        )

    def requests_within(self, seconds: float, now: float) -> list[tuple[float, int]]:
        """Return the entries of `recent` from the last `seconds`."""
        if self.recent and self.recent[-1][0] > now:  # The clock was set back.
            self.recent = [(min(at, now), n) for at, n in self.recent if at - now < self.span]
        return [(at, count) for at, count in self.recent if now - at < seconds]

    def add_recent(self, seconds: float, now: float) -> None:
        """Count a request now, for a rate limit whose window is `seconds` long."""
        self.span = max(self.span, seconds)
        self.recent = self.requests_within(self.span, now)
        count = 1
        if self.recent and int(self.recent[-1][0]) == int(now):
            count += self.recent.pop()[1]
        self.recent.append((now, count))

    def remove_recent(self, at: float) -> None:
        """Take back one request that was counted at this time."""
        for index, (then, count) in enumerate(self.recent):
            if int(then) == int(at):
                if count > 1:
                    self.recent[index] = (then, count - 1)
                else:
                    del self.recent[index]
                return


def next_midnight(now: float, zone: tzinfo | None = None) -> float:
    """Return when the current day ends, in a time zone or else in this machine's."""
    tomorrow = datetime.fromtimestamp(now, zone).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), zone).timestamp()


def next_month(now: float, zone: tzinfo | None = None) -> float:
    """Return when the current month ends, in a time zone or else in this machine's."""
    first = datetime.fromtimestamp(now, zone).date().replace(day=1)
    return datetime.combine((first + timedelta(days=31)).replace(day=1), time(), zone).timestamp()
