"""Finds the files that say what is on a server, in the order that they override each other."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from bridge.common.i18n import N_
from bridge.common.server_folder import ServerFolder
from bridge.minecraft.server_kind import ServerKind
from bridge.text.spans import safe_to_show

_SOURCE_PATTERNS = (
    "plugins/*.jar", "plugins/Essentials/warps/*.yml", "kubejs/data/**/*.json",
    "kubejs/assets/**/*.json", "kubejs/server_scripts/**/*.js", "scripts/**/*.zs",
    "local/kubejs/export/index.json", "local/kubejs/export/*recipes/**/*.json",
    "config/ftbquests/quests/**/*.snbt", "patchouli_books/**/*.json",
)  # fmt: skip
_DATAPACK_PATTERNS = "*.zip", "*/pack.mcmeta", "*/data/**/*.json", "*/assets/**/*.json"


class Kind(StrEnum):
    """The kind of a source, which decides how it is read."""

    GAME = N_("game")
    MOD = N_("mod")
    PLUGIN = N_("plugin")
    DATAPACK = N_("datapack")
    KUBEJS = N_("KubeJS data")
    SCRIPTS = N_("scripts")
    EXPORT = N_("KubeJS export")
    QUESTS = N_("quests")
    BOOKS = N_("books")
    WARPS = N_("warps")


class Source(NamedTuple):
    """A jar, a zip or a folder to read, with the time and size that show when it changes."""

    kind: Kind
    path: bytes
    """The path in bytes, since a name need not be UTF-8."""
    changed: int
    """When the source was last modified, in nanoseconds."""
    size: int

    @property
    def file(self) -> Path:
        """The source's path, as a Path."""
        return Path(os.fsdecode(self.path))

    def name(self, root: Path) -> str:
        """Return the path to show, relative to the server's folder if it is inside that."""
        inside = self.file.relative_to(root) if self.file.is_relative_to(root) else self.file
        return safe_to_show(inside.as_posix())


def find_sources(root: Path, server: ServerKind, datapacks: Iterable[Path]) -> list[Source]:
    """Return the server's sources, in an order in which later ones override earlier ones."""
    others = [
        (Kind.KUBEJS, root / "kubejs"),
        *((Kind.DATAPACK, pack) for pack in datapacks),
        (Kind.SCRIPTS, root / "kubejs" / "server_scripts"),
        (Kind.SCRIPTS, root / "scripts"),
        (Kind.EXPORT, root / "local" / "kubejs" / "export"),
        (Kind.QUESTS, root / "config" / "ftbquests" / "quests"),
        (Kind.BOOKS, root / "patchouli_books"),
        (Kind.WARPS, root / "plugins" / "Essentials" / "warps"),
    ]
    return [
        *_existing_sources((Kind.GAME, jar) for jar in _game_jars(root, server)),
        *(() if server.is_paper else _jar_sources(Kind.MOD, root / "mods")),
        *_jar_sources(Kind.PLUGIN, root / "plugins"),
        *_existing_sources(others),
    ]


async def refresh_sources(
    root: Path, world: Path, server: ServerKind, folder: ServerFolder
) -> bool:
    """Download the files of a remote server's sources. Return False if the link is down."""
    game, loader = _game_jar_patterns(server)
    if not await folder.refresh(root, *game, *loader, names_only=True):
        return False
    mods = [] if server.is_paper else ["mods/*.jar"]
    done = await asyncio.gather(
        *(folder.refresh(jar) for jar in _game_jars(root, server)),
        folder.refresh(root, *_SOURCE_PATTERNS, *mods),
        folder.refresh(world, "level.dat", *(f"datapacks/{part}" for part in _DATAPACK_PATTERNS)),
    )
    return all(done)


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


def _jar_sources(kind: Kind, folder: Path) -> list[Source]:
    """Return a source for each jar in a folder, sorted.

    It builds no Path objects: there are hundreds of jars, and they are listed at every question.
    """
    found = []
    with contextlib.suppress(OSError), os.scandir(os.fsencode(folder)) as entries:
        for entry in entries:
            if entry.name.lower().endswith(b".jar"):
                with contextlib.suppress(OSError):
                    stat = entry.stat()
                    found.append(Source(kind, entry.path, stat.st_mtime_ns, stat.st_size))
    return sorted(found)


def _existing_sources(places: Iterable[tuple[Kind, Path]]) -> Iterator[Source]:
    """Yield a source for each path that exists, with its latest time and total size."""
    for kind, path in places:
        if stats := [*_stats(kind, path)]:
            changed = max(stat.st_mtime_ns for stat in stats)
            size = sum(stat.st_size for stat in stats)
            yield Source(kind, os.fsencode(path), changed, size)


def _stats(kind: Kind, path: Path) -> Iterator[os.stat_result]:
    """Yield the status of each file that shows whether the source has changed."""
    match kind:
        case Kind.KUBEJS:
            files = _tree(path / "data") + _tree(path / "assets")
        case Kind.EXPORT:  # Not each of its 40,000 files.
            files = [f"{path}/{name}" for name in ("index.json", "recipes", "added_recipes")]
        case Kind.WARPS if os.access(path, os.F_OK):
            files = [*_tree(path), str(path.with_name("config.yml"))]
        case _:
            files = _tree(path)
    for file in files:
        with contextlib.suppress(OSError):
            yield os.stat(file)  # noqa: PTH116 - A Path for each would take longer than this.


def _tree(top: Path) -> list[str]:
    """Return this path, and the path of every file and folder under it."""
    below = (f"{parent}/{name}" for parent, inner, names in os.walk(top) for name in inner + names)
    return [str(top), *below]
