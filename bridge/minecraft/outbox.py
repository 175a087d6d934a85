"""Gets each chat message to its reader, though the server or the reader is away for a while."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from bridge.common.errors import RconError, RconLostError
from bridge.common.files import cannot_write, write_atomic
from bridge.common.player import Player
from bridge.common.tasks import Tasks, wait_for_event
from bridge.common.text import Span
from bridge.minecraft import components
from bridge.minecraft.rcon import Rcon
from bridge.minecraft.roster import Roster

log = logging.getLogger(__name__)

KEEP_SECONDS = 600
MAX_KEPT_LENGTH = 4_000_000
PAUSE_SECONDS = 0.3

_BY_UUID = "execute as {} run tellraw @s"
_HEAD_BYTES = len(_BY_UUID.format("0" * 36))
_SELECTABLE_NAME = re.compile(r"[A-Za-z0-9_.]{1,16}")


class _Message(msgspec.Struct, eq=False):
    reader: Player | None
    """None for everyone."""
    asker: Player | None
    """Of a public answer. If they miss it, it becomes a message for them."""
    components: list[str]
    time: float
    is_urgent: bool = False
    sent: int = 0
    is_in_doubt: bool = False
    """The next component was sent, but its reply never came."""


@dataclass
class _Queue:
    """One for each reader: long answers stay whole, and a flood holds up no one else."""

    messages: dict[_Message, asyncio.Event] = field(default_factory=dict)
    is_stuck: bool = False


class Outbox:
    def __init__(
        self,
        rcon: Rcon,
        roster: Roster,
        path: Path,
        clock: Callable[[], float],
        trusts_names: Callable[[], bool],
    ) -> None:
        """Unless it `trusts_names`, nothing waits for a player: another may come back."""
        self._rcon, self._roster, self._path = rcon, roster, path
        self._clock, self._trusts_names = clock, trusts_names
        self._queues: dict[Player | None, _Queue] = {}
        self._loaded: list[_Message] = []
        self._senders, self._savers = Tasks(), Tasks()
        self._saving = asyncio.Lock()
        self._is_save_due = self._has_file = False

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
        await self._add(_Message(reader, asker, parts, self._clock(), urgent)).wait()

    def take_back(self, player: Player) -> None:
        """Drop what is still to be shown to them, or for them in public."""
        self._loaded = [kept for kept in self._loaded if player not in (kept.reader, kept.asker)]
        for queue in filter(None, map(self._queues.get, (player, None))):
            for message in [m for m in queue.messages if player in (m.reader, m.asker)]:
                self._remove(queue, message)
        self._save_soon()

    def load(self) -> None:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            data, self._has_file = self._path.read_bytes(), True
            kept = msgspec.json.decode(data, type=list[_Message])
            self._loaded = [m for m in kept if self._trusts_names() or not m.reader]

    def resume(self) -> None:
        """Go on with what was loaded."""
        while self._loaded:
            self._add(self._loaded.pop(0))
        self._save_soon()

    async def save(self) -> None:
        async with self._saving:
            self._is_save_due = False
            kept = self._within_limits()
            if kept or self._has_file:
                self._has_file = bool(kept)
                await asyncio.to_thread(self._write, msgspec.json.encode(kept) if kept else b"")

    async def close(self) -> None:
        await self._senders.cancel()
        await self.save()

    def _add(self, message: _Message) -> asyncio.Event:
        if (queue := self._queues.get(message.reader)) is None:
            queue = self._queues[message.reader] = _Queue()
            self._senders.start(self._send_all(message.reader, queue))
        is_settled = queue.messages[message] = asyncio.Event()
        if queue.is_stuck:
            self._keep(queue)
        return is_settled

    async def _send_all(self, reader: Player | None, queue: _Queue) -> None:
        while message := next(iter(queue.messages), None):
            try:
                if self._time_left(message) > 0 and not await self._show(queue, message):
                    self._keep(queue)
                    await self._wait_for(reader, queue, message)
                    continue
            except RconError:  # The game says what is wrong.
                if not queue.is_stuck:
                    self._keep(queue)
                await asyncio.sleep(PAUSE_SECONDS)
                continue
            queue.is_stuck = False
            self._remove(queue, message)
        del self._queues[reader]

    async def _show(self, queue: _Queue, message: _Message) -> bool:
        """Return False if it must wait for its reader."""
        reader, roster = message.reader, self._roster
        # A UUID that finds nobody gets the same reply as one that does.
        if message.is_in_doubt or (reader and not self._is_selectable(reader)):
            await roster.refresh()
        if reader and reader not in roster.online.values():
            message.is_in_doubt = False  # Whatever they were sent, they have not read it.
            return not self._trusts_names()
        message.sent, message.is_in_doubt = message.sent + message.is_in_doubt, False
        while message.sent < len(message.components) and message in queue.messages:
            command = f"{self._head(reader)} {message.components[message.sent]}"
            try:
                # A line shown twice does less harm than an answer that never comes.
                reply = await self._rcon.run(command, urgent=message.is_urgent, may_repeat=True)
            except RconLostError as error:
                message.is_in_doubt = error.has_likely_run
                raise
            if reader and reply.startswith("No player was found"):
                await roster.refresh()
                return not self._trusts_names()
            if "<--[HERE]" in reply:
                log.warning("The server did not take a chat message: %.200s", reply)
            message.sent += 1
        has_missed = message.asker and message.asker not in (await roster.current()).values()
        if has_missed and message in queue.messages:
            self._add(_Message(message.asker, None, message.components, message.time))
        return True

    async def _wait_for(self, reader: Player | None, queue: _Queue, message: _Message) -> None:
        await asyncio.sleep(PAUSE_SECONDS)
        while message in queue.messages and reader not in self._roster.online.values():
            if (seconds := self._time_left(message)) <= 0:
                return
            await wait_for_event(self._roster.refreshed, seconds)

    def _head(self, reader: Player | None) -> str:
        if reader is None:
            return "tellraw @a"
        # A UUID finds nobody who is on the death screen. A name does, but in any letter case.
        return (
            f"tellraw {reader.name}"
            if self._is_selectable(reader)
            else _BY_UUID.format(reader.uuid)
        )

    def _is_selectable(self, player: Player) -> bool:
        name = player.name.lower()
        namesakes = [other for other in self._roster.online.values() if other.name.lower() == name]
        return namesakes == [player] and bool(_SELECTABLE_NAME.fullmatch(player.name))

    def _time_left(self, message: _Message) -> float:
        return KEEP_SECONDS - abs(self._clock() - message.time)  # The clock may be set back.

    def _keep(self, queue: _Queue) -> None:
        queue.is_stuck = True
        for is_settled in queue.messages.values():
            is_settled.set()
        self._save_soon()

    def _remove(self, queue: _Queue, message: _Message) -> None:
        if is_settled := queue.messages.pop(message, None):
            is_settled.set()
        if self._has_file:
            self._save_soon()

    def _save_soon(self) -> None:
        if not self._is_save_due:
            self._is_save_due = True
            self._savers.start(self.save())

    def _within_limits(self) -> list[_Message]:
        """Return all that is waiting, once the oldest have been dropped to make room."""
        waiting = [(m, queue) for queue in self._queues.values() for m in queue.messages]
        room = MAX_KEPT_LENGTH
        for message, queue in sorted(waiting, key=lambda pair: -pair[0].time):
            if (room := room - sum(map(len, message.components))) < 0 and queue.is_stuck:
                queue.messages.pop(message)
        loaded = [message for message in self._loaded if self._time_left(message) > 0]
        return loaded + [message for message, queue in waiting if message in queue.messages]

    def _write(self, data: bytes) -> None:
        try:
            if data:
                write_atomic(self._path, data, private=True)
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            log.warning("%s", cannot_write(self._path, error))
