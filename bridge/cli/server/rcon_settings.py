"""Reads, sets and undoes the RCON settings in `server.properties`, leaving other bytes alone."""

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
    """A property that `init` changed: its value before, and a hash of the value that was set."""

    before: str | None
    after_hash: str
    """Only a hash is kept, since one of the values is a password."""


class RconSettings:
    """The RCON settings in server.properties, read as strictly as the server reads them.

    To the server, `Enable-Rcon`, `true ` with its space, and a key after a BOM all mean that RCON
    is off.
    """

    def __init__(self, paths: Paths, folder: ServerFolder = LOCAL) -> None:
        Properties(paths)  # This raises a clear error if the file does not parse.
        self._folder = folder
        self._path = paths.properties
        self._record_path = paths.init_changes
        self.values: dict[str, str] = javaproperties.loads(self._read())

    @property
    def is_on(self) -> bool:
        """Whether RCON is enabled and has a password."""
        return self._is_true("enable-rcon", "false") and bool(self.values.get(PASSWORD, "").strip())

    @property
    def broadcasts(self) -> bool:
        """Whether the server shows the output of RCON commands to ops."""
        return self._is_true("broadcast-rcon-to-ops", "true")

    @property
    def has_weak_password(self) -> bool:
        """Whether the password is short or missing."""
        return len(self.values.get(PASSWORD, "").strip()) < _STRONG_LENGTH

    def is_only_local(self, kind: ServerKind) -> bool:
        """Return True if RCON listens only on a loopback address."""
        address = self.values.get("server-ip", "")
        address = self.values.get("rcon.ip", address) if kind.is_paper else address
        try:
            return ipaddress.ip_address(address).is_loopback
        except ValueError:
            return address == "localhost"

    def needed_changes(self, kind: ServerKind, overrides: Overrides) -> dict[str, str]:
        """Return the properties that must change for the bridge, with their new values.

        RCON is turned on with a random password, and stops its broadcasts to ops. A local Paper
        server is also bound to 127.0.0.1, which other servers have no setting for.
        """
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
        """Write the changes, after recording the old values for `undo`."""
        now = javaproperties.loads(self._read())
        recorded = self._read_record()
        for key, value in changes.items():
            before = recorded[key].before if self._is_still_ours(key, recorded) else now.get(key)
            recorded[key] = _Change(before, _hash(value))
        save_config(self._record_path, msgspec.json.encode(recorded), private=True)
        self._write(changes)

    def changes_to_undo(self) -> dict[str, str | None]:
        """Return the old value of each property that `init` set. None means to remove the key.

        A property that the admin has changed since is theirs, and is left out.
        """
        recorded = self._read_record()
        return {
            key: change.before
            for key, change in recorded.items()
            if self._is_still_ours(key, recorded)
        }

    def undo(self) -> None:
        """Restore the old values, and delete the record of the changes."""
        self._write(self.changes_to_undo())
        self._record_path.unlink()

    def _read_record(self) -> dict[str, _Change]:
        """Load the record of the properties that `init` has changed."""
        data = read_bytes(self._record_path)
        return decode(self._record_path, data, dict[str, _Change]) if data else {}

    def _is_still_ours(self, key: str, recorded: Mapping[str, _Change]) -> bool:
        """Return True if a property still has the value that `init` gave it."""
        return key in recorded and recorded[key].after_hash == _hash(self.values.get(key, ""))

    def _write(self, changes: Mapping[str, str | None]) -> None:
        """Set or remove properties in the file, and wait until the server has it."""
        # Read the file again, since the admin may have taken a while to answer.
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
        """Return True if the server would read this property as true."""
        return self.values.get(key, default).lower() == "true"

    def _read(self) -> str:
        """Return the file's text, decoded so that writing it back changes no byte."""
        try:
            self._folder.check_fetched(self._path)
        except OSError as error:
            raise ConfigError(cannot_read(self._folder.where(self._path), error)) from None
        return (read_bytes(self._path) or b"").decode(_BYTE_FOR_BYTE)


def _hash(value: str) -> str:
    """Return the SHA-256 of a property's value, in hex."""
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def _without_property(text: str, key: str) -> str:
    """Return the text with every line for this key removed."""
    parts = javaproperties.parse(text)
    return "".join(part.source for part in parts if getattr(part, "key", None) != key)


def _with_property(text: str, key: str, value: str) -> str:
    """Return the text with a property's line replaced, or appended if the key is missing."""
    line = javaproperties.join_key_value(key, value)
    parts = list(javaproperties.parse(text))
    sources = [part.source for part in parts]
    for index, part in reversed(list(enumerate(parts))):  # Of a repeated key, the last counts.
        if isinstance(part, javaproperties.KeyValue) and part.key == key:
            line_ending = part.source[len(part.source.rstrip("\r\n")) :]
            sources[index] = line + line_ending
            return "".join(sources)

    first_newline = re.search(r"\r\n?|\n", text)
    newline = first_newline[0] if first_newline else "\n"
    if text and text[-1] not in "\r\n":
        text += newline
    if text.endswith(f"\\{newline}"):  # A final backslash would continue into our line.
        text += newline
    return text + line + newline
