"""The copy of the server's files, and the record of which changes the server does not have yet.

A file that is as the server has it carries the server's time. A change is on record before it is
made, and stays there until it has been sent, so neither a kill nor a download can undo it.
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

_YOUNG_SECONDS, _DOUBT_SECONDS = 5, 0.5
_SMALL_BYTES = 64 * 1024


class Change(msgspec.Struct):
    name: str
    since: float = msgspec.field(default_factory=time.time)
    """The server has all that was changed before this."""
    is_deletion: bool = False
    stamp: Stamp | None = None
    """Of the file on the server that it replaces."""
    known: list[str] = []
    """The digests of what the server may have, unless someone else has written there."""


class Copy:
    """For any thread, and for `init` or `doctor` beside a daemon."""

    def __init__(self, paths: Paths) -> None:
        self.root = paths.server
        self.records = paths.private / "unsent"
        self._lock = filelock.FileLock(self.records / "copy.lock")

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def stamp(self, path: Path) -> Stamp | None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = path.stat()
            return Stamp(status.st_size, status.st_mtime)
        return None

    def is_doubtful(self, path: Path) -> bool:
        return bool((stamp := self.stamp(path)) and stamp.changed % 1 == _DOUBT_SECONDS)

    def is_unsent(self, path: Path) -> bool:
        return self._record(path).exists()

    def unsent(self, only: Path | None = None, before: float = math.inf) -> list[Path]:
        if not (records := [self._record(only)] if only else [*self.records.glob("*.json")]):
            return []
        with self._locked():  # Windows deletes no file that is being read.
            changes = [*filter(None, map(_read_change, records))]
        # One from the future is of a clock that has been set back.
        return [self.root / c.name for c in changes if not before < c.since <= time.time()]

    def change(self, path: Path, data: bytes | None) -> None:
        """None deletes it."""
        with self._locked():
            change = _read_change(self._record(path))
            if not change or change.is_deletion != (data is None):
                known = [digest(path.read_bytes())] if path.exists() else []
                change = change or Change(self.name_of(path), stamp=self.stamp(path), known=known)
                change.is_deletion = data is None
                self._save(path, change)
            if data is None:
                path.unlink(missing_ok=True)
            else:
                write_atomic(path, data)

    def begin_sending(self, path: Path) -> tuple[Change, bytes | None]:
        """What is sent may arrive though no reply does, so it is noted first."""
        with self._locked():
            change = _read_change(self._record(path)) or Change(self.name_of(path))
            data = None if change.is_deletion or not path.exists() else path.read_bytes()
            if data is not None and digest(data) not in change.known:
                change.known.append(digest(data))
                self._save(path, change)
            return change, data

    def end_sending(
        self, path: Path, sent: bytes | None, stamp: Stamp | None, began: float
    ) -> None:
        with self._locked():
            change = _read_change(self._record(path))
            now = path.read_bytes() if path.exists() else None
            if change and now != sent:  # It has changed again meanwhile.
                change.stamp, change.known = stamp and _lasting(path, stamp), [digest(sent or b"")]
                change.since = began
                self._save(path, change)
                return
            if sent is not None and stamp and stamp.size == len(sent):
                _set_time(path, stamp)
            self._record(path).unlink(missing_ok=True)

    def take(self, path: Path, before: Stamp | None, new: bytes | Path, stamp: Stamp) -> None:
        """Put a download in place, unless the file was changed here since it was `before`."""
        with self._locked():
            if self.is_unsent(path) or self.stamp(path) != before:
                return
            if isinstance(new, Path):
                make_folder(path.parent)
                new.replace(path)
            elif not (before and before.size == len(new) and path.read_bytes() == new):
                write_atomic(path, new)
            _set_time(path, stamp)

    def drop(self, path: Path, before: Stamp | None) -> None:
        """Likewise, for a file that the server no longer has."""
        with self._locked():
            if not self.is_unsent(path) and self.stamp(path) == before:
                path.unlink(missing_ok=True)

    def _record(self, path: Path) -> Path:
        return self.records / f"{digest(self.name_of(path).encode())[:32]}.json"

    def _save(self, path: Path, change: Change) -> None:
        write_atomic(self._record(path), msgspec.json.encode(change))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        make_folder(self.records)
        with self._lock.acquire(poll_interval=0.002):
            yield


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in (".jar", ".zip")


def _lasting(path: Path, stamp: Stamp) -> Stamp:
    """SFTP tells time in whole seconds, so a second change within one would not show. A small
    file that is new gets a time that matches none, and is read again when it is next wanted."""
    is_young = abs(time.time() - stamp.changed) < _YOUNG_SECONDS
    is_doubtful = is_young and stamp.size <= _SMALL_BYTES and not is_archive(path)
    return stamp._replace(changed=stamp.changed + _DOUBT_SECONDS * is_doubtful)


def _set_time(path: Path, stamp: Stamp) -> None:
    os.utime(path, (time.time(), _lasting(path, stamp).changed))


def _read_change(record: Path) -> Change | None:
    with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(record.read_bytes(), type=Change)
    return None
