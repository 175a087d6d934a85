"""Finds the world's folder, which a flag or `bukkit.yml` can move out of the server's."""

import contextlib
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from bridge.common.files import save_config
from bridge.common.paths import Paths
from bridge.config.decoding import decode, read_bytes
from bridge.minecraft.server_kind import identify
from bridge.minecraft.yaml_files import yaml_setting

_FLAGS = dict.fromkeys(["--universe", "--world-dir", "--world-container", "-W"], "universe")
_FLAGS |= dict.fromkeys(["--world", "--level-name", "-w"], "world")
_BACKUP = re.compile(r"(?i)back|bak|old|copy|archiv|snapshot|^\.")


class _Flags(msgspec.Struct):
    universe: str = ""
    world: str = ""


def remember_flags(paths: Paths, command: Sequence[str]) -> None:
    """No file of the server's records them, and a shell's command needs them too. They are
    forgotten when the server's own jar is started without any."""
    found, is_after_jar = {}, False
    words = [part for word in command for part in word.split("=", word.startswith("--"))]
    for word, value in itertools.pairwise(words):
        is_after_jar |= word == "-jar"  # Before that, a short flag is some other program's.
        if word in _FLAGS and (is_after_jar or word.startswith("--")):
            found[_FLAGS[word]] = value
    if found or (is_after_jar and paths.server_flags.exists()):
        save_config(paths.server_flags, msgspec.json.encode(found))


def find_world(paths: Paths, level_name: str) -> Path:
    data = read_bytes(paths.server_flags)
    flags = decode(paths.server_flags, data, _Flags) if data else _Flags()
    name, container = flags.world or level_name, flags.universe or _bukkit_container(paths)
    world = Path(os.path.normpath(paths.root / container / name))
    if container or is_world(world):
        return world
    found = worlds_under(paths.root, name)  # The server was given a flag that we were not.
    return found[0] if len(found) == 1 else world


def is_world(folder: Path) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in ("level.dat", "session.lock"))


def worlds_under(root: Path, name: str) -> list[Path]:
    with contextlib.suppress(OSError):
        folders = (folder for folder in root.iterdir() if not _BACKUP.search(folder.name))
        return sorted(folder / name for folder in folders if is_world(folder / name))
    return []


def _bukkit_container(paths: Paths) -> str:
    container = yaml_setting(paths.root / "bukkit.yml", "settings", "world-container")
    return str(container) if container and identify(paths).is_bukkit else ""
