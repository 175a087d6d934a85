"""`dbwapi init --remote`: the host key, the login, and the way to RCON. It saves all or nothing."""

import asyncio
import contextlib
import os
import shutil
from pathlib import Path

import javaproperties
from asyncssh import SSHKey
from msgspec.structs import replace

from bridge.cli.setup.prompts import ask, confirm, done, heading, remark, say, warn
from bridge.common.errors import BridgeError, ConfigError, InvalidError
from bridge.common.files import cannot_read
from bridge.common.i18n import _
from bridge.common.paths import Paths
from bridge.config.decoding import MAX_CONFIG_BYTES
from bridge.minecraft.properties import Overrides
from bridge.remote.copy import Copy
from bridge.remote.login import (
    PASSWORD_VARIABLE,
    Address,
    Login,
    load_login,
    read_address,
    save_login,
)
from bridge.remote.session import Session, host_key_of
from bridge.remote.uploads import spare_name
from bridge.terminal.control_client import ask_daemon

_USUAL_PORT = 25575


class RemoteStep:
    def __init__(self, paths: Paths, url: str, *, yes: bool) -> None:
        if (paths.root / "server.properties").exists():
            raise ConfigError(
                "{folder} is a server's own folder. Use --remote in a new, empty one.",
                folder=paths.root,
            )
        try:
            self._address = read_address(url)
        except InvalidError as error:
            raise ConfigError("Nothing was changed: {problem}.", problem=error) from None
        self._paths, self._url, self._yes = paths, url.strip(), yes
        self._before: Login | None = None
        """What was agreed to for this server, and need not be again."""
        self._known_key, self._is_move = "", False
        with contextlib.suppress(ConfigError):
            before = load_login(paths)
            self._is_move = before.address != self._address
            self._before = None if self._is_move else before
            self._known_key = before.host_key if before.address.place == self._address.place else ""
        if self._is_move and (ask_daemon(paths, {"words": ["version"]}) or Copy(paths).unsent()):
            raise BridgeError(
                "This folder is still at work for another server. Run dbwapi db save, and stop the "
                "bridge. If that server is gone, delete {folder}.",
                folder=Copy(paths).records,
            )

    def run(self, overrides: Overrides, ssh_key: str | None, *, in_clear: bool) -> None:
        heading("SFTP, through which the bridge reads the server's files")
        host_key = self._trust(asyncio.run(host_key_of(self._address)))
        own_key = str(Path(ssh_key).expanduser().absolute()) if ssh_key else ""
        login = Login(self._url, host_key, self._password(has_key=bool(own_key)), own_key)
        if before := self._before:
            login = replace(login, rcon_host=before.rcon_host, rcon_port=before.rcon_port)
        login = replace(
            login,
            rcon_host=overrides.rcon_host or login.rcon_host,
            rcon_port=overrides.rcon_port or login.rcon_port,
        )
        properties, has_tunnel = asyncio.run(_look(login))
        if has_tunnel and not in_clear:
            done("RCON will go through an SSH tunnel.")
        else:
            self._agree_to_clear(is_agreed=in_clear)
            login = replace(login, rcon_in_clear=True)
            if not (login.rcon_port or self._yes or properties.get("enable-rcon") == "true"):
                login = replace(login, rcon_port=_ask_for_port())
        if self._is_move:
            shutil.rmtree(self._paths.server, ignore_errors=True)
        save_login(self._paths, login)
        done("Saved the login in {path}, for your account alone.", path=self._paths.remote)

    def _trust(self, key: SSHKey) -> str:
        text, place = key.export_public_key().decode().strip(), self._address.place
        if self._known_key == text:
            return text
        say("The host key of {place} is {key}", place=place, key=key.get_fingerprint())
        if self._known_key:
            warn("That is another key than before. Someone may be posing as your host: ask them.")
            is_trusted = not self._yes and confirm(_("Trust it?"), default=False)
        else:
            remark("From now on, no other key is taken. Your host can tell you if it is theirs.")
            is_trusted = self._yes or confirm(_("Trust it?"), default=True)
        if not is_trusted:
            raise BridgeError("Nothing was changed. To trust that key, run this with no --yes.")
        return text

    def _password(self, *, has_key: bool) -> str:
        if password := os.environ.get(PASSWORD_VARIABLE, "").strip():
            return password
        if self._yes and not has_key:
            raise ConfigError("With --yes, put the password in {name}.", name=PASSWORD_VARIABLE)
        if has_key:
            return "" if self._yes else ask(_("Its passphrase, if any"), "", is_secret=True)
        return ask(_("The panel's password (not shown)"), is_secret=True)

    def _agree_to_clear(self, *, is_agreed: bool) -> None:
        if self._before and self._before.rcon_in_clear:
            return
        warn(
            "With no SSH tunnel, RCON crosses the internet in the clear, password included. "
            "Whoever can listen on the way can read every answer, and run any command on your "
            "server."
        )
        if not (is_agreed or (not self._yes and confirm(_("Use it even so?"), default=False))):
            raise BridgeError(
                "This host allows no tunnel, so nothing was sent or changed. To agree to RCON in "
                "the clear, add --rcon-in-clear."
            )


async def _look(login: Login) -> tuple[dict[str, str], bool]:
    """Return the server's properties, and whether the host allows a tunnel."""
    with contextlib.closing(await Session.connect(login)) as session:
        try:
            # A write that was cut may have left it there.
            is_whole = await session.stat(name := "server.properties")
            data, _stamp = await session.read_all(
                name if is_whole else spare_name(name), MAX_CONFIG_BYTES
            )
        except FileNotFoundError:
            raise _no_server(login.address) from None
        except OSError as error:
            raise BridgeError(cannot_read("server.properties", error)) from None
        properties: dict[str, str] = {}
        with contextlib.suppress(ValueError):  # The next step says what is wrong with it.
            properties = javaproperties.loads(data)
        port = login.rcon_port or _as_port(properties.get("rcon.port", "")) or _USUAL_PORT
        return properties, await session.allows_tunnel(login.rcon_host or "127.0.0.1", port)


def _no_server(address: Address) -> ConfigError:
    return ConfigError(
        "The login works, but {folder} there has no server.properties. Start the server once, or "
        "put its folder at the end of the address.",
        folder=address.path or "/",
    )


def _ask_for_port() -> int:
    remark("RCON needs a port of its own. In your panel, add one under Network or Ports.")
    while not (port := _as_port(ask(_("That port's number")))):
        warn("Type a number from 1 to {last}.", last=65_535)
    return port


def _as_port(text: str) -> int | None:
    text = text.strip()
    return int(text) if text.isdecimal() and len(text) <= 5 and 0 < int(text) < 2**16 else None
