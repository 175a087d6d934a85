"""Explains why no model answered a request, or why none is likely to."""

from collections.abc import Mapping

from bridge.ai.outcomes import REJECTIONS, Outcome, Result
from bridge.ai.routing.chooser import PROBE_SECONDS
from bridge.ai.routing.health import ModelState, ModelStatus
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _, duration
from bridge.config.files import NO_MODELS_ADVICE

_REASONS_SHOWN = 5


def describe_outage(statuses: Mapping[str, ModelStatus], patience: float) -> str | None:
    """Return why no model is likely to answer within `patience` seconds, or None if one is."""
    for status in statuses.values():
        is_soon_back = status.state is ModelState.LIMITED and status.seconds_left <= patience
        if status.state is ModelState.READY or is_soon_back:
            return None
    error = no_answer_error(statuses, {})
    if error.kind is AiErrorKind.RATE_LIMITED:
        return _(
            "{why} That ends in {wait}, unless you raise the limit or add a provider with dbwapi "
            "init.",
            why=error,
            wait=duration(error.retry_after or 0),
        )
    return _("{why} dbwapi doctor says how to fix each.", why=error) if statuses else str(error)


def no_answer_error(statuses: Mapping[str, ModelStatus], tried: Mapping[str, Result]) -> AiError:
    """Return the error for a request that got no answer, given each model's status and result."""
    if not statuses:
        return AiError(AiErrorKind.NO_MODELS, _(NO_MODELS_ADVICE))
    summary = _summary(statuses, tried)

    enabled = {name: s for name, s in statuses.items() if s.state is not ModelState.DISABLED}
    if not enabled and not tried:
        message = _("Every model is disabled. {summary}", summary=summary)
        return AiError(AiErrorKind.NO_MODELS, message if len(statuses) > 1 else summary)

    waits = {name: s.seconds_left for name, s in enabled.items() if s.state is ModelState.LIMITED}
    for name, result in tried.items():
        if result.outcome in (Outcome.RATE_LIMITED, Outcome.OVER_BUDGET):
            waits.setdefault(name, result.wait_seconds or 0)
    if waits and waits.keys() == enabled.keys():
        message = _("Every model is at a limit. {summary}", summary=summary)
        return AiError(AiErrorKind.RATE_LIMITED, message, retry_after=min(waits.values()))

    model, outcome = _first_rejection(tried)
    if enabled and all(name in tried and tried[name].outcome in REJECTIONS for name in enabled):
        lead = _("No model can take this request.")
        return AiError(AiErrorKind.BAD_REQUEST, f"{lead} {summary}", model=model, outcome=outcome)

    # An error that names a model counts against the asker. A rejection should not, while another
    # model is down.
    if outcome is not Outcome.EMPTY:
        model = None
    lead = _("No model answered.")
    until_try = [min(s.seconds_left, s.seconds_until_probe) for s in enabled.values()]
    wait = max(PROBE_SECONDS, min(until_try)) if enabled else None
    return AiError(
        AiErrorKind.ALL_FAILED, f"{lead} {summary}", retry_after=wait, model=model, outcome=outcome
    )


def _summary(statuses: Mapping[str, ModelStatus], tried: Mapping[str, Result]) -> str:
    """Return a sentence that lists the first few models, each with why it did not answer."""
    reasons = {name: status.reason for name, status in statuses.items()}
    reasons |= {name: f"{r.outcome.words} ({r.detail})" for name, r in tried.items()}
    listed = "; ".join(f"{name}: {why}" for name, why in list(reasons.items())[:_REASONS_SHOWN])
    return _("{reasons}. See dbwapi model list.", reasons=listed.rstrip("."))


def _first_rejection(tried: Mapping[str, Result]) -> tuple[str | None, Outcome | None]:
    """Return the first model that rejected the request or gave an empty answer, and its fault."""
    for name, result in tried.items():
        if result.outcome is Outcome.EMPTY or result.outcome in REJECTIONS:
            return name, result.fault
    return None, None
