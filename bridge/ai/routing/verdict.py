"""Says why no model answered a request, or is likely to."""

from collections.abc import Mapping

from bridge.ai.outcomes import REJECTIONS, Outcome, Result
from bridge.ai.routing.chooser import PROBE_SECONDS
from bridge.ai.routing.health import ModelState, ModelStatus
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _, duration
from bridge.config.files import NO_MODELS_ADVICE

_REASONS_SHOWN = 5


def outage(statuses: Mapping[str, ModelStatus], patience: float) -> str | None:
    for status in statuses.values():
        is_soon_back = status.state is ModelState.LIMITED and status.seconds_left <= patience
        if status.state is ModelState.READY or is_soon_back:
            return None
    error = why_not(statuses, {})
    if error.kind is AiErrorKind.RATE_LIMITED:
        return _(
            "{why} That ends in {wait}, unless you raise the limit or add a provider with dbwapi "
            "init.",
            why=error,
            wait=duration(error.retry_after or 0),
        )
    return _("{why} dbwapi doctor says how to mend each.", why=error) if statuses else str(error)


def why_not(statuses: Mapping[str, ModelStatus], tried: Mapping[str, Result]) -> AiError:
    if not statuses:
        return AiError(AiErrorKind.NO_MODELS, _(NO_MODELS_ADVICE))
    reasons = {name: status.reason for name, status in statuses.items()}
    reasons |= {name: f"{r.outcome.words} ({r.detail})" for name, r in tried.items()}
    summary = "; ".join(f"{n}: {why}" for n, why in list(reasons.items())[:_REASONS_SHOWN])
    summary = _("{reasons}. See dbwapi model list.", reasons=summary.rstrip("."))

    in_service = {n: s for n, s in statuses.items() if s.state is not ModelState.DISABLED}
    if not in_service and not tried:
        message = _("Every model is disabled. {summary}", summary=summary)
        return AiError(AiErrorKind.NO_MODELS, message if len(statuses) > 1 else summary)
    waits = {n: s.seconds_left for n, s in in_service.items() if s.state is ModelState.LIMITED}
    for name, result in tried.items():
        if result.outcome in (Outcome.RATE_LIMITED, Outcome.OVER_BUDGET):
            waits.setdefault(name, result.wait_seconds or 0)
    if waits and waits.keys() == in_service.keys():
        message = _("Every model is at a limit. {summary}", summary=summary)
        return AiError(AiErrorKind.RATE_LIMITED, message, retry_after=min(waits.values()))

    kind, lead = AiErrorKind.ALL_FAILED, _("No model answered.")
    if in_service and all(n in tried and tried[n].outcome in REJECTIONS for n in in_service):
        kind, lead = AiErrorKind.BAD_REQUEST, _("No model can take this request.")
    spent = [(n, r.fault) for n, r in tried.items() if r.outcome in {Outcome.EMPTY, *REJECTIONS}]
    model, outcome = spent[0] if spent else (None, None)
    # Naming a model counts it against the asker. Not for a rejection while another model is down.
    if outcome is not Outcome.EMPTY and kind is not AiErrorKind.BAD_REQUEST:
        model = None
    wait = PROBE_SECONDS if in_service and kind is AiErrorKind.ALL_FAILED else None
    return AiError(kind, f"{lead} {summary}", retry_after=wait, model=model, outcome=outcome)
