"""The type that holds one page of a guide."""

from typing import NamedTuple

from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN

TITLE_LENGTH = 80

LANGUAGES = ENGLISH, RUSSIAN, JAPANESE
"""The languages in which mods' guides are read: those that a question's script tells apart."""


class Page(NamedTuple):
    """One quest or one entry of a guide book, as plain text."""

    book: str
    title: str
    text: str
    """Paragraphs, with an empty line between them. A line such as `# Fuel` starts a section."""
    language: str = ENGLISH
    things: tuple[str, ...] = ()
    """What the page is about, as far as its file says."""
    mod: str = ""
    """The id of the mod that the page belongs to, if any."""
