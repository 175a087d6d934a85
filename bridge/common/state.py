"""The daemon's own records, such as usage counts and penalties, kept across restarts and kills."""

import asyncio
import contextlib
import logging
import sqlite3
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import msgspec

from bridge.common.errors import BridgeError
from bridge.common.files import write_atomic
from bridge.common.i18n import N_, _

log = logging.getLogger(__name__)
T = TypeVar("T")

FORMAT = 2
_BRIEF_SECONDS = 0.03
# Exclusive locking lets WAL work without shared memory, which network and Docker mounts lack.
_SETTINGS = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -256;
"""
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS records (
    section TEXT, key TEXT, value BLOB, PRIMARY KEY (section, key)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""


class State:
    """Records in sections. `put` returns at once; a thread writes them out right behind it,
    so a slow disk holds nothing up."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database, self.format = _open(path)
        self._unwritten: dict[tuple[str, str], bytes | None] = {}
        self._unwritten_lock = threading.Lock()
        self._database_lock = threading.Lock()
        self._write_is_due = False
        self._is_failing = False
        self._writer = ThreadPoolExecutor(1, "state")
        self._last_write: Future[str | None] | None = None

    def load(self, section: str, kind: type[T]) -> dict[str, T]:
        with self._database_lock, self._unwritten_lock:
            query = "SELECT key, value FROM records WHERE section = ?"
            found = dict(self._database.execute(query, [section]))
            found |= {key: new for (part, key), new in self._unwritten.items() if part == section}
        return {key: msgspec.json.decode(data, type=kind) for key, data in found.items() if data}

    def sections(self) -> list[str]:
        with self._database_lock:
            return [
                name for (name,) in self._database.execute("SELECT DISTINCT section FROM records")
            ]

    def put(self, section: str, key: str, record: object) -> None:
        self._queue(section, key, msgspec.json.encode(record))

    def delete(self, section: str, key: str) -> None:
        self._queue(section, key, None)

    async def flush(self) -> None:
        """Return once everything put so far is written, or raise if it cannot be."""
        if problem := await asyncio.to_thread(self._write):
            raise BridgeError(problem)

    async def wait_briefly(self) -> None:
        """Give the writer a moment, so that a kill cannot undo what someone is about to be told.
        A slow disk is not waited for."""
        if self._last_write and not self._last_write.done():
            await asyncio.wait([asyncio.wrap_future(self._last_write)], timeout=_BRIEF_SECONDS)

    def mark_migrated(self) -> None:
        """Note the new format once all that was put is written. On a full disk, the next start
        migrates again."""
        if not self._write():
            with self._database_lock, contextlib.suppress(sqlite3.Error):
                self._database.execute(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        self._writer.shutdown()
        self._write()
        self._database.close()

    def _queue(self, section: str, key: str, data: bytes | None) -> None:
        with self._unwritten_lock:
            self._unwritten[section, key] = data
            if not self._write_is_due:
                self._write_is_due = True
                self._last_write = self._writer.submit(self._write)

    def _write(self) -> str | None:
        with self._database_lock:
            with self._unwritten_lock:
                batch, self._unwritten, self._write_is_due = self._unwritten, {}, False
            try:
                self._write_batch(batch)
            except sqlite3.Error as error:
                with self._unwritten_lock:
                    self._unwritten = batch | self._unwritten
                message = N_("Cannot write {path}: {error}. Check the disk's free space.")
                problem = _(message, path=self._path, error=error)
                if not self._is_failing:
                    log.warning("%s Counts are kept in memory until then.", problem)
                self._is_failing = True
                return problem
        self._is_failing = False
        return None

    def _write_batch(self, batch: dict[tuple[str, str], bytes | None]) -> None:
        with self._database as database:
            kept = [(*place, data) for place, data in batch.items() if data]
            gone = [place for place, data in batch.items() if not data]
            database.executemany("REPLACE INTO records VALUES (?, ?, ?)", kept)
            database.executemany("DELETE FROM records WHERE section = ? AND key = ?", gone)


def _open(path: Path) -> tuple[sqlite3.Connection, int]:
    try:
        if not path.exists():
            write_atomic(path, b"", private=True)
        database = sqlite3.connect(path, check_same_thread=False)
        try:
            database.executescript(_SETTINGS)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise BridgeError(
                    "{path} was written by a newer bridge. Upgrade this one.", path=path
                )
            if not found:
                database.executescript(_SCHEMA)
        except BaseException:
            database.close()
            raise
    except (sqlite3.Error, OSError) as error:
        raise BridgeError(
            "Cannot open {path}: {error}. Check the folder's permissions and free space. If the "
            "file is damaged, delete it: usage counts, penalties and gateway tokens start afresh.",
            path=path,
            error=error,
        ) from None
    return database, found or FORMAT
