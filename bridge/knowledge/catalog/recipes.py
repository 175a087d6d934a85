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
from bridge.knowledge.planning.rules import Rule, RuleMaker
from bridge.knowledge.planning.usual_ways import UsualWays
from bridge.minecraft.content.recipes.model import AnyRecipe, RawRecipe, Recipe, Slot

_RECIPES_READ = 200
_DECODER: msgspec.json.Decoder[AnyRecipe] = msgspec.json.Decoder(AnyRecipe)
_RULE_DECODER = msgspec.json.Decoder(Rule)
_TAKERS_DECODER = msgspec.json.Decoder(list[tuple[int, int]])
_SCHEMA = """
CREATE TABLE recipes (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE links (
    thing TEXT, link INTEGER, rank INTEGER, recipe INTEGER, PRIMARY KEY (thing, link, rank, recipe)
) WITHOUT ROWID;
CREATE TABLE usual_ways (
    position INTEGER PRIMARY KEY, thing TEXT UNIQUE, recipe INTEGER, effort REAL, uses INTEGER
);
CREATE TABLE rules (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE group_members (thing TEXT, number INTEGER, PRIMARY KEY (thing, number)) WITHOUT ROWID;
CREATE TABLE group_takers (id INTEGER PRIMARY KEY, json BLOB);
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
    rule: Rule


class Worth(NamedTuple):
    """How hard a thing is to get, and how useful it is."""

    effort: float = 1
    """The effort of its usual way. Mining one common block is 1."""
    uses: int = 0
    """The number of recipes that use it up."""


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
        query = "SELECT position, json FROM usual_ways JOIN rules ON id = recipe WHERE thing = ?"
        row = self._database.execute(query, [thing]).fetchone()
        if not row:
            return None
        rule = _RULE_DECODER.decode(row[1])
        return UsualWay(row[0], self.numbered(rule.number), rule)

    def worth(self, thing: str) -> Worth:
        """Return how hard a thing is to get, and how useful it is."""
        query = "SELECT effort, uses FROM usual_ways WHERE thing = ?"
        return Worth(*self._database.execute(query, [thing]).fetchone() or ())

    def numbered(self, number: int) -> Recipe:
        """Return the recipe that a rule stands for."""
        (text,) = self._column("SELECT json FROM recipes WHERE id = ?", number)
        return msgspec.json.decode(text, type=Recipe)

    def rules(self, numbers: Sequence[int]) -> Iterator[Rule]:
        """Yield the rules with these numbers."""
        return map(_RULE_DECODER.decode, self._json_of("rules", numbers))

    def groups_with(self, things: Sequence[str]) -> list[tuple[str, int]]:
        """Return each of the things with the number of each group that has it."""
        query = "SELECT thing, number FROM json_each(?) CROSS JOIN group_members ON thing = value"
        return self._database.execute(query, [json.dumps(things)]).fetchall()

    def takers(self, groups: Sequence[int]) -> Iterator[list[tuple[int, int]]]:
        """Yield for each group the certain rules that take it, each with its number of intakes."""
        return map(_TAKERS_DECODER.decode, self._json_of("group_takers", groups))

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

    def is_machine(self, item: str) -> bool:
        """Return True if the item is the machine of some recipe."""
        query = "SELECT 1 FROM links WHERE thing = ? AND link = ? LIMIT 1"
        return bool(self._column(query, item, _Link.MACHINE))

    def _json_of(self, table: str, ids: Sequence[int]) -> list[bytes]:
        """Return the JSON in some rows of a table."""
        query = f"SELECT json FROM {table} WHERE id IN (SELECT value FROM json_each(?))"
        return self._column(query, json.dumps(ids))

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
        (position, thing, way.recipe, way.effort, usual.count_uses(thing))
        for position, (thing, way) in enumerate(usual.ways.items())
    )
    database.executescript(_SCHEMA)
    rows = enumerate(map(msgspec.json.encode, recipes))
    database.executemany("INSERT INTO recipes VALUES (?, ?)", rows)
    database.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", sorted(links))
    database.executemany("INSERT INTO usual_ways VALUES (?, ?, ?, ?, ?)", ways)
    _write_rules(database, recipes, RuleMaker(efforts, usual))


def _write_rules(
    database: sqlite3.Connection, recipes: Sequence[AnyRecipe], maker: RuleMaker
) -> None:
    """Store the rules, and the groups that lead from a thing to the rules that take it."""
    takers = defaultdict(list)
    for rule in maker.rules(recipes):
        database.execute(
            "INSERT INTO rules VALUES (?, ?)", (rule.number, msgspec.json.encode(rule))
        )
        for intake in rule.takes if rule.is_certain else ():
            takers[intake.group].append((rule.number, len(rule.takes)))
    rows = ((group, msgspec.json.encode(rules)) for group, rules in takers.items())
    database.executemany("INSERT INTO group_takers VALUES (?, ?)", rows)
    members = ((thing, number) for group, number in maker.groups.items() for thing in group)
    database.executemany("INSERT INTO group_members VALUES (?, ?)", sorted(members))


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
