"""Each player's recent questions and answers, for each persona."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from weakref import WeakSet

import msgspec

from bridge import Bridge, Message, Player, PlayerDb, StoreError, Trigger

MAX_REMEMBERED_LENGTH = 2000
MAX_HISTORY_LENGTH = 6000
_WRITE_SECONDS = 0.03

Exchange = tuple[str, str]


@dataclass(eq=False)
class History:
    """What one question was asked with, and where its answer will be kept."""

    player: Player
    key: str
    most: int
    exchanges: list[Exchange]
    is_answered: bool = False
    is_erased: bool = False
    is_void: bool = False
    """Its answer must not be shown."""
    _in_use: asyncio.Timeout | None = None

    @property
    def messages(self) -> list[Message]:
        return [
            {"role": role, "content": text}
            for exchange in self.exchanges
            for role, text in zip(("user", "assistant"), exchange, strict=True)
        ]

    @contextlib.asynccontextmanager
    async def until_erased(self) -> AsyncIterator[None]:
        """Break off, without an error, what would go on sending the exchanges once they are."""
        try:
            async with asyncio.timeout(None) as self._in_use:
                yield
        except TimeoutError:
            if not (self._in_use and self._in_use.expired()):
                raise
        finally:
            self._in_use = None

    def erase(self, *, has_left: bool) -> None:
        self.is_erased |= not has_left
        self.is_void |= has_left or self.is_answered
        if self._in_use and not self._in_use.expired() and (self.exchanges or has_left):
            self._in_use.reschedule(0)
        self.exchanges, self.most = [], 0


class Memory:
    """Where anyone can join under any name, a conversation is held in memory, for one visit."""

    def __init__(self, bridge: Bridge, db: PlayerDb) -> None:
        self._bridge = bridge
        self._db = db
        self._unwritten: dict[asyncio.Task[None], History] = {}
        self._in_use: WeakSet[History] = WeakSet()
        self._visits: dict[str, dict[str, list[Exchange]]] = {}

    async def recall(self, player: Player, trigger: Trigger) -> History:
        # Kept apart, or making a persona public would bring private history into the open.
        key = trigger.prefix.casefold() + (" in public" if trigger.public else "")
        history = History(player, key, trigger.memory, [])
        self._in_use.add(history)
        if not self._bridge.trusts_names:
            history.exchanges = _bounded(self._visits.get(player.uuid, {}).get(key), history.most)
            return history
        for newest in reversed(self._unwritten.values()):  # So as not to wait for a slow disk.
            if (newest.player, newest.key) == (player, key) and newest.most:
                history.exchanges = _bounded(newest.exchanges, history.most)
                return history
        db = self._db.of(player.uuid)
        with contextlib.suppress(StoreError):  # An answer without history beats none.
            stored = await db.in_thread(db.get, key)
            history.exchanges = _bounded(stored, history.most)  # Which is 0 if erased meanwhile.
        return history

    async def remember(self, history: History, question: str, answer: str) -> None:
        """Waits a moment for the write, so that it outlives a kill, but not for a slow disk."""
        history.is_answered, exchange = True, (question, answer[:MAX_REMEMBERED_LENGTH])
        if history.most and not self._bridge.trusts_names:
            own = self._visits.setdefault(history.player.uuid, {})
            own[history.key] = _bounded([*own.get(history.key, []), exchange], history.most)
        elif history.most:
            history.exchanges.append(exchange)
            self._unwritten[write := asyncio.create_task(self._add(history, exchange))] = history
            write.add_done_callback(self._unwritten.pop)
            await asyncio.wait([write], timeout=_WRITE_SECONDS)

    def forget(self, player: Player) -> Awaitable[None]:
        """Erase it all: from open questions at once, then from the disk. Raises StoreError."""
        self._erase(player, has_left=False)
        db = self._db.of(player.uuid)
        return db.in_thread(db.clear)

    def end_visit(self, player: Player) -> None:
        self._erase(player, has_left=True)

    async def finish_writing(self) -> None:
        if self._unwritten:
            await asyncio.wait(self._unwritten)

    def _erase(self, player: Player, *, has_left: bool) -> None:
        self._visits.pop(player.uuid, None)
        for history in self._in_use:
            if history.player.uuid == player.uuid:
                history.erase(has_left=has_left)

    async def _add(self, history: History, exchange: Exchange) -> None:
        def with_exchange(stored: object) -> list[list[str]]:
            # To what is stored now: another of their questions may have been answered meanwhile.
            return [*map(list, _bounded([*_bounded(stored, history.most), exchange], history.most))]

        db = self._db.of(history.player.uuid)
        try:
            if history.most:
                await db.in_thread(db.update, history.key, with_exchange)
        except StoreError as error:
            self._bridge.log.warning("%s", error)


def _bounded(stored: object, most: int) -> list[Exchange]:
    try:
        kept = msgspec.convert(stored, list[Exchange])[-most:] if most else []
    except msgspec.ValidationError:  # Nothing yet, or a hand edit.
        return []
    while sum(len(question) + len(answer) for question, answer in kept) > MAX_HISTORY_LENGTH:
        kept = kept[1:]
    return kept
