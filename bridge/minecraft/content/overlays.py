"""Applies a pack's overlays: folders whose files replace its own in some versions of the game."""

import math
from typing import Any

from bridge.minecraft.content.packs import Pack, listed

PackFormat = tuple[float, float]
"""The major and minor version of the datapack format."""


def pack_format(version: dict[str, Any]) -> PackFormat | None:
    """Return the datapack format that the game's `version.json` names, if it names one."""
    formats = version.get("pack_version", {})
    major = formats.get("data_major", formats.get("data"))
    return (major, formats.get("data_minor", 0)) if major else None


def overlay_files(pack: Pack, meta: dict[str, Any], game: PackFormat | None) -> dict[str, str]:
    """Map each path that an overlay provides to the overlay's file. The last overlay wins.

    `meta` is the pack's `pack.mcmeta`.
    """
    files: dict[str, str] = {}
    for overlay in listed(meta.get("overlays", {}).get("entries")):
        if game and _applies(overlay, game):
            folder = f"{overlay['directory']}/"
            inside = (name for name in pack.names if name.startswith(f"{folder}data/"))
            files |= {name.removeprefix(folder): name for name in inside}
    return files


def _applies(overlay: dict[str, Any], game: PackFormat) -> bool:
    """Return True if an overlay's range of formats, in its old or its new form, has the game's."""
    knows_new_form = game >= (82, 0)
    formats = overlay.get("formats")
    if knows_new_form and "min_format" in overlay:
        lowest, highest = overlay["min_format"], overlay["max_format"]
    elif isinstance(formats, dict):
        lowest, highest = formats["min_inclusive"], formats["max_inclusive"]
    elif formats is not None:
        lowest, highest = listed(formats)[0], listed(formats)[-1]
    else:
        return False
    # A bound with no minor version takes in all the minor versions.
    return (*listed(lowest), 0)[:2] <= game <= (*listed(highest), math.inf)[:2]
