"""Sends one request to one model, fixes what the model rejects, and learns from the result."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import msgspec
from cachetools import FIFOCache

from bridge.ai.billing.metering import CallSize, Metering, NotSentError
from bridge.ai.messages import Request
from bridge.ai.outcomes import OUTAGES, Outcome, Result
from bridge.ai.providers.call import Call, Deadline
from bridge.ai.providers.client import LazyClient
from bridge.ai.providers.draft import Draft
from bridge.ai.providers.extras import Extras
from bridge.ai.replies.completions import read_completion
from bridge.ai.replies.stream import Stream
from bridge.ai.routing.chooser import Chooser
from bridge.ai.routing.contexts import Contexts
from bridge.ai.routing.health import Health, ModelState
from bridge.ai.routing.traffic import Traffic
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.ledger.ledger import Reservation

log = logging.getLogger(__name__)

MAX_REJECTED_TOOL_SETS = 256

_WITHOUT_TOOLS_SECONDS = 3600


@dataclass(eq=False)
class Attempt:
    """One model's try at one request. It may be sent several times, with fixes in between."""

    call: Call
    request: Request
    reservation: Reservation
    offers_tools: bool = True
    stream: Stream = field(default_factory=Stream)
    """The reply to the latest draft."""
    estimated_tokens: int = 0
    """The size of the latest draft's prompt."""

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
        model = attempt.model
        state_when_chosen = self.health.status(model).state
        async with self.traffic.admit(attempt.call):
            if self.health.status(model).state not in (state_when_chosen, ModelState.READY):
                return None
            budget = await self.contexts.prompt_budget(model)
            burst = self.health.burst_number(model)
            first_draft = self._first_draft(attempt).fitted(budget)
            last_draft, result = await self._retry_with_fixes(attempt, first_draft, on_output)
            if result is None:
                return None
            if result.tool_calls and not last_draft.has_tools:
                result = _without_tool_calls(result)
            self._learn_from(attempt, result, burst)
            # Only an answer shows that the fixes were right.
            if result.outcome is Outcome.OK and self.health.is_current(model):
                self._remember_fixes(attempt, first_draft, last_draft)
            return result

    def forget_rejected_tools(self) -> None:
        """Offer every model all tools again."""
        self._rejected_tools.clear()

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
            stream = attempt.stream = Stream(on_output, draft.expected)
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

        There is no result if the call was preempted, or was not sent for a reason that the model's
        status gives.
        """
        call, stream, size = attempt.call, attempt.stream, CallSize.of_chat(draft)
        result = None
        try:
            async with self.metering.metered(
                call, size, attempt.reservation, waits_for_room=True
            ) as metered:
                body = msgspec.json.encode(draft.body(metered.cap))
                try:
                    result = await self._send_with_deadline(call, body, stream)
                finally:
                    metered.bill_chat(call, result, stream)
        except NotSentError as refusal:
            return refusal.result, 0
        if result and not result.tokens:
            result = replace(result, tokens=size.guess_tokens(result, stream))
        return result, metered.cap

    async def _send_with_deadline(self, call: Call, body: bytes, stream: Stream) -> Result | None:
        """Make the HTTP request under the time-out. Return None if the call was preempted."""
        settings = self.config.settings
        self.traffic.record_sent(call)
        deadline = call.deadline = Deadline(settings.request_timeout_seconds)
        try:
            # httpx's own time-outs are for each read, so keep-alive comments would outlast them.
            async with deadline.enforced():
                result = await self.client.connect().complete(call.model.provider, body, stream)
        except TimeoutError:
            if call.is_preempted and not stream.is_shown:  # That is not the model's fault.
                return None
            result = deadline.result()
            if stream.finish_reason:
                result = read_completion(stream.as_completion(), stream.expected)
        finally:
            call.deadline = None
        if result.outcome in (Outcome.OK, Outcome.EMPTY):
            self.traffic.record_output(call)
        self.traffic.record_end(call, result, settings)
        return result

    def _learn_from(self, attempt: Attempt, result: Result, burst: int) -> None:
        """Record a result in the model's health, the chooser and the tool-call extras."""
        model = attempt.model
        self._extras.record(result, model.provider.url)
        is_crowded = self.traffic.is_crowded(attempt.call)
        self.health.learn_from(model, result, burst, is_crowded=is_crowded)
        if self.health.is_current(model):
            self.chooser.record_result(model, is_down=result.outcome in OUTAGES)
            if result.outcome in (Outcome.BAD_REQUEST, Outcome.EMPTY):
                asker = None if attempt.request.is_test else attempt.reservation.asker
                self.health.record_rejection(model, result, asker)

    def _remember_fixes(self, attempt: Attempt, first: Draft, last: Draft) -> None:
        """Keep the fixes that led to an answer, and report it if the tools were left out."""
        model = attempt.model
        if last.dialect != first.dialect:
            self.health.learn_dialect(model, last.dialect)
            log.info("%s is asked its own way: %s.", model.id, "; ".join(last.dialect.lessons()))
        if first.has_tools and not last.has_tools:
            until = asyncio.get_running_loop().time() + _WITHOUT_TOOLS_SECONDS
            self._rejected_tools[_tools_key(attempt)] = until
            detail = _("It says that it takes none. Put a model that does before it")
            self.health.report(model, "TOOLS_DROPPED", _("answers without tools"), detail)
        elif not attempt.offers_tools:
            detail = _("No model could use them for this request")
            self.health.report(model, "TOOLS_DROPPED", _("answered without tools"), detail)


def _without_tool_calls(result: Result) -> Result:
    """Drop the tool calls of a model that was offered no tools. With no text, it has failed."""
    if not result.text:
        return Result(Outcome.EMPTY, _("It called a tool, though it was offered none"))
    return replace(result, tool_calls=(), reasoning="")


def _tools_key(attempt: Attempt) -> tuple[str, int]:
    """Return a key for the model and its tools, so one plugin's odd schema affects no other."""
    return attempt.model.id, hash(msgspec.json.encode(attempt.request.tools))
