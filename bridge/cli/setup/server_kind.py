"""Finds the server, and works out what kind it is."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from bridge.common.paths import Paths

_LOG_START_BYTES = 256 * 1024
_VERSION = re.compile(r"(?:Starting minecraft server version |\(MC: )(\d+(?:\.\d+)+)")
# In this order, since Paper has Spigot's files too.
_BUKKIT_MARKS = {"config/paper-global.yml": "Paper", "spigot.yml": "Spigot"}
_MOD_MARKS = {
    "libraries/net/neoforged": "NeoForge",
    "libraries/net/minecraftforge": "Forge",
    ".quilt": "Quilt",
    ".fabric": "Fabric",
}


class ServerKind(NamedTuple):
    name: str
    version: tuple[int, ...] = ()
    """Empty if no file says."""

    def __str__(self) -> str:
        return f"{self.name} {'.'.join(map(str, self.version))}".strip()

    @property
    def is_paper(self) -> bool:
        return self.name == "Paper"

    @property
    def is_bukkit(self) -> bool:
        return self.name in _BUKKIT_MARKS.values()


def identify(paths: Paths) -> ServerKind:
    """Files outlive a move to another kind of server, so a log of a whole start outranks them."""
    head, marks = _head(paths.log), _BUKKIT_MARKS | _MOD_MARKS
    if "This server is running CraftBukkit" in head:
        marks = {"spigot.yml": "Spigot"}
    elif re.search(r"Starting minecraft server (?s:.*)Done \(", head) and "is running" not in head:
        marks = _MOD_MARKS
    name = next((name for mark, name in marks.items() if (paths.root / mark).exists()), "Vanilla")
    found = _VERSION.search(head) or _VERSION.search(_head(paths.root / "version_history.json"))
    return ServerKind(name, tuple(map(int, found[1].split("."))) if found else ())


def servers_near(folder: Path) -> list[Path]:
    """Return the server that this folder is inside, or else those right under it."""
    with contextlib.suppress(OSError):
        for parent in folder.parents:
            if Paths(parent).properties.is_file():
                return [parent]
        return sorted(found.parent for found in folder.glob("*/server.properties"))
    return []


def _head(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_LOG_START_BYTES).decode(errors="replace")
    except OSError:
        return ""
