"""The one way in for AI requests."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING

import msgspec

from bridge.ai.chooser import Chooser
from bridge.ai.failover import Failover, Send
from bridge.ai.health import Health
from bridge.ai.messages import Answer, Request
from bridge.ai.outcomes import Result
from bridge.ai.queue import RequestQueue
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import AiError, AiErrorKind
from bridge.common.i18n import _
from bridge.common.state import State
from bridge.config.files import Config
from bridge.config.keynames import Provider
from bridge.events import ConfigChanged, EventBus
from bridge.ledger.ledger import Ledger, Reservation

if TYPE_CHECKING:
    from bridge.ai.provider import HttpClient

OnTurn = Callable[[], object]


@dataclass
class _Job:
    """One request, and all who wait for its answer."""

    task: asyncio.Task[Answer] = field(init=False)
    callers: int = 0
    turn: asyncio.Future[None] = field(default_factory=asyncio.Future)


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
        self.health = Health(state, ledger, clock)
        self.queue = RequestQueue(lambda: config.settings.max_concurrent_requests)
        chooser, send = Chooser(self.health, clock, random or Random()), send or self._send
        self.failover = Failover(config, self.health, chooser, ledger, errors, events, send)
        self._jobs: dict[bytes, _Job] = {}
        self._has_stopped = False
        self._http: HttpClient | None = None
        events.on(ConfigChanged, lambda _event: self.queue.admit())

    async def ask(
        self, request: Request, reservation: Reservation, on_turn: OnTurn | None = None
    ) -> Answer:
        """Queue the request, settle what it cost, and return its answer or raise AiError.

        `on_turn` is called when its wait in the queue ends.
        """
        asker = reservation.asker
        try:
            answer = await self._share(request, asker.player_uuid or asker.source, on_turn)
        except AiError as error:
            if error.model:
                self.ledger.settle(reservation, error.model, 0)
            raise
        tokens = 0 if answer.is_shared else answer.tokens.total
        self.ledger.settle(reservation, answer.model, tokens)
        return answer

    def connect(self) -> "HttpClient":
        """Make the HTTP client. It takes a moment, which most shell commands can save."""
        if self._http is None:
            from bridge.ai.provider import HttpClient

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
        if self._http:
            await self._http.aclose()

    async def _share(self, request: Request, lane: str, on_turn: OnTurn | None) -> Answer:
        if self._has_stopped:
            raise _stopped()
        identity = request.encode()
        job = self._jobs.get(identity)
        is_shared = job is not None
        if job is None:
            job = self._jobs[identity] = _Job()
            job.task = asyncio.create_task(self._run(job, identity, lane))
        if on_turn:
            job.turn.add_done_callback(lambda _turn: on_turn())
        job.callers += 1
        try:
            await asyncio.wait([job.task])  # So that one caller's giving up does not cancel it.
        finally:
            job.callers -= 1
            if not job.callers:
                del self._jobs[identity]
                job.task.cancel()  # Does nothing if it is done; else nobody wants it any more.
        if job.task.cancelled():
            raise _stopped()
        answer = job.task.result()
        return msgspec.structs.replace(answer, is_shared=True) if is_shared else answer

    async def _run(self, job: _Job, identity: bytes, lane: str) -> Answer:
        await self.queue.acquire(lane, len(identity))
        try:
            job.turn.set_result(None)
            # Decoded afresh, since the caller may have changed its lists during the wait.
            return await self.failover.answer(msgspec.json.decode(identity, type=Request))
        finally:
            self.queue.release()

    async def _send(self, provider: Provider, body: bytes, seconds: float) -> Result:
        return await self.connect().complete(provider, body, seconds)


def _stopped() -> AiError:
    return AiError(AiErrorKind.ALL_FAILED, _("The bridge is stopping. Ask again once it is back."))
