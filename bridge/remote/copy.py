"""The local copy of the server's files, and the record of changes that are not uploaded yet.

A file that matches the server's has the server's modification time. A change is recorded before it
is made, and the record stays until the upload ends, so neither a kill nor a download can undo it.
"""

import contextlib
import hashlib
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec

from bridge.common.files import make_folder, write_atomic
from bridge.common.paths import Paths
from bridge.common.server_folder import Stamp

_RECENT_SECONDS = 5
_REFETCH_MARK_SECONDS = 0.5
_SMALL_BYTES = 64 * 1024


class Change(msgspec.Struct):
    """The record of a local change to one file, kept until the server has the change."""

    name: str
    since: float = msgspec.field(default_factory=time.time)
    """The server has every change that was made before this time."""
    is_deletion: bool = False
    stamp: Stamp | None = None
    """The stamp of the server's file that the change replaces."""
    known: list[str] = []
    """The digests of what the server may have, unless someone else has written there."""


class Copy:
    """The local files and their change records.

    A file lock makes it safe for any thread, and for `init` or `doctor` beside a daemon.
    """

    def __init__(self, paths: Paths) -> None:
        self.root = paths.server
        self.records = paths.private / "unsent"
        self._lock = filelock.FileLock(self.records / "copy.lock")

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

    def unsent(self, only: Path | None = None, before: float = math.inf) -> list[Path]:
        """Return the files with changes to upload, or just one, or those changed before a time."""
        records = [self._record_path(only)] if only else list(self.records.glob("*.json"))
        if not records:
            return []
        with self._locked():  # Windows deletes no file that is being read.
            changes = [_read_change(record) for record in records]
        # A change from the future counts too: the clock has been set back since.
        now = time.time()
        return [
            self.root / change.name
            for change in changes
            if change and (change.since <= before or change.since > now)
        ]

    def change(self, path: Path, data: bytes | None) -> None:
        """Write a local file, or delete it if `data` is None, and record that for upload."""
        with self._locked():
            change = _read_change(self._record_path(path))
            if not change or change.is_deletion != (data is None):
                known = [digest(path.read_bytes())] if path.exists() else []
                change = change or Change(self.name_of(path), stamp=self.stamp(path), known=known)
                change.is_deletion = data is None
                self._save_change(path, change)
            if data is None:
                path.unlink(missing_ok=True)
            else:
                write_atomic(path, data)

    def begin_sending(self, path: Path) -> tuple[Change, bytes | None]:
        """Return a file's change record and the content to upload, which is None if there is none.

        The content's digest is recorded first, since an upload may arrive though its reply does
        not.
        """
        with self._locked():
            change = _read_change(self._record_path(path)) or Change(self.name_of(path))
            data = None if change.is_deletion or not path.exists() else path.read_bytes()
            if data is not None and digest(data) not in change.known:
                change.known.append(digest(data))
                self._save_change(path, change)
            return change, data

    def end_sending(
        self, path: Path, sent: bytes | None, stamp: Stamp | None, began: float
    ) -> None:
        """Remove a file's change record after an upload, unless the file has changed again."""
        with self._locked():
            change = _read_change(self._record_path(path))
            current = path.read_bytes() if path.exists() else None
            if change and current != sent:
                change.stamp = _local_stamp(path, stamp) if stamp else None
                change.known = [digest(sent or b"")]
                change.since = began
                self._save_change(path, change)
                return
            if sent is not None and stamp and stamp.size == len(sent):
                _set_time(path, stamp)
            self._record_path(path).unlink(missing_ok=True)

    def store_download(
        self, path: Path, before: Stamp | None, new: bytes | Path, stamp: Stamp
    ) -> None:
        """Put a download in place, unless the local file has changed since its stamp `before`."""
        with self._locked():
            if self.is_unsent(path) or self.stamp(path) != before:
                return
            if isinstance(new, Path):
                make_folder(path.parent)
                new.replace(path)
            elif not (before and before.size == len(new) and path.read_bytes() == new):
                write_atomic(path, new)
            _set_time(path, stamp)

    def remove_deleted(self, path: Path, before: Stamp | None) -> None:
        """Delete a file that the server no longer has, unless it has changed since `before`."""
        with self._locked():
            if not self.is_unsent(path) and self.stamp(path) == before:
                path.unlink(missing_ok=True)

    def _record_path(self, path: Path) -> Path:
        """Return the path of a file's change record."""
        return self.records / f"{digest(self.name_of(path).encode())[:32]}.json"

    def _save_change(self, path: Path, change: Change) -> None:
        """Write a file's change record to disk."""
        write_atomic(self._record_path(path), msgspec.json.encode(change))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the lock that keeps other threads and processes out of the copy."""
        make_folder(self.records)
        with self._lock.acquire(poll_interval=0.002):
            yield


def digest(data: bytes) -> str:
    """Return the SHA-256 of the data, in hex."""
    return hashlib.sha256(data).hexdigest()


def is_archive(path: Path) -> bool:
    """Return True for a jar or a zip."""
    return path.suffix.lower() in (".jar", ".zip")


def _local_stamp(path: Path, stamp: Stamp) -> Stamp:
    """Return the stamp to give the local copy of a server's file: the same, or marked for refetch.

    SFTP gives times in whole seconds, so a second change within one would not show. A small file
    that is new gets a time that matches none, and is read again when it is next wanted.
    """
    is_recent = abs(time.time() - stamp.changed) < _RECENT_SECONDS
    if is_recent and stamp.size <= _SMALL_BYTES and not is_archive(path):
        return stamp._replace(changed=stamp.changed + _REFETCH_MARK_SECONDS)
    return stamp


def _set_time(path: Path, stamp: Stamp) -> None:
    """Set a local file's modification time from the stamp of the server's file."""
    os.utime(path, (time.time(), _local_stamp(path, stamp).changed))


def _read_change(record: Path) -> Change | None:
    """Read a change record, or return None if it is missing or damaged."""
    with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(record.read_bytes(), type=Change)
    return None
