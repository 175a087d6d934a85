"""Keeps the conversations of personas, plugins and datapacks, and erases them on request."""

import asyncio
import contextlib
import logging
import uuid
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Self, TypeVar
from weakref import WeakSet

import msgspec

from bridge.ai.messages import Message
from bridge.common.errors import ErasedError, StoreError
from bridge.common.player import Player
from bridge.conversations.pages import Pages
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
"""A question and its answer."""


@dataclass(eq=False)
class History:
    """The earlier exchanges that go with one question, and where its answer will be kept."""

    owner: str
    """The UUID that names the file in the store."""
    key: str
    most_exchanges: int
    """How many exchanges are kept. It becomes 0 when the conversation is erased."""
    exchanges: list[Exchange]
    is_for_one_visit: bool
    """Whether it is held in memory only, until the player leaves."""
    asker_uuid: str = ""
    """The player who asks, who is not the owner if the conversation is shared."""
    is_answered: bool = False
    is_erased: bool = False
    """Whether someone asked for it to be erased, so that the question must not be logged."""
    is_void: bool = False
    """Whether the answer must not be shown: its player left, or erased it once it was written."""
    _interrupter: asyncio.Timeout | None = None

    @classmethod
    def empty(cls) -> Self:
        """Return the history of a question that belongs to no conversation."""
        return cls("", "", 0, [], is_for_one_visit=False)

    @property
    def messages(self) -> list[Message]:
        """The exchanges, as messages for a model."""
        return [
            {"role": role, "content": text}
            for question, answer in self.exchanges
            for role, text in (("user", without_headings(question)), ("assistant", answer))
        ]

    @property
    def last_question(self) -> str:
        """The most recent question, or an empty string."""
        return self.exchanges[-1][0] if self.exchanges else ""

    async def unless_erased(self, work: Awaitable[T]) -> T:
        """Await work that sends the exchanges. If they are erased, stop and raise ErasedError."""
        # A history that is void from the start is empty, so the work is safe to finish.
        was_void = self.is_void
        interrupter = self._interrupter = asyncio.timeout(None)
        try:
            async with interrupter:
                result = await work
        except TimeoutError:
            if not interrupter.expired():
                raise
            raise ErasedError from None
        finally:
            self._interrupter = None
        if self.is_void and not was_void:
            raise ErasedError
        return result

    def erase(self, *, has_left: bool) -> None:
        """Drop the exchanges, because that was asked for, or because the player has left."""
        self.is_erased |= not has_left
        self.is_void |= has_left or self.is_answered
        must_stop = bool(self.exchanges) or has_left
        if must_stop and self._interrupter and not self._interrupter.expired():
            self._interrupter.reschedule(0)
        self.exchanges = []
        self.most_exchanges = 0


class Memory:
    """Every conversation, and the unread pages. Get it with `host.shared(Memory)`, once open.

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

    async def recall(
        self, player_uuid: str, key: str, most: int = MOST_EXCHANGES, *, asker_uuid: str = ""
    ) -> History:
        """Load the latest exchanges of a conversation. With no player, it is a shared one."""
        is_for_one_visit = bool(player_uuid) and not self._game.trusts_names
        history = History(_owner_of(player_uuid, key), key, most, [], is_for_one_visit, asker_uuid)
        self._in_use.add(history)
        if is_for_one_visit:
            if not any(player.uuid == player_uuid for player in self._game.roster.online.values()):
                history.erase(has_left=True)  # Or the next under that name would inherit it.
            history.exchanges = _latest(
                self._visits.get(history.owner, {}).get(key), history.most_exchanges
            )
            return history
        for newest in reversed(self._unwritten.values()):  # So as not to wait for a slow disk.
            if (newest.owner, newest.key) == (history.owner, key) and newest.most_exchanges:
                history.exchanges = _latest(newest.exchanges, most)
                return history
        db = self._db.of(history.owner)
        with contextlib.suppress(StoreError):  # An answer without history beats none.
            stored = await db.in_thread(db.get, key)
            # `most_exchanges` is 0 by now if the history was erased meanwhile.
            history.exchanges = _latest(stored, history.most_exchanges)
        return history

    async def remember(
        self, history: History, question: str, answer: str, *, waits_for_disk: bool = False
    ) -> None:
        """Add an exchange to its conversation.

        By default it waits briefly for the write: long enough to outlive a kill, but not for a
        slow disk.
        """
        history.is_answered = True
        if not history.most_exchanges:
            return
        exchange = question[:MAX_REMEMBERED_LENGTH], answer[:MAX_REMEMBERED_LENGTH]
        if history.is_for_one_visit:
            own = self._visits.setdefault(history.owner, {})
            own[history.key] = _latest(
                [*own.get(history.key, []), exchange], history.most_exchanges
            )
            return
        history.exchanges.append(exchange)
        write = asyncio.create_task(self._save(history, exchange))
        self._unwritten[write] = history
        write.add_done_callback(self._unwritten.pop)
        await asyncio.wait([write], timeout=None if waits_for_disk else _WRITE_SECONDS)

    async def end(self, player_uuid: str, key: str) -> None:
        """Erase one conversation. Raises StoreError."""
        owner = _owner_of(player_uuid, key)
        self._visits.get(owner, {}).pop(key, None)
        for history in self._in_use:
            if (history.owner, history.key) == (owner, key):
                history.erase(has_left=False)
        db = self._db.of(owner)
        await db.in_thread(db.delete, key)

    def forget(self, player: Player) -> Awaitable[None]:
        """Erase all of a player's conversations. Raises StoreError.

        Open questions lose them at once, and the disk when the result is awaited.
        """
        self._erase_from_memory(player, has_left=False)
        self._category.take_players_from_world()  # It may have been restored while the server ran.
        db = self._db.of(player.uuid)
        return db.in_thread(db.clear)

    def _end_visit(self, event: PlayerLeft) -> None:
        """Drop a leaving player's in-memory conversations, if names are not verified."""
        if not self._game.trusts_names:
            self._erase_from_memory(event.player, has_left=True)

    async def _finish_writing(self, _event: HostClosing) -> None:
        if self._unwritten:
            await asyncio.wait(self._unwritten)

    def _erase_from_memory(self, player: Player, *, has_left: bool) -> None:
        """Drop a player's unread pages, their visit, and the history of their open questions."""
        self.pages.forget(player)
        self._visits.pop(player.uuid, None)
        for history in self._in_use:
            if history.owner == player.uuid:
                history.erase(has_left=has_left)
            elif history.asker_uuid == player.uuid and not has_left:
                history.is_erased = True  # A shared conversation stays, but nothing is logged.

    async def _save(self, history: History, exchange: Exchange) -> None:
        """Add an exchange to the stored conversation, unless that has been erased."""

        def with_exchange(stored: object) -> list[list[str]]:
            # Add to what is stored now: another question may have been answered meanwhile.
            exchanges = [*_latest(stored, history.most_exchanges), exchange]
            return [list(pair) for pair in _latest(exchanges, history.most_exchanges)]

        db = self._db.of(history.owner)
        try:
            if history.most_exchanges:
                await db.in_thread(db.update, history.key, with_exchange)
        except StoreError as error:
            log.warning("%s", error)


def _owner_of(player_uuid: str, key: str) -> str:
    """Return the UUID of a conversation's file. A shared conversation has a file of its own."""
    return player_uuid or str(uuid.uuid5(uuid.NAMESPACE_OID, key))


def _latest(stored: object, most: int) -> list[Exchange]:
    """Return the newest exchanges that fit both the count and the limit on length."""
    try:
        kept = msgspec.convert(stored, list[Exchange])[-most:] if most else []
    except msgspec.ValidationError:  # Nothing yet, or a hand edit.
        return []
    while sum(len(question) + len(answer) for question, answer in kept) > MAX_HISTORY_LENGTH:
        kept = kept[1:]
    return kept
