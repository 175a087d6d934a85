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
    """The ways in which a call to a provider can end.

    The manual's table of outcomes shows each member's docstring. The values are stored, so they
    must not change.
    """

    OK = N_("ok")
    """The model answered. Its penalty points are halved, rounding down."""
    EMPTY = N_("empty")
    """The answer had no text, or had a tool call that cannot be run."""
    TOO_LARGE = N_("too large")
    """The prompt was too long for the model. The bridge first retries with less history and fewer
    notes."""
    UNSUPPORTED = N_("unsupported")
    """The model does not support the request's tools or images."""
    REFUSED = N_("refused")
    """The provider's content filter blocked the request. No other model is asked."""
    BAD_REQUEST = N_("bad request")
    """The provider rejected the request (HTTP 400 or 422). The bridge first fixes what the error
    names, and retries. Once two provider URLs have rejected the request, it fails."""
    RATE_LIMITED = N_("rate limited")
    """The provider's rate limit was reached (HTTP 429). A wait that the provider asks for replaces
    the cooldown."""
    OUT_OF_QUOTA = N_("out of quota")
    """The quota or credit at the provider is used up. If the reset time is known, the cooldown
    lasts until then."""
    BAD_KEY = N_("bad key")
    """The provider rejected the API key, or has blocked the account."""
    UNKNOWN_MODEL = N_("unknown model")
    """The provider has no model of this name."""
    SERVER_ERROR = N_("server error")
    """The reply was an HTTP 5xx error, a redirect, a broken stream, or a page from something else,
    such as a firewall."""
    TIMED_OUT = N_("timed out")
    """The model wrote nothing for `requestTimeoutSeconds`, or did not finish in five times as
    long."""
    UNREACHABLE = N_("unreachable")
    """The connection failed, or there was a DNS, proxy or certificate error."""
    OVER_BUDGET = N_("over budget")
    """The request was not sent, because too little of the budget is left."""
    NOT_RECORDED = N_("cost cannot be saved")
    """The request was not sent, because it has a budget and its cost cannot be written to disk."""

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
    return Result(
        Outcome.TIMED_OUT, _("The answer was not finished within {seconds:g} s", seconds=seconds)
    )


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
