"""Reserves before a request, and settles after it. Nothing here runs on a timer."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from bridge.common.errors import LimitError
from bridge.common.state import State
from bridge.ledger.records import Account, Asker, Limit, Meter, Tally, Usage, next_midnight

KEPT_DAYS = 30
_METERS, _USAGE = "meters", "usage "


@dataclass(frozen=True, eq=False)
class Reservation:
    """One question's place in the day's counts. If no answer is settled, it costs nothing."""

    asker: Asker
    accounts: dict[Account, tzinfo | None]


class Ledger:
    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self.meters = {Account(*json.loads(k)): m for k, m in state.load(_METERS, Meter).items()}
        self._unsettled: set[Reservation] = set()
        self._day = date.min
        self._usage: dict[str, Usage] = {}

    @contextlib.contextmanager
    def reserve(self, asker: Asker, limits: Sequence[Limit] = ()) -> Iterator[Reservation]:
        """Hold a place under each limit, or raise LimitError."""
        self._admit(limits)
        self._unsettled.add(reservation := Reservation(asker, _accounts(limits)))
        try:
            yield reservation
        finally:
            self._unsettled.discard(reservation)

    def settle(self, reservation: Reservation, model: str, tokens: int) -> None:
        """Count an answer. Later ones, such as after a tool's result, add only their tokens."""
        asker, tally = reservation.asker, Tally(int(reservation in self._unsettled), tokens)
        self._unsettled.discard(reservation)
        own = dict.fromkeys([Account(asker.source), Account(asker.source, asker.player_uuid)])
        self._add(own | reservation.accounts, tally)
        key = json.dumps([asker.source, asker.player_uuid, model])
        before = self._usage[key].tally if key in self._usage else Tally()
        self._usage[key] = Usage(asker, model, before.plus(tally))
        self._state.put(f"{_USAGE}{self._day}", key, self._usage[key])

    def spend(self, limits: Sequence[Limit]) -> None:
        """Count one use now, whatever comes of it, or raise LimitError."""
        self._admit(limits)
        self._add(_accounts(limits), Tally(1))

    def today(self, account: Account) -> Tally:
        meter = self._meter(account)
        return meter.today if self._now() < meter.day_ends else Tally()

    def used(self, limit: Limit) -> int:
        if limit.seconds is not None:
            return sum(n for _, n in self._meter(limit.account).within(limit.seconds, self._now()))
        if limit.unit == "tokens":
            return self.today(limit.account).tokens
        held = sum(limit.account in reservation.accounts for reservation in self._unsettled)
        return self.today(limit.account).requests + held

    def wait(self, limit: Limit) -> float:
        """Return the seconds until the limit has room, which is 0 if it has now."""
        if limit.most < 0 or (excess := self.used(limit) - limit.most) < 0:
            return 0
        meter, now = self._meter(limit.account), self._now()
        if limit.seconds is None:
            return (
                meter.day_ends if meter.day_ends > now else next_midnight(now, limit.zone)
            ) - now
        for at, count in meter.within(limit.seconds, now):
            if (excess := excess - count) < 0:
                return at + limit.seconds - now
        return limit.seconds

    def usage(self, days_ago: int) -> list[Usage]:
        """Reads the disk, and may be called from any thread."""
        day = date.fromtimestamp(self._clock()) - timedelta(days_ago)
        return list(self._state.load(f"{_USAGE}{day}", Usage).values())

    def put(self, account: Account, meter: Meter) -> None:
        self.meters[account] = meter
        self._state.put(_METERS, json.dumps(account), meter)

    def forget(self, account: Account) -> None:
        self.meters.pop(account, None)
        self._state.delete(_METERS, json.dumps(account))

    def _admit(self, limits: Sequence[Limit]) -> None:
        """A rate counts each request as it is let in, so that one that fails still counts."""
        spans: dict[Account, float] = {}
        for limit in limits:
            if limit.seconds and limit.unit == "tokens":
                raise ValueError("tokens are limited by the day. Leave out seconds")
            if wait := self.wait(limit):
                raise LimitError(limit.refusal, wait)
            if limit.seconds:
                spans[limit.account] = max(limit.seconds, spans.get(limit.account, 0))
        for account, seconds in spans.items():
            meter = self._meter(account)
            meter.add_recent(seconds, self._now())
            self.put(account, meter)

    def _add(self, accounts: dict[Account, tzinfo | None], tally: Tally) -> None:
        now = self._now()
        for account, zone in accounts.items():
            meter = self._meter(account)
            if now >= meter.day_ends:
                meter.day_ends, meter.today = next_midnight(now, zone), Tally()
            meter.today = meter.today.plus(tally)
            self.put(account, meter)

    def _meter(self, account: Account) -> Meter:
        return self.meters.get(account) or Meter()

    def _now(self) -> float:
        """The first look at the clock each day also clears out what has run its course."""
        now = self._clock()
        if self._day != (today := date.fromtimestamp(now)):
            self._day, self._usage = today, self._state.load(f"{_USAGE}{today}", Usage)
            for account, meter in [*self.meters.items()]:
                if meter.day_ends <= now and not meter.within(meter.span, now):
                    self.forget(account)
            for section in self._state.sections():
                if _USAGE < section <= f"{_USAGE}{today - timedelta(KEPT_DAYS)}":
                    for key in self._state.load(section, Usage):
                        self._state.delete(section, key)
        return now


def _accounts(limits: Sequence[Limit]) -> dict[Account, tzinfo | None]:
    """Return each account, with where its day ends."""
    zones = {limit.account: limit.zone for limit in limits if limit.zone}
    return {limit.account: zones.get(limit.account) for limit in limits}
