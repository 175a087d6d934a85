"""Remembers which writes are done, since a crash brings requests back but leaves the store.

It is kept beside the store, so that restoring a backup takes both back together.
"""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path

from bridge.common.files import append_to_log, older_log

_MAX_JOURNAL_BYTES = 512 * 1024
_ENTRY = re.compile(r"(\[I;-?\d+,-?\d+]) ([01])")


class Journal:
    """Its methods use the disk. For each ticket's key, it has whether a value was found."""

    def __init__(self, store_folder: Path) -> None:
        self._path = store_folder / "datapack-writes.log"
        self.done: dict[str, bool] = {}
        """As of when it was opened: only a server that has restarted brings requests back."""
        for path in (older_log(self._path), self._path):
            with contextlib.suppress(OSError):
                entries = _ENTRY.findall(path.read_text("utf-8", "replace"))
                self.done |= {key: found == "1" for key, found in entries}

    def add(self, done: Mapping[str, bool]) -> None:
        lines = "".join(f"{key} {found:d}\n" for key, found in done.items())
        append_to_log(self._path, lines, _MAX_JOURNAL_BYTES)
