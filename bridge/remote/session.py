"""One SSH connection. A fault of a file is an OSError, and one of the line a LinkError."""

import asyncio
import contextlib
import errno
import posixpath
import re
import stat
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple, Self

import asyncssh
from asyncssh import SFTPAttrs, SFTPClient, SFTPClientFile, SSHClientConnection, SSHKey

from bridge.common.errors import LinkError, LoginError
from bridge.common.files import cause
from bridge.common.i18n import _
from bridge.common.server_folder import Stamp
from bridge.config.keynames import key_variable
from bridge.remote.login import Address, Login
from bridge.text.spans import shorten

SFTP_TIMEOUT_SECONDS = 30

_CONNECT_SECONDS, _KEEPALIVE_SECONDS = 15, 5
_SLOWEST_BYTES_A_SECOND = 20_000
_REQUESTS_AT_ONCE = 32
_PLAIN_NAME = re.compile(r"[^./\\:\x00][^/\\:\x00]*")  # No other may name a file in the copy.
_NO_COMMON_ALGORITHM = re.compile(
    r"No matching (?P<kind>.{1,40}) algorithm found, sent \S+ and received (?P<offered>\S+)"
)
_MISSING = asyncssh.SFTPNoSuchFile, asyncssh.SFTPNoSuchPath, asyncssh.SFTPNotADirectory
_NOT_ALLOWED = asyncssh.SFTPPermissionDenied, asyncssh.SFTPOpUnsupported, asyncssh.SFTPFailure
_CUT = asyncssh.SFTPNoConnection, asyncssh.SFTPConnectionLost


class Entry(NamedTuple):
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
    handle: SFTPClientFile
    stamp: Stamp


class _ConnectionWatcher(asyncssh.SSHClient):
    """Notes that the port was reached, after which a failure is not the network's."""

    has_connected = False

    def connection_made(self, conn: SSHClientConnection) -> None:
        self.has_connected = True


async def host_key_of(address: Address) -> SSHKey:
    """Fetch the host's key, with a handshake alone. Nothing of the login is sent."""
    watcher = _ConnectionWatcher()
    options = asyncssh.SSHClientConnectionOptions(
        client_factory=lambda: watcher, client_keys=None, config=None
    )
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            key = await asyncssh.get_server_host_key(
                address.host, address.port, config=None, options=options
            )
    except (asyncssh.Error, OSError) as error:
        explain = _handshake_failed if watcher.has_connected else _unreachable
        raise explain(address, error) from None
    if not key:
        raise LoginError("{place} shows no host key. Check the address.", place=address.place)
    return key


class Session:
    """A file's name is relative to the server's folder."""

    def __init__(self, connection: SSHClientConnection, sftp: SFTPClient, address: Address) -> None:
        self._connection, self._sftp, self._address = connection, sftp, address
        self._turn = asyncio.Semaphore(_REQUESTS_AT_ONCE)
        self._tunnels: dict[tuple[str, int], int] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._can_replace = True

    @classmethod
    async def connect(cls, login: Login) -> Self:
        address, password = login.address, login.secret().reveal() or None
        if not password and (variable := key_variable(login.password)):
            raise LoginError("The SFTP password's variable, {name}, is not set.", name=variable)
        try:
            host_key = asyncssh.import_public_key(login.host_key)
            own = [asyncssh.read_private_key(login.ssh_key, password)] if login.ssh_key else None
        except (OSError, ValueError) as error:
            raise LoginError(
                "Cannot use the SSH keys: {reason}. Run dbwapi init --remote again. An --ssh-key "
                "is the file with no .pub.",
                reason=str(error).rstrip("."),
            ) from None
        with _explaining(address), contextlib.ExitStack() as on_failure:
            async with asyncio.timeout(_CONNECT_SECONDS):
                connection = await asyncssh.connect(
                    address.host,
                    address.port,
                    username=address.user,
                    password=None if own else password,
                    client_keys=own,
                    known_hosts=([host_key], [], []),
                    agent_path=None,
                    config=None,
                    gss_host=None,
                    x509_trusted_certs=None,
                    keepalive_interval=_KEEPALIVE_SECONDS,
                    keepalive_count_max=2,
                )
                on_failure.callback(connection.abort)
                sftp = await connection.start_sftp_client(path_errors="replace")
            on_failure.pop_all()
        return cls(connection, sftp, address)

    @property
    def is_closed(self) -> bool:
        return self._connection.is_closed()

    def close(self) -> None:
        self._connection.abort()

    async def stat(self, name: str) -> Entry | None:
        with contextlib.suppress(FileNotFoundError):
            async with self._asking():
                return _entry(await self._sftp.stat(self._path(name)))
        return None

    async def listing(self, name: str) -> dict[str, Entry]:
        """Hidden files are left out."""
        # Pterodactyl gives a missing folder the error that it gives any failure.
        if not ((entry := await self.stat(name)) and entry.is_folder):
            return {}
        async with self._asking(size=2**20):
            found = await self._sftp.readdir(self._path(name))
        entries = {str(one.filename): _entry(one.attrs) for one in found}
        return {own: entry for own, entry in entries.items() if _PLAIN_NAME.fullmatch(own)}

    async def open(self, name: str) -> OpenFile:
        async def handle() -> SFTPClientFile:
            async with self._asking():
                return await self._sftp.open(self._path(name), "rb")

        # Together, to save a round trip. With the size known, no read has to find the end.
        file, entry = await asyncio.gather(handle(), self.stat(name))
        if not entry:
            self.release(file)
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        return OpenFile(file, entry.stamp)

    async def read(self, file: OpenFile, offset: int, most: int) -> bytes:
        if (size := min(most, file.stamp.size - offset)) <= 0:
            return b""
        async with self._asking(size):
            data: bytes = await file.handle.read(size, offset)
        return data

    def release(self, handle: SFTPClientFile) -> None:
        """Close it, without waiting for the server to say so."""

        async def close() -> None:
            with contextlib.suppress(OSError, LinkError):
                async with self._asking():
                    await handle.close()

        self._closing.add(task := asyncio.create_task(close()))
        task.add_done_callback(self._closing.remove)

    async def read_all(self, name: str, most: int) -> tuple[bytes, Stamp]:
        file = await self.open(name)
        try:
            return await self.read(file, 0, most), file.stamp
        finally:
            self.release(file.handle)

    async def write(self, name: str, data: bytes, like: Entry | None) -> None:
        path, mode = self._path(name), stat.S_IMODE(like.mode) if like and like.mode else None
        async with self._asking(len(data)):
            if not like and not await self._sftp.isdir(folder := posixpath.dirname(path)):
                await self._sftp.makedirs(folder, exist_ok=True)
            async with self._sftp.open(path, "wb", SFTPAttrs(permissions=mode)) as file:
                await file.write(data)
                with contextlib.suppress(asyncssh.SFTPOpUnsupported):
                    await file.fsync()
                if like and self._address.user == "root":  # Else the server might be shut out.
                    with contextlib.suppress(*_NOT_ALLOWED):
                        await file.setstat(SFTPAttrs(uid=like.owner[0], gid=like.owner[1]))

    async def rename(self, name: str, new_name: str) -> None:
        """The new name must be free."""
        async with self._asking():
            await self._sftp.rename(self._path(name), self._path(new_name))

    async def try_to_replace(self, name: str, new_name: str) -> bool:
        """Pterodactyl says that it can do this in one step, and then refuses."""
        try:
            if self._can_replace:
                async with self._asking():
                    await self._sftp.posix_rename(self._path(name), self._path(new_name))
        except OSError:
            self._can_replace = False
        return self._can_replace

    async def remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            async with self._asking():
                await self._sftp.remove(self._path(name))

    async def remove_if_empty(self, name: str) -> None:
        """It is looked into first, since Pterodactyl would delete all that is in it."""
        with contextlib.suppress(OSError):
            async with self._asking():
                if {*await self._sftp.listdir(self._path(name))} <= {".", ".."}:
                    await self._sftp.rmdir(self._path(name))

    async def allows_tunnel(self, host: str, port: int) -> bool:
        """Nothing is sent to the port, and nothing need listen there yet."""
        async with self._asking():
            try:
                (await self._connection.open_connection(host, port))[1].close()
            except asyncssh.ChannelOpenError as error:
                if self.is_closed:
                    raise
                return error.code == asyncssh.OPEN_CONNECT_FAILED
        return True

    async def tunnel(self, host: str, port: int) -> int:
        """Return a port on this machine's loopback that leads there."""
        if (host, port) not in self._tunnels:
            async with self._asking():
                listener = await self._connection.forward_local_port("127.0.0.1", 0, host, port)
            self._tunnels[host, port] = listener.get_port()
        return self._tunnels[host, port]

    def _path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._address.path, name))

    @contextlib.asynccontextmanager
    async def _asking(self, size: int = 0) -> AsyncIterator[None]:
        seconds = SFTP_TIMEOUT_SECONDS + size / _SLOWEST_BYTES_A_SECOND
        try:
            async with self._turn, asyncio.timeout(seconds):
                yield
        except _MISSING:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory") from None
        except asyncssh.SFTPPermissionDenied:
            raise PermissionError(errno.EACCES, "Permission denied") from None
        except (asyncssh.Error, OSError) as error:
            if isinstance(error, asyncssh.SFTPError) and not isinstance(error, _CUT):
                raise OSError(errno.EIO, shorten(error.reason, 200)) from None
            self.close()
            raise _unreachable(self._address, error) from None


def _entry(attributes: SFTPAttrs) -> Entry:
    stamp = Stamp(attributes.size or 0, attributes.mtime or 0)
    return Entry(stamp, attributes.permissions or 0, (attributes.uid, attributes.gid))


@contextlib.contextmanager
def _explaining(address: Address) -> Iterator[None]:
    try:
        yield
    except asyncssh.HostKeyNotVerifiable:
        raise LoginError(
            "{place} has another host key than before, so no password was sent. If your host says "
            "that it has changed, run dbwapi init --remote again.",
            place=address.place,
        ) from None
    except asyncssh.PermissionDenied:
        raise LoginError(
            "{place} refused the login. Check the user name and the password in your panel, and "
            "run dbwapi init --remote again.",
            place=address.place,
        ) from None
    except (asyncssh.KeyExchangeFailed, asyncssh.ProtocolNotSupported) as error:
        raise _handshake_failed(address, error) from None
    except (asyncssh.Error, OSError) as error:
        raise _unreachable(address, error) from None


def _handshake_failed(address: Address, error: asyncssh.Error | OSError) -> LinkError:
    if not isinstance(error, asyncssh.KeyExchangeFailed):
        return LinkError(
            "The SSH handshake with {place} failed: {reason}. Something answers there, but it may "
            "not be SFTP. Check that this is the panel's SFTP port, and not FTP's or the game's.",
            place=address.place,
            reason=_reason(error),
        )
    if found := _NO_COMMON_ALGORITHM.search(error.reason):
        return LinkError(
            "The SSH handshake with {place} failed: it offers no {kind} algorithm that the bridge "
            "accepts, only {offered}. Ask your host to update its SFTP server. If it has a new "
            "host key, run dbwapi init --remote again.",
            place=address.place,
            kind=found["kind"],
            offered=shorten(found["offered"], 200),
        )
    return LinkError(
        "The SSH handshake with {place} failed: {reason}. No password was sent. Ask your host "
        "which algorithms its SFTP server offers, and to update it if they are old.",
        place=address.place,
        reason=_reason(error),
    )


def _reason(error: asyncssh.Error | OSError) -> str:
    reason = error.reason if isinstance(error, asyncssh.Error) else cause(error)
    reason = _("Connection refused") if isinstance(error, ConnectionRefusedError) else reason
    return shorten(reason, 200) or _("timed out")


def _unreachable(address: Address, error: asyncssh.Error | OSError) -> LinkError:
    return LinkError(
        "Cannot reach SFTP at {place}: {reason}. Check the network, and that your host is up.",
        place=address.place,
        reason=_reason(error),
    )
