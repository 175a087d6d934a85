"""One store file, read and written whole."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from bridge.common import strict_json
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import InvalidError, StoreError
from bridge.common.files import cause, write_atomic
from bridge.common.i18n import _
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


def load(path: Path, errors: ErrorLog) -> Document:
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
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
        problem = _(
            "Cannot read {path}: {reason}. Check its permissions.", path=path, reason=cause(error)
        )
    except (ValueError, StoreError) as error:
        kind = "FILE_DAMAGED"
        why = str(error).rstrip(".")
        problem = _(
            "{path} is damaged: {reason}. It is left as it is: mend it, or move it away.",
            path=path,
            reason=why,
        )
    errors.add("db", kind, str(path), problem)
    raise StoreError(problem)


def change(
    path: Path, known: Document | None, edit: Callable[[Values], object], errors: ErrorLog
) -> Document:
    """Apply `edit` to the file as it stands now, hand edits included, and save the result."""
    if known is None or known.stamp != _stamp_now(path):
        known = load(path, errors)
    values = dict(known.values)
    edit(values)
    if not values and known.stamp is None:
        return known
    data = msgspec.json.format(msgspec.json.encode(values)) + b"\n"
    if len(data) > MAX_STORE_FILE_BYTES:
        raise StoreError(
            "That would take {path} over {limit} MiB. Store less.",
            path=path,
            limit=MAX_STORE_FILE_BYTES >> 20,
        )
    try:
        return Document(values, _stamp(write_atomic(path, data)))
    except OSError as error:
        problem = _(
            "Cannot write {path}: {reason}. The old values stand. Check the file's permissions and "
            "the disk's free space.",
            path=path,
            reason=cause(error),
        )
    errors.add("db", "FILE_WRITE_ERROR", str(path), problem)
    raise StoreError(problem)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ino


def _stamp_now(path: Path) -> tuple[int, ...] | None:
    try:
        return _stamp(path.stat())
    except OSError:
        return None
