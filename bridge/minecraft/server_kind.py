"""Finds the server, and works out what kind it is."""

import asyncio
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bridge.common.errors import LinkError
from bridge.common.files import write_atomic
from bridge.common.paths import Paths
from bridge.common.server_folder import ServerFolder
from bridge.minecraft.log_headers import find_layout, split

_LOG_START_BYTES = 256 * 1024
_VERSION = re.compile(r"(?:Starting minecraft server version |\(MC: )(\d+(?:\.\d+)+)")
_TELLING_MESSAGES = (
    "Starting minecraft server version ",
    "This server is running ",
    "Done (",
    "NeoForge mod loading",
    "Loading Minecraft ",
)
_HISTORIES = (".paper/version_history.json", "version_history.json")
# In this order, since Paper has Spigot's files too.
_BUKKIT_MARKS = {
    "config/paper-global.yml": "Paper",
    "spigot.yml": "Spigot",
}
_BANNERS = {"Folia": "Folia", "Paper": "Paper", "CraftBukkit": "Spigot"}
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
        """Folia is built on Paper, and has its settings."""
        return self.name in ("Paper", "Folia")

    @property
    def is_bukkit(self) -> bool:
        return self.name in _BANNERS.values()

    @property
    def has_data_commands(self) -> bool:
        """`data` and `function`, without which no datapack can reach the bridge."""
        return self.name != "Folia"

    @property
    def reload_command(self) -> str:
        """A bare /reload may be Bukkit's, which reloads the plugins and breaks many."""
        return "/minecraft:reload" if self.is_bukkit else "/reload"


def identify(paths: Paths) -> ServerKind:
    """Files outlive a move to another kind of server, so a log of a whole start outranks them."""
    head, marks = "\n".join(startup_messages(paths.log)), _BUKKIT_MARKS | _MOD_MARKS
    if re.search(r"Starting minecraft server (?s:.*)Done \(", head) and "is running" not in head:
        marks = _MOD_MARKS
    names = [name for word, name in _BANNERS.items() if f"This server is running {word}" in head]
    marked = [name for mark, name in marks.items() if (paths.server / mark).exists()]
    names += ["Folia"] if "Paper" in marked and _newest_jar(paths).startswith("folia") else marked
    current = (_head(paths.server / file).partition("currentVersion")[2] for file in _HISTORIES)
    found = next(filter(None, map(_VERSION.search, [head, *current])), None)
    version = tuple(map(int, found[1].split("."))) if found else ()
    return ServerKind(names[0] if names else "Vanilla", version)


async def refresh_marks(paths: Paths, folder: ServerFolder) -> bool:
    """Of all that `identify` looks at."""
    listed = *_BUKKIT_MARKS, *_MOD_MARKS, "versions/*/*.jar"
    done = await asyncio.gather(
        refresh_start_of_log(paths.log, folder),
        folder.refresh(paths.server, *_HISTORIES),
        folder.refresh(paths.server, *listed, names_only=True),
    )
    return all(done)


async def refresh_start_of_log(path: Path, folder: ServerFolder) -> bool:
    """Only the lines that say what the server is go into the copy, so no player's words do."""

    def copy() -> None:
        with contextlib.suppress(OSError), folder.open(path) as file:
            write_atomic(path, _telling_lines(file.read(_LOG_START_BYTES)))
            folder.stamp(path)

    try:
        if folder.is_remote:  # Else that is the log itself.
            await asyncio.to_thread(copy)
    except LinkError:
        return False
    return True


def startup_messages(log: Path) -> list[str]:
    """Return what the server logged about its version and build. No player's words are in it."""
    return [message for _line, message in _startup_entries(_head(log).split("\n"))]


def _telling_lines(start_of_log: bytes) -> bytes:
    """Return the whole lines in which the server says what it is, and that it has started."""
    lines = start_of_log.decode(errors="replace").split("\n")[:-1]
    return "".join(f"{line}\n" for line, _message in _startup_entries(lines)).encode()


def _startup_entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each line that tells of the server's start, with its message."""
    layout = find_layout(lines)
    for line in lines:
        header, message = split(line, layout)
        if header and message.startswith(_TELLING_MESSAGES):
            yield line, message


def servers_near(folder: Path) -> list[Path]:
    """Return the server that this folder is inside, or else those right under it."""
    with contextlib.suppress(OSError):
        for parent in folder.parents:
            if Paths(parent).properties.is_file():
                return [parent]
        return sorted(found.parent for found in folder.glob("*/server.properties"))
    return []


def _newest_jar(paths: Paths) -> str:
    jars = paths.server.glob("versions/*/*.jar")
    return max(((jar.stat().st_mtime, jar.name) for jar in jars), default=(0, ""))[1]


def _head(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_LOG_START_BYTES).decode(errors="replace")
    except OSError:
        return ""
