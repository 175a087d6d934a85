"""Reads and writes one store file as a whole."""

import contextlib
import os
import time
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from bridge.common import strict_json
from bridge.common.errors import InvalidError, StoreError, StoreFileError
from bridge.common.files import cannot_read, cannot_write, is_out_of_room
from bridge.common.i18n import N_, _
from bridge.common.server_folder import ServerFolder
from bridge.state.error_log import ErrorLog
from bridge.store.values import MAX_STORE_FILE_BYTES, checked_copy, checked_key

Values = dict[str, Any]


class Document(NamedTuple):
    """A file's values as last seen on disk. Never changed in place, so reads need no lock."""

    values: Values
    size: int = 0
    checksum: int | None = None
    """None if there was no file."""
    stamp: tuple[int, ...] | None = None
    """The file's size, times and inode, which a write changes. None if it is too new to tell."""

    def is_current(self, path: str) -> bool:
        """Return True if the file has surely not changed since it was read.

        Each read asks the disk, because a file watcher would miss edits on some mounts.
        """
        try:
            return self.stamp == _stamp(os.stat(path))  # noqa: PTH116 - A Path costs more.
        except OSError as error:
            return self.checksum is None and isinstance(error, FileNotFoundError)


def load(
    path: Path, errors: ErrorLog, server: ServerFolder, known: Document | None = None
) -> Document:
    """Read a file, or log the error and raise StoreFileError. A missing file is empty.

    If the content is the same as that of `known`, it is not decoded again.
    """
    try:
        server.check_fetched(path)
        now = time.time_ns()
        status = path.stat()
        if status.st_size > MAX_STORE_FILE_BYTES:
            raise InvalidError("it is over {limit} MiB", limit=MAX_STORE_FILE_BYTES >> 20)
        data = path.read_bytes()
        checksum = zlib.crc32(data)
        if known and (known.size, known.checksum) == (len(data), checksum):
            values = known.values
        else:
            values = decode(data)
        return Document(values, len(data), checksum, _reliable_stamp(status, now))
    except FileNotFoundError:
        return Document({})
    except OSError as error:
        kind = "FILE_READ_ERROR"
        problem = cannot_read(server.where(path), error)
    except (ValueError, StoreError) as error:
        kind = "FILE_DAMAGED"
        message = N_(
            "{path} is damaged: {reason}. The bridge has not changed the file. Fix it, or move it "
            "to another folder to start with no values."
        )
        problem = _(message, path=server.where(path), reason=str(error).rstrip("."))
    errors.add("db", kind, server.where(path), problem)
    raise StoreFileError(problem)


def save(path: Path, values: Values, errors: ErrorLog, server: ServerFolder) -> Document:
    """Replace the file with these values. Raises StoreError if they are too large or that fails."""
    data = encode(values)
    if len(data) > MAX_STORE_FILE_BYTES:
        message = N_(
            "Nothing was stored, because {path} would be over {limit} MiB. Store a smaller "
            "value, or delete some keys first."
        )
        raise StoreError(message, path=server.where(path), limit=MAX_STORE_FILE_BYTES >> 20)
    try:
        server.write(path, data)
        return Document(values, len(data), zlib.crc32(data))
    except OSError as error:
        if not values and is_out_of_room(error):  # Deleting needs no room, and erases as well.
            with contextlib.suppress(OSError):
                server.delete(path)
                return Document({})
        raise failed_write(path, error, errors) from None


def failed_write(path: Path, error: OSError, errors: ErrorLog) -> StoreFileError:
    """Log that a file could not be written, and return the error to raise."""
    problem = _("{problem} The file still has its old values.", problem=cannot_write(path, error))
    errors.add("db", "FILE_WRITE_ERROR", str(path), problem)
    return StoreFileError(problem)


def encode(values: Values) -> bytes:
    """Return the content of a file that holds these values."""
    return msgspec.json.format(msgspec.json.encode(values)) + b"\n"


def decode(data: bytes) -> Values:
    """Parse a file's JSON, and check that the store can hold each key and value."""
    values = strict_json.loads(data)
    if not isinstance(values, dict):
        raise InvalidError("it is not one JSON object in { }")
    return {checked_key(key): checked_copy(value) for key, value in values.items()}


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """Return the parts of a file's status that change when it is written."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _reliable_stamp(status: os.stat_result, now_ns: int) -> tuple[int, ...] | None:
    """Return the file's stamp, or None if the file is too new for the stamp to be trusted.

    File times move in steps, of 2 s on FAT. A second write within the same step would not show.
    """
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    has_fine_times = status.st_mtime_ns % 10**9 != 0
    step = 50_000_000 if has_fine_times else 2 * 10**9
    return _stamp(status) if abs(now_ns - changed) > step else None
