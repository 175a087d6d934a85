"""Works on the server's files over one SSH connection.

A problem with a file raises OSError, and a problem with the connection raises LinkError.
"""

import asyncio
import contextlib
import errno
import posixpath
import re
import stat
from collections.abc import AsyncIterator
from typing import NamedTuple, Self

import asyncssh
from asyncssh import SFTPAttrs, SFTPClient, SFTPClientFile, SSHClientConnection

from bridge.common.errors import LinkError
from bridge.common.server_folder import Stamp
from bridge.remote.handshake import open_sftp, unreachable_error
from bridge.remote.login import Address, Login
from bridge.text.spans import shorten

SFTP_TIMEOUT_SECONDS = 30
"""Limit: The time that the host has to reply to an SFTP request, with extra time for a large file.
The bridge reconnects."""

_SLOWEST_BYTES_A_SECOND = 20_000
_REQUESTS_AT_ONCE = 32
_PLAIN_NAME = re.compile(r"[^./\\:\x00][^/\\:\x00]*")  # Only such names go into the copy.
_MISSING = asyncssh.SFTPNoSuchFile, asyncssh.SFTPNoSuchPath, asyncssh.SFTPNotADirectory
_NOT_ALLOWED = asyncssh.SFTPPermissionDenied, asyncssh.SFTPOpUnsupported, asyncssh.SFTPFailure
_DISCONNECTED = asyncssh.SFTPNoConnection, asyncssh.SFTPConnectionLost


class Entry(NamedTuple):
    """The size, time, mode and owner of a file or a folder on the server."""

    stamp: Stamp
    mode: int
    owner: tuple[int | None, int | None]

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


class OpenFile(NamedTuple):
    """A handle to a server's file, and the stamp that the file had when it was opened."""

    handle: SFTPClientFile
    stamp: Stamp


class Session:
    """The files and tunnels of one connection. Names are relative to the server's folder."""

    def __init__(self, connection: SSHClientConnection, sftp: SFTPClient, address: Address) -> None:
        self._connection = connection
        self._sftp = sftp
        self._address = address
        self._slots = asyncio.Semaphore(_REQUESTS_AT_ONCE)
        self._tunnels: dict[tuple[str, int], int] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._can_replace = True

    @classmethod
    async def connect(cls, login: Login) -> Self:
        """Log in, and return the new session. Raises LinkError."""
        connection, sftp = await open_sftp(login)
        return cls(connection, sftp, login.address)

    @property
    def is_closed(self) -> bool:
        return self._connection.is_closed()

    def close(self) -> None:
        self._connection.abort()

    async def stat(self, name: str) -> Entry | None:
        """Return a file's or a folder's entry, or None if it does not exist."""
        with contextlib.suppress(FileNotFoundError):
            async with self._request():
                return _to_entry(await self._sftp.stat(self._path(name)))
        return None

    async def listing(self, name: str) -> dict[str, Entry]:
        """Return a folder's entries by name, except hidden ones. A missing folder is empty."""
        # Pterodactyl gives a missing folder the error that it gives any failure.
        folder = await self.stat(name)
        if not (folder and folder.is_folder):
            return {}
        async with self._request(size=2**20):
            found = await self._sftp.readdir(self._path(name))
        entries = {str(one.filename): _to_entry(one.attrs) for one in found}
        return {child: entry for child, entry in entries.items() if _PLAIN_NAME.fullmatch(child)}

    async def open(self, name: str) -> OpenFile:
        """Open a file for reading. Give its handle to `release` afterwards."""

        async def handle() -> SFTPClientFile:
            async with self._request():
                return await self._sftp.open(self._path(name), "rb")

        # Send both at once, to save a round trip. With the size known, no read has to find the end.
        file, entry = await asyncio.gather(handle(), self.stat(name))
        if not entry:
            self.release(file)
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        return OpenFile(file, entry.stamp)

    async def read(self, file: OpenFile, offset: int, max_bytes: int) -> bytes:
        """Read up to `max_bytes` from an offset, within the size that the file had when opened."""
        size = min(max_bytes, file.stamp.size - offset)
        if size <= 0:
            return b""
        async with self._request(size):
            data: bytes = await file.handle.read(size, offset)
        return data

    def release(self, handle: SFTPClientFile) -> None:
        """Close a file handle, without waiting for the server's reply."""

        async def close() -> None:
            with contextlib.suppress(OSError, LinkError):
                async with self._request():
                    await handle.close()

        task = asyncio.create_task(close())
        self._closing.add(task)
        task.add_done_callback(self._closing.remove)

    async def read_all(self, name: str, max_bytes: int) -> tuple[bytes, Stamp]:
        """Return a file's content, up to `max_bytes`, and its stamp."""
        file = await self.open(name)
        try:
            return await self.read(file, 0, max_bytes), file.stamp
        finally:
            self.release(file.handle)

    async def write(self, name: str, data: bytes, replaced: Entry | None) -> None:
        """Write a file with the mode, and for root the owner, of the file that it will replace."""
        path = self._path(name)
        folder = posixpath.dirname(path)
        mode = stat.S_IMODE(replaced.mode) if replaced and replaced.mode else None
        async with self._request(len(data)):
            if not replaced and not await self._sftp.isdir(folder):
                await self._sftp.makedirs(folder, exist_ok=True)
            async with self._sftp.open(path, "wb", SFTPAttrs(permissions=mode)) as file:
                await file.write(data)
                with contextlib.suppress(asyncssh.SFTPOpUnsupported):
                    await file.fsync()
                # The Minecraft server might not be able to open a file that root owns.
                if replaced and self._address.user == "root":
                    with contextlib.suppress(*_NOT_ALLOWED):
                        await file.setstat(SFTPAttrs(uid=replaced.owner[0], gid=replaced.owner[1]))

    async def rename(self, name: str, new_name: str) -> None:
        """Rename a file. The new name must not exist."""
        async with self._request():
            await self._sftp.rename(self._path(name), self._path(new_name))

    async def try_to_replace(self, name: str, new_name: str) -> bool:
        """Rename a file over another in one step, or return False if the server cannot.

        Pterodactyl says that it can, and then refuses.
        """
        try:
            if self._can_replace:
                async with self._request():
                    await self._sftp.posix_rename(self._path(name), self._path(new_name))
        except OSError:
            self._can_replace = False
        return self._can_replace

    async def remove(self, name: str) -> None:
        """Delete a file, if it exists."""
        with contextlib.suppress(FileNotFoundError):
            async with self._request():
                await self._sftp.remove(self._path(name))

    async def remove_if_empty(self, name: str) -> None:
        """Delete a folder if it is empty.

        The folder is listed first, since Pterodactyl would delete everything in it.
        """
        with contextlib.suppress(OSError):
            async with self._request():
                if {*await self._sftp.listdir(self._path(name))} <= {".", ".."}:
                    await self._sftp.rmdir(self._path(name))

    async def allows_tunnel(self, host: str, port: int) -> bool:
        """Return True if the host allows an SSH tunnel to this port.

        Nothing is sent to the port, and nothing need listen there yet.
        """
        async with self._request():
            try:
                _reader, writer = await self._connection.open_connection(host, port)
                writer.close()
            except asyncssh.ChannelOpenError as error:
                if self.is_closed:
                    raise
                return error.code == asyncssh.OPEN_CONNECT_FAILED
        return True

    async def tunnel(self, host: str, port: int) -> int:
        """Return a loopback port on this machine that is forwarded to the host and port."""
        if (host, port) not in self._tunnels:
            async with self._request():
                listener = await self._connection.forward_local_port("127.0.0.1", 0, host, port)
            self._tunnels[host, port] = listener.get_port()
        return self._tunnels[host, port]

    def _path(self, name: str) -> str:
        """Return the SFTP path of a name in the server's folder."""
        return posixpath.normpath(posixpath.join(self._address.path, name))

    @contextlib.asynccontextmanager
    async def _request(self, size: int = 0) -> AsyncIterator[None]:
        """Limit and time one request of `size` bytes, and turn asyncssh's errors into ours."""
        seconds = SFTP_TIMEOUT_SECONDS + size / _SLOWEST_BYTES_A_SECOND
        try:
            async with self._slots, asyncio.timeout(seconds):
                yield
        except _MISSING:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory") from None
        except asyncssh.SFTPPermissionDenied:
            raise PermissionError(errno.EACCES, "Permission denied") from None
        except (asyncssh.Error, OSError) as error:
            if isinstance(error, asyncssh.SFTPError) and not isinstance(error, _DISCONNECTED):
                raise OSError(errno.EIO, shorten(error.reason, 200)) from None
            self.close()
            raise unreachable_error(self._address, error) from None


def _to_entry(attributes: SFTPAttrs) -> Entry:
    stamp = Stamp(attributes.size or 0, attributes.mtime or 0)
    return Entry(stamp, attributes.permissions or 0, (attributes.uid, attributes.gid))
