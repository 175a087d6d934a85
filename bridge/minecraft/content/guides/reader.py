"""Reads the guides of every known format."""

from collections.abc import Iterator

from bridge.minecraft.content.guides import (
    descriptions,
    engineers_manual,
    guideme,
    modonomicon,
    patchouli,
    ponder,
)
from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.reader import Content

# Of two pages that are equally about an item, the earlier one is used to describe it.
_FORMATS = descriptions, guideme, engineers_manual, patchouli, modonomicon, ponder


def read_guides(content: Content) -> Iterator[Page]:
    """Yield the pages of all guide books and help texts, without spoilers."""
    subjects = Subjects(content)
    for guide_format in _FORMATS:
        yield from guide_format.read_pages(content, subjects)
