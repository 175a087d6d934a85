"""Opens an SSH connection and logs in, or explains why that failed."""

import asyncio
import contextlib
import re
import socket
from collections.abc import Iterator

import asyncssh
from asyncssh import SFTPClient, SSHClientConnection, SSHKey

from bridge.common.errors import LinkError, LoginError
from bridge.common.files import cause
from bridge.common.i18n import _
from bridge.config.keynames import key_variable
from bridge.remote.login import Address, Login
from bridge.text.spans import shorten

_CONNECT_SECONDS = 15
_KEEPALIVE_SECONDS = 5
_NO_COMMON_ALGORITHM = re.compile(
    r"No matching (?P<kind>.{1,40}) algorithm found, sent \S+ and received (?P<offered>\S+)"
)


class _ConnectionWatcher(asyncssh.SSHClient):
    """Records that the port was reached, after which a failure is not the network's."""

    has_connected = False

    def connection_made(self, conn: SSHClientConnection) -> None:
        self.has_connected = True


async def fetch_host_key(address: Address) -> SSHKey:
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
        if watcher.has_connected:
            raise _handshake_error(address, error) from None
        raise unreachable_error(address, error) from None
    if not key:
        raise LoginError(
            "{place} did not identify itself with a host key. Check the SFTP address in your "
            "panel.",
            place=address.place,
        )
    return key


async def open_sftp(login: Login) -> tuple[SSHClientConnection, SFTPClient]:
    """Check the host's key, log in, and start SFTP. Raises LinkError."""
    address = login.address
    password = login.secret().reveal() or None
    variable = key_variable(login.password)
    if variable and not password:
        raise LoginError(
            "The SFTP password should be in the environment variable {name}, but that variable is "
            "not set. Set it, and start the bridge again.",
            name=variable,
        )
    try:
        host_key = asyncssh.import_public_key(login.host_key)
        keys = [asyncssh.read_private_key(login.ssh_key, password)] if login.ssh_key else None
    except (OSError, ValueError) as error:
        raise LoginError(
            "Cannot use the SSH keys: {reason}. Run dbwapi init --remote again. With --ssh-key, "
            "give your private key, which is the file whose name does not end in .pub.",
            reason=str(error).rstrip("."),
        ) from None
    with _as_link_errors(address), contextlib.ExitStack() as on_failure:
        async with asyncio.timeout(_CONNECT_SECONDS):
            connection = await asyncssh.connect(
                address.host,
                address.port,
                username=address.user,
                password=None if keys else password,
                client_keys=keys,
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
    return connection, sftp


@contextlib.contextmanager
def _as_link_errors(address: Address) -> Iterator[None]:
    """Turn an error while connecting into a LinkError or LoginError that says what to do."""
    try:
        yield
    except asyncssh.HostKeyNotVerifiable:
        raise LoginError(
            "The host key of {place} has changed, so this may be a different computer. The bridge "
            "did not send your password. Ask your hosting company whether they changed the key. If "
            "they did, run dbwapi init --remote again.",
            place=address.place,
        ) from None
    except asyncssh.PermissionDenied:
        raise LoginError(
            "{place} refused the login. Check the user name and the password in your panel, and "
            "run dbwapi init --remote again.",
            place=address.place,
        ) from None
    except (asyncssh.KeyExchangeFailed, asyncssh.ProtocolNotSupported) as error:
        raise _handshake_error(address, error) from None
    except (asyncssh.Error, OSError) as error:
        raise unreachable_error(address, error) from None


def _handshake_error(address: Address, error: asyncssh.Error | OSError) -> LinkError:
    """Return the error for a port that answered, but did not complete the SSH handshake."""
    if not isinstance(error, asyncssh.KeyExchangeFailed):
        return LinkError(
            "The SSH handshake with {place} failed: {reason}. This may be the wrong port. Check "
            "that it is the SFTP port that your panel shows, and not the port for FTP or for the "
            "game.",
            place=address.place,
            reason=_reason(error),
        )
    if found := _NO_COMMON_ALGORITHM.search(error.reason):
        return LinkError(
            "The SSH handshake with {place} failed: it offers no {kind} algorithm that the bridge "
            "accepts, only {offered}. Send this message to your hosting company, and ask them to "
            "update their SFTP server. If its host key changes, run dbwapi init --remote again.",
            place=address.place,
            kind=found["kind"],
            offered=shorten(found["offered"], 200),
        )
    return LinkError(
        "The SSH handshake with {place} failed: {reason}. No password was sent. Send this message "
        "to your hosting company, and ask whether their SFTP server needs an update.",
        place=address.place,
        reason=_reason(error),
    )


def _reason(error: asyncssh.Error | OSError) -> str:
    """Return a short reason for a network or SSH error."""
    if isinstance(error, ConnectionRefusedError):
        return _("Connection refused")
    if isinstance(error, socket.gaierror):  # Windows says only "getaddrinfo failed".
        return _("that host name was not found")
    reason = error.reason if isinstance(error, asyncssh.Error) else cause(error)
    return shorten(reason, 200) or _("timed out")


def unreachable_error(address: Address, error: asyncssh.Error | OSError) -> LinkError:
    """Return the error for a host that cannot be reached."""
    return LinkError(
        "Cannot reach SFTP at {place}: {reason}. Check your internet connection, and that your "
        "panel is online and shows this SFTP address.",
        place=address.place,
        reason=_reason(error),
    )
