"""Delivers chat messages, and keeps them for a while if the server or the reader is away.

A message whose RCON reply timed out counts as shown if its reader is still online afterwards. After
any other lost reply it is sent again: a line that is shown twice does less harm than an answer that
never comes.
"""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic
from weakref import WeakKeyDictionary

from bridge.common.errors import RconError, RconLostError, ReplyError
from bridge.common.player import Player
from bridge.common.tasks import Tasks, report, wait_for_event
from bridge.minecraft import components, server_commands
from bridge.minecraft.command_runner import CommandRunner
from bridge.minecraft.outbox_file import ChatMessage, OutboxFile
from bridge.minecraft.roster import Roster
from bridge.text.spans import Span

KEEP_SECONDS = 600
"""Limit: How long a question or an answer waits for a server that is down, or for a player who has
left. It is dropped."""
MAX_KEPT_LENGTH = 4_000_000
"""Limit: The total length of the chat messages that wait for the server or for a player. The oldest
are dropped."""

_CLOCK_POLL_SECONDS = 2
_PLAIN_HEAD = server_commands.tellraw_by_uuid("0" * 36, "").text.rstrip()
_HEAD_BYTES = len(server_commands.with_namespace(_PLAIN_HEAD, is_paper=True))
_SELECTABLE_NAME = re.compile(r"[A-Za-z0-9_.]{1,16}")


@dataclass
class _Queue:
    """One reader's messages, each with an event that is set when `send` may return.

    With a queue for each reader, long answers stay whole, and a flood holds up no one else.
    """

    messages: dict[ChatMessage, asyncio.Event] = field(default_factory=dict)
    is_stuck: bool = False


class Outbox:
    """Sends chat messages in order, and retries those that cannot be shown yet."""

    def __init__(
        self,
        runner: CommandRunner,
        roster: Roster,
        path: Path,
        clock: Callable[[], float],
        trusts_names: Callable[[], bool],
        wait_for_server: Callable[[float], Awaitable[None]],
        reads_old_keys: Callable[[], Awaitable[bool]],
    ) -> None:
        """Create an empty outbox.

        Unless `trusts_names` returns True, no message waits for a player who has left: someone else
        may join under that name.
        """
        self._runner = runner
        self._roster = roster
        self._wait_for_server = wait_for_server
        self._reads_old_keys = reads_old_keys
        self._clock = clock
        self._trusts_names = trusts_names
        self._queues: dict[Player | None, _Queue] = {}
        self._loaded: list[ChatMessage] = []
        self._deadlines = WeakKeyDictionary[ChatMessage, float]()
        """When each queued message expires, by a clock that cannot be set."""
        self._senders = Tasks()
        self.file = OutboxFile(path, self._trim_and_list_waiting)

    async def send(
        self,
        reader: Player | None,
        spans: Iterable[Span],
        *,
        margin: Span | None = None,
        asker: Player | None = None,
        urgent: bool = False,
    ) -> None:
        """Send a message to one player, or to everyone if `reader` is None.

        This returns once the message is shown, or once it has to be kept for later.
        """
        parts = [*components.split(spans, _HEAD_BYTES, margin)]
        await self._add(ChatMessage(reader, asker, parts, self._clock(), urgent)).wait()

    def take_back(self, player: Player) -> None:
        """Drop the waiting messages for a player, and the public answers to their questions."""
        self._loaded = [kept for kept in self._loaded if player not in (kept.reader, kept.asker)]
        for reader in (player, None):
            if queue := self._queues.get(reader):
                for message in [m for m in queue.messages if player in (m.reader, m.asker)]:
                    self._remove(queue, message)

    def load(self) -> None:
        """Read the messages that the last run left waiting, without sending them yet."""
        self._loaded = [
            kept for kept in self.file.load() if self._trusts_names() or not kept.reader
        ]

    def resume(self) -> None:
        """Start sending the messages that `load` read."""
        self._queue_loaded()
        self._senders.start(self._drop_expired_later())

    async def close(self) -> None:
        """Stop sending, and save the messages that are still waiting."""
        await self._senders.cancel()
        await self.file.save()

    def _queue_loaded(self) -> None:
        """Queue the loaded messages that have not expired."""
        for message in [*self._loaded]:
            if self._clock() - message.time < KEEP_SECONDS:
                self._loaded.remove(message)
                self._add(message)

    async def _drop_expired_later(self) -> None:
        """Drop the loaded messages that seem expired, after giving a fast clock time to be set."""
        deadline = monotonic() + KEEP_SECONDS
        while self._loaded and monotonic() < deadline:
            await asyncio.sleep(_CLOCK_POLL_SECONDS)
            self._queue_loaded()
        self._loaded = []
        self.file.save_soon()

    def _add(self, message: ChatMessage) -> asyncio.Event:
        """Queue a message, and return an event that is set once it is shown or has to wait."""
        age = max(0, self._clock() - message.time)
        self._deadlines.setdefault(message, monotonic() + KEEP_SECONDS - age)
        queue = self._queues.get(message.reader)
        if queue is None:
            queue = self._queues[message.reader] = _Queue()
            self._senders.start(self._send_all(message.reader, queue))
        is_settled = queue.messages[message] = asyncio.Event()
        if queue.is_stuck:
            is_settled.set()
            self.file.save_soon()
        return is_settled

    async def _send_all(self, reader: Player | None, queue: _Queue) -> None:
        """Deliver one reader's messages in order, waiting for the server or the reader."""
        while message := next(iter(queue.messages), None):
            with contextlib.suppress(RconError):  # `Game` reports the problem.
                if await self._try_to_deliver(queue, message):
                    queue.is_stuck = False
                    self._remove(queue, message)
                    continue
            self._mark_stuck(queue)
            await self._wait_for_server(self._time_left(message))
            while reader and reader not in self._roster.online.values():
                seconds = self._time_left(message)
                if message not in queue.messages or seconds <= 0:
                    break
                await wait_for_event(self._roster.refreshed, seconds)
        del self._queues[reader]

    async def _try_to_deliver(self, queue: _Queue, message: ChatMessage) -> bool:
        """Show a message unless it has expired. Return False if it must wait for its reader."""
        try:
            return self._time_left(message) <= 0 or await self._show(queue, message)
        except RconError:
            raise
        except Exception as error:  # One message must not stop all that come after it.
            report(error)
            return True

    async def _show(self, queue: _Queue, message: ChatMessage) -> bool:
        """Send a message's remaining components. Return False if it must wait for its reader."""
        reader = message.reader
        roster = self._roster
        # A UUID that finds nobody gets the same reply as one that does.
        if message.is_in_doubt or (reader and not self._is_selectable(reader)):
            await roster.refresh()
        if reader and reader not in roster.online.values():
            message.is_in_doubt = False  # Whatever they were sent, they have not read it.
            return not self._trusts_names()
        was_there = message.asker and message.asker in (await roster.current()).values()
        if message.is_in_doubt:  # The component probably arrived, so do not repeat it.
            message.sent += 1
            message.is_in_doubt = False
        while message.sent < len(message.components) and message in queue.messages:
            is_reader_there = await self._send_next(message)
            if reader and not is_reader_there:
                await roster.refresh()
                return not self._trusts_names()
            message.sent += 1
        # Ask the server again, since the log reports a leave only a moment later.
        has_seen = was_there and message.asker in (await roster.refresh()).values()
        if message.asker and not has_seen and message in queue.messages:
            repeat = ChatMessage(message.asker, None, message.components, message.time)
            self._deadlines[repeat] = self._deadlines[message]
            self._add(repeat)
        return True

    async def _send_next(self, message: ChatMessage) -> bool:
        """Send a message's next component, and return whether its reader was there.

        One item that the server lacks fails the whole command. The component then loses its items'
        tooltips, and is sent once more.
        """
        component = message.components[message.sent]
        is_old = components.has_events(component) and await self._reads_old_keys()
        command = self._command(
            message.reader, components.with_old_keys(component) if is_old else component
        )
        run = partial(self._runner.run, urgent=message.is_urgent)
        try:
            if not components.has_item_tooltips(component):
                return await run(command)
            is_reader_there = await run(server_commands.refusable(command))
        except RconLostError as error:
            message.is_in_doubt = error.has_likely_run
            raise
        except ReplyError:  # `status` shows it. Sent again, it would hold up all the rest.
            return True
        if is_reader_there is None:
            message.components[message.sent] = components.without_item_tooltips(component)
            return await self._send_next(message)
        return is_reader_there

    def _command(self, reader: Player | None, component: str) -> server_commands.Command[bool]:
        """Return the `tellraw` command that shows one component to the reader."""
        if reader is None:
            return server_commands.tellraw("@a", component)
        # A UUID finds nobody who is on the death screen. A name does, but in any letter case.
        if self._is_selectable(reader):
            return server_commands.tellraw(reader.name, component)
        return server_commands.tellraw_by_uuid(reader.uuid, component)

    def _is_selectable(self, player: Player) -> bool:
        """Return True if the player's name, used in a command, selects them and nobody else."""
        name = player.name.lower()
        namesakes = [other for other in self._roster.online.values() if other.name.lower() == name]
        return namesakes == [player] and bool(_SELECTABLE_NAME.fullmatch(player.name))

    def _time_left(self, message: ChatMessage) -> float:
        """Return the seconds until a message expires."""
        return self._deadlines[message] - monotonic()

    def _mark_stuck(self, queue: _Queue) -> None:
        """Mark a queue as unable to deliver for now, let its senders return, and save it."""
        if not queue.is_stuck:
            queue.is_stuck = True
            for is_settled in queue.messages.values():
                is_settled.set()
            self.file.save_soon()

    def _remove(self, queue: _Queue, message: ChatMessage) -> None:
        """Take a message off its queue, and let its sender return."""
        if is_settled := queue.messages.pop(message, None):
            is_settled.set()
        if self.file.exists:
            self.file.save_soon()

    def _trim_and_list_waiting(self) -> list[ChatMessage]:
        """Drop the oldest stuck messages that exceed the size limit, and return all the rest."""
        waiting = [(m, queue) for queue in self._queues.values() for m in queue.messages]
        room = MAX_KEPT_LENGTH
        for message, queue in sorted(waiting, key=lambda pair: -pair[0].time):
            room -= sum(map(len, message.components))
            if room < 0 and queue.is_stuck:
                queue.messages.pop(message)
        return self._loaded + [message for message, queue in waiting if message in queue.messages]
