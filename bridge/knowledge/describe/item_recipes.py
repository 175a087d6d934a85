"""Chooses which of an item's recipes and uses to describe, within the room that there is."""

from collections.abc import Iterable

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.intent import Intent
from bridge.knowledge.usual_way import ways_to_make
from bridge.minecraft.content.recipes.model import Recipe

MAX_ITEM_FACTS_LENGTH = 2400

_RECIPES_DESCRIBED = 16
_NO_RECIPE = "No recipe in the server's files makes it. It may be found, grown, brewed or built."


def describe_item(
    catalog: Catalog, item: str, language: str, intent: Intent, room: int, *, has_rows: bool = True
) -> list[str]:
    """Return lines on how the item is made and used, in about `room` characters."""
    formatter = RecipeFormatter(Namer(catalog.names, language))
    recipes = ways_to_make(catalog, item)
    asks_only_for_uses = intent.use and not intent.make
    room_for_recipes = room // 4 if asks_only_for_uses else room * 3 // 4
    described = formatter.describe_all(recipes[:_RECIPES_DESCRIBED], has_first_rows=has_rows)
    total = len(described) + len(recipes[_RECIPES_DESCRIBED:])
    lines = fit(described, total, room_for_recipes) or [_NO_RECIPE]
    if intent.make and not intent.use and recipes:
        return lines

    uses = catalog.recipes.using(item)
    known_uses = [use for use in uses if isinstance(use, Recipe)]
    made_there = {formatter.result_name(recipe) for recipe in catalog.recipes.made_at(item)}
    if made_there:
        listed = "; ".join(fit(sorted(made_there), len(made_there), room // 4))
        lines.append(f"It is where you make: {listed}.")
    if known_uses:
        results = dict.fromkeys(
            f"{formatter.result_name(use)} ({use.machine.partition(',')[0]})" for use in known_uses
        )
        listed = "; ".join(fit(results, len(results), room // 2))
        lines.append(f"It is used to make: {listed}.")
    elif asks_only_for_uses and not (made_there or uses):
        lines.append("No recipe takes it as an ingredient. It may have other uses.")
    room_left = room - sum(map(len, lines))
    if asks_only_for_uses and room_left > room // 2:
        lines += fit((formatter.describe(use, has_rows=False) for use in uses), 0, room_left // 2)
    return lines


def fit(entries: Iterable[str], total: int, room: int) -> list[str]:
    """Return the first entries that fit in `room` characters, and always at least one.

    If they are fewer than `total`, a last entry says how many are left out.
    """
    kept: list[str] = []
    for entry in entries:
        room -= len(entry)
        if room < 0 and kept:
            break
        is_too_long = len(entry) > MAX_ITEM_FACTS_LENGTH
        kept.append(f"{entry[:MAX_ITEM_FACTS_LENGTH]} ... (cut short)" if is_too_long else entry)
    if total > len(kept):
        kept.append(f"and at least {total - len(kept)} more")
    return kept
