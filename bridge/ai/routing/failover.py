"""Sees one request through: the next model when one fails, a second beside one that is silent,
and a wait when none can be tried just now."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Callable

from bridge.ai.messages import Completion, Request, Tokens
from bridge.ai.outcomes import LIMITS, REJECTIONS, Outcome, Result
from bridge.ai.progress import Stage
from bridge.ai.routing.attempts import Attempt, Attempts
from bridge.ai.routing.audience import Audience
from bridge.ai.routing.chooser import PROBE_SECONDS
from bridge.ai.routing.endpoint import Call
from bridge.ai.routing.health import ModelState
from bridge.ai.routing.verdict import why_not
from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.common.i18n import _, sentence
from bridge.common.tasks import Tasks
from bridge.config.keynames import Model
from bridge.ledger.ledger import Reservation

_LOOK_SECONDS = 0.1
_FIRST_PAUSE_SECONDS = 0.5
# Not a time-out: the wait for that was long enough.
_PASSING = {*LIMITS, Outcome.SERVER_ERROR, Outcome.UNREACHABLE}

_Running = dict[asyncio.Task[Result | LimitError | None], Attempt]


class Failover:
    def __init__(
        self,
        attempts: Attempts,
        tasks: Tasks,
        clock: Callable[[], float],
        request: Request,
        reservation: Reservation,
        audience: Audience,
        on_time_out: Callable[[], object],
    ) -> None:
        self._attempts, self._tasks, self._on_time_out = attempts, tasks, on_time_out
        self._config, self._health = attempts.config, attempts.health
        self._chooser, self._traffic = attempts.chooser, attempts.traffic
        self._request, self._reservation, self._audience = request, reservation, audience
        self._patience = 0 if request.is_test else self._config.settings.retry_wait_seconds
        self._turn, self._turn_by_clock = time.monotonic(), clock()
        self._running: _Running = {}
        self._cancelled: _Running = {}
        self._left_running: dict[Attempt, asyncio.Task[object]] = {}
        self._starts: Counter[str] = Counter()
        self._retry_at: dict[str, float] = {}
        self._without_tools: set[str] = set()
        self._tried: dict[str, Result] = {}

    @property
    def model_asked(self) -> str | None:
        """Return a model that has the request now, and is not known to be down."""
        calls = (attempt.call for attempt in self._running.values())
        models = (call.model for call in calls if call.sent_at)
        return next(
            (m.id for m in models if self._health.status(m).state is not ModelState.OUTAGE), None
        )

    async def answer(self) -> Completion:
        try:
            while True:
                if model := self._next_model():
                    self._start(model)
                if not self._running:
                    await self._wait_or_give_up()
                    continue
                done, _out = await asyncio.wait(
                    self._running, timeout=_LOOK_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done & self._running.keys():
                    if answer := self._judge(self._running.pop(task), task.result()):
                        self._drop_all_but(None)
                        return answer
        finally:
            self._audience.cancel_update()
            self._cancelled |= self._running
            for task in self._running:
                task.cancel()
            if self._cancelled:  # So that they are counted, and gone before the next request.
                await asyncio.wait(self._cancelled)

    def _candidates(self) -> list[Model]:
        request, models = self._request, self._config.chat_models
        return [model for model in models if request.failover or model.id in request.models]

    def _next_model(self) -> Model | None:
        models = self._candidates()
        if self._running:
            if not self._should_hedge():
                return None
            return self._choose([model for model in models if not self._starts[model.id]])
        return (
            self._choose([model for model in models if model.id not in self._tried])
            or self._choose([model for model in models if self._until_try(model) == 0])
            or self._choose_without_tools(models)
        )

    def _choose(self, models: list[Model]) -> Model | None:
        curve_factor = self._config.settings.penalty_curve_factor
        return self._chooser.choose(models, self._request.models, curve_factor)

    def _choose_without_tools(self, models: list[Model]) -> Model | None:
        """The last resort, for a model that botched a call: an answer beats none."""
        if not (self._request.tools and self._request.tools_are_optional):
            return None
        botched = {name for name, result in self._tried.items() if _blames_tools(result)}
        if model := self._choose([m for m in models if m.id in botched - self._without_tools]):
            self._without_tools.add(model.id)
        return model

    def _should_hedge(self) -> bool:
        if self._config.settings.max_concurrent_requests == 1:
            return False
        for attempt in self._running.values():
            is_barred = attempt.stream.is_shown or attempt.model.entry.hedge is False
            if is_barred or not self._traffic.is_late(attempt.call):
                return False
            if self._traffic.note_overdue(attempt.call):
                detail = _(
                    "It is taking much longer than usual. Any other model goes first for now"
                )
                self._attempts.report(attempt.model, "SILENT", _("silent"), detail)
        return True

    def _start(self, model: Model) -> None:
        offers_tools = model.id not in self._without_tools
        attempt = Attempt(Call(model), self._request, self._reservation, self._hear, offers_tools)
        self._starts[model.id] += 1
        for silent in self._running.values():
            silent.call.is_overtaken = True
        self._running[self._tasks.start(self._run(attempt))] = attempt
        self._audience.set_stage(Stage.ANSWERING)

    async def _run(self, attempt: Attempt) -> Result | LimitError | None:
        try:
            result = await self._attempts.run(attempt)
        except LimitError as error:  # The asker's to hear of, and no failure of the task.
            return error
        if result and result.outcome is Outcome.TIMED_OUT:
            self._on_time_out()
        return result

    def _hear(self, attempt: Attempt) -> None:
        if attempt in self._running.values():
            attempt.call.is_overtaken = False
            self._drop_all_but(attempt)
            begins_in_thought = self._health.may_begin_in_thought(attempt.model)
            self._audience.update_text_soon(attempt, begins_in_thought=begins_in_thought)
        elif task := self._left_running.get(attempt):
            task.cancel()

    def _drop_all_but(self, kept: Attempt | None) -> None:
        for task, attempt in [*self._running.items()]:
            if attempt is kept:
                continue
            del self._running[task]
            if attempt.call.is_overdue:
                # Only its first word, or its time-out, will tell its pace and what it cost.
                self._left_running[attempt] = task
            else:
                task.cancel()
                self._cancelled[task] = attempt

    def _judge(self, attempt: Attempt, result: Result | LimitError | None) -> Completion | None:
        """Return the answer, or raise if no other model is to be asked."""
        name = attempt.model.id
        if isinstance(result, LimitError):
            raise result
        if result is None:
            return None
        self._audience.cancel_update()
        tokens = result.tokens or Tokens()
        if result.outcome is Outcome.OK:
            calls, is_cut = result.tool_calls, result.is_cut_short
            return Completion(result.text, name, calls, tokens, is_cut, reasoning=result.reasoning)
        self._tried[name] = result
        if result.outcome is Outcome.REFUSED:
            raise _final(AiErrorKind.REFUSED, name, result)
        # What a model says ahead of a tool call is not its answer, so another model can still
        # give that. A gateway client, though, has one stream, which cannot start again.
        if attempt.stream.is_shown and not (
            result.has_bad_call and self._request.tools_are_optional
        ):
            text = attempt.stream.text(begins_in_thought=False).rstrip()
            return Completion(text, name, (), tokens, is_cut_short=True)
        if len(self._rejecters()) > 1 and not self._may_drop_tools(result):
            raise _final(AiErrorKind.BAD_REQUEST, name, result)
        pause = _FIRST_PAUSE_SECONDS * 2 ** (self._starts[name] - 1)
        self._retry_at[name] = time.monotonic() + min(pause, PROBE_SECONDS)
        return None

    def _rejecters(self) -> set[str]:
        """Return the providers that have found fault with the request itself."""
        rejected = {name for name, r in self._tried.items() if r.outcome is Outcome.BAD_REQUEST}
        return {model.provider.url for model in self._candidates() if model.id in rejected}

    def _may_drop_tools(self, result: Result) -> bool:
        return (
            self._request.tools_are_optional and not self._without_tools and _blames_tools(result)
        )

    def _until_try(self, model: Model) -> float:
        """Return the seconds until it is worth trying, which is endless if that is too late."""
        now, status, last = time.monotonic(), self._health.status(model), self._tried.get(model.id)
        seconds, patience = status.seconds_left, self._patience
        if status.state is ModelState.DISABLED or (last and last.outcome not in _PASSING):
            return math.inf
        if status.state is ModelState.OUTAGE and not last and self._chooser.is_being_probed(model):
            seconds = _LOOK_SECONDS  # Another's try may be about to show that it is back.
        elif status.state is ModelState.OUTAGE:
            seconds = min(seconds, self._chooser.until_probe())
            if self._health.record(model).down_since < self._turn_by_clock - patience:
                patience = 0 if last else min(patience, PROBE_SECONDS)  # That is no blip.
        seconds = max(seconds, self._retry_at.get(model.id, now) - now)
        return seconds if now + seconds < self._turn + patience else math.inf

    async def _wait_or_give_up(self) -> None:
        models = self._candidates()
        if (seconds := min(map(self._until_try, models), default=math.inf)) == math.inf:
            raise why_not({model.id: self._health.status(model) for model in models}, self._tried)
        self._audience.set_stage(Stage.WAITING_FOR_MODEL)
        await asyncio.sleep(min(seconds, _LOOK_SECONDS))  # Another's success may end it sooner.


def _final(kind: AiErrorKind, model: str, result: Result) -> AiError:
    return AiError(kind, sentence(f"{model}: {result.detail}"), model=model, outcome=result.fault)


def _blames_tools(result: Result) -> bool:
    names_tools = bool(re.search(r"(?i)tool|function", result.complaint))
    return result.has_bad_call or (result.outcome in REJECTIONS and names_tools)
