"""Keeps the conversations of personas, plugins and datapacks, and erases them on request."""

import asyncio
import contextlib
import logging
import sys
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakSet

import msgspec

from bridge.common.errors import StoreError
from bridge.common.player import Player
from bridge.conversations.expiry import IdleTimes
from bridge.conversations.history import Exchange, History
from bridge.conversations.pages import Pages, UnreadPages
from bridge.events import HostClosing, PlayerLeft
from bridge.host import Host

log = logging.getLogger(__name__)

MOST_EXCHANGES = 20
"""Limit: The questions, with their answers, that a plugin's or a datapack's conversation keeps. The
oldest are forgotten."""
MAX_REMEMBERED_LENGTH = 2000
"""Limit: The length of one question or answer in a conversation. Only the start of a longer text is
remembered."""
MAX_HISTORY_LENGTH = 6000
"""Limit: The length of a whole conversation. The oldest questions and answers are forgotten."""
_WRITE_SECONDS = 0.03
_CATEGORY = "assistant"

UndoSteps = list[Callable[[], Awaitable[None]]]
"""Functions that each restore something that was erased. The last is called first."""


@dataclass(eq=False)
class _Erased:
    """A copy of one player's erased conversations, by key, which `undo` can restore."""

    owner: str
    visit: dict[str, list[Exchange]]
    stored: dict[str, object] = field(default_factory=dict)


class Memory:
    """Every conversation, and the unread pages. A plugin gets it as `bridge.memory`.

    Conversations are the store's private category `assistant`, which not even an op can read from
    the game. Its files are outside the world, so that a world can be shared without them. Where
    anyone can join under any name, a player's conversations are held for one visit only.

    Example:
        await bridge.memory.end(player.uuid, "diary")
    """

    def __init__(self, host: Host) -> None:
        self._game = host.game
        self._category = host.store.register(_CATEGORY)
        self._category.is_private = True
        host.store.keep_outside_world(self._category, host.paths.private_store)
        self._db = self._category.player_db
        self._folder = host.paths.private_store / _CATEGORY / "players"
        self._idle_times = IdleTimes(host)
        self._erased: WeakSet[_Erased] = WeakSet()
        self._unwritten: dict[asyncio.Task[None], History] = {}
        self._in_use: WeakSet[History] = WeakSet()
        self._visits: dict[str, dict[str, list[Exchange]]] = {}
        self.pages = Pages()
        host.on(PlayerLeft, self._end_visit)
        host.on(HostClosing, self._finish_writing)

    def begin(
        self, player_uuid: str, key: str, most: int = MOST_EXCHANGES, *, asker_uuid: str = ""
    ) -> History:
        """Return the history for a new question, with nothing loaded. With no player, it is shared.

        Call it before the question waits for anything, since `forget` reaches it only from now on.
        """
        is_for_one_visit = bool(player_uuid) and not self._game.trusts_names
        history = History(_owner_of(player_uuid, key), key, most, [], is_for_one_visit, asker_uuid)
        self._in_use.add(history)
        online = self._game.roster.online.values()
        if is_for_one_visit and not any(player.uuid == player_uuid for player in online):
            history.erase(has_left=True)  # Or the next under that name would inherit it.
        return history

    async def recall(self, history: History) -> None:
        """Load the latest exchanges of a history's conversation."""
        self._idle_times.reset(history.owner)
        stored = await self._exchanges_of(history)
        # `most_exchanges` is 0 by now if the history was erased meanwhile.
        history.exchanges = _latest(stored, history.most_exchanges)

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
        for erased in self._erased:
            if erased.owner == owner:
                erased.visit.pop(key, None)
                erased.stored.pop(key, None)
        db = self._db.of(owner)
        await db.in_thread(db.delete, key)

    def forget(self, player: Player, undo_steps: UndoSteps | None = None) -> Awaitable[None]:
        """Erase all of a player's conversations. Raises StoreError.

        Open questions lose them at once, and the disk when the result is awaited. The ways to
        restore them are added to `undo_steps`, which is None if an admin erases them.
        """
        erased = _Erased(player.uuid, self._visits.get(player.uuid, {}))
        self._erased.add(erased)
        pages = self.pages.forget(player)
        if undo_steps is not None and (erased.visit or pages):
            undo_steps.append(partial(self._restore_in_memory, erased, pages))
        self._erase_from_memory(player, has_left=False)
        for history in self._in_use:
            if undo_steps is None and player.uuid in (history.owner, history.asker_uuid):
                history.is_erased_by_admin = True
        self._category.take_players_from_world()  # It may have been restored while the server ran.
        return self._erase_from_disk(erased, undo_steps)

    async def clear(self, player: Player, key: str, undo_steps: UndoSteps) -> None:
        """Erase one conversation, and add the ways to restore it. Raises StoreError."""

        def copy_and_delete() -> dict[str, object]:
            try:
                exchanges = db.get(key)
            except StoreError:  # A damaged file gives no history, so there is nothing to clear.
                return {}
            db.delete(key)
            return {key: exchanges} if exchanges else {}

        for history in self._in_use:
            if (history.owner, history.key) == (player.uuid, key):
                history.detach()
        erased = _Erased(player.uuid, {})
        self._erased.add(erased)
        if exchanges := self._visits.get(player.uuid, {}).pop(key, None):
            erased.visit[key] = exchanges
            undo_steps.append(partial(self._restore_in_memory, erased, {}))
        db = self._db.of(player.uuid)
        erased.stored = await db.in_thread(copy_and_delete)
        if erased.stored:
            undo_steps.append(partial(self._restore_on_disk, erased))

    async def expire(self) -> None:
        """Erase the conversations of the players who have been idle for too long."""
        owners = await asyncio.to_thread(lambda: [p.stem for p in self._folder.glob("*.json")])
        self._idle_times.update(owners)
        for owner in filter(self._idle_times.has_expired, owners):
            self._idle_times.reset(owner)  # Or the file would be read again every hour.
            try:
                await self._db.of(owner).in_thread(self._empty_unless_shared, owner)
            except StoreError as error:
                log.warning("%s", error)

    async def _exchanges_of(self, history: History) -> object:
        """Return what is kept of a history's conversation, in memory or on disk."""
        if history.is_for_one_visit:
            return self._visits.get(history.owner, {}).get(history.key)
        for newest in reversed(self._unwritten.values()):  # So as not to wait for a slow disk.
            if (newest.owner, newest.key) == (history.owner, history.key) and newest.most_exchanges:
                return newest.exchanges
        db = self._db.of(history.owner)
        try:
            return await db.in_thread(db.get, history.key)
        except StoreError:  # An answer without history beats none.
            return None

    async def _erase_from_disk(self, erased: _Erased, undo_steps: UndoSteps | None) -> None:
        """Empty a player's file, and add the step that writes it again."""

        def copy_and_empty() -> dict[str, object]:
            stored = {}
            with contextlib.suppress(StoreError):  # A damaged file is erased too.
                stored = {key: db.get(key) for key in db.keys()}  # noqa: SIM118
            db.clear()  # The empty file keeps a restored world from bringing an old one back.
            return stored

        db = self._db.of(erased.owner)
        erased.stored = await db.in_thread(copy_and_empty)
        if undo_steps is not None and erased.stored:
            undo_steps.append(partial(self._restore_on_disk, erased))

    def _empty_unless_shared(self, owner: str) -> None:
        """Empty a file, unless it holds a shared conversation, which is no player's."""
        keys = self._db.keys(owner)
        if keys and not any(_owner_of("", key) == owner for key in keys):
            self._db.of(owner).clear()

    async def _restore_in_memory(self, erased: _Erased, pages: UnreadPages) -> None:
        """Restore the unread pages, and the conversations that are held for one visit."""
        self.pages.restore(pages)
        for key, exchanges in erased.visit.items():
            own = self._visits.setdefault(erased.owner, {})
            own[key] = _joined(exchanges, own.get(key))

    async def _restore_on_disk(self, erased: _Erased) -> None:
        """Store the erased exchanges again, in one write, before any that were added since."""

        def write(stored: dict[str, object]) -> None:
            joined = {key: _joined(old, db.get(key)) for key, old in stored.items()}
            db.set_many({key: [list(pair) for pair in pairs] for key, pairs in joined.items()})

        db = self._db.of(erased.owner)
        await db.in_thread(write, dict(erased.stored))

    def _end_visit(self, event: PlayerLeft) -> None:
        """Drop a leaving player's in-memory conversations, if names are not verified."""
        if not self._game.trusts_names:
            self.pages.forget(event.player)
            self._erase_from_memory(event.player, has_left=True)

    async def _finish_writing(self, _event: HostClosing) -> None:
        if self._unwritten:
            await asyncio.wait(self._unwritten)

    def _erase_from_memory(self, player: Player, *, has_left: bool) -> None:
        """Drop a player's visit, and the history of their open questions."""
        self._visits.pop(player.uuid, None)
        for history in self._in_use:
            if history.owner == player.uuid:
                history.erase(has_left=has_left)
            elif history.asker_uuid == player.uuid and not has_left:
                history.is_erased = True  # A shared conversation stays as it is.

    async def _save(self, history: History, exchange: Exchange) -> None:
        """Add an exchange to the stored conversation, unless that has been erased."""
        most = history.most_exchanges  # If it is erased from here on, that follows this write.

        def with_exchange(stored: object) -> list[list[str]]:
            # Add to what is stored now: another question may have been answered meanwhile.
            exchanges = [*_latest(stored, most), exchange]
            return [list(pair) for pair in _latest(exchanges, most)]

        db = self._db.of(history.owner)
        try:
            if most:
                await db.in_thread(db.update, history.key, with_exchange)
        except StoreError as error:
            log.warning("%s", error)


def _owner_of(player_uuid: str, key: str) -> str:
    """Return the UUID of a conversation's file. A shared conversation has a file of its own."""
    return player_uuid or str(uuid.uuid5(uuid.NAMESPACE_OID, key))


def _joined(older: object, newer: object) -> list[Exchange]:
    """Return two parts of a conversation as one, within the limit on length."""
    return _latest([*_latest(older, sys.maxsize), *_latest(newer, sys.maxsize)], sys.maxsize)


def _latest(stored: object, most: int) -> list[Exchange]:
    """Return the newest exchanges that fit both the count and the limit on length."""
    try:
        kept = msgspec.convert(stored, list[Exchange])[-most:] if most else []
    except msgspec.ValidationError:  # Nothing yet, or a hand edit.
        return []
    while sum(len(question) + len(answer) for question, answer in kept) > MAX_HISTORY_LENGTH:
        kept = kept[1:]
    return kept
