"""A category's global and player values, as plugins use them."""

import asyncio
import contextlib
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from bridge.common.errorlog import ErrorLog
from bridge.common.errors import StoreError
from bridge.store import document
from bridge.store.document import Document, Values
from bridge.store.values import checked_copy, checked_key

T = TypeVar("T")

_MISSING = object()
MAX_CACHED_PLAYERS = 1000
MAX_CACHED_BYTES = 8 * 2**20  # Of their files.


class _Files:
    """The JSON files of one folder, with those loaded or written last held in memory."""

    def __init__(self, folder: Path, errors: ErrorLog, threads: Executor) -> None:
        self.folder = folder
        self.threads = threads
        self.queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.cached: dict[str, Document] = {}
        self._errors = errors
        self._file_locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._cache_lock = threading.Lock()
        self._cached_bytes = 0
        self._changing: set[str] = set()

    def read(self, name: str) -> Values:
        if known := self.cached.get(name):
            return known.values
        with self._lock_for(name):
            folder = self.folder
            return self._keep(folder, name, document.load(folder / f"{name}.json", self._errors))

    @contextlib.contextmanager
    def change(self, name: str) -> Iterator[Values]:
        """Yield the file's values as they stand now, hand edits included, and save what is left."""
        with self._lock_for(name):
            if name in self._changing:  # The outer change would write over it.
                raise StoreError(
                    "An update's function cannot write to the same file. Do that after."
                )
            folder = self.folder
            path = folder / f"{name}.json"
            self._changing.add(name)
            try:
                known = document.load(path, self._errors, self.cached.get(name))
                yield (values := dict(known.values))
                if values or known.stamp:
                    self._keep(folder, name, document.save(path, values, self._errors))
            except StoreError:
                self._keep(folder, name, None)  # The next read sees what the disk has.
                raise
            finally:
                self._changing.remove(name)

    def forget(self, folder: Path) -> None:
        with self._cache_lock:
            self.folder, self._cached_bytes = folder, 0
            self.cached.clear()

    def _lock_for(self, name: str) -> contextlib.AbstractContextManager[object]:
        """One for each file, so that a slow write holds up no other."""
        with self._cache_lock:
            return self._file_locks.setdefault(name, threading.RLock())

    def _keep(self, folder: Path, name: str, new: Document | None) -> Values:
        with self._cache_lock:
            if old := self.cached.pop(name, None):
                self._cached_bytes -= old.size
            if new and folder == self.folder:  # Else the world changed during the write.
                self._cached_bytes += new.size
                while self.cached and (
                    len(self.cached) >= MAX_CACHED_PLAYERS or self._cached_bytes > MAX_CACHED_BYTES
                ):
                    self._cached_bytes -= self.cached.pop(next(iter(self.cached))).size
                self.cached[name] = new
        return new.values if new else {}


class Db:
    """One file's values. A write returns once it is on disk, or raises StoreError."""

    def __init__(self, files: _Files, name: str) -> None:
        self._files = files
        self._name = name

    async def in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        """Call `work`, such as this Db's `set`, off the event loop. One file's calls keep their
        order, and take one thread between them."""
        async with self._files.queues.setdefault(self._name, asyncio.Lock()):
            call = self._files.threads.submit(copy_context().run, work, *arguments)
            running = asyncio.wrap_future(call)
            try:
                return await asyncio.shield(running)
            finally:  # A caller that gives up must not free the place while its thread is busy.
                await asyncio.gather(running, return_exceptions=True)

    def get(self, key: str, default: Any = None) -> Any:
        values = self._files.read(self._name)
        return checked_copy(values[key]) if key in values else default

    def set(self, key: str, value: Any) -> None:
        with self._files.change(self._name) as values:
            values[checked_key(key)] = checked_copy(value)

    def update(self, key: str, compute: Callable[[Any], Any], default: Any = None) -> Any:
        """Store and return `compute(old value)`, with no other write in between."""
        with self._files.change(self._name) as values:
            result = compute(checked_copy(values[key]) if key in values else default)
            values[checked_key(key)] = checked_copy(result)
        return result

    def delete(self, key: str) -> bool:
        """Return whether the key was there."""
        with self._files.change(self._name) as values:
            return values.pop(key, _MISSING) is not _MISSING

    def keys(self) -> list[str]:
        return list(self._files.read(self._name))


class PlayerDb:
    """A Db for each player, by UUID."""

    def __init__(self, files: _Files) -> None:
        self._files = files

    def of(self, player: str | uuid.UUID) -> Db:
        return Db(self._files, _file_name(player))

    def get(self, player: str | uuid.UUID, key: str, default: Any = None) -> Any:
        return self.of(player).get(key, default)

    def set(self, player: str | uuid.UUID, key: str, value: Any) -> None:
        self.of(player).set(key, value)

    def update(
        self, player: str | uuid.UUID, key: str, compute: Callable[[Any], Any], default: Any = None
    ) -> Any:
        return self.of(player).update(key, compute, default)

    def delete(self, player: str | uuid.UUID, key: str) -> bool:
        return self.of(player).delete(key)

    def keys(self, player: str | uuid.UUID) -> list[str]:
        return self.of(player).keys()


class Category:
    def __init__(self, name: str, store_folder: Path, errors: ErrorLog, threads: Executor) -> None:
        self.name = name
        self.is_private = False
        """If so, `db get` shows players' values only outside the game."""
        self._global_files = _Files(store_folder / name, errors, threads)
        self._player_files = _Files(store_folder / name / "players", errors, threads)
        self.global_db = Db(self._global_files, "global")
        self.player_db = PlayerDb(self._player_files)

    @property
    def folder(self) -> Path:
        return self._global_files.folder

    @property
    def cached_players(self) -> int:
        return len(self._player_files.cached)

    def db(self, player: str | uuid.UUID | None) -> Db:
        """Return one player's values, or else the global ones."""
        return self.player_db.of(player) if player else self.global_db

    def drop_cache(self, store_folder: Path) -> None:
        self._global_files.forget(store_folder / self.name)
        self._player_files.forget(store_folder / self.name / "players")


def _file_name(player: str | uuid.UUID) -> str:
    try:
        return str(uuid.UUID(str(player).strip()))
    except ValueError:
        raise StoreError(
            "{text!r} is not a UUID. Player values go by player.uuid, not by name.",
            text=str(player)[:40],
        ) from None
