"""The one way in for AI requests."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import TYPE_CHECKING

import msgspec

from bridge.ai.billing.prices import Prices
from bridge.ai.embeddings import Embeddings
from bridge.ai.gate import Gate
from bridge.ai.messages import Completion, Request
from bridge.ai.outcomes import Result
from bridge.ai.progress import Progress, Stage
from bridge.ai.replies.stream import Stream
from bridge.ai.routing.attempts import Attempts
from bridge.ai.routing.audience import Audience
from bridge.ai.routing.caller import Caller, Send
from bridge.ai.routing.chooser import Chooser
from bridge.ai.routing.contexts import Contexts
from bridge.ai.routing.failover import Failover
from bridge.ai.routing.health import Health
from bridge.ai.routing.queue import RequestQueue
from bridge.ai.routing.traffic import Traffic
from bridge.ai.routing.verdict import outage
from bridge.ai.stats import ANSWERED, RequestEnded, Stats
from bridge.common.errors import AiError, AiErrorKind, BridgeError, LimitError
from bridge.common.i18n import _, sentence, speaking
from bridge.common.tasks import Tasks
from bridge.config.files import Config
from bridge.config.keynames import Model, Provider
from bridge.events import ConfigChanged, EventBus
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Limit
from bridge.state.database import State
from bridge.state.error_log import ErrorLog

if TYPE_CHECKING:
    from bridge.ai.providers.http import HttpClient

log = logging.getLogger(__name__)

_RENEW_SECONDS = 60


@dataclass
class _Job:
    """One request, and all who wait for its answer."""

    reservation: Reservation
    """Of the first to ask, who pays."""
    audience: Audience = field(default_factory=Audience)
    task: asyncio.Task[Completion] = field(init=False)
    failover: Failover | None = None


class Ai:
    def __init__(
        self,
        config: Config,
        state: State,
        ledger: Ledger,
        errors: ErrorLog,
        events: EventBus,
        clock: Callable[[], float] = time.time,
        random: Random | None = None,
        send: Send | None = None,
    ) -> None:
        self.errors = errors
        self.ledger = ledger
        self.prices = Prices(state, clock, lambda provider: self.connect().list_models(provider))
        self.health = Health(state, ledger, self.prices, clock)
        self.queue = RequestQueue(lambda: config.settings.max_concurrent_requests)
        self.gate, self.stats = Gate(state, clock), Stats()
        traffic = Traffic()
        chooser = Chooser(self.health, traffic, clock, random or Random())
        caller = Caller(config, ledger, self.prices, traffic, send or self._send)
        self._contexts = Contexts(self.health, lambda model: self.connect().ollama_context(model))
        self.attempts = Attempts(
            config, self.health, chooser, traffic, caller, self._contexts, errors, events
        )
        self.embeddings = Embeddings(
            config, ledger, self.prices, self.health, self.gate, self.attempts.report, self.connect
        )
        self._config, self._events, self._clock = config, events, clock
        self._calls = Tasks()
        self._renewed_at = 0.0
        self._jobs: dict[bytes, _Job] = {}
        self._has_stopped = False
        self._http: HttpClient | None = None
        events.on(ConfigChanged, lambda _event: self.queue.admit())

    async def ask(
        self,
        request: Request,
        reservation: Reservation,
        progress: Progress | None = None,
        limits: Sequence[Limit] = (),
        *,
        despite_pause: bool = False,
    ) -> Completion:
        """Queue the request, count it, and return its answer or raise AiError.

        It counts once under `limits`, unless an outage is why it fails. Raises LimitError if too
        few of the reservation's tokens are left.
        """
        gate = self.gate.passing(reservation.asker.player_uuid)
        async with contextlib.nullcontext() if despite_pause else gate:
            started, outcome = time.monotonic(), ""
            try:
                answer = await self._count(request, reservation, progress or Progress(), limits)
                outcome = ANSWERED
            except AiError as error:
                outcome = "" if isinstance(error.__cause__, LimitError) else error.kind
                raise
            finally:
                if outcome and not request.is_test:  # A health check is nobody's question.
                    self.stats.add(outcome, time.monotonic() - started)
                held_to = None if request.failover or request.is_test else request.models
                self._events.emit(RequestEnded(outcome, [*reservation.limits, *limits], held_to))
        return answer

    def outage(self, patience: float, models: Sequence[Model] | None = None) -> str | None:
        """Say why no model, or none of these, is likely to answer within this many seconds."""
        models = self._config.chat_models if models is None else models
        return outage({model.id: self.health.outlook(model) for model in models}, patience)

    async def look_up_prices(self) -> None:
        await self.prices.look_up(self._config.models.values())

    def warnings(self) -> list[str]:
        in_use = [model for model in self._config.models.values() if model.entry.enabled]
        spent = dict.fromkeys(m.provider.name for m in in_use if self.health.has_run_out(m))
        problems = [*map(self.prices.problem, in_use), *map(self._contexts.warning, in_use)]
        return [sentence(problem) for problem in problems if problem] + [
            _("The monthly budget of {name} is spent. See dbwapi ai usage.", name=name)
            for name in spent
        ]

    def warm_up(self) -> None:
        """Do now what the first player to ask would have to wait for."""
        for provider in self._config.providers.values():
            try:
                self.connect().pool_for(provider)
            except ValueError as error:
                log.warning("%s cannot be reached. %s.", provider.name, error)
        self._renew_prices()

    def connect(self) -> "HttpClient":
        """Make the HTTP client. It takes a moment, which most shell commands can save."""
        if self._http is None:
            from bridge.ai.providers.http import HttpClient

            self._http = HttpClient()
        return self._http

    def stop(self) -> None:
        """Fail the requests that are out, and any that come later."""
        self._has_stopped = True
        for job in self._jobs.values():
            job.task.cancel()

    async def close(self) -> None:
        self.stop()
        await asyncio.gather(*(job.task for job in self._jobs.values()), return_exceptions=True)
        await self._calls.cancel()
        if self._http:
            await self._http.aclose()

    def _renew_prices(self) -> None:
        """In the background: only a call that needs a price waits for it."""

        async def renew() -> None:
            before = self.warnings()
            await self.look_up_prices()
            for warning in self.warnings():
                if warning not in before:
                    log.warning("%s", warning)

        if abs(self._clock() - self._renewed_at) > _RENEW_SECONDS:
            self._renewed_at = self._clock()
            self._calls.start(renew())

    async def _count(
        self,
        request: Request,
        reservation: Reservation,
        progress: Progress,
        limits: Sequence[Limit],
    ) -> Completion:
        try:
            receipt = self.ledger.spend(limits)
        except LimitError as error:
            raise AiError(AiErrorKind.RATE_LIMITED, str(error), error.retry_after) from error
        try:
            answer = await self._share(request, reservation, progress)
        except BaseException as error:
            if isinstance(error, AiError) and error.model:
                self.ledger.settle(reservation, error.model)
            # One who gives up while a model is at work on it has been settled by now.
            elif isinstance(error, BridgeError) or not self.ledger.is_settled(reservation):
                self.ledger.refund(receipt)
                self.ledger.refund(reservation)
            raise
        # A conversation's question is not answered yet, and may still meet an outage.
        if not (answer.tool_calls and request.tools_are_optional):
            self.ledger.settle(reservation, answer.model)
        return answer

    async def _share(
        self, request: Request, reservation: Reservation, progress: Progress
    ) -> Completion:
        identity = request.encode()
        while not self._has_stopped:
            job = self._jobs.get(identity)
            is_shared = job is not None and not job.task.done()
            if job is None or not is_shared:
                job = self._jobs[identity] = _Job(reservation)
                with speaking(None):  # What it finds wrong is kept, for admins.
                    job.task = asyncio.create_task(self._run(job, identity))
            await self._attend(job, identity, reservation, progress)
            if job.task.cancelled():
                break
            # That the first to ask is out of tokens says nothing of the others.
            if not (is_shared and isinstance(job.task.exception(), LimitError)):
                return msgspec.structs.replace(job.task.result(), is_shared=is_shared)
        raise _stopped()

    async def _attend(
        self, job: _Job, identity: bytes, reservation: Reservation, progress: Progress
    ) -> None:
        job.audience.join(progress)
        try:
            await asyncio.wait([job.task])  # So that one caller's giving up does not cancel it.
        except asyncio.CancelledError:
            is_stopped = self.gate.refusal(reservation.asker.player_uuid)
            if job.failover and (model := job.failover.model_asked) and not is_stopped:
                self.ledger.settle(reservation, model)
            raise
        finally:
            job.audience.members.remove(progress)
            if not job.audience.members:
                job.task.cancel()  # Does nothing if it is done; else nobody wants it any more.
                if self._jobs.get(identity) is job:
                    del self._jobs[identity]

    async def _run(self, job: _Job, identity: bytes) -> Completion:
        lane = job.reservation.asker.player_uuid or job.reservation.asker.source
        self._renew_prices()
        await self.queue.acquire(lane, len(identity))
        try:
            job.audience.set_stage(Stage.ANSWERING)
            # Decoded afresh, since the caller may have changed its lists during the wait.
            request = msgspec.json.decode(identity, type=Request)
            job.failover = Failover(
                self.attempts,
                self._calls,
                self._clock,
                request,
                job.reservation,
                job.audience,
                partial(self.queue.note_time_out, lane),
            )
            return await job.failover.answer()
        finally:
            self.queue.release(lane)

    async def _send(self, provider: Provider, body: bytes, stream: Stream) -> Result:
        return await self.connect().complete(provider, body, stream)


def _stopped() -> AiError:
    return AiError(AiErrorKind.ALL_FAILED, _("The bridge is stopping. Ask again once it is back."))
