"""The part of the catalog that holds the passages of guide books and quests."""

import sqlite3
from collections.abc import Iterable, Iterator

from bridge.knowledge import passages, words
from bridge.knowledge.catalog.part import Part
from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.summary import plain_line
from bridge.text.spans import safe_to_show

MOST_GUIDE_PASSAGES = 2


class GuideIndex(Part):
    """Searches the guides."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._search = words.WordSearch(database)

    def find(self, text: str) -> list[Passage]:
        """Return the passages that share enough terms with the text.

        A modpack's books have nearly every word somewhere, so a long question needs two in common.
        """
        terms = Terms()
        asked = set(terms.of(text))

        def is_relevant(passage: Passage) -> bool:
            in_passage = set(terms.of(f"{passage.source} {passage.text}"))
            return len(asked & in_passage) >= min(2, len(asked) / 2)

        relevant = [passage for passage in self._search.find(text) if is_relevant(passage)]
        return relevant[:MOST_GUIDE_PASSAGES]


def write_guides(database: sqlite3.Connection, pages: Iterable[Page]) -> None:
    """Store the pages as passages that can be searched."""
    database.executescript(words.SCHEMA)
    search = words.WordSearch(database)
    for row, passage in enumerate(_passages(pages)):
        search.add(row, passage)


def _passages(pages: Iterable[Page]) -> Iterator[Passage]:
    """Yield the passages of the pages, each under its page's title."""
    for page in dict.fromkeys(pages):
        for passage in passages.split(plain_line(page.book, 80), safe_to_show(page.text)):
            yield passage._replace(headings=(plain_line(page.title, 80),))
