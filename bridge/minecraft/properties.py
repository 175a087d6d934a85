"""Reads `server.properties`, so that no setting has to be typed twice."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import javaproperties

from bridge.common.errors import ConfigError
from bridge.common.i18n import N_, _
from bridge.common.paths import Paths, path_to_show
from bridge.common.secrets import Secret
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.config.decoding import read_bytes
from bridge.minecraft.world import candidate_worlds, find_world

USUAL_RCON_PORT = 25575


@dataclass(frozen=True)
class Overrides:
    """RCON settings that override the file's, as for a bridge in another container."""

    rcon_host: str | None = None
    rcon_port: int | None = None
    rcon_password: Secret | None = None


@dataclass(frozen=True)
class RconLogin:
    """The address and the password for RCON."""

    host: str
    port: int
    password: Secret
    folder: ServerFolder = LOCAL
    """The server's folder, which may provide a tunnel to the port."""

    @property
    def address(self) -> str:
        """The host and the port as one text, with an IPv6 host in brackets."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Properties:
    """The values of `server.properties` at the time when it was read."""

    def __init__(self, paths: Paths) -> None:
        """Read the file now. With no file, every value is the server's default."""
        self._paths = paths
        text = (read_bytes(paths.properties) or b"").decode("utf-8-sig", "surrogateescape")
        try:
            self._exact: dict[str, str] = javaproperties.loads(text)
        except ValueError:
            raise ConfigError(
                "Cannot load {path}: it has a backslash before the letter u, as in C:\\users. "
                "Write each backslash twice, or use / instead.",
                path=path_to_show(paths.properties),
            ) from None
        self._folded = {key.casefold(): value for key, value in self._exact.items()}
        try:
            os.fsencode(self._raw("level-name"))
        except UnicodeEncodeError:
            raise ConfigError(
                "The world's name has letters that this computer's locale does not support. Set "
                "the environment variable LC_ALL=C.UTF-8, and start the bridge again."
            ) from None
        Secret(self.get("rcon.password"))  # Scrubbed from the start, even if RCON is off.

    def get(self, key: str, default: str = "") -> str:
        """Return a value without the spaces around it, or the default if it is empty."""
        return self._raw(key).strip() or default

    def flag(self, key: str, *, default: bool) -> bool:
        """Return a value as a boolean. As for the server, anything but `true` is false."""
        return self.get(key, str(default)).casefold() == "true"

    @property
    def _level_name(self) -> str:
        """The name of the world's folder."""
        # The server keeps a space at the end of the name, so a folder may really have one.
        as_written = self._raw("level-name")
        if as_written.strip() and (self._paths.server / as_written).is_dir():
            return as_written
        return self.get("level-name", "world")

    @property
    def default_world(self) -> Path:
        """The world's folder if no flag and no `bukkit.yml` moves it."""
        return self._paths.server / self._level_name

    @cached_property
    def world(self) -> Path:
        """The world's folder, after any flag or `bukkit.yml` has moved it."""
        return find_world(self._paths, self._level_name)

    def world_warnings(self) -> list[str]:
        """Return a warning if the server's world does not seem to be where the store goes."""
        holds_only_ours = all(path.name.startswith("aidbwapi") for path in self.world.glob("*"))
        is_missing = holds_only_ours and self._paths.log.exists()  # Though the server has run.
        if not (is_missing or candidate_worlds(self.world, self._paths.server)):
            return []
        message = N_(
            "The bridge keeps its store in the world's folder, but there is no world in {world}. "
            "Start the server to create the world. If you start the server with --universe, run "
            "dbwapi run once with the same --universe."
        )
        return [_(message, world=path_to_show(self.world))]

    @property
    def checks_accounts(self) -> bool:
        """Whether the server is in online mode, and so verifies who each player is."""
        return self.flag("online-mode", default=True)

    @property
    def broadcasts_rcon(self) -> bool:
        """Whether operators see the feedback of RCON commands in their chat."""
        return self.flag("broadcast-rcon-to-ops", default=True)

    @property
    def rcon_port(self) -> int | None:
        """The RCON port, or None if the file's value is not a port."""
        return as_port(self.get("rcon.port", str(USUAL_RCON_PORT)))

    def rcon_login(self, overrides: Overrides, folder: ServerFolder = LOCAL) -> RconLogin:
        """Return the address and password for RCON. Raises ConfigError if it is off or invalid."""
        password = overrides.rcon_password or Secret(self._raw("rcon.password"))
        is_on = self.flag("enable-rcon", default=False) and password.reveal().strip()
        if not is_on and not overrides.rcon_password:
            raise ConfigError(
                "RCON is off, so the bridge cannot answer anyone. Run dbwapi init, or set "
                "enable-rcon=true and an rcon.password in {path}. Then restart the server.",
                path=folder.where(self._paths.properties),
            )
        place = folder.rcon_place
        port = overrides.rcon_port or place.port or self.rcon_port
        if not port:
            raise ConfigError(
                "rcon.port in {path} is not a port. Set it to a number from 1 to 65535, such as "
                "25575, and restart the server.",
                path=folder.where(self._paths.properties),
            )
        host = overrides.rcon_host or place.host or self.get("rcon.ip") or self.get("server-ip")
        if host in ("", "0.0.0.0", "::"):  # The server listens on every address.
            host = "127.0.0.1"
        return RconLogin(host, port, password, folder)

    def _raw(self, key: str) -> str:
        """Return a value as it is written, or an empty string. The key may be in any case."""
        return self._exact.get(key, self._folded.get(key, ""))


def as_port(text: str) -> int | None:
    """Return the text as a port number, or None if it is not one."""
    is_number = text.isascii() and text.isdigit() and len(text) <= 5
    return int(text) if is_number and 0 < int(text) < 2**16 else None
