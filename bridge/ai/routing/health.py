"""Whether each model can be used now: its penalty points, its cool-downs and its limits."""

import copy
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import msgspec

from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.outcomes import DISABLING, LIMITS, OUTAGES, Outcome, Result
from bridge.ai.providers.dialects import FEWEST_TOKENS, Dialect
from bridge.ai.replies.marks import THINKING_MODEL
from bridge.common.i18n import N_, _
from bridge.config.keynames import Model
from bridge.config.settings import Settings
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Account, Asker, Limit, next_midnight
from bridge.state.database import State

DISABLED_RETRY_SECONDS = 15 * 60

_SECTION = "models"
_LESSON_SECONDS = 7 * 86_400  # Providers change, and to learn again costs one request.
_CROWDED_SECONDS = 1
_CLOCK_SLACK_SECONDS = 2
_SMALLEST_PROMPT = 100
_REJECTIONS_IN_A_ROW, _REJECTIONS_KEPT = 3, 100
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


class SmallContext(msgspec.Struct, frozen=True):
    """A context that a prompt has overflowed."""

    tokens: int
    prompt_budget: int
    """The estimated tokens that a prompt may have."""
    is_reported: bool
    """True if Ollama stated its size, and False if that was inferred from a token count."""


class Record(msgspec.Struct, omit_defaults=True):
    penalty_points: int = 0
    disabled_because: str = ""
    key_fault: Outcome | None = None
    """What has been wrong with its key since it last answered."""
    # Two cool-downs, so that an outage never shortens a wait that the provider asked for.
    outage: tuple[float, str] = (0, "")
    limited: tuple[float, str] = (0, "")
    down_since: float = 0
    retry_at: float = 0
    """When a disabled model gets its next try."""
    fingerprint: str = ""
    """Of the address and key that all this was learnt with."""
    dialect: Dialect = Dialect()
    dialect_ends: float = 0
    small_context: SmallContext | None = None
    small_context_ends: float = 0
    reasons: bool = False
    begins_in_thought: bool = False
    seen_at: float = 0
    """What the clock said at the last look."""

    def follow_clock(self, now: float) -> None:
        """Once the clock is set back, nothing says how much of a wait is left. To try too soon
        costs one request, and to wait on may cost months."""
        last_end = max(self.outage[0], self.limited[0], self.retry_at)
        if now < max(self.seen_at, last_end - _LONGEST_WAIT) - _CLOCK_SLACK_SECONDS:
            self.outage = self.limited = (0, "")
            self.retry_at = self.dialect_ends = self.small_context_ends = 0
        self.seen_at = now
        if self.dialect_ends <= now:
            self.dialect = Dialect()
        if self.small_context_ends <= now:
            self.small_context = None


@dataclass
class _Rejections:
    """Since a model last answered. They cool nothing down, since a player can cause one."""

    askers: deque[Asker | None] = field(default_factory=lambda: deque(maxlen=_REJECTIONS_KEPT))
    reason: str = ""

    def status(self) -> ModelStatus | None:
        is_general = len(self.askers) >= _REJECTIONS_IN_A_ROW and len({*self.askers}) > 1
        return (
            ModelStatus(ModelState.OUTAGE, self.reason)
            if is_general or None in self.askers
            else None
        )


def model_limits(model: Model) -> tuple[Limit, Limit]:
    """Return the day's and the minute's. They count requests sent, whatever came of them."""
    account, entry = _account(model), model.entry
    return (
        Limit(account, entry.daily_limit, N_("daily limit reached"), zone=model.provider.timezone),
        Limit(account, entry.minute_limit, N_("minute limit reached"), _MINUTE),
    )


class Health:
    """Nothing here runs on a timer: every wait is compared with the clock when asked."""

    def __init__(
        self, state: State, ledger: Ledger, prices: Prices, clock: Callable[[], float]
    ) -> None:
        self._state = state
        self._ledger = ledger
        self._prices = prices
        self._clock = clock
        self._penalties: Counter[str] = Counter()
        self._rejections: dict[str, _Rejections] = {}
        self._records = defaultdict(Record, state.load(_SECTION, Record))

    def record(self, model: Model) -> Record:
        """What was learnt with another key or address says nothing of this one."""
        record, fingerprint = self._records[model.id], model.provider.fingerprint
        if record.fingerprint not in ("", fingerprint):
            record = self._records[model.id] = Record()
            self._rejections.pop(model.id, None)
        record.fingerprint = fingerprint
        record.follow_clock(self._clock())
        return record

    def penalty_points(self, model: Model) -> int:
        return self.record(model).penalty_points

    def penalties_given(self, model: Model) -> int:
        """Calls that start at the same count are one burst, and share one penalty."""
        return self._penalties[model.id]

    def status(self, model: Model) -> ModelStatus:
        record, now = self.record(model), self._clock()
        if not model.entry.enabled:
            return ModelStatus(ModelState.DISABLED, _("turned off by an admin"))
        if reason := self.problem(model) or record.disabled_because:
            return ModelStatus(ModelState.DISABLED, reason)
        waits = [(self._ledger.wait(limit), limit.refusal) for limit in model_limits(model)]
        if self.is_out_of_budget(model):
            budget = budget_of(model.provider)
            waits.append((self._ledger.until_reset(budget), budget.refusal))
        seconds, reason = max((record.limited[0] - now, record.limited[1]), *waits)
        if seconds > 0:
            return ModelStatus(ModelState.LIMITED, _(reason), seconds)
        until, reason = record.outage
        if until > now:
            return ModelStatus(ModelState.OUTAGE, _(reason), until - now)
        return ModelStatus(ModelState.READY)

    def outlook(self, model: Model) -> ModelStatus:
        """Like `status`, but it is not called ready just because it may be tried again."""
        status, budget = self.status(model), budget_of(model.provider)
        if status.state is not ModelState.DISABLED and self.has_run_out(model):
            wait = self._ledger.until_reset(budget)
            return ModelStatus(ModelState.LIMITED, _(budget.refusal), wait)
        if status.state is ModelState.READY and (reason := self.record(model).outage[1]):
            return ModelStatus(ModelState.OUTAGE, _(reason))
        if status.state is ModelState.READY and (rejections := self._rejections.get(model.id)):
            return rejections.status() or status
        return status

    def note_rejection(self, model: Model, result: Result, asker: Asker | None) -> None:
        """With no asker the prompt is our own, and known to be sound."""
        rejections = self._rejections.setdefault(model.id, _Rejections())
        rejections.askers.append(asker)
        rejections.reason = f"{result.outcome.words} ({result.detail})"

    def has_run_out(self, model: Model) -> bool:
        """Whether its budget is spent, or so nearly that questions no longer fit."""
        claim = self._prices.claim(model, _SMALLEST_PROMPT)
        is_refused = claim and claim.amount(1) and self._ledger.has_run_out(claim.limit)
        return bool(is_refused) or self.is_out_of_budget(model)

    def problem(self, model: Model) -> str | None:
        """Say what in the admin's files keeps it from being used."""
        return model.provider.problem or self._prices.problem(model)

    def is_out_of_budget(self, model: Model) -> bool:
        claim = self._prices.claim(model, _SMALLEST_PROMPT)
        return claim is not None and self._ledger.tokens_allowed(claim) < FEWEST_TOKENS

    def is_due_a_try(self, model: Model) -> bool:
        record = self.record(model)
        is_due = record.disabled_because and record.retry_at <= self._clock()
        return bool(is_due and model.entry.enabled and not self.problem(model))

    def put_off_next_try(self, model: Model) -> None:
        self.record(model).retry_at = self._clock() + DISABLED_RETRY_SECONDS
        self._save(model)

    def may_begin_in_thought(self, model: Model) -> bool:
        """Return True if a model's last answer began inside its reasoning, or its name says so."""
        record = self.record(model)
        is_named_so = bool(THINKING_MODEL.search(model.entry.name))
        return record.begins_in_thought or (is_named_so and not record.reasons)

    def learn(
        self, model: Model, result: Result, settings: Settings, burst: int, *, is_crowded: bool
    ) -> None:
        """`is_crowded` if other calls to its endpoint are still out."""
        record, now, outcome = self.record(model), self._clock(), result.outcome
        before = copy.copy(record)
        if outcome in (Outcome.BAD_KEY, Outcome.OUT_OF_QUOTA):
            record.key_fault = outcome
        if outcome is Outcome.OK:
            self._rejections.pop(model.id, None)
            self._clear_key_faults(model)
            record.penalty_points //= 2
            record.outage, record.disabled_because = (0, ""), ""
            record.reasons = result.has_reasoned
            record.begins_in_thought = result.began_in_thought
        elif penalty := OUTAGES.get(outcome):
            record.down_since = record.down_since if record.outage[0] > now else now
            record.outage = (now + penalty.wait(settings), outcome)
        elif penalty := LIMITS.get(outcome):
            if result.wait_seconds is not None:
                until = now + min(result.wait_seconds, _LONGEST_WAIT)
            elif result.resets_daily:
                until = next_midnight(now, model.provider.timezone)
            elif is_crowded and outcome is Outcome.RATE_LIMITED:
                until = now + _CROWDED_SECONDS  # Perhaps only too many at once. The last will tell.
            else:
                until = now + penalty.wait(settings)
            record.limited, record.disabled_because = max(record.limited, (until, outcome)), ""
        elif outcome in DISABLING:
            record.disabled_because = f"{outcome.words} ({result.detail})"
            record.retry_at = now + DISABLED_RETRY_SECONDS
        if (penalty := (OUTAGES | LIMITS).get(outcome)) and burst == self._penalties[model.id]:
            record.penalty_points += penalty.points
            self._penalties[model.id] += 1
        if record != before:
            self._save(model)

    def learn_dialect(self, model: Model, dialect: Dialect) -> None:
        record = self.record(model)
        record.dialect = record.dialect.with_lessons(dialect)
        record.dialect_ends = self._clock() + _LESSON_SECONDS
        self._save(model)

    def learn_context(self, model: Model, context: SmallContext | None) -> None:
        record = self.record(model)
        record.small_context, record.small_context_ends = context, self._clock() + _LESSON_SECONDS
        self._save(model)

    def enable(self, model: Model) -> None:
        self.record(model).disabled_because = ""
        self._save(model)

    def reset(self, model: Model) -> None:
        self._records[model.id] = Record()
        self._rejections.pop(model.id, None)
        self._save(model)

    def forget(self, model: Model) -> None:
        self._records.pop(model.id, None)
        self._state.delete(_SECTION, model.id)
        self._ledger.forget(_account(model))

    def _clear_key_faults(self, model: Model) -> None:
        """An answer shows that the key works, for its other models too."""
        for model_id, record in self._records.items():
            is_gone = record.key_fault is Outcome.OUT_OF_QUOTA or model_id == model.id
            if record.key_fault and is_gone and model_id.startswith(f"{model.provider.name}."):
                record.key_fault = None
                self._state.put(_SECTION, model_id, record)

    def _save(self, model: Model) -> None:
        self._state.put(_SECTION, model.id, self._records[model.id])


def _account(model: Model) -> Account:
    return Account(f"model:{model.id}")
