"""Each model's penalty points, cool-downs and use against its limits."""

import math
from collections.abc import Callable
from datetime import datetime, time, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple

import msgspec

from bridge.ai.outcomes import DISABLING, LIMITS, OUTAGES, Outcome, Result
from bridge.common.state import State
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import Model
from bridge.config.settings import Settings

_SECTION = "models"
_LONGEST_WAIT = 31 * 86_400  # A monthly cap. Anything longer is a provider's slip.


class Condition(StrEnum):
    READY = "ready"
    OUTAGE = "cooling down"
    LIMITED = "limited"
    DISABLED = "disabled"


class Standing(NamedTuple):
    condition: Condition
    reason: str = ""
    seconds_left: float = 0


class Record(msgspec.Struct, omit_defaults=True):
    penalty_points: int = 0
    disabled_because: str = ""
    # Two cool-downs, so that an outage never shortens a wait that the provider asked for.
    outage: tuple[float, str] = (0, "")
    limited: tuple[float, str] = (0, "")
    day_ends: float = 0
    sent_today: int = 0
    sent_by_second: dict[int, int] = {}
    """Seconds are rounded up, so the minute's limit errs on the safe side."""


class Health:
    """Nothing here runs on a timer: every count and wait is compared with the clock when asked."""

    def __init__(self, state: State, clock: Callable[[], float]) -> None:
        self._state = state
        self._clock = clock
        self._records = state.load(_SECTION, Record)

    def penalty_points(self, model: Model) -> int:
        return self._record(model).penalty_points

    def sent_today(self, model: Model) -> int:
        record = self._record(model)
        return record.sent_today if self._clock() < record.day_ends else 0

    def sent_this_minute(self, model: Model) -> int:
        return sum(self._last_minute(model).values())

    def standing(self, model: Model) -> Standing:
        record, now = self._record(model), self._clock()
        if not model.entry.enabled:
            return Standing(Condition.DISABLED, "turned off by an admin")
        if reason := model.provider.problem or record.disabled_because:
            return Standing(Condition.DISABLED, reason)
        until, reason = max(record.limited, self._daily_block(model), self._minute_block(model))
        if until > now:
            return Standing(Condition.LIMITED, reason, until - now)
        until, reason = record.outage
        if until > now:
            return Standing(Condition.OUTAGE, reason, until - now)
        return Standing(Condition.READY)

    def count_request(self, model: Model) -> None:
        record, now = self._record(model), self._clock()
        if now >= record.day_ends:
            record.day_ends, record.sent_today = next_midnight(now, model.provider.timezone), 0
        record.sent_today += 1
        record.sent_by_second = recent = self._last_minute(model)
        recent[math.ceil(now)] = recent.get(math.ceil(now), 0) + 1
        self._save(model)

    def learn(self, model: Model, result: Result, settings: Settings) -> None:
        record, now, outcome = self._record(model), self._clock(), result.outcome
        if outcome is Outcome.OK and (record.penalty_points or record.outage[0]):
            record.penalty_points //= 2
            record.outage = (0, "")
        elif penalty := OUTAGES.get(outcome):
            record.penalty_points += penalty.points
            record.outage = (now + penalty.wait(settings), outcome.words)
        elif penalty := LIMITS.get(outcome):
            record.penalty_points += penalty.points
            if result.wait_seconds is not None:
                until = now + min(result.wait_seconds, _LONGEST_WAIT)
            elif result.resets_daily:
                until = next_midnight(now, model.provider.timezone)
            else:
                until = now + penalty.wait(settings)
            record.limited = max(record.limited, (until, outcome.words))
        elif outcome in DISABLING:
            record.disabled_because = f"{outcome.words} ({result.detail})"
        else:
            return
        self._save(model)

    def enable(self, model: Model) -> None:
        self._record(model).disabled_because = ""
        self._save(model)

    def reset(self, model: Model) -> None:
        record = self._record(model)
        record.penalty_points, record.outage, record.limited = 0, (0, ""), (0, "")
        self._save(model)

    def forget(self, model: Model) -> None:
        self._records.pop(model.id, None)
        self._state.delete(_SECTION, model.id)

    def _daily_block(self, model: Model) -> tuple[float, str]:
        limit = model.entry.daily_limit
        if limit == UNLIMITED or self.sent_today(model) < limit:
            return 0, ""
        now, day_ends = self._clock(), self._record(model).day_ends
        until = day_ends if day_ends > now else next_midnight(now, model.provider.timezone)
        return until, "daily limit reached"

    def _minute_block(self, model: Model) -> tuple[float, str]:
        limit = model.entry.minute_limit
        if limit == UNLIMITED:
            return 0, ""
        if limit == 0:
            return self._clock() + 60, "minute limit reached"
        for second, sent in sorted(self._last_minute(model).items(), reverse=True):
            limit -= sent
            if limit <= 0:
                return math.nextafter(second + 60, math.inf), "minute limit reached"
        return 0, ""

    def _last_minute(self, model: Model) -> dict[int, int]:
        now = self._clock()
        sent = self._record(model).sent_by_second
        # The upper bound drops what a clock that was set back would keep for hours.
        return {second: count for second, count in sent.items() if now - 60 <= second <= now + 60}

    def _record(self, model: Model) -> Record:
        return self._records.get(model.id) or self._records.setdefault(model.id, Record())

    def _save(self, model: Model) -> None:
        self._state.put(_SECTION, model.id, self._record(model))


def next_midnight(now: float, zone: tzinfo | None) -> float:
    """With no zone, by this machine's clock."""
    tomorrow = datetime.fromtimestamp(now, zone).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), zone).timestamp()
