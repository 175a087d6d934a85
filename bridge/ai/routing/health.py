"""Tracks whether each model can be used now, and reports its failures to admins."""

import copy
import logging
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from bridge.ai.billing.call_size import OVERRUN_MARGIN
from bridge.ai.billing.metering import IGNORES_CAP, model_account, model_limits
from bridge.ai.billing.prices import Prices, budget_of
from bridge.ai.outcomes import LIMITS, OUTAGES, Outcome, Result
from bridge.ai.providers.dialects import FEWEST_TOKENS, Dialect
from bridge.ai.replies.marks import THINKING_MODEL
from bridge.ai.routing.model_record import DISABLED_RETRY_SECONDS, Record, SmallContext
from bridge.common.i18n import N_, _
from bridge.config.files import Config
from bridge.config.keynames import Model, Provider
from bridge.events import EventBus, ModelDisabled
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Asker
from bridge.state.database import State
from bridge.state.error_log import ErrorLog

log = logging.getLogger(__name__)

_SECTION = "models"
_QUIRK_SECONDS = 7 * 86_400  # Providers change, and to learn a quirk again costs one request.
_SMALLEST_PROMPT_TOKENS = 100
_REJECTIONS_IN_A_ROW = 3
_REJECTIONS_KEPT = 100
_ON_PROBATION = N_("{reason}. Retries are delayed to save money; dbwapi ai test retries now")


class ModelState(StrEnum):
    """Whether a model can be used now."""

    READY = N_("ready")
    OUTAGE = N_("cooling down")
    LIMITED = N_("limited")
    DISABLED = N_("disabled")


class ModelStatus(NamedTuple):
    """A model's state, with its reason and how much longer it lasts."""

    state: ModelState
    reason: str = ""
    seconds_left: float = 0
    seconds_until_probe: float = math.inf
    """When the model may be tried despite its cool-down, if no other model is ready."""

    @property
    def may_be_probed(self) -> bool:
        return self.seconds_until_probe == 0


@dataclass
class _Rejections:
    """The requests that a model has rejected since it last answered.

    They start no cool-down, since a player can cause one.
    """

    askers: deque[Asker | None] = field(default_factory=lambda: deque(maxlen=_REJECTIONS_KEPT))
    reason: str = ""

    @property
    def are_models_fault(self) -> bool:
        """Whether the model has rejected a test prompt, or several askers in a row."""
        is_general = len(self.askers) >= _REJECTIONS_IN_A_ROW and len(set(self.askers)) > 1
        return is_general or None in self.askers


class Health:
    """The status of every model, learnt from the results of its calls.

    Nothing here runs on a timer: every wait is compared with the clock when it is asked about.
    """

    def __init__(
        self,
        config: Config,
        state: State,
        ledger: Ledger,
        prices: Prices,
        errors: ErrorLog,
        events: EventBus,
        clock: Callable[[], float],
    ) -> None:
        self._config = config
        self._state = state
        self._ledger = ledger
        self._prices = prices
        self._errors = errors
        self._events = events
        self._clock = clock
        self._penalties: Counter[str] = Counter()
        self._rejections: dict[str, _Rejections] = {}
        self._reported_over_budget: set[Provider] = set()
        self._records = defaultdict(Record, state.load(_SECTION, Record))

    def record(self, model: Model) -> Record:
        """Return what is known about a model. A new key or address starts a new record."""
        record, fingerprint = self._records[model.id], model.provider.fingerprint
        if record.fingerprint not in ("", fingerprint):
            record = self._records[model.id] = Record()
            self._rejections.pop(model.id, None)
        record.fingerprint = fingerprint
        record.expire(self._clock())
        return record

    def penalty_points(self, model: Model) -> int:
        return self.record(model).penalty_points

    def burst_number(self, model: Model) -> int:
        """Return the model's penalty count, so that concurrent failures count only once.

        Calls that start at the same number are one burst, and share one penalty.
        """
        return self._penalties[model.id]

    def status(self, model: Model) -> ModelStatus:
        """Return whether a model may be tried now, and if not, why and for how long."""
        record, now = self.record(model), self._clock()
        if not model.entry.enabled:
            return ModelStatus(ModelState.DISABLED, _("disabled by an admin"))
        if reason := self.problem(model) or record.disabled_because:
            return ModelStatus(ModelState.DISABLED, reason)
        waits = [(self._ledger.wait(limit), limit.refusal) for limit in model_limits(model)]
        if self._is_out_of_budget(model, OVERRUN_MARGIN * record.longest_overrun):
            budget = budget_of(model.provider)
            reason = budget.refusal if self._is_out_of_budget(model) else IGNORES_CAP
            waits.append((self._ledger.until_reset(budget), reason))
        limited_until, reason = record.limited
        seconds, reason = max((limited_until - now, reason), *waits)
        if seconds > 0:
            return ModelStatus(ModelState.LIMITED, _(reason), seconds)
        no_try_until = record.probation_wait[0] if model.provider.budget is not None else 0
        until_probe = max(0, no_try_until - now)
        if record.guessed_limit_ends > now:
            seconds = max(record.guessed_limit_ends - now, until_probe)
            return ModelStatus(ModelState.LIMITED, Outcome.RATE_LIMITED.words, seconds, until_probe)
        down_until, reason = max(record.outage, (no_try_until, record.probation_wait[1]))
        if down_until > now:
            words = _(_ON_PROBATION, reason=_(reason)) if until_probe else _(reason)
            return ModelStatus(ModelState.OUTAGE, words, down_until - now, until_probe)
        return ModelStatus(ModelState.READY)

    def outlook(self, model: Model) -> ModelStatus:
        """Return whether a model is likely to answer.

        Unlike `status`, this does not call a failing model ready because it may be tried again.
        """
        status = self.status(model)
        if status.state is not ModelState.DISABLED and self.has_run_out(model):
            budget = budget_of(model.provider)
            wait = self._ledger.until_reset(budget)
            return ModelStatus(ModelState.LIMITED, _(budget.refusal), wait)
        if status.state is not ModelState.READY:
            return status
        reason = self._last_failure(model)
        return ModelStatus(ModelState.OUTAGE, reason) if reason else status

    def has_run_out(self, model: Model) -> bool:
        """Return True if a model's budget is spent, or so nearly that questions no longer fit."""
        claim = self._prices.claim(model, _SMALLEST_PROMPT_TOKENS)
        if claim and claim.amount(1) and self._ledger.has_run_out(claim.limit):
            return True
        return self._is_out_of_budget(model)

    def problem(self, model: Model) -> str | None:
        """Return what in the admin's files keeps a model from being used, in a few words.

        `ModelWarnings` has the advice, which it gives once for all the models.
        """
        if model.provider.problem:
            return _("the API key is not set")
        return _("a price is needed for the budget") if self._prices.is_missing(model) else None

    def has_rejected_key(self, model: Model) -> bool:
        """Return True if a model is disabled because its provider rejected the API key."""
        record = self.record(model)
        return record.key_fault is Outcome.BAD_KEY and bool(record.disabled_because)

    def is_due_a_try(self, model: Model) -> bool:
        """Return True if a model was disabled automatically, and it is time to try it again."""
        record = self.record(model)
        is_due = record.disabled_because and record.retry_at <= self._clock()
        return bool(is_due and model.entry.enabled and not self.problem(model))

    def postpone_next_try(self, model: Model) -> None:
        """Restart a disabled model's wait, so that only one request tries it."""
        self.record(model).retry_at = self._clock() + DISABLED_RETRY_SECONDS
        self.save(model)

    def may_begin_in_thought(self, model: Model) -> bool:
        """Return True if a model's last answer began inside its reasoning, or its name says so."""
        record = self.record(model)
        is_named_so = bool(THINKING_MODEL.search(model.entry.name))
        return record.begins_in_thought or (is_named_so and not record.reasons)

    def is_current(self, model: Model) -> bool:
        """Return False if the model's key or address has been replaced since it was chosen."""
        provider = self._config.providers.get(model.provider.name)
        return provider is not None and provider.fingerprint == model.provider.fingerprint

    def learn_from(self, model: Model, result: Result, burst: int, *, is_crowded: bool) -> None:
        """Update a model's health from the result of a call, and report a failure to admins.

        `burst` is the `burst_number` from before the call. `is_crowded` says whether other calls to
        the provider are still in flight.
        """
        if result.player_refusal:
            return
        self._report_failure(model, result)
        if not self.is_current(model):  # The result says nothing about the new key or address.
            return
        record = self.record(model)
        before = copy.copy(record)
        if result.outcome is Outcome.OK:
            self._rejections.pop(model.id, None)
            self._clear_key_faults(model)
        record.apply(result, model, self._config.settings, self._clock(), is_crowded=is_crowded)
        penalty = OUTAGES.get(result.outcome) or LIMITS.get(result.outcome)
        if penalty and burst == self._penalties[model.id]:
            record.penalty_points += penalty.points
            self._penalties[model.id] += 1
        if record != before:
            self.save(model)
        if record.disabled_because and not before.disabled_because:
            self._events.emit(ModelDisabled(model.id, record.disabled_because))

    def report(self, model: Model, kind: str, summary: str, detail: str) -> None:
        """Write a model's problem to the log and to the list that `ai errors` shows."""
        self._errors.add("ai", kind, model.id, detail)
        log.warning("%s: %s (%s).", model.id, summary, detail)

    def record_rejection(self, model: Model, result: Result, asker: Asker | None) -> None:
        """Count a rejected request. With no asker, the prompt is our own and known to be sound."""
        rejections = self._rejections.setdefault(model.id, _Rejections())
        rejections.askers.append(asker)
        rejections.reason = f"{result.outcome.words} ({result.detail})"

    def learn_dialect(self, model: Model, dialect: Dialect) -> None:
        """Remember for a week how a model wants its requests written."""
        record = self.record(model)
        record.dialect = record.dialect.merged_with(dialect)
        record.dialect_ends = self._clock() + _QUIRK_SECONDS
        self.save(model)

    def learn_context(self, model: Model, context: SmallContext | None) -> None:
        """Remember for a week that a model's context is small, or forget that if given None."""
        record = self.record(model)
        record.small_context = context
        record.small_context_ends = self._clock() + _QUIRK_SECONDS
        self.save(model)

    def learn_overrun(self, model: Model, tokens: int) -> None:
        """Remember that a model ignored its cap and wrote this many tokens, if that is its most."""
        record = self.record(model)
        if tokens <= record.longest_overrun:
            return
        if not record.longest_overrun and model.provider.budget is not None:
            detail = _(
                "The model wrote more than maxOutputTokens allows. From now on, the bridge "
                "reserves more of the budget for each of its answers"
            )
            self.report(model, "CAP_IGNORED", _("ignores maxOutputTokens"), detail)
        record.longest_overrun = tokens
        self.save(model)

    def enable(self, model: Model) -> None:
        """Undo the automatic disabling of a model. Its outlook stays bad until it answers."""
        record = self.record(model)
        record.last_failure = record.disabled_because or record.last_failure
        record.disabled_because = ""
        self.save(model)

    def reset(self, model: Model) -> None:
        """Clear a model's penalties, cool-downs and quirks. Its request counts stay.

        Its outlook stays bad until it answers, since nothing shows yet that the fault is gone.
        """
        record = self.record(model)
        last_failure = record.disabled_because or self._last_failure(model)
        if record.key_fault is Outcome.OUT_OF_QUOTA:
            last_failure = last_failure or record.key_fault.words
        self._records[model.id] = Record(
            last_failure=last_failure,
            fingerprint=record.fingerprint,
            doubts_cleared=record.doubts_cleared,
        )
        self._rejections.pop(model.id, None)
        self.save(model)

    def forget(self, model: Model) -> None:
        """Delete the record and the request counts of a model that has been removed."""
        self._records.pop(model.id, None)
        self._state.delete(_SECTION, model.id)
        self._ledger.forget(model_account(model))

    def save(self, model: Model) -> None:
        """Store a model's record, after a change to it."""
        self._state.put(_SECTION, model.id, self._records[model.id])

    def _last_failure(self, model: Model) -> str:
        """Return why a model has been failing since its last answer, or "" if it has not."""
        record, rejections = self.record(model), self._rejections.get(model.id)
        if reason := record.outage[1]:
            return _(reason)
        if rejections and rejections.are_models_fault:
            return rejections.reason
        return record.last_failure

    def _is_out_of_budget(self, model: Model, overrun: int = 0) -> bool:
        """Return True if not even the smallest request, with this many more tokens, would fit."""
        claim = self._prices.claim(model, _SMALLEST_PROMPT_TOKENS)
        return claim is not None and self._ledger.tokens_allowed(claim) < FEWEST_TOKENS + overrun

    def _report_failure(self, model: Model, result: Result) -> None:
        """Report a failed call. A spent budget is reported once, and not for each of a crowd."""
        if result.outcome is Outcome.OK:
            if result.text or result.tool_calls:  # An embedding may fit where no answer does.
                self._reported_over_budget.discard(model.provider)
            return
        if result.outcome is Outcome.OVER_BUDGET:
            if model.provider in self._reported_over_budget:
                return
            self._reported_over_budget.add(model.provider)
        self.report(model, result.outcome.name, result.outcome.words, result.detail)

    def _clear_key_faults(self, model: Model) -> None:
        """Clear a model's key fault after an answer, and its provider's other quota faults."""
        for model_id, record in self._records.items():
            is_over = record.key_fault is Outcome.OUT_OF_QUOTA or model_id == model.id
            if record.key_fault and is_over and model_id.startswith(f"{model.provider.name}."):
                record.key_fault = None
                self._state.put(_SECTION, model_id, record)
