"""Fills the catalog's tables of guide books and quests."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bridge.knowledge import passages
from bridge.knowledge.catalog.guides import OTHER_LANGUAGES, SCHEMA
from bridge.knowledge.guide_terms import GuideTerms, language_of
from bridge.knowledge.passages import Passage
from bridge.minecraft.content.guides.markup import item_name
from bridge.minecraft.content.guides.pages import LANGUAGES, TITLE_LENGTH, Page
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_line
from bridge.minecraft.content.things import GAME, Registry, mod_of
from bridge.text.spans import safe_to_show

MOST_THINGS_OF_PAGE = 200
"""Limit: The items that one page of a guide book is linked to. For other items, only a search by
words finds the page.
"""

_SHARE_OF_SCRIPT = 0.2
# Among so few passages, a word is unlikely to be found by chance.
_FEW_PASSAGES = 50
# A passage that is only a link to another page tells nothing.
_ONLY_A_LINK = re.compile(r"See [^.,\n]{1,60}\.?")
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
# The text under these keys has the words that players use for the unmodded game. Mods put their
# potions and banners under longer keys of the game's namespace.
_GAME_KEY = re.compile(
    r"\w+\.minecraft\.\w+$|advancements\.(?:story|nether|end|adventure|husbandry)\."
)


def write_guides(database: sqlite3.Connection, content: Content, pages: Iterable[Page]) -> None:
    """Store the pages as passages that can be searched, with what is needed to judge a match."""
    database.executescript(SCHEMA)
    writer = _Writer(database, content)
    for page in dict.fromkeys(pages):
        if language := _language_of_page(page):
            writer.add(page, language)
    writer.add_terms()


class _Stored(NamedTuple):
    """A stored passage, with the terms of its last heading and of each of its sentences."""

    row: int
    heading: set[str]
    sentences: list[list[str]]

    def fit(self, name: set[str]) -> float:
        """Return how well it describes the thing with this name, from 0 to 2."""
        if self.heading and self.heading <= name:
            return 1 + len(self.heading) / len(name)
        if name <= self.heading:
            return 1
        return 0.5 if any(map(name.issubset, self.sentences)) else 0


class _Writer:
    """Stores pages, and counts their terms."""

    def __init__(self, database: sqlite3.Connection, content: Content) -> None:
        self._database = database
        self._content = content
        self._terms = GuideTerms()
        self._passages = Counter[str]()
        self._passages_with_term = defaultdict[str, Counter[str]](Counter)
        self._names: set[str] = set()
        """The terms of the titles and of the books' names."""

    def add(self, page: Page, language: str) -> None:
        """Store a page's passages, and the items that it is about."""
        book = self._book_terms(page)
        first_row = self._passages.total()
        stored = []
        for passage in _split(page):
            titles = [self._terms.topic(heading) for heading in passage.headings]
            sentences = [list(self._terms.of(one)) for one in _SENTENCE_END.split(passage.text)]
            row = self._passages.total()
            self._database.execute(
                "INSERT INTO guide_search (rowid, book, titles, sentences, language) "
                "VALUES (?, ?, ?, ?, ?)",
                (row, " ".join(book), _lines(titles), _lines(sentences), language),
            )
            self._database.execute(
                "INSERT INTO guide_passages VALUES (?, ?, ?, ?, ?)",
                (row, first_row, passage.file, "\n".join(passage.headings), passage.text),
            )
            in_text = set[str]().union(*sentences)
            self._passages[language] += 1
            self._passages_with_term[language].update(in_text.union(book, *titles))
            self._names.update(book, titles[0] if page.mod else ())
            stored.append(_Stored(row, set(titles[-1]), sentences))
        if stored:
            for thing in page.things[:MOST_THINGS_OF_PAGE]:
                self._add_thing(thing, language, stored)

    def add_terms(self) -> None:
        """Store how common each term is, and whether it is jargon: a word that points to a mod."""
        names = self._content.names
        ordinary = set(self._terms.everyday)
        for key, text in names.words[ENGLISH].items():
            if _GAME_KEY.match(key):
                ordinary.update(self._terms.of(text))
        for registry in (Registry.ITEM, Registry.ENTITY):
            for thing in names.named(registry):
                if mod_of(thing) != GAME:
                    self._names.update(self._terms.of(names.english(thing)))
        for language, counts in self._passages_with_term.items():
            total = self._passages[language]
            # The server has the game's own words only in English.
            named = self._names if language == ENGLISH else set()
            jargon = (counts.keys() if total <= _FEW_PASSAGES else named) - ordinary
            rows = (
                (language, term, count, count / total, term in ordinary, term in jargon)
                for term, count in counts.items()
            )
            self._database.executemany("INSERT INTO guide_terms VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _book_terms(self, page: Page) -> list[str]:
        """Return the terms by which a question may name a page's book or mod."""
        mod = self._content.layers.mods.get(page.mod)
        if not mod:
            return self._terms.topic(page.book)
        initials = "".join(word[0] for word in mod.name.split())
        return self._terms.topic(f"{mod.id} {mod.name} {initials if len(initials) > 1 else ''}")

    def _add_thing(self, thing: str, language: str, page: list[_Stored]) -> None:
        """Tie a thing to a page, and to the passage of it that describes the thing best."""
        name = self._terms.topic(item_name(self._content.names, thing, language))

        def rank(passage: _Stored) -> tuple[float, list[bool]]:
            # A name's earlier words say more: a "Dense Covered Cable" is first of all dense.
            return passage.fit(set(name)), [term in passage.heading for term in name]

        best = max(page, key=rank)
        row = thing, language, page[0].row, best.row, best.fit(set(name))
        self._database.execute("INSERT INTO guide_things VALUES (?, ?, ?, ?, ?)", row)


def _language_of_page(page: Page) -> str | None:
    """Return the language to search a page in, or None for a translation that was never made.

    The script decides, because a pack's author may write any language into the English file.
    """
    if page.language not in LANGUAGES:
        return OTHER_LANGUAGES
    written_in = language_of(page.text, _SHARE_OF_SCRIPT)
    return written_in if page.language in (ENGLISH, written_in) else None


def _split(page: Page) -> Iterator[Passage]:
    """Yield the passages of a page, each under the page's title and its own headings."""
    for passage in passages.split(plain_line(page.book, TITLE_LENGTH), safe_to_show(page.text)):
        if passage.text not in passage.headings and not _ONLY_A_LINK.fullmatch(passage.text):
            headings = (plain_line(one, TITLE_LENGTH) for one in (page.title, *passage.headings))
            yield passage._replace(headings=tuple(dict.fromkeys(headings)))


def _lines(groups: list[list[str]]) -> str:
    """Return groups of terms as text, with a line for each group."""
    return "\n".join(" ".join(terms) for terms in groups)
