"""An SQLite FTS5 index of the knowledge folder, kept on disk so that it costs no memory."""

import json
import logging
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from bridge.common.i18n import N_, _
from bridge.features.assistant.knowledge import passages
from bridge.features.assistant.knowledge.passages import Passage
from bridge.features.assistant.knowledge.terms import Terms, beginnings

MAX_FILES = 5000
MAX_NOTE_BYTES = 16 * 2**20
MAX_TOTAL_BYTES = 64 * 2**20
MOST_PASSAGES = 3

_REST = "*"  # Stands for the files past the limit.
_SUFFIXES = (".md", ".markdown", ".txt")
_LONGEST_QUESTION = 2000
_MOST_TERMS = 48
_MOST_MATCHES = 5000  # Ranking takes time for each, and the commonest terms tell the least.
_LEAST_SHARE_OF_BEST = 0.5

# The terms come ready made, so the tokenizer has only to split at spaces.
_SCHEMA = """
PRAGMA cache_size = -1024;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER);
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(title, body, json UNINDEXED, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5vocab(passages, row);
"""


class Index:
    """For one thread at a time."""

    def __init__(self, folder: Path, make_file: Callable[[], Path], log: logging.Logger) -> None:
        self._folder = folder
        self._make_file = make_file
        self._log = log
        self._terms = Terms()
        self._connect()
        self._left_out: dict[str, str] = {}

    def search(self, question: str) -> list[Passage]:
        """Bring the index up to date, and return the best passages, if any fit."""
        try:
            self._update()
            return self._find(question)
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise
        # It holds nothing that the files do not, so a damaged one is simply made again.
        self._database.close()
        self._make_file().unlink()
        self._connect()
        self._update()
        return self._find(question)

    def close(self) -> None:
        self._database.close()

    def files(self) -> dict[str, str | None]:
        """Return each file's name, with the reason if it is left out."""
        return dict.fromkeys(sorted(self._stamps or ())) | self._left_out

    def _connect(self) -> None:
        self._database = sqlite3.connect(self._make_file(), timeout=60, check_same_thread=False)
        self._stamps: dict[str, str] | None = None

    def _find(self, question: str) -> list[Passage]:
        asked = list(dict.fromkeys(self._terms.of(question[:_LONGEST_QUESTION])))[:_MOST_TERMS]
        known = sorted({match for term in asked for match in self._known_forms(term)})
        wanted: list[str] = []
        matches = 0
        for count, term in known:
            if wanted and (matches := matches + count) > _MOST_MATCHES:
                break
            wanted.append(f'"{term}"')
        if not wanted:
            return []
        ranked = self._database.execute(
            "SELECT rowid, -bm25(passages, 2.0, 1.0) AS score FROM passages WHERE passages MATCH ? "
            "ORDER BY score DESC LIMIT ?",
            (" OR ".join(wanted), MOST_PASSAGES),
        ).fetchall()
        least = ranked[0][1] * _LEAST_SHARE_OF_BEST
        return [self._passage(row) for row, score in ranked if score >= least]

    def _known_forms(self, term: str) -> list[tuple[int, str]]:
        """Return the term, or else its kin, each after the number of passages that have it."""
        exact = self._database.execute("SELECT doc, term FROM terms WHERE term = ?", [term])
        kin = "SELECT doc, term FROM terms WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT 3"
        return exact.fetchall() or [
            row for start in beginnings(term) for row in self._database.execute(kin, [start])
        ]

    def _passage(self, row: int) -> Passage:
        query = "SELECT json FROM passages WHERE rowid = ?"
        file, headings, text = json.loads(self._database.execute(query, [row]).fetchone()[0])
        return Passage(file, tuple(headings), text)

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
            title = " ".join(self._terms.of(" ".join([Path(name).stem, *passage.headings])))
            body = " ".join(self._terms.of(passage.text))
            self._database.execute(
                "INSERT INTO passages (rowid, title, body, json) VALUES (?, ?, ?, ?)",
                (last, title, body, json.dumps(passage, ensure_ascii=False)),
            )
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
