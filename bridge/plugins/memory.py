"""The conversations that the bridge keeps: those of personas, plugins and datapacks."""

import asyncio
import contextlib
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakSet

import msgspec

from bridge.ai.messages import Message
from bridge.common.errors import DeniedError, StoreError
from bridge.common.pages import Pages
from bridge.common.player import Player
from bridge.events import HostClosing, PlayerLeft
from bridge.host import Host
from bridge.knowledge.facts import without_headings

log = logging.getLogger(__name__)

MOST_EXCHANGES = 20
MAX_REMEMBERED_LENGTH = 2000
MAX_HISTORY_LENGTH = 6000
_WRITE_SECONDS = 0.03
_CATEGORY = "assistant"

T = TypeVar("T")
Exchange = tuple[str, str]


@dataclass(eq=False)
class History:
    """What one question was asked with, and where its answer will be kept."""

    owner: str
    """A UUID, which names its file."""
    key: str
    most: int
    exchanges: list[Exchange]
    is_for_one_visit: bool
    is_answered: bool = False
    is_erased: bool = False
    is_void: bool = False
    """Its answer must not be shown."""
    _in_use: asyncio.Timeout | None = None

    @property
    def messages(self) -> list[Message]:
        return [
            {"role": role, "content": text}
            for question, answer in self.exchanges
            for role, text in (("user", without_headings(question)), ("assistant", answer))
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

    async def unless_erased(self, asking: Awaitable[T]) -> T:
        """Return its answer, or raise DeniedError if that must not be shown."""
        was_void = self.is_void  # Then it was asked with no history.
        async with self.until_erased():
            answer = await asking
            if was_void or not self.is_void:
                return answer
        raise DeniedError("That conversation has been erased. Start a new one.")

    def erase(self, *, has_left: bool) -> None:
        self.is_erased |= not has_left
        self.is_void |= has_left or self.is_answered
        if self._in_use and not self._in_use.expired() and (self.exchanges or has_left):
            self._in_use.reschedule(0)
        self.exchanges, self.most = [], 0


class Memory:
    """Get it with `host.shared(Memory)`, once the host is open.

    Where anyone can join under any name, a player's conversations are held for one visit only.
    """

    def __init__(self, host: Host) -> None:
        self._game = host.game
        self._category = host.store.register(_CATEGORY)
        self._category.is_private = True
        host.store.keep_outside_world(self._category, host.paths.private_store)
        self._db = self._category.player_db
        self._unwritten: dict[asyncio.Task[None], History] = {}
        self._in_use: WeakSet[History] = WeakSet()
        self._visits: dict[str, dict[str, list[Exchange]]] = {}
        self.pages = Pages()
        host.on(PlayerLeft, self._end_visit)
        host.on(HostClosing, self._finish_writing)

    async def recall(self, player_uuid: str, key: str, most: int = MOST_EXCHANGES) -> History:
        """With no player, it is a conversation that all share."""
        history = self._history(player_uuid, key, most)
        self._in_use.add(history)
        if history.is_for_one_visit:
            if not any(player.uuid == player_uuid for player in self._game.roster.online.values()):
                history.erase(has_left=True)  # Or the next under that name would inherit it.
            history.exchanges = _bounded(self._visits.get(history.owner, {}).get(key), history.most)
            return history
        for newest in reversed(self._unwritten.values()):  # So as not to wait for a slow disk.
            if (newest.owner, newest.key) == (history.owner, key) and newest.most:
                history.exchanges = _bounded(newest.exchanges, most)
                return history
        db = self._db.of(history.owner)
        with contextlib.suppress(StoreError):  # An answer without history beats none.
            stored = await db.in_thread(db.get, key)
            history.exchanges = _bounded(stored, history.most)  # Which is 0 if erased meanwhile.
        return history

    async def remember(
        self, history: History, question: str, answer: str, seconds: float | None = _WRITE_SECONDS
    ) -> None:
        """Waits this long for the write, so that it outlives a kill, but not for a slow disk."""
        history.is_answered = True
        exchange = question[:MAX_REMEMBERED_LENGTH], answer[:MAX_REMEMBERED_LENGTH]
        if history.most and history.is_for_one_visit:
            own = self._visits.setdefault(history.owner, {})
            own[history.key] = _bounded([*own.get(history.key, []), exchange], history.most)
        elif history.most:
            history.exchanges.append(exchange)
            self._unwritten[write := asyncio.create_task(self._add(history, exchange))] = history
            write.add_done_callback(self._unwritten.pop)
            await asyncio.wait([write], timeout=seconds)

    async def end(self, player_uuid: str, key: str) -> None:
        """Erase one conversation. Raises StoreError."""
        owner = self._history(player_uuid, key, 0).owner
        self._visits.get(owner, {}).pop(key, None)
        for history in self._in_use:
            if (history.owner, history.key) == (owner, key):
                history.erase(has_left=False)
        db = self._db.of(owner)
        await db.in_thread(db.delete, key)

    def forget(self, player: Player) -> Awaitable[None]:
        """Erase it all: from open questions at once, then from the disk. Raises StoreError."""
        self._erase(player, has_left=False)
        self._category.take_players_from_world()  # It may have been restored while the server ran.
        db = self._db.of(player.uuid)
        return db.in_thread(db.clear)

    def _history(self, player_uuid: str, key: str, most: int) -> History:
        owner = player_uuid or str(uuid.uuid5(uuid.NAMESPACE_OID, key))
        return History(owner, key, most, [], bool(player_uuid) and not self._game.trusts_names)

    def _end_visit(self, event: PlayerLeft) -> None:
        if not self._game.trusts_names:
            self._erase(event.player, has_left=True)

    async def _finish_writing(self, _event: HostClosing) -> None:
        if self._unwritten:
            await asyncio.wait(self._unwritten)

    def _erase(self, player: Player, *, has_left: bool) -> None:
        self.pages.forget(player)
        self._visits.pop(player.uuid, None)
        for history in self._in_use:
            if history.owner == player.uuid:
                history.erase(has_left=has_left)

    async def _add(self, history: History, exchange: Exchange) -> None:
        def with_exchange(stored: object) -> list[list[str]]:
            # To what is stored now: another of their questions may have been answered meanwhile.
            return [*map(list, _bounded([*_bounded(stored, history.most), exchange], history.most))]

        db = self._db.of(history.owner)
        try:
            if history.most:
                await db.in_thread(db.update, history.key, with_exchange)
        except StoreError as error:
            log.warning("%s", error)


def _bounded(stored: object, most: int) -> list[Exchange]:
    try:
        kept = msgspec.convert(stored, list[Exchange])[-most:] if most else []
    except msgspec.ValidationError:  # Nothing yet, or a hand edit.
        return []
    while sum(len(question) + len(answer) for question, answer in kept) > MAX_HISTORY_LENGTH:
        kept = kept[1:]
    return kept
