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
"""Limit: The part at the start of the log that is searched for the server's kind and version. The
rest is not searched."""
_VERSION = re.compile(r"(?:Starting minecraft server version |\(MC: )(\d+(?:\.\d+)+)")
_STARTUP_MESSAGES = (
    "Starting minecraft server version ",
    "This server is running ",
    "Done (",
    "NeoForge mod loading",
    "Loading Minecraft ",
)
_HISTORIES = (".paper/version_history.json", "version_history.json")
# In this order, since Paper has Spigot's files too.
_BUKKIT_MARKERS = {
    "config/paper-global.yml": "Paper",
    "spigot.yml": "Spigot",
}
_BANNERS = {"Folia": "Folia", "Paper": "Paper", "CraftBukkit": "Spigot"}
_MOD_MARKERS = {
    "libraries/net/neoforged": "NeoForge",
    "libraries/net/minecraftforge": "Forge",
    ".quilt": "Quilt",
    ".fabric": "Fabric",
}


class ServerKind(NamedTuple):
    """The server's software, such as Paper, and its Minecraft version."""

    name: str
    version: tuple[int, ...] = ()
    """The Minecraft version, which is empty if no file gives it."""

    def __str__(self) -> str:
        return f"{self.name} {'.'.join(map(str, self.version))}".strip()

    @property
    def is_paper(self) -> bool:
        """Whether this is Paper, or Folia, which is built on Paper and has its settings."""
        return self.name in ("Paper", "Folia")

    @property
    def is_bukkit(self) -> bool:
        """Whether this is Spigot, Paper or Folia."""
        return self.name in _BANNERS.values()

    @property
    def has_data_commands(self) -> bool:
        """Whether it has `data` and `function`, which a datapack needs to reach the bridge."""
        return self.name != "Folia"

    @property
    def reload_command(self) -> str:
        """The command that reloads datapacks.

        A bare /reload may be Bukkit's, which reloads the plugins and breaks many.
        """
        return "/minecraft:reload" if self.is_bukkit else "/reload"


def identify(paths: Paths) -> ServerKind:
    """Work out the server's software and version from its log and its files."""
    startup = "\n".join(startup_messages(paths.log))
    return ServerKind(_software_name(paths, startup), _game_version(paths, startup))


def _software_name(paths: Paths, startup: str) -> str:
    """Return the name of the server's software, given the log's start-up messages.

    Files outlive a move to another kind of server, so the log of a whole start overrides them.
    """
    for word, name in _BANNERS.items():
        if f"This server is running {word}" in startup:
            return name
    markers = _BUKKIT_MARKERS | _MOD_MARKERS
    is_whole_start = re.search(r"Starting minecraft server (?s:.*)Done \(", startup)
    if is_whole_start and "is running" not in startup:  # Any Bukkit server logs a banner.
        markers = _MOD_MARKERS
    names = [name for marker, name in markers.items() if (paths.server / marker).exists()]
    if "Paper" in names and _newest_jar(paths).startswith("folia"):
        return "Folia"
    return names[0] if names else "Vanilla"


def _game_version(paths: Paths, startup: str) -> tuple[int, ...]:
    """Return the Minecraft version from the start-up messages, or else from Paper's history."""
    current = (
        _read_head(paths.server / file).partition("currentVersion")[2] for file in _HISTORIES
    )
    for text in (startup, *current):
        if found := _VERSION.search(text):
            return tuple(map(int, found[1].split(".")))
    return ()


async def refresh_kind_markers(paths: Paths, folder: ServerFolder) -> bool:
    """Download everything that `identify` reads. Return False if the link is down."""
    listed = *_BUKKIT_MARKERS, *_MOD_MARKERS, "versions/*/*.jar"
    done = await asyncio.gather(
        refresh_start_of_log(paths.log, folder),
        folder.refresh(paths.server, *_HISTORIES),
        folder.refresh(paths.server, *listed, names_only=True),
    )
    return all(done)


async def refresh_start_of_log(path: Path, folder: ServerFolder) -> bool:
    """Download the start-up lines of a remote server's log. Return False if the link is down.

    Only the lines that say what the server is go into the copy, so no player's words do.
    """

    def copy() -> None:
        with contextlib.suppress(OSError), folder.open(path) as file:
            write_atomic(path, _startup_lines(file.read(_LOG_START_BYTES)))
            folder.stamp(path)

    try:
        if folder.is_remote:  # For a local server, `path` is the log itself.
            await asyncio.to_thread(copy)
    except LinkError:
        return False
    return True


def startup_messages(log: Path) -> list[str]:
    """Return what the server logged about its version and build. No player's words are in it."""
    return [message for _line, message in _startup_entries(_read_head(log).split("\n"))]


def _startup_lines(start_of_log: bytes) -> bytes:
    """Return the whole lines in which the server says what it is, and that it has started."""
    lines = start_of_log.decode(errors="replace").split("\n")[:-1]
    return "".join(f"{line}\n" for line, _message in _startup_entries(lines)).encode()


def _startup_entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each line about the server's start, with its message."""
    layout = find_layout(lines)
    for line in lines:
        header, message = split(line, layout)
        if header and message.startswith(_STARTUP_MESSAGES):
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
    """Return the name of the newest jar under `versions`, or an empty string."""
    jars = paths.server.glob("versions/*/*.jar")
    return max(((jar.stat().st_mtime, jar.name) for jar in jars), default=(0, ""))[1]


def _read_head(path: Path) -> str:
    """Return the start of a file as text, or an empty string if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(_LOG_START_BYTES).decode(errors="replace")
    except OSError:
        return ""
