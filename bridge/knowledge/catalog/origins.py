"""The part of the catalog that holds loot, ores, trades, fuels, enchantments and advancements."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

import msgspec

from bridge.knowledge.catalog.part import Part
from bridge.knowledge.terms import Terms, folded
from bridge.minecraft.content.origins.model import (
    Advancement,
    Enchantment,
    Fuel,
    Loot,
    Ore,
    Record,
    Topic,
    Trader,
)
from bridge.minecraft.content.things import Registry, registry_of

MOST_ORIGINS = 40
"""Limit: The loot tables, ores, traders and enchantments that are looked up for one item, each
counted separately. The rest are skipped, starting with the least likely loot.
"""

_SCHEMA = """
CREATE TABLE origins (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE origin_links (
    thing TEXT, link INTEGER, rank REAL, origin INTEGER, PRIMARY KEY (thing, link, rank, origin)
) WITHOUT ROWID;
CREATE TABLE origin_names (
    word TEXT, words TEXT, is_phrase INTEGER, topic TEXT, origin INTEGER,
    PRIMARY KEY (word, words, topic, origin)
) WITHOUT ROWID;
"""
_LINKED_QUERY = """
SELECT json FROM origin_links JOIN origins ON id = origin
WHERE thing = ? AND link = ? ORDER BY rank DESC LIMIT ?
"""
_NAMES_QUERY = """
SELECT words, is_phrase, topic, origin FROM origin_names
WHERE word IN (SELECT value FROM json_each(?)) ORDER BY origin
"""
_ARTICLE = re.compile("(?i)^(an?|the) ")
_DECODER = msgspec.json.Decoder(Record)

_Kind = TypeVar("_Kind", bound=Record)


class _Link(IntEnum):
    """What a record says of a thing."""

    COMES_FROM_LOOT = 0
    COMES_FROM_ORE = 1
    IS_SOLD = 2
    DROPS = 3
    BURNS = 4
    TAKES_ENCHANTMENT = 5
    IS_BOUGHT = 6


class Mention(NamedTuple):
    """A name that a text has, which may or may not be meant as one."""

    topic: Topic
    words: frozenset[str]
    row: int


class OriginIndex(Part):
    """Finds records by a thing that they are about, or by their own name."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._terms = Terms()

    def has_any(self, item: str) -> bool:
        """Return True if an item has an ore, is in some loot, or is sold."""
        query = "SELECT 1 FROM origin_links WHERE thing = ? AND link IN (?, ?, ?) LIMIT 1"
        links = _Link.COMES_FROM_LOOT, _Link.COMES_FROM_ORE, _Link.IS_SOLD
        return bool(self._column(query, item, *links))

    def loot_with(self, thing: str) -> list[Loot]:
        """Return the loot that has an item or an enchantment, the likeliest first."""
        return self._linked(thing, _Link.COMES_FROM_LOOT, Loot)

    def ores_for(self, item: str) -> list[Ore]:
        """Return the ores that are an item, drop it, or are smelted into it."""
        return self._linked(item, _Link.COMES_FROM_ORE, Ore)

    def sellers_of(self, item: str) -> list[Trader]:
        """Return the traders that may sell an item."""
        return self._linked(item, _Link.IS_SOLD, Trader)

    def buyers_of(self, item: str) -> list[Trader]:
        """Return the traders that may take an item in a trade."""
        return self._linked(item, _Link.IS_BOUGHT, Trader)

    def dropped_by(self, block: str) -> list[Loot]:
        """Return a block's loot, unless it merely drops itself."""
        return self._linked(block, _Link.DROPS, Loot)

    def as_fuel(self, item: str) -> list[Fuel]:
        """Return an item's worth as fuel and compost, if that is known."""
        return self._linked(item, _Link.BURNS, Fuel)

    def enchantments_for(self, item: str) -> list[Enchantment]:
        """Return the enchantments that go on an item."""
        return self._linked(item, _Link.TAKES_ENCHANTMENT, Enchantment)

    def mentions(self, text: str) -> list[Mention]:
        """Return each name that the text has the whole of."""
        words = plain_words(text)
        phrase = f" {' '.join(words)} "
        terms = self._terms.of_name(text)
        rows = self._database.execute(_NAMES_QUERY, [json.dumps([*words, *terms])])
        return [
            Mention(Topic(topic), frozenset(name.split()), row)
            for name, is_phrase, topic, row in rows
            if (f" {name} " in phrase if is_phrase else terms.issuperset(name.split()))
        ]

    def record(self, mention: Mention) -> Record:
        """Return the record that a name stands for."""
        (text,) = self._column("SELECT json FROM origins WHERE id = ?", mention.row)
        record: Record = _DECODER.decode(text)
        return record

    def _linked(self, thing: str, link: _Link, kind: type[_Kind]) -> list[_Kind]:
        found = self._column(_LINKED_QUERY, thing, link, MOST_ORIGINS)
        return [msgspec.json.decode(text, type=kind) for text in found]


def plain_words(text: str) -> list[str]:
    """Return a text's words in lower case, without apostrophes, and not stemmed."""
    return re.findall(r"\w+", re.sub("['’]", "", folded(text)))


def write_origins(database: sqlite3.Connection, records: Sequence[Record]) -> set[str]:
    """Store the records, and return the items that they name."""
    terms = Terms()
    database.executescript(_SCHEMA)
    for row, record in enumerate(records):
        database.execute("INSERT INTO origins VALUES (?, ?)", (row, msgspec.json.encode(record)))
        links = [(*link, row) for link in _links(record)]
        database.executemany("INSERT OR IGNORE INTO origin_links VALUES (?, ?, ?, ?)", links)
        names = [(*name, row) for name in _names(record, terms)]
        database.executemany("INSERT OR IGNORE INTO origin_names VALUES (?, ?, ?, ?, ?)", names)
    return {item for record in records for item in _items(record)}


def _links(record: Record) -> Iterator[tuple[str, _Link, float]]:
    """Yield each thing that a record is found by, with its rank among such records."""
    match record:
        case Loot(place=place):
            if registry_of(place.subject) is Registry.BLOCK:
                yield place.subject, _Link.DROPS, 0
            ranks: dict[str, float] = {}
            for drop in record.drops:
                for thing in {drop.stack.item, *drop.stack.enchantments} - {record.own_item}:
                    ranks.setdefault(thing, drop.rank if place.is_known else drop.rank - 1)
            yield from ((thing, _Link.COMES_FROM_LOOT, rank) for thing, rank in ranks.items())
        case Ore():
            # The ore with the most kinds of vein is the usual one.
            yield from ((item, _Link.COMES_FROM_ORE, len(record.heights)) for item in record.items)
        case Trader():
            yield from ((trade.gives[0].item, _Link.IS_SOLD, 0) for trade in record.trades)
            wanted = (stack for trade in record.trades for stack, _count in trade.wants)
            yield from ((stack.item, _Link.IS_BOUGHT, 0) for stack in wanted)
        case Fuel():
            yield record.item, _Link.BURNS, 0
        case Enchantment():
            yield from ((item, _Link.TAKES_ENCHANTMENT, 0) for item in record.items)


def _names(record: Record, terms: Terms) -> Iterator[tuple[str, str, bool, Topic]]:
    """Yield a row for each of a record's names, which is found by its longest word.

    An English title must be typed as it is, since the stems of Looting and Channeling are
    everyday words.
    """
    match record:
        case Loot(place=place) if place.topic:
            topic, names = place.topic, place.names
        case Trader():
            topic, names = Topic.TRADER, record.names
        case Enchantment():
            topic, names = Topic.ENCHANTMENT, record.names
        case Advancement():
            topic, names = Topic.ADVANCEMENT, record.names
        case _:
            return
    for name in set(names):
        words = plain_words(_ARTICLE.sub("", name))
        is_phrase = isinstance(record, Enchantment | Advancement) and "".join(words).isascii()
        if not is_phrase:
            words = sorted(terms.of_name(name))
        if words:
            yield max(words, key=len), " ".join(words), is_phrase, topic


def _items(record: Record) -> Iterator[str]:
    """Yield the items whose names are needed to describe a record."""
    if isinstance(record, Loot):
        yield from (drop.stack.item for drop in record.drops)
    elif isinstance(record, Trader):
        for trade in record.trades:
            yield from (stack.item for stack, _count in (*trade.wants, trade.gives))
