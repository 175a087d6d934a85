"""Chooses which of a thing's recipes to describe, within the room that there is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import MEMBERS_NAMED
from bridge.knowledge.usual_way import ways_to_make
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe, Slot
from bridge.minecraft.content.things import GAME, is_tag, is_words, mod_of

MAX_RECIPE_LENGTH = 2400

_RECIPES_DESCRIBED = 8
_RECIPES_OF_ONE_TYPE = 3
_INGREDIENTS_DESCRIBED = 4
_INGREDIENTS_LOOKED_AT = 10
_INGREDIENTS_HEADING = "Recipes for some of its ingredients, which may have others too:"
# These are mined, or packed from what is mined, so their recipes explain nothing.
_RAW_TAG = re.compile(r"#c:(ores|raw_materials|nuggets|storage_blocks|crops|seeds)\b.*")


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
    return fit(described, len(described) + len(recipes) - len(chosen), room)


def describe_ingredients(
    catalog: Catalog, formatter: RecipeFormatter, recipe: AnyRecipe, room: int
) -> list[str]:
    """Return lines on how a recipe's modded ingredients are made, in at most `room` characters.

    That a Steel Ingot is smelted from Steel Dust tells a player nothing by itself.
    """
    lines: list[str] = []
    for step in _earlier_steps(catalog, recipe):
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


def fit(entries: Iterable[str], total: int, room: int) -> list[str]:
    """Return the first entries that fit in `room` characters, and always at least one.

    If they are fewer than `total`, a last entry says how many are left out.
    """
    kept: list[str] = []
    for entry in entries:
        room -= len(entry)
        if room < 0 and kept:
            break
        is_too_long = len(entry) > MAX_RECIPE_LENGTH
        kept.append(f"{entry[:MAX_RECIPE_LENGTH]} ... (cut short)" if is_too_long else entry)
    if total > len(kept):
        kept.append(f"and at least {total - len(kept)} more")
    return kept


def _earlier_steps(catalog: Catalog, recipe: AnyRecipe) -> Iterator[Recipe]:
    """Yield the usual recipe of each modded ingredient, and so on down a chain of single ones."""
    if not isinstance(recipe, Recipe):
        return
    seen = {thing for slot in recipe.outputs for thing in _members(catalog, slot)}
    waiting = _intermediates(catalog, recipe)
    for _ in range(_INGREDIENTS_LOOKED_AT):
        if not waiting:
            return
        thing = waiting.pop(0)
        if thing in seen:
            continue
        seen.add(thing)
        step = next(iter(ways_to_make(catalog, thing)), None)
        if not (isinstance(step, Recipe) and _mainly_makes(catalog, step, thing)):
            continue
        if catalog.scripts.changes(thing):
            continue  # It would need a note of its own.
        if len(step.inputs) == 1 and not seen.isdisjoint(_members(catalog, step.inputs[0])):
            continue  # It only turns a later result back into its ingredient.
        yield step
        if len(recipe.inputs) == 1:
            waiting += _intermediates(catalog, step)


def _intermediates(catalog: Catalog, recipe: Recipe) -> list[str]:
    """Return the ingredients of a recipe that only a mod has, and that are made and not mined."""
    found = []
    for slot in recipe.inputs:
        members = _members(catalog, slot)
        is_modded = all(mod_of(member) != GAME for member in members)
        if members and is_modded and not (slot.is_kept or slot.is_optional):
            own_first = sorted(members, key=lambda member: mod_of(member) != mod_of(recipe.id))
            tags = [*slot.any_of, *catalog.names.tags_of(own_first[0])]
            if not any(map(_RAW_TAG.fullmatch, tags)):
                found.append(own_first[0])
    return found


def _mainly_makes(catalog: Catalog, recipe: Recipe, thing: str) -> bool:
    """Return True if the thing surely comes out of the recipe, and not by luck."""
    sure = [slot for slot in recipe.outputs if recipe.title or (slot.chance or 0) >= 0.5]
    return recipe.is_certain and any(thing in _members(catalog, slot) for slot in sure)


def _members(catalog: Catalog, slot: Slot) -> list[str]:
    """Return the first few things that fit a slot."""
    found = []
    for thing in slot.any_of:
        found += catalog.names.tag_members(thing, MEMBERS_NAMED) if is_tag(thing) else [thing]
    return [thing for thing in found if not (is_tag(thing) or is_words(thing))]
