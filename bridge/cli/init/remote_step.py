"""The step of `dbwapi init --remote` that sets up the host key, the login and the tunnel."""

import asyncio
import contextlib
import os
import shutil
from pathlib import Path

import javaproperties
from asyncssh import SSHKey
from msgspec.structs import replace

from bridge.cli.prompts import ask, confirm, done, heading, remark, say, warn
from bridge.common.errors import BridgeError, ConfigError, InvalidError, LoginError
from bridge.common.files import cannot_read
from bridge.common.i18n import N_, _
from bridge.common.paths import Paths
from bridge.config.decoding import MAX_CONFIG_BYTES
from bridge.minecraft.properties import USUAL_RCON_PORT, Overrides, as_port
from bridge.remote.copy import Copy
from bridge.remote.handshake import fetch_host_key
from bridge.remote.login import (
    PASSWORD_VARIABLE,
    Login,
    load_login,
    read_address,
    save_login,
)
from bridge.remote.replacement import backup_name
from bridge.remote.session import Session
from bridge.terminal.control_client import ask_daemon

_MORE_TRIES = 2


class RemoteStep:
    """Sets up the SFTP login to a remote server. It saves all of the login or nothing."""

    def __init__(self, paths: Paths, url: str, *, yes: bool) -> None:
        """Check the address and the folder, and load any earlier login."""
        if (paths.root / "server.properties").exists():
            raise ConfigError(
                "{folder} already contains a server. Use --remote in a new, empty folder.",
                folder=paths.root,
            )
        try:
            self._address = read_address(url)
        except InvalidError as error:
            raise ConfigError("Nothing was changed: {problem}.", problem=error) from None
        self._paths = paths
        self._url = url.strip()
        self._yes = yes
        self._previous_login: Login | None = None
        """The earlier login to this same server. What it agreed to is not asked again."""
        self._known_key = ""
        self._is_move = False
        """True if this folder was set up for another server before."""
        with contextlib.suppress(ConfigError):
            before = load_login(paths)
            self._is_move = before.address != self._address
            self._previous_login = None if self._is_move else before
            self._known_key = before.host_key if before.address.place == self._address.place else ""
        if self._is_move and (ask_daemon(paths, {"words": ["version"]}) or Copy(paths).unsent()):
            raise BridgeError(
                "This folder is still in use for another server. Run dbwapi db save, and stop the "
                "bridge. If that server no longer exists, delete {folder}.",
                folder=Copy(paths).records,
            )

    def run(self, overrides: Overrides, ssh_key: str | None, *, in_clear: bool) -> None:
        """Confirm the host key, log in, test the tunnel for RCON, and save the login."""
        heading("SFTP (the connection that the bridge uses to read the server's files)")
        host_key = self._confirm_host_key(asyncio.run(fetch_host_key(self._address)))
        login = replace(
            self._previous_login or Login(self._url, ""), url=self._url, host_key=host_key
        )
        if ssh_key:
            login = replace(login, ssh_key=str(Path(ssh_key).expanduser().absolute()), password="")
        elif os.environ.get(PASSWORD_VARIABLE) or not Path(login.ssh_key).is_file():
            login = replace(login, ssh_key="")
        login = replace(login, rcon_host=overrides.rcon_host or login.rcon_host)
        login, has_tunnel = self._log_in(login, overrides.rcon_port or login.rcon_port)
        if has_tunnel and not in_clear:
            done("RCON will go through an SSH tunnel.")
        else:
            self._confirm_no_tunnel(is_agreed=in_clear)
        login = replace(login, rcon_in_clear=in_clear or not has_tunnel)
        if self._is_move:
            shutil.rmtree(self._paths.server, ignore_errors=True)
        save_login(self._paths, login)
        done(
            "Saved the login in {path}. Only your account can read that file.",
            path=self._paths.remote,
        )

    def _log_in(self, login: Login, rcon_port: int | None) -> tuple[Login, bool]:
        """Return a working login and whether the host allows a tunnel, asking for the password."""
        login = replace(
            login, password=os.environ.get(PASSWORD_VARIABLE, "").strip() or login.password
        )
        if not (login.password or login.ssh_key):
            login = self._with_typed_password(login)
        retries = 0 if self._yes else _MORE_TRIES
        for _try in range(retries):
            try:
                return login, asyncio.run(_check_server(login, rcon_port))
            except LoginError as error:
                warn(
                    str(error)
                    if login.ssh_key
                    else _("The server refused that user name or password. Try again.")
                )
            login = self._with_typed_password(login)
        return login, asyncio.run(_check_server(login, rcon_port))

    def _confirm_host_key(self, key: SSHKey) -> str:
        """Return the host key as text, if it is known or the admin trusts it. Otherwise raise."""
        text = key.export_public_key().decode().strip()
        place = self._address.place
        if self._known_key == text:
            return text
        say("The host key of {place} is {key}", place=place, key=key.get_fingerprint())
        if self._known_key:
            warn(
                "This host key is different from the saved one. Someone may be pretending to be "
                "your server. Ask your hosting company whether the key has changed."
            )
            is_trusted = not self._yes and confirm(_("Trust this host key?"), default=False)
        else:
            remark(
                "A host key identifies the server, and the bridge will accept only this key from "
                "now on. Your hosting company can confirm that the key is theirs."
            )
            is_trusted = self._yes or confirm(_("Trust this host key?"), default=True)
        if not is_trusted:
            message = N_(
                "Nothing was changed. To trust the new host key, run this command again without "
                "--yes."
            )
            raise BridgeError(message if self._yes else _("Nothing was changed."))
        return text

    def _with_typed_password(self, login: Login) -> Login:
        """Ask for the password, or the SSH key's passphrase, and return the login with it."""
        if self._yes:
            raise ConfigError(
                "With --yes, put the password in the environment variable {name}.",
                name=PASSWORD_VARIABLE,
            )
        if login.ssh_key:
            question = _("The SSH key's passphrase (hidden as you type)")
        else:
            question = _("SFTP password, usually your panel password (hidden as you type)")
        return replace(login, password=ask(question, is_secret=True))

    def _confirm_no_tunnel(self, *, is_agreed: bool) -> None:
        """Warn that RCON will be unencrypted, and raise BridgeError unless the admin agrees."""
        if self._previous_login and self._previous_login.rcon_in_clear:
            return
        warn(
            "Without an SSH tunnel, RCON and its password are not encrypted. Anyone who can watch "
            "the connection can read every answer, and run any command on your server."
        )
        if not is_agreed and not self._yes:
            is_agreed = confirm(_("Use RCON without encryption?"), default=False)
        if not is_agreed:
            raise BridgeError(
                "This host does not allow an SSH tunnel, so nothing was changed. To use RCON "
                "without encryption, add --rcon-in-clear."
            )


async def _check_server(login: Login, rcon_port: int | None) -> bool:
    """Log in, check that a server is there, and return whether the host allows a tunnel."""
    with contextlib.closing(await Session.connect(login)) as session:
        try:
            name = "server.properties"
            # An interrupted upload may have left the file under its backup name.
            is_in_place = await session.stat(name)
            data, _stamp = await session.read_all(
                name if is_in_place else backup_name(name), MAX_CONFIG_BYTES
            )
        except FileNotFoundError:
            raise ConfigError(
                "The login works, but that folder has no server.properties. A new server must be "
                "started once first. For a panel, put nothing after the port in the SFTP address. "
                "For other hosts, add the server's folder after the port."
            ) from None
        except OSError as error:
            raise BridgeError(cannot_read("server.properties", error)) from None
        properties: dict[str, str] = {}
        with contextlib.suppress(ValueError):  # The next step says what is wrong with it.
            properties = javaproperties.loads(data)
        port = rcon_port or as_port(properties.get("rcon.port", "").strip()) or USUAL_RCON_PORT
        return await session.allows_tunnel(login.rcon_host or "127.0.0.1", port)
