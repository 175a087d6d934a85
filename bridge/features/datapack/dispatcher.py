"""Polls the world's queue, answers each request once, and resends a response until it arrives.

The world is the source of truth: a request is pending for as long as its ticket is in the queue.
So a bridge that restarts, and a world that is rolled back, need no special handling. A question
that a model was answering when the bridge was killed is asked again, and a `listen` starts again.
The command that runs a callback also removes its ticket, so a lost RCON reply cannot run it twice.
"""

import asyncio
import logging
import re
import time
from collections import Counter
from collections.abc import Awaitable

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
    ErrorCode,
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
"""Limit: How long a response waits for a player who has left. The callback then runs as the server,
with the error `PLAYER_LEFT`."""

_SECTION = "datapack answers"
_WRITE_KINDS = ("set", "add", "delete")
_READ_TRIES = 5
_DELIVERIES_PER_POLL = 32  # A backlog of responses must not delay the reading of new requests.
_OFFLINE_CACHE_SECONDS = 1
_PAUSE_AFTER_FAILURES_SECONDS = 1
_BUSY_SECONDS = 30  # Polling stays fast this long after a request, since another often follows.
_RECONNECT_SECONDS = 5
_FAST_POLL_SECONDS = 0.1
_WARNINGS_PER_MINUTE = 10
"""Limit: The number of different warnings about datapacks in one minute. Further warnings are not
shown."""
# Matches where an answer could pass for someone's chat: a leading symbol, and each later line.
_MAY_PASS_FOR_CHAT = re.compile(r"^(?=[^\w])|(?<=\n)")


class _Answered(msgspec.Struct, frozen=True):
    """A response that is waiting to be delivered.

    It is kept on disk, so that a restart neither pays for it nor writes to the store again.
    """

    response: Response
    callback: str


class Dispatcher:
    """The loop that reads datapacks' requests, has them handled, and delivers the responses."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._clock = host.clock
        self._mailbox = mailbox.Mailbox(host.game)
        self._tasks = Tasks()
        self._in_progress: dict[str, asyncio.Task[None] | None] = {}
        """The requests being handled. Only an `ask` has a task: store work is never cancelled."""
        self._answered = host.state.load(_SECTION, _Answered)
        self._waiting_since: dict[str, float] = {}
        """When each response began to wait for its player, by a clock that cannot be set."""
        self._failed_reads: Counter[str] = Counter()
        self._seen_offline_at: dict[str, float] = {}
        self._store_queue = StoreQueue(host, self._tasks, self._catch_errors, self._finish_job)
        self._listening = Listening(host)
        self._wake_up = asyncio.Event()
        self._busy_until = 0.0
        self._translated_for = (0, "")
        """The RCON connection and the language for which the pack's own message was stored."""
        self._warnings_since = 0.0
        self._recent_warnings: set[str] = set()

    async def run_while_installed(self) -> None:
        """Poll the queue until the library pack is removed from the world."""
        failures_in_a_row = 0
        try:
            while is_installed(self._host.game.properties.world):
                connections = self._host.game.rcon.connections
                try:
                    await self._poll()
                    failures_in_a_row = 0
                except (RconLostError, ReplyError) as error:
                    failures_in_a_row += 1
                    if failures_in_a_row > _READ_TRIES:
                        self._warn(f"The bridge cannot answer datapacks at the moment. {error}")
                        await asyncio.sleep(_PAUSE_AFTER_FAILURES_SECONDS)
                except RconError:
                    await self._wait_for_connection(connections)
                except BridgeError as error:
                    self._warn(str(error))
                is_busy = time.monotonic() < self._busy_until
                pause = _FAST_POLL_SECONDS if is_busy else self._host.folder.poll_seconds
                await wait_for_event(self._wake_up, pause)
        finally:
            await self._tasks.cancel()

    async def _poll(self) -> None:
        """Read the queue once, start the new requests, and deliver the responses that are ready."""
        tickets = await self._mailbox.read_tickets()
        if tickets:
            self._busy_until = time.monotonic() + _BUSY_SECONDS
        connection_and_language = self._host.game.rcon.connections, language()
        if self._translated_for != connection_and_language:
            await self._mailbox.translate_refusal()
            self._translated_for = connection_and_language
        self._forget_all_but({ticket.key for ticket in tickets})
        has_backlog = len(tickets) >= mailbox.VISIBLE_TICKETS
        if has_backlog and await self._mailbox.take_refused_flag():
            self._warn(
                "Datapacks sent over 4,000 requests at once, and the rest were refused. Change the "
                "datapack so that it sends fewer requests at a time."
            )
        for ticket in tickets:
            if ticket.key not in self._in_progress and ticket.key not in self._answered:
                await self._start_request(ticket)
        answered = [ticket for ticket in tickets if ticket.key in self._answered]
        await self._deliver_some(answered, has_backlog=has_backlog)

    def _forget_all_but(self, pending: set[str]) -> None:
        """Cancel and forget each request whose ticket has left the queue.

        Such a request was delivered, or undone by a crash of the server.
        """
        for key in self._in_progress.keys() - pending:
            if task := self._in_progress.pop(key):
                task.cancel()
        for key in self._answered.keys() - pending:
            del self._answered[key]
            self._waiting_since.pop(key, None)
            self._host.state.delete(_SECTION, key)
        for key in self._failed_reads.keys() - pending:
            del self._failed_reads[key]

    async def _start_request(self, ticket: Ticket) -> None:
        """Read a ticket's request and start handling it. An unreadable one gets an error."""
        callback = ""
        try:
            callback = await self._mailbox.read_callback(ticket)
            request = await self._mailbox.read_request(ticket)
        except RequestError as error:
            self._save_response(ticket, callback, self._report_failure(ticket, error))
        except (RconLostError, ReplyError):
            # A request too large for any reply looks the same, and must not block the rest.
            self._failed_reads[ticket.key] += 1
            if self._failed_reads[ticket.key] < _READ_TRIES:
                raise
            unreadable = RequestError(
                "The bridge could not read the request over RCON. Make the request smaller."
            )
            self._save_response(ticket, callback, self._report_failure(ticket, unreadable))
        else:
            job = Job(ticket, callback, request)
            self._in_progress[ticket.key] = None
            if ticket.kind == "ask":
                self._in_progress[ticket.key] = self._tasks.start(self._answer_ask(job))
            else:
                self._store_queue.add(job)

    async def _answer_ask(self, job: Job) -> None:
        """Handle an `ask` or a `listen`, and save its response."""
        if job.ticket.listens:
            work = self._listening.perform(job)
        else:
            work = ai_requests.perform(self._host, job)
        self._finish_job(job, await self._catch_errors(job, work))

    async def _catch_errors(self, job: Job, work: Awaitable[Response]) -> Response:
        """Await a job's work, and turn any exception into an error response."""
        try:
            return await work
        except (RequestError, AiError) as error:
            return self._report_failure(job.ticket, error)
        except Exception as error:  # An unanswered request would stay in the queue for ever.
            report(error)
            return failure(AiError(AiErrorKind.ALL_FAILED, str(error)))

    def _finish_job(self, job: Job, response: Response) -> None:
        """Save the response to a job that has been handled."""
        self._save_response(job.ticket, job.callback, response)

    def _report_failure(self, ticket: Ticket, error: RequestError | AiError) -> Response:
        """Log a request's error, and return the response for it in the player's language."""
        self._warn(f"A datapack's aidbwapi:{ticket.function} failed. {error.__cause__ or error}")
        with self._host.languages.speaking_to(ticket.player_uuid):
            return failure(error)

    def _save_response(self, ticket: Ticket, callback: str, response: Response) -> None:
        """Save a response for delivery, and wake the loop.

        A player's `ask` with no callback is shown to that player in chat.
        """
        if not callback and ticket.kind == "ask" and ticket.player:
            callback = mailbox.SHOW
            text = response.text
            if text:
                text = _MAY_PASS_FOR_CHAT.sub("[AiDb] ", safe_to_show(text))
            response = Response(response.data, text)
        answered = _Answered(response, callback or mailbox.IGNORE)
        self._answered[ticket.key] = answered
        self._host.state.put(_SECTION, ticket.key, answered)
        self._wake_up.set()

    async def _deliver_some(self, tickets: list[Ticket], *, has_backlog: bool) -> None:
        """Deliver up to _DELIVERIES_PER_POLL of these tickets' responses, in order.

        A response waits for a player who is offline, and becomes PLAYER_LEFT if it cannot wait.
        """
        now = self._clock()
        self._seen_offline_at = {
            player: since
            for player, since in self._seen_offline_at.items()
            if 0 <= now - since < _OFFLINE_CACHE_SECONDS
        }
        delivered = 0
        for ticket in tickets:
            answered = self._answered[ticket.key]
            response = answered.response
            player = _player_to_run_as(ticket, answered)
            if player and not await self._is_online(player):
                is_blocking_queue = has_backlog and ticket.kind != "ask"
                since = self._waiting_since.setdefault(ticket.key, time.monotonic())
                if time.monotonic() - since < PLAYER_WAIT_SECONDS and not is_blocking_queue:
                    continue
                response = _as_player_left(ticket, response)
                player = ""
            if not delivered and not await self._mailbox.has_function(mailbox.DELIVER):
                raise BridgeError(
                    "The library datapack is not loaded. Run {reload}, or /datapack enable if the "
                    "datapack was disabled.",
                    reload=self._host.game.kind.reload_command,
                )
            try:
                await self._mailbox.deliver(ticket, response, answered.callback, player)
            except RequestError as error:
                self._save_response(ticket, answered.callback, self._report_failure(ticket, error))
                return  # The error must be delivered before later responses, to keep the order.
            delivered += 1
            if delivered == _DELIVERIES_PER_POLL:
                break
        if delivered > 1:
            self._wake_up.set()

    async def _is_online(self, player: str) -> bool:
        """Ask the server whether a player is online, unless they were just seen to be offline."""
        if player not in self._seen_offline_at and not await self._mailbox.is_online(player):
            self._seen_offline_at[player] = self._clock()
        return player not in self._seen_offline_at

    async def _wait_for_connection(self, connections: int) -> None:
        """Ask for a new RCON connection, and wait a few seconds for it.

        The game service logs what is wrong, and reconnects at a pace that does not fill the log.
        """
        self._host.game.connect_soon()
        for _ in range(round(_RECONNECT_SECONDS / _FAST_POLL_SECONDS)):
            if self._host.game.rcon.connections != connections:
                return
            await asyncio.sleep(_FAST_POLL_SECONDS)

    def _warn(self, problem: str) -> None:
        """Log a warning, but each at most once a minute and only a few in all.

        A pack can make the same mistake twenty times a second.
        """
        if abs(self._clock() - self._warnings_since) >= 60:
            self._warnings_since = self._clock()
            self._recent_warnings.clear()
        is_new = problem not in self._recent_warnings
        if is_new and len(self._recent_warnings) < _WARNINGS_PER_MINUTE:
            self._recent_warnings.add(problem)
            log.warning("%s", safe_to_show(problem))


def _player_to_run_as(ticket: Ticket, answered: _Answered) -> str:
    """Return the UUID of the player that the callback needs, or an empty string for nobody."""
    has_left = answered.response.data.get("error") == ErrorCode.PLAYER_LEFT
    if answered.callback == mailbox.IGNORE or has_left:
        return ""
    return ticket.player_uuid


def _as_player_left(ticket: Ticket, response: Response) -> Response:
    """Return PLAYER_LEFT in place of a response, with `done` if its write was made."""
    data = player_left().data
    if ticket.kind in _WRITE_KINDS and response.data["ok"]:
        data = data | {"done": True}
    return Response(data)
