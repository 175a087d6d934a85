"""Each player's recent questions and answers, for each persona, kept in the store."""

import asyncio
import contextlib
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
        self._unwritten: dict[asyncio.Task[None], History] = {}
        self._in_use: WeakSet[History] = WeakSet()

    async def recall(self, player: Player, trigger: Trigger) -> History:
        # Kept apart, or making a persona public would bring private history into the open.
        key = trigger.prefix.casefold() + (" in public" if trigger.public else "")
        history = History(player, key, trigger.memory, [])
        self._in_use.add(history)
        for newest in reversed(self._unwritten.values()):  # So as not to wait for a slow disk.
            if (newest.player, newest.key, newest.is_forgotten) == (player, key, False):
                history.exchanges = _bounded(newest.exchanges, history.most)
                return history
        db = self._db.of(player.uuid)
        with contextlib.suppress(StoreError):  # An answer without history beats none.
            history.exchanges = _bounded(await db.in_thread(db.get, key), history.most)
        return history

    async def remember(self, history: History, question: str, answer: str) -> None:
        """Waits a moment for the write, so that it outlives a kill, but not for a slow disk."""
        if history.most:
            history.exchanges.append(exchange := (question, answer[:MAX_REMEMBERED_LENGTH]))
            self._unwritten[write := asyncio.create_task(self._add(history, exchange))] = history
            write.add_done_callback(self._unwritten.pop)
            await asyncio.wait([write], timeout=_WRITE_SECONDS)

    async def forget(self, player: Player) -> None:
        """Erase it all, with the answers still on their way. Raises StoreError if it cannot."""
        for history in self._in_use:
            history.is_forgotten |= history.player.uuid == player.uuid
        db = self._db.of(player.uuid)
        await asyncio.shield(db.in_thread(lambda: [db.delete(key) for key in db.keys()]))  # noqa: SIM118

    async def finish_writing(self) -> None:
        if self._unwritten:
            await asyncio.wait(self._unwritten)

    async def _add(self, history: History, exchange: Exchange) -> None:
        def with_exchange(stored: object) -> list[list[str]]:
            # To what is stored now: another of their questions may have been answered meanwhile.
            return [*map(list, _bounded([*_bounded(stored, history.most), exchange], history.most))]

        db = self._db.of(history.player.uuid)
        try:
            if not history.is_forgotten:
                await db.in_thread(db.update, history.key, with_exchange)
        except StoreError as error:
            self._log.warning("%s", error)


def _bounded(stored: object, most: int) -> list[Exchange]:
    try:
        kept = msgspec.convert(stored, list[Exchange])[-most:] if most else []
    except msgspec.ValidationError:  # Nothing yet, or a hand edit.
        return []
    while sum(len(question) + len(answer) for question, answer in kept) > MAX_HISTORY_LENGTH:
        kept = kept[1:]
    return kept
