"""Reads and saves `aidbwapi_core-remote.json`, which has the server's address and login."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import unquote, urlsplit

import msgspec

from bridge.common.errors import InvalidError, LoginError
from bridge.common.files import save_config, write_atomic
from bridge.common.ownership import make_private
from bridge.common.paths import Paths
from bridge.common.secrets import Secret
from bridge.config.decoding import Strict, decode, read_bytes
from bridge.config.keynames import key_variable

PASSWORD_VARIABLE = "DBWAPI_SFTP_PASSWORD"
REFUSED_LOGIN_SECONDS = 300
"""Limit: How long the bridge waits before it tries an SFTP login that was refused. The login is
tried again. Until then the same error is shown, so that the host does not ban the bridge."""

# The user name runs to the last @ before the folder. Panels put signs in it that a URL would
# read otherwise: PufferPanel's is `admin@example.com#1a2b3c4d`.
_USER_IN_URL = re.compile(
    r"(?:(?P<scheme>[A-Za-z]+)://)?(?:(?P<user>[^/]*)@)?(?P<rest>.*)", re.DOTALL
)


class Address(NamedTuple):
    """The parts of an sftp:// URL."""

    user: str
    host: str
    port: int
    path: str
    """The path of the server's folder. It is empty for the folder that a login starts in."""

    @property
    def place(self) -> str:
        """The host and the port as one text, with an IPv6 host in brackets."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_address(url: str) -> Address:
    """Parse `sftp://user@host:port/folder`. The user name may be as typed, or percent-encoded."""
    found = _USER_IN_URL.match(url.strip())
    assert found, "each part of the pattern is optional"
    user = found["user"] or ""
    try:
        parts = urlsplit(f"{found['scheme'] or 'sftp'}://{found['rest']}")
        port = parts.port or 22
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        host = ""
    if not host or parts.scheme != "sftp" or parts.query or parts.fragment:
        raise InvalidError(
            "write the address as sftp://user@host:port/folder. The bridge needs SFTP, and cannot "
            "use FTP"
        )
    if ":" in user:
        raise InvalidError("leave the password out of the address. dbwapi init will ask you for it")
    if not user:
        raise InvalidError("put your SFTP user name in the address, as in sftp://user@host:port")
    path = unquote(parts.path)
    if f"{path}/".startswith("/~/"):  # The path is relative to the home folder.
        path = path[len("/~/") :]
    return Address(unquote(user), host, port, path)


class Login(Strict, frozen=True, omit_defaults=True):
    """The content of the login file: how to reach the server's SFTP and its RCON."""

    url: str
    """The SFTP address, from `--remote`."""
    host_key: str
    """The host's public key, saved at the first connection, even with `--yes`. The password is
    never sent to a host that shows another key."""
    password: str = ""
    """The SFTP password, or `env:NAME` to read it from an environment variable. `init` asks for
    it, unless `DBWAPI_SFTP_PASSWORD` is set."""
    ssh_key: str = ""
    """A private key file to log in with, from `--ssh-key`. `password` is then its passphrase."""
    rcon_in_clear: bool = False
    """Whether you agreed to unencrypted RCON, when `init` asked or with `--rcon-in-clear`. `--yes`
    alone does not agree to it."""
    rcon_host: str | None = None
    """The host of RCON if it is not the SFTP host, from `--rcon-host`."""
    rcon_port: Annotated[int, msgspec.Meta(ge=1, le=65_535)] | None = None
    """A port that is forwarded to `rcon.port`, from `--rcon-port`. If RCON does not answer on that
    port, `init` changes `rcon.port` instead."""

    def __post_init__(self) -> None:
        read_address(self.url)
        self.secret()  # So that it is scrubbed from now on.

    @property
    def address(self) -> Address:
        return read_address(self.url)

    def secret(self) -> Secret:
        """Return the password, from the environment if it is given as `env:NAME`."""
        variable = key_variable(self.password)
        return Secret(os.environ.get(variable, "") if variable else self.password)


def load_login(paths: Paths) -> Login:
    """Make the login file private, and read it. Raises ConfigError."""
    make_private(paths.remote)
    return decode(paths.remote, read_bytes(paths.remote) or b"", Login)


def save_login(paths: Paths, login: Login) -> None:
    """Write the login file, and forget any earlier refusal so that the login is tried at once."""
    save_config(paths.remote, msgspec.json.format(msgspec.json.encode(login)) + b"\n", private=True)
    _refusal_file(paths).unlink(missing_ok=True)


@contextlib.contextmanager
def avoid_repeating_refused_login(paths: Paths, login: Login) -> Iterator[None]:
    """Raise LoginError at once if this login was refused lately, and record any new refusal.

    Hosts ban an address that keeps trying a wrong password, as a service that restarts would.
    """
    file = _refusal_file(paths)
    tried = repr((login, login.secret().reveal()))
    fingerprint = hashlib.sha256(tried.encode()).hexdigest()
    with contextlib.suppress(OSError):
        refused, _newline, why = file.read_text("utf-8", "replace").partition("\n")
        if (
            refused == fingerprint
            and abs(time.time() - file.stat().st_mtime) < REFUSED_LOGIN_SECONDS
        ):
            raise LoginError(why)
    try:
        yield
    except LoginError as error:
        with contextlib.suppress(OSError):
            write_atomic(file, f"{fingerprint}\n{error}".encode(), private=True)
        raise


def _refusal_file(paths: Paths) -> Path:
    """Return the file that holds the fingerprint of the last refused login, and the reason."""
    return paths.private / "login-refused"
