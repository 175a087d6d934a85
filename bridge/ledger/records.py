"""The ledger's records: who asks, what has been spent, and the limits on spending."""

import bisect
import math
from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple, Self

import msgspec

from bridge.common.errors import LimitError
from bridge.common.i18n import N_

# No day or month is longer, in any time zone. One that ends later was started by a fast clock.
_DAY_SECONDS = 26 * 3600
_MONTH_SECONDS = 32 * 86_400
# A meter keeps this many other days, months and past requests, in case the clock returns to them.
_KEPT_FOR_RETURN = 8
_SMALL_CORRECTION_SECONDS = 300


class Asker(NamedTuple):
    """Who a request is for. The queue takes turns among askers, and usage is counted by them."""

    source: str
    """A trigger's prefix, a plugin, `datapack`, or a gateway client."""
    player_uuid: str = ""
    player_name: str = ""


INTERRUPTED = Asker("interrupted")
"""The history lists under this asker the worst cases of the calls that never ended."""
EMBEDDER = Asker("embeddings")
"""The asker of the embeddings that the bridge needs for its own searches."""


class Tally(NamedTuple):
    """A count of `requests` and `tokens`.

    Example:
        requests, tokens = bridge.usage_today("!bard")
    """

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
    """One row of a day's history. It holds no text."""

    asker: Asker
    model: str
    tally: Tally
    usd: float = 0


class Account(NamedTuple):
    """The name under which use is counted, for one player or for everyone together.

    Example:
        own, shared = Account("!bard", player.uuid), Account("!bard")
    """

    name: str
    """An asker's source, or anything else that is counted, such as `model:groq.llama`."""
    player_uuid: str = ""
    """The player, or empty for everyone together."""


class Limit(NamedTuple):
    """A cap on one account's requests, tokens or dollars.

    Example:
        cooldown = Limit(Account("!bard", player.uuid), 1, seconds=10)
    """

    account: Account
    """The Account whose use is limited."""
    most: float
    """The most that is allowed. A negative number means no limit."""
    refusal: str = N_("A usage limit has been reached. Try again in {wait}.")
    """The message of the LimitError. `{wait}` in it is replaced with the time to wait."""
    seconds: float | None = None
    """The length of a sliding window, for a limit on requests. With None, the limit is daily."""
    unit: Literal["requests", "tokens", "usd"] = "requests"
    """What is counted. A plugin can use `requests`, or for a daily limit `tokens`.

    A limit on tokens is never exceeded. The bridge's own budgets count `usd` by calendar month.
    """
    zone: tzinfo | None = None
    """The time zone in which the day ends, or None for this machine's."""

    def error(self, wait: float) -> LimitError:
        """Return the error for a request that must wait this many seconds for room."""
        return LimitError(self.refusal, wait, self.unit if self.seconds is None else None)


def counted_apart(limits: Iterable[Limit], purpose: str) -> list[Limit]:
    """Return the same limits on accounts of their own, so that they use up none of the others."""
    return [
        limit._replace(account=limit.account._replace(name=f"{limit.account.name}:{purpose}"))
        for limit in limits
    ]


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


class Month(NamedTuple):
    """The dollars that were spent while the clock showed one month, and between which times."""

    ends: float
    usd: float = 0
    first_used: float = 0
    last_used: float = 0

    def is_just_before(self, other: "Month") -> bool:
        return 0 < other.ends - self.ends <= _MONTH_SECONDS

    def is_dated_after(self, now: float) -> bool:
        """Return True if the month's use lies in the future, which shows that the clock was fast.

        Only the first day of use counts, so that a clock that is still slow erases no true month.
        """
        return now + _SMALL_CORRECTION_SECONDS < min(self.last_used, self.first_used + _DAY_SECONDS)


class Meter(msgspec.Struct, omit_defaults=True):
    """One account's spending. A wrong clock hides its counts, but does not erase them."""

    day_ends: float = 0
    today: Tally = Tally()
    other_days: list[tuple[float, Tally]] = []
    """The end and the count of each day that the clock has lately left."""
    recent: list[tuple[float, int]] = []
    """Times and numbers of requests, oldest first. Those in one second share the latest time."""
    span: float = 0
    """How many seconds `recent` covers, which is the longest window of any limit so far."""
    month_ends: float = 0
    usd: float = 0
    """The dollars spent while the clock showed this month. A budget goes by `month_usd`."""
    last_used: float = 0
    last_month: tuple[float, float] = (0, 0)
    """The previous month's end and dollars, in a meter that was stored without `months`."""
    months: list[Month] = []
    """The months that the clock has lately shown, in the order that it first showed them."""
    held: dict[str, float] = {}
    """By unit, the worst case of the calls in flight. After a kill it counts as spent."""
    doubts: int = 0
    """How often calls have been charged their worst case, because they never ended."""
    shortfalls: dict[str, Shortfall] = {}
    """By unit, the last refusal since a call fitted."""

    def tally_at(self, now: float) -> Tally:
        """Return the count for the day that `now` is in."""
        return self._day_at(now)[1]

    def month_usd(self) -> float:
        """Return the dollars that count in the current month.

        If the clock has shown new months and then come back, it was wrong, so theirs count too.
        """
        months = self._months_so_far()
        position = [month.ends for month in months].index(self.month_ends)
        current, *shown_since = months[position:]
        if any(month.is_just_before(current) for month in shown_since):
            # The earlier months may truly have passed, so their dollars stay in them.
            shown_since = [month for month in shown_since if month.ends > current.ends]
        return current.usd + sum(month.usd for month in shown_since)

    def roll_over(self, now: float, zone: tzinfo | None) -> None:
        """Change to the day and the month that `now` is in, whether they are new or known."""
        day_ends, tally = self._day_at(now)
        if not day_ends or day_ends != self.day_ends:
            self._change_day(day_ends or next_midnight(now, zone), tally)
        month_ends = next_month(now, zone)
        if not now < self.month_ends <= month_ends + _DAY_SECONDS:
            self._change_month(month_ends, now)
        self.last_used = now

    def _day_at(self, now: float) -> tuple[float, Tally]:
        """Return the end and the count of the day that `now` is in. Both are zero if it is new."""
        days = [(self.day_ends, self.today), *self.other_days]
        return min((day for day in days if 0 < day[0] - now <= _DAY_SECONDS), default=(0, Tally()))

    def _change_day(self, ends: float, tally: Tally) -> None:
        """Change to the day that ends at this time, and keep the count of the day that is left."""
        days = [*self.other_days, (self.day_ends, self.today)]
        others = [(its_end, count) for its_end, count in days if its_end != ends and any(count)]
        self.other_days = others[-_KEPT_FOR_RETURN:]
        self.day_ends, self.today = ends, tally

    def _change_month(self, ends: float, now: float) -> None:
        """Change to the month that ends at this time, and keep the dollars of the one that is left.

        A known month goes on where it stopped, unless only a fast clock has shown it. Then its
        dollars have counted in an earlier month, and it starts at zero.
        """
        months = [month for month in self._months_so_far() if month.ends]
        month = next((known for known in months if abs(known.ends - ends) <= _DAY_SECONDS), None)
        is_forward = ends > self.month_ends
        if month and month != months[0] and is_forward and month.is_dated_after(now):
            months.remove(month)
            month = None
        if not month:
            month = Month(ends, first_used=now)
            months = [*months[-_KEPT_FOR_RETURN:], month]
        self.months, self.last_month = months, (0, 0)
        self.month_ends, self.usd = month.ends, month.usd

    def _months_so_far(self) -> list[Month]:
        """Return `months`, with the current month's entry brought up to date."""
        months = self.months or [Month(*self.last_month), Month(self.month_ends)]
        return [
            month._replace(usd=self.usd, last_used=self.last_used)
            if month.ends == self.month_ends
            else month
            for month in months
        ]

    def is_obsolete(self, earliest: float) -> bool:
        """Return True if nothing in the meter can affect a limit at this time or later."""
        has_money = any(month.usd for month in self._months_so_far())
        ends = [self.day_ends, *(day_ends for day_ends, _tally in self.other_days)]
        ends += [at + self.span for at, _count in self.recent]
        return not (self.held or has_money) and max(ends) <= earliest

    def redate_requests(self, now: float, latest: float) -> bool:
        """Date the requests after `latest` to `now`, and return True if there were any."""
        before = self.recent
        self.recent = sorted((now if at > latest else at, count) for at, count in before)
        return self.recent != before

    def requests_within(self, seconds: float, now: float) -> list[tuple[float, int]]:
        """Return the entries of `recent` from the last `seconds`.

        An entry from the near future counts as made now, since the clock has been set back.
        """
        if self.recent and 0 < self.recent[-1][0] - now <= _SMALL_CORRECTION_SECONDS:
            self.redate_requests(now, latest=now)
        return [(min(at, now), count) for at, count in self.recent if abs(now - at) < seconds]

    def add_recent(self, seconds: float, now: float) -> None:
        """Count a request now, for a rate limit whose window is `seconds` long.

        It pushes out at most one expired entry, so a wrong clock cannot expire them all at once.
        """
        self.span = max(self.span, seconds)
        expired = [entry for entry in self.recent if abs(now - entry[0]) >= self.span]
        if len(expired) > _KEPT_FOR_RETURN:
            self.recent.remove(expired[0])
        same_second = [entry for entry in self.recent if int(entry[0]) == int(now)]
        self.recent = [entry for entry in self.recent if entry not in same_second]
        bisect.insort(self.recent, (now, 1 + sum(count for _at, count in same_second)))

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
