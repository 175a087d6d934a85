"""Finds the files that say what is on a server, in the order that they override each other."""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from bridge.common.i18n import N_
from bridge.common.paths import Paths
from bridge.common.server_folder import ServerFolder
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show

QUESTS_FOLDER = "config/ftbquests/quests"

_GUIDE_PATTERNS = (
    "assets/*/ae2guide/**/*.md", "assets/*/guides/**/*.md", "assets/*/manual/**/*.txt",
    "assets/*/manual/**/*.json",
)  # fmt: skip
_SOURCE_PATTERNS = (
    "plugins/*.jar", "plugins/Essentials/warps/*.yml", "kubejs/data/**/*.json",
    "kubejs/assets/*/lang/*.json", "kubejs/assets/*/patchouli_books/**/*.json",
    "kubejs/server_scripts/**/*.js", "scripts/**/*.zs", "config/ftbquests/quests/**/*.snbt",
    "patchouli_books/**/*.json", "plugins/Essentials/config.yml",
    "config/ftbquests/quests/**/*.json5", "kubejs/startup_scripts/**/*.js",
    *(f"kubejs/{pattern}" for pattern in _GUIDE_PATTERNS),
)  # fmt: skip
_DATAPACK_PATTERNS = (
    "*.zip", "*/pack.mcmeta", "*/data/**/*.json", "*/*/data/**/*.json", "*/assets/*/lang/*.json",
    "*/assets/*/patchouli_books/**/*.json", *(f"*/{pattern}" for pattern in _GUIDE_PATTERNS),
)  # fmt: skip
_EXPORT = "local/kubejs/export"
# The rest of a pack's assets are textures, models and sounds.
_ASSETS_WITH_TEXT = "lang", "patchouli_books", "ae2guide", "guides", "manual"

Statuses = dict[str, os.stat_result | None]
"""The status of each file and folder by its path, or None for one that is missing."""


class Kind(StrEnum):
    """The kind of a source, which decides how it is read."""

    GAME = N_("game")
    """The game's jar: items, recipes, loot, the heights and biomes of ores, enchantments and
    advancements. Also trades from Minecraft 26.1, and brewing from 26.3.
    """
    MOD = N_("mod")
    """`mods/`: each mod's name and description, the same data as for the game, and fuels on
    NeoForge. Also item descriptions, Ponder scenes, and the guide books of Patchouli, GuideME,
    Modonomicon and Immersive Engineering.
    """
    PLUGIN = N_("plugin")
    """`plugins/`: each server plugin's name, description and commands."""
    DATAPACK = N_("datapack")
    """The enabled datapacks: the same data as for the game. They override the game and the mods."""
    KUBEJS = N_("KubeJS data")
    """`kubejs/data/` and `kubejs/assets/`: the same data as for a mod."""
    SCRIPTS = N_("scripts")
    """`kubejs/server_scripts/`, `kubejs/startup_scripts/` and CraftTweaker's `scripts/`: which
    recipes, tags, loot and trades they change. `.ts` files and scripts in `local/kubejs/` are not
    read.
    """
    EXPORT = N_("KubeJS export")
    """`local/kubejs/export/`: the final recipes, as written by the bridge's KubeJS script or by
    `/kubejs export debug`.
    """
    QUESTS = N_("quests")
    """FTB Quests, in SNBT or JSON5: each quest's text, tasks, rewards and dependencies."""
    BOOKS = N_("books")
    """`patchouli_books/`: the modpack's own guide books."""
    WARPS = N_("warps")
    """EssentialsX: the names of warps, but never their positions. With `per-warp-permission`, no
    warp is named.
    """
    RECIPE_TYPES = N_("recipe types")
    """`config/aidbwapi_recipe_types/`: your own recipe tables."""


class Source(NamedTuple):
    """A jar, a zip or a folder to read, with a digest that shows when it changes."""

    kind: Kind
    path: bytes
    """The path in bytes, since a name need not be UTF-8."""
    changed: int
    """When the source was last modified, in nanoseconds."""
    digest: bytes
    """A hash of its files' names, sizes, times, owners and permissions."""

    @property
    def file(self) -> Path:
        """The source's path, as a Path."""
        return Path(os.fsdecode(self.path))

    def name(self, root: Path) -> str:
        """Return the path to show, relative to the server's folder if it is inside that."""
        inside = self.file.relative_to(root) if self.file.is_relative_to(root) else self.file
        return safe_to_show(inside.as_posix())


def scan_sources(
    paths: Paths, server: ServerKind, datapacks: Iterable[Path]
) -> tuple[list[Source], list[Statuses]]:
    """Return the server's sources, and the status of the files in each place that may hold one.

    Later sources override earlier ones.
    """
    root = paths.server
    places = [
        *((Kind.GAME, jar) for jar in _game_jars(root, server)),
        *([] if server.is_paper else [(Kind.MOD, root / "mods")]),
        (Kind.PLUGIN, root / "plugins"),
        (Kind.KUBEJS, root / "kubejs"),
        *((Kind.DATAPACK, pack) for pack in datapacks),
        (Kind.SCRIPTS, root / "kubejs" / "server_scripts"),
        (Kind.SCRIPTS, root / "kubejs" / "startup_scripts"),
        (Kind.SCRIPTS, root / "scripts"),
        (Kind.EXPORT, root / _EXPORT),
        (Kind.QUESTS, root / QUESTS_FOLDER),
        (Kind.BOOKS, root / "patchouli_books"),
        (Kind.WARPS, root / "plugins" / "Essentials" / "warps"),
        (Kind.RECIPE_TYPES, paths.recipe_types),
    ]
    found = []
    groups = []
    for kind, path in places:
        if kind in (Kind.MOD, Kind.PLUGIN):
            jars = _jar_statuses(path)
            found += [_source(kind, jar, {jar: status}) for jar, status in jars.items()]
            groups.append({str(path): _status(path)} | jars)
        else:
            statuses = {file: _status(file) for file in _files_of(kind, path)}
            if any(statuses.values()):
                found.append(_source(kind, str(path), statuses))
            groups.append(statuses)
    return found, groups


async def refresh_sources(
    root: Path, world: Path, server: ServerKind, folder: ServerFolder, *, in_full: bool
) -> bool:
    """Download the files of a remote server's sources. Return False if the link is down.

    Unless `in_full`, the many files of a KubeJS export are listed only if its index has changed.
    """
    if not folder.is_remote:
        return True
    game, loader = _game_jar_patterns(server)
    if not await folder.refresh(root, *game, *loader, names_only=True):
        return False
    mods = [] if server.is_paper else ["mods/*.jar"]
    done = await asyncio.gather(
        *(folder.refresh(jar) for jar in _game_jars(root, server)),
        folder.refresh(root, *_SOURCE_PATTERNS, *mods),
        folder.refresh(world, "level.dat", *(f"datapacks/{part}" for part in _DATAPACK_PATTERNS)),
        _refresh_export(root / _EXPORT, folder, in_full=in_full),
    )
    return all(done)


async def has_game_jar(root: Path, server: ServerKind, folder: ServerFolder) -> bool | None:
    """Return whether the game's jar is there, or None if a remote server cannot be reached."""
    patterns, _loader = _game_jar_patterns(server)
    if not await folder.refresh(root, *patterns, names_only=True):
        return None
    return any(jar.is_file() for pattern in patterns for jar in root.glob(pattern))


async def _refresh_export(export: Path, folder: ServerFolder, *, in_full: bool) -> bool:
    """Download KubeJS's export, and return False if the link is down."""
    index = export / "index.json"
    before = _describe(_status(index))
    if not await folder.refresh(export, index.name, "dbwapi*.json"):
        return False
    if in_full or _describe(_status(index)) != before:
        return await folder.refresh(export, "recipes/**/*.json")
    return True


def _game_jars(root: Path, server: ServerKind) -> Iterator[Path]:
    """Yield the game's jar, and the loader's if it has one.

    Old versions stay behind, so take the running one's, or else the newest.
    """
    for patterns in _game_jar_patterns(server):
        for pattern in patterns:
            if jars := [jar for jar in root.glob(pattern) if jar.is_file()]:
                yield max(jars, key=lambda jar: jar.stat().st_mtime)
                break


def _game_jar_patterns(server: ServerKind) -> tuple[list[str], list[str]]:
    """Return the glob patterns for the game's jar, and those for the loader's."""
    version = ".".join(map(str, server.version)) or "*"
    game = [
        f"versions/{version}/*.jar",
        f"versions/{version}-*/*.jar",
        f"bundler/versions/*-{version}-*.jar",
    ]
    loader = []
    if server.name in ("NeoForge", "Forge"):
        game += [
            f"libraries/net/minecraft/server/{version}-*/*-extra.jar",
            "libraries/net/neoforged/minecraft-server-patched/*/*.jar",
        ]
        loader = [f"libraries/net/*/{server.name.lower()}/*/*-universal.jar"]
    return game, loader


def _jar_statuses(folder: Path) -> Statuses:
    """Return the status of each jar in a folder, sorted by name.

    A folder that cannot be listed stands in for its jars, so that reading it reports the fault.
    """
    try:
        with os.scandir(folder) as entries:
            jars = sorted(entry.path for entry in entries if entry.name.lower().endswith(".jar"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError:
        jars = [str(folder)]
    return {jar: _status(jar) for jar in jars}


def _source(kind: Kind, path: str, statuses: Statuses) -> Source:
    """Make a source from the status of its files."""
    changed = max((status.st_mtime_ns for status in statuses.values() if status), default=0)
    lines = sorted(f"{file} {_describe(status)}" for file, status in statuses.items())
    digest = hashlib.sha256(os.fsencode("\n".join(lines))).digest()
    return Source(kind, os.fsencode(path), changed, digest)


def _describe(status: os.stat_result | None) -> str:
    """Return the parts of a file's status that call for reading it again when they change.

    The time of the status's own change is not one, since hosts run `chown` at every start.
    """
    if not status:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_mode} {status.st_uid} {status.st_gid}"


def _status(path: str | Path) -> os.stat_result | None:
    """Return a file's status, or None if it is missing or out of reach."""
    with contextlib.suppress(OSError):
        return os.stat(path)  # noqa: PTH116 - A Path for each file would take longer than this.
    return None


def _files_of(kind: Kind, path: Path) -> list[str]:
    """Return the path of each file and folder that shows whether the source has changed."""
    match kind:
        case Kind.KUBEJS:
            return _tree(path / "data") + _tree(path / "assets", assets=path / "assets")
        case Kind.DATAPACK:
            return _tree(path, assets=path / "assets")
        case Kind.EXPORT:  # Not each of its 40,000 files.
            return [str(path / name) for name in ("index.json", "recipes", "dbwapi.json")]
        case Kind.WARPS if os.access(path, os.F_OK):
            return [*_tree(path), str(path.with_name("config.yml"))]
        case _:
            return _tree(path)


def _tree(top: Path, assets: Path | None = None) -> list[str]:
    """Return this path and every path under it, but of a pack's `assets` only those with text."""
    paths = [str(top)]
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if Path(parent).parent == assets:
            folders[:] = [name for name in folders if name in _ASSETS_WITH_TEXT]
            names.clear()
        paths += [f"{parent}{os.sep}{name}" for name in folders + names]
    return paths
