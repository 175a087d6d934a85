"""Reads and writes the JSON files of one folder, through a cache that notices edits on disk."""

import contextlib
import os
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import FIFOCache, TTLCache

from bridge.common.errors import BridgeError, StoreError
from bridge.common.server_folder import ServerFolder
from bridge.state.error_log import ErrorLog
from bridge.store import document, pausing
from bridge.store.document import Document, Values

MAX_CACHED_PLAYERS = 1000
"""Limit: The number of players' files that one category keeps in memory. The oldest are dropped
from memory, and read again when they are needed.
"""
MAX_CACHED_BYTES = 8 * 2**20
"""Limit: The total size on disk of the players' files that one category keeps in memory. The oldest
are dropped from memory, and read again when they are needed.
"""

_REFRESH_SECONDS = 2
_SENDING_SECONDS = 0.5
_FRESH_SECONDS = 2


class Files:
    """The store files of one folder, each named without `.json`. Any thread may use them."""

    def __init__(self, folder: Path, errors: ErrorLog, server: ServerFolder) -> None:
        self.folder = folder
        self.server = server
        # Not an LRU cache: reads take no lock, so they must not reorder it.
        self.cached = FIFOCache[str, Document](MAX_CACHED_BYTES, getsizeof=_size_in_cache)
        self._errors = errors
        self._file_locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._cache_lock = threading.Lock()
        self._changing: set[str] = set()
        self._looked_at = TTLCache[str, bool](MAX_CACHED_PLAYERS, _FRESH_SECONDS)

    def begin_call(self, name: str) -> Values:
        """Prepare for a call on a file, and return the values that this step has got from it.

        For a plugin's plain call, download a remote file unless that was tried a moment ago.
        """
        path = self._path(name)
        has_read = pausing.begin_using(path)
        step = pausing.current_step() if self.server.is_remote else None
        if step and step.can_pause and name not in self._looked_at:
            self._looked_at[name] = True
            pausing.call(self.server.refresh_briefly, Path(path))
        return has_read

    def read(self, name: str) -> Values:
        """Return a file's values, from the cache if that is current. Do not change the result."""
        pausing.let_others_run()
        cached = self._get_cached(name)
        # A write in progress has just checked the disk. It may be slow, so do not wait for it.
        if cached and (name in self._changing or cached.is_current(self._path(name))):
            return cached.values
        return pausing.call(self._load, name).values

    def prepare_change(self, name: str) -> None:
        """For a plugin's plain call, do now the waiting that a `change` would begin with."""

        def wait_and_load() -> None:
            with self._locked_for_writing(name):
                self._load(name)

        if pausing.current_step():
            pausing.call(wait_and_load)

    @contextlib.contextmanager
    def change(self, name: str) -> Iterator[Values]:
        """Yield the file's current values, hand edits included, and then save them as changed."""
        with self._locked_for_writing(name):
            if name in self._changing:  # The outer change would overwrite this one.
                raise StoreError(
                    "The function that is passed to update cannot write to the same file. Write "
                    "after update has returned."
                )
            path = Path(self._path(name))
            before = self._load(name)
            self._changing.add(name)
            try:
                values = dict(before.values)
                yield values
                if values or before.checksum is not None:
                    self._cache(name, document.save(path, values, self._errors, self.server))
            finally:
                self._changing.remove(name)

    @contextlib.asynccontextmanager
    async def synced_with_server(self, name: str) -> AsyncIterator[None]:
        """Download the server's file first, and afterwards wait briefly for any change to upload.

        While the link is down, the local copy is used, and is uploaded later.
        """
        path = Path(self._path(name))
        await self.server.refresh(path, seconds=_REFRESH_SECONDS)
        before = self._get_cached(name)
        yield
        after = self._get_cached(name)
        if after and not (before and before.checksum == after.checksum):
            with contextlib.suppress(BridgeError):
                await self.server.finish_sending(path, seconds=_SENDING_SECONDS)

    def note_change(self, name: str) -> None:
        """Count a file as changed by the running command, if there is one."""
        self.server.note_change(Path(self._path(name)))

    def keep_edit(self, name: str, values: Values, clashes: list[str]) -> None:
        """Keep a version of a file whose edited keys are about to be overwritten."""
        self.server.keep_edit(Path(self._path(name)), document.encode(values), clashes)

    def names(self) -> list[str]:
        """Return the names of the files on disk, sorted."""
        return sorted(path.stem for path in self.folder.glob("*.json"))

    def erase(self, name: str) -> None:
        """Replace a file with an empty one, without reading it."""
        with self.lock_for(name):
            path = Path(self._path(name))
            self._cache(name, document.save(path, {}, self._errors, self.server))

    def reset(self, folder: Path) -> None:
        """Empty the cache, and use this folder from now on."""
        with self._cache_lock:
            self.folder = folder
            self.cached.clear()

    def _path(self, name: str) -> str:
        """Return a file's path as text, which is faster to build than a Path."""
        return f"{self.folder}{os.sep}{name}.json"

    def _load(self, name: str) -> Document:
        """Read a file from disk, and cache it."""
        path = Path(self._path(name))
        with self.lock_for(name):
            loaded = document.load(path, self._errors, self.server, self._get_cached(name))
            self._cache(name, loaded)
        return loaded

    @contextlib.contextmanager
    def _locked_for_writing(self, name: str) -> Iterator[None]:
        """Keep other writers, and downloads from a remote server, away from a file."""
        path = Path(self._path(name))
        with self.lock_for(name), contextlib.ExitStack() as stack:
            try:
                stack.enter_context(self.server.editing(path))
            except OSError as error:
                raise document.failed_write(path, error, self._errors) from None
            yield

    def lock_for(self, name: str) -> contextlib.AbstractContextManager[object]:
        """Return a file's lock. Each has its own, so that a slow write holds up no other file."""
        with self._cache_lock:
            return self._file_locks.setdefault(name, threading.RLock())

    def _get_cached(self, name: str) -> Document | None:
        """Return a file's cached document, or None, without taking a lock."""
        try:
            return self.cached[name]  # The cache's `get` raises if another thread evicts midway.
        except KeyError:
            return None

    def _cache(self, name: str, new: Document) -> None:
        """Cache a document, and evict the oldest to stay within both limits."""
        with self._cache_lock:
            self.cached.pop(name, None)  # Or the old version would count against the limits.
            if len(self.cached) >= MAX_CACHED_PLAYERS:
                self.cached.popitem()
            self.cached[name] = new


def _size_in_cache(cached: Document) -> int:
    """Return a document's size, capped so that even the largest file can be cached on its own."""
    return min(cached.size, MAX_CACHED_BYTES)
