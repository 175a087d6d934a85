"""Gets each chat message to its reader, though the server or the reader is away for a while."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bridge.common.errors import RconError, RconLostError, ReplyError
from bridge.common.player import Player
from bridge.common.tasks import Tasks, report, wait_for_event
from bridge.minecraft import components, server_commands
from bridge.minecraft.command_runner import CommandRunner
from bridge.minecraft.outbox_file import ChatMessage, OutboxFile
from bridge.minecraft.roster import Roster
from bridge.text.spans import Span

KEEP_SECONDS = 600
MAX_KEPT_LENGTH = 4_000_000

_HEAD_BYTES = len(server_commands.tellraw_by_uuid("0" * 36, "").text.rstrip())
_SELECTABLE_NAME = re.compile(r"[A-Za-z0-9_.]{1,16}")


@dataclass
class _Queue:
    """One for each reader: long answers stay whole, and a flood holds up no one else."""

    messages: dict[ChatMessage, asyncio.Event] = field(default_factory=dict)
    is_stuck: bool = False


class Outbox:
    def __init__(
        self,
        runner: CommandRunner,
        roster: Roster,
        path: Path,
        clock: Callable[[], float],
        trusts_names: Callable[[], bool],
        wait_for_server: Callable[[float], Awaitable[None]],
    ) -> None:
        """Unless it `trusts_names`, nothing waits for a player: another may come back."""
        self._runner, self._roster, self._wait_for_server = runner, roster, wait_for_server
        self._clock, self._trusts_names = clock, trusts_names
        self._queues: dict[Player | None, _Queue] = {}
        self._loaded: list[ChatMessage] = []
        self._senders = Tasks()
        self.file = OutboxFile(path, self._within_limits)

    async def send(
        self,
        reader: Player | None,
        spans: Iterable[Span],
        *,
        margin: Span | None = None,
        asker: Player | None = None,
        urgent: bool = False,
    ) -> None:
        """Return once it is in one player's chat, or everyone's, or else has to be kept."""
        parts = [*components.split(spans, _HEAD_BYTES, margin)]
        await self._add(ChatMessage(reader, asker, parts, self._clock(), urgent)).wait()

    def take_back(self, player: Player) -> None:
        """Drop what is still to be shown to them, or for them in public."""
        self._loaded = [kept for kept in self._loaded if player not in (kept.reader, kept.asker)]
        for queue in filter(None, map(self._queues.get, (player, None))):
            for message in [m for m in queue.messages if player in (m.reader, m.asker)]:
                self._remove(queue, message)

    def load(self) -> None:
        self._loaded = [
            kept for kept in self.file.load() if self._trusts_names() or not kept.reader
        ]

    def resume(self) -> None:
        """Go on with what was loaded."""
        while self._loaded:
            self._add(self._loaded.pop(0))
        self.file.save_soon()

    async def close(self) -> None:
        await self._senders.cancel()
        await self.file.save()

    def _add(self, message: ChatMessage) -> asyncio.Event:
        if (queue := self._queues.get(message.reader)) is None:
            queue = self._queues[message.reader] = _Queue()
            self._senders.start(self._send_all(message.reader, queue))
        is_settled = queue.messages[message] = asyncio.Event()
        if queue.is_stuck:
            is_settled.set()
            self.file.save_soon()
        return is_settled

    async def _send_all(self, reader: Player | None, queue: _Queue) -> None:
        while message := next(iter(queue.messages), None):
            with contextlib.suppress(RconError):  # The game says what is wrong.
                if await self._is_done_with(queue, message):
                    queue.is_stuck = False
                    self._remove(queue, message)
                    continue
            self._keep(queue)
            await self._wait_for_server(self._time_left(message))
            while reader and reader not in self._roster.online.values():
                if message not in queue.messages or (seconds := self._time_left(message)) <= 0:
                    break
                await wait_for_event(self._roster.refreshed, seconds)
        del self._queues[reader]

    async def _is_done_with(self, queue: _Queue, message: ChatMessage) -> bool:
        try:
            return self._time_left(message) <= 0 or await self._show(queue, message)
        except RconError:
            raise
        except Exception as error:  # One message must not stop all that come after it.
            report(error)
            return True

    async def _show(self, queue: _Queue, message: ChatMessage) -> bool:
        """Return False if it must wait for its reader."""
        reader, roster = message.reader, self._roster
        # A UUID that finds nobody gets the same reply as one that does.
        if message.is_in_doubt or (reader and not self._is_selectable(reader)):
            await roster.refresh()
        if reader and reader not in roster.online.values():
            message.is_in_doubt = False  # Whatever they were sent, they have not read it.
            return not self._trusts_names()
        was_there = message.asker and message.asker in (await roster.current()).values()
        message.sent, message.is_in_doubt = message.sent + message.is_in_doubt, False
        while message.sent < len(message.components) and message in queue.messages:
            command = self._command(reader, message.components[message.sent])
            try:
                is_reader_there = await self._runner.run(command, urgent=message.is_urgent)
            except RconLostError as error:
                message.is_in_doubt = error.has_likely_run
                raise
            except ReplyError:  # `status` shows it. Sent again, it would hold up all the rest.
                is_reader_there = True
            if reader and not is_reader_there:
                await roster.refresh()
                return not self._trusts_names()
            message.sent += 1
        # Asked again, since the log tells of a leave only a moment later.
        has_seen = was_there and message.asker in (await roster.refresh()).values()
        if message.asker and not has_seen and message in queue.messages:
            self._add(ChatMessage(message.asker, None, message.components, message.time))
        return True

    def _command(self, reader: Player | None, component: str) -> server_commands.Command[bool]:
        if reader is None:
            return server_commands.tellraw("@a", component)
        # A UUID finds nobody who is on the death screen. A name does, but in any letter case.
        if self._is_selectable(reader):
            return server_commands.tellraw(reader.name, component)
        return server_commands.tellraw_by_uuid(reader.uuid, component)

    def _is_selectable(self, player: Player) -> bool:
        name = player.name.lower()
        namesakes = [other for other in self._roster.online.values() if other.name.lower() == name]
        return namesakes == [player] and bool(_SELECTABLE_NAME.fullmatch(player.name))

    def _time_left(self, message: ChatMessage) -> float:
        return KEEP_SECONDS - abs(self._clock() - message.time)  # The clock may be set back.

    def _keep(self, queue: _Queue) -> None:
        if not queue.is_stuck:
            queue.is_stuck = True
            for is_settled in queue.messages.values():
                is_settled.set()
            self.file.save_soon()

    def _remove(self, queue: _Queue, message: ChatMessage) -> None:
        if is_settled := queue.messages.pop(message, None):
            is_settled.set()
        if self.file.exists:
            self.file.save_soon()

    def _within_limits(self) -> list[ChatMessage]:
        """Return all that is waiting, once the oldest have been dropped to make room."""
        waiting = [(m, queue) for queue in self._queues.values() for m in queue.messages]
        room = MAX_KEPT_LENGTH
        for message, queue in sorted(waiting, key=lambda pair: -pair[0].time):
            if (room := room - sum(map(len, message.components))) < 0 and queue.is_stuck:
                queue.messages.pop(message)
        loaded = [message for message in self._loaded if self._time_left(message) > 0]
        return loaded + [message for message, queue in waiting if message in queue.messages]
