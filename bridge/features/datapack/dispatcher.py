"""Polls the world's queue, has each request answered once, and sends the answer until it is taken.

The world is the record of what is owed: a request is pending for as long as its ticket is there.
So a bridge that restarts, and a world that is rolled back, need no special handling.
"""

import asyncio
import logging
import re
import time
from collections import Counter
from collections.abc import Awaitable
from functools import partial

import msgspec

from bridge.common.errors import (
    AiError,
    AiErrorKind,
    BridgeError,
    RconError,
    RconLostError,
    ReplyError,
)
from bridge.common.i18n import language
from bridge.common.tasks import Tasks, report, wait_for_event
from bridge.features.datapack import ai_requests, mailbox
from bridge.features.datapack.install import is_installed
from bridge.features.datapack.listening import Listening
from bridge.features.datapack.messages import (
    PLAYER_LEFT,
    Job,
    RequestError,
    Response,
    Ticket,
    failure,
    player_left,
)
from bridge.features.datapack.store_queue import StoreQueue
from bridge.host import Host
from bridge.text.spans import safe_to_show

log = logging.getLogger(__name__)

PLAYER_WAIT_SECONDS = 600

_SECTION = "datapack answers"
_WRITES = ("set", "add", "delete")
_READ_TRIES = 5
_DELIVERIES_A_ROUND = 32  # So that a backlog of answers does not delay picking up.
_ABSENCE_SECONDS = 1
_TROUBLE_SECONDS = 1
_BUSY_SECONDS = 30  # One request is often followed by another.
_RECONNECT_SECONDS, _LOOK_SECONDS = 5, 0.1
_WARNINGS_A_MINUTE = 10
_MAY_PASS_FOR_CHAT = re.compile(r"^(?=[^\w])|(?<=\n)")


class _Answered(msgspec.Struct, frozen=True):
    """Kept on disk until it is delivered, so a restart neither pays nor writes a second time."""

    response: Response
    callback: str
    time: float


class Dispatcher:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._clock = host.clock
        self._mailbox = mailbox.Mailbox(host.game)
        self._tasks = Tasks()
        self._working: dict[str, asyncio.Task[None] | None] = {}
        """A question has a task, to be cancelled. What the store has been asked is done anyway."""
        self._answered = host.state.load(_SECTION, _Answered)
        self._failed_reads: Counter[str] = Counter()
        self._absent_since: dict[str, float] = {}
        self._store_queue = StoreQueue(host, self._tasks, self._catch, self._finish)
        self._listening = Listening(host)
        self._has_news = asyncio.Event()
        self._busy_until = 0.0
        self._translated_for = (0, "")
        self._warned: tuple[float, set[str]] = (0, set())

    async def run_while_installed(self) -> None:
        losses = 0
        try:
            while is_installed(self._host.game.properties.world):
                connections = self._host.game.rcon.connections
                try:
                    await self._round()
                    losses = 0
                except (RconLostError, ReplyError) as error:
                    losses += 1
                    if losses > _READ_TRIES:
                        self._warn(f"Datapacks are not being answered. {error}")
                        await asyncio.sleep(_TROUBLE_SECONDS)
                except RconError:
                    await self._wait_for_connection(connections)
                except BridgeError as error:
                    self._warn(str(error))
                is_busy = time.monotonic() < self._busy_until
                pause = _LOOK_SECONDS if is_busy else self._host.folder.poll_seconds
                await wait_for_event(self._has_news, pause)
        finally:
            await self._tasks.cancel()

    async def _round(self) -> None:
        if tickets := await self._mailbox.tickets():
            self._busy_until = time.monotonic() + _BUSY_SECONDS
        if self._translated_for != (now := (self._host.game.rcon.connections, language())):
            await self._mailbox.translate_refusal()
            self._translated_for = now
        self._forget_all_but({ticket.key for ticket in tickets})
        has_backlog = len(tickets) >= mailbox.FULL_WINDOW
        if has_backlog and await self._mailbox.has_refused():
            self._warn("Datapacks sent over 4,000 requests at once, and the rest were refused.")
        for ticket in tickets:
            if ticket.key not in self._working and ticket.key not in self._answered:
                await self._pick_up(ticket)
        answered = [ticket for ticket in tickets if ticket.key in self._answered]
        await self._deliver_some(answered, has_backlog=has_backlog)

    def _forget_all_but(self, pending: set[str]) -> None:
        """The others were handled, or undone by a crash."""
        for key in self._working.keys() - pending:
            if question := self._working.pop(key):
                question.cancel()
        for key in self._answered.keys() - pending:
            del self._answered[key]
            self._host.state.delete(_SECTION, key)
        for key in self._failed_reads.keys() - pending:
            del self._failed_reads[key]

    async def _pick_up(self, ticket: Ticket) -> None:
        callback = ""
        try:
            callback = await self._mailbox.callback(ticket)
            request = await self._mailbox.request(ticket)
        except RequestError as error:
            self._keep(ticket, callback, self._failure(ticket, error))
        except (RconLostError, ReplyError):
            # A request too large for any reply looks the same, and must not block the rest.
            self._failed_reads[ticket.key] += 1
            if self._failed_reads[ticket.key] < _READ_TRIES:
                raise
            unreadable = RequestError("The request could not be read over RCON. Make it smaller.")
            self._keep(ticket, callback, self._failure(ticket, unreadable))
        else:
            job = Job(ticket, callback, request)
            self._working[ticket.key] = None
            if ticket.kind == "ask":
                self._working[ticket.key] = self._tasks.start(self._ask(job))
            else:
                self._store_queue.add(job)

    async def _ask(self, job: Job) -> None:
        perform = (
            self._listening.perform
            if job.ticket.listens
            else partial(ai_requests.perform, self._host)
        )
        self._finish(job, await self._catch(job, perform(job)))

    async def _catch(self, job: Job, work: Awaitable[Response]) -> Response:
        try:
            return await work
        except (RequestError, AiError) as error:
            return self._failure(job.ticket, error)
        except Exception as error:  # Unanswered, it would hold its place in the queue for ever.
            report(error)
            return failure(AiError(AiErrorKind.ALL_FAILED, str(error)))

    def _finish(self, job: Job, response: Response) -> None:
        self._keep(job.ticket, job.callback, response)

    def _failure(self, ticket: Ticket, error: RequestError | AiError) -> Response:
        self._warn(f"A datapack's aidbwapi:{ticket.function} failed. {error.__cause__ or error}")
        with self._host.languages.speaking_to(ticket.player_uuid):
            return failure(error)

    def _keep(self, ticket: Ticket, callback: str, response: Response) -> None:
        if not callback and ticket.kind == "ask" and ticket.player:
            callback = mailbox.SHOW
            text = response.text and _MAY_PASS_FOR_CHAT.sub("[AiDb] ", safe_to_show(response.text))
            response = Response(response.data, text)
        answered = _Answered(response, callback or mailbox.IGNORE, self._clock())
        self._answered[ticket.key] = answered
        self._host.state.put(_SECTION, ticket.key, answered)
        self._has_news.set()

    async def _deliver_some(self, tickets: list[Ticket], *, has_backlog: bool) -> None:
        now = self._clock()
        self._absent_since = {
            player: since
            for player, since in self._absent_since.items()
            if 0 <= now - since < _ABSENCE_SECONDS
        }
        delivered = 0
        for ticket in tickets:
            answered = self._answered[ticket.key]
            response = answered.response
            has_nobody = (
                answered.callback == mailbox.IGNORE or response.data.get("error") == PLAYER_LEFT
            )
            player = "" if has_nobody else ticket.player_uuid
            if player and not await self._is_online(player):
                is_in_the_way = has_backlog and ticket.kind != "ask"
                if abs(now - answered.time) < PLAYER_WAIT_SECONDS and not is_in_the_way:
                    continue
                is_done = ticket.kind in _WRITES and response.data["ok"]
                response, player = (
                    Response(player_left().data | ({"done": True} if is_done else {})),
                    "",
                )
            if not delivered and not await self._mailbox.has_function(mailbox.DELIVER):
                raise BridgeError(
                    "The library datapack is not loaded. Enable it, or run {reload}.",
                    reload=self._host.game.kind.reload_command,
                )
            try:
                await self._mailbox.deliver(ticket, response, answered.callback, player)
            except RequestError as error:
                self._keep(ticket, answered.callback, self._failure(ticket, error))
                return  # Its error goes first, to keep the order.
            delivered += 1
            if delivered == _DELIVERIES_A_ROUND:
                break
        if delivered > 1:
            self._has_news.set()

    async def _is_online(self, player: str) -> bool:
        if player not in self._absent_since and not await self._mailbox.is_online(player):
            self._absent_since[player] = self._clock()
        return player not in self._absent_since

    async def _wait_for_connection(self, connections: int) -> None:
        """The game says what is wrong, and reconnects at a pace that does not fill the log."""
        self._host.game.connect_soon()
        for _ in range(round(_RECONNECT_SECONDS / _LOOK_SECONDS)):
            if self._host.game.rcon.connections != connections:
                return
            await asyncio.sleep(_LOOK_SECONDS)

    def _warn(self, problem: str) -> None:
        """A pack can make the same mistake twenty times a second."""
        if abs(self._clock() - self._warned[0]) >= 60:
            self._warned = self._clock(), set()
        said = self._warned[1]
        if problem not in said and len(said) < _WARNINGS_A_MINUTE:
            said.add(problem)
            log.warning("%s", safe_to_show(problem))
