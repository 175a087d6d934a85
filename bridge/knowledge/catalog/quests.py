"""The part of the catalog that holds every quest. Hidden ones are here too: ask a `View` first."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from bridge.knowledge.catalog.part import Part
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN, Names
from bridge.minecraft.content.quests.model import Details, Outline, QuestBook, Words
from bridge.minecraft.content.things import is_tag

MOST_QUEST_NAMES_TRIED = 300
"""Limit: The names of quests that are compared with a question. The best matches are compared."""

_ORIGINAL = ""  # Stands for the language that the book was written in.
_ASKED_IN = (ENGLISH, RUSSIAN, JAPANESE)
_SCHEMA = """
CREATE TABLE quest_outline (outline BLOB);
CREATE TABLE quest_details (id TEXT PRIMARY KEY, details BLOB);
CREATE TABLE quest_words (id TEXT, language TEXT, words BLOB, PRIMARY KEY (id, language));
CREATE VIRTUAL TABLE quest_names USING fts5(terms, id UNINDEXED, task UNINDEXED, tokenize=ascii);
"""


class QuestName(NamedTuple):
    """One name by which a player may mean a quest or a chapter."""

    id: str
    terms: frozenset[str]
    task: int
    """The number of the task, from 1, that asks for a thing of this name. A title has 0."""


class QuestIndex(Part):
    """Finds quests by name, and loads them."""

    def outline(self) -> Outline:
        """Return how the quests hang together. It is empty on a server with no quests."""
        (packed,) = self._column("SELECT outline FROM quest_outline")
        return msgspec.msgpack.decode(packed, type=Outline)

    def details(self, quest: str) -> Details:
        """Return what a quest needs and gives."""
        (packed,) = self._column("SELECT details FROM quest_details WHERE id = ?", quest)
        return msgspec.msgpack.decode(packed, type=Details)

    def words(self, part: str, language: str) -> Words:
        """Return the words of a quest or a chapter in a language, or else as they were written."""
        found = self._column(
            "SELECT words FROM quest_words WHERE id = ? AND language IN (?, ?) "
            "ORDER BY language DESC",
            *(part, language, _ORIGINAL),
        )
        return msgspec.msgpack.decode(found[0], type=Words) if found else Words("")

    def names_with(self, terms: set[str]) -> list[QuestName]:
        """Return the names that have some of the terms, likeliest first."""
        rows = self._database.execute(
            "SELECT id, terms, task FROM quest_names WHERE quest_names MATCH ? "
            "ORDER BY rank LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), MOST_QUEST_NAMES_TRIED),
        )
        return [QuestName(part, frozenset(name.split()), task) for part, name, task in rows]


def write_quests(database: sqlite3.Connection, book: QuestBook, names: Names) -> None:
    """Store the quest book, in the languages in which questions on quests are understood."""
    encode = msgspec.msgpack.encode
    database.executescript(_SCHEMA)
    database.execute("INSERT INTO quest_outline VALUES (?)", [encode(book.outline)])
    details = ((quest, encode(details)) for quest, details in book.details.items())
    database.executemany("INSERT INTO quest_details VALUES (?, ?)", details)
    words = ((part, language, encode(words)) for part, language, words in _kept_words(book))
    database.executemany("INSERT INTO quest_words VALUES (?, ?, ?)", words)
    terms = Terms()
    rows = ((" ".join(terms.of(name)), part, task) for name, part, task in _names(book, names))
    database.executemany("INSERT INTO quest_names VALUES (?, ?, ?)", dict.fromkeys(rows))


def _kept_words(book: QuestBook) -> Iterator[tuple[str, str, Words]]:
    """Yield the id, the language and the words of each quest and chapter."""
    for index, (language, words_by_id) in enumerate(book.words.items()):
        if index == 0 or language in _ASKED_IN:
            for part, words in words_by_id.items():
                yield part, language if index else _ORIGINAL, words


def _names(book: QuestBook, names: Names) -> Iterator[tuple[str, str, int]]:
    """Yield each name of each quest and chapter, with its id and the number of its task."""
    for part, _language, words in _kept_words(book):
        yield words.title, part, 0
    for quest, details in book.details.items():
        for number, task in enumerate(details.tasks, start=1):
            for thing in task.things:
                if not is_tag(thing):
                    for language, name in names.of(thing).items():
                        if language in _ASKED_IN:
                            yield name, quest, number
