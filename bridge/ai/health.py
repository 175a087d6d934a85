"""Whether each model can be used now: its penalty points, its cool-downs and its limits."""

from collections import defaultdict
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import msgspec

from bridge.ai.outcomes import DISABLING, LIMITS, OUTAGES, Outcome, Result
from bridge.common.i18n import N_, _
from bridge.common.state import State
from bridge.config.keynames import Model
from bridge.config.settings import Settings
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Limit, next_midnight

_SECTION = "models"
_LONGEST_WAIT = 31 * 86_400  # A monthly cap. Anything longer is a provider's slip.
_MINUTE = 61  # With a second to spare, since the provider counts a request when it arrives.


class ModelState(StrEnum):
    READY = N_("ready")
    OUTAGE = N_("cooling down")
    LIMITED = N_("limited")
    DISABLED = N_("disabled")


class ModelStatus(NamedTuple):
    state: ModelState
    reason: str = ""
    seconds_left: float = 0


class Record(msgspec.Struct, omit_defaults=True):
    penalty_points: int = 0
    disabled_because: str = ""
    # Two cool-downs, so that an outage never shortens a wait that the provider asked for.
    outage: tuple[float, str] = (0, "")
    limited: tuple[float, str] = (0, "")


def model_limits(model: Model) -> tuple[Limit, Limit]:
    """Return the day's and the minute's. They count requests sent, whatever came of them."""
    account, entry = _account(model), model.entry
    return (
        Limit(account, entry.daily_limit, N_("daily limit reached"), zone=model.provider.timezone),
        Limit(account, entry.minute_limit, N_("minute limit reached"), _MINUTE),
    )


class Health:
    """Nothing here runs on a timer: every wait is compared with the clock when asked."""

    def __init__(self, state: State, ledger: Ledger, clock: Callable[[], float]) -> None:
        self._state = state
        self._ledger = ledger
        self._clock = clock
        self._records = defaultdict(Record, state.load(_SECTION, Record))

    def penalty_points(self, model: Model) -> int:
        return self._records[model.id].penalty_points

    def status(self, model: Model) -> ModelStatus:
        record, now = self._records[model.id], self._clock()
        if not model.entry.enabled:
            return ModelStatus(ModelState.DISABLED, _("turned off by an admin"))
        if reason := model.provider.problem or record.disabled_because:
            return ModelStatus(ModelState.DISABLED, reason)
        waits = [(self._ledger.wait(limit), limit.refusal) for limit in model_limits(model)]
        seconds, reason = max((record.limited[0] - now, record.limited[1]), *waits)
        if seconds > 0:
            return ModelStatus(ModelState.LIMITED, _(reason), seconds)
        until, reason = record.outage
        if until > now:
            return ModelStatus(ModelState.OUTAGE, _(reason), until - now)
        return ModelStatus(ModelState.READY)

    def learn(self, model: Model, result: Result, settings: Settings) -> None:
        record, now, outcome = self._records[model.id], self._clock(), result.outcome
        if outcome is Outcome.OK and (record.penalty_points or record.outage[0]):
            record.penalty_points //= 2
            record.outage = (0, "")
        elif penalty := OUTAGES.get(outcome):
            record.penalty_points += penalty.points
            record.outage = (now + penalty.wait(settings), outcome)
        elif penalty := LIMITS.get(outcome):
            record.penalty_points += penalty.points
            if result.wait_seconds is not None:
                until = now + min(result.wait_seconds, _LONGEST_WAIT)
            elif result.resets_daily:
                until = next_midnight(now, model.provider.timezone)
            else:
                until = now + penalty.wait(settings)
            record.limited = max(record.limited, (until, outcome))
        elif outcome in DISABLING:
            record.disabled_because = f"{outcome.words} ({result.detail})"
        else:
            return
        self._save(model)

    def enable(self, model: Model) -> None:
        self._records[model.id].disabled_because = ""
        self._save(model)

    def reset(self, model: Model) -> None:
        record = self._records[model.id]
        record.penalty_points, record.outage, record.limited = 0, (0, ""), (0, "")
        self._save(model)

    def forget(self, model: Model) -> None:
        self._records.pop(model.id, None)
        self._state.delete(_SECTION, model.id)
        self._ledger.forget(_account(model))

    def _save(self, model: Model) -> None:
        self._state.put(_SECTION, model.id, self._records[model.id])


def _account(model: Model) -> Account:
    return Account(f"model:{model.id}")
