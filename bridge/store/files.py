"""The JSON files of one folder, with those used last held in memory. The disk outranks that."""

import contextlib
import os
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from weakref import WeakValueDictionary

from bridge.common.errors import BridgeError, StoreError
from bridge.common.server_folder import ServerFolder
from bridge.state.error_log import ErrorLog
from bridge.store import document
from bridge.store.document import Document, Values

MAX_CACHED_PLAYERS = 1000
MAX_CACHED_BYTES = 8 * 2**20  # Of their files.

_REFRESH_SECONDS, _SENDING_SECONDS = 2, 0.5


class Files:
    def __init__(self, folder: Path, errors: ErrorLog, server: ServerFolder) -> None:
        self.folder = folder
        self.server = server
        self.cached: dict[str, Document] = {}
        self._errors = errors
        self._file_locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._cache_lock = threading.Lock()
        self._cached_bytes = 0
        self._changing: set[str] = set()

    def read(self, name: str) -> Values:
        known = self.cached.get(name)
        # A write under way has just looked at the disk, and may be slow.
        if known and (name in self._changing or known.is_current(self._path(name))):
            return known.values
        with self.lock_for(name):
            return self._load(name).values

    @contextlib.contextmanager
    def change(self, name: str) -> Iterator[Values]:
        """Yield the file's values as they stand now, hand edits included, and save what is left."""
        with self.lock_for(name):
            if name in self._changing:  # The outer change would write over it.
                raise StoreError(
                    "An update's function cannot write to the same file. Do that after."
                )
            path, known = Path(self._path(name)), self._load(name)
            self._changing.add(name)
            try:
                yield (values := dict(known.values))
                if values or known.checksum is not None:
                    self._keep(name, document.save(path, values, self._errors, self.server))
            finally:
                self._changing.remove(name)

    @contextlib.asynccontextmanager
    async def in_step(self, name: str) -> AsyncIterator[None]:
        """See the server's own file first, and give any change a moment to reach it. With the link
        down, the copy serves, and is sent later."""
        path = Path(self._path(name))
        await self.server.refresh(path, seconds=_REFRESH_SECONDS)
        before = self.cached.get(name)
        yield
        if (after := self.cached.get(name)) and not (before and before.checksum == after.checksum):
            with contextlib.suppress(BridgeError):
                await self.server.finish_sending(path, _SENDING_SECONDS)

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.json"))

    def erase(self, name: str) -> None:
        with self.lock_for(name):
            path = Path(self._path(name))
            self._keep(name, document.save(path, {}, self._errors, self.server))

    def forget(self, folder: Path) -> None:
        with self._cache_lock:
            self.folder, self._cached_bytes = folder, 0
            self.cached.clear()

    def _path(self, name: str) -> str:
        return f"{self.folder}{os.sep}{name}.json"

    def _load(self, name: str) -> Document:
        known = document.load(
            Path(self._path(name)), self._errors, self.server, self.cached.get(name)
        )
        self._keep(name, known)
        return known

    def lock_for(self, name: str) -> contextlib.AbstractContextManager[object]:
        """One for each file, so that a slow write holds up no other."""
        with self._cache_lock:
            return self._file_locks.setdefault(name, threading.RLock())

    def _keep(self, name: str, new: Document) -> None:
        with self._cache_lock:
            if old := self.cached.pop(name, None):
                self._cached_bytes -= old.size
            self._cached_bytes += new.size
            while self.cached and (
                len(self.cached) >= MAX_CACHED_PLAYERS or self._cached_bytes > MAX_CACHED_BYTES
            ):
                self._cached_bytes -= self.cached.pop(next(iter(self.cached))).size
            self.cached[name] = new
