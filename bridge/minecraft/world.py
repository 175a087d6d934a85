"""Finds the world's folder, which a flag or `bukkit.yml` can move out of the server's."""

import contextlib
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from bridge.common.errors import ConfigError
from bridge.common.files import save_config
from bridge.common.paths import Paths
from bridge.config.decoding import decode, read_bytes
from bridge.minecraft.server_kind import identify
from bridge.minecraft.yaml_files import yaml_setting

_FLAGS = dict.fromkeys(["--universe", "--world-dir", "--world-container", "-W"], "universe")
_FLAGS |= dict.fromkeys(["--world", "--level-name", "-w"], "world")
WORLD_MARKER_FILES = ("level.dat", "session.lock")
_START_SECONDS = 120
_BACKUP = re.compile(r"(?i)back|(?<![a-z])(?:bak|old)|copy|archiv|snapshot|^\.")


class Flags(msgspec.Struct, rename="camel", omit_defaults=True):
    """The options on the server's command line that say where its world is."""

    universe: str = ""
    world: str = ""
    is_guess: bool = False
    """Whether the universe was found while the server was up, and not given as a flag."""


def remember_flags(paths: Paths, command: Sequence[str]) -> None:
    """Save the flags in the server's start command that say where its world is.

    No file of the server's records them, and a shell command needs them too. They are forgotten
    when the server's own jar is started without any.
    """
    found = Flags()
    is_after_jar = False
    words = []
    for word in command:
        words += word.split("=", 1) if word.startswith("--") else [word]
    for word, value in itertools.pairwise(words):
        is_after_jar |= word == "-jar"  # Before that, a short flag is some other program's.
        if word in _FLAGS and (is_after_jar or word.startswith("--")):
            setattr(found, _FLAGS[word], value)
    with contextlib.suppress(ConfigError):  # A damaged file is written afresh.
        if found == read_flags(paths):
            return
    if found != Flags() or is_after_jar:
        save_flags(paths, found)


def read_flags(paths: Paths) -> Flags:
    """Return the saved flags, which are empty if none were saved. Raises ConfigError."""
    data = read_bytes(paths.server_flags)
    return decode(paths.server_flags, data, Flags) if data else Flags()


def save_flags(paths: Paths, flags: Flags) -> None:
    """Save the flags for later runs and for shell commands."""
    save_config(paths.server_flags, msgspec.json.encode(flags) + b"\n")


def find_world(paths: Paths, level_name: str) -> Path:
    """Return the world's folder, from the level name, the saved flags and `bukkit.yml`.

    The flags override `bukkit.yml`. A place that was only guessed, by `running_world`, is used
    until there is a world in the usual place again.
    """
    flags = read_flags(paths)
    name = flags.world or level_name
    container = _bukkit_container(paths)
    if flags.universe and not (flags.is_guess and is_world(paths.server / container / name)):
        container = flags.universe
    world = Path(os.path.normpath(paths.server / container / name))
    if paths.is_remote and not world.is_relative_to(paths.server):  # So it is not in the copy.
        raise ConfigError(
            "The world is outside the server's folder, where the bridge cannot use it over SFTP. "
            "Move the world into the server's folder, and change level-name in server.properties "
            "to match."
        )
    return world


def is_world(folder: Path) -> bool:
    """Return True if the folder holds a Minecraft world."""
    return any(os.access(folder / name, os.F_OK) for name in WORLD_MARKER_FILES)


def folders_in(parent: Path) -> list[Path]:
    """Return the paths in a folder, sorted, except those that are named like a backup."""
    with contextlib.suppress(OSError):
        return sorted(folder for folder in parent.iterdir() if not _BACKUP.search(folder.name))
    return []


def candidate_worlds(world: Path, root: Path) -> list[Path]:
    """Return worlds of the same name that the server may be using, if `world` is not one."""
    places = [] if is_world(world) else [root, *folders_in(root)]
    return [place / world.name for place in places if is_world(place / world.name)]


def running_world(world: Path, paths: Paths) -> Path | None:
    """Return the candidate world that the server opened at its last start, if just one fits."""
    with contextlib.suppress(OSError):
        # Each start rewrites server.properties.
        started = paths.properties.stat().st_mtime - _START_SECONDS
        candidates = candidate_worlds(world, paths.server)
        opened = [other for other in candidates if _was_opened_since(other, started)]
        return opened[0] if len(opened) == 1 else None
    return None


def _was_opened_since(world: Path, timestamp: float) -> bool:
    """Return True if the world's level.dat or session.lock was written after this time."""
    markers = (file for file in world.glob("*") if file.name in WORLD_MARKER_FILES)
    return any(file.stat().st_mtime > timestamp for file in markers)


def _bukkit_container(paths: Paths) -> str:
    """Return the `world-container` of a Bukkit server, or an empty string."""
    container = yaml_setting(paths.server / "bukkit.yml", "settings", "world-container")
    return str(container) if container and identify(paths).is_bukkit else ""
