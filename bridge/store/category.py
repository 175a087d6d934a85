"""A category's global and player values, as plugins use them."""

import contextlib
import heapq
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from bridge.common.errors import StoreError
from bridge.common.files import cannot_write, move_file, remove_empty_folders
from bridge.common.server_folder import ServerFolder
from bridge.state.error_log import ErrorLog
from bridge.store import pausing
from bridge.store.call_queue import CallQueue, Change
from bridge.store.document import Values
from bridge.store.files import Files
from bridge.store.merging import MISSING, is_same, merge_values
from bridge.store.values import checked_copy, checked_key

T = TypeVar("T")


class _Folder(Files):
    """A folder's files, with the threads and the queues for their asynchronous calls."""

    def __init__(
        self, folder: Path, errors: ErrorLog, threads: Executor, server: ServerFolder
    ) -> None:
        super().__init__(folder, errors, server)
        self.threads = threads
        self.queues: WeakValueDictionary[str, CallQueue] = WeakValueDictionary()


class Db:
    """The values in one file of the store. A category's `global_db` is a Db.

    A value is a `str`, `int`, `float`, `bool` or None, or a list or dict of those, and comes back
    unchanged. Anything else raises StoreError. So does a damaged or read-only file, which is left
    as it is.

    When a write returns, the value is on disk. A crash, a power cut or a full disk leaves either
    the old file or the new one. A hand edit, a deleted file or a restored backup shows at the next
    `get`, or within 2 seconds on a remote server.

    Example:
        songs = db.get("songs", [])
        db.set("songs", [*songs, "Ode to a creeper"])
    """

    def __init__(self, files: _Folder, name: str) -> None:
        self._files = files
        self._name = name

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        """Make a call, such as this Db's `set`, in a thread while your other handlers run.

        The calls on one file keep their order. Calls of `set` and `delete` that wait together share
        one write.

        Example:
            await db.in_thread(db.set, "motto", "Dig deep")
        """
        files = self._files
        sync = partial(files.synced_with_server, self._name)
        queue = files.queues.setdefault(self._name, CallQueue(files.threads, self._apply, sync))
        if work not in (self.set, self.delete):
            return await queue.call(partial(work, *arguments))
        key, value = arguments if work == self.set else (arguments[0], MISSING)
        existed = await queue.change((key, value))
        files.note_change(self._name)  # The shared write may have run for another caller.
        return cast(T, None if work == self.set else existed)

    def get(self, key: str, default: Any = None) -> Any:
        """Return a copy of the key's value, or `default` if the key is not set.

        If you change the copy, `set` it again.

        Example:
            motto = db.get("motto", "None yet")
        """
        has_read = self._files.begin_call(self._name)
        value = has_read[key] = self._files.read(self._name).get(key, MISSING)
        return default if value is MISSING else checked_copy(value)

    def set(self, key: str, value: Any) -> None:
        """Store a value under the key.

        Example:
            db.set("motto", "Dig deep")
        """
        self.set_many({checked_key(key): value})

    def set_many(self, values: Mapping[str, Any]) -> None:
        """Store several values with one write. If any is rejected, none is stored.

        Every write saves the whole file, so this is faster than many calls of `set`.

        Example:
            db.set_many({"gold": 5, "silver": 20})
        """
        pausing.call(self._store, dict(values), self._files.begin_call(self._name))

    def update(self, key: str, compute: Callable[[Any], Any], default: Any = None) -> Any:
        """Store and return `compute(old value)`, with no other write in between.

        Example:
            db.update("visits", lambda visits: visits + 1, 0)
        """
        has_read = self._files.begin_call(self._name)
        self._files.prepare_change(self._name)
        with pausing.holding(self._files.change(self._name)) as values:
            result = compute(checked_copy(values[key]) if key in values else default)
            values[checked_key(key)] = checked_copy(result)
        has_read.pop(key, None)
        return result

    def delete(self, key: str) -> bool:
        """Delete the key, and return whether it existed.

        Example:
            db.delete("motto")
        """
        self._files.begin_call(self._name).pop(checked_key(key), None)
        return pausing.call(self._apply, [(key, MISSING)])[0]

    def locked(self) -> AbstractContextManager[object]:
        """Return a lock that stops other threads from writing the file. Never await inside it.

        Use it in a worker thread, because on the event loop the calls inside it block the bridge.

        Example:
            with db.locked(): db.set("old_motto", db.get("motto"))
        """
        self._files.begin_call(self._name)
        return pausing.holding(self._files.lock_for(self._name))

    def clear(self) -> None:
        """Delete every value, even if the file is damaged.

        Example:
            db.clear()
        """
        self._files.begin_call(self._name).clear()
        pausing.call(self._files.erase, self._name)

    def keys(self) -> list[str]:
        """Return the keys that have a value.

        Example:
            keys = db.keys()
        """
        self._files.begin_call(self._name)
        return list(self._files.read(self._name))

    def _store(self, new: Mapping[str, Any], has_read: Values) -> None:
        """Store values in one write, and keep what was edited in them since the step got them."""
        ours = {checked_key(key): checked_copy(value) for key, value in new.items()}
        base = {key: has_read[key] for key in ours if key in has_read}
        with self._files.change(self._name) as values:
            edited = [key for key in base if not is_same(base[key], values.get(key, MISSING))]
            sides = (
                {key: side.get(key, MISSING) for key in edited} for side in (base, ours, values)
            )
            merged, clashes = merge_values(*sides)
            if clashes:
                self._files.keep_edit(self._name, values, clashes)
            values.update(ours | merged)
            for key in edited - merged.keys():
                del values[key]
        has_read.update({key: ours[key] for key in base})

    def _apply(self, changes: Sequence[Change]) -> list[bool]:
        """Make the changes in one write, and return for each whether its key existed."""
        existed = []
        with self._files.change(self._name) as values:
            for key, value in changes:
                existed.append(checked_key(key) in values)
                if value is MISSING:
                    values.pop(key, None)
                else:
                    values[key] = checked_copy(value)
        return existed


class PlayerDb:
    """A Db for each player. A category's `player_db` is a PlayerDb.

    In its methods, `player` is the UUID as text, such as `chat.player.uuid`, and not a Player.

    Example:
        player_db = bridge.register_category("bank").player_db
    """

    def __init__(self, files: _Folder) -> None:
        self._files = files

    def of(self, player: str | uuid.UUID) -> Db:
        """Return one player's Db. It raises StoreError if `player` is not a UUID.

        Example:
            player_db.of(player.uuid).clear()
        """
        return Db(self._files, _file_name(player))

    def get(self, player: str | uuid.UUID, key: str, default: Any = None) -> Any:
        """Return a copy of the player's value, or `default` if the key is not set.

        Example:
            gold = player_db.get(player.uuid, "gold", 0)
        """
        return self.of(player).get(key, default)

    def set(self, player: str | uuid.UUID, key: str, value: Any) -> None:
        """Store a value under the player's key.

        Example:
            player_db.set(player.uuid, "gold", 5)
        """
        self.of(player).set(key, value)

    def set_many(self, player: str | uuid.UUID, values: Mapping[str, Any]) -> None:
        """Store several values with one write. If any is rejected, none is stored.

        Example:
            player_db.set_many(player.uuid, {"gold": 5, "silver": 20})
        """
        self.of(player).set_many(values)

    def update(
        self, player: str | uuid.UUID, key: str, compute: Callable[[Any], Any], default: Any = None
    ) -> Any:
        """Store and return `compute(old value)`, with no other write in between.

        Example:
            player_db.update(player.uuid, "gold", lambda gold: gold + 1, 0)
        """
        return self.of(player).update(key, compute, default)

    def delete(self, player: str | uuid.UUID, key: str) -> bool:
        """Delete the player's key, and return whether it existed.

        Example:
            player_db.delete(player.uuid, "gold")
        """
        return self.of(player).delete(key)

    def keys(self, player: str | uuid.UUID) -> list[str]:
        """Return the keys under which the player has a value.

        Example:
            keys = player_db.keys(player.uuid)
        """
        return self.of(player).keys()

    def players(self) -> list[str]:
        """Return the UUID of each player who has a value.

        This reads every player's file, so call it in a thread.

        Example:
            uuids = await asyncio.to_thread(player_db.players)
        """
        return pausing.call(lambda: [player for player, values in self._read_all() if values])

    def ranking(
        self, key: str, count: int = 10, *, lowest_first: bool = False
    ) -> list[tuple[str, Any]]:
        """Return pairs of a UUID and its number under the key, with the highest number first.

        This reads every player's file, so call it in a thread.

        Example:
            richest = await asyncio.to_thread(player_db.ranking, "gold", 3)
        """
        found = ((player, values.get(key)) for player, values in self._read_all())
        numbers = (pair for pair in found if type(pair[1]) in (int, float))
        best = heapq.nsmallest if lowest_first else heapq.nlargest
        return pausing.call(lambda: best(count, numbers, key=itemgetter(1)))

    def _read_all(self) -> Iterator[tuple[str, Values]]:
        """Yield each player's UUID and values.

        A damaged file is skipped, so that it does not hide the others. It is in the error log.
        """
        for name in self._files.names():
            with contextlib.suppress(StoreError):
                if _file_name(name) == name:
                    yield name, self._files.read(name)


class Category:
    """A named part of the store, with a `global_db` and a `player_db`.

    Example:
        db = bridge.register_category("bank").global_db
    """

    def __init__(
        self,
        name: str,
        store_folder: Path,
        errors: ErrorLog,
        threads: Executor,
        server: ServerFolder,
    ) -> None:
        self.name = name
        self.is_private = False
        """Whether `db get` shows players' values only outside the game."""
        self._errors = errors
        self._is_in_world = True
        self._global_files = _Folder(store_folder / name, errors, threads, server)
        self._player_files = _Folder(store_folder / name / "players", errors, threads, server)
        self.global_db = Db(self._global_files, "global")
        self.player_db = PlayerDb(self._player_files)

    @property
    def folder(self) -> Path:
        """The category's folder in the world."""
        return self._global_files.folder

    @property
    def cached_players(self) -> int:
        """How many players' files are cached in memory."""
        return len(self._player_files.cached)

    def db(self, player: str | uuid.UUID | None) -> Db:
        """Return one player's values, or else the global ones."""
        return self.player_db.of(player) if player else self.global_db

    def keep_players_in(self, folder: Path, threads: Executor) -> None:
        """Keep the players' files in a folder outside the world from now on.

        They get their own threads, since that folder may be on another disk.
        """
        self._is_in_world = False
        self._player_files.threads = threads
        self._player_files.reset(folder)
        self.take_players_from_world()

    def drop_cache(self, store_folder: Path) -> None:
        """Empty the caches, and read from this store folder from now on."""
        self._global_files.reset(store_folder / self.name)
        players = self.folder / "players" if self._is_in_world else self._player_files.folder
        self._player_files.reset(players)
        self.take_players_from_world()

    def take_players_from_world(self) -> None:
        """Move players' files out of the world, if the category keeps them outside it.

        A player who already has a file outside keeps that one. The world's is from a backup, and
        may hold what they have erased since.
        """
        in_world = self.folder / "players"
        if self._is_in_world or not in_world.is_dir():
            return
        for path in list(in_world.iterdir()):
            target = self._player_files.folder / path.name
            try:
                if not (target.exists() or path.suffix in (".draft", ".old")):
                    move_file(path, target)
                self._player_files.server.delete(path)
            except OSError as error:
                self._errors.add("db", "FILE_WRITE_ERROR", str(path), cannot_write(path, error))
        remove_empty_folders(self.folder)


def _file_name(player: str | uuid.UUID) -> str:
    """Return the UUID in its standard form, which names the player's file. Raises StoreError."""
    try:
        return str(uuid.UUID(str(player).strip()))
    except ValueError:
        raise StoreError(
            "{text!r} is not a UUID. A player's values are stored by UUID, so use player.uuid and "
            "not the name.",
            text=str(player)[:40],
        ) from None
