"""The server's folder over SFTP. Paths outside the copy are this machine's own."""

import asyncio
import contextlib
import errno
import io
import os
import time
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from bridge.common.errors import BridgeError, ConfigError, LinkError
from bridge.common.i18n import ngettext
from bridge.common.paths import Paths
from bridge.common.server_folder import RconPlace, ServerFolder, Stamp
from bridge.remote.copy import Copy
from bridge.remote.downloads import Downloads
from bridge.remote.link import Link
from bridge.remote.login import load_login
from bridge.remote.session import Entry, OpenFile
from bridge.remote.uploads import Uploads

_LOOK_SECONDS = 0.01
_DAY_SECONDS = 86_400


class SftpFolder(ServerFolder):
    is_remote = True
    poll_seconds = 1

    def __init__(self, paths: Paths) -> None:
        if not paths.log.is_relative_to(paths.server):
            raise ConfigError("--log is for a server on this machine. Leave it out.")
        self._link = Link(partial(load_login, paths))
        self._copy = Copy(paths)
        self._downloads = Downloads(self._link, self._copy, paths)
        self._uploads = Uploads(self._link, self._copy)
        self._has_resumed = False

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
        found = [*self._uploads.refusals.values(), self._uploads.last_clash]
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

    def write(self, path: Path, data: bytes) -> None:
        if not self._has(path):
            return super().write(path, data)
        self._copy.change(path, data)
        self._link.start(self._uploads.wake())
        return None

    def delete(self, path: Path) -> None:
        if self._has(path):
            for file in [p for p in path.rglob("*") if p.is_file()] if path.is_dir() else [path]:
                self._copy.change(file, None)
        super().delete(path)
        self._link.start(self._uploads.wake())

    async def finish_sending(self, path: Path | None = None, seconds: float = 60) -> None:
        if path and not self._has(path):
            return
        deadline = time.monotonic() + seconds
        while left := [path] * self._copy.is_unsent(path) if path else self._copy.unsent():
            if all(file in self._uploads.refusals for file in left):
                raise BridgeError(self._uploads.refusals.get(left[0]))
            if self.problem or time.monotonic() > deadline:
                both = f"{self.problem or ''} {self._waiting()}".strip()
                raise LinkError(both)
            await asyncio.sleep(_LOOK_SECONDS)

    def open(self, path: Path) -> BinaryIO:
        return cast(BinaryIO, _Reader(self._link, self._copy.name_of(path)))

    def fetch(self, path: Path) -> Path:
        self._link.run(self._downloads.walk(path, [], names_only=False))
        outdated = path.stat().st_mtime - _DAY_SECONDS
        for other in path.parent.glob(f"*{path.suffix}"):
            if other.stat().st_mtime < outdated:
                other.unlink()
        return path

    def names(self, folder: Path) -> list[str]:
        async def listing() -> dict[str, Entry]:
            return await (await self._link.session()).listing(self._copy.name_of(folder))

        return [*self._link.run(listing())]

    def stamp(self, path: Path) -> Stamp:
        async def stat() -> Entry | None:
            return await (await self._link.session()).stat(self._copy.name_of(path))

        if not (entry := self._link.run(stat())):
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        with contextlib.suppress(OSError):  # `status` says when the log was last written.
            if int(path.stat().st_mtime) != entry.stamp.changed:
                os.utime(path, (0, entry.stamp.changed + 0.5))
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


class _Reader(io.RawIOBase):
    """The file as far as it went when it was opened."""

    def __init__(self, link: Link, name: str) -> None:
        self._link, self._offset = link, 0
        self._file: OpenFile | None = None
        self._session = link.run(link.session())
        self._file = link.run(self._session.open(name))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        assert self._file, "it is open"
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: self._file.stamp.size}
        self._offset = starts[whence] + offset
        return self._offset

    def read(self, size: int = -1) -> bytes:
        assert self._file, "it is open"
        most = size if size >= 0 else self._file.stamp.size
        data = self._link.run(self._session.read(self._file, self._offset, most))
        self._offset += len(data)
        return data

    def close(self) -> None:
        async def release(file: OpenFile) -> None:
            self._session.release(file.handle)

        if self._file:
            self._link.start(release(self._file))
        self._file = None
