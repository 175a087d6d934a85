"""Replaces the jars' recipes with those of a KubeJS export."""

import re

from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import Kind

_RECIPE_SCRIPT = re.compile(r"ServerEvents\s*\.\s*recipes")
_SAME_TIME_NS = 60 * 10**9  # Files that were copied together differ by less.


def apply_export(content: Content) -> None:
    """Replace the recipes with those of a KubeJS export.

    The export has every recipe as of when it was made. Packs installed since then override it.
    """
    scripts = [
        content.source_of(file.name).changed
        for name, file in content.loose_files[Kind.SCRIPTS].items()
        if name.endswith(".zs") or _RECIPE_SCRIPT.search(file.text)
    ]
    content.summary.may_be_scripted = bool(scripts)
    files = content.loose_files[Kind.EXPORT]
    if not any(name.startswith("recipes/") for name in files):
        return
    export = next(source for source in content.sources if source.kind is Kind.EXPORT)
    by_path = {_path_in_pack(n): [f] for n, f in files.items() if not n.startswith("removed_")}
    removed = {_path_in_pack(name) for name in files if name.startswith("removed_")}
    packs = (Kind.MOD, Kind.KUBEJS, Kind.DATAPACK)
    newer = {
        source
        for source in content.sources
        if source.kind in packs and source.changed > export.changed + _SAME_TIME_NS
    }
    for path, layers in content.layers.files.items():
        source = content.source_of(layers[-1].name)
        overrides = path not in by_path or source.kind is Kind.DATAPACK
        is_recipe = path.split("/")[2] == "recipe"
        if not is_recipe or (source in newer and overrides and path not in removed):
            by_path[path] = layers
    content.layers.files = by_path
    content.summary.may_be_scripted = bool(newer) or max(scripts, default=0) > export.changed


def _path_in_pack(exported: str) -> str:
    """Return the path that an exported recipe's file would have in a datapack."""
    return re.sub(r"^[^/]+/([^/]+)/", r"data/\1/recipe/", exported)
