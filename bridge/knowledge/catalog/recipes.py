"""The part of the catalog that holds the recipes."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

import msgspec

from bridge.knowledge.catalog.names import NameIndex
from bridge.knowledge.catalog.part import Part
from bridge.minecraft.content.recipes.model import AnyRecipe, RawRecipe, Recipe, Slot

_RECIPES_READ = 200
_DECODER: msgspec.json.Decoder[AnyRecipe] = msgspec.json.Decoder(AnyRecipe)
_SCHEMA = """
CREATE TABLE recipes (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE links (
    thing TEXT, link INTEGER, recipe INTEGER, PRIMARY KEY (thing, link, recipe)
) WITHOUT ROWID;
"""


class _Link(IntEnum):
    """The role that a thing has in a recipe."""

    INPUT = 0
    OUTPUT = 1
    MACHINE = 2


class RecipeIndex(Part):
    """Finds the recipes that make or take a thing."""

    def __init__(self, database: sqlite3.Connection, names: NameIndex) -> None:
        super().__init__(database)
        self._names = names

    def making(self, thing: str) -> list[AnyRecipe]:
        """Return the recipes that make the thing, or that give one item of a tag that it is in."""
        found = self._linked([thing], _Link.OUTPUT)
        return found + self._linked(self._names.tags_of(thing), _Link.OUTPUT)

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
            "WHERE thing IN (SELECT value FROM json_each(?)) AND link = ? LIMIT ?"
        )
        found = self._column(query, json.dumps([*things]), link, _RECIPES_READ)
        return [_DECODER.decode(text) for text in found]


def write_recipes(database: sqlite3.Connection, recipes: Sequence[AnyRecipe]) -> set[str]:
    """Store the recipes, and return the things that they mention."""
    links = {(*link, row) for row, recipe in enumerate(recipes) for link in _links(recipe)}
    database.executescript(_SCHEMA)
    rows = enumerate(map(msgspec.json.encode, recipes))
    database.executemany("INSERT INTO recipes VALUES (?, ?)", rows)
    database.executemany("INSERT INTO links VALUES (?, ?, ?)", sorted(links))
    return {thing for recipe in recipes for thing in recipe.things()}


def fits_slot(item_and_tags: set[str], slot: Slot) -> bool:
    """Return True if a recipe's slot accepts an item, given as its id and its tags."""
    return item_and_tags.isdisjoint(slot.but_not) and not item_and_tags.isdisjoint(slot.any_of)


def _links(recipe: AnyRecipe) -> Iterator[tuple[str, _Link]]:
    """Yield each thing in a recipe, with its role.

    In a recipe that is not interpreted the role is a guess, which only decides when it is shown.
    """
    if isinstance(recipe, RawRecipe):
        for thing in recipe.mentions:
            if thing in recipe.likely_results or not recipe.likely_results:
                yield thing, _Link.OUTPUT
            if thing not in recipe.likely_results:
                yield thing, _Link.INPUT
        return
    for link, slots in ((_Link.INPUT, recipe.inputs), (_Link.OUTPUT, recipe.outputs)):
        yield from ((thing, link) for slot in slots for thing in slot.any_of)
    yield from ((item, _Link.MACHINE) for item in recipe.machine_items)
    if recipe.title:
        yield recipe.title, _Link.OUTPUT
