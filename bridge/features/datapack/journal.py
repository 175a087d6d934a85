"""Records which of the datapacks' writes are done, so that none is made twice.

A crash of the server rolls the world back and so brings requests back, but it leaves the store as
it is. The journal is kept beside the store, so that restoring a backup takes both back together.

A write that depends on the old value must not be repeated even once. So it is recorded here
before it is made, and after a kill, the store shows whether it was made.
"""

import asyncio
import base64
import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from bridge.common.errors import StoreError
from bridge.common.files import older_log
from bridge.common.server_folder import ServerFolder
from bridge.store.store import Store
from bridge.store.values import digest

_MAX_JOURNAL_BYTES = 512 * 1024
"""Limit: The size of `datapack-writes.log`, which records the finished writes. A new file is
started, and one older file is kept."""
_TICKET = r"(\[I;-?\d+,-?\d+])"
_DONE_LINE = re.compile(rf"{_TICKET} ([01])(?: ([-+.\w]+))?\n")
_PENDING_LAST_LINE = re.compile(rf"{_TICKET} \? ([\w=-]+)\n\Z")


class WriteResult(NamedTuple):
    """What is needed to repeat the response to a write that was made."""

    found: bool = False
    """Whether a `delete` found the key."""
    number: str = ""
    """The sum of an `add`, in SNBT."""


class PendingWrite(NamedTuple):
    """A write that is about to be made."""

    category: str
    player: str
    key: str
    digest: str
    """The digest of the new value."""
    result: WriteResult


class Journal:
    """The log file of datapacks' writes. Its methods use the disk."""

    def __init__(self, store_folder: Path, server: ServerFolder) -> None:
        self._path = store_folder / "datapack-writes.log"
        self._server = server

    async def refresh(self) -> None:
        """Download the journal's files, if the server is remote."""
        await asyncio.gather(*map(self._server.refresh, (self._path, older_log(self._path))))

    def read(self) -> dict[str, WriteResult]:
        """Return the result of each finished write, by its ticket's key."""
        entries = _DONE_LINE.findall(self._read_text())
        return {key: WriteResult(found == "1", number) for key, found, number in entries}

    def add(self, done: Mapping[str, WriteResult]) -> None:
        """Record writes as finished, given their results by ticket key."""
        lines = (f"{key} {found:d} {number}".rstrip() for key, (found, number) in done.items())
        with contextlib.suppress(OSError):  # A full disk fails the next write too.
            self._server.append(self._path, "\n".join(lines) + "\n", _MAX_JOURNAL_BYTES)

    @contextlib.contextmanager
    def writing(self, ticket_key: str, write: PendingWrite) -> Iterator[None]:
        """Record a write as pending before the block, and as finished after it.

        Hold the store file's lock around this. Raises OSError.
        """
        packed = base64.urlsafe_b64encode(msgspec.json.encode(write)).decode()
        self._server.append(self._path, f"{ticket_key} ? {packed}\n", _MAX_JOURNAL_BYTES)
        yield
        self.add({ticket_key: write.result})

    def recover(self, store: Store) -> None:
        """Record whether a write that a kill interrupted was made. Call it before any new write."""
        pending = _PENDING_LAST_LINE.search(self._read_text())
        if not pending:
            return
        ticket_key, packed = pending.groups()
        with contextlib.suppress(ValueError, StoreError, OSError):
            write = msgspec.json.decode(base64.urlsafe_b64decode(packed), type=PendingWrite)
            stored = store.category(write.category).db(write.player).get(write.key)
            if digest(stored) == write.digest:
                self.add({ticket_key: write.result})
            else:  # Mark it as not made, or a later write of the same value would pass for it.
                self._server.append(self._path, f"{ticket_key} -\n", _MAX_JOURNAL_BYTES)

    def _read_text(self) -> str:
        """Return the text of the rotated file and then the current one, where readable."""
        text = ""
        for path in (older_log(self._path), self._path):
            with contextlib.suppress(OSError):
                text += path.read_text("utf-8", "replace")
        return text
