"""Builds the catalog. It runs as a process of its own, so the daemon neither stalls nor grows."""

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
from typing import NamedTuple

import msgspec

from bridge.common.i18n import _, set_server_language
from bridge.knowledge import passages, words
from bridge.knowledge.catalog import POSTING_BASE, BuildJob, Link
from bridge.knowledge.terms import Terms
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import Source
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.text.spans import safe_to_show

# A folder gets this many times a jar's time limit, because thousands of small files open slowly.
_FOLDER_TIME_FACTOR = 6

# The file needs no journal, because it is only a draft until it is complete.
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


class _Name(NamedTuple):
    """An item's name in one language."""

    item: str
    language: str
    name: str


class _Station(NamedTuple):
    """The place where one type of recipe is made."""

    name: str
    block: str
    """The id of the block, or an empty string if that is unknown."""


def build(job: BuildJob, file: Path) -> None:
    """Read the job's sources, and write a catalog of them into an empty file."""
    content = _read_sources(job)
    links = set(_ingredient_and_result_links(content))
    things = {thing for thing, _link, _recipe_id in links}
    things.update(_excluded_ingredients(content))
    members = list(_tag_members(content, things & content.tags.entries.keys()))
    things |= {item for _tag, item in members} | content.named_items()
    # A tag starts with "#", and what is only described in words starts with "?".
    items = sorted(thing for thing in things if thing[0] not in "#?")
    names = list(_item_names(content, items))
    stations = _find_stations(content, names)
    for recipe_id, recipe in enumerate(content.recipes):
        if block := stations[recipe.type].block:
            links.add((block, Link.STATION, recipe_id))

    name_rows = ((name_id, *name) for name_id, name in enumerate(names))
    recipe_rows = enumerate(map(msgspec.json.encode, content.recipes))
    station_rows = ((recipe_type, station.name) for recipe_type, station in stations.items())
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        database.executescript(_SCHEMA)
        database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", name_rows)
        database.executemany("INSERT INTO postings VALUES (?, ?)", _postings(names))
        database.executemany("INSERT INTO recipes VALUES (?, ?)", recipe_rows)
        database.executemany("INSERT INTO links VALUES (?, ?, ?)", sorted(links))
        database.executemany("INSERT INTO members VALUES (?, ?)", members)
        database.executemany("INSERT INTO stations VALUES (?, ?)", station_rows)
        search = words.WordSearch(database)
        for row, passage in enumerate(_guide_passages(content)):
            search.add(row, passage)
        about = job.inputs.fingerprint, msgspec.json.encode(content.summary)
        database.execute("INSERT INTO about VALUES (?, ?)", about)


def _read_sources(job: BuildJob) -> Content:
    """Read the sources, printing the index of each, and exit if one takes too long.

    A pack's own regular expression may never end. The daemon then runs the builder again without
    the source that was printed last.
    """
    sources = job.inputs.sources
    root = Path(os.fsdecode(job.inputs.root))
    set_server_language(job.inputs.language)
    indexes = {source: index for index, source in enumerate(sources)}

    @functools.lru_cache(maxsize=1)  # A repeated call for the same source must not reset its timer.
    def start_source(source: Source) -> None:
        print(f"source {indexes[source]}", flush=True)
        seconds = job.seconds_per_jar * (_FOLDER_TIME_FACTOR if source.file.is_dir() else 1)
        faulthandler.dump_traceback_later(seconds, exit=True)

    wanted = [source for source in sources if indexes[source] not in job.left_out]
    content = Content(root, job.inputs.server, wanted, start_source)
    faulthandler.cancel_dump_traceback_later()
    print("source none", flush=True)
    for index in job.left_out:
        content.summary.gave_up = True
        content.summary.files[sources[index].name(root)] = _("it takes too long to read")
    return content


def _ingredient_and_result_links(content: Content) -> Iterator[tuple[str, Link, int]]:
    """Yield (item or tag, its role, recipe id) for each ingredient and result of each recipe."""
    for recipe_id, recipe in enumerate(content.recipes):
        for link, slots in ((Link.INPUT, recipe.inputs), (Link.OUTPUT, recipe.outputs)):
            for slot in slots:
                for thing in slot.any_of:
                    yield thing, link, recipe_id


def _excluded_ingredients(content: Content) -> Iterator[str]:
    """Yield the items and tags that a recipe names as exceptions to an ingredient."""
    for recipe in content.recipes:
        for slot in recipe.inputs:
            yield from slot.but_not


def _find_stations(content: Content, names: list[_Name]) -> dict[str, _Station]:
    """Return the station of each recipe type.

    No file links a type to its block, but their names may: "Cooking" is done in the mod's only
    "Cooking Pot".
    """
    by_mod_and_first_word = defaultdict(list)
    for item, language, name in names:
        if language == "en_us":
            key = item.partition(":")[0], name.partition(" ")[0]
            by_mod_and_first_word[key].append(_Station(name, item))
    stations = {}
    for recipe_type in {recipe.type for recipe in content.recipes}:
        title = content.station(recipe_type) or plain_name(recipe_type)
        similar = by_mod_and_first_word[recipe_type.partition(":")[0], title.partition(" ")[0]]
        matches = [station for station in similar if station.name == title]
        if not matches and title.endswith("ing"):
            matches = [station for station in similar if station.name.startswith(f"{title} ")]
        stations[recipe_type] = matches[0] if len(matches) == 1 else _Station(title, "")
    return stations


def _tag_members(content: Content, tags: set[str]) -> Iterator[tuple[str, str]]:
    """Yield (tag, item) for each item in each of the tags."""
    for tag in sorted(tags):
        with contextlib.suppress(RecursionError):  # A tag nested too deep is shown by its name.
            yield from ((tag, item) for item in content.tags.members(tag))


def _item_names(content: Content, items: list[str]) -> Iterator[_Name]:
    """Yield each different name of each item, with the first language that uses it."""
    for item in items:
        languages: dict[str, str] = {}
        for language, name in content.names(item).items():
            languages.setdefault(name, language)
        yield from (_Name(item, language, name) for name, language in languages.items())


def _postings(names: list[_Name]) -> Iterator[tuple[str, bytes]]:
    """Return the rows of the inverted index: each term, with the packed names that have it."""
    terms = Terms()
    postings = defaultdict[str, list[int]](list)
    for name_id, (_item, _language, name) in enumerate(names):
        name_terms = terms.of_name(name)
        posting = name_id * POSTING_BASE + min(len(name_terms), POSTING_BASE - 1)
        for term in name_terms:
            postings[term].append(posting)
    return ((term, array("Q", entries).tobytes()) for term, entries in postings.items())


def _guide_passages(content: Content) -> Iterator[passages.Passage]:
    """Yield the passages of the guide books and quests, each under its page's title."""
    for page in content.pages:
        for passage in passages.split(plain_line(page.book, 80), safe_to_show(page.text)):
            yield passage._replace(headings=(plain_line(page.title, 80),))


def main(file: str) -> None:
    """Build the catalog for the job that standard input holds as JSON."""
    build(msgspec.json.decode(sys.stdin.buffer.read(), type=BuildJob), Path(file))
