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

_READ = (
    "plugins/*.jar", "plugins/Essentials/warps/*.yml", "kubejs/data/**/*.json",
    "kubejs/assets/**/*.json", "kubejs/server_scripts/**/*.js", "scripts/**/*.zs",
    "local/kubejs/export/index.json", "local/kubejs/export/*recipes/**/*.json",
    "config/ftbquests/quests/**/*.snbt", "patchouli_books/**/*.json",
)  # fmt: skip
_READ_OF_PACKS = "*.zip", "*/pack.mcmeta", "*/data/**/*.json", "*/assets/**/*.json"


class Kind(StrEnum):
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
    kind: Kind
    path: bytes
    """As the system has it, since a name need not be UTF-8."""
    changed: int
    """When it last was, in nanoseconds."""
    size: int

    @property
    def file(self) -> Path:
        return Path(os.fsdecode(self.path))

    def name(self, root: Path) -> str:
        inside = self.file.relative_to(root) if self.file.is_relative_to(root) else self.file
        return safe_to_show(inside.as_posix())


def find_sources(root: Path, server: ServerKind, datapacks: Iterable[Path]) -> list[Source]:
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
        *_changes((Kind.GAME, jar) for jar in _game_jars(root, server)),
        *(() if server.is_paper else _jars(Kind.MOD, root / "mods")),
        *_jars(Kind.PLUGIN, root / "plugins"),
        *_changes(others),
    ]


async def refresh_sources(
    root: Path, world: Path, server: ServerKind, folder: ServerFolder
) -> bool:
    """Of all that `find_sources` may give, the files that are read."""
    game, loader = _game_jar_patterns(server)
    if not await folder.refresh(root, *game, *loader, names_only=True):
        return False
    done = await asyncio.gather(
        *(folder.refresh(jar) for jar in _game_jars(root, server)),
        folder.refresh(root, *_READ, *([] if server.is_paper else ["mods/*.jar"])),
        folder.refresh(world, "level.dat", *(f"datapacks/{part}" for part in _READ_OF_PACKS)),
    )
    return all(done)


def _game_jars(root: Path, server: ServerKind) -> Iterator[Path]:
    """Old versions stay behind, so take the running one's, or else the newest."""
    for patterns in _game_jar_patterns(server):
        for pattern in patterns:
            if jars := [jar for jar in root.glob(pattern) if jar.is_file()]:
                yield max(jars, key=lambda jar: jar.stat().st_mtime)
                break


def _game_jar_patterns(server: ServerKind) -> tuple[list[str], list[str]]:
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


def _jars(kind: Kind, folder: Path) -> list[Source]:
    """With no Path for each: there are hundreds, and they are listed at every question."""
    found = []
    with contextlib.suppress(OSError), os.scandir(os.fsencode(folder)) as entries:
        for entry in entries:
            if entry.name.lower().endswith(b".jar"):
                with contextlib.suppress(OSError):
                    stat = entry.stat()
                    found.append(Source(kind, entry.path, stat.st_mtime_ns, stat.st_size))
    return sorted(found)


def _changes(places: Iterable[tuple[Kind, Path]]) -> Iterator[Source]:
    for kind, path in places:
        if stats := [*_stats(kind, path)]:
            changed, size = max(s.st_mtime_ns for s in stats), sum(s.st_size for s in stats)
            yield Source(kind, os.fsencode(path), changed, size)


def _stats(kind: Kind, path: Path) -> Iterator[os.stat_result]:
    """Of all that tells whether the source has changed."""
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
    below = (f"{parent}/{name}" for parent, inner, names in os.walk(top) for name in inner + names)
    return [str(top), *below]
