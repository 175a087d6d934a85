"""What RCON needs in `server.properties`, and setting or undoing it with every other
byte left alone."""

import asyncio
import hashlib
import ipaddress
import re
import secrets
from collections.abc import Mapping

import javaproperties
import msgspec

from bridge.common.errors import ConfigError
from bridge.common.files import cannot_read, explaining_writes, save_config
from bridge.common.paths import Paths
from bridge.common.server_folder import LOCAL, ServerFolder
from bridge.config.decoding import decode, read_bytes
from bridge.minecraft.properties import Overrides, Properties
from bridge.minecraft.server_kind import ServerKind

PASSWORD = "rcon.password"
_STRONG_LENGTH = 12
_BYTE_FOR_BYTE = "latin-1"


class _Change(msgspec.Struct):
    before: str | None
    after_hash: str
    """One of the values is a password."""


class RconSettings:
    """Reads as strictly as the server, to which `Enable-Rcon`, `true ` with its space, and a
    key after a BOM all mean that RCON is off."""

    def __init__(self, paths: Paths, folder: ServerFolder = LOCAL) -> None:
        Properties(paths)  # Says what is wrong with a file that does not parse.
        self._folder = folder
        self._path, self._record = paths.properties, paths.init_changes
        self.values: dict[str, str] = javaproperties.loads(self._read())

    @property
    def is_on(self) -> bool:
        return self._is_true("enable-rcon", "false") and bool(self.values.get(PASSWORD, "").strip())

    @property
    def broadcasts(self) -> bool:
        return self._is_true("broadcast-rcon-to-ops", "true")

    @property
    def has_weak_password(self) -> bool:
        return len(self.values.get(PASSWORD, "").strip()) < _STRONG_LENGTH

    def is_only_local(self, kind: ServerKind) -> bool:
        address = self.values.get("server-ip", "")
        address = self.values.get("rcon.ip", address) if kind.is_paper else address
        try:
            return ipaddress.ip_address(address).is_loopback
        except ValueError:
            return address == "localhost"

    def needed_changes(self, kind: ServerKind, overrides: Overrides) -> dict[str, str]:
        changes = {}
        if not self._is_true("enable-rcon", "false"):
            changes["enable-rcon"] = "true"
        # A password that is in use stays, however weak: a backup script may depend on it.
        if not self.is_on and overrides.rcon_password:
            changes[PASSWORD] = overrides.rcon_password.reveal()
        elif not self.is_on and self.has_weak_password:
            changes[PASSWORD] = secrets.token_hex(16)
        if self.broadcasts:
            changes["broadcast-rcon-to-ops"] = "false"
        is_decided = overrides.rcon_host or self.values.get("rcon.ip") or self.is_only_local(kind)
        # If RCON is in use already, that may well be from another machine or container.
        if kind.is_paper and not (is_decided or self.is_on or self._folder.is_remote):
            changes["rcon.ip"] = "127.0.0.1"
        return changes

    def apply(self, changes: Mapping[str, str]) -> None:
        """First it notes what was there, for `undo`."""
        now, noted = javaproperties.loads(self._read()), self._noted()
        for key, value in changes.items():
            before = noted[key].before if self._is_as_set(key, noted) else now.get(key)
            noted[key] = _Change(before, _hash(value))
        save_config(self._record, msgspec.json.encode(noted), private=True)
        self._write(changes)

    def undoing_changes(self) -> dict[str, str | None]:
        """None takes the key out. What the admin has changed since is theirs, and stays."""
        noted = self._noted()
        return {key: change.before for key, change in noted.items() if self._is_as_set(key, noted)}

    def undo(self) -> None:
        self._write(self.undoing_changes())
        self._record.unlink()

    def _noted(self) -> dict[str, _Change]:
        data = read_bytes(self._record)
        return decode(self._record, data, dict[str, _Change]) if data else {}

    def _is_as_set(self, key: str, noted: Mapping[str, _Change]) -> bool:
        return key in noted and noted[key].after_hash == _hash(self.values.get(key, ""))

    def _write(self, changes: Mapping[str, str | None]) -> None:
        # Again, since the admin may have taken a while to answer.
        asyncio.run(self._folder.refresh(self._path))
        text = self._read()
        for key, value in changes.items():
            text = (
                _without_property(text, key) if value is None else _with_property(text, key, value)
            )
        with explaining_writes(self._path):
            self._folder.write(self._path, text.encode(_BYTE_FOR_BYTE))
        asyncio.run(self._folder.finish_sending())
        self.values = javaproperties.loads(text)

    def _is_true(self, key: str, default: str) -> bool:
        return self.values.get(key, default).lower() == "true"

    def _read(self) -> str:
        try:
            self._folder.check_fetched(self._path)
        except OSError as error:
            raise ConfigError(cannot_read(self._folder.where(self._path), error)) from None
        return (read_bytes(self._path) or b"").decode(_BYTE_FOR_BYTE)


def _hash(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def _without_property(text: str, key: str) -> str:
    parts = javaproperties.parse(text)
    return "".join(part.source for part in parts if getattr(part, "key", None) != key)


def _with_property(text: str, key: str, value: str) -> str:
    line, parts = javaproperties.join_key_value(key, value), list(javaproperties.parse(text))
    sources = [part.source for part in parts]
    for index, part in reversed(list(enumerate(parts))):  # Of a repeated key, the last counts.
        if isinstance(part, javaproperties.KeyValue) and part.key == key:
            sources[index] = line + part.source[len(part.source.rstrip("\r\n")) :]
            return "".join(sources)

    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    if text and text[-1] not in "\r\n":
        text += newline
    if text.endswith(f"\\{newline}"):  # That would run on into our line.
        text += newline
    return text + line + newline
