"""The server's folder over SFTP. Paths outside the copy are this machine's own."""

import asyncio
import contextlib
import errno
import io
import os
import threading
import time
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
from bridge.remote.session import Entry
from bridge.remote.uploads import Uploads

_LOOK_SECONDS = 0.01
_SHORT_LOG_BYTES = 8 * 1024


class SftpFolder(ServerFolder):
    is_remote = True
    poll_seconds = 1.5

    def __init__(self, paths: Paths) -> None:
        if not paths.log.is_relative_to(paths.server):
            raise ConfigError("--log is for a server on this machine. Leave it out.")
        self._link = Link(paths)
        self._copy = Copy(paths)
        self._downloads = Downloads(self._link, self._copy, paths)
        self._uploads = Uploads(self._link, self._copy)
        self._has_resumed = False
        self._archive: tuple[object, bytearray] = None, bytearray()
        self._unpacking = threading.Lock()

    @property
    def problem(self) -> LinkError | None:
        return self._link.problem

    @property
    def rcon_place(self) -> RconPlace:
        login = self._link.login
        host = login.rcon_host or (login.address.host if login.rcon_in_clear else None)
        return RconPlace(host, login.rcon_port, login.rcon_in_clear)

    def where(self, path: Path) -> str:
        if not self._has(path):
            return str(path)
        address = self._link.login.address
        parts = address.path.strip("/"), *path.relative_to(self._copy.root).parts
        return "/".join([f"sftp://{address.place}", *filter(None, parts)])

    def warnings(self) -> list[str]:
        found = [*self._uploads.refusals.values(), self._uploads.recent_clash]
        return [*filter(None, [*found, self._waiting() if self.problem else None])]

    def close(self) -> None:
        self._link.close()

    async def refresh(
        self, path: Path, *patterns: str, names_only: bool = False, seconds: float | None = None
    ) -> bool:
        async def download() -> bool:
            if not self._has_resumed:  # What a cut or a kill left unsent.
                self._has_resumed = True
                await self._uploads.wake()
            ways = [pattern.split("/") for pattern in patterns] or [[]]
            with contextlib.suppress(LinkError):
                await asyncio.gather(*(self._downloads.walk(path, way, names_only) for way in ways))
                return True
            return False

        if not self._has(path):
            return True
        job = asyncio.wrap_future(self._link.start(download()))
        await asyncio.wait([job], timeout=seconds)
        return job.done() and not job.cancelled() and job.result()

    def check_fetched(self, path: Path) -> None:
        failures = (self._downloads.failures.get(part) for part in (path, *path.parents))
        if (reason := next(filter(None, failures), None)) and not self._copy.is_unsent(path):
            raise OSError(errno.EIO, reason)

    def write(self, path: Path, data: bytes) -> None:
        if not self._has(path):
            return super().write(path, data)
        self._copy.change(path, data)
        self._link.start(self._uploads.wake())
        return None

    def append(self, path: Path, text: str, most_bytes: int) -> None:
        """Pterodactyl cannot append, so the file that is sent each time is kept short."""
        lines, older = read_bytes(path) or b"", older_log(path)
        if len(lines) > _SHORT_LOG_BYTES:
            self.write(older, ((read_bytes(older) or b"") + lines)[-most_bytes:])
            lines = b""
        self.write(path, lines + text.encode())

    def delete(self, path: Path) -> None:
        if self._has(path):
            for file in [p for p in path.rglob("*") if p.is_file()] if path.is_dir() else [path]:
                self._copy.change(file, None)
        super().delete(path)
        self._link.start(self._uploads.wake())

    async def finish_sending(self, path: Path | None = None, seconds: float = 60) -> None:
        if path and not self._has(path):
            return
        deadline, now = time.monotonic() + seconds, time.time()
        while left := self._copy.unsent(path, before=now):
            if all(file in self._uploads.refusals for file in left):
                raise BridgeError(self._uploads.refusals.get(left[0]))
            if self.problem or time.monotonic() > deadline:
                both = f"{self.problem or ''} {self._waiting()}".strip()
                raise LinkError(both)
            await asyncio.sleep(_LOOK_SECONDS)

    def open(self, path: Path) -> BinaryIO:
        """No log is kept in the copy: what a player erases must not live on there."""
        file = _Reader(self._link, self._copy.name_of(path))
        if path.suffix != ".gz":
            return cast(BinaryIO, file)
        with file, self._unpacking:  # It can be read only from its start, and is, more than once.
            if self._archive[0] != (key := (path, file.stamp)):
                self._archive = key, bytearray()
            data = self._archive[1]
            while file.seek(len(data)) < MAX_DOWNLOAD_BYTES and (block := file.read(BLOCK_BYTES)):
                data += block
            return io.BytesIO(data)

    def names(self, folder: Path) -> list[str]:
        async def listing() -> dict[str, Entry]:
            return await (await self._link.session()).listing(self._copy.name_of(folder))

        return [*self._link.run(listing())]

    def stamp(self, path: Path) -> Stamp:
        async def stat() -> Entry | None:
            return await (await self._link.session()).stat(self._copy.name_of(path))

        if not (entry := self._link.run(stat())):
            path.unlink(missing_ok=True)
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        if not (own := self._copy.stamp(path)) or own.changed != entry.stamp.changed:
            make_folder(path.parent)
            path.touch()
            os.utime(path, (0, entry.stamp.changed))
        return entry.stamp

    def route(self, host: str, port: int) -> tuple[str, int]:
        async def tunnel() -> int:
            return await (await self._link.session()).tunnel(host, port)

        if self._link.login.rcon_in_clear:
            return host, port
        return "127.0.0.1", self._link.run(tunnel())

    def _has(self, path: Path) -> bool:
        return path.is_relative_to(self._copy.root)

    def _waiting(self) -> str:
        count = len(self._copy.unsent())
        waiting = ngettext(
            "{count} changed file is kept here, and is sent when the server can be reached.",
            "{count} changed files are kept here, and are sent when the server can be reached.",
            count,
        )
        return waiting if count else ""


class _Reader:
    """The file as far as it went when it was opened. It is no `io` class, which the garbage
    collector would close from inside any code, even the link's own."""

    def __init__(self, link: Link, name: str) -> None:
        self._link, self._offset = link, 0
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
