"""An SQLite FTS5 index of the knowledge folder, kept on disk so that it costs no memory."""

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

_REST = "*"  # Stands for the files past the limit.
_SUFFIXES = (".md", ".markdown", ".txt")

_SCHEMA = f"""
PRAGMA cache_size = -1024;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER);
{words.SCHEMA}"""


class Index:
    """For one thread at a time."""

    def __init__(self, folder: Path, make_file: Callable[[], Path], log: logging.Logger) -> None:
        self._folder = folder
        self._make_file = make_file
        self._log = log
        self.edition = 0
        """Goes up whenever the files have changed."""
        self._connect()
        self._left_out: dict[str, str] = {}

    def search(self, question: str) -> list[Passage]:
        """Bring the index up to date, and return the best passages, if any fit."""
        try:
            self._update()
            return self.words.find(question)
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise
        # It holds nothing that the files do not, so a damaged one is simply made again.
        self._database.close()
        self._make_file().unlink()
        self._connect()
        self._update()
        return self.words.find(question)

    def close(self) -> None:
        self._database.close()

    def files(self) -> dict[str, str | None]:
        """Return each file's name, with the reason if it is left out."""
        return dict.fromkeys(sorted(self._stamps or ())) | self._left_out

    def _connect(self) -> None:
        self._database = sqlite3.connect(self._make_file(), timeout=60, check_same_thread=False)
        self.words = words.WordSearch(self._database)
        self._stamps: dict[str, str] | None = None

    def _update(self) -> None:
        stamps = self._stamp_files()
        if stamps == self._stamps:
            return
        self._left_out = {name: why for name, why in self._left_out.items() if name == _REST}
        self._database.executescript(_SCHEMA)
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            for name, stamp, *rows in self._database.execute("SELECT * FROM files").fetchall():
                if stamps.get(name) != stamp:
                    self._database.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", rows)
                    self._database.execute("DELETE FROM files WHERE name = ?", [name])
            indexed = {name for (name,) in self._database.execute("SELECT name FROM files")}
            total = 0
            for name, stamp in sorted(stamps.items()):
                size = int(stamp.partition(" ")[0])
                if size > MAX_NOTE_BYTES or total + size > MAX_TOTAL_BYTES:
                    message = N_("a file may be {one} MiB, and all together {all}. Trim it")
                    why = _(message, one=MAX_NOTE_BYTES >> 20, all=MAX_TOTAL_BYTES >> 20)
                    self._leave_out(name, why)
                    continue
                total += size
                if name not in indexed:
                    self._add(name, stamp)
        self._stamps = stamps
        self.edition += 1

    def _add(self, name: str, stamp: str) -> None:
        try:
            text = (self._folder / name).read_text("utf-8-sig")
        except UnicodeDecodeError:
            return self._leave_out(name, _("it is not UTF-8 text. Save it with the encoding UTF-8"))
        except OSError as error:
            return self._leave_out(
                name, _("{reason}. Check its permissions", reason=error.strerror)
            )
        (last,) = self._database.execute("SELECT coalesce(max(last), 0) FROM files").fetchone()
        first = last + 1
        for last, passage in enumerate(passages.split(name, text), first):
            self.words.add(last, passage)
        self._database.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (name, stamp, first, last))
        return None

    def _stamp_files(self) -> dict[str, str]:
        stamps = {}
        self._left_out.pop(_REST, None)
        for parent, folders, names in os.walk(self._folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            inner = Path(parent).relative_to(self._folder)
            for name in names:
                if name.lower().endswith(_SUFFIXES) and name[0] != "." and name.isprintable():
                    try:
                        status = Path(parent, name).stat()
                    except OSError:  # It has just gone, or is a broken link.
                        continue
                    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                    stamps[(inner / name).as_posix()] = stamp
            if len(stamps) > MAX_FILES:
                self._leave_out(
                    _REST, _("there are over {limit:,} files. Join some", limit=MAX_FILES)
                )
                return dict(sorted(stamps.items())[:MAX_FILES])
        return stamps

    def _leave_out(self, name: str, why: str) -> None:
        self._left_out[name] = why
        self._log.warning("In %s, %s is left out: %s.", self._folder, name, why)
