"""The SQLite file that holds the state. Losing it is reported, and stops nothing."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bridge.common.errors import BridgeError
from bridge.common.files import write_atomic
from bridge.common.i18n import N_, _

T = TypeVar("T")

FORMAT = 2

# Exclusive locking lets WAL work without shared memory, which network and Docker mounts lack.
_SETTINGS = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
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
_LOST = N_(
    "Usage counts, this month's spending, cool-downs and gateway tokens start afresh: check each "
    "budget against its provider's bill, and make the tokens again. Settings, keys, the store and "
    "conversations are not touched."
)


class StateFile:
    """For one thread at a time."""

    def __init__(self, path: Path, on_loss: Callable[[str], object], *, is_new: bool) -> None:
        self.path = path
        self._on_loss = on_loss
        try:
            if not (is_new or (path.exists() and path.stat().st_size)):
                self._report(_("{path} is missing or empty.", path=path))
            try:
                self._open()
            except sqlite3.Error as error:
                self._set_aside(error)
        except (sqlite3.Error, OSError) as error:
            raise BridgeError(
                "Cannot open {path}: {error}. Check the folder's permissions and free space.",
                path=path,
                error=error,
            ) from None

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Do it as one transaction. Raises sqlite3.Error or OSError if the disk is at fault."""
        try:
            self._put_back_if_deleted()
            with self._database:
                return work(self._database)
        except sqlite3.Error as error:
            self._set_aside(error)
        with self._database:
            return work(self._database)

    def close(self) -> None:
        self._database.close()

    def _open(self) -> None:
        if not self.path.exists():
            write_atomic(self.path, b"", private=True)
        self._database = database = sqlite3.connect(self.path, check_same_thread=False)
        try:
            database.executescript(_SETTINGS)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise BridgeError(
                    "{path} was written by a newer bridge. Upgrade this one.", path=self.path
                )
            if not found:
                database.executescript(_SCHEMA)
            _check(database)
        except BaseException:
            database.close()
            raise
        self.format: int = found or FORMAT
        self._status, self._rescued = self.path.stat(), list[Any]()

    def _put_back_if_deleted(self) -> None:
        """What is deleted while it is open can still be read, so none of it is lost."""
        with contextlib.suppress(FileNotFoundError):
            if not self._rescued and os.path.samestat(self._status, self.path.stat()):
                return
        with contextlib.suppress(sqlite3.ProgrammingError):  # Closed by a try that then failed.
            self._rescued += self._database.execute("SELECT * FROM records")
            self._database.close()
        rows = self._rescued
        try:
            self._open()
            with self._database:
                self._database.executemany("REPLACE INTO records VALUES (?, ?, ?)", rows)
        except (sqlite3.Error, OSError):
            self._database.close()
            self._rescued = rows
            raise

    def _set_aside(self, error: sqlite3.Error) -> None:
        """Raises the error again unless it is damage."""
        name = getattr(error, "sqlite_errorname", None) or "SQLITE_CORRUPT"
        if not name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise error
        self._database.close()
        kept = self.path.with_name(f"damaged-{datetime.now():%Y%m%d-%H%M%S}.sqlite3")
        for part in ("-wal", ""):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self.path}{part}").replace(f"{kept}{part}")
        self._report(
            _("{path} was damaged, and is kept as {name}.", path=self.path, name=kept.name)
        )
        self._open()

    def _report(self, what: str) -> None:
        self._on_loss(f"{what} {_(_LOST)}")


def copy_state(path: Path, folder: Path) -> Path:
    """Copy it with its journal, to be opened there. Opening the real one can change it."""
    for part in path.parent.glob(f"{path.name}*"):
        shutil.copyfile(part, folder / part.name)
    return folder / path.name


def _check(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("its pages do not fit together")
    for _section, _key, value in database.execute("SELECT section, key, value FROM records"):
        try:
            msgspec.json.decode(value or b"null", type=msgspec.Raw)
        except (msgspec.DecodeError, TypeError):
            raise sqlite3.DatabaseError("a record is not JSON") from None
