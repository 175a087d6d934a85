"""The type that holds one page of a guide."""

from typing import NamedTuple

from bridge.minecraft.content.names import ENGLISH


class Page(NamedTuple):
    """One quest or one entry of a guide book, as plain text."""

    book: str
    title: str
    text: str
    language: str = ENGLISH
    things: tuple[str, ...] = ()
    """What the page is about, as far as its file says."""
