"""One model's go at one request: mends what it rejects, and learns from how it ends."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec

from bridge.ai.messages import Request
from bridge.ai.outcomes import OUTAGES, Outcome, Result
from bridge.ai.providers.draft import Draft
from bridge.ai.providers.extras import Extras
from bridge.ai.replies.stream import Stream
from bridge.ai.routing.caller import Caller
from bridge.ai.routing.chooser import Chooser
from bridge.ai.routing.contexts import Contexts
from bridge.ai.routing.endpoint import Call
from bridge.ai.routing.health import Health, ModelState
from bridge.ai.routing.traffic import Traffic
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Model, Provider
from bridge.events import ConfigChanged, EventBus, ModelDisabled, Trouble
from bridge.ledger.ledger import Reservation
from bridge.state.error_log import ErrorLog

log = logging.getLogger(__name__)

MAX_REJECTED_TOOL_SETS = 256

_WITHOUT_TOOLS_SECONDS = 3600


@dataclass(eq=False)
class Attempt:
    call: Call
    request: Request
    reservation: Reservation
    on_word: Callable[["Attempt"], object]
    offers_tools: bool = True
    stream: Stream = field(default_factory=Stream)
    may_be_cut: Callable[[str], bool] = lambda _fingerprint: False
    """Says whether a server with this fingerprint may have dropped a part of the prompt."""

    @property
    def model(self) -> Model:
        return self.call.model

    def text_to_show(self, *, begins_in_thought: bool) -> str:
        """Return the answer so far, or nothing while it may be the answer to a cut prompt."""
        if self.may_be_cut(self.stream.fingerprint):
            return ""
        return self.stream.text(begins_in_thought=begins_in_thought)


@dataclass
class Attempts:
    config: Config
    health: Health
    chooser: Chooser
    traffic: Traffic
    caller: Caller
    contexts: Contexts
    errors: ErrorLog
    events: EventBus
    _extras: Extras = field(default_factory=Extras)
    _rejected_tools: dict[tuple[str, int], float] = field(default_factory=dict)
    _told_spent: set[Provider] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.events.on(ConfigChanged, lambda _event: self._rejected_tools.clear())

    async def run(self, attempt: Attempt) -> Result | None:
        """Return None if that says nothing of the model, which may be chosen again."""
        model, as_chosen = attempt.model, self.health.status(attempt.model).state
        async with self.traffic.admit(attempt.call):
            if self.health.status(model).state not in (as_chosen, ModelState.READY):
                return None
            budget = await self.contexts.prompt_budget(model)
            burst, first = self.health.penalties_given(model), self._draft(attempt).fitted(budget)
            draft, result = await self._mend_until_taken(attempt, first)
            if result is None:
                return None
            if result.tool_calls and not draft.has_tools:
                result = replace(result, tool_calls=(), reasoning="")
                if not result.text:
                    result = Result(
                        Outcome.EMPTY, _("It called a tool, though it was offered none")
                    )
            self._extras.note(result, model.provider.url)
            self._report_failure(model, result)
            # A verdict on a key or address that has since been replaced says nothing of the new.
            in_force = self.config.providers.get(model.provider.name)
            if in_force and in_force.fingerprint == model.provider.fingerprint:
                self._learn_health(attempt.call, result, burst)
                if result.outcome in (Outcome.BAD_REQUEST, Outcome.EMPTY):
                    asker = None if attempt.request.is_test else attempt.reservation.asker
                    self.health.note_rejection(model, result, asker)
                if result.outcome is Outcome.OK:  # Only that shows the mends to be right.
                    self._learn_mends(attempt, first, draft)
            return result

    def _draft(self, attempt: Attempt) -> Draft:
        model, request, record = attempt.model, attempt.request, self.health.record(attempt.model)
        messages = [self._extras.keep_own(m, model.provider.url) for m in request.messages]
        is_no_use = (
            request.tools_are_optional
            and self._rejected_tools.get(_tool_set(attempt), 0) > time.monotonic()
        )
        return Draft(
            msgspec.structs.replace(request, messages=messages),
            model,
            record.dialect,
            self.config.settings.max_output_tokens,
            record.reasons,
            attempt.offers_tools and not is_no_use,
        )

    async def _mend_until_taken(
        self, attempt: Attempt, draft: Draft
    ) -> tuple[Draft, Result | None]:
        model = attempt.model

        def on_word() -> None:
            self.traffic.note_word(attempt.call)
            attempt.on_word(attempt)

        while True:
            stream = attempt.stream = Stream(on_word, draft.expected)
            attempt.may_be_cut = partial(self.contexts.may_be_cut, model, draft.estimated_tokens)
            result, cap = await self.caller.call(attempt.call, draft, attempt.reservation, stream)
            result = result and await self._check_context(draft, result)
            has_failed = not result or result.outcome is not Outcome.OK
            stream.is_discarded = has_failed and not stream.is_shown
            if not result or stream.is_shown or not (mended := draft.mended(result, cap)):
                return draft, result
            log.debug("%s: %s. Mending that.", model.id, result.detail)
            draft = mended

    async def _check_context(self, draft: Draft, result: Result) -> Result:
        """Reject the answer to a prompt that was cut, and tell admins the first time."""
        model, was_known = draft.model, self.contexts.warning(draft.model)
        result = await self.contexts.check(draft, result)
        if not was_known and (warning := self.contexts.warning(model)):
            self.errors.add("ai", "CONTEXT_TOO_SMALL", model.id, warning)
            self.events.emit(Trouble(warning))  # The daemon logs it, and tells online admins.
        return result

    def _learn_health(self, call: Call, result: Result, burst: int) -> None:
        model, settings = call.model, self.config.settings
        was_disabled = self.health.record(model).disabled_because
        self.health.learn(model, result, settings, burst, is_crowded=self.traffic.is_crowded(call))
        self.chooser.note_result(model, is_down=result.outcome in OUTAGES)
        if not was_disabled and (reason := self.health.record(model).disabled_because):
            self.events.emit(ModelDisabled(model.id, reason))

    def _learn_mends(self, attempt: Attempt, first: Draft, last: Draft) -> None:
        model = attempt.model
        if last.dialect != first.dialect:
            self.health.learn_dialect(model, last.dialect)
            log.info("%s is asked its own way: %s.", model.id, "; ".join(last.dialect.lessons()))
        if first.has_tools and not last.has_tools:
            self._rejected_tools[_tool_set(attempt)] = time.monotonic() + _WITHOUT_TOOLS_SECONDS
            if len(self._rejected_tools) > MAX_REJECTED_TOOL_SETS:
                del self._rejected_tools[next(iter(self._rejected_tools))]
            detail = _("It says that it takes none. Put a model that does before it")
            self.report(model, "TOOLS_DROPPED", _("answers without tools"), detail)
        elif not attempt.offers_tools:
            detail = _("No model could use them for this request")
            self.report(model, "TOOLS_DROPPED", _("answered without tools"), detail)

    def _report_failure(self, model: Model, result: Result) -> None:
        if result.outcome is Outcome.OK:
            self._told_spent.discard(model.provider)
        elif result.outcome is not Outcome.OVER_BUDGET or model.provider not in self._told_spent:
            self.report(model, result.outcome.name, result.outcome.words, result.detail)
        if result.outcome is Outcome.OVER_BUDGET:  # Once, and not for each of a crowd.
            self._told_spent.add(model.provider)

    def report(self, model: Model, kind: str, words: str, detail: str) -> None:
        self.errors.add("ai", kind, model.id, detail)
        log.warning("%s: %s (%s).", model.id, words, detail)


def _tool_set(attempt: Attempt) -> tuple[str, int]:
    """By the tools too, so that one plugin's odd schema costs nobody else theirs."""
    return attempt.model.id, hash(msgspec.json.encode(attempt.request.tools))
