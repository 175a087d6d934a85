"""Chooses which of a thing's recipes to describe, within the room that there is."""

from collections import Counter
from collections.abc import Iterable, Iterator

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.room import fit
from bridge.knowledge.describe.things import MEMBERS_NAMED
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe, Slot
from bridge.minecraft.content.things import GAME, is_tag, is_words, mod_of

_RECIPES_DESCRIBED = 8
_RECIPES_OF_ONE_TYPE = 3
_INGREDIENTS_DESCRIBED = 4
_INGREDIENTS_LOOKED_AT = 10
_INGREDIENTS_HEADING = "Recipes for some of its ingredients, which may have others too:"


def describe_making(
    formatter: RecipeFormatter,
    recipes: list[AnyRecipe],
    room: int,
    *,
    has_rows: bool,
) -> list[str]:
    """Return lines on the recipes, the usual one first, in about `room` characters."""
    chosen = list(varied(recipes, _RECIPES_OF_ONE_TYPE))[:_RECIPES_DESCRIBED]
    described = formatter.describe_all(chosen, has_first_rows=has_rows)
    return fit(described, room, more=len(recipes) - len(chosen))


def describe_ingredients(
    catalog: Catalog, formatter: RecipeFormatter, recipe: AnyRecipe, room: int
) -> list[str]:
    """Return lines on how a recipe's modded ingredients are made, in at most `room` characters.

    That a Steel Ingot is smelted from Steel Dust tells a player nothing by itself.
    """
    lines: list[str] = []
    for step in earlier_steps(catalog, recipe):
        line = formatter.describe(step, has_rows=False)
        if len(line) <= room:
            lines.append(line)
            room -= len(line)
        if len(lines) == _INGREDIENTS_DESCRIBED:
            break
    return [_INGREDIENTS_HEADING, *lines] if lines else []


def varied(recipes: Iterable[AnyRecipe], most_of_a_type: int) -> Iterator[AnyRecipe]:
    """Yield the recipes, but only the first few of each type."""
    seen: Counter[str] = Counter()
    for recipe in recipes:
        seen[recipe.type] += 1
        if seen[recipe.type] <= most_of_a_type:
            yield recipe


def earlier_steps(catalog: Catalog, recipe: AnyRecipe) -> Iterator[Recipe]:
    """Yield the usual recipe of each modded ingredient, and so on down a chain of single ones."""
    if not isinstance(recipe, Recipe):
        return
    seen = {thing for slot in recipe.outputs for thing in _members(catalog, slot)}
    waiting = _modded_inputs(catalog, recipe)
    for _ in range(_INGREDIENTS_LOOKED_AT):
        if not waiting:
            return
        thing = waiting.pop(0)
        way = catalog.recipes.usual_way(thing)
        # What scripts change would need a note of its own.
        if thing in seen or not way or catalog.scripts.changes(thing):
            continue
        seen.add(thing)
        yield way.recipe
        if len(recipe.inputs) == 1:
            waiting += _modded_inputs(catalog, way.recipe)


def _modded_inputs(catalog: Catalog, recipe: Recipe) -> list[str]:
    """Return a thing for each slot that only modded things fit, the recipe's own mod first."""
    found = []
    for slot in recipe.used_up():
        members = _members(catalog, slot)
        if members and all(mod_of(member) != GAME for member in members):
            found.append(min(members, key=lambda member: mod_of(member) != mod_of(recipe.id)))
    return found


def _members(catalog: Catalog, slot: Slot) -> list[str]:
    """Return the first few things that fit a slot."""
    found = []
    for thing in slot.any_of:
        found += catalog.names.tag_members(thing, MEMBERS_NAMED) if is_tag(thing) else [thing]
    return [thing for thing in found if not (is_tag(thing) or is_words(thing))]
