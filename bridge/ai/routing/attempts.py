"""Sends one request to one model, fixes what the model rejects, and learns from the result."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
from cachetools import FIFOCache

from bridge.ai.billing.call_counts import count_call
from bridge.ai.billing.call_size import CallSize
from bridge.ai.billing.metered_call import MeteredCall
from bridge.ai.billing.metering import Metering, NotSentError
from bridge.ai.messages import HEALTH_CHECK, Request
from bridge.ai.outcomes import OUTAGES, REJECTIONS, Outcome, Result
from bridge.ai.providers.call import Call, Deadline
from bridge.ai.providers.client import LazyClient
from bridge.ai.providers.draft import Draft
from bridge.ai.providers.extras import Extras
from bridge.ai.replies.completions import read_completion
from bridge.ai.replies.stream import Stream
from bridge.ai.routing.chooser import Chooser
from bridge.ai.routing.concurrency import FIRST_LIMIT
from bridge.ai.routing.contexts import Contexts
from bridge.ai.routing.health import Health, ModelState, ModelStatus
from bridge.ai.routing.probation import Probation
from bridge.ai.routing.traffic import Traffic
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Asker

log = logging.getLogger(__name__)

MAX_REJECTED_TOOL_SETS = 256
"""Limit: The sets of tools that the bridge remembers a model has rejected. The oldest sets are
offered to their models again."""

HEALTH_CHECKER = Asker("health check")

_WITHOUT_TOOLS_SECONDS = 3600
_OVERLOADED = (503, 529)
_SIGNS_OF_LIFE = {Outcome.OK, Outcome.EMPTY, Outcome.REFUSED, *REJECTIONS}


@dataclass(eq=False)
class Attempt:
    """One model's try at one request. It may be sent several times, with fixes in between."""

    call: Call
    request: Request
    reservation: Reservation
    status_when_chosen: ModelStatus
    offers_tools: bool = True
    is_on_probation: bool = False
    stream: Stream = field(default_factory=Stream)
    """The reply to the latest draft."""
    estimated_tokens: int = 0
    """The size of the latest draft's prompt."""
    seconds: float = 0
    """How long the provider took over the latest draft."""

    @property
    def model(self) -> Model:
        return self.call.model


@dataclass
class AttemptRunner:
    """Runs attempts, and remembers what they show about tools for later requests."""

    config: Config
    client: LazyClient
    metering: Metering
    health: Health
    chooser: Chooser
    traffic: Traffic
    contexts: Contexts
    probation: Probation
    ledger: Ledger
    _extras: Extras = field(default_factory=Extras)
    _rejected_tools: FIFOCache[tuple[str, int], float] = field(
        default_factory=lambda: FIFOCache(MAX_REJECTED_TOOL_SETS)
    )
    """For a model and a set of tools that it rejected, when they may be offered again."""

    async def run(self, attempt: Attempt, on_output: Callable[[], object]) -> Result | None:
        """Run an attempt to its end, calling `on_output` whenever the model writes something.

        None means that nothing was learnt about the model, which may be chosen again. Raises
        LimitError if the asker has too few tokens left.
        """
        async with (
            self.probation.turn(attempt.model) as is_on_probation,
            self.traffic.admit(attempt.call),
        ):
            attempt.is_on_probation = is_on_probation
            if is_on_probation and not attempt.request.is_health_check:
                checked = await self._check_health(attempt)
                if checked is None or checked.outcome not in _SIGNS_OF_LIFE:
                    return checked
            return await self._ask_model(attempt, on_output)

    def forget_rejected_tools(self) -> None:
        """Offer every model all tools again."""
        self._rejected_tools.clear()

    async def _check_health(self, attempt: Attempt) -> Result | None:
        """Send a health check in an attempt's place, at no cost to its asker."""
        reservation = Reservation(limits=(), at=0, asker=HEALTH_CHECKER)
        check = replace(attempt, request=HEALTH_CHECK, reservation=reservation)
        return await self._ask_model(check, partial(self.traffic.record_output, attempt.call))

    async def _ask_model(self, attempt: Attempt, on_output: Callable[[], object]) -> Result | None:
        """Send an attempt's request until no fix would help, and learn from the last result."""
        model = attempt.model
        if not self._may_send(attempt):
            return None
        budget = await self.contexts.prompt_budget(model)
        burst = self.health.burst_number(model)
        first_draft = self._first_draft(attempt).fitted(budget)
        last_draft, result = await self._retry_with_fixes(attempt, first_draft, on_output)
        if result is None:
            return None
        if result.tool_calls and not last_draft.has_tools:
            result = _without_tool_calls(result)
        if attempt.request.is_health_check:
            result = self._as_health_result(model, result)
        self._learn_from(attempt, result, burst)
        # Only an answer to a real request shows that the fixes were right.
        is_answer = result.outcome is Outcome.OK and not attempt.request.is_health_check
        if is_answer and self.health.is_current(model):
            self._remember_fixes(attempt, first_draft, last_draft)
            if attempt.is_on_probation:
                self.probation.end(model)
        return result

    def _may_send(self, attempt: Attempt) -> bool:
        """Return False if the attempt was abandoned, or its model failed while it was waiting."""
        if attempt.call.is_abandoned:
            return False
        if self.probation.applies_to(attempt.model) and not attempt.is_on_probation:
            return False
        now, then = self.health.status(attempt.model), attempt.status_when_chosen
        is_unchanged = (now.state, now.may_be_probed) == (then.state, then.may_be_probed)
        return now.state is ModelState.READY or is_unchanged

    def _as_health_result(self, model: Model, result: Result) -> Result:
        """Return a health check's result as an answer if the model wrote anything at all.

        A model that reasons spends so small a cap on thought. Nor does so short an answer show
        whether it reasons, so what is known about that stays.
        """
        has_only_reasoned = result.outcome is Outcome.EMPTY and result.is_cut_short
        if result.outcome is not Outcome.OK and not has_only_reasoned:
            return result
        record = self.health.record(model)
        return replace(
            result,
            outcome=Outcome.OK,
            has_reasoned=record.reasons,
            began_in_thought=record.begins_in_thought,
        )

    def _first_draft(self, attempt: Attempt) -> Draft:
        """Write the request for the attempt's model, using all that is known about that model."""
        model, request = attempt.model, attempt.request
        record = self.health.record(model)
        messages = [self._extras.without_foreign(m, model.provider.url) for m in request.messages]
        return Draft(
            msgspec.structs.replace(request, messages=messages),
            model,
            record.dialect,
            self.config.settings.max_output_tokens,
            record.reasons,
            attempt.offers_tools and not self._should_leave_tools_out(attempt),
        )

    def _should_leave_tools_out(self, attempt: Attempt) -> bool:
        """Return True if the tools are optional, and the model has rejected them lately."""
        if not attempt.request.tools_are_optional:
            return False
        return self._rejected_tools.get(_tools_key(attempt), 0) > asyncio.get_running_loop().time()

    async def _retry_with_fixes(
        self, attempt: Attempt, draft: Draft, on_output: Callable[[], object]
    ) -> tuple[Draft, Result | None]:
        """Send a draft, and fix and resend it while that may help. Return the last of each."""
        while True:
            stream = attempt.stream = Stream(on_output, draft.expected, draft.choices)
            attempt.estimated_tokens = draft.estimated_tokens
            result, cap = await self._send_metered(attempt, draft)
            if result:
                result = await self.contexts.reject_if_cut(draft, result)
            has_failed = not result or result.outcome is not Outcome.OK
            stream.is_discarded = has_failed and not stream.is_shown
            if not result or stream.is_shown:
                return draft, result
            fixed = draft.fixed(result, cap)
            if not fixed:
                return draft, result
            log.debug("%s: %s. Fixing that.", attempt.model.id, result.detail)
            draft = fixed

    async def _send_metered(self, attempt: Attempt, draft: Draft) -> tuple[Result | None, int]:
        """Send a draft within the budget and limits. Return its result and its output cap.

        There is no result if the call was preempted, or was not sent because something
        changed while it waited.
        """
        call, stream, model = attempt.call, attempt.stream, attempt.model
        overrun = self.health.record(model).longest_overrun
        size = CallSize.of_chat(draft, overrun)

        def may_send() -> bool:
            is_size_right = self.health.record(model).longest_overrun == overrun
            return is_size_right and self._may_send(attempt)

        metered: MeteredCall | None = None
        result = None
        try:
            async with self.metering.metered(call, size, attempt.reservation, may_send) as metered:
                body = msgspec.json.encode(draft.body(metered.cap))
                stream.may_go_on = metered.may_go_on
                sent_at = asyncio.get_running_loop().time()
                try:
                    result = await self._send_with_deadline(call, body, stream, attempt.reservation)
                    attempt.seconds = asyncio.get_running_loop().time() - sent_at
                finally:
                    metered.bill_chat(result, stream)
        except NotSentError as refusal:
            return refusal.result, 0
        finally:
            if metered:
                self.probation.record_end(metered, result, was_on_it=attempt.is_on_probation)
        if result:
            self.health.learn_overrun(model, metered.overrun(result, stream))
            result = replace(result, tokens=result.tokens or metered.guess_tokens(result, stream))
        return result, metered.cap

    async def _send_with_deadline(
        self, call: Call, body: bytes, stream: Stream, reservation: Reservation
    ) -> Result | None:
        """Make the HTTP request under the time-out. Return None if the call was preempted."""
        settings = self.config.settings
        self.traffic.record_sent(call)
        deadline = call.deadline = Deadline(settings.request_timeout_seconds)
        try:
            # httpx's own time-outs are for each read, so keep-alive comments would outlast them.
            async with deadline.enforced():
                result = await self.client.connect().complete(
                    call.model.provider, body, stream, reservation
                )
        except TimeoutError:
            if call.is_preempted and not stream.is_shown:  # That is not the model's fault.
                return None
            result = deadline.result()
            if stream.finish_reason:
                result = read_completion(stream.as_completion(), stream.expected)
        finally:
            call.deadline = None
        is_overloaded = result.outcome is Outcome.SERVER_ERROR and result.status in _OVERLOADED
        if is_overloaded and call.in_flight_before >= FIRST_LIMIT:
            # The provider is not down. It has only been sent more than it can take.
            result = replace(result, outcome=Outcome.RATE_LIMITED)
        if result.outcome in (Outcome.OK, Outcome.EMPTY):
            self.traffic.record_output(call)
        self.traffic.record_end(call, result, settings)
        return result

    def _learn_from(self, attempt: Attempt, result: Result, burst: int) -> None:
        """Record a result in the model's figures and health, the chooser and the tool extras."""
        model = attempt.model
        # A health check's answer is too short to show how long a question takes.
        seconds = None if attempt.request.is_health_check else attempt.seconds
        count_call(self.ledger, model.id, result.fault, seconds)
        self._extras.record(result, model.provider.url)
        is_crowded = self.traffic.is_crowded(attempt.call)
        self.health.learn_from(model, result, burst, is_crowded=is_crowded)
        if self.health.is_current(model):
            self.chooser.record_result(model, is_down=result.outcome in OUTAGES)
            # A model may reject a health check for its small cap alone.
            is_rejected = result.outcome in (Outcome.BAD_REQUEST, Outcome.EMPTY)
            if is_rejected and not attempt.request.is_health_check:
                asker = None if attempt.request.is_test else attempt.reservation.asker
                self.health.record_rejection(model, result, asker)

    def _remember_fixes(self, attempt: Attempt, first: Draft, last: Draft) -> None:
        """Keep the fixes that led to an answer, and report it if the tools were left out."""
        model = attempt.model
        if last.dialect != first.dialect:
            self.health.learn_dialect(model, last.dialect)
            changes = "; ".join(last.dialect.lessons())
            log.info("The bridge now adjusts its requests to suit %s: %s.", model.id, changes)
        if first.has_tools and not last.has_tools:
            until = asyncio.get_running_loop().time() + _WITHOUT_TOOLS_SECONDS
            self._rejected_tools[_tools_key(attempt)] = until
            detail = _(
                "This model does not support tools, such as actions. If you need them, give a "
                "model that supports tools a better priority"
            )
            self.health.report(model, "TOOLS_DROPPED", _("answers without tools"), detail)
        elif not attempt.offers_tools:
            detail = _("No model could use the tools for this request")
            self.health.report(model, "TOOLS_DROPPED", _("answered without tools"), detail)


def _without_tool_calls(result: Result) -> Result:
    """Drop the tool calls of a model that was offered no tools. With no text, it has failed."""
    if not result.text:
        return Result(
            Outcome.EMPTY, _("The model tried to use a tool, but this request has no tools")
        )
    return replace(result, tool_calls=(), reasoning="")


def _tools_key(attempt: Attempt) -> tuple[str, int]:
    """Return a key for the model and its tools, so one plugin's odd schema affects no other."""
    return attempt.model.id, hash(msgspec.json.encode(attempt.request.tools))
