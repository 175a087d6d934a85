"""Gives each SQLite index a file, and a safe way to be used from outside the event loop."""

import asyncio
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bridge.common.files import write_atomic
from bridge.host import Host

T = TypeVar("T")

_FOLDER = "knowledge"


class IndexWorker:
    """Runs blocking work on an index in a worker thread, one call at a time."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        """Held while the index is in use. Take it to close or replace the index."""
        self._queue_lock = asyncio.Lock()

    async def run(self, work: Callable[[], T]) -> T:
        """Call `work` in a thread that holds the lock, and return its result."""

        def locked() -> T:
            with self.lock:
                return work()

        # Callers queue on the loop, or a crowd would fill the pool with threads that only wait.
        async with self._queue_lock:
            return await asyncio.to_thread(locked)


def has_cache_file(host: Host, name: str) -> bool:
    """Return True if a private cache file exists and can be used."""
    # Another account may have made the file.
    return os.access(host.paths.private / _FOLDER / name, os.R_OK | os.W_OK)


def cache_file(host: Host, name: str) -> Path:
    """Return the path of a private cache file, and create it empty if it is missing or unusable.

    Nothing is lost that way, because everything in such a file can be rebuilt.
    """
    path = host.paths.private / _FOLDER / name
    if not has_cache_file(host, name):
        path.unlink(missing_ok=True)
        write_atomic(path, b"", private=True)
    return path
