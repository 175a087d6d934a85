"""The server's folder over SFTP. Paths outside the copy are this machine's own."""

import asyncio
import concurrent.futures
import contextlib
import errno
import io
import itertools
import math
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Self, cast

from bridge.common.errors import BridgeError, ConfigError, LinkError
from bridge.common.files import make_folder, older_log
from bridge.common.i18n import ngettext
from bridge.common.paths import Paths
from bridge.common.server_folder import RconPlace, ServerFolder, Stamp
from bridge.config.decoding import read_bytes
from bridge.remote.copy import Copy
from bridge.remote.downloads import BLOCK_BYTES, MAX_DOWNLOAD_BYTES, Downloads
from bridge.remote.link import Link
from bridge.remote.replacement import clash_message
from bridge.remote.session import Entry
from bridge.remote.uploads import Uploads

_POLL_SECONDS = 0.01
_STALLED_SECONDS = 60
"""Limit: How long a command waits for its uploads and deletions while none of them finishes. The
command fails, but the changes are kept and are sent later."""
_BRIEF_SECONDS = 0.5
_BRIEF_SHARE = 0.25
_SHORT_LOG_BYTES = 8 * 1024


class SftpFolder(ServerFolder):
    """A ServerFolder that works on a local copy, and keeps that in sync over SFTP."""

    is_remote = True
    poll_seconds = 1.5

    def __init__(self, paths: Paths) -> None:
        if not paths.log.is_relative_to(paths.server):
            raise ConfigError(
                "--log works only for a server on this computer, not over SFTP. Run the command "
                "again without --log."
            )
        self._link = Link(paths)
        self._copy = Copy(paths)
        self._downloads = Downloads(self._link, self._copy, paths)
        self._uploads = Uploads(self._link, self._copy)
        self._has_resumed = False
        self._brief_waits_paid_at = 0.0
        """When enough time will have passed to make up for the waits in `refresh_briefly`."""
        self._archive_key: tuple[Path, Stamp] | None = None
        self._archive_data = bytearray()
        self._unpacking = threading.Lock()

    @property
    def problem(self) -> LinkError | None:
        """Why the server cannot be reached now, or None."""
        return self._link.problem

    @property
    def rcon_place(self) -> RconPlace:
        """Where RCON is, according to the saved login."""
        login = self._link.login
        host = login.rcon_host or (login.address.host if login.rcon_in_clear else None)
        return RconPlace(host, login.rcon_port, login.rcon_in_clear)

    def where(self, path: Path) -> str:
        """Return the path as an admin would look for it: an sftp:// URL for a server's file."""
        if not self._is_in_copy(path):
            return str(path)
        address = self._link.login.address
        parts = [address.path.strip("/"), *path.relative_to(self._copy.root).parts]
        return f"sftp://{address.place}" + "".join(f"/{part}" for part in parts if part)

    def warnings(self) -> list[str]:
        """Return warnings of refused uploads, recent clashes, and changes that wait."""
        messages = [*self._uploads.refusals.values(), *self._uploads.recent_clashes]
        if self.problem:
            messages.append(self._unsent_message())
        return [message for message in messages if message]

    def close(self) -> None:
        self._link.close()

    async def refresh(
        self, path: Path, *patterns: str, names_only: bool = False, seconds: float | None = None
    ) -> bool:
        """Download a file, or those under a folder that match, and return True if done in time."""

        async def download() -> bool:
            if not self._has_resumed:  # Upload what a lost link or a kill left unsent.
                self._has_resumed = True
                await self._uploads.wake()
            globs = [pattern.split("/") for pattern in patterns] or [[]]
            with contextlib.suppress(LinkError):
                walks = (self._downloads.walk(path, parts, names_only) for parts in globs)
                await asyncio.gather(*walks)
                return True
            return False

        if not self._is_in_copy(path):
            return True
        job = asyncio.wrap_future(self._link.start(download()))
        await asyncio.wait([job], timeout=seconds)
        return job.done() and not job.cancelled() and job.result()

    def refresh_briefly(self, path: Path) -> None:
        """Download a file, and block for up to half a second for that.

        Such waits take at most a quarter of the time, so a loop over many files skips most.
        """
        began = time.monotonic()
        owed = max(0.0, self._brief_waits_paid_at - began)
        if self.problem or not self._is_in_copy(path) or owed > _BRIEF_SECONDS / _BRIEF_SHARE:
            return
        concurrent.futures.wait([self._link.start(self.refresh(path))], _BRIEF_SECONDS)
        self._brief_waits_paid_at = began + owed + (time.monotonic() - began) / _BRIEF_SHARE

    def editing(self, path: Path) -> contextlib.AbstractContextManager[object]:
        """Return a lock that keeps downloads and merges away from a file in the copy."""
        return self._copy.locked(path) if self._is_in_copy(path) else super().editing(path)

    def keep_edit(self, path: Path, data: bytes, clashes: list[str]) -> None:
        """Keep a file's edited version beside it, and warn of the keys that are overwritten."""
        if not self._is_in_copy(path):
            return
        names = (f"{path.name}.{number}.old" for number in itertools.count(int(time.time())))
        kept = next(old for old in map(path.with_name, names) if not old.exists())
        with contextlib.suppress(OSError):  # The write that follows then fails, and says why.
            self.write(kept, data)
            name = self._copy.name_of(path)
            self._uploads.warn_of_clash(
                name, clash_message(name, clashes, self._copy.name_of(kept))
            )

    def check_fetched(self, path: Path) -> None:
        """Raise OSError if the last download of the file, or of a folder above it, failed."""
        for part in (path, *path.parents):
            failure = self._downloads.failures.get(part)
            if failure and not self._copy.is_unsent(path):
                raise OSError(*failure)

    def write(self, path: Path, data: bytes) -> None:
        """Write a file in the copy, and start to upload it."""
        if not self._is_in_copy(path):
            return super().write(path, data)
        self._change(path, data)
        self._link.start(self._uploads.wake())
        return None

    def append(self, path: Path, text: str, most_bytes: int) -> None:
        """Add text to a log file, and move its earlier lines to the older log once it is long.

        Pterodactyl cannot append, so the file that is uploaded each time is kept short.
        """
        older = older_log(path)
        with self.editing(path):
            lines = read_bytes(path) or b""
            if len(lines) > _SHORT_LOG_BYTES:
                self.write(older, ((read_bytes(older) or b"") + lines)[-most_bytes:])
                lines = b""
            self.write(path, lines + text.encode())

    def delete(self, path: Path) -> None:
        """Delete a file or a whole folder in the copy, and start to delete it on the server."""
        with self.emptying(path):
            if self._is_in_copy(path):
                files = [p for p in path.rglob("*") if p.is_file()] if path.is_dir() else [path]
                for file in files:
                    self._change(file, None)
            super().delete(path)

    @contextlib.contextmanager
    def emptying(self, folder: Path) -> Iterator[None]:
        """Hold back a folder's deletions, so that the folders that they empty are deleted too."""
        self._uploads.half_deleted.add(folder)
        try:
            yield
        finally:
            self._uploads.half_deleted.discard(folder)
            self._link.start(self._uploads.wake())

    async def finish_sending(self, *paths: Path, seconds: float = math.inf) -> None:
        """Wait until these files' changes so far, or all, are uploaded. Raises BridgeError.

        It gives up after `seconds`, or once no file has been finished for a minute.
        """
        copy, uploads = self._copy, self._uploads
        now = time.time()
        deadline = time.monotonic() + seconds
        wanted = list(paths) or await asyncio.to_thread(copy.unsent)
        files = [path for path in wanted if self._is_in_copy(path)]
        if refused := [file for file in files if file in uploads.next_tries]:
            retrying = self._link.start(uploads.retry_refused(refused))
            await asyncio.wait([asyncio.wrap_future(retrying)])
        refusal = None
        finished, stalls_at = uploads.finished, time.monotonic() + _STALLED_SECONDS
        for file in files:
            while await asyncio.to_thread(copy.has_unsent_from, file, now):
                if file in uploads.next_tries:
                    refusal = refusal or uploads.refusals.get(file)
                    break
                if finished != uploads.finished:
                    finished, stalls_at = uploads.finished, time.monotonic() + _STALLED_SECONDS
                if self.problem or time.monotonic() > min(deadline, stalls_at):
                    raise LinkError(f"{self.problem or ''} {self._unsent_message()}".strip())
                await asyncio.sleep(_POLL_SECONDS)
        if refusal:
            raise BridgeError(refusal)

    def open(self, path: Path) -> BinaryIO:
        """Open the server's own file for reading, without storing it in the copy.

        No log is kept in the copy: what a player erases must not live on there.
        """
        file = _RemoteFile(self._link, self._copy.name_of(path))
        if path.suffix != ".gz":
            return cast(BinaryIO, file)
        # Cache the latest gzip file: it can be read only from its start, and is read repeatedly.
        with file, self._unpacking:
            key = path, file.stamp
            if self._archive_key != key:
                self._archive_key = key
                self._archive_data = bytearray()
            data = self._archive_data
            while file.seek(len(data)) < MAX_DOWNLOAD_BYTES:
                block = file.read(BLOCK_BYTES)
                if not block:
                    break
                data += block
            return io.BytesIO(data)

    def names(self, folder: Path) -> list[str]:
        """Return the names in a folder on the server, except hidden ones."""

        async def listing() -> dict[str, Entry]:
            return await (await self._link.session()).listing(self._copy.name_of(folder))

        return [*self._link.run(listing())]

    def stamp(self, path: Path) -> Stamp:
        """Return the size and time of the server's file, and give the local file that time."""

        async def stat() -> Entry | None:
            return await (await self._link.session()).stat(self._copy.name_of(path))

        entry = self._link.run(stat())
        if not entry:
            path.unlink(missing_ok=True)
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        local = self._copy.stamp(path)
        if not local or local.changed != entry.stamp.changed:
            make_folder(path.parent)
            path.touch()
            os.utime(path, (0, entry.stamp.changed))
        return entry.stamp

    def route(self, host: str, port: int) -> tuple[str, int]:
        """Return the address to connect to: an SSH tunnel's, unless RCON is unencrypted."""

        async def tunnel() -> int:
            return await (await self._link.session()).tunnel(host, port)

        if self._link.login.rcon_in_clear:
            return host, port
        return "127.0.0.1", self._link.run(tunnel())

    def _change(self, path: Path, data: bytes | None) -> None:
        """Write or delete a file in the copy, and count it as the running command's change."""
        self._copy.change(path, data)
        self.note_change(path)

    def _is_in_copy(self, path: Path) -> bool:
        """Return True if the path stands for a file on the server."""
        return path.is_relative_to(self._copy.root)

    def _unsent_message(self) -> str:
        """Return a sentence on how many files wait to be uploaded, or an empty string."""
        count = self._copy.count_unsent()
        waiting = ngettext(
            "{count} changed file is saved on this computer, and will be uploaded when the server "
            "can be reached.",
            "{count} changed files are saved on this computer, and will be uploaded when the "
            "server can be reached.",
            count,
        )
        return waiting if count else ""


class _RemoteFile:
    """A blocking reader of a file on the server, up to the size that it had when opened.

    It is not an `io` class: the garbage collector would close one of those from inside any code,
    even the link's own.
    """

    def __init__(self, link: Link, name: str) -> None:
        self._link = link
        self._offset = 0
        self._session = link.run(link.session())
        self._file = link.run(self._session.open(name))
        self.stamp = self._file.stamp

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: self.stamp.size}
        self._offset = starts[whence] + offset
        return self._offset

    def read(self, size: int) -> bytes:
        data = self._link.run(self._session.read(self._file, self._offset, size))
        self._offset += len(data)
        return data

    def close(self) -> None:
        async def release() -> None:
            self._session.release(self._file.handle)

        self._link.start(release())
