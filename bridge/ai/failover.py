"""Tries one model after another until a request is answered."""

import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from bridge.ai.chooser import PROBE_SECONDS, Chooser
from bridge.ai.health import Health, ModelState, model_limits
from bridge.ai.messages import Answer, Request, Tokens
from bridge.ai.outcomes import DISABLING, OUTAGES, Outcome, Result
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _
from bridge.config.files import NO_MODELS_ADVICE, Config
from bridge.config.keynames import Model, Provider
from bridge.events import ConfigChanged, EventBus, ModelDisabled
from bridge.ledger.ledger import Ledger

log = logging.getLogger(__name__)

Send = Callable[[Provider, bytes, float], Awaitable[Result]]

_FINAL = {Outcome.REFUSED: AiErrorKind.REFUSED, Outcome.BAD_REQUEST: AiErrorKind.BAD_REQUEST}
_MISFITS = {Outcome.TOO_LARGE, Outcome.UNSUPPORTED}
_REASONS_SHOWN = 5


@dataclass
class Failover:
    config: Config
    health: Health
    chooser: Chooser
    ledger: Ledger
    errors: ErrorLog
    events: EventBus
    send: Send
    _without_tools: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.events.on(ConfigChanged, lambda _event: self._without_tools.clear())

    async def answer(self, request: Request) -> Answer:
        tried: dict[str, Result] = {}
        dropped_tools: set[str] = set()
        while model := self._next_model(request, tried):
            offers_tools = bool(request.tools) and not (
                request.tools_are_optional and model.id in self._without_tools | dropped_tools
            )
            body = request.body_for(model, offers_tools=offers_tools)
            result = await self._call(model, body, offers_tools)
            if result.outcome is Outcome.OK:
                tokens = result.tokens or Tokens(len(body) // 4, len(result.text.encode()) // 4 + 1)
                return Answer(result.text, model.id, result.tool_calls, tokens, result.is_cut_short)
            if offers_tools and request.tools_are_optional and _blames_tools(result):
                dropped_tools.add(model.id)
                if re.search(r"(?i)support|requires|tool.choice", result.detail):
                    self._without_tools.add(model.id)  # Not one botched call: it never can.
                continue
            self._report(model, result)
            if kind := _FINAL.get(result.outcome):
                message = f"{model.id}: {result.detail}."
                raise AiError(kind, message, model=model.id, outcome=result.outcome)
            tried[model.id] = result
        raise self._why_not(request, tried)

    def _candidates(self, request: Request) -> list[Model]:
        models = self.config.models.values()
        return [model for model in models if request.failover or model.id in request.models]

    def _next_model(self, request: Request, tried: dict[str, Result]) -> Model | None:
        untried = (model for model in self._candidates(request) if model.id not in tried)
        curve_factor = self.config.settings.penalty_curve_factor
        return self.chooser.choose(untried, request.models, curve_factor)

    async def _call(self, model: Model, body: bytes, offers_tools: bool) -> Result:
        self.ledger.spend(model_limits(model))
        settings = self.config.settings
        result = await self.send(model.provider, body, settings.request_timeout_seconds)
        if result.tool_calls and not offers_tools:
            result = replace(result, tool_calls=())
            if not result.text:
                result = Result(Outcome.EMPTY, _("It called a tool, though it was offered none"))
        # A verdict on a key or address that an admin has since replaced says nothing of the new.
        if self.config.providers.get(model.provider.name) == model.provider:
            self.health.learn(model, result, settings)
        self.chooser.note_result(model, is_down=result.outcome in OUTAGES)
        return result

    def _report(self, model: Model, result: Result) -> None:
        self.errors.add("ai", result.outcome.name, model.id, result.detail)
        log.warning("%s: %s (%s).", model.id, result.outcome.words, result.detail)
        status = self.health.status(model)
        if result.outcome in DISABLING and status.state is ModelState.DISABLED:
            self.events.emit(ModelDisabled(model.id, status.reason))

    def _why_not(self, request: Request, tried: dict[str, Result]) -> AiError:
        statuses = {model.id: self.health.status(model) for model in self._candidates(request)}
        if not statuses:
            return AiError(AiErrorKind.NO_MODELS, _(NO_MODELS_ADVICE))
        reasons = {name: status.reason for name, status in statuses.items()}
        reasons |= {name: f"{r.outcome.words} ({r.detail})" for name, r in tried.items()}
        summary = "; ".join(f"{n}: {why}" for n, why in list(reasons.items())[:_REASONS_SHOWN])
        summary = _("{reasons}. See dbwapi model list.", reasons=summary.rstrip("."))

        in_service = {n: s for n, s in statuses.items() if s.state is not ModelState.DISABLED}
        if not in_service and not tried:
            return AiError(
                AiErrorKind.NO_MODELS, _("Every model is disabled. {summary}", summary=summary)
            )
        waits = {
            name: status.seconds_left
            for name, status in in_service.items()
            if status.state is ModelState.LIMITED
            or (name in tried and tried[name].outcome is Outcome.RATE_LIMITED)
        }
        if waits and waits.keys() == in_service.keys():
            message = _("Every model is at a limit. {summary}", summary=summary)
            return AiError(AiErrorKind.RATE_LIMITED, message, retry_after=min(waits.values()))

        kind, lead = AiErrorKind.ALL_FAILED, _("No model answered.")
        if in_service and all(n in tried and tried[n].outcome in _MISFITS for n in in_service):
            kind, lead = AiErrorKind.BAD_REQUEST, _("No model can take this request.")
        # These are the asker's doing, so they name a model and count against the asker.
        spent = (
            (n, r.outcome) for n, r in tried.items() if r.outcome in {*_MISFITS, Outcome.EMPTY}
        )
        model, outcome = next(spent, (None, None))
        wait = PROBE_SECONDS if in_service and kind is AiErrorKind.ALL_FAILED else None
        return AiError(kind, f"{lead} {summary}", retry_after=wait, model=model, outcome=outcome)


def _blames_tools(result: Result) -> bool:
    # With tools, DeepSeek wants its earlier reasoning sent back, and we keep none.
    words = ("tool", "function", "reasoning_content")
    names_them = any(word in result.detail.lower() for word in words)
    return result.outcome is Outcome.UNSUPPORTED or (
        result.outcome is Outcome.BAD_REQUEST and names_them
    )
