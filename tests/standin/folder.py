"""The server's own files: server.properties, ops.json and usercache.json."""

import json
import re
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from tests.ports import free_port

from .flavors import Flavor
from .versions import Version

_DEFAULTS = {
    "broadcast-console-to-ops": "true",
    "broadcast-rcon-to-ops": "true",
    "enable-rcon": "false",
    "function-permission-level": "2",
    "level-name": "world",
    "level-type": "minecraft:normal",
    "max-players": "20",
    "motd": "A Minecraft Server",
    "online-mode": "true",
    "op-permission-level": "4",
    "rcon.password": "",
    "rcon.port": "25575",
    "server-ip": "",
    "server-port": "25565",
}
_PROPERTY = re.compile(r"((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?[ \t\f]*(.*)", re.DOTALL)
_CONTROL_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class ServerFolder:
    def __init__(self, path: Path, flavor: Flavor, version: Version, universe: str) -> None:
        self.path = path
        self.universe = path / universe
        self._flavor = flavor
        self._defaults = dict(_DEFAULTS)
        if version.since(1, 21, 2):
            self._defaults["pause-when-empty-seconds"] = "-1" if flavor.is_paper else "60"

    def lay_out(self, properties: Mapping[str, str]) -> None:
        """Create what a server that has run once would have, keeping files that exist."""
        rcon = {
            "enable-rcon": "true",
            "rcon.port": str(free_port()),  # It stays the same across restarts.
            "rcon.password": secrets.token_hex(12),
        }
        files = {
            "server.properties": _format_properties({**self._defaults, **rcon, **properties}),
            "eula.txt": "eula=true\n",
            "ops.json": "[]",
            "usercache.json": "[]",
            "logs/": "",
            **self._flavor.files,
        }
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if name.endswith("/"):
                path.mkdir(exist_ok=True)
            elif not path.exists():
                path.write_text(content, encoding="utf-8")
        self.create_world(self.read_properties())

    def create_world(self, properties: Mapping[str, str]) -> None:
        world = self.universe / properties["level-name"]
        (world / "datapacks").mkdir(parents=True, exist_ok=True)
        (world / "level.dat").touch()
        if self._flavor.is_bukkit:
            (pack := world / "datapacks" / "bukkit").mkdir(exist_ok=True)
            (pack / "pack.mcmeta").write_text('{"pack": {"description": "", "pack_format": 48}}')

    def read_properties(self) -> dict[str, str]:
        raw = (self.path / "server.properties").read_bytes()
        try:
            text = raw.decode("utf-8")
        except UnicodeDecodeError:
            text = raw.decode("latin-1")
        return self._defaults | _parse_properties(text)

    def write_properties(self, properties: Mapping[str, str]) -> None:
        (self.path / "server.properties").write_text(_format_properties(properties), "utf-8")

    def read_ops(self) -> dict[str, dict[str, Any]]:
        return {entry["uuid"]: entry for entry in self._read_list("ops.json")}

    def write_ops(self, ops: Mapping[str, dict[str, Any]]) -> None:
        # In place, as the server does it: a reader can catch half a file.
        (self.path / "ops.json").write_text(json.dumps([*ops.values()], indent=2), "utf-8")

    def remember_user(self, name: str, uuid: str) -> None:
        expiry = datetime.now(UTC) + timedelta(days=30)
        user = {"name": name, "uuid": uuid, "expiresOn": f"{expiry:%Y-%m-%d %H:%M:%S %z}"}
        others = [entry for entry in self._read_list("usercache.json") if entry["uuid"] != uuid]
        text = json.dumps([user, *others], separators=(",", ":"))
        (self.path / "usercache.json").write_text(text, "utf-8")

    def _read_list(self, name: str) -> list[dict[str, Any]]:
        try:
            return list(json.loads((self.path / name).read_bytes()))
        except (FileNotFoundError, ValueError):
            return []  # The server starts over with a list that it cannot read.


def _parse_properties(text: str) -> dict[str, str]:
    properties = {}
    for line in re.split(r"\r\n?|\n", text):
        entry = line.lstrip(" \t\f")
        if entry and entry[0] not in "#!" and (match := _PROPERTY.match(entry)):
            properties[_unescape(match[1])] = _unescape(match[2])
    return properties


def _unescape(text: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        code, char = escape.groups()
        return chr(int(code, 16)) if code else _CONTROL_ESCAPES.get(char, char)

    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", meaning, text)


def _format_properties(properties: Mapping[str, str]) -> str:
    lines = ["#Minecraft server properties", f"#{datetime.now(UTC):%a %b %d %H:%M:%S UTC %Y}"]
    for key, value in sorted(properties.items()):
        escaped = re.sub(r"[\\:=#!]|^ ", r"\\\g<0>", str(value))
        for letter, char in _CONTROL_ESCAPES.items():
            escaped = escaped.replace(char, "\\" + letter)
        lines.append(f"{key}={escaped}")
    return "\n".join(lines) + "\n"
