"""Explains why a request got no answer, or why none is likely to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bridge.ai.outcomes import REJECTIONS, Outcome, Result
from bridge.ai.routing.chooser import PROBE_SECONDS
from bridge.ai.routing.health import Health, ModelState, ModelStatus
from bridge.ai.routing.model_warnings import ModelWarnings
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import N_, _, duration, sentence
from bridge.config.files import NO_MODELS_ADVICE, Config
from bridge.config.keynames import Model

_REASONS_SHOWN = 6
_HEADLINES = {
    AiErrorKind.NO_MODELS: N_("Every model is disabled."),
    AiErrorKind.RATE_LIMITED: N_("Every model has reached a limit."),
    AiErrorKind.BAD_REQUEST: N_("Every model rejected this request."),
    AiErrorKind.ALL_FAILED: N_("No model answered."),
}


@dataclass(frozen=True)
class FailureReasons:
    """Puts into words why some models, or all of them, cannot answer."""

    config: Config
    health: Health
    warnings: ModelWarnings

    def outage(self, models: Sequence[Model], within_seconds: float) -> str | None:
        """Return why none of these models is likely to answer in time, or None if one is."""
        statuses = {model.id: self.health.outlook(model) for model in models}
        for status in statuses.values():
            is_limited = status.state is ModelState.LIMITED
            is_soon_back = is_limited and status.seconds_left <= within_seconds
            if status.state is ModelState.READY or is_soon_back:
                return None
        error = self._error(models, statuses, {}, N_("For advice, run dbwapi doctor."))
        if error.kind is not AiErrorKind.RATE_LIMITED:
            return str(error)
        return _(
            "{why}\nThe limit ends in {wait}. To get answers sooner, raise the limit or add a "
            "provider with dbwapi init.",
            why=error,
            wait=duration(error.retry_after or 0),
        )

    def no_answer(self, models: Sequence[Model], tried: Mapping[str, Result]) -> AiError:
        """Return the error for a request that none of these models answered.

        `tried` has the result of each model that the request was sent to, by its id.
        """
        statuses = {model.id: self.health.status(model) for model in models}
        return self._error(models, statuses, tried, N_("See dbwapi model list."))

    def _error(
        self,
        models: Sequence[Model],
        statuses: Mapping[str, ModelStatus],
        tried: Mapping[str, Result],
        hint: str,
    ) -> AiError:
        """Return an error with each model's reason, and then advice, or the hint if there is none.

        Only a failure of all the chat models gets a headline such as "No model answered".
        """
        if not models:
            return AiError(AiErrorKind.NO_MODELS, _(NO_MODELS_ADVICE))
        enabled = {name: s for name, s in statuses.items() if s.state is not ModelState.DISABLED}
        kind, wait = _kind_and_wait(enabled, tried)
        if statuses.keys() == {model.id for model in self.config.chat_models}:
            reasons = _list_reasons(statuses, tried, "{models}: {reason}")
            reasons = f"{_(_HEADLINES[kind])} {reasons}"
        else:
            reasons = _list_reasons(statuses, tried, N_("{models} did not answer: {reason}"))
        advice = self.warnings.advice_for(models)
        message = "\n".join([reasons, *advice]) if advice else f"{reasons} {_(hint)}"
        return AiError(kind, message, wait, *_blame(kind, tried), needs_admin=not enabled)


def _kind_and_wait(
    enabled: Mapping[str, ModelStatus], tried: Mapping[str, Result]
) -> tuple[AiErrorKind, float | None]:
    """Return the kind of a failure, and the seconds until asking again may work, if it may."""
    if not enabled:
        return (AiErrorKind.ALL_FAILED if tried else AiErrorKind.NO_MODELS), None

    waits = {name: s.seconds_left for name, s in enabled.items() if s.state is ModelState.LIMITED}
    for name, result in tried.items():
        if result.outcome in (Outcome.RATE_LIMITED, Outcome.OVER_BUDGET):
            waits.setdefault(name, result.wait_seconds or 0)
    if waits.keys() == enabled.keys():
        return AiErrorKind.RATE_LIMITED, min(waits.values())

    if all(name in tried and tried[name].outcome in REJECTIONS for name in enabled):
        return AiErrorKind.BAD_REQUEST, None

    until_try = [min(s.seconds_left, s.seconds_until_probe) for s in enabled.values()]
    return AiErrorKind.ALL_FAILED, max(PROBE_SECONDS, min(until_try))


def _blame(kind: AiErrorKind, tried: Mapping[str, Result]) -> tuple[str | None, Outcome | None]:
    """Return the first model that rejected the request or gave an empty answer, and its fault.

    An error that names a model counts against the asker. So the model is left out after a
    rejection, if another model might have answered but is down.
    """
    if kind is AiErrorKind.RATE_LIMITED:
        return None, None
    for name, result in tried.items():
        if result.outcome is Outcome.EMPTY or result.outcome in REJECTIONS:
            is_askers_fault = kind is AiErrorKind.BAD_REQUEST or result.outcome is Outcome.EMPTY
            return (name if is_askers_fault else None), result.fault
    return None, None


def _list_reasons(
    statuses: Mapping[str, ModelStatus], tried: Mapping[str, Result], clause: str
) -> str:
    """Return a sentence that gives each reason once, with all the models that share it.

    `clause` is the message for one reason, with the places `{models}` and `{reason}`.
    """
    reasons = {name: status.reason for name, status in statuses.items()}
    reasons |= {name: f"{r.outcome.words} ({r.detail})" for name, r in tried.items()}
    models_by_reason = defaultdict(list)
    for name, reason in reasons.items():
        models_by_reason[reason.rstrip(".")].append(name)
    groups = list(models_by_reason.items())
    clauses = [
        _(clause, models=", ".join(names), reason=reason)
        for reason, names in groups[:_REASONS_SHOWN]
    ]
    if left_out := sum(len(names) for _reason, names in groups[_REASONS_SHOWN:]):
        clauses.append(_("and {more} more", more=left_out))
    return sentence("; ".join(clauses))
