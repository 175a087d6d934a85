"""The part of the catalog that holds the passages of guide books and quests.

A passage is sent only if its page is about an item that the question names, or if its title or one
of its sentences has the question's words. Words are matched, and not meanings.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence

from bridge.knowledge.catalog.names import NameIndex
from bridge.knowledge.catalog.part import Part
from bridge.knowledge.guide_ranking import Candidate, Question, Term, best_candidates
from bridge.knowledge.guide_terms import GuideTerms, language_of
from bridge.knowledge.passages import Passage
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.things import GAME, mod_of

MOST_GUIDE_PASSAGES = 3
"""Limit: The passages of guide books and quests that are sent with a question. The best matches are
sent.
"""

OTHER_LANGUAGES = "other"
"""Stands for the language of all pages that are not in English, Russian or Japanese."""

_TERMS_USED = 24
_CANDIDATES = 50
_MATCHES_RANKED = 2000
_WHOLE_SENTENCES = re.compile(r".+(?:[.!?] |[\n。！？])", re.DOTALL)

# A page is known by the id of its first passage. The searched text is stored as stemmed terms.
SCHEMA = """
CREATE TABLE guide_passages (id INTEGER PRIMARY KEY, page INT, book TEXT, headings TEXT, text TEXT);
CREATE VIRTUAL TABLE guide_search
    USING fts5(book, titles, sentences, language UNINDEXED, tokenize=ascii);
CREATE TABLE guide_terms (
    language TEXT, term TEXT, passages INT, share REAL, is_ordinary INT, is_jargon INT,
    PRIMARY KEY (language, term)
) WITHOUT ROWID;
CREATE TABLE guide_things (thing TEXT, language TEXT, page INT, passage INT, fit REAL);
CREATE INDEX guide_passages_by_page ON guide_passages (page);
CREATE INDEX guide_things_by_thing ON guide_things (thing, language);
"""
_TERM_QUERY = """
SELECT passages, share, is_ordinary, is_jargon FROM guide_terms WHERE language = ? AND term = ?
"""
_SEARCH_QUERY = """
SELECT rowid FROM guide_search WHERE guide_search MATCH ? AND language = ?
ORDER BY bm25(guide_search, 1.0, 4.0, 1.0) LIMIT ?
"""
_THINGS_QUERY = """
SELECT page, passage, fit FROM guide_things
WHERE thing IN (SELECT value FROM json_each(?)) AND language = ? ORDER BY fit DESC, page LIMIT ?
"""
_CANDIDATES_QUERY = """
SELECT id, page, guide_search.book, titles, sentences
FROM guide_passages JOIN guide_search ON guide_search.rowid = id
WHERE id IN (SELECT value FROM json_each(?))
"""
_PAGES_QUERY = """
SELECT id FROM guide_passages WHERE page IN (SELECT value FROM json_each(?)) LIMIT ?
"""


class GuideIndex(Part):
    """Searches the guides."""

    def __init__(self, database: sqlite3.Connection, names: NameIndex) -> None:
        super().__init__(database)
        self._names = names
        self._terms = GuideTerms()

    def find(self, text: str, things: Sequence[str] = (), room: int = 1500) -> list[Passage]:
        """Return the passages that answer a question, best first, in up to `room` characters.

        `things` are the items that the question names. The passages are in the question's
        language. If there are none, they are English ones about those items.
        """
        language = language_of(text)
        # What a mod's guide says of one of the game's own items is seldom what was asked.
        things = [thing for thing in things if mod_of(thing) != GAME]
        rows = self._search(text, things, language)
        if not rows and language != ENGLISH:
            rows = self._descriptions(things, language)[:1]
        if not rows and self._is_in_another_language(text, language):
            rows = self._search(text, things, OTHER_LANGUAGES)
        return _fitted(map(self._load, rows[:MOST_GUIDE_PASSAGES]), room)

    def describes(self, thing: str) -> bool:
        """Return True if a guide or a tooltip describes the thing."""
        return bool(self._descriptions([thing], ENGLISH))

    def _descriptions(self, things: Sequence[str], language: str) -> list[int]:
        """Return the ids of the passages that describe the things, best first."""
        links = self._links(things, language) + self._links(things, ENGLISH)
        return [passage for _page, passage, fit in links if fit]

    def _links(self, things: Sequence[str], language: str) -> list[tuple[int, int, float]]:
        """Return (page, its passage on the thing, how well that fits) for the things' pages."""
        values = json.dumps(list(things)), language, _CANDIDATES
        return self._database.execute(_THINGS_QUERY, values).fetchall()

    def _search(self, text: str, things: Sequence[str], language: str) -> list[int]:
        """Return the ids of the relevant passages in one language, best first."""
        terms = self._question_terms(text, language)
        names = (name for thing in things for name in self._names.of(thing, language).split(" / "))
        name_terms = [frozenset(self._terms.topic(name)) for name in names]
        question = Question(terms, name_terms)
        links = self._links(things, language)
        pages = {page for page, _passage, _fit in links}
        fits = {passage: fit for _page, passage, fit in reversed(links)}
        rows = [*fits, *self._column(_PAGES_QUERY, json.dumps(list(pages)), _CANDIDATES)]
        if query := _search_query(terms):
            rows += self._column(_SEARCH_QUERY, query, language, _CANDIDATES)
        found = self._database.execute(_CANDIDATES_QUERY, [json.dumps(rows)])
        candidates = [
            Candidate(
                row=row,
                book=frozenset(book.split()),
                titles=_groups(titles),
                sentences=_groups(sentences),
                opens_page=row == page,
                is_on_things_page=page in pages,
                fit=fits.get(row, 0),
            )
            for row, page, book, titles, sentences in found
        ]
        return [candidate.row for candidate in best_candidates(question, candidates)]

    def _question_terms(self, text: str, language: str) -> dict[str, Term]:
        """Return the terms that say what a question is about, with what is known of each."""
        terms = {}
        for term in self._terms.topic(text)[:_TERMS_USED]:
            known = self._database.execute(_TERM_QUERY, (language, term)).fetchone() or ()
            terms[term] = Term(*known)._replace(is_everyday=term in self._terms.everyday)
        return terms

    def _is_in_another_language(self, text: str, language: str) -> bool:
        """Return True if the pages in other languages have more of the question's words."""

        def count_known(pages_language: str) -> int:
            terms = self._question_terms(text, pages_language).values()
            return sum(term.passages > 0 for term in terms)

        return count_known(OTHER_LANGUAGES) > count_known(language)

    def _load(self, row: int) -> Passage:
        """Return the passage with this id."""
        query = "SELECT book, headings, text FROM guide_passages WHERE id = ?"
        book, headings, text = self._database.execute(query, [row]).fetchone()
        return Passage(book, tuple(headings.split("\n")), text)


def _fitted(passages: Iterable[Passage], room: int) -> list[Passage]:
    """Return as many of the passages as fit. If the first does not, return its first sentences."""
    found: list[Passage] = []
    for passage in passages:
        room -= len(passage.place)
        if len(passage.text) > room:
            opening = _WHOLE_SENTENCES.match(passage.text, 0, max(room, 0))
            return found or ([passage._replace(text=opening[0].strip())] if opening else [])
        room -= len(passage.text)
        found.append(passage)
    return found


def _search_query(terms: dict[str, Term]) -> str:
    """Return an FTS5 query for the rarest terms. Ranking takes time for each match."""
    chosen: list[str] = []
    matches = 0
    for count, term in sorted((about.passages, term) for term, about in terms.items()):
        matches += count
        if count and (not chosen or matches <= _MATCHES_RANKED):
            chosen.append(f'"{term}"')
    return " OR ".join(chosen)


def _groups(lines: str) -> list[frozenset[str]]:
    """Return the terms on each line of stored text."""
    return [frozenset(line.split()) for line in lines.split("\n")]
