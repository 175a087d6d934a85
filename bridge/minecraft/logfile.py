"""Reads each byte that is added to the server's log once, across rotations of either kind.

A position is an offset and the bytes before it. That identifies the file after a rename, a copy or
gzip, with no inode and no open handle.
"""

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


class _Position(NamedTuple):
    """A position in a log. The bytes before it identify the file, even renamed or zipped."""

    offset: int = 0
    tail: bytes = b""

    def is_in(self, file: _Readable) -> bool:
        """Return True if the file has the same bytes before this position, and seek to it."""
        file.seek(self.offset - len(self.tail))
        return file.read(len(self.tail)) == self.tail

    def after(self, chunk: bytes) -> "_Position":
        """Return the position after this chunk has been read."""
        return _Position(
            self.offset + len(chunk), (self.tail + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        )


class LogFile:
    """Reads what is appended to the log, and follows it through rotations.

    The server rotates `latest.log` to `<date>-<n>.log.gz`, by renaming it or by copying and
    truncating it. Lines written just before that are then only in the archive, so they are read
    from there.
    """

    def __init__(self, path: Path, folder: ServerFolder = LOCAL) -> None:
        """Start at the end: what was logged before now is never read."""
        self.path = path
        self._folder = folder
        self._may_hold_open = _MAY_HOLD_OPEN and not folder.is_remote
        self.may_be_restored = False
        """Set when another file replaces the log, and the old one is in no archive."""
        self._position = self._end_of_last_file = _Position()
        self._held: BinaryIO | None = None
        self._failures: Counter[Path] = Counter()
        self._last_archive: _ArchiveId = ("", 0)
        self._last_archive = max(self._new_archives(), default=self._last_archive)
        if file := self._open_latest():
            with file:
                start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
                self._position = _Position(start).after(file.read(_TAIL_BYTES))
            self._hold(self._open_latest())

    @property
    def where(self) -> str:
        """The log's path as an admin would look for it. For a remote server that is a URL."""
        return self._folder.where(self.path)

    @property
    def is_mid_line(self) -> bool:
        """Whether the position is inside a line that is not finished yet."""
        return self._position.tail[-1:] not in (b"", b"\n")

    def read(self) -> Iterator[bytes]:
        """Yield what has been added since the last call. After an error, call it again."""
        while latest := self._open_latest():
            try:
                chunk = self._next_chunk(latest)
                is_unread = chunk is not None and not self._position.offset
                archived = self._first_archived_chunk() if is_unread else b""
            except BaseException:
                latest.close()
                raise
            if chunk is None:
                latest.close()
                yield from self._finish_rotated_file()
            elif archived:
                latest.close()  # The file we were waiting for has come and gone already.
                yield self._advance(archived)
            else:
                self._hold(latest)
                if chunk:
                    yield self._advance(chunk)
                if len(chunk) < CHUNK_BYTES:
                    return
        yield from self._read_held()

    def close(self) -> None:
        self._hold(None)

    def _next_chunk(self, latest: BinaryIO) -> bytes | None:
        """Read the next chunk of `latest.log`, or return None if it is now a different file."""
        offset, tail = self._position
        # Read the known tail and the new bytes at once, so that no truncation comes between them.
        latest.seek(offset - len(tail))
        data = latest.read(len(tail) + CHUNK_BYTES)
        is_replaced = self._held and not os.path.sameopenfile(self._held.fileno(), latest.fileno())
        if not data.startswith(tail):
            return None
        # An editor's save also replaces the file, but leaves no archive.
        if is_replaced and (not offset or self._archive_of(self._position)):
            return None
        return data[len(tail) :]

    def _finish_rotated_file(self) -> Iterator[bytes]:
        """Yield the rest of the file that was rotated away, and then NEW_FILE."""
        if self._held and not self._is_latest(self._held):
            yield from self._read_held()
        self._hold(None)
        new = self._new_archives()
        archive = self._archive_of(self._position)
        last = self._last_archive
        if new and self._position.offset and not archive:
            # The new archives cannot be later logs if ours is not among them. NeoForge names its
            # newest archive 1, and renames the older ones upward.
            last = new[-1]
            archive = self._archive_of(self._position, among=[(new[-1][0], 1)])
        if archive:
            last = max(last, archive)
            if file := self._open_archive(archive):
                with file:
                    yield from self._read_rest(file)
            self._end_of_last_file = _Position()
        elif self._position.offset:
            self._end_of_last_file = self._position
            self.may_be_restored = True
        # Move on only now, so that a retry after an error above finds everything again.
        self._position = _Position()
        self._last_archive = last
        yield NEW_FILE

    def _first_archived_chunk(self) -> bytes:
        """Return the first chunk of a log that was archived before we read any of it, or b""."""
        # The archive of the file before may have turned up only after we had finished that file.
        if late := self._archive_of(self._end_of_last_file):
            self._last_archive = late
            self._end_of_last_file = _Position()
        for archive in self._new_archives():
            if file := self._open_archive(archive):
                with file:
                    if chunk := _read_chunk(file):
                        self._hold(None)
                        return chunk
        return b""

    def _read_held(self) -> Iterator[bytes]:
        """Yield the rest of the file that is held open, which used to be the log.

        If we had read none of it, it may have been truncated unseen. Then the archives come first,
        since they have all of it in order.
        """
        if self._position.offset or not self._first_archived_chunk():
            yield from self._read_rest(self._held)

    def _read_rest(self, file: _Readable | None) -> Iterator[bytes]:
        """Yield a file's chunks from the current position on, if it contains that position."""
        if file and _contains(file, self._position):
            while chunk := _read_chunk(file):
                yield self._advance(chunk)

    def _advance(self, chunk: bytes) -> bytes:
        """Move the position past a chunk, and return the chunk."""
        self._position = self._position.after(chunk)
        return chunk

    def _archive_of(
        self, position: _Position, among: Sequence[_ArchiveId] = ()
    ) -> _ArchiveId | None:
        """Return the archive that contains a position, from `among` or else the new archives."""
        if not position.offset:
            return None
        for archive in among or self._new_archives():
            if file := self._open_archive(archive):
                with file:
                    if _contains(file, position):
                        return archive
        return None

    def _new_archives(self) -> list[_ArchiveId]:
        """Return the archives that are newer than the last one we finished, oldest first."""
        # Listed twice: one listing can miss a file that is being replaced by its zipped form.
        names = {name for _ in range(2) for name in self._folder.names(self.path.parent)}
        found = {(m[1], int(m[2])) for m in map(_ARCHIVE.fullmatch, names) if m}
        return sorted(archive for archive in found if archive > self._last_archive)

    def _open_archive(self, archive: _ArchiveId) -> _Readable | None:
        """Open an archive in its plain or its zipped form, or return None if there is neither."""
        # Try the plain file first: while it is there, the zipped one may be half written.
        plain = self.path.with_name("{}-{}.log".format(*archive))
        if file := self._open_if_exists(plain):
            return file
        if file := self._open_if_exists(Path(f"{plain}.gz")):
            packed = gzip.GzipFile(fileobj=file)
            packed.myfileobj = cast(FileIO, file)  # So that closing `packed` closes the file.
            return packed
        return None

    def _open_if_exists(self, path: Path) -> BinaryIO | None:
        """Open an archive's file, or return None if it is missing, forbidden or keeps failing.

        Other errors are raised at first, since they may pass. One that lasts must not hold back the
        later lines for ever.
        """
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
        """Open `latest.log`, or return None if it is missing."""
        try:
            return self._folder.open(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _is_latest(self, file: BinaryIO) -> bool:
        """Return True if this open file is still the one named `latest.log`."""
        try:
            return os.path.samestat(os.fstat(file.fileno()), self.path.stat())
        except FileNotFoundError:
            return False

    def _hold(self, file: BinaryIO | None) -> None:
        """Keep this file open in place of the previous one, where the system allows that.

        A file held open can be read to its end even if it is moved away or deleted.
        """
        if self._held:
            self._held.close()
        if file and not self._may_hold_open:
            file.close()
        self._held = file if self._may_hold_open else None


def _contains(file: _Readable, position: _Position) -> bool:
    """Return True if the file contains the position, and seek to it. A damaged one does not."""
    try:
        return position.is_in(file)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return False


def _read_chunk(file: _Readable) -> bytes:
    """Read a file's next chunk, which is empty at its end."""
    try:
        return file.read(CHUNK_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error):  # A damaged archive has no more to give.
        return b""
