"""What is stored about each model, and how the result of a call changes that."""

import msgspec

from bridge.ai.outcomes import DISABLING, LIMITS, OUTAGES, Outcome, Result
from bridge.ai.providers.dialects import Dialect
from bridge.config.keynames import Model
from bridge.config.settings import Settings
from bridge.ledger.records import next_midnight

DISABLED_RETRY_SECONDS = 15 * 60

_CROWDED_SECONDS = 1
_CLOCK_SLACK_SECONDS = 2
_LONGEST_WAIT_SECONDS = 31 * 86_400
"""Limit: The wait that a provider can ask for. A longer wait is shortened to the limit, which is
enough for a monthly quota."""


class SmallContext(msgspec.Struct, frozen=True):
    """A context that a prompt has overflowed."""

    tokens: int
    prompt_budget: int
    """The estimated tokens that a prompt may have."""
    is_reported: bool
    """True if Ollama stated its size, and False if that was inferred from a token count."""


class Record(msgspec.Struct, omit_defaults=True):
    """One model's penalties, cool-downs and learnt quirks. Its times are by the wall clock."""

    penalty_points: int = 0
    disabled_because: str = ""
    key_fault: Outcome | None = None
    """What has been wrong with the model's key since it last answered."""
    outage: tuple[float, str] = (0, "")
    """The end of the cool-down after an outage, and its reason."""
    limited: tuple[float, str] = (0, "")
    """The same after a limit. It is apart, so that an outage never shortens a provider's wait."""
    guessed_limit_ends: float = 0
    """The end of the cool-down after a 429 that named no wait. A probe may end it sooner."""
    last_failure: str = ""
    """Why the model failed, if an admin has cleared that and it has not answered since."""
    down_since: float = 0
    retry_at: float = 0
    """When a disabled model gets its next try."""
    fingerprint: str = ""
    """The fingerprint of the address and key that all this was learnt with."""
    dialect: Dialect = Dialect()
    dialect_ends: float = 0
    small_context: SmallContext | None = None
    small_context_ends: float = 0
    reasons: bool = False
    """Whether the model's last answer came with reasoning."""
    begins_in_thought: bool = False
    """Whether its last answer began inside its reasoning, with no opening mark."""
    longest_overrun: int = 0
    """The most tokens that the model has written in an answer that ignored its cap."""
    doubts_cleared: int = 0
    """The budget's count of doubts when the model last passed probation."""
    probation_seconds: float = 0
    probation_wait: tuple[float, str] = (0, "")
    """The end of the wait after a failure on probation, and its reason. No probe shortens it."""
    seen_at: float = 0
    """The time of the last failure."""
    suspended: "Record | None" = None
    """While the clock is set back, the waits that apply again once it is corrected."""

    def expire(self, now: float) -> None:
        """Forget the quirks that have expired, and suspend every wait while the clock is set back.

        After such a jump, nothing says how much of a wait is left. To try too soon costs one
        request, and to go on waiting may cost months.
        """
        ends = self.outage[0], self.limited[0], self.guessed_limit_ends, self.probation_wait[0]
        last_end = max(*ends, self.retry_at)
        began = max(self.seen_at, last_end - _LONGEST_WAIT_SECONDS)
        if now < began - _CLOCK_SLACK_SECONDS:
            self.suspended = self.suspended or msgspec.structs.replace(self, seen_at=began)
            self._copy_waits(Record())
            self.dialect_ends = self.small_context_ends = 0
        if self.suspended and now >= self.suspended.seen_at - _CLOCK_SLACK_SECONDS:
            self._copy_waits(self.suspended)
            self.suspended = None
        if self.dialect_ends <= now:
            self.dialect = Dialect()
        if self.small_context_ends <= now:
            self.small_context = None

    def _copy_waits(self, other: "Record") -> None:
        self.outage, self.limited = other.outage, other.limited
        self.guessed_limit_ends = other.guessed_limit_ends
        self.probation_wait = other.probation_wait
        self.retry_at, self.seen_at = other.retry_at, other.seen_at

    def apply(
        self, result: Result, model: Model, settings: Settings, now: float, *, is_crowded: bool
    ) -> None:
        """Start or end the cool-down that a result calls for, or disable the model."""
        outcome = result.outcome
        if outcome is Outcome.OK:
            self.suspended = None
        else:
            self.seen_at = now
        if outcome in (Outcome.BAD_KEY, Outcome.OUT_OF_QUOTA):
            self.key_fault = outcome
        if outcome is Outcome.OK:
            self.penalty_points //= 2
            self.outage = (0, "")
            self.guessed_limit_ends = 0
            self.disabled_because = self.last_failure = ""
            self.reasons = result.has_reasoned
            self.begins_in_thought = result.began_in_thought
        elif outcome in OUTAGES:
            if self.outage[0] <= now:
                self.down_since = now
            self.outage = (now + OUTAGES[outcome].wait(settings), outcome)
        elif outcome in LIMITS:
            if until := _end_of_limit(result, model, settings, now, is_crowded=is_crowded):
                self.limited = max(self.limited, (until, outcome))
            else:
                self.guessed_limit_ends = now + LIMITS[outcome].wait(settings)
            self.disabled_because = self.last_failure = ""
        elif outcome in DISABLING:
            if outcome is Outcome.UNKNOWN_MODEL and self.key_fault is Outcome.BAD_KEY:
                self.key_fault = None  # The provider accepted the key this time.
            self.disabled_because = f"{outcome.words} ({result.detail})"
            self.retry_at = now + DISABLED_RETRY_SECONDS


def _end_of_limit(
    result: Result, model: Model, settings: Settings, now: float, *, is_crowded: bool
) -> float | None:
    """Return when a model may be tried after a limit, or None if a 429 gives no hint of that."""
    if result.wait_seconds is not None:
        return now + min(result.wait_seconds, _LONGEST_WAIT_SECONDS)
    if result.resets_daily:
        return next_midnight(now, model.provider.timezone)
    if result.outcome is Outcome.OUT_OF_QUOTA:
        return now + LIMITS[result.outcome].wait(settings)
    # There may only be too many calls at once. The last of them will show whether that is so.
    return now + _CROWDED_SECONDS if is_crowded else None
