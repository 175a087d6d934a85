"""Queries the catalog: an SQLite file of the server's items, recipes and guides.

The builder writes the file. It is only read here, so it costs no memory.
"""

import difflib
import hashlib
import heapq
import json
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import msgspec

from bridge.common.version import VERSION
from bridge.knowledge.intent import is_intent_word
from bridge.knowledge.terms import Terms
from bridge.knowledge.words import WordSearch
from bridge.minecraft.content.recipes import Recipe, Slot
from bridge.minecraft.content.sources import Source
from bridge.minecraft.content.summary import Summary, plain_name
from bridge.minecraft.server_kind import ServerKind

POSTING_BASE = 256
"""A posting is one integer: a name's id times this, plus the number of terms in the name."""

_FORMAT = 4
_CANDIDATES = 60
_RECIPES_READ = 200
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


class Link(IntEnum):
    """The role that an item or a tag has in a recipe."""

    INPUT = 0
    OUTPUT = 1
    STATION = 2


class CatalogInputs(msgspec.Struct):
    """Everything that a catalog is built from."""

    root: bytes
    server: ServerKind
    sources: list[Source]
    language: str
    """The language in which the builder says why it leaves a file out."""

    @property
    def fingerprint(self) -> bytes:
        """A hash that changes whenever the catalog must be rebuilt."""
        return hashlib.sha256(msgspec.json.encode([_FORMAT, VERSION, self])).digest()


class BuildJob(msgspec.Struct):
    """The instructions that are sent to the builder process."""

    inputs: CatalogInputs
    seconds_per_jar: float
    left_out: list[int] = []
    """The indexes in `inputs.sources` of those that made the builder crash or time out."""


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


class Catalog:
    """An open catalog file, for one thread at a time.

    Raises sqlite3.Error if the file is missing or damaged.
    """

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(file, check_same_thread=False)
        try:
            self.fingerprint, summary = self._database.execute("SELECT * FROM about").fetchone()
        except sqlite3.Error:
            self.close()
            raise
        self.summary = msgspec.json.decode(summary, type=Summary)
        self.guides = WordSearch(self._database)
        self._terms = Terms()

    def close(self) -> None:
        self._database.close()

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

    def name(self, item: str, language: str = "en_us") -> str:
        """Return the item's English name, then " / " and its name in the language, if different."""
        query = "SELECT name FROM names WHERE item = ? AND language IN ('en_us', ?) ORDER BY id"
        return " / ".join(self._column(query, item, language)) or plain_name(item)

    def station_name(self, recipe_type: str) -> str:
        """Return the name of the place where recipes of this type are made, such as "Stove"."""
        return self._column("SELECT name FROM stations WHERE type = ?", recipe_type)[0]

    def recipes_made_at(self, item: str) -> list[Recipe]:
        """Return the recipes for which the item is the crafting station."""
        return self._linked_recipes([item], Link.STATION)

    def tag_members(self, tag: str, most: int) -> list[str]:
        """Return up to `most` of the items in a tag."""
        return self._column("SELECT item FROM members WHERE tag = ? LIMIT ?", tag, most)

    def recipes_for(self, item: str) -> list[Recipe]:
        """Return the recipes that make the item."""
        return self._linked_recipes([item], Link.OUTPUT)

    def recipes_with(self, item: str) -> list[Recipe]:
        """Return the recipes that take the item as an ingredient.

        Those that name the item come before those that take one of its tags.
        """
        tags = self._column("SELECT tag FROM members WHERE item = ?", item)
        by_item = self._linked_recipes([item], Link.INPUT)
        by_tag = self._linked_recipes(tags, Link.INPUT)
        item_and_tags = {item, *tags}
        return [
            recipe
            for recipe in dict.fromkeys(by_item + by_tag)
            if any(_fits_slot(item_and_tags, slot) for slot in recipe.inputs)
        ]

    def _linked_recipes(self, things: Iterable[str], link: Link) -> list[Recipe]:
        """Return the recipes in which any of these items or tags has the given role."""
        query = (
            "SELECT json FROM links JOIN recipes ON id = recipe "
            "WHERE thing IN (SELECT value FROM json_each(?)) AND link = ? LIMIT ?"
        )
        found = self._column(query, json.dumps([*things]), link, _RECIPES_READ)
        return [msgspec.json.decode(text, type=Recipe) for text in found]

    def _best_name_ids(self, terms: set[str]) -> list[int]:
        """Return the ids of the names that have the most of these terms, and the fewest others."""
        hits: Counter[int] = Counter()
        query = "SELECT names FROM postings WHERE term IN (SELECT value FROM json_each(?))"
        for (packed,) in self._database.execute(query, [json.dumps(sorted(terms))]):
            hits.update(array("Q", packed))

        def score(posting: int) -> float:
            terms_in_name = posting % POSTING_BASE
            return hits[posting] ** 2 / terms_in_name

        return [posting // POSTING_BASE for posting in heapq.nlargest(_CANDIDATES, hits, score)]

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

    def _column(self, query: str, *values: object) -> list[str]:
        """Run a query, and return the first column of each row."""
        return [row[0] for row in self._database.execute(query, values)]


def _fits_slot(item_and_tags: set[str], slot: Slot) -> bool:
    """Return True if a recipe's slot accepts an item, given as its id and its tags."""
    if not item_and_tags.isdisjoint(slot.but_not):
        return False
    if slot.needs_all:
        return item_and_tags.issuperset(slot.any_of)
    return not item_and_tags.isdisjoint(slot.any_of)
