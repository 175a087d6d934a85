"""The daemon's own records, such as usage counts and penalties, kept across restarts and kills."""

import asyncio
import contextlib
import logging
import sqlite3
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.state.clock_log import ClockLog
from bridge.state.file import FORMAT, Place, StateFile

log = logging.getLogger(__name__)
T = TypeVar("T")

_BRIEF_SECONDS = 0.03
_CLOCK = "clock", "readings"


class State:
    """A persistent key-value store of JSON records, grouped in sections.

    `put` returns at once, and a thread writes the record right after, so that a slow disk holds
    nothing up.
    """

    def __init__(self, path: Path, *, is_new: bool = True) -> None:
        """Open the database. Unless `is_new`, a missing file is reported as a loss."""
        self.losses: list[str] = []
        self._file = StateFile(path, self._report_loss, is_new=is_new)
        self.format = self._file.format
        self._unwritten: dict[Place, bytes | None] = {}
        self._unwritten_lock = threading.Lock()
        self._database_lock = threading.Lock()
        self._write_is_due = False
        self.problem: str | None = None
        """Why the last write failed, or None if it did not."""
        self._writer = ThreadPoolExecutor(1, "state")
        self._last_write: Future[str | None] | None = None
        readings = self.get(*_CLOCK, list[int]) or []
        self.clock_log = ClockLog(readings, partial(self.put, *_CLOCK))

    @property
    def is_behind(self) -> bool:
        """Whether a write has failed or the file is gone, which a `flush` may put right."""
        with contextlib.suppress(OSError):
            return bool(self.problem) or not self._file.is_in_place()
        return True

    def load(self, section: str, kind: type[T]) -> dict[str, T]:
        """Return every record in a section, by key, decoded as `kind`."""
        query = "SELECT key, value FROM records WHERE section = ?"
        return self._decode(section, self._select(query, section), kind)

    def get(self, section: str, key: str, kind: type[T]) -> T | None:
        """Return one record decoded as `kind`, or None if it is missing or damaged."""
        query = "SELECT key, value FROM records WHERE section = ? AND key = ?"
        found = self._select(query, section, key).get(key)
        return self._decode(section, {key: found}, kind).get(key)

    def keys(self, section: str) -> list[str]:
        """Return a section's keys in order, without loading its records, which may be too many."""
        found = self._select("SELECT key, 1 FROM records WHERE section = ?", section)
        return sorted(key for key, data in found.items() if data and isinstance(key, str))

    def last_keys(
        self, section: str, count: int, between: tuple[str, str], containing: str = ""
    ) -> list[str]:
        """Return a section's last keys between two bounds, last first, without reading the rest.

        With `containing`, only the keys that have that text count.
        """
        query = (
            "SELECT key FROM records WHERE section = ? AND key > ? AND key < ? AND instr(key, ?) "
            "ORDER BY key DESC LIMIT ?"
        )
        lowest, highest = between
        with self._database_lock:
            changes = self._unwritten_in(section)
            deletions = sum(data is None for data in changes.values())
            rows = self._execute(query, section, lowest, highest, containing, count + deletions)
        found = dict.fromkeys((key for (key,) in rows), True) | changes
        keys = [
            key
            for key, exists in found.items()
            if exists and lowest < key < highest and containing in key
        ]
        return sorted(keys, reverse=True)[:count]

    def sections(self) -> list[str]:
        """Return the name of each section that has records on disk."""
        with self._database_lock:
            return [
                name
                for (name,) in self._execute("SELECT DISTINCT section FROM records")
                if isinstance(name, str)
            ]

    def put(self, section: str, key: str, record: object) -> None:
        """Save a record in the background. Reads see it at once."""
        self._queue(section, key, msgspec.json.encode(record))

    def delete(self, section: str, key: str) -> None:
        """Delete a record in the background. Reads stop seeing it at once."""
        self._queue(section, key, None)

    async def flush(self) -> None:
        """Wait until everything put so far is written, or raise BridgeError if it cannot be."""
        if problem := await asyncio.wrap_future(self._writer.submit(self._write)):
            raise BridgeError(problem)

    async def purge(self) -> None:
        """Flush, and erase the journal, which still holds what was deleted.

        Raises BridgeError unless that is done. New records that find no room do not prevent it.
        """
        if problem := await asyncio.wrap_future(self._writer.submit(self._purge)):
            raise BridgeError(problem)

    async def wait_briefly(self) -> None:
        """Wait a moment for the last write, but not for a slow disk.

        Then a kill cannot undo what someone is about to be told.
        """
        if self._last_write and not self._last_write.done():
            await asyncio.wait([asyncio.wrap_future(self._last_write)], timeout=_BRIEF_SECONDS)

    def mark_migrated(self) -> None:
        """Write all pending records, and then record that the file has the current format.

        If the disk is full, the format stays as it was, and the next start migrates again.
        """
        problem = self._write()
        if not problem:
            with self._database_lock, contextlib.suppress(BridgeError):
                self._execute(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        """Write all pending records, and close the file."""
        self._writer.shutdown()
        self._write()
        with self._database_lock:
            self._file.close()

    def _select(self, query: str, section: str, *values: str) -> dict[str, bytes | None]:
        """Query a section's keys and values, and apply the changes that are not yet written."""
        with self._database_lock:
            return dict(self._execute(query, section, *values)) | self._unwritten_in(section)

    def _unwritten_in(self, section: str) -> dict[str, bytes | None]:
        """Return a section's changes that are not yet written, by key. None is a deletion."""
        with self._unwritten_lock:
            return {key: data for (name, key), data in self._unwritten.items() if name == section}

    def _decode(self, section: str, found: dict[str, bytes | None], kind: type[T]) -> dict[str, T]:
        """Decode records as `kind`. A damaged record is deleted and reported."""
        records = {}
        damaged = []
        for key, data in found.items():
            try:
                if data:
                    records[key] = msgspec.json.decode(data, type=kind)
            except (ValueError, TypeError, msgspec.DecodeError):
                damaged.append(key)
                self.delete(section, key)
        if damaged:
            message = N_(
                "Some records in {path} were damaged, so the bridge deleted them ({number} in the "
                "section {section}). If this happens again, check the disk for errors."
            )
            self._report_loss(
                _(message, path=self._file.path, number=len(damaged), section=section)
            )
        return records

    def _purge(self) -> str | None:
        """Write the queued changes, and erase the journal. Return the problem if old data stays."""
        problem = self._write()
        with self._database_lock:
            try:
                self._file.erase_journal()
                with self._unwritten_lock:
                    waiting = [*self._unwritten.items()]
                if problem and any(self._file.growth(*change) < 0 for change in waiting):
                    return problem
            except (sqlite3.Error, OSError) as error:
                return self._cannot_write(error)
        return None

    def _report_loss(self, loss: str) -> None:
        """Log that records were lost, and add the message to `losses`."""
        self.losses.append(loss)
        log.warning("%s", loss)

    def _execute(self, query: str, *values: object) -> list[Any]:
        """Run a query and return its rows. The caller must hold the database lock."""
        try:
            return self._file.run(lambda database: database.execute(query, values).fetchall())
        except (sqlite3.Error, OSError) as error:
            raise BridgeError(
                "Cannot read {path}: {error}. Check that the disk is connected and has no errors.",
                path=self._file.path,
                error=error,
            ) from None

    def _queue(self, section: str, key: str, data: bytes | None) -> None:
        """Queue a change for the writer thread. None deletes the record."""
        with self._unwritten_lock:
            self._unwritten[section, key] = data
            if not self._write_is_due:
                self._write_is_due = True
                self._last_write = self._writer.submit(self._write)

    def _write(self) -> str | None:
        """Write the queued changes. On failure, keep them queued and return the problem."""
        with self._database_lock:
            with self._unwritten_lock:
                batch = self._unwritten
                self._unwritten = {}
                self._write_is_due = False
            try:
                self._file.write(batch)
            except (sqlite3.Error, OSError) as error:
                with self._unwritten_lock:
                    self._unwritten = batch | self._unwritten
                problem = self._cannot_write(error)
                if not self.problem:
                    log.warning(
                        "%s Until that is fixed, the bridge keeps its counts in memory.", problem
                    )
                self.problem = problem
                return problem
            self.problem = None
        return None

    def _cannot_write(self, error: Exception) -> str:
        """Return the message for a write that failed."""
        message = N_("Cannot write {path}: {error}. Check the disk's free space.")
        return _(message, path=self._file.path, error=error)
