"""The ledger, which reserves room before a request and settles the cost after it."""

import contextlib
import copy
import functools
import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo

import msgspec

from bridge.ledger.daily import DailyFigures
from bridge.ledger.history import KEPT_DAYS, History
from bridge.ledger.records import (
    INTERRUPTED,
    Account,
    Asker,
    Claim,
    Limit,
    Meter,
    Shortfall,
    Tally,
    Usage,
    next_midnight,
)
from bridge.state.database import State

_METERS = "meters"


@dataclass(frozen=True, eq=False)
class Receipt:
    """A record of the limits that a request was counted under, and when, for a refund."""

    limits: Sequence[Limit]
    at: float


@dataclass(frozen=True, eq=False)
class Reservation(Receipt):
    """One question's place under some limits. It costs nothing unless an answer comes.

    Example:
        with bridge.reserve() as place: await bridge.request_ai("Sing", reservation=place)
    """

    asker: Asker
    charges: list[tuple[int, float]] = field(default_factory=list)
    """The tokens and dollars of each call made for it."""
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    """Lets a hub tell which requests belong to one question."""
    models: list[str] = field(default_factory=list)
    """The id of the model that took each of its requests."""


class Ledger:
    """Keeps every account's counts on disk, and checks them against limits.

    Nothing here runs on a timer: days and months roll over when they are next read.
    """

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self.meters: dict[Account, Meter] = {}
        for key, meter in state.load(_METERS, Meter).items():
            with contextlib.suppress(msgspec.DecodeError):
                self.meters[msgspec.json.decode(key, type=Account)] = meter
        self._unsettled: set[Reservation] = set()
        self._day = date.min
        self.history = History(state, clock)
        self.daily = DailyFigures(state, clock)
        # This loads today's usage from the disk. Later, that read might wait behind a write.
        self._now()
        self.cut_off_by_kill: dict[str, float] = {}
        """By key name, the dollars charged at start-up for the calls of a killed bridge."""
        self._charge_holds_left_by_a_kill()

    @contextlib.contextmanager
    def reserve(self, asker: Asker, limits: Sequence[Limit] = ()) -> Iterator[Reservation]:
        """Hold a place under each limit, or raise LimitError."""
        reservation = Reservation(limits, self._admit(limits), asker)
        self._unsettled.add(reservation)
        try:
            yield reservation
        finally:
            self._unsettled.discard(reservation)

    def settle(self, reservation: Reservation, model: str) -> None:
        """Count the question, once, however many rounds it takes."""
        reservation.models.append(model)
        if reservation in self._unsettled:
            self._unsettled.remove(reservation)
            self._record(reservation, model, Tally(1))

    def is_settled(self, reservation: Reservation) -> bool:
        """Return True if the question has been counted, or its reservation has ended."""
        return reservation not in self._unsettled

    def charge(
        self, reservation: Reservation, model: str, tokens: int, usd: float, budget: Limit
    ) -> None:
        """Count what one call to a provider used."""
        self._record(reservation, model, Tally(0, tokens), usd)
        reservation.charges.append((tokens, usd))
        if usd:
            self._add(_accounts([budget]), Tally(), usd)

    def check(self, limits: Sequence[Limit]) -> None:
        """Raise LimitError if any of the limits has no room now. It counts nothing."""
        for limit in limits:
            if wait := self.wait(limit):
                raise limit.error(wait)

    def spend(self, limits: Sequence[Limit]) -> Receipt:
        """Count one use now, whatever comes of it, or raise LimitError."""
        receipt = Receipt(limits, self._admit(limits))
        self._add(_accounts(limits), Tally(1))
        return receipt

    def refund(self, receipt: Receipt) -> None:
        """Undo a `spend`, or the rate-limit count of an unanswered reservation."""
        is_reservation = isinstance(receipt, Reservation)
        if is_reservation and receipt not in self._unsettled:
            return
        for account, zone in _accounts(receipt.limits).items():
            meter = self._meter(account)
            meter.remove_recent(receipt.at)
            if not is_reservation and meter.day_ends <= next_midnight(receipt.at, zone):
                meter.today = meter.today.plus(Tally(-1))
            self.put(account, meter)

    def tokens_allowed(self, claim: Claim, beside: float = 0) -> float:
        """Return how many output tokens fit in the limit, with `beside` also reserved."""
        return claim.tokens_within(max(0, claim.limit.most - self.used(claim.limit) - beside))

    def set_held(self, limit: Limit, amount: float) -> None:
        """Store how much the calls in flight have set aside under a limit. See `Holds`."""
        meter = self._meter(limit.account)
        meter.roll_over(self._now(), limit.zone)
        meter.held.pop(limit.unit, None)
        if amount:
            meter.held[limit.unit] = amount
        self.put(limit.account, meter)

    async def flush(self) -> None:
        """Wait until all counts and holds are on disk, or raise BridgeError if they cannot be."""
        await self._state.flush()

    def doubts(self, budget: Limit) -> int:
        """Return how often calls that never ended have been charged to a budget."""
        return self._meter(budget.account).doubts

    def record_doubt(self, budget: Limit) -> None:
        """Record that a call never ended, and was charged to a budget at its worst case."""
        meter = self._meter(budget.account)
        meter.doubts += 1
        self.put(budget.account, meter)

    def today(self, account: Account) -> Tally:
        """Return an account's requests and tokens so far today."""
        now = self._now()
        return self._meter(account).tally_at(now)

    def used(self, limit: Limit) -> float:
        """Return how much of a limit is used, counting the questions that are only reserved."""
        if limit.seconds is not None:
            recent = self._meter(limit.account).requests_within(limit.seconds, self._now())
            return sum(count for _at, count in recent)
        if limit.unit == "tokens":
            return self.today(limit.account).tokens
        if limit.unit == "usd":
            return self._current_meter(limit).month_usd()
        held = sum(
            any(own.account == limit.account for own in reservation.limits)
            for reservation in self._unsettled
        )
        return self.today(limit.account).requests + held

    def wait(self, limit: Limit) -> float:
        """Return the seconds until the limit has room, which is 0 if it has now."""
        if limit.most < 0:
            return 0
        excess = self.used(limit) - limit.most
        if excess < 0:
            return 0
        if limit.seconds is None:
            return self.until_reset(limit)
        meter, now = self._meter(limit.account), self._now()
        for at, count in meter.requests_within(limit.seconds, now):
            excess -= count
            if excess < 0:
                return at + limit.seconds - now
        return limit.seconds

    def until_reset(self, limit: Limit) -> float:
        """Return the seconds left in a limit's day, or month."""
        return self.period_end(limit) - self._now()

    def period_end(self, limit: Limit) -> float:
        """Return when a limit's day ends, or its month if it is a limit on dollars."""
        meter = self._current_meter(limit)
        return meter.month_ends if limit.unit == "usd" else meter.day_ends

    def spent(self, limit: Limit) -> float:
        """Return how much of a limit is spent, without the questions that are only reserved."""
        return self.today(limit.account).requests if limit.unit == "requests" else self.used(limit)

    def record_shortfall(self, limit: Limit, *, is_small: bool) -> None:
        """Record that a call did not fit under a limit. `is_small` says if its prompt was small."""
        meter = self._meter(limit.account)
        is_sure = is_small or bool(self._shortfall(limit))
        meter.shortfalls[limit.unit] = Shortfall(limit.most, self.period_end(limit), is_sure)
        self.put(limit.account, meter)

    def end_shortfall(self, limit: Limit) -> None:
        """Forget that a call did not fit under a limit, because another one has."""
        self._meter(limit.account).shortfalls.pop(limit.unit, None)

    def has_run_out(self, limit: Limit) -> bool:
        """Return True if no further request fits in the limit.

        The last part of a cap is never used, so this also goes by whether calls have been refused.
        """
        shortfall = self._shortfall(limit)
        return 0 <= limit.most <= self.spent(limit) or bool(shortfall and shortfall.is_sure)

    def usage(self, days_ago: int) -> list[Usage]:
        """Return one day's history. This reads the disk, and may be called from any thread."""
        return self.history.rows(date.fromtimestamp(self._clock()) - timedelta(days_ago))

    def put(self, account: Account, meter: Meter) -> None:
        """Store an account's meter."""
        self.meters[account] = meter
        self._state.put(_METERS, _key_of(account), meter)

    def forget(self, account: Account) -> None:
        """Delete an account's meter."""
        self.meters.pop(account, None)
        self._state.delete(_METERS, _key_of(account))

    def _charge_holds_left_by_a_kill(self) -> None:
        """Count each hold that is on disk as spent, since the provider may have charged for it."""
        for account, meter in self.meters.items():
            if not meter.held:
                continue
            meter.today = meter.today.plus(Tally(0, int(meter.held.get("tokens", 0))))
            if usd := meter.held.get("usd", 0):
                meter.usd += usd
                meter.doubts += 1
                _kind, _colon, key_name = account.name.partition(":")
                self.cut_off_by_kill[key_name] = usd
                killed_on = date.fromtimestamp(min(self._now(), max(0, meter.day_ends - 1)))
                self.history.add(Usage(INTERRUPTED, key_name, Tally(), usd), killed_on)
            meter.held = {}
            self.put(account, meter)

    def _shortfall(self, limit: Limit) -> Shortfall | None:
        """Return a limit's last shortfall, unless the limit has changed or its period has ended."""
        found = self._meter(limit.account).shortfalls.get(limit.unit)
        if found and found.period_end == self.period_end(limit) and limit.most == found.most:
            return found
        return None

    def _admit(self, limits: Sequence[Limit]) -> float:
        """Check every limit, count a request under the rate limits, and return the time.

        Raises LimitError if any limit has no room.
        """
        now = self._now()
        spans: dict[Account, float] = {}
        for limit in limits:
            if limit.unit not in ("requests", "tokens"):
                raise ValueError(f'a limit\'s unit is "requests" or "tokens", not {limit.unit!r}')
            if limit.seconds and limit.unit != "requests":
                raise ValueError("tokens are limited by the day. Leave out seconds")
            self.check([limit])
            if limit.seconds:
                spans[limit.account] = max(limit.seconds, spans.get(limit.account, 0))
        for account, seconds in spans.items():
            meter = self._meter(account)
            meter.add_recent(seconds, now)
            self.put(account, meter)
        return now

    def _record(self, reservation: Reservation, model: str, tally: Tally, usd: float = 0) -> None:
        """Add usage to the asker's accounts, the reservation's accounts and the day's history."""
        asker = reservation.asker
        own = dict.fromkeys([Account(asker.source), Account(asker.source, asker.player_uuid)])
        self._add(own | _accounts(reservation.limits), tally)
        self.history.add(Usage(asker, model, tally, usd), self._day)

    def _add(self, accounts: dict[Account, tzinfo | None], tally: Tally, usd: float = 0) -> None:
        """Add a tally and dollars to each account, rolling over in its time zone first."""
        now = self._now()
        for account, zone in accounts.items():
            meter = self._meter(account)
            meter.roll_over(now, zone)
            meter.today, meter.usd = meter.today.plus(tally), meter.usd + usd
            self.put(account, meter)

    def _current_meter(self, limit: Limit) -> Meter:
        """Return a copy of the limit's meter, rolled over to now.

        It is stored only if the clock is back in a known month, since that may be a correction.
        """
        stored = self._meter(limit.account)
        meter = copy.copy(stored)
        meter.roll_over(self._now(), limit.zone)
        if any(month.ends == meter.month_ends < stored.month_ends for month in stored.months):
            self.put(limit.account, meter)
        return meter

    def _meter(self, account: Account) -> Meter:
        """Return an account's meter, or an empty one that is not stored yet."""
        return self.meters.get(account) or Meter()

    def _now(self) -> float:
        """Return the time. The first call of each day also deletes old meters and history.

        The clock may be wrong, so they are deleted only once it can be trusted that they are old.
        """
        now = self._clock()
        today = date.fromtimestamp(now)
        self.history.turn_to(today)
        if self._day != today:
            self._day = today
            clock_log = self._state.clock_log
            earliest, latest = clock_log.earliest(now), clock_log.latest(now)
            for account, meter in [*self.meters.items()]:
                if meter.is_obsolete(earliest):
                    self.forget(account)
                elif meter.redate_requests(now, latest):
                    self.put(account, meter)
            last_expired = date.fromtimestamp(earliest) - timedelta(KEPT_DAYS)
            self.history.delete_through(last_expired)
            self.daily.delete_through(last_expired)
        return now


@functools.lru_cache(maxsize=256)
def _key_of(account: Account) -> str:
    """Return the key of an account's stored meter. Each question needs the same few many times."""
    return json.dumps(account)


def _accounts(limits: Sequence[Limit]) -> dict[Account, tzinfo | None]:
    """Return the account of each limit, with the time zone in which its day ends."""
    zones = {limit.account: limit.zone for limit in limits if limit.zone}
    return {limit.account: zones.get(limit.account) for limit in limits}
