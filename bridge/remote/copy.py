"""The local copy of the server's files, and the record of changes that are not uploaded yet.

A file that matches the server's has the server's modification time. A change is recorded before it
is made, and the record stays until the upload ends, so neither a kill nor a download can undo it.
Beside the record is the file's base: the last version that both sides had, for merging.
"""

import contextlib
import hashlib
import os
import threading
import time
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import filelock
import msgspec

from bridge.common.files import make_folder, write_atomic
from bridge.common.paths import Paths
from bridge.common.server_folder import Stamp
from bridge.remote.merge import Merged, merge

_RECENT_SECONDS = 5
_REFETCH_MARK_SECONDS = 0.5
_SMALL_BYTES = 64 * 1024
_RECORD, _BASE, _SENT = ".json", ".base", ".sent"


class Change(msgspec.Struct):
    """The record of a local change to one file, kept until the server has the change."""

    name: str
    since: float = msgspec.field(default_factory=time.time)
    """The server has every change that was made before this time."""
    is_deletion: bool = False
    known: list[str] = []
    """The digests of the base, in a record from a version that kept no base."""


class Outgoing(NamedTuple):
    """A changed file at one moment. A content of None means that there is no file."""

    change: Change
    data: bytes | None
    base: bytes | None
    unconfirmed: bytes | None
    """What an upload that was cut short may have put on the server."""
    at: float


class Copy:
    """The local files and their change records.

    File locks make it safe for any thread, and for `init` or `doctor` beside a daemon. A method
    that takes one may wait for a plugin's slow write, so call it in a worker thread.
    """

    def __init__(self, paths: Paths) -> None:
        self.root = paths.server
        self.records = paths.private / "unsent"
        self._locks: WeakValueDictionary[Path, filelock.BaseFileLock] = WeakValueDictionary()
        self._finding_lock = threading.Lock()
        self._clock_offset = 0.0

    def name_of(self, path: Path) -> str:
        """Return a local file's path relative to the server's folder, with forward slashes."""
        return path.relative_to(self.root).as_posix()

    def stamp(self, path: Path) -> Stamp | None:
        """Return a local file's size and modification time, or None if it is missing."""
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = path.stat()
            return Stamp(status.st_size, status.st_mtime)
        return None

    def needs_refetch(self, path: Path) -> bool:
        """Return True if the file was too new, when it was copied, for its stamp to be trusted."""
        stamp = self.stamp(path)
        return stamp is not None and stamp.changed % 1 == _REFETCH_MARK_SECONDS

    def is_unsent(self, path: Path) -> bool:
        """Return True if the file has a change that is not uploaded yet."""
        return self._record_path(path).exists()

    def count_unsent(self) -> int:
        """Return how many files have changes to upload, without waiting for any lock."""
        return len(list(self.records.glob("*.json")))

    def unsent(self) -> list[Path]:
        """Return the files that have changes to upload."""
        changes = [self._read_change(record) for record in self.records.glob("*.json")]
        return [self.root / change.name for change in changes if change]

    def has_unsent_from(self, path: Path, before: float) -> bool:
        """Return True if the server lacks a change to the file that was made before this time."""
        change = self.is_unsent(path) and self._read_change(self._record_path(path))
        # A change from the future counts too: the clock has been set back since.
        return bool(change and (change.since <= before or change.since > time.time()))

    def locked(self, path: Path) -> contextlib.AbstractContextManager[object]:
        """Return the lock that keeps other threads and processes away from a file."""
        return self._lock_for(self._record_path(path))

    def change(self, path: Path, data: bytes | None) -> None:
        """Write a local file, or delete it if `data` is None, and record that for upload."""
        with self.locked(path):
            change = self._read_change(self._record_path(path))
            if not change:
                self._record_path(path, _SENT).unlink(missing_ok=True)
                _write(self._record_path(path, _BASE), None if data is None else _read(path))
                self._save_change(path, Change(self.name_of(path), is_deletion=data is None))
                if data is None and path.is_file():  # This is quicker than copying it first.
                    path.replace(self._record_path(path, _BASE))
            elif change.is_deletion != (data is None):
                change.is_deletion = data is None
                self._save_change(path, change)
            _write(path, data)

    def outgoing(self, path: Path) -> Outgoing:
        """Return a changed file as it is now, with what is known of the server's version."""
        with self.locked(path):
            change = self._read_change(self._record_path(path)) or Change(self.name_of(path))
            data = None if change.is_deletion else _read(path)
            base, sent = (_read(self._record_path(path, ending)) for ending in (_BASE, _SENT))
            return Outgoing(change, data, base, sent, time.time())

    def begin_replacing(self, path: Path, data: bytes) -> None:
        """Record what is about to replace the server's file, since the reply may be lost."""
        with self.locked(path):
            write_atomic(self._record_path(path, _SENT), data)

    def end_replacing(self, path: Path, *, has_arrived: bool) -> None:
        """Record whether the server's file was replaced. If so, what was sent is the new base."""
        with self.locked(path):
            sent = self._record_path(path, _SENT)
            if has_arrived:
                sent.replace(self._record_path(path, _BASE))
            else:
                sent.unlink(missing_ok=True)

    def take_edit(self, path: Path, theirs: bytes | None, *, is_kept: bool) -> Merged:
        """Merge the server's version into the local file, and make that version the base.

        If something of the server's version would be dropped, nothing is changed until that version
        `is_kept` elsewhere. Raises InvalidError if it is damaged.
        """
        with self.locked(path):
            change, ours, base, *_rest = self.outgoing(path)
            if ours is None:
                return Merged(None, [])
            if theirs is not None and digest(theirs) in change.known:
                base = theirs
            merged = merge(path, base, ours, theirs)
            if is_kept or not merged.drops_something:
                # After a kill between these two writes, merging again gives the same result.
                _write(path, merged.data)
                _write(self._record_path(path, _BASE), theirs)
                if change.known:
                    self._save_change(path, Change(change.name, change.since))
            return merged

    def end_sending(self, path: Path, sent: Outgoing, stamp: Stamp | None) -> None:
        """Remove a file's change record after an upload, unless the file has changed again."""
        with self.locked(path):
            change, data, *_rest = self.outgoing(path)
            if data != sent.data or change.is_deletion != sent.change.is_deletion:
                if sent.change.is_deletion:
                    _write(self._record_path(path, _BASE), None)
                self._save_change(path, Change(change.name, sent.at, change.is_deletion))
                return
            if data is None:
                _write(path, None)  # A kill may have come between the record and the deletion.
            elif stamp and stamp.size == len(data):
                self._set_time(path, stamp, is_recent=True)
            for ending in (_RECORD, _BASE, _SENT):
                self._record_path(path, ending).unlink(missing_ok=True)

    def note_server_time(self, now: float) -> None:
        """Remember how far the server's clock is from ours, given the time of a new file there."""
        self._clock_offset = now - time.time()

    def store_download(
        self, path: Path, before: Stamp | None, new: bytes | Path, stamp: Stamp
    ) -> None:
        """Put a download in place, unless the local file has changed since its stamp `before`."""
        with self.locked(path):
            if self.is_unsent(path) or self.stamp(path) != before:
                return
            if isinstance(new, Path):
                make_folder(path.parent)
                new.replace(path)
            elif not (before and before.size == len(new) and path.read_bytes() == new):
                write_atomic(path, new)
            age = time.time() + self._clock_offset - stamp.changed
            self._set_time(path, stamp, is_recent=abs(age) < _RECENT_SECONDS)

    def remove_deleted(self, path: Path, before: Stamp | None) -> None:
        """Delete a file that the server no longer has, unless it has changed since `before`."""
        with self.locked(path):
            if not self.is_unsent(path) and self.stamp(path) == before:
                path.unlink(missing_ok=True)

    def _set_time(self, path: Path, stamp: Stamp, *, is_recent: bool) -> None:
        """Give a local file the time of the server's file, or else mark it for refetch.

        SFTP gives times in whole seconds, so a second change within one would not show. A store
        file or a small file that is new gets a time that matches none, and is read again when it
        is next wanted.
        """
        is_small = stamp.size <= _SMALL_BYTES and not is_archive(path)
        is_marked = is_recent and (is_small or path.suffix == ".json")
        mark = _REFETCH_MARK_SECONDS if is_marked else 0
        os.utime(path, (time.time(), stamp.changed + mark))

    def _record_path(self, path: Path, ending: str = _RECORD) -> Path:
        """Return the path of a file's change record, or of a version that is kept with it."""
        return self.records / f"{digest(self.name_of(path).encode())[:32]}{ending}"

    def _save_change(self, path: Path, change: Change) -> None:
        """Write a file's change record to disk."""
        write_atomic(self._record_path(path), msgspec.json.encode(change))

    def _read_change(self, record: Path) -> Change | None:
        """Read a change record, or return None if it is missing or damaged."""
        # Windows deletes no file that is being read, so this takes the lock too.
        with self._lock_for(record), contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(record.read_bytes(), type=Change)
        return None

    def _lock_for(self, record: Path) -> contextlib.AbstractContextManager[object]:
        """Take the lock of a record's file. Each has its own, so a busy file holds up no other."""
        path = self.records / "locks" / record.stem
        make_folder(path.parent)
        with self._finding_lock:
            lock = self._locks.get(path) or self._locks.setdefault(path, filelock.FileLock(path))
        return lock.acquire(poll_interval=0.002)


def digest(data: bytes) -> str:
    """Return the SHA-256 of the data, in hex."""
    return hashlib.sha256(data).hexdigest()


def is_archive(path: Path) -> bool:
    """Return True for a jar or a zip."""
    return path.suffix.lower() in (".jar", ".zip")


def _read(path: Path) -> bytes | None:
    """Return a local file's content, or None if it is missing."""
    return path.read_bytes() if path.exists() else None


def _write(path: Path, data: bytes | None) -> None:
    """Write a local file, or delete it if `data` is None."""
    if data is None:
        path.unlink(missing_ok=True)
    else:
        write_atomic(path, data)
