"""The entry point for AI requests, which wires the rest of the package together."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from bridge.ai.billing.metering import Metering
from bridge.ai.billing.prices import Prices
from bridge.ai.embeddings import Embeddings
from bridge.ai.gate import Gate
from bridge.ai.messages import Completion, Request
from bridge.ai.progress import Progress, Stage
from bridge.ai.providers.client import LazyClient
from bridge.ai.providers.hub import is_hub
from bridge.ai.providers.listings import Listings
from bridge.ai.routing.attempts import AttemptRunner
from bridge.ai.routing.audience import Audience
from bridge.ai.routing.chooser import Chooser
from bridge.ai.routing.contexts import Contexts
from bridge.ai.routing.failover import Failover, Routing
from bridge.ai.routing.failure_reasons import FailureReasons
from bridge.ai.routing.health import Health
from bridge.ai.routing.model_warnings import ModelWarnings
from bridge.ai.routing.probation import Probation
from bridge.ai.routing.queue import RequestQueue, lane_of
from bridge.ai.routing.traffic import Traffic
from bridge.ai.stats import ANSWERED, RequestEnded, Stats
from bridge.common.errors import AiError, AiErrorKind, BridgeError, LimitError
from bridge.common.i18n import _, speaking
from bridge.common.tasks import Tasks
from bridge.config.files import Config
from bridge.config.keynames import Model
from bridge.events import ConfigChanged, EventBus
from bridge.ledger.ledger import Ledger, Reservation
from bridge.ledger.records import Asker, Limit
from bridge.state.database import State
from bridge.state.error_log import ErrorLog
from bridge.text.spans import dollars

if TYPE_CHECKING:
    from bridge.ai.providers.http import HttpClient

log = logging.getLogger(__name__)

_PRICE_CHECK_SECONDS = 60
_FINISHING_SECONDS = 5  # Docker kills a program that has not stopped after ten.


class _JobKey(NamedTuple):
    """What two requests must have in common to share one answer."""

    request: bytes
    player_uuid: str
    """Empty if any players may share it."""


@dataclass
class _Job:
    """One request, and everyone who waits for its answer."""

    reservation: Reservation
    """The reservation of the first asker, who pays."""
    audience: Audience
    key: _JobKey
    task: asyncio.Task[Completion] = field(init=False)
    failover: Failover | None = None
    """None while the request is in the queue."""


class Ai:
    """Answers requests with the configured models, within every limit and budget."""

    def __init__(
        self,
        config: Config,
        state: State,
        ledger: Ledger,
        errors: ErrorLog,
        events: EventBus,
        clock: Callable[[], float] = time.time,
        random: Random | None = None,
        client: LazyClient | None = None,
    ) -> None:
        self._config = config
        self._events = events
        self._clock = clock
        self._client = client = client or LazyClient(clock)
        self._tasks = Tasks()
        self._finishing = Tasks()
        self._jobs: dict[_JobKey, _Job] = {}
        self._prices_checked_at = 0.0
        self._has_stopped = False
        self.errors = errors
        self.ledger = ledger
        self.gate = Gate(state, clock)
        self.stats = Stats()
        self.queue = RequestQueue(
            lambda: min(config.settings.max_concurrent_requests, traffic.width)
        )
        traffic: Traffic = Traffic(on_widened=self.queue.admit)
        self.listings = Listings(client, clock)
        self.prices = Prices(state, clock, self.listings)
        self.health = health = Health(config, state, ledger, self.prices, errors, events, clock)
        self._warnings = ModelWarnings(config, health, self.prices)
        self._reasons = reasons = FailureReasons(config, health, self._warnings)
        metering = Metering(ledger, self.prices)
        self.probation = Probation(config, ledger, self.prices, health, clock)
        self.embeddings = Embeddings(
            config,
            client,
            ledger,
            self.prices,
            metering,
            health,
            self.probation,
            self.gate,
            reasons,
        )
        self._contexts = Contexts(client, health, errors, events)
        chooser = Chooser(health, traffic, clock, random or Random())
        runner = AttemptRunner(
            config,
            client,
            metering,
            health,
            chooser,
            traffic,
            self._contexts,
            self.probation,
            ledger,
        )
        self.routing = Routing(
            config, clock, self.queue, health, traffic, chooser, runner, reasons, self._tasks
        )
        events.on(ConfigChanged, lambda _event: runner.forget_rejected_tools())
        events.on(ConfigChanged, lambda _event: self.queue.admit())
        self._report_calls_cut_off()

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
        few of the reservation's tokens are left, or the player is at a limit on the hub.
        """
        guard = self.gate.guard(reservation.asker.player_uuid)
        async with contextlib.nullcontext() if despite_pause else guard:
            loop = asyncio.get_running_loop()
            started_at = loop.time()
            outcome = ""
            is_tool_round = False
            try:
                answer = await self._ask_within_limits(
                    request, reservation, progress or Progress(), limits
                )
                outcome = ANSWERED
                is_tool_round = _is_tool_round(request, answer)
            except AiError as error:
                is_at_limit = isinstance(error.__cause__, LimitError)
                if not (is_at_limit or error.kind is AiErrorKind.MUTED):
                    outcome = error.kind
                raise
            finally:
                seconds = loop.time() - started_at
                if is_tool_round:
                    self.stats.add_tool_round(reservation, seconds)
                elif outcome and not request.is_test:  # A health check is nobody's question.
                    self.stats.add(reservation, outcome, seconds)
                only_models = None if request.failover or request.is_test else request.models
                all_limits = [*reservation.limits, *limits]
                self._events.emit(RequestEnded(outcome, all_limits, only_models))
        return answer

    def outage(self, seconds: float, models: Sequence[Model] | None = None) -> str | None:
        """Return why no model, or none of these, is likely to answer within this many seconds."""
        return self._reasons.outage(self._config.chat_models if models is None else models, seconds)

    async def look_up_prices(self) -> None:
        """Look up every configured model's price that is missing or old."""
        await self.prices.look_up(self._config.models.values())

    def warnings(self, models: Sequence[Model] | None = None) -> list[str]:
        """Return what an admin should fix about any model, or about these.

        There is one warning for each kind of problem, and it names all the models that have it.
        """
        return self._warnings.about(self._warnings.enabled_models() if models is None else models)

    def advice_for(self, models: Sequence[Model]) -> list[str]:
        """Return only the warnings that explain why one of these models cannot answer."""
        return self._warnings.advice_for(models)

    def warm_up(self) -> None:
        """Set up the HTTP client and the prices, so that the first asker need not wait for them."""
        for provider in self._config.providers.values():
            try:
                self.connect().pool_for(provider)
            except ValueError as error:
                log.warning(
                    "The bridge cannot connect to the provider of %s. %s.", provider.name, error
                )
        self._refresh_prices_in_background()

    def connect(self) -> "HttpClient":
        """Return the shared HTTP client. The first call creates it, which takes a moment."""
        return self._client.connect()

    def stop(self) -> None:
        """Fail the requests in progress, and any that come later."""
        self._has_stopped = True
        for job in self._jobs.values():
            job.task.cancel()

    async def close(self) -> None:
        """Stop, wait until every call has ended, and close the connections.

        Billed calls get a moment to finish, since one that is cut off is charged its worst case.
        """
        self.stop()
        await asyncio.gather(*(job.task for job in self._jobs.values()), return_exceptions=True)
        await self._finishing.finish(_FINISHING_SECONDS)
        await self._tasks.cancel()
        await self._finishing.cancel()
        await self._client.aclose()

    def _report_calls_cut_off(self) -> None:
        """Tell admins what the calls that were in flight at a kill have been charged."""
        for key_name, usd in self.ledger.cut_off_by_kill.items():
            message = _(
                "The bridge stopped suddenly while requests were in progress. They count as {usd}, "
                "the most that they could have cost. The real bill is probably lower",
                usd=dollars(usd),
            )
            self.errors.add("ai", "INTERRUPTED", key_name, message)
            log.warning("%s: %s.", key_name, message)

    def _refresh_prices_in_background(self) -> None:
        """Start a price look-up, at most once a minute. Only a call that needs a price waits."""

        async def refresh() -> None:
            models = self._warnings.enabled_models()
            before = self._warnings.about_prices(models)
            await self.look_up_prices()
            for warning in self._warnings.about_prices(models):
                if warning not in before:
                    log.warning("%s", warning)

        if abs(self._clock() - self._prices_checked_at) > _PRICE_CHECK_SECONDS:
            self._prices_checked_at = self._clock()
            self._tasks.start(refresh())

    async def _ask_within_limits(
        self,
        request: Request,
        reservation: Reservation,
        progress: Progress,
        limits: Sequence[Limit],
    ) -> Completion:
        """Count a request under `limits` and get its answer. An outage is refunded."""
        try:
            receipt = self.ledger.spend(limits)
        except LimitError as error:
            raise AiError.for_limit(error) from error
        try:
            answer = await self._start_or_join_job(request, reservation, progress)
        except BaseException as error:
            if isinstance(error, AiError) and error.model:
                self.ledger.settle(reservation, error.model)
            # If the asker gave up while a model was at work, the reservation is settled by now.
            elif isinstance(error, BridgeError) or not self.ledger.is_settled(reservation):
                self.ledger.refund(receipt)
                # An asker who gives up between two tool rounds must still wait for the cooldown.
                if isinstance(error, BridgeError) or not (reservation.charges or progress.text):
                    self.ledger.refund(reservation)
            raise
        # After a tool round the question is not answered yet, and may still meet an outage.
        if not _is_tool_round(request, answer):
            self.ledger.settle(reservation, answer.model)
        return answer

    async def _start_or_join_job(
        self, request: Request, reservation: Reservation, progress: Progress
    ) -> Completion:
        """Return the answer from a new job, or from an identical request that is in progress."""
        key = self._job_key(request, reservation.asker)
        while not self._has_stopped:
            job = self._jobs.get(key)
            is_shared = job is not None and not job.task.done()
            if job is None or not is_shared:
                job = self._jobs[key] = _Job(reservation, Audience(self._contexts), key)
                # The job's failures are kept for admins, so they are in the server's language.
                with speaking(None):
                    job.task = asyncio.create_task(self._run_job(job))
            await self._wait_for_job(job, reservation, progress)
            if job.task.cancelled():
                break
            # If the first asker was out of tokens, the others start again with their own.
            if not (is_shared and isinstance(job.task.exception(), LimitError)):
                return msgspec.structs.replace(job.task.result(), is_shared=is_shared)
        message = _("The bridge is stopping. Ask again once it is back.")
        raise AiError(AiErrorKind.ALL_FAILED, message)

    def _job_key(self, request: Request, asker: Asker) -> _JobKey:
        """Return the key under which identical requests are joined.

        A hub must judge each player, so with one, it is left to the hub to join their requests.
        """
        models = self._config.chat_models
        has_hub = any(model.entry.enabled and is_hub(model.provider) for model in models)
        return _JobKey(request.encode(), asker.player_uuid if has_hub else "")

    async def _wait_for_job(self, job: _Job, reservation: Reservation, progress: Progress) -> None:
        """Wait until a job ends. The last asker to give up cancels it."""
        job.audience.join(progress)
        try:
            await asyncio.wait([job.task])  # Unlike `await job.task`, this never cancels the job.
        except asyncio.CancelledError:
            is_stopped_by_admin = self.gate.refusal(reservation.asker.player_uuid)
            model = job.failover.model_at_work if job.failover else None
            if model and not is_stopped_by_admin:
                self.ledger.settle(reservation, model)
            raise
        finally:
            job.audience.members.remove(progress)
            if not job.audience.members:
                job.task.cancel()  # This does nothing if the job is done.
                if self._jobs.get(job.key) is job:
                    del self._jobs[job.key]

    async def _run_job(self, job: _Job) -> Completion:
        """Wait for a turn in the queue, and then try models until one answers."""
        lane, encoded = lane_of(job.reservation.asker), job.key.request
        self._refresh_prices_in_background()
        await self.queue.acquire(lane, len(encoded))
        try:
            job.audience.set_stage(Stage.ANSWERING)
            # It is decoded afresh, since the caller may have changed its lists during the wait.
            request = msgspec.json.decode(encoded, type=Request)
            job.failover = Failover(self.routing, request, job.reservation, job.audience)
            return await job.failover.answer()
        finally:
            if job.failover and job.failover.finishing:
                self._finishing.start(self._release_after(job.failover, lane))
            else:
                self.queue.release(lane)

    async def _release_after(self, failover: Failover, lane: str) -> None:
        """End a request's turn in the queue once the calls that outlived it have ended."""
        await asyncio.wait(failover.finishing)
        self.queue.release(lane)


def _is_tool_round(request: Request, answer: Completion) -> bool:
    """Return True if the bridge will run the answer's tool calls, and then ask again.

    A gateway client runs its own tools, which are not optional. Each of its requests stands alone.
    """
    return bool(answer.tool_calls) and request.tools_are_optional
