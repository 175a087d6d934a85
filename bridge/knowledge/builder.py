"""Writes the catalog. It is a process of its own, so that the daemon neither stalls nor grows."""

import contextlib
import faulthandler
import functools
import os
import sqlite3
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from bridge.common.i18n import _, set_server_language
from bridge.knowledge import passages, words
from bridge.knowledge.catalog import SIZES, Job, Link
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import Source
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.text.spans import safe_to_show

_JARS_A_FOLDER = 6  # Thousands of small files open slowly.

# No journal: it is a draft until it is whole.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
CREATE TABLE about (stamp BLOB, summary BLOB);
CREATE TABLE names (id INTEGER PRIMARY KEY, item TEXT, language TEXT, name TEXT);
CREATE TABLE postings (term TEXT PRIMARY KEY, names BLOB);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE links (
    thing TEXT, link INTEGER, recipe INTEGER, PRIMARY KEY (thing, link, recipe)
) WITHOUT ROWID;
CREATE TABLE members (tag TEXT, item TEXT);
CREATE TABLE stations (type TEXT PRIMARY KEY, name TEXT);
CREATE INDEX names_by_item ON names (item);
CREATE INDEX members_by_tag ON members (tag);
CREATE INDEX members_by_item ON members (item);
{words.SCHEMA}"""


def build(job: Job, file: Path) -> None:
    order, content = job.order, _read(job)
    links = {
        (thing, link, number)
        for number, recipe in enumerate(content.recipes)
        for link, slots in ((Link.INPUT, recipe.inputs), (Link.OUTPUT, recipe.outputs))
        for slot in slots
        for thing in slot.any_of
    }
    things = {link[0] for link in links}
    things |= {t for recipe in content.recipes for slot in recipe.inputs for t in slot.but_not}
    members = [*_members(content, things & content.tags.entries.keys())]
    things |= {item for _tag, item in members} | content.named_items()
    names = [*_names(content, sorted(thing for thing in things if thing[0] not in "#?"))]
    stations = _stations(content, names)
    for number, recipe in enumerate(content.recipes):
        if block := stations[recipe.type][1]:
            links.add((block, Link.STATION, number))
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.executescript(_SCHEMA)
        add = database.executemany
        add("INSERT INTO names VALUES (?, ?, ?, ?)", ((n, *row) for n, row in enumerate(names)))
        add("INSERT INTO postings VALUES (?, ?)", _postings(names))
        add(
            "INSERT INTO recipes VALUES (?, ?)",
            enumerate(map(msgspec.json.encode, content.recipes)),
        )
        add("INSERT INTO links VALUES (?, ?, ?)", sorted(links))
        add("INSERT INTO members VALUES (?, ?)", members)
        add("INSERT INTO stations VALUES (?, ?)", ((k, name) for k, (name, _b) in stations.items()))
        search = words.WordSearch(database)
        for row, passage in enumerate(_passages(content)):
            search.add(row, passage)
        add(
            "INSERT INTO about VALUES (?, ?)", [(order.stamp, msgspec.json.encode(content.summary))]
        )


def _read(job: Job) -> Content:
    """Say which source is being read, and die if that takes too long: a pack's own regular
    expression may never end. The daemon then starts again without it."""
    sources, root = job.order.sources, Path(os.fsdecode(job.order.root))
    set_server_language(job.order.language)
    places = {source: place for place, source in enumerate(sources)}

    @functools.lru_cache(maxsize=1)
    def turn_to(source: Source) -> None:
        print(f"source {places[source]}", flush=True)
        seconds = job.seconds_a_jar * (_JARS_A_FOLDER if source.file.is_dir() else 1)
        faulthandler.dump_traceback_later(seconds, exit=True)

    wanted = [source for source in sources if places[source] not in job.left_out]
    content = Content(root, job.order.server, wanted, turn_to)
    faulthandler.cancel_dump_traceback_later()
    print("source none", flush=True)
    content.summary.gave_up = bool(job.left_out)
    for place in job.left_out:
        content.summary.files[sources[place].name(root)] = _("it takes too long to read")
    return content


def _stations(content: Content, names: list[tuple[str, str, str]]) -> dict[str, tuple[str, str]]:
    """Return each recipe type's name, and its block. No file links them, but their names may:
    "Cooking" is done in the mod's only "Cooking Pot"."""
    by_word = defaultdict(list)
    for item, language, name in names:
        if language == "en_us":
            by_word[item.partition(":")[0], name.partition(" ")[0]].append((name, item))
    found = {}
    for kind in {recipe.type for recipe in content.recipes}:
        title = content.station(kind) or plain_name(kind)
        alike = by_word[kind.partition(":")[0], title.partition(" ")[0]]
        fitting = [one for one in alike if one[0] == title] or [
            one for one in alike if one[0].startswith(f"{title} ") and title.endswith("ing")
        ]
        found[kind] = fitting[0] if len(fitting) == 1 else (title, "")
    return found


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


def _postings(names: list[tuple[str, str, str]]) -> Iterator[tuple[str, bytes]]:
    terms, found = Terms(), defaultdict[str, list[int]](list)
    for number, (_item, _language, name) in enumerate(names):
        for term in (own := terms.of_name(name)):
            found[term].append(number * SIZES + min(len(own), SIZES - 1))
    return ((term, array("Q", entries).tobytes()) for term, entries in found.items())


def _passages(content: Content) -> Iterator[passages.Passage]:
    for page in content.pages:
        for passage in passages.split(plain_line(page.book, 80), safe_to_show(page.text)):
            yield passage._replace(headings=(plain_line(page.title, 80),))


def main(file: str) -> None:
    build(msgspec.json.decode(sys.stdin.buffer.read(), type=Job), Path(file))
