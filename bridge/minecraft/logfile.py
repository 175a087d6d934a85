"""Reads each byte that is added to the server's log once, across rotations of either kind."""

import gzip
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from io import FileIO
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from bridge.common.server_folder import LOCAL, ServerFolder

CHUNK_BYTES = 64 * 1024
NEW_FILE = b""
"""Yielded between the last chunk of one file and the first of the next."""

_TAIL_BYTES = 1024
_ARCHIVE_TRIES = 10
_ARCHIVE = re.compile(r"(\d{4}-\d\d-\d\d)-(\d+)\.log(?:\.gz)?")
# On Windows, a file that we hold open cannot be renamed.
_MAY_HOLD_OPEN = os.name != "nt"

_ArchiveId = tuple[str, int]
_Readable = BinaryIO | gzip.GzipFile


class _Place(NamedTuple):
    """A place in a log. The bytes before it identify the file under any name, zipped or not."""

    offset: int = 0
    tail: bytes = b""

    def is_in(self, file: _Readable) -> bool:
        """If so, the file is left at this place."""
        file.seek(self.offset - len(self.tail))
        return file.read(len(self.tail)) == self.tail

    def after(self, chunk: bytes) -> "_Place":
        return _Place(self.offset + len(chunk), (self.tail + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:])


class LogFile:
    """The server rotates `latest.log` to `<date>-<n>.log.gz`, by renaming it or by copying and
    truncating it. Lines written just before that are then only in the archive, so they are read
    from there."""

    def __init__(self, path: Path, folder: ServerFolder = LOCAL) -> None:
        """Start at the end: what was logged before now is never read."""
        self.path = path
        self._folder = folder
        self._may_hold_open = _MAY_HOLD_OPEN and not folder.is_remote
        self.may_be_restored = False
        """Set when another file takes the log's place, and the old one is in no archive."""
        self._place = self._end_of_last_file = _Place()
        self._held: BinaryIO | None = None
        self._failures: Counter[Path] = Counter()
        self._last_archive: _ArchiveId = ("", 0)
        self._last_archive = max(self._new_archives(), default=self._last_archive)
        if file := self._open_latest():
            with file:
                start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
                self._place = _Place(start).after(file.read(_TAIL_BYTES))
            self._hold(self._open_latest())

    @property
    def is_mid_line(self) -> bool:
        return self._place.tail[-1:] not in (b"", b"\n")

    def read(self) -> Iterator[bytes]:
        """Yield what has been added since the last call. After an error, call it again."""
        while latest := self._open_latest():
            try:
                chunk = self._next_chunk(latest)
                is_unread = chunk is not None and not self._place.offset
                archived = self._first_archived_chunk() if is_unread else b""
            except BaseException:
                latest.close()
                raise
            if chunk is None:
                latest.close()
                yield from self._finish_rotated_file()
            elif archived:
                latest.close()  # The file we were waiting for has come and gone already.
                yield self._take(archived)
            else:
                self._hold(latest)
                if chunk:
                    yield self._take(chunk)
                if len(chunk) < CHUNK_BYTES:
                    return
        yield from self._read_held()

    def close(self) -> None:
        self._hold(None)

    def _next_chunk(self, latest: BinaryIO) -> bytes | None:
        """Return None if this is no longer the file that we were reading."""
        offset, tail = self._place
        # One read for the check and the news, so that no truncation can come between them.
        latest.seek(offset - len(tail))
        data = latest.read(len(tail) + CHUNK_BYTES)
        is_replaced = self._held and not os.path.sameopenfile(self._held.fileno(), latest.fileno())
        # An editor's save also replaces the file, but leaves no archive.
        if not data.startswith(tail) or (
            is_replaced and (not offset or self._archive_of(self._place))
        ):
            return None
        return data[len(tail) :]

    def _finish_rotated_file(self) -> Iterator[bytes]:
        if self._held and not self._is_latest(self._held):
            yield from self._read_held()
        self._hold(None)
        new = self._new_archives()
        archive, last = self._archive_of(self._place), self._last_archive
        if new and self._place.offset and not archive:
            # They cannot be later logs if ours is not among them. NeoForge names its newest
            # archive 1, and renames the older ones upward.
            last = new[-1]
            archive = self._archive_of(self._place, among=[(new[-1][0], 1)])
        if archive:
            last = max(last, archive)
            if file := self._open_archive(archive):
                with file:
                    yield from self._read_on(file)
            self._end_of_last_file = _Place()
        elif self._place.offset:
            self._end_of_last_file = self._place
            self.may_be_restored = True
        # Only now: until here, an error must leave all to be found again.
        self._place, self._last_archive = _Place(), last
        yield NEW_FILE

    def _first_archived_chunk(self) -> bytes:
        # The archive of the file before may have turned up only after we had finished that file.
        if late := self._archive_of(self._end_of_last_file):
            self._last_archive, self._end_of_last_file = late, _Place()
        for archive in self._new_archives():
            if file := self._open_archive(archive):
                with file:
                    if chunk := _read_chunk(file):
                        self._hold(None)
                        return chunk
        return b""

    def _read_held(self) -> Iterator[bytes]:
        """Read on in the file that was the log. If we had read none of it, it may have been
        truncated unseen, so then the archives, which have all of it in order, go first."""
        if self._place.offset or not self._first_archived_chunk():
            yield from self._read_on(self._held)

    def _read_on(self, file: _Readable | None) -> Iterator[bytes]:
        if file and _holds(file, self._place):
            while chunk := _read_chunk(file):
                yield self._take(chunk)

    def _take(self, chunk: bytes) -> bytes:
        self._place = self._place.after(chunk)
        return chunk

    def _archive_of(self, place: _Place, among: Sequence[_ArchiveId] = ()) -> _ArchiveId | None:
        for archive in (among or self._new_archives()) if place.offset else ():
            if file := self._open_archive(archive):
                with file:
                    if _holds(file, place):
                        return archive
        return None

    def _new_archives(self) -> list[_ArchiveId]:
        # Listed twice: one listing can miss a file that is being replaced by its zipped form.
        names = {name for _ in range(2) for name in self._folder.names(self.path.parent)}
        found = {(m[1], int(m[2])) for m in map(_ARCHIVE.fullmatch, names) if m}
        return sorted(archive for archive in found if archive > self._last_archive)

    def _open_archive(self, archive: _ArchiveId) -> _Readable | None:
        # The plain file goes first: while it is there, the zipped one may be half written.
        plain = self.path.with_name("{}-{}.log".format(*archive))
        if file := self._open_if_there(plain):
            return file
        if file := self._open_if_there(Path(f"{plain}.gz")):
            packed = gzip.GzipFile(fileobj=file)
            packed.myfileobj = cast(FileIO, file)  # Which it closes with itself.
            return packed
        return None

    def _open_if_there(self, path: Path) -> BinaryIO | None:
        """A failure may pass. One that lasts must not keep the later lines back for ever."""
        try:
            return self._folder.open(path)
        except (FileNotFoundError, PermissionError):
            return None
        except OSError:
            self._failures[path] += 1
            if self._failures[path] < _ARCHIVE_TRIES:
                raise
            return None

    def _open_latest(self) -> BinaryIO | None:
        try:
            return self._folder.open(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _is_latest(self, file: BinaryIO) -> bool:
        try:
            return os.path.samestat(os.fstat(file.fileno()), self.path.stat())
        except FileNotFoundError:
            return False

    def _hold(self, file: BinaryIO | None) -> None:
        """A file held open can be read to its end even if it is moved out of sight or deleted."""
        if self._held:
            self._held.close()
        if file and not self._may_hold_open:
            file.close()
        self._held = file if self._may_hold_open else None


def _holds(file: _Readable, place: _Place) -> bool:
    try:
        return place.is_in(file)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return False


def _read_chunk(file: _Readable) -> bytes:
    try:
        return file.read(CHUNK_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error):  # A damaged archive has no more to give.
        return b""
