"""Writes the catalog. It is a process of its own, so that the daemon neither stalls nor grows."""

import contextlib
import os
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from bridge.common.text import safe_to_show
from bridge.knowledge import passages, words
from bridge.knowledge.catalog import Order
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_line

# No journal: it is a draft until it is whole.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
CREATE TABLE about (stamp BLOB, summary BLOB);
CREATE TABLE names (id INTEGER PRIMARY KEY, item TEXT, language TEXT, name TEXT);
CREATE TABLE postings (term TEXT, name INTEGER, size INTEGER, PRIMARY KEY (term, name))
    WITHOUT ROWID;
CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE recipes (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE links (
    thing TEXT, is_output INTEGER, recipe INTEGER, PRIMARY KEY (thing, is_output, recipe)
) WITHOUT ROWID;
CREATE TABLE members (tag TEXT, item TEXT);
CREATE TABLE stations (type TEXT PRIMARY KEY, name TEXT);
CREATE INDEX names_by_item ON names (item);
CREATE INDEX members_by_tag ON members (tag);
CREATE INDEX members_by_item ON members (item);
{words.SCHEMA}"""


def build(order: Order, file: Path) -> None:
    content = Content(Path(os.fsdecode(order.root)), order.server, order.sources)
    links = {
        (thing, is_output, number)
        for number, recipe in enumerate(content.recipes)
        for is_output, slots in enumerate((recipe.inputs, recipe.outputs))
        for slot in slots
        for thing in slot.any_of
    }
    things = {link[0] for link in links}
    things |= {t for recipe in content.recipes for slot in recipe.inputs for t in slot.but_not}
    members = [*_members(content, things & content.tags.entries.keys())]
    things |= {item for _tag, item in members} | content.named_items()
    names = [*_names(content, sorted(thing for thing in things if thing[0] not in "#?"))]
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.executescript(_SCHEMA)
        add = database.executemany
        add("INSERT INTO names VALUES (?, ?, ?, ?)", ((n, *row) for n, row in enumerate(names)))
        add("INSERT INTO postings VALUES (?, ?, ?)", sorted(_postings(names)))
        database.execute("INSERT INTO vocabulary SELECT DISTINCT term FROM postings")
        add(
            "INSERT INTO recipes VALUES (?, ?)",
            enumerate(map(msgspec.json.encode, content.recipes)),
        )
        add("INSERT INTO links VALUES (?, ?, ?)", sorted(links))
        add("INSERT INTO members VALUES (?, ?)", members)
        types = {recipe.type for recipe in content.recipes}
        add("INSERT INTO stations VALUES (?, ?)", ((kind, content.station(kind)) for kind in types))
        search = words.WordSearch(database)
        for row, passage in enumerate(_passages(content)):
            search.add(row, passage)
        add(
            "INSERT INTO about VALUES (?, ?)", [(order.stamp, msgspec.json.encode(content.summary))]
        )


def _members(content: Content, tags: set[str]) -> Iterator[tuple[str, str]]:
    for tag in sorted(tags):
        with contextlib.suppress(RecursionError):  # Then it is shown by its name.
            yield from ((tag, item) for item in content.tags.members(tag))


def _names(content: Content, items: list[str]) -> Iterator[tuple[str, str, str]]:
    for item in items:
        languages: dict[str, str] = {}
        for language, name in content.names(item).items():
            languages.setdefault(name, language)
        yield from ((item, language, name) for name, language in languages.items())


def _postings(names: list[tuple[str, str, str]]) -> Iterator[tuple[str, int, int]]:
    terms = Terms()
    for number, (_item, _language, name) in enumerate(names):
        own = terms.of_name(name)
        yield from ((term, number, len(own)) for term in own)


def _passages(content: Content) -> Iterator[passages.Passage]:
    for page in content.pages:
        for passage in passages.split(plain_line(page.book, 80), safe_to_show(page.text)):
            yield passage._replace(headings=(plain_line(page.title, 80),))


if __name__ == "__main__":
    build(msgspec.json.decode(sys.stdin.buffer.read(), type=Order), Path(sys.argv[1]))
