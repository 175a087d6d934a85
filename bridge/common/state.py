"""The daemon's own records, such as usage counts and penalties, kept across restarts and kills."""

import asyncio
import logging
import queue
import sqlite3
import threading
import time
from pathlib import Path
from typing import TypeVar

import msgspec

from bridge.common.errors import BridgeError
from bridge.common.files import write_whole

log = logging.getLogger(__name__)
T = TypeVar("T")

_FORMAT = 1
_SETTLE_SECONDS = 0.03
_FLOOD_STREAK, _BATCH_SECONDS = 20, 0.01
_ROWS_A_STATEMENT = 300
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
PRAGMA user_version = {_FORMAT};
"""


class State:
    """Records in sections. `put` returns at once; a thread writes them out right behind it,
    so a slow disk holds nothing up."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = _open(path)
        self._unwritten: dict[tuple[str, str], bytes | None] = {}
        self._unwritten_lock = threading.Lock()
        self._database_lock = threading.Lock()
        self._write_is_due = False
        self._is_failing = False
        # A bare thread: an executor's futures would add a tenth to each AI request's overhead.
        self._keep_going: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._keep_writing, name="state", daemon=True)
        self._writer.start()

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

    async def settle(self) -> None:
        """Give the writer a moment, so that a kill cannot undo what someone is about to be told.
        A slow disk is not waited for."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        while (self._unwritten or self._database_lock.locked()) and time.monotonic() < deadline:
            await asyncio.sleep(0.001)

    def close(self) -> None:
        self._keep_going.put(False)
        self._writer.join()
        self._write()
        self._database.close()

    def _queue(self, section: str, key: str, data: bytes | None) -> None:
        with self._unwritten_lock:
            self._unwritten[section, key] = data
            if not self._write_is_due:
                self._write_is_due = True
                self._keep_going.put(True)

    def _keep_writing(self) -> None:
        streak, last_write = 0, 0.0
        while self._keep_going.get():
            self._write()
            streak = streak + 1 if time.monotonic() - last_write < _BATCH_SECONDS else 0
            if streak > _FLOOD_STREAK:  # In a flood, let changes gather rather than chase each.
                time.sleep(_BATCH_SECONDS)
            last_write = time.monotonic()

    def _write(self) -> str | None:
        with self._database_lock:
            with self._unwritten_lock:
                batch, self._unwritten, self._write_is_due = self._unwritten, {}, False
            try:
                self._write_batch(batch)
            except sqlite3.Error as error:
                with self._unwritten_lock:
                    self._unwritten = batch | self._unwritten
                problem = f"Cannot write {self._path}: {error}. Check the disk's free space."
                if not self._is_failing:
                    log.warning("%s Counts are kept in memory until then.", problem)
                self._is_failing = True
                return problem
        self._is_failing = False
        return None

    def _write_batch(self, batch: dict[tuple[str, str], bytes | None]) -> None:
        # Few statements: each one takes the interpreter's lock from the event loop again.
        rows = [(*place, data) for place, data in batch.items()]
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            part = rows[start : start + _ROWS_A_STATEMENT]
            statement = "REPLACE INTO records VALUES " + ", ".join(["(?, ?, ?)"] * len(part))
            self._database.execute(statement, [field for row in part for field in row])
        if None in batch.values():
            gone = [place for place, data in batch.items() if data is None]
            self._database.executemany("DELETE FROM records WHERE section = ? AND key = ?", gone)


def _open(path: Path) -> sqlite3.Connection:
    try:
        if not path.exists():
            write_whole(path, b"", private=True)
        database = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        try:
            database.executescript(_SETTINGS)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > _FORMAT:
                raise BridgeError(f"{path} was written by a newer bridge. Upgrade this one.")
            if found < _FORMAT:
                database.executescript(_SCHEMA)
        except BaseException:
            database.close()
            raise
    except (sqlite3.Error, OSError) as error:
        raise BridgeError(
            f"Cannot open {path}: {error}. Check the folder's permissions and free space. If the "
            "file is damaged, delete it: usage counts, penalties and gateway tokens start afresh."
        ) from None
    return database
