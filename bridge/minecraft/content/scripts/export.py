"""Replaces the jars' recipes with the final ones, where KubeJS has written those out.

The bridge's own KubeJS script writes them after each start and reload. An admin can also have them
written with `/kubejs export debug`. Both go into the same folder.
"""

import contextlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from bridge.common.i18n import _
from bridge.minecraft.content.layers import File
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import Kind, Source

OUR_SCRIPT = "dbwapi.js"

_OUR_INDEX = "dbwapi.json"
_SAME_TIME_NS = 60 * 10**9  # Files that were copied together differ by less.


class Export(NamedTuple):
    """Which of the recipes are known to be final."""

    is_in_use: bool = False
    recipe_ids: frozenset[str] = frozenset()
    has_crafttweaker: bool = False
    """Whether it was made after CraftTweaker's scripts had run too."""
    has_gaps: bool = False
    """Whether the server has recipes that could not be written."""


class _Index(msgspec.Struct):
    """The file that our script writes last."""

    run: str
    parts: int


class _Part(msgspec.Struct):
    """Some of the recipes that our script wrote. One that could not be written is `{}`."""

    run: str
    recipes: dict[str, msgspec.Raw]


def apply_export(content: Content) -> Export:
    """Replace the recipes with those of an export that is complete and up to date, if any is."""
    source = next((one for one in content.sources if one.kind is Kind.EXPORT), None)
    if not source:
        return Export()
    if recipes := _read_our_export(content, source):
        return _replace_recipes(content, recipes)._replace(has_crafttweaker=True)
    if recipes := _read_debug_export(content, source):
        return _replace_recipes(content, recipes)
    return Export()


def _read_our_export(content: Content, source: Source) -> dict[str, File | None]:
    """Return the recipes that our script wrote, by id, or nothing if they cannot be relied on.

    The script deletes its index at each reload. So only with the script gone, or with files that
    the server has yet to load, can they be out of date. The next reload fixes that unasked.
    """
    files = content.loose_files[Kind.EXPORT]
    has_script = any(name.endswith(f"/{OUR_SCRIPT}") for name in content.loose_files[Kind.SCRIPTS])
    if _OUR_INDEX not in files or not has_script:
        return {}
    if _is_stale(source.file / _OUR_INDEX, _times_of_inputs(content)):
        return {}
    recipes: dict[str, File | None] = {}
    # The files may be caught while they are being written or downloaded, which is no fault.
    with contextlib.suppress(KeyError, ValueError, RecursionError):
        index = msgspec.json.decode(files[_OUR_INDEX].text, type=_Index)
        for number in range(index.parts):
            file = files[f"dbwapi_{number}.json"]
            part = msgspec.json.decode(file.text, type=_Part)
            if part.run != index.run:
                return {}
            for recipe_id, json in part.recipes.items():
                data = bytes(json)
                recipes[recipe_id] = None if data == b"{}" else File(file.name, data)
        return recipes
    return {}


def _read_debug_export(content: Content, source: Source) -> dict[str, File | None]:
    """Return the recipes of `/kubejs export debug` by id, or record why they are left out."""
    files = content.loose_files[Kind.EXPORT]
    recipes: dict[str, File | None] = {
        name.removeprefix("recipes/").removesuffix(".json").replace("/", ":", 1): file
        for name, file in files.items()
        if name.startswith("recipes/")
    }
    index = source.file / "index.json"
    stamp = index if index.exists() else source.file / "recipes"
    if not recipes and index.exists():
        problem = _(
            "this KubeJS export has no recipes. To export them, run dbwapi script install, and "
            "then /reload in the game. Or delete the folder"
        )
    elif recipes and _is_stale(stamp, chain(_times_of_inputs(content), _times_of_folders(content))):
        problem = _(
            "this KubeJS export is out of date, because a script, a mod or a datapack is newer. "
            "Run /kubejs export debug again (it reloads the server's data), or delete the folder"
        )
    else:
        return recipes
    for name, earlier_problem in content.summary.files.items():
        if content.source_of(name) == source and not earlier_problem:
            content.summary.files[name] = problem
    return {}


def _replace_recipes(content: Content, recipes: dict[str, File | None]) -> Export:
    """Make these the only recipes. For one that is None, the jar's version stays, unverified."""
    old = content.layers.files
    files = {path: layers for path, layers in old.items() if path.split("/")[2] != "recipe"}
    for recipe_id, file in recipes.items():
        path = f"data/{recipe_id.replace(':', '/recipe/', 1)}.json"
        if file and ":" in recipe_id:
            files[path] = [file]
        elif path in old:
            files[path] = old[path]
    content.layers.files = files
    final = frozenset(recipe_id for recipe_id, file in recipes.items() if file)
    return Export(is_in_use=True, recipe_ids=final, has_gaps=len(final) < len(recipes))


def _is_stale(export: Path, times_of_changes: Iterable[int]) -> bool:
    """Return True if any of the changes came after this file was written."""
    try:
        return max(times_of_changes, default=0) > export.stat().st_mtime_ns
    except OSError:  # A file has just been deleted, so the catalog is about to be built again.
        return True


def _times_of_inputs(content: Content) -> Iterator[int]:
    """Yield when each script and pack was changed. The bridge's own script changes no recipe."""
    for source in content.sources:
        if source.kind is Kind.SCRIPTS:
            scripts = [*source.file.rglob("*.js"), *source.file.rglob("*.zs")]
            yield from (one.lstat().st_mtime_ns for one in scripts if one.name != OUR_SCRIPT)
        elif source.kind in (Kind.MOD, Kind.KUBEJS, Kind.DATAPACK):
            is_folder = source.file.is_dir()
            files = source.file.glob("data/*/recipe/**/*.json") if is_folder else [source.file]
            yield from (one.stat().st_mtime_ns - _SAME_TIME_NS for one in files)


def _times_of_folders(content: Content) -> Iterator[int]:
    """Yield when each folder of scripts or mods was changed, which a deletion does too."""
    folders = {source.file.parent for source in content.sources if source.kind is Kind.MOD}
    for source in content.sources:
        if source.kind is Kind.SCRIPTS:
            folders.update(source.file.glob("**/"))
    yield from (folder.stat().st_mtime_ns - _SAME_TIME_NS for folder in folders)
