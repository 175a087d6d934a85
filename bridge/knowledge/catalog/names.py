"""The part of the catalog that holds names and tags, and finds the things that a text names."""

import contextlib
import difflib
import heapq
import json
import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bridge.knowledge.catalog.part import Part
from bridge.knowledge.intent import is_intent_word
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import Registry, id_of, is_tag, is_words

# A posting is one integer: a name's id times this, plus the number of terms in the name.
_POSTING_BASE = 256
_CANDIDATES = 60
_TERMS_USED = 64
_SHORTEST_TYPO = 4
_TYPO_SIMILARITY = 0.79

_SIMILAR_TERMS_QUERY = """
SELECT term FROM postings
WHERE term >= substr(?1, 1, 1) AND term < substr(?1, 1, 1) || char(1114111)
    AND abs(length(term) - length(?1)) <= 2
    AND (substr(term, 2, 1) = substr(?1, 2, 1) OR substr(term, -2) = substr(?1, -2))
LIMIT 1000
"""
_SCHEMA = """
CREATE TABLE names (id INTEGER PRIMARY KEY, item TEXT, language TEXT, name TEXT);
CREATE TABLE postings (term TEXT PRIMARY KEY, names BLOB);
CREATE TABLE members (tag TEXT, item TEXT);
CREATE INDEX names_by_item ON names (item);
CREATE INDEX members_by_tag ON members (tag);
CREATE INDEX members_by_item ON members (item);
"""


class _Name(NamedTuple):
    """An item's name in one language."""

    item: str
    language: str
    name: str


class Match(NamedTuple):
    """An item that a text may name."""

    item: str
    language: str
    terms: frozenset[str]
    """The terms of the item's name that the text has."""
    share: float
    """The fraction of the name's terms that the text has."""
    is_guess: bool = False
    """Whether it matched by corrected spelling alone, which may be wrong: "store" for "stove"."""


class NameIndex(Part):
    """Queries the names of things, and the members of tags."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._terms = Terms()

    def match(self, text: str) -> list[Match]:
        """Return the items that the text may name, likeliest first."""
        typed = set(sorted(self._terms.of_name(text))[:_TERMS_USED])
        asked = {spelling for term in typed for spelling in self._correct_spelling(term)}
        found: dict[str, Match] = {}
        for name_id in self._best_name_ids(asked):
            query = "SELECT item, language, name FROM names WHERE id = ?"
            item, language, name = self._database.execute(query, [name_id]).fetchone()
            name_terms = self._terms.of_name(name)
            shared = frozenset(name_terms & asked)
            share = len(shared) / len(name_terms)
            is_guess = typed.isdisjoint(name_terms)
            found.setdefault(item, Match(item, language, shared, share, is_guess))
        return list(found.values())

    def of(self, item: str, language: str = "en_us") -> str:
        """Return the item's English name, then " / " and its name in the language, if different."""
        query = "SELECT name FROM names WHERE item = ? AND language IN ('en_us', ?) ORDER BY id"
        return " / ".join(self._column(query, item, language)) or plain_name(id_of(item))

    def tag_members(self, tag: str, most: int) -> list[str]:
        """Return up to `most` of the items in a tag."""
        return self._column("SELECT item FROM members WHERE tag = ? LIMIT ?", tag, most)

    def tags_of(self, item: str) -> list[str]:
        """Return the tags that hold the thing, among those that the catalog uses."""
        return self._column("SELECT tag FROM members WHERE item = ?", item)

    def _best_name_ids(self, terms: set[str]) -> list[int]:
        """Return the ids of the names that have the most of these terms, and the fewest others."""
        hits: Counter[int] = Counter()
        query = "SELECT names FROM postings WHERE term IN (SELECT value FROM json_each(?))"
        for (packed,) in self._database.execute(query, [json.dumps(sorted(terms))]):
            hits.update(array("Q", packed))

        def score(posting: int) -> float:
            terms_in_name = posting % _POSTING_BASE
            return hits[posting] ** 2 / terms_in_name

        return [posting // _POSTING_BASE for posting in heapq.nlargest(_CANDIDATES, hits, score)]

    def _correct_spelling(self, term: str) -> list[str]:
        """Return the term itself, or the known terms that it may be a typo for.

        The rest of a name decides between several.
        """
        is_russian = "а" <= term[0] <= "я"
        shortest_typo = _SHORTEST_TYPO - 1 if is_russian else _SHORTEST_TYPO
        is_known = self._column("SELECT 1 FROM postings WHERE term = ?", term)
        if len(term) < shortest_typo or is_known or is_intent_word(term):
            return [term]
        similar = self._column(_SIMILAR_TERMS_QUERY, term)
        corrections = difflib.get_close_matches(term, similar, 3, _TYPO_SIMILARITY)
        if is_russian and not corrections:
            # The stemmer takes more off some Russian endings than off others.
            return [word for word in similar if word.startswith(term)][:1]
        return corrections


def write_names(database: sqlite3.Connection, content: Content, mentioned: set[str]) -> None:
    """Store the names of all items, and of the things that the catalog's other parts mention."""
    members = list(_tag_members(content, mentioned & content.tags.entries.keys()))
    things = mentioned | {item for _tag, item in members}
    things.update(filter(content.exists, content.names.named(Registry.ITEM)))
    named = sorted(thing for thing in things if not (is_tag(thing) or is_words(thing)))
    names = list(_item_names(content, named))
    name_rows = ((name_id, *name) for name_id, name in enumerate(names))
    database.executescript(_SCHEMA)
    database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", name_rows)
    database.executemany("INSERT INTO postings VALUES (?, ?)", _postings(names))
    database.executemany("INSERT INTO members VALUES (?, ?)", members)


def _tag_members(content: Content, tags: set[str]) -> Iterator[tuple[str, str]]:
    """Yield (tag, item) for each item in each of the tags."""
    for tag in sorted(tags):
        with contextlib.suppress(RecursionError):  # A tag nested too deep is shown by its name.
            yield from ((tag, item) for item in content.tags.members(tag))


def _item_names(content: Content, items: list[str]) -> Iterator[_Name]:
    """Yield each different name of each item, with the first language that uses it."""
    for item in items:
        languages: dict[str, str] = {}
        for language, name in content.names.of(item).items():
            languages.setdefault(name, language)
        yield from (_Name(item, language, name) for name, language in languages.items())


def _postings(names: list[_Name]) -> Iterator[tuple[str, bytes]]:
    """Return the rows of the inverted index: each term, with the packed names that have it."""
    terms = Terms()
    postings = defaultdict[str, list[int]](list)
    for name_id, (_item, _language, name) in enumerate(names):
        name_terms = terms.of_name(name)
        posting = name_id * _POSTING_BASE + min(len(name_terms), _POSTING_BASE - 1)
        for term in name_terms:
            postings[term].append(posting)
    return ((term, array("Q", entries).tobytes()) for term, entries in postings.items())
