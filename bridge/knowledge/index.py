"""Indexes the notes folder with SQLite FTS5, on disk so that the index costs no memory."""

import logging
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from bridge.common.i18n import N_, _
from bridge.knowledge import passages, words
from bridge.knowledge.passages import Passage

MAX_FILES = 5000
MAX_NOTE_BYTES = 16 * 2**20
MAX_TOTAL_BYTES = 64 * 2**20

_FILES_OVER_LIMIT = "*"  # This name stands for all the files past MAX_FILES.
_SUFFIXES = (".md", ".markdown", ".txt")

_SCHEMA = f"""
PRAGMA cache_size = -1024;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER);
{words.SCHEMA}"""


class Index:
    """A full-text index that keeps up with a folder of notes, for one thread at a time."""

    def __init__(self, folder: Path, make_file: Callable[[], Path], log: logging.Logger) -> None:
        self._folder = folder
        self._make_file = make_file
        self._log = log
        self.revision = 0
        """A counter that goes up whenever the files have changed."""
        self._connect()
        self._left_out: dict[str, str] = {}

    def update(self) -> None:
        """Bring the index up to date with the folder, and rebuild it if it is damaged."""
        try:
            self._sync_with_folder()
        except sqlite3.DatabaseError as error:
            self._rebuild_if_damaged(error)

    def search(self, question: str) -> list[Passage]:
        """Bring the index up to date, and return the passages that match best."""
        try:
            self._sync_with_folder()
            return self.words.find(question)
        except sqlite3.DatabaseError as error:
            self._rebuild_if_damaged(error)
        return self.words.find(question)

    def close(self) -> None:
        self._database.close()

    def files(self) -> dict[str, str | None]:
        """Return each file's name, with the reason if it is left out."""
        return dict.fromkeys(sorted(self._stamps or ())) | self._left_out

    def _rebuild_if_damaged(self, error: sqlite3.DatabaseError) -> None:
        """Build the index anew if the error means that its file is damaged, or else raise it.

        Nothing is lost, because the index holds nothing that the notes do not.
        """
        if not error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            raise error
        self._database.close()
        self._make_file().unlink()
        self._connect()
        self._sync_with_folder()

    def _connect(self) -> None:
        """Open the database. The next update compares it with the folder."""
        self._database = sqlite3.connect(self._make_file(), timeout=60, check_same_thread=False)
        self.words = words.WordSearch(self._database)
        self._stamps: dict[str, str] | None = None

    def _sync_with_folder(self) -> None:
        """Index the files that are new or changed, and remove those that are gone."""
        stamps = self._scan_folder()
        if stamps == self._stamps:
            return
        self._left_out = {
            name: reason for name, reason in self._left_out.items() if name == _FILES_OVER_LIMIT
        }
        self._database.executescript(_SCHEMA)
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            self._remove_stale_files(stamps)
            self._add_new_files(stamps)
        self._stamps = stamps
        self.revision += 1

    def _remove_stale_files(self, stamps: dict[str, str]) -> None:
        """Remove each file from the index that has changed or is gone."""
        for name, stamp, *rows in self._database.execute("SELECT * FROM files").fetchall():
            if stamps.get(name) != stamp:
                self._database.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", rows)
                self._database.execute("DELETE FROM files WHERE name = ?", [name])

    def _add_new_files(self, stamps: dict[str, str]) -> None:
        """Index each file that is not in the index yet, within the limits on size."""
        indexed = {name for (name,) in self._database.execute("SELECT name FROM files")}
        total = 0
        for name, stamp in sorted(stamps.items()):
            size = int(stamp.partition(" ")[0])
            if size > MAX_NOTE_BYTES or total + size > MAX_TOTAL_BYTES:
                message = N_("a file may be {one} MiB, and all together {all}. Trim it")
                reason = _(message, one=MAX_NOTE_BYTES >> 20, all=MAX_TOTAL_BYTES >> 20)
                self._leave_out(name, reason)
                continue
            total += size
            if name not in indexed:
                self._index_file(name, stamp)

    def _index_file(self, name: str, stamp: str) -> None:
        """Add a file's passages to the index, or leave the file out if it cannot be read."""
        try:
            text = (self._folder / name).read_text("utf-8-sig")
        except UnicodeDecodeError:
            self._leave_out(name, _("it is not UTF-8 text. Save it with the encoding UTF-8"))
            return
        except OSError as error:
            self._leave_out(name, _("{reason}. Check its permissions", reason=error.strerror))
            return
        (last,) = self._database.execute("SELECT coalesce(max(last), 0) FROM files").fetchone()
        first = last + 1
        for passage in passages.split(name, text):
            last += 1
            self.words.add(last, passage)
        self._database.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (name, stamp, first, last))

    def _scan_folder(self) -> dict[str, str]:
        """Return each note's stamp by its name. A stamp is the file's size and times of change."""
        stamps = {}
        self._left_out.pop(_FILES_OVER_LIMIT, None)
        for parent, folders, names in os.walk(self._folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            subfolder = Path(parent).relative_to(self._folder)
            for name in names:
                if name.lower().endswith(_SUFFIXES) and name[0] != "." and name.isprintable():
                    try:
                        status = Path(parent, name).stat()
                    except OSError:  # The file was just deleted, or is a broken link.
                        continue
                    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                    stamps[(subfolder / name).as_posix()] = stamp
            if len(stamps) > MAX_FILES:
                self._leave_out(
                    _FILES_OVER_LIMIT,
                    _("there are over {limit:,} files. Join some", limit=MAX_FILES),
                )
                return dict(sorted(stamps.items())[:MAX_FILES])
        return stamps

    def _leave_out(self, name: str, reason: str) -> None:
        """Record and log why a file is not indexed."""
        self._left_out[name] = reason
        self._log.warning("In %s, %s is left out: %s.", self._folder, name, reason)
