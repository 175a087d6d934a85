"""Adds the names that some mods put together in code, under the keys where we look for them.

Without this, a glyph would be named after its id, which often differs from its name in the game.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from bridge.minecraft.content.names import ENGLISH, MAX_ITEM_NAME_LENGTH


class _CodedName(NamedTuple):
    """Says how a mod makes the names of one family of things."""

    part: re.Pattern[str]
    """The language keys of the part that differs from thing to thing."""
    key: str
    """The key that the whole name belongs under."""
    frame: str = ""
    """The key of a text such as "Glyph of %s" that the part goes into, if there is one."""


_CELL = "item.techreborn.cell"
_CODED_NAMES = (
    _CodedName(re.compile(r"(\w+)\.glyph_name\.(\w+)"), r"item.\1.\2", "ars_nouveau.glyph_of"),
    _CodedName(re.compile(r"(item\.theurgy\.\w+)\.source"), r"\1", r"\1"),
    _CodedName(re.compile(r"fluid_type\.enderio\.(\w+)"), r"fluid.enderio.fluid_\1_still"),
    _CodedName(re.compile(r"block\.techreborn\.(\w+)"), rf"{_CELL}.\1", f"{_CELL}.fluid"),
    _CodedName(re.compile(r"block\.minecraft\.(water|lava)"), rf"{_CELL}.\1", f"{_CELL}.fluid"),
)
_PLACEHOLDER = re.compile(r"%(?:1\$)?s|\$fluid\$")


def add_coded_names(words: Mapping[str, dict[str, str]]) -> None:
    """Add the whole names to each language that has their words."""
    english = dict(words[ENGLISH])
    for rule in _CODED_NAMES:
        for found in filter(None, map(rule.part.fullmatch, english)):
            for texts in words.values():
                if rule.frame:
                    frame = texts.get(found.expand(rule.frame), "")
                    name = _put_into(frame, texts.get(found[0]) or english[found[0]])
                else:
                    name = texts.get(found[0], "")
                if name:
                    texts[found.expand(rule.key)] = name


def _put_into(frame: str, part: str) -> str:
    """Return the frame with the part in its placeholder."""
    return _PLACEHOLDER.sub(lambda _found: part, frame[:MAX_ITEM_NAME_LENGTH], count=1)
