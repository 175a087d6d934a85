"""The SQLite file that holds the state. Its loss is reported, and the bridge goes on."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from bridge.common.errors import BridgeError
from bridge.common.files import write_atomic
from bridge.common.i18n import N_, _
from bridge.state.reserve import Reserve

T = TypeVar("T")
Place = tuple[str, str]
"""A record's section and key."""

FORMAT = 2

# Exclusive locking lets WAL work without shared memory, which network and Docker mounts lack.
_PRAGMAS = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = -1;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -256;
"""
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS records (
    section TEXT, key TEXT, value BLOB, PRIMARY KEY (section, key)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""
_FAILURES = sqlite3.Error, UnicodeDecodeError  # SQLite's message may quote the damaged bytes.
_LOST = N_(
    "The usage counts, this month's spending, the cooldowns, the mutes and the gateway tokens are "
    "lost. Until next month, lower each budget by what its provider has already billed, and add "
    "any mutes and gateway tokens again. Your settings, API keys and store are not affected."
)
_PARTLY_LOST = N_(
    "The bridge rescued the records that it could still read, and the others are lost. If dbwapi "
    "ai usage shows less than a provider's bill, lower that budget by the difference until next "
    "month. If a gateway token is refused, create it again."
)


class StateFile:
    """A connection to the state database that recovers if the file is damaged or deleted.

    Only one thread at a time may use it.
    """

    def __init__(self, path: Path, on_loss: Callable[[str], object], *, is_new: bool) -> None:
        """Open the file. `on_loss` gets a message if it is damaged, or missing but not `is_new`."""
        self.path = path
        self._on_loss = on_loss
        self._rescued: list[Any] = []
        try:
            if not is_new and (not path.exists() or path.stat().st_size == 0):
                self._report_loss(_("{path} is missing or empty.", path=path))
            try:
                self._open()
            except _FAILURES as error:
                self._replace_if_damaged(error)
        except (sqlite3.Error, OSError) as error:
            raise BridgeError(
                "Cannot open {path}: {error}. Check that the disk is not full, and that the "
                "account that runs the bridge may change that folder.",
                path=path,
                error=error,
            ) from None

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` as one transaction, and again on a new file if this one is damaged.

        Raises sqlite3.Error or OSError if the disk is at fault.
        """
        try:
            self._restore_if_deleted()
            with self._database:
                return work(self._database)
        except _FAILURES as error:
            self._replace_if_damaged(error)
        with self._database:
            return work(self._database)

    def write(self, batch: dict[Place, bytes | None]) -> None:
        """Write a batch of changes, and take each out of it once it is written.

        On a full disk the journal cannot grow, so a batch that fails is tried again in ever smaller
        parts. The changes that need the least space go first, so deletions always get through.
        """
        self.run(lambda _database: self._reserve.top_up())
        with contextlib.suppress(sqlite3.OperationalError):
            self.run(partial(_write_batch, batch))
            batch.clear()
            return
        places = sorted(batch, key=lambda place: self.growth(place, batch[place]))
        count = len(places)
        while places:
            self._reserve.rewind_journal()
            part = {place: batch[place] for place in places[:count]}
            try:
                self.run(partial(_write_batch, part))
            except sqlite3.OperationalError:
                if len(part) == 1:
                    raise
                count = len(part) // 2
            else:
                del places[:count]
                for place in part:
                    del batch[place]

    def growth(self, place: Place, data: bytes | None) -> int:
        """Return by how many bytes a change makes the record on disk longer."""
        query = "SELECT total(length(value)) FROM records WHERE section = ? AND key = ?"
        (before,) = self.run(lambda database: database.execute(query, place).fetchone())
        return len(data or b"") - int(before)

    def erase_journal(self) -> None:
        """Erase the journal, which still holds what was deleted."""
        self.run(lambda _database: self._reserve.erase_journal())

    def is_in_place(self) -> bool:
        """Return True if the file is open, and is still the one at its path.

        Any thread may call this.
        """
        status = self._status
        with contextlib.suppress(FileNotFoundError):
            return bool(status and os.path.samestat(status, self.path.stat()))
        return False

    def close(self) -> None:
        """Close the file. Its reserved space stays, unless the file has been replaced meanwhile."""
        if self.is_in_place():
            self._reserve.close_database()
        self._database.close()

    def _open(self) -> None:
        """Open or create the database, check it, and write back any rescued records."""
        # This stays None until the file is open, which a full disk may prevent.
        self._status: os.stat_result | None = None
        if not self.path.exists():
            write_atomic(self.path, b"", private=True)
        self._database = database = sqlite3.connect(self.path, check_same_thread=False)
        self._reserve = Reserve(database, self.path)
        try:
            database.executescript(_PRAGMAS)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise BridgeError(
                    "{path} was written by a newer version of the bridge. Upgrade the bridge to "
                    "open it.",
                    path=self.path,
                )
            if not found:
                database.executescript(_SCHEMA)
            _check_integrity(database)
            with database:
                database.executemany("REPLACE INTO records VALUES (?, ?, ?)", self._rescued)
        except BaseException:
            database.close()
            raise
        self.format: int = found or FORMAT
        self._status = self.path.stat()
        self._rescued = []

    def _restore_if_deleted(self) -> None:
        """Reopen the file if it was deleted or replaced, or if it failed to open before.

        A file that is deleted while it is open can still be read, so no record is lost.
        """
        if self.is_in_place():
            return
        if self._status:
            self._rescued += self._database.execute("SELECT * FROM records")
            self._database.close()
        self._open()

    def _replace_if_damaged(self, error: Exception) -> None:
        """Set a damaged file aside, and start a new one with the records that can still be read.

        An error that is not damage is raised again.
        """
        name = getattr(error, "sqlite_errorname", None) or "SQLITE_CORRUPT"
        is_damage = name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))
        if isinstance(error, sqlite3.ProgrammingError) or not is_damage:
            raise error
        self._database.close()
        self._rescued += _readable_records(self.path)
        kept = self.path.with_name(f"damaged-{datetime.now():%Y%m%d-%H%M%S}.sqlite3")
        for part in ("-wal", ""):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self.path}{part}").replace(f"{kept}{part}")
        self._report_loss(
            _(
                "{path} was damaged, so the bridge renamed it to {name} and started a new file.",
                path=self.path,
                name=kept.name,
            )
        )
        self._open()

    def _report_loss(self, what: str) -> None:
        """Tell `on_loss` what happened to the file, and what was lost with it."""
        self._on_loss(f"{what} {_(_PARTLY_LOST if self._rescued else _LOST)}")


def copy_state(path: Path, folder: Path) -> Path:
    """Copy the database and its journal into a folder, and return the copy's path.

    This is for inspecting the state, since opening the real file can change it.
    """
    for part in path.parent.glob(f"{path.name}*"):
        shutil.copyfile(part, folder / part.name)
    return folder / path.name


def _write_batch(batch: dict[Place, bytes | None], database: sqlite3.Connection) -> None:
    """Save each record in the batch, and delete those that have no data."""
    kept = [(*place, data) for place, data in batch.items() if data]
    deleted = [place for place, data in batch.items() if not data]
    database.executemany("REPLACE INTO records VALUES (?, ?, ?)", kept)
    database.executemany("DELETE FROM records WHERE section = ? AND key = ?", deleted)


def _readable_records(path: Path) -> list[tuple[str, str, bytes]]:
    """Return the records of a damaged database, read from each end up to the damage."""
    records = {}
    for order in ("ASC", "DESC"):
        query = f"SELECT * FROM records ORDER BY section {order}, key {order}"
        with contextlib.suppress(*_FAILURES), contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if database.execute("PRAGMA user_version").fetchone() != (FORMAT,):
                break  # The new file would not be migrated.
            for row in database.execute(query):
                if tuple(map(type, row)) == (str, str, bytes):
                    records[row[:2]] = row
    return list(records.values())


def _check_integrity(database: sqlite3.Connection) -> None:
    """Raise an error if the database is damaged."""
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("its pages do not fit together")
    for _row in database.execute("SELECT section, key, value FROM records"):
        pass  # Reading every row shows that the table is there, and that its text is UTF-8.
