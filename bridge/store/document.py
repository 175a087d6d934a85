"""One store file, read and written whole."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from bridge.common import strict_json
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import InvalidError, StoreError
from bridge.common.files import cannot_read, cannot_write, write_atomic
from bridge.common.i18n import N_, _
from bridge.store.values import MAX_STORE_FILE_BYTES, checked_copy, checked_key

Values = dict[str, Any]


class Document(NamedTuple):
    """A file's values as last seen on disk. Never changed in place, so reads need no lock."""

    values: Values
    stamp: tuple[int, ...] | None
    """Tells whether someone else has written the file since. None if there was no file."""

    @property
    def size(self) -> int:
        return self.stamp[0] if self.stamp else 0


def load(path: Path, errors: ErrorLog, known: Document | None = None) -> Document:
    """Return `known` if the file has not changed since."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if known and known.stamp == _stamp(status):
                return known
            if status.st_size > MAX_STORE_FILE_BYTES:
                raise InvalidError("it is over {limit} MiB", limit=MAX_STORE_FILE_BYTES >> 20)
            values = strict_json.loads(file.read())
        if not isinstance(values, dict):
            raise InvalidError("it is not one JSON object in { }")
        checked = {checked_key(key): checked_copy(value) for key, value in values.items()}
        return Document(checked, _stamp(status))
    except FileNotFoundError:
        return Document({}, None)
    except OSError as error:
        kind = "FILE_READ_ERROR"
        problem = cannot_read(path, error)
    except (ValueError, StoreError) as error:
        kind = "FILE_DAMAGED"
        message = N_("{path} is damaged: {reason}. It is left as it is: mend it, or move it away.")
        problem = _(message, path=path, reason=str(error).rstrip("."))
    errors.add("db", kind, str(path), problem)
    raise StoreError(problem)


def save(path: Path, values: Values, errors: ErrorLog) -> Document:
    data = msgspec.json.format(msgspec.json.encode(values)) + b"\n"
    if len(data) > MAX_STORE_FILE_BYTES:
        message = N_("That would take {path} over {limit} MiB. Store less.")
        raise StoreError(message, path=path, limit=MAX_STORE_FILE_BYTES >> 20)
    try:
        return Document(values, _stamp(write_atomic(path, data)))
    except OSError as error:
        problem = _("{problem} The old values stand.", problem=cannot_write(path, error))
    errors.add("db", "FILE_WRITE_ERROR", str(path), problem)
    raise StoreError(problem)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ino
