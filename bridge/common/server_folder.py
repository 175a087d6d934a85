"""The one way to the server's files, wherever they are.

All code reads them as plain files under `paths.server`. For a server on another machine that is a
copy, so a reader calls `refresh` first, and a writer goes through `write` and `delete`.
"""

import shutil
from pathlib import Path
from typing import BinaryIO, NamedTuple

from bridge.common.errors import LinkError
from bridge.common.files import append_to_log, write_atomic


class Stamp(NamedTuple):
    size: int
    changed: float


class RconPlace(NamedTuple):
    host: str | None = None
    port: int | None = None
    is_in_clear: bool = False
    """It crosses the internet with no tunnel."""


class ServerFolder:
    """On this machine. `bridge.remote` has the one over SFTP."""

    is_remote = False
    poll_seconds = 0.1
    """How long to leave the server alone between two looks for news."""

    @property
    def problem(self) -> LinkError | None:
        """Why it cannot be reached now."""
        return None

    @property
    def rcon_place(self) -> RconPlace:
        """Where RCON is, as far as `server.properties` does not say."""
        return RconPlace()

    def where(self, path: Path) -> str:
        """Return the path as an admin would look for it."""
        return str(path)

    def warnings(self) -> list[str]:
        return []

    def close(self) -> None:
        pass

    async def refresh(
        self, path: Path, *patterns: str, names_only: bool = False, seconds: float | None = None
    ) -> bool:
        """Bring a file up to date, or those under a folder that fit the patterns, and return
        whether that was done in time. With `names_only`, new files are left empty."""
        return True

    def check_fetched(self, path: Path) -> None:
        """Raise OSError if its last refresh failed, so that nothing is built on a wrong copy."""

    def write(self, path: Path, data: bytes) -> None:
        """Once it returns, no kill and no cut loses the data. Raises OSError."""
        write_atomic(path, data)

    def append(self, path: Path, text: str, most_bytes: int) -> None:
        """The same for a log, whose earlier lines move to its `older_log` in time."""
        append_to_log(path, text, most_bytes)

    def delete(self, path: Path) -> None:
        """A folder goes whole. Of a link, only the link: its target may be another server's."""
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    async def finish_sending(self, path: Path | None = None, seconds: float = 60) -> None:
        """Wait until the server has this file's changes, or all. Raises BridgeError if not."""

    # The rest are for the log and RCON. They block, and may raise LinkError.

    def open(self, path: Path) -> BinaryIO:
        """Open the server's own file, to read a part of it."""
        return path.open("rb", buffering=0)

    def names(self, folder: Path) -> list[str]:
        return [path.name for path in folder.glob("*")]

    def stamp(self, path: Path) -> Stamp:
        """A copy of the file gets the same time, so `status` can say when it was written."""
        status = path.stat()
        return Stamp(status.st_size, status.st_mtime)

    def route(self, host: str, port: int) -> tuple[str, int]:
        """Return what to connect to, to reach a port as the server's machine sees it."""
        return host, port


LOCAL = ServerFolder()
