"""Indexes the notes folder with SQLite FTS5, on disk so that the index costs no memory.

The notes are indexed in short steps on one connection, so that questions can run between the steps.
Whoever finds a change takes the first step, so a small edit is in the next answer.
"""

import contextlib
import hashlib
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from bridge.knowledge import passages, words
from bridge.knowledge.note_files import LeftOut, Listing, NoteFile, read_note, why_unreadable
from bridge.knowledge.passages import PASSAGE_LENGTH, Passage
from bridge.knowledge.watch import stamp_at

T = TypeVar("T")

# Work is counted in units, of which comparing one passage with the index takes 1.
_COST_TO_ADD = 200
_COST_TO_REMOVE = 50
_FIRST_STEP = 60_000  # This is enough for a small edit of the largest file.
_LATER_STEP = 20_000
# A smaller file may be sent whole. It is indexed anew, which keeps its rows in the text's order.
_SMALL_FILE_BYTES = 32 * 1024
_WARNINGS_AT_ONCE = 20
_UNFINISHED = "unfinished"  # This stamp matches no file, so the file is indexed again.

_FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE digests (row INTEGER PRIMARY KEY, file TEXT, digest BLOB);
CREATE INDEX digests_by_file ON digests (file);
{words.SCHEMA}
PRAGMA user_version = {_FORMAT};
COMMIT;"""


class _Job(NamedTuple):
    """The work of bringing one file's passages up to date."""

    size: int
    costs: Iterator[int]
    """Does the work for one more passage each time that it is advanced, and yields the cost."""


class Index:
    """A full-text index that keeps up with a folder of notes, for one thread at a time.

    It works in short steps, and can be searched between them. Whoever finds a change takes the
    first step, which finishes a small edit. A file's old passages stay until its new ones are in.
    """

    def __init__(self, folder: Path, make_file: Callable[[], Path], log: logging.Logger) -> None:
        self._folder = folder
        self._make_file = make_file
        self._log = log
        self.revision = 0
        """A counter that goes up whenever the passages have changed."""
        self.listing: Listing | None = None
        """What the latest scan found. It is None at first, and after a failed update."""
        self.left_out: dict[str, LeftOut] = {}
        self.is_busy = False
        """Whether more steps are needed."""
        self.bytes_left = 0
        """The total size of the files that are not fully indexed yet."""
        self._stamps: dict[str, str] = {}
        """The stamp with which each file is indexed, or will be once its job ends."""
        self._unreadable: dict[str, LeftOut] = {}
        self._jobs: dict[str, _Job] = {}
        self._connect()

    def update(self) -> None:
        """Bring the whole index up to date with the folder, however long that takes."""
        self.follow(Listing(self._folder))
        while self.is_busy:
            self.take_step()

    def follow(self, listing: Listing) -> None:
        """Start to index what has changed according to a scan, and take the first step."""
        self._recovering(partial(self._follow, listing))

    def take_step(self) -> None:
        """Do a little more of the indexing."""
        self._recovering(partial(self._work, _LATER_STEP))

    def search(self, question: str) -> list[Passage]:
        """Check the folder for changes, and return the passages that match best.

        If the changes cannot be stored, as on a full disk, it searches what is stored.
        """
        try:
            return self._recovering(partial(self._search, question))
        except sqlite3.OperationalError as error:
            found = self.drop_outdated(self.words.find(question))
            message = (
                "The assistant cannot use your latest changes to the notes in %s: %s. Check that "
                "the disk has free space."
            )
            self._log.warning(message, self._folder, error)
            return found

    def drop_outdated(self, found: list[Passage]) -> list[Passage]:
        """Return the passages without those that a failed update should have removed."""
        if self.listing:
            return found
        notes = Listing(self._folder).notes
        stamps = dict(self._database.execute("SELECT name, stamp FROM files"))
        current: set[Passage] = set()
        for name in {passage.file for passage in found} & notes.keys():
            if stamps.get(name) == notes[name].stamp:
                current.update(passage for passage in found if passage.file == name)
            else:
                with contextlib.suppress(OSError, UnicodeError):
                    current.update(passages.split(name, read_note(notes[name].path)))
        return [passage for passage in found if passage in current]

    def first(self, count: int) -> list[Passage]:
        """Return up to `count` passages, in the order of their files' names."""
        query = "SELECT row FROM digests ORDER BY file, row LIMIT ?"
        return [self.words.load(row) for (row,) in self._database.execute(query, [count])]

    def close(self) -> None:
        self._database.close()

    def _recovering(self, work: Callable[[], T]) -> T:
        """Do some work, and if the index's file is damaged, do it again on a new one.

        Nothing is lost, because the index holds nothing that the notes do not.
        """
        try:
            return work()
        except sqlite3.DatabaseError as error:
            # The jobs' last step was rolled back, so they must start again from what is stored.
            self._jobs = {}
            self.is_busy = False
            self.listing = None
            if not error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise
        self._start_over()
        self._follow(Listing(self._folder))
        return work()

    def _connect(self) -> None:
        self._database = sqlite3.connect(self._make_file(), timeout=60, check_same_thread=False)
        self.words = words.WordSearch(self._database)

    def _start_over(self) -> None:
        """Replace the index with an empty one."""
        self._database.close()
        self._make_file().unlink()
        self._connect()
        self._database.executescript(_SCHEMA)

    def _load(self) -> None:
        """Read which files the stored index has. One in another format is started over."""
        if self._database.execute("PRAGMA user_version").fetchone() != (_FORMAT,):
            self._start_over()
        self._database.execute("PRAGMA cache_size = -1024")
        self._stamps = dict(self._database.execute("SELECT name, stamp FROM files"))
        self._unreadable = {}
        self.revision += 1

    def _search(self, question: str) -> list[Passage]:
        """Search, after a scan if the watch asks for one or a matching file has changed."""
        if self.listing and not self.listing.watch.needs_scan():
            found = self._find(question, self.listing)
            files = {self.listing.notes[passage.file] for passage in found}
            if all(stamp_at(file.path) == file.stamp for file in files):
                return found
        listing = Listing(self._folder)
        self._follow(listing)
        return self._find(question, listing)

    def _find(self, question: str, listing: Listing) -> list[Passage]:
        """Return the best passages, except those of a deleted file that is still being removed."""
        return [passage for passage in self.words.find(question) if passage.file in listing.notes]

    def _follow(self, listing: Listing) -> None:
        """Make a job for each file that is new, changed or gone, and take the first step."""
        if not self.listing:
            self._load()
        self.listing = listing
        stamps = {name: note.stamp for name, note in listing.notes.items()}
        changed = {name for name, _stamp in stamps.items() ^ self._stamps.items()}
        self._stamps = stamps
        new_jobs = {name: self._make_job(name, listing.notes.get(name)) for name in changed}
        # New changes go first, and of those the smallest, so an edit never waits for a long job.
        smallest_first = sorted(changed, key=lambda name: (new_jobs[name].size, name))
        old_jobs = {name: job for name, job in self._jobs.items() if name not in changed}
        self._jobs = {name: new_jobs[name] for name in smallest_first} | old_jobs
        self._work(_FIRST_STEP if changed else 0)

    def _make_job(self, name: str, note: NoteFile | None) -> _Job:
        """Return the job that indexes a file, or that removes it if `note` is None."""
        if note:
            return _Job(note.size, self._index_file(name, note))
        query = "SELECT count(*) FROM digests WHERE file = ?"
        (count,) = self._database.execute(query, [name]).fetchone()
        return _Job(count * PASSAGE_LENGTH, self._index_file(name, None))

    def _work(self, units: int) -> None:
        """Advance the jobs in their order by this many units, in one transaction."""
        changes_before = self._database.total_changes
        with self._database:
            while self._jobs and units > 0:
                name, job = next(iter(self._jobs.items()))
                cost = next(job.costs, None)
                if cost is None:
                    del self._jobs[name]
                else:
                    units -= cost
        if self._database.total_changes != changes_before:
            self.revision += 1
        self.is_busy = bool(self._jobs)
        self.bytes_left = sum(job.size for job in self._jobs.values())
        self._report_left_out()

    def _index_file(self, name: str, note: NoteFile | None) -> Iterator[int]:
        """Add the passages that the index lacks, then remove the old ones, yielding each cost.

        Only what differs is written, so work that a stop or another edit cut short is not redone.
        """
        execute = self._database.execute
        text = self._read(name, note)
        old_rows = defaultdict[bytes, list[int]](list)
        for row, digest in execute("SELECT row, digest FROM digests WHERE file = ?", [name]):
            old_rows[digest].append(row)
        if text is not None or old_rows:
            execute("INSERT OR REPLACE INTO files VALUES (?, ?)", (name, _UNFINISHED))
        keeps_rows = note is not None and note.size > _SMALL_FILE_BYTES
        for passage in passages.split(name, text or ""):
            digest = _digest(passage)
            if keeps_rows and old_rows.get(digest):
                old_rows[digest].pop()
                yield 1
            else:
                added = execute("INSERT INTO digests (file, digest) VALUES (?, ?)", (name, digest))
                self.words.add(added.lastrowid or 0, passage)
                yield _COST_TO_ADD
        for row in sorted(row for rows in old_rows.values() for row in rows):
            execute("DELETE FROM digests WHERE row = ?", [row])
            self.words.remove(row)
            yield _COST_TO_REMOVE
        if note and text is not None:
            execute("UPDATE files SET stamp = ? WHERE name = ?", (note.stamp, name))
        else:
            execute("DELETE FROM files WHERE name = ?", [name])
        yield 1

    def _read(self, name: str, note: NoteFile | None) -> str | None:
        """Return a file's text, or None if it is gone or cannot be read."""
        self._unreadable.pop(name, None)
        if not note:
            return None
        try:
            return read_note(note.path)
        except (OSError, UnicodeError) as error:
            if stamp_at(note.path):  # Otherwise it was deleted after the scan.
                self._unreadable[name] = LeftOut(note.path, note.stamp, why_unreadable(error))
            if isinstance(error, OSError):  # The fault may pass, so the next scan tries again.
                self._stamps[name] = _UNFINISHED
            return None

    def _report_left_out(self) -> None:
        """Update `left_out`, and warn of each note that is new in it or has a new reason."""
        left_out = self._unreadable | (self.listing.left_out if self.listing else {})
        known = {(name, file.reason) for name, file in self.left_out.items()}
        notes = {(name, file.reason) for name, file in left_out.items() if file.is_note}
        for name, reason in sorted(notes - known)[:_WARNINGS_AT_ONCE]:
            self._log.warning("In %s, %s is left out: %s.", self._folder, name, reason)
        self.left_out = left_out


def _digest(passage: Passage) -> bytes:
    """Return a short hash of a passage's headings and text."""
    text = "\0".join([*passage.headings, passage.text])
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
