"""Each player's recent questions and answers, for each persona, kept in the store."""

import asyncio
import logging
from dataclasses import dataclass
from weakref import WeakSet

import msgspec

from bridge import Message, Player, PlayerDb, StoreError, Trigger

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
    is_forgotten: bool = False

    @property
    def messages(self) -> list[Message]:
        return [
            {"role": role, "content": text}
            for exchange in self.exchanges
            for role, text in zip(("user", "assistant"), exchange, strict=True)
        ]


class Memory:
    def __init__(self, db: PlayerDb, log: logging.Logger) -> None:
        self._db = db
        self._log = log
        self._writes: set[asyncio.Task[None]] = set()
        self._unwritten: dict[tuple[str, str], list[Exchange]] = {}
        self._in_use: WeakSet[History] = WeakSet()

    async def recall(self, player: Player, trigger: Trigger) -> History:
        # Kept apart, or making a persona public would bring private history into the open.
        key = trigger.prefix.casefold() + (" in public" if trigger.public else "")
        history = History(player, key, trigger.memory, [])
        self._in_use.add(history)
        history.exchanges = _bounded(await self._read(history), history.most)
        return history

    async def remember(self, history: History, question: str, answer: str) -> None:
        """Waits a moment for the write, so that it outlives a kill, but not for a slow disk."""
        # Read again: another of the player's questions may have been answered meanwhile.
        earlier = await self._read(history)
        if history.is_forgotten or not history.most:
            return
        place = history.player.uuid, history.key
        exchanges = _bounded([*earlier, (question, answer[:MAX_REMEMBERED_LENGTH])], history.most)
        self._unwritten[place] = exchanges
        write = asyncio.create_task(self._write(place, exchanges))
        self._writes.add(write)
        write.add_done_callback(self._writes.discard)
        await asyncio.wait([write], timeout=_WRITE_SECONDS)

    async def forget(self, player: Player) -> None:
        """Erase it all, with the answers still on their way. Raises StoreError if it cannot."""
        for history in self._in_use:
            history.is_forgotten |= history.player.uuid == player.uuid
        self._unwritten = {p: kept for p, kept in self._unwritten.items() if p[0] != player.uuid}
        db = self._db.of(player.uuid)
        await asyncio.shield(db.in_thread(lambda: [db.delete(key) for key in db.keys()]))  # noqa: SIM118

    async def finish_writing(self) -> None:
        if self._writes:
            await asyncio.wait(self._writes)

    async def _write(self, place: tuple[str, str], exchanges: list[Exchange]) -> None:
        db = self._db.of(place[0])
        try:
            await db.in_thread(db.set, place[1], [list(exchange) for exchange in exchanges])
        except StoreError as error:
            self._log.warning("%s", error)
        if self._unwritten.get(place) is exchanges:
            del self._unwritten[place]

    async def _read(self, history: History) -> list[Exchange]:
        place = history.player.uuid, history.key
        if not history.most or place in self._unwritten:
            return self._unwritten.get(place, [])
        try:
            stored = await self._db.of(place[0]).in_thread(self._db.get, *place, [])
            return self._unwritten.get(place) or msgspec.convert(stored, list[Exchange])
        except (StoreError, msgspec.ValidationError):
            return []  # An answer without history beats none. The store has logged its error.


def _bounded(exchanges: list[Exchange], most: int) -> list[Exchange]:
    kept = exchanges[-most:] if most else []
    while sum(len(question) + len(answer) for question, answer in kept) > MAX_HISTORY_LENGTH:
        kept = kept[1:]
    return kept
