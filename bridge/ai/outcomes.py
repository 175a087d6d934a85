"""How one call to a provider can end, and what each ending costs the model."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from bridge.ai.messages import Tokens
from bridge.common.errors import AiError, LimitError
from bridge.common.i18n import N_, _
from bridge.config.settings import Settings

_OVERFLOW = re.compile(
    r"(?i)context.(?:length|size|window|limit)|(?:prompt|input).(?:is too long|length|token count)"
    r"|reduce the length|too many tokens|`inputs` tokens|token limit|exceeds max length"
)
_CAP_RULE = re.compile(r"(?i)tokens\W? must be less than")


class Outcome(StrEnum):
    """The ways in which a call to a provider can end."""

    OK = N_("ok")
    EMPTY = N_("empty")
    TOO_LARGE = N_("too large")
    UNSUPPORTED = N_("unsupported")  # This model takes no tools, or no images.
    REFUSED = N_("refused")
    BAD_REQUEST = N_("bad request")
    RATE_LIMITED = N_("rate limited")
    OUT_OF_QUOTA = N_("out of quota")
    BAD_KEY = N_("bad key")
    UNKNOWN_MODEL = N_("unknown model")
    SERVER_ERROR = N_("server error")
    TIMED_OUT = N_("timed out")
    UNREACHABLE = N_("unreachable")
    OVER_BUDGET = N_("over budget")  # Too little is left for this request, so it was not sent.
    NOT_RECORDED = N_("cost cannot be saved")  # The ledger cannot be written, so it was not sent.

    @property
    def words(self) -> str:
        """The outcome as translated text."""
        return _(self)


@dataclass(frozen=True, slots=True)
class Result:
    """All that one call to a provider returned: an answer, or the details of a failure."""

    outcome: Outcome
    detail: str = ""
    """The provider's own words, for admins."""
    wait_seconds: float | None = None
    """How long a limit lasts, if that is known."""
    resets_daily: bool = False
    """Whether the limit that was met is a daily one."""
    text: str = ""
    tool_calls: Sequence[Mapping[str, Any]] = ()
    tokens: Tokens | None = None
    has_usage: bool = False
    """Whether `tokens` is the provider's own count, and not a guess."""
    cached_tokens: int = 0
    is_cut_short: bool = False
    status: int | None = None
    """The HTTP status of a failure."""
    complaint: str = ""
    """All that a rejection says of its cause."""
    error: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The error object of a failure, as the provider sent it."""
    player_refusal: AiError | LimitError | None = None
    """The error for the asker, if a hub has refused this one player. The model is not at fault."""
    usd: float | None = None
    """What the provider says that it charged."""
    reasoning: str = ""
    has_reasoned: bool = False
    began_in_thought: bool = False
    """Whether the model's template opened a thinking block, so that only its end is marked."""
    has_bad_call: bool = False
    """Whether the model tried to call a tool, in a way that cannot be run."""
    fingerprint: str = ""
    """The reply's `system_fingerprint`."""
    budget: int | None = None
    """After a prompt that the model cut short, the estimated tokens that the next may have."""

    @property
    def fault(self) -> Outcome:
        """The outcome, but any rejection that says that the prompt is too long is TOO_LARGE."""
        overflows = _OVERFLOW.search(self.complaint) and not _CAP_RULE.search(self.complaint)
        return Outcome.TOO_LARGE if overflows and self.outcome in REJECTIONS else self.outcome


def timed_out(seconds: float) -> Result:
    """Return the result of a call that did not finish in this many seconds."""
    return Result(Outcome.TIMED_OUT, _("No whole answer in {seconds:g} s", seconds=seconds))


class Penalty(NamedTuple):
    """What a failure costs a model: penalty points, and the seconds of its cool-down."""

    points: int
    wait: Callable[[Settings], float]


LIMITS = {
    Outcome.RATE_LIMITED: Penalty(1, lambda settings: settings.rate_limit_seconds),
    Outcome.OUT_OF_QUOTA: Penalty(1, lambda _: 3600),
}
OUTAGES = {
    Outcome.SERVER_ERROR: Penalty(5, lambda settings: settings.server_error_seconds),
    Outcome.TIMED_OUT: Penalty(7, lambda settings: settings.timeout_cooldown_seconds),
    Outcome.UNREACHABLE: Penalty(7, lambda settings: settings.connection_failure_seconds),
}
DISABLING = {Outcome.BAD_KEY, Outcome.UNKNOWN_MODEL}
REJECTIONS = {Outcome.BAD_REQUEST, Outcome.TOO_LARGE, Outcome.UNSUPPORTED}
