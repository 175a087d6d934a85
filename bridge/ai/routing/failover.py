"""Tries models for one request until one of them answers.

It starts the next model when one fails, starts a second beside one that is silent (hedging), and
waits when no model can be tried just now.

A request waits if some model can be tried within `retryWaitSeconds` of its turn. A test never
waits. A request does not go back to a model that timed out on it, and gives only one try to a model
that has been down for longer than that wait.

A stream that breaks before any of it was shown goes to the next model. After that, the answer is
marked as cut off.
"""

import asyncio
import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bridge.ai.billing.metering import MINUTE_LIMIT_SECONDS
from bridge.ai.messages import Completion, Request, Tokens
from bridge.ai.outcomes import LIMITS, REJECTIONS, Outcome, Result
from bridge.ai.progress import Stage
from bridge.ai.providers.call import Call
from bridge.ai.routing.attempts import Attempt, AttemptRunner
from bridge.ai.routing.audience import Audience
from bridge.ai.routing.chooser import PROBE_SECONDS, Chooser
from bridge.ai.routing.failure_reasons import FailureReasons
from bridge.ai.routing.health import Health, ModelState, ModelStatus
from bridge.ai.routing.queue import RequestQueue, lane_of
from bridge.ai.routing.traffic import Traffic
from bridge.common.backoff import Backoff
from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.common.i18n import _, sentence
from bridge.common.tasks import Tasks
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.ledger.ledger import Reservation

LONGEST_WAIT_AFTER_BURST_SECONDS = 300
"""Limit: The extra time that a request waits when many requests at once have hit a provider's rate
limit. The request fails with `RATE_LIMITED`."""

_POLL_SECONDS = 0.1
"""How often a waiting request checks again. Model choice and limits have no timers to wake it."""
_FIRST_PAUSE_SECONDS = 0.5
# A time-out is not retried, because the asker has already waited long enough for that model.
_RETRYABLE = {*LIMITS, Outcome.SERVER_ERROR, Outcome.UNREACHABLE}

_AttemptTask = asyncio.Task[Result | LimitError | None]


@dataclass(frozen=True)
class Routing:
    """The services that the failovers of all requests share."""

    config: Config
    clock: Callable[[], float]
    queue: RequestQueue
    health: Health
    traffic: Traffic
    chooser: Chooser
    runner: AttemptRunner
    reasons: FailureReasons
    tasks: Tasks
    """Owns the attempts, some of which outlive their request."""


class Failover:
    """The search for an answer to one request, from the moment when it leaves the queue."""

    def __init__(
        self, routing: Routing, request: Request, reservation: Reservation, audience: Audience
    ) -> None:
        self._routing = routing
        self._config = routing.config
        self._health = routing.health
        self._request = request
        self._reservation = reservation
        self._audience = audience
        self._loop = asyncio.get_running_loop()
        self._patience = 0 if request.is_test else self._config.settings.retry_wait_seconds
        self._started_at = self._loop.time()
        self._started_by_wall_clock = routing.clock()
        self._running: dict[_AttemptTask, Attempt] = {}
        self._cancelled: list[_AttemptTask] = []
        self._left_running: dict[Attempt, _AttemptTask] = {}
        """The free, overdue attempts that lost a race, and run on until their first output."""
        self.finishing: list[_AttemptTask] = []
        """The billed attempts that were still in flight when the request ended with no answer."""
        # The rest is by model id.
        self._started: set[str] = set()
        self._failures: dict[str, Result] = {}
        self._backoffs: dict[str, Backoff] = defaultdict(
            lambda: Backoff(_FIRST_PAUSE_SECONDS, PROBE_SECONDS)
        )
        self._retry_at: dict[str, float] = {}
        self._without_tools: set[str] = set()

    @property
    def model_at_work(self) -> str | None:
        """The id of a model that has the request now and is not known to be down, if any."""
        for attempt in self._running.values():
            model = attempt.model
            is_sent = attempt.call.is_in_flight
            if is_sent and self._health.status(model).state is not ModelState.OUTAGE:
                return model.id
        return None

    async def answer(self) -> Completion:
        """Return the first answer. Raises AiError, or LimitError at a limit of the asker's."""
        try:
            while True:
                if model := self._next_model():
                    self._start(model)
                if not self._running:
                    await self._wait_or_give_up()
                    continue
                done, _pending = await asyncio.wait(
                    self._running, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done & self._running.keys():
                    if answer := self._handle_result(self._running.pop(task), task.result()):
                        self._drop_attempts(keep=None)
                        return answer
        finally:
            self._audience.cancel_update()
            for task, attempt in list(self._running.items()):
                self._abandon(task, attempt, may_run_on=attempt.call.is_billed)
                if attempt.call.is_billed:
                    self.finishing.append(task)
            if self._cancelled:  # They must be billed, and gone, before the next request starts.
                await asyncio.wait(self._cancelled)

    def _candidates(self) -> list[Model]:
        """Return the chat models that this request may use."""
        request, models = self._request, self._config.chat_models
        return [model for model in models if request.failover or model.id in request.models]

    def _next_model(self) -> Model | None:
        """Return the model to start now, if any: a hedge, an untried model, or one to retry."""
        models = self._candidates()
        if self._running:
            if not self._should_hedge():
                return None
            return self._choose([model for model in models if model.id not in self._started])
        return (
            self._choose([model for model in models if model.id not in self._failures])
            or self._choose([model for model in models if self._seconds_until_try(model) == 0])
            or self._choose_without_tools(models)
        )

    def _choose(self, models: list[Model]) -> Model | None:
        """Pick the best of these models for this request, if any can be tried."""
        curve_factor = self._config.settings.penalty_curve_factor
        return self._routing.chooser.choose(models, self._request.models, curve_factor)

    def _choose_without_tools(self, models: list[Model]) -> Model | None:
        """Pick a model that failed because of the tools, to ask it once more without them.

        This is the last resort: an answer without tools is better than none.
        """
        if not (self._request.tools and self._request.tools_are_optional):
            return None
        failed = {name for name, result in self._failures.items() if _blames_tools(result)}
        untried = failed - self._without_tools
        chosen = self._choose([model for model in models if model.id in untried])
        if chosen:
            self._without_tools.add(chosen.id)
        return chosen

    def _should_hedge(self) -> bool:
        """Return True if every running attempt is late, and report each newly silent model."""
        if self._config.settings.max_concurrent_requests == 1:
            return False
        traffic = self._routing.traffic
        for attempt in self._running.values():
            must_be_waited_for = attempt.stream.is_shown or attempt.model.entry.hedge is False
            if must_be_waited_for or not traffic.is_late(attempt.call):
                return False
            if traffic.mark_overdue(attempt.call):
                detail = _(
                    "The model is taking much longer than usual. For now, the bridge asks your "
                    "other models first"
                )
                self._health.report(attempt.model, "SILENT", _("slow to answer"), detail)
        return True

    def _start(self, model: Model) -> None:
        """Start an attempt in the background, which overtakes those that are running."""
        offers_tools = model.id not in self._without_tools
        status = self._health.status(model)
        attempt = Attempt(Call(model), self._request, self._reservation, status, offers_tools)
        self._started.add(model.id)
        for silent in self._running.values():
            silent.call.is_overtaken = True
        self._running[self._routing.tasks.start(self._run(attempt))] = attempt
        self._audience.set_stage(Stage.ANSWERING)

    async def _run(self, attempt: Attempt) -> Result | LimitError | None:
        """Run an attempt, and count a time-out against the asker's share of the queue."""
        try:
            result = await self._routing.runner.run(attempt, partial(self._on_output, attempt))
        except LimitError as error:  # It is for the asker, and must not be logged as a failed task.
            return error
        if result and result.outcome is Outcome.TIMED_OUT:
            self._routing.queue.record_time_out(lane_of(self._reservation.asker))
        return result

    def _on_output(self, attempt: Attempt) -> None:
        """Handle new output from a model. The first attempt to write wins the race."""
        self._routing.traffic.record_output(attempt.call)
        if attempt in self._running.values():
            attempt.call.is_overtaken = False
            self._drop_attempts(keep=attempt)
            begins_in_thought = self._health.may_begin_in_thought(attempt.model)
            self._audience.update_text_soon(attempt, begins_in_thought=begins_in_thought)
        elif task := self._left_running.get(attempt):
            task.cancel()

    def _drop_attempts(self, keep: Attempt | None) -> None:
        """Stop waiting for every attempt but one, because that one has won the race."""
        for task, attempt in list(self._running.items()):
            if attempt is keep:
                continue
            call = attempt.call
            self._abandon(task, attempt, may_run_on=call.is_billed or call.is_overdue)
            if call.is_overdue and not call.is_billed:
                # Only its first output, or its time-out, will show its latency.
                self._left_running[attempt] = task

    def _abandon(self, task: _AttemptTask, attempt: Attempt, *, may_run_on: bool) -> None:
        """Stop waiting for an attempt, and cancel it unless it may run on.

        A billed call should run to its end. Only that shows what it used, and one that is cancelled
        has to be charged its worst case.
        """
        del self._running[task]
        attempt.call.is_abandoned = True
        attempt.stream.is_discarded = not attempt.stream.is_shown
        if not may_run_on:
            task.cancel()
            self._cancelled.append(task)

    def _handle_result(
        self, attempt: Attempt, result: Result | LimitError | None
    ) -> Completion | None:
        """Return an attempt's answer, or None to try again. Raise if no other model should try."""
        if isinstance(result, LimitError):
            raise result
        if result is None:
            return None
        self._audience.cancel_update()
        if result.player_refusal:
            raise result.player_refusal
        model_id = attempt.model.id
        tokens = result.tokens or Tokens()
        if result.outcome is Outcome.OK:
            return Completion(
                result.text,
                model_id,
                result.tool_calls,
                tokens,
                result.is_cut_short,
                reasoning=result.reasoning,
            )
        self._failures[model_id] = result
        if result.outcome is Outcome.REFUSED:
            raise _final_error(AiErrorKind.REFUSED, model_id, result)
        # What a model says ahead of a tool call is not its answer, so another model can still
        # give that. A gateway client, though, has one stream, which cannot start again.
        may_start_again = result.has_bad_call and self._request.tools_are_optional
        if attempt.stream.is_shown and not may_start_again:
            text = attempt.stream.text(begins_in_thought=False).rstrip()
            return Completion(text, model_id, (), tokens, is_cut_short=True)
        if len(self._rejecting_urls()) > 1 and not self._may_drop_tools(result):
            raise _final_error(AiErrorKind.BAD_REQUEST, model_id, result)
        self._retry_at[model_id] = self._loop.time() + self._backoffs[model_id].next_wait()
        return None

    def _rejecting_urls(self) -> set[str]:
        """Return the addresses of the providers that have rejected the request as malformed."""
        rejected = {name for name, r in self._failures.items() if r.outcome is Outcome.BAD_REQUEST}
        return {model.provider.url for model in self._candidates() if model.id in rejected}

    def _may_drop_tools(self, result: Result) -> bool:
        """Return True if the tools caused this failure, and a try without them is still to come."""
        return (
            self._request.tools_are_optional and not self._without_tools and _blames_tools(result)
        )

    def _seconds_until_try(self, model: Model) -> float:
        """Return the seconds until a model is worth trying, or infinity if that is too late."""
        status, failure = self._health.status(model), self._failures.get(model.id)
        if status.state is ModelState.DISABLED or (failure and failure.outcome not in _RETRYABLE):
            return math.inf
        chooser = self._routing.chooser
        seconds, patience = status.seconds_left, self._patience
        if status.may_be_probed and not failure and chooser.is_being_probed(model):
            seconds = _POLL_SECONDS  # Another request may be about to show that the model is back.
        else:
            seconds = min(seconds, max(status.seconds_until_probe, chooser.seconds_until_probe()))
            down_since = self._health.record(model).down_since
            is_long = down_since < self._started_by_wall_clock - patience
            if status.state is ModelState.OUTAGE and is_long:  # The model gets only one try.
                patience = 0 if failure else min(patience, PROBE_SECONDS)
        now = self._loop.time()
        seconds = max(seconds, self._retry_at.get(model.id, now) - now)
        counted_from = self._patience_start(model, status) if patience else self._started_at
        return seconds if now + seconds < counted_from + patience else math.inf

    def _patience_start(self, model: Model, status: ModelStatus) -> float:
        """Return the time from which the wait for a model is counted.

        That is the request's turn, or later if a wide burst of ours has just met a rate limit that
        a slower queue might have kept to. The askers should not fail because of that.
        """
        failure = self._failures.get(model.id)
        if status.state is not ModelState.LIMITED and not (failure and failure.outcome in LIMITS):
            return self._started_at
        is_wait_named = status.seconds_until_probe == math.inf
        extra = LONGEST_WAIT_AFTER_BURST_SECONDS if is_wait_named else MINUTE_LIMIT_SECONDS
        return max(self._started_at, self._routing.traffic.last_widened_at(model) + extra)

    async def _wait_or_give_up(self) -> None:
        """Sleep a moment if some model can be tried in time, and raise AiError if none can."""
        models = self._candidates()
        seconds = min(map(self._seconds_until_try, models), default=math.inf)
        if seconds == math.inf:
            raise self._routing.reasons.no_answer(models, self._failures)
        self._audience.set_stage(Stage.WAITING_FOR_MODEL)
        # Another request's success may end the wait sooner.
        await asyncio.sleep(min(seconds, _POLL_SECONDS))


def _final_error(kind: AiErrorKind, model: str, result: Result) -> AiError:
    """Return the error for a failure after which no other model is asked."""
    return AiError(kind, sentence(f"{model}: {result.detail}"), model=model, outcome=result.fault)


def _blames_tools(result: Result) -> bool:
    """Return True for a broken tool call, or a rejection that mentions tools."""
    names_tools = bool(re.search(r"(?i)tool|function", result.complaint))
    return result.has_bad_call or (result.outcome in REJECTIONS and names_tools)
