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
WORLD_MARKS = ("level.dat", "session.lock")
_START_SECONDS = 120
_BACKUP = re.compile(r"(?i)back|(?<![a-z])(?:bak|old)|copy|archiv|snapshot|^\.")


class Flags(msgspec.Struct, rename="camel", omit_defaults=True):
    universe: str = ""
    world: str = ""
    is_guess: bool = False
    """The universe was not given, but found while the server was up."""


def remember_flags(paths: Paths, command: Sequence[str]) -> None:
    """No file of the server's records them, and a shell's command needs them too. They are
    forgotten when the server's own jar is started without any."""
    found, is_after_jar = Flags(), False
    words = [part for word in command for part in word.split("=", word.startswith("--"))]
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
    data = read_bytes(paths.server_flags)
    return decode(paths.server_flags, data, Flags) if data else Flags()


def save_flags(paths: Paths, flags: Flags) -> None:
    save_config(paths.server_flags, msgspec.json.encode(flags) + b"\n")


def find_world(paths: Paths, level_name: str) -> Path:
    flags = read_flags(paths)
    name = flags.world or level_name
    container = _bukkit_container(paths)
    if flags.universe and not (flags.is_guess and is_world(paths.server / container / name)):
        container = flags.universe
    world = Path(os.path.normpath(paths.server / container / name))
    if paths.is_remote and not world.is_relative_to(paths.server):  # Nor is it in the copy, then.
        raise ConfigError("The world is outside the server's folder. Over SFTP it must be inside.")
    return world


def is_world(folder: Path) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in WORLD_MARKS)


def folders_in(parent: Path) -> list[Path]:
    """Leave out those that are named like a backup."""
    with contextlib.suppress(OSError):
        return sorted(folder for folder in parent.iterdir() if not _BACKUP.search(folder.name))
    return []


def worlds_instead_of(world: Path, root: Path) -> list[Path]:
    """If that is no world, return any of its name that the server may be using."""
    places = [] if is_world(world) else [root, *folders_in(root)]
    return [place / world.name for place in places if is_world(place / world.name)]


def running_world(world: Path, paths: Paths) -> Path | None:
    """Return the one of those that was opened when the server last started."""
    with contextlib.suppress(OSError):
        started = paths.properties.stat().st_mtime - _START_SECONDS  # Each start rewrites it.
        found = [
            other
            for other in worlds_instead_of(world, paths.server)
            if any(
                file.stat().st_mtime > started
                for file in other.glob("*")
                if file.name in WORLD_MARKS
            )
        ]
        return found[0] if len(found) == 1 else None
    return None


def _bukkit_container(paths: Paths) -> str:
    container = yaml_setting(paths.server / "bukkit.yml", "settings", "world-container")
    return str(container) if container and identify(paths).is_bukkit else ""
