"""The server's items, recipes and guides, in a file that is only read, so it costs no memory."""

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
from bridge.knowledge.intent import is_asking_word
from bridge.knowledge.terms import Terms
from bridge.knowledge.words import WordSearch
from bridge.minecraft.content.recipes import Recipe
from bridge.minecraft.content.sources import Source
from bridge.minecraft.content.summary import Summary, plain_name
from bridge.minecraft.server_kind import ServerKind

SIZES = 256
"""A posting is a name's id times this, plus how many terms the name has."""

_FORMAT = 3
_CANDIDATES = 60
_RECIPES_READ = 200
_TERMS_USED = 64
_TYPO_LENGTH, _TYPO_LIKENESS = 4, 0.79

_NEAR = """
SELECT term FROM postings
WHERE term >= substr(?1, 1, 1) AND term < substr(?1, 1, 1) || char(1114111)
    AND abs(length(term) - length(?1)) <= 2
    AND (substr(term, 2, 1) = substr(?1, 2, 1) OR substr(term, -2) = substr(?1, -2))
LIMIT 1000
"""


class Link(IntEnum):
    """What a thing is to a recipe."""

    INPUT = 0
    OUTPUT = 1
    STATION = 2


class Order(msgspec.Struct):
    """All that a catalog is made from."""

    root: bytes
    server: ServerKind
    sources: list[Source]
    language: str
    """Of what it says of a file that it leaves out."""

    @property
    def stamp(self) -> bytes:
        return hashlib.sha256(msgspec.json.encode([_FORMAT, VERSION, self])).digest()


class Job(msgspec.Struct):
    order: Order
    seconds_a_jar: float
    left_out: list[int] = []
    """The places of sources that have brought the builder down."""


class Match(NamedTuple):
    item: str
    language: str
    terms: frozenset[str]
    """Those of its name that were asked for."""
    share: float
    """How much of its name they are."""
    is_guess: bool = False
    """All of them were spelt otherwise, so it may be another word: "store" for "stove"."""


class Catalog:
    """For one thread at a time. Raises sqlite3.Error if the file is missing or damaged."""

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(file, check_same_thread=False)
        try:
            self.stamp, summary = self._database.execute("SELECT * FROM about").fetchone()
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
        asked = {spelling for term in typed for spelling in self._spellings(term)}
        found: dict[str, Match] = {}
        for number in self._best_names(asked):
            query = "SELECT item, language, name FROM names WHERE id = ?"
            item, language, name = self._database.execute(query, [number]).fetchone()
            own = self._terms.of_name(name)
            shared = frozenset(own & asked)
            match = Match(item, language, shared, len(shared) / len(own), typed.isdisjoint(own))
            found.setdefault(item, match)
        return [*found.values()]

    def name(self, item: str, language: str = "en_us") -> str:
        """In English, and in the asker's language too if that has another."""
        query = "SELECT name FROM names WHERE item = ? AND language IN ('en_us', ?) ORDER BY id"
        return " / ".join(self._column(query, item, language)) or plain_name(item)

    def station(self, recipe_type: str) -> str:
        return self._column("SELECT name FROM stations WHERE type = ?", recipe_type)[0]

    def made_at(self, item: str) -> list[Recipe]:
        return self._linked([item], Link.STATION)

    def members(self, tag: str, most: int) -> list[str]:
        return self._column("SELECT item FROM members WHERE tag = ? LIMIT ?", tag, most)

    def recipes_for(self, item: str) -> list[Recipe]:
        return self._linked([item], Link.OUTPUT)

    def recipes_with(self, item: str) -> list[Recipe]:
        """Those that name it come before those that take one of its tags."""
        tags = self._column("SELECT tag FROM members WHERE item = ?", item)
        things = {item, *tags}
        return [
            recipe
            for recipe in dict.fromkeys(self._linked([item]) + self._linked(tags))
            if any(
                (things.issuperset(slot.any_of) if slot.needs_all else things & {*slot.any_of})
                and things.isdisjoint(slot.but_not)
                for slot in recipe.inputs
            )
        ]

    def _linked(self, things: Iterable[str], link: Link = Link.INPUT) -> list[Recipe]:
        query = (
            "SELECT json FROM links JOIN recipes ON id = recipe "
            "WHERE thing IN (SELECT value FROM json_each(?)) AND link = ? LIMIT ?"
        )
        found = self._column(query, json.dumps([*things]), link, _RECIPES_READ)
        return [msgspec.json.decode(text, type=Recipe) for text in found]

    def _best_names(self, terms: set[str]) -> list[int]:
        """Those with the most of the terms, and the least else."""
        hits: Counter[int] = Counter()
        query = "SELECT names FROM postings WHERE term IN (SELECT value FROM json_each(?))"
        for (packed,) in self._database.execute(query, [json.dumps(sorted(terms))]):
            hits.update(array("Q", packed))
        best = heapq.nlargest(_CANDIDATES, hits, lambda entry: hits[entry] ** 2 / (entry % SIZES))
        return [entry // SIZES for entry in best]

    def _spellings(self, term: str) -> list[str]:
        """Return the term, or those that it may be a slip for. The rest of a name decides."""
        is_russian = "а" <= term[0] <= "я"
        is_known = self._column("SELECT 1 FROM postings WHERE term = ?", term)
        if len(term) < _TYPO_LENGTH - is_russian or is_known or is_asking_word(term):
            return [term]
        near = self._column(_NEAR, term)
        # The stemmer takes more off some Russian endings than off others.
        longer = [word for word in near if is_russian and word.startswith(term)]
        return difflib.get_close_matches(term, near, 3, _TYPO_LIKENESS) or longer[:1]

    def _column(self, query: str, *values: object) -> list[str]:
        return [row[0] for row in self._database.execute(query, values)]
