"""One store file, read and written whole."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from bridge.common.errorlog import ErrorLog
from bridge.common.errors import StoreError
from bridge.common.files import cause, write_whole
from bridge.config.decoding import refuse_repeats
from bridge.store.values import MAX_FILE_BYTES, checked_copy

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
            if status.st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is over {MAX_FILE_BYTES >> 20} MiB")
            values = json.loads(file.read(), object_pairs_hook=refuse_repeats)
        if not isinstance(values, dict):
            raise ValueError("it is not one JSON object in { }")
        checked = {checked_copy(key, "it"): checked_copy(v, "it") for key, v in values.items()}
        return Document(checked, _stamp(status))
    except FileNotFoundError:
        return Document({}, None)
    except OSError as error:
        kind = "FILE_READ_ERROR"
        problem = f"Cannot read {path}: {cause(error)}. Check its permissions."
    except (ValueError, RecursionError, StoreError) as error:
        kind = "FILE_DAMAGED"
        why = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        problem = (
            f"{path} is damaged: {why.rstrip('.')}. It is left as it is: mend it, or move it away."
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
    if len(data) > MAX_FILE_BYTES:
        raise StoreError(f"That would take {path} over {MAX_FILE_BYTES >> 20} MiB. Store less.")
    try:
        return Document(values, _stamp(write_whole(path, data)))
    except OSError as error:
        problem = (
            f"Cannot write {path}: {cause(error)}. The old values stand. Check the file's "
            "permissions and the disk's free space."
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
