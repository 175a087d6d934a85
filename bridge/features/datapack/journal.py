"""Remembers which writes are done, since a crash brings requests back but leaves the store.

It is kept beside the store, so that restoring a backup takes both back together.

A write that depends on the old value must not be repeated even once. So it is announced here
before it is made, and after a kill, the store shows whether it was.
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
_TICKET = r"(\[I;-?\d+,-?\d+])"
_DONE = re.compile(rf"{_TICKET} ([01])(?: ([-+.\w]+))?\n")
_BEGUN = re.compile(rf"{_TICKET} \? ([\w=-]+)\n\Z")


class Done(NamedTuple):
    found: bool = False
    """For `delete`."""
    number: str = ""
    """For `add`: the sum, in SNBT."""


class Write(NamedTuple):
    category: str
    player: str
    key: str
    digest: str
    """Of the value that it leaves."""
    done: Done


class Journal:
    """Its methods use the disk."""

    def __init__(self, store_folder: Path, server: ServerFolder) -> None:
        self._path, self._server = store_folder / "datapack-writes.log", server

    async def refresh(self) -> None:
        await asyncio.gather(*map(self._server.refresh, (self._path, older_log(self._path))))

    def read(self) -> dict[str, Done]:
        """By each ticket's key."""
        entries = _DONE.findall(self._text())
        return {key: Done(found == "1", number) for key, found, number in entries}

    def add(self, done: Mapping[str, Done]) -> None:
        lines = (f"{key} {found:d} {number}".rstrip() for key, (found, number) in done.items())
        with contextlib.suppress(OSError):  # A full disk fails the next write too.
            self._server.append(self._path, "\n".join(lines) + "\n", _MAX_JOURNAL_BYTES)

    @contextlib.contextmanager
    def writing(self, ticket_key: str, write: Write) -> Iterator[None]:
        """Hold the store file's lock around this. Raises OSError."""
        packed = base64.urlsafe_b64encode(msgspec.json.encode(write)).decode()
        self._server.append(self._path, f"{ticket_key} ? {packed}\n", _MAX_JOURNAL_BYTES)
        yield
        self.add({ticket_key: write.done})

    def settle(self, store: Store) -> None:
        """Find out whether a write that a kill cut off was made, before anything else writes."""
        if not (begun := _BEGUN.search(self._text())):
            return
        with contextlib.suppress(ValueError, StoreError, OSError):
            write = msgspec.json.decode(base64.urlsafe_b64decode(begun[2]), type=Write)
            if (
                digest(store.category(write.category).db(write.player).get(write.key))
                == write.digest
            ):
                self.add({begun[1]: write.done})
            else:  # Or a later write of the same value would pass for it.
                self._server.append(self._path, f"{begun[1]} -\n", _MAX_JOURNAL_BYTES)

    def _text(self) -> str:
        text = ""
        for path in (older_log(self._path), self._path):
            with contextlib.suppress(OSError):
                text += path.read_text("utf-8", "replace")
        return text
