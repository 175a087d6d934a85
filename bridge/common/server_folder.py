"""Gives access to the server's files, whether they are local or on another machine.

All code reads them as plain files under `paths.server`. For a server on another machine that is a
copy, so a reader calls `refresh` first, and a writer goes through `write` and `delete`.

A copy is used so that a plugin's store call never fails with the network, and so that jars can be
read by `zipfile` in another process.
"""

import contextlib
import math
import shutil
from collections.abc import Awaitable
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from bridge.common.errors import BridgeError, LinkError
from bridge.common.files import append_to_log, write_atomic
from bridge.common.i18n import _

_COMMAND_SENDING_SECONDS = 5

T = TypeVar("T")

_changed_by_command: ContextVar[set[Path]] = ContextVar("changed_by_command")


class Stamp(NamedTuple):
    """A file's size and modification time, which show whether the file has changed."""

    size: int
    changed: float


class RconPlace(NamedTuple):
    """Where to reach RCON. A host or port of None leaves that to `server.properties`."""

    host: str | None = None
    port: int | None = None
    is_in_clear: bool = False
    """True if RCON crosses the internet with no tunnel."""


class ServerFolder:
    """A server's folder on this machine. `bridge.remote` has the subclass that uses SFTP."""

    is_remote = False
    poll_seconds = 0.1
    """How long to wait between two polls of the server."""

    @property
    def problem(self) -> LinkError | None:
        """Why the folder cannot be reached now, or None if it can."""
        return None

    @property
    def rcon_place(self) -> RconPlace:
        """Where RCON is, if that differs from what `server.properties` says."""
        return RconPlace()

    def where(self, path: Path) -> str:
        """Return the path as an admin would look for it. For a remote server that is a URL."""
        return str(path)

    def warnings(self) -> list[str]:
        """Return the problems with the folder that an admin should know of."""
        return []

    def close(self) -> None:
        pass

    async def refresh(
        self, path: Path, *patterns: str, names_only: bool = False, seconds: float | None = None
    ) -> bool:
        """Update the local copy of a file, or of the files in a folder that match the patterns.

        Return whether that was done in time. With `names_only`, new files are left empty.
        """
        return True

    def refresh_briefly(self, path: Path) -> None:
        """Update the local copy of a file if that is quick. This blocks, and never fails."""

    def editing(self, path: Path) -> contextlib.AbstractContextManager[object]:
        """Return a lock to hold from reading a file until writing it, so that no edit is missed."""
        return contextlib.nullcontext()

    def note_change(self, path: Path) -> None:
        """Count a file as changed by the command that `run_and_send` is awaiting, if any."""
        changed = _changed_by_command.get(None)
        if changed is not None:
            changed.add(path)

    def keep_edit(self, path: Path, data: bytes, clashes: list[str]) -> None:
        """Keep a remote file's edited version, in which these keys are about to be overwritten."""

    async def run_and_send(self, command: Awaitable[T]) -> tuple[T, str | None]:
        """Await a command, and return its result, with a warning if the server lacks its change."""
        changed: set[Path] = set()
        token = _changed_by_command.set(changed)
        try:
            result = await command
        finally:
            _changed_by_command.reset(token)
        try:
            if changed:
                await self.finish_sending(*changed, seconds=_COMMAND_SENDING_SECONDS)
        except BridgeError as error:
            return result, _("The server does not have this change yet. {reason}", reason=error)
        return result, None

    def check_fetched(self, path: Path) -> None:
        """Raise OSError if the file's last refresh failed, so that nobody uses a wrong copy."""

    def write(self, path: Path, data: bytes) -> None:
        """Replace a file's content, or raise OSError.

        Once this returns, neither a kill nor a lost connection can lose the data.
        """
        write_atomic(path, data)

    def append(self, path: Path, text: str, most_bytes: int) -> None:
        """Append to a log as durably as `write`. A log past `most_bytes` moves to `older_log`."""
        append_to_log(path, text, most_bytes)

    def delete(self, path: Path) -> None:
        """Delete a file, or a folder with everything in it.

        Only a symbolic link itself is deleted, since its target may be another server's.
        """
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def emptying(self, folder: Path) -> contextlib.AbstractContextManager[None]:
        """Return a context manager for deleting a folder's files, and then its empty folders."""
        return contextlib.nullcontext()

    async def finish_sending(self, *paths: Path, seconds: float = math.inf) -> None:
        """Wait until the server has the changes to these files, or to all, or raise BridgeError."""

    # The methods below are for the log and RCON. They block, and may raise LinkError.

    def open(self, path: Path) -> BinaryIO:
        """Open the server's own file rather than the copy, to read a part of it."""
        return path.open("rb", buffering=0)

    def names(self, folder: Path) -> list[str]:
        """List the names in one of the server's folders."""
        return [path.name for path in folder.glob("*")]

    def stamp(self, path: Path) -> Stamp:
        """Return a file's size and modification time on the server.

        A copy of the file gets the same time, so `status` can say when the file was written.
        """
        status = path.stat()
        return Stamp(status.st_size, status.st_mtime)

    def route(self, host: str, port: int) -> tuple[str, int]:
        """Return the address that leads to a host and port as the server's machine sees them."""
        return host, port


LOCAL = ServerFolder()
