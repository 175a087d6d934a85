"""The part of the catalog that holds recipes, and the usual way to make each thing."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from bridge.knowledge.catalog.names import NameIndex
from bridge.knowledge.catalog.part import Part
from bridge.knowledge.planning.efforts import Efforts
from bridge.knowledge.planning.usual_ways import UsualWays
from bridge.minecraft.content.recipes.model import AnyRecipe, RawRecipe, Recipe, Slot

_RECIPES_READ = 200
_DECODER: msgspec.json.Decoder[AnyRecipe] = msgspec.json.Decoder(AnyRecipe)
_SCHEMA = """
CREATE TABLE recipes (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE links (
    thing TEXT, link INTEGER, rank INTEGER, recipe INTEGER, PRIMARY KEY (thing, link, rank, recipe)
) WITHOUT ROWID;
CREATE TABLE usual_ways (position INTEGER PRIMARY KEY, thing TEXT UNIQUE, recipe INTEGER, choices);
"""


class _Link(IntEnum):
    """The role that a thing has in a recipe."""

    INPUT = 0
    OUTPUT = 1
    MACHINE = 2


class UsualWay(NamedTuple):
    """The recipe by which a thing is usually made."""

    position: int
    """A number that is higher than that of anything which it is made from."""
    recipe: Recipe
    choices: list[str]
    """The thing that goes in each slot that is used up."""


class RecipeIndex(Part):
    """Finds the recipes that make or take a thing."""

    def __init__(self, database: sqlite3.Connection, names: NameIndex) -> None:
        super().__init__(database)
        self._names = names

    def making(self, thing: str) -> list[AnyRecipe]:
        """Return the recipes that may give the thing, with the usual way first."""
        return self._linked([thing], _Link.OUTPUT)

    def usual_way(self, thing: str) -> UsualWay | None:
        """Return how a thing is usually made, or None if it is usually mined, grown or dropped."""
        query = "SELECT position, json, choices FROM usual_ways JOIN recipes ON id = recipe"
        row = self._database.execute(f"{query} WHERE thing = ?", [thing]).fetchone()
        if not row:
            return None
        return UsualWay(row[0], msgspec.json.decode(row[1], type=Recipe), json.loads(row[2]))

    def using(self, thing: str) -> list[AnyRecipe]:
        """Return the recipes that take the thing as an input.

        Those that name the thing come before those that take one of its tags.
        """
        tags = self._names.tags_of(thing)
        found = self._linked([thing], _Link.INPUT) + self._linked(tags, _Link.INPUT)
        thing_and_tags = {thing, *tags}
        return [
            recipe
            for recipe in dict.fromkeys(found)
            if isinstance(recipe, RawRecipe)
            or any(fits_slot(thing_and_tags, slot) for slot in recipe.inputs)
        ]

    def count_uses(self, thing: str) -> int:
        """Return about how many recipes take the thing or one of its tags, without reading them."""
        query = (
            "SELECT count(*) FROM links "
            "WHERE thing IN (SELECT value FROM json_each(?)) AND link = ?"
        )
        things = json.dumps([thing, *self._names.tags_of(thing)])
        return int(self._column(query, things, _Link.INPUT)[0])

    def made_at(self, item: str) -> list[Recipe]:
        """Return the recipes for which the item is the machine."""
        found = self._linked([item], _Link.MACHINE)
        return [recipe for recipe in found if isinstance(recipe, Recipe)]

    def _linked(self, things: Iterable[str], link: _Link) -> list[AnyRecipe]:
        """Return the recipes in which any of these things has the given role."""
        query = (
            "SELECT json FROM links JOIN recipes ON id = recipe "
            "WHERE thing IN (SELECT value FROM json_each(?)) AND link = ? "
            "ORDER BY thing, rank LIMIT ?"
        )
        found = self._column(query, json.dumps([*things]), link, _RECIPES_READ)
        return [_DECODER.decode(text) for text in found]


def fits_slot(item_and_tags: set[str], slot: Slot) -> bool:
    """Return True if a recipe's slot accepts an item, given as its id and its tags."""
    return item_and_tags.isdisjoint(slot.but_not) and not item_and_tags.isdisjoint(slot.any_of)


def write_recipes(
    database: sqlite3.Connection, recipes: Sequence[AnyRecipe], efforts: Efforts
) -> None:
    """Store the recipes and the usual ways."""
    usual = UsualWays(recipes, efforts)
    links = {*_input_links(recipes), *_output_links(recipes, efforts, usual)}
    ways = (
        (position, thing, way.recipe, json.dumps(way.choices))
        for position, (thing, way) in enumerate(usual.ways.items())
        if way.recipe is not None
    )
    database.executescript(_SCHEMA)
    rows = enumerate(map(msgspec.json.encode, recipes))
    database.executemany("INSERT INTO recipes VALUES (?, ?)", rows)
    database.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", sorted(links))
    database.executemany("INSERT INTO usual_ways VALUES (?, ?, ?, ?)", ways)


def _input_links(recipes: Sequence[AnyRecipe]) -> Iterator[tuple[str, _Link, int, int]]:
    """Yield a row for each input and each machine of each recipe."""
    for row, recipe in enumerate(recipes):
        if isinstance(recipe, RawRecipe):
            yield from ((thing, _Link.INPUT, 1, row) for thing in recipe.likely_inputs)
        else:
            things = {thing for slot in recipe.inputs for thing in slot.any_of}
            yield from ((thing, _Link.INPUT, 0, row) for thing in things)
            yield from ((item, _Link.MACHINE, 0, row) for item in recipe.machine_items)


def _output_links(
    recipes: Sequence[AnyRecipe], efforts: Efforts, usual: UsualWays
) -> Iterator[tuple[str, _Link, int, int]]:
    """Yield a row for each thing that each recipe may give, with the recipe's rank for it."""
    rows_by_thing = defaultdict(list)
    for row, recipe in enumerate(recipes):
        for thing in efforts.results(recipe):
            rows_by_thing[thing].append(row)
    for thing, rows in rows_by_thing.items():
        for rank, row in enumerate(usual.in_order(thing, rows)):
            yield thing, _Link.OUTPUT, rank, row
