"""A category's global and player values, as plugins use them."""

import threading
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from bridge.common.errorlog import ErrorLog
from bridge.common.errors import StoreError
from bridge.store import document
from bridge.store.document import Document, Values
from bridge.store.values import SCALARS, checked_copy

MAX_CACHED_PLAYERS = 1000
MAX_CACHED_BYTES = 8 * 2**20  # Of their files.
_GLOBAL = "global"


class _Files:
    """The JSON files of one folder, with those used last held in memory."""

    def __init__(self, folder: Path, errors: ErrorLog) -> None:
        self.folder = folder
        self.cached: dict[str, Document] = {}
        self._errors = errors
        self._file_locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._cache_lock = threading.Lock()
        self._cached_bytes = 0

    def read(self, name: str) -> Values:
        if known := self.cached.get(name):
            return known.values
        with self._lock_for(name):
            folder = self.folder
            return self._keep(folder, name, document.load(folder / f"{name}.json", self._errors))

    def change(self, name: str, edit: Callable[[Values], object]) -> None:
        with self._lock_for(name):
            folder, known = self.folder, self.cached.get(name)
            try:
                saved = document.change(folder / f"{name}.json", known, edit, self._errors)
            except StoreError:
                self._keep(folder, name, None)  # The next read sees what the disk has.
                raise
            self._keep(folder, name, saved)

    def forget(self, folder: Path) -> None:
        with self._cache_lock:
            self.folder, self._cached_bytes = folder, 0
            self.cached.clear()

    def _lock_for(self, name: str) -> AbstractContextManager[object]:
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

    def set(self, name: str, key: str, value: Any) -> None:
        pair = {_checked_key(key): checked_copy(value)}
        self.change(name, lambda values: values.update(pair))

    def update(self, name: str, key: str, compute: Callable[[Any], Any], default: Any) -> Any:
        result = None

        def edit(values: Values) -> None:
            nonlocal result
            result = compute(checked_copy(values[key]) if key in values else default)
            values[_checked_key(key)] = checked_copy(result)

        self.change(name, edit)
        return result

    def delete(self, name: str, key: str) -> bool:
        was_there = False

        def edit(values: Values) -> None:
            nonlocal was_there
            was_there = key in values
            values.pop(key, None)

        self.change(name, edit)
        return was_there


class GlobalDb:
    """Values that belong to no player. A write returns once it is on disk, or raises StoreError."""

    def __init__(self, files: _Files) -> None:
        self._files = files
        self._cached = files.cached

    def get(self, key: str, default: Any = None) -> Any:
        known = self._cached.get(_GLOBAL)
        value = (known[0] if known else self._files.read(_GLOBAL)).get(key, default)
        return value if type(value) in SCALARS or value is default else checked_copy(value)

    def set(self, key: str, value: Any) -> None:
        self._files.set(_GLOBAL, key, value)

    def update(self, key: str, compute: Callable[[Any], Any], default: Any = None) -> Any:
        """Store and return `compute(old value)`, with no other write in between."""
        return self._files.update(_GLOBAL, key, compute, default)

    def delete(self, key: str) -> bool:
        """Return whether the key was there."""
        return self._files.delete(_GLOBAL, key)

    def keys(self) -> list[str]:
        return list(self._files.read(_GLOBAL))


class PlayerDb:
    """Values for each player, by UUID. The methods are those of GlobalDb."""

    def __init__(self, files: _Files) -> None:
        self._files = files
        self._cached: dict[Any, Document] = files.cached

    def get(self, player: str | uuid.UUID, key: str, default: Any = None) -> Any:
        known = self._cached.get(player)
        value = (known[0] if known else self._files.read(_file_name(player))).get(key, default)
        return value if type(value) in SCALARS or value is default else checked_copy(value)

    def set(self, player: str | uuid.UUID, key: str, value: Any) -> None:
        self._files.set(_file_name(player), key, value)

    def update(
        self, player: str | uuid.UUID, key: str, compute: Callable[[Any], Any], default: Any = None
    ) -> Any:
        return self._files.update(_file_name(player), key, compute, default)

    def delete(self, player: str | uuid.UUID, key: str) -> bool:
        return self._files.delete(_file_name(player), key)

    def keys(self, player: str | uuid.UUID) -> list[str]:
        return list(self._files.read(_file_name(player)))


class Category:
    def __init__(self, name: str, store_folder: Path, errors: ErrorLog) -> None:
        self.name = name
        self._global_files = _Files(store_folder / name, errors)
        self._player_files = _Files(store_folder / name / "players", errors)
        self.global_db = GlobalDb(self._global_files)
        self.player_db = PlayerDb(self._player_files)

    @property
    def folder(self) -> Path:
        return self._global_files.folder

    @property
    def cached_players(self) -> int:
        return len(self._player_files.cached)

    def drop_cache(self, store_folder: Path) -> None:
        self._global_files.forget(store_folder / self.name)
        self._player_files.forget(store_folder / self.name / "players")


def _file_name(player: str | uuid.UUID) -> str:
    try:
        return str(uuid.UUID(str(player).strip()))
    except ValueError:
        raise StoreError(
            f"{str(player)[:40]!r} is not a UUID. Player values go by player.uuid, not by name."
        ) from None


def _checked_key(key: object) -> str:
    if type(key) is not str:
        raise StoreError(f"A key is text, not {type(key).__name__}. Use str(key).")
    checked_copy(key, "the key")
    return key
