"""Reads the guides of every known format.

Guides are read in English, Russian and Japanese. A secret or locked entry is left out even for a
player who has unlocked it. That is most of the books of Botania and PneumaticCraft, and several of
Occultism's chapters.
"""

from collections import Counter
from collections.abc import Iterator

from bridge.minecraft.content.guides import (
    descriptions,
    engineers_manual,
    guideme,
    modonomicon,
    patchouli,
    ponder,
)
from bridge.minecraft.content.guides.markup import MAX_GUIDE_PAGE_LENGTH
from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.reader import Content

MAX_GUIDE_LENGTH_OF_MOD = 5_000_000
"""Limit: The characters in all the guide books of one mod. Further pages are left out, because any
number of small files can point to one long text.
"""

# Of two pages that are equally about an item, the earlier one is used to describe it.
_FORMATS = descriptions, guideme, engineers_manual, patchouli, modonomicon, ponder


def read_guides(content: Content) -> Iterator[Page]:
    """Yield the pages of all guide books and help texts, without spoilers."""
    subjects = Subjects(content)
    lengths = Counter[str]()
    for guide_format in _FORMATS:
        for page in guide_format.read_pages(content, subjects):
            text = page.text[:MAX_GUIDE_PAGE_LENGTH]
            lengths[page.mod] += len(text)
            if lengths[page.mod] <= MAX_GUIDE_LENGTH_OF_MOD:
                yield page._replace(text=text)
