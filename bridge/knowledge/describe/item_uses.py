"""Chooses which uses of a thing to describe, with the most telling first."""

from collections import Counter
from collections.abc import Sequence

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.recipes import fits_slot
from bridge.knowledge.describe.item_recipes import varied
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.room import fit, take
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe, interpreted
from bridge.minecraft.content.things import GAME, id_of, is_measured, mod_of

_USES_IN_FULL = 4
_RESULTS_NAMED = 80
_RESULTS_TRIED = 8


def describe_uses(
    catalog: Catalog, formatter: RecipeFormatter, thing: str, room: int, *, is_asked: bool
) -> list[str]:
    """Return lines on what is made at the thing and from it, in about `room` characters.

    If uses are what was asked for, the first few are also given in full.
    """
    uses = most_telling_first(catalog.recipes.using(thing), thing)
    made_there = catalog.recipes.made_at(thing)
    lines = []
    if made_there:
        names = sorted({formatter.result_name(recipe) for recipe in made_there[:_RESULTS_NAMED]})
        listed = fit(names, room // 4, more=len(made_there[_RESULTS_NAMED:]))
        lines.append(f"It is where you make: {'; '.join(listed)}.")
    if results := list_results(formatter, uses, room // 2):
        lines.append(f"It is used to make: {results}.")
    if not is_asked:
        return lines
    return lines + describe_in_full(formatter, list(varied(uses, 2)), room - sum(map(len, lines)))


def describe_in_full(formatter: RecipeFormatter, uses: Sequence[AnyRecipe], room: int) -> list[str]:
    """Return a line for each of the first few recipes that fit in `room` characters."""
    lines = [formatter.describe(use, has_rows=False) for use in uses[:_USES_IN_FULL]]
    return take(lines, room)


def list_results(formatter: RecipeFormatter, uses: Sequence[AnyRecipe], room: int) -> str:
    """Return the names of what the recipes make, each with its machine."""
    known = interpreted(uses)
    machines: dict[str, dict[str, None]] = {}
    for use in known[:_RESULTS_NAMED]:
        machines.setdefault(_result(formatter, use), {})[use.machine.partition(",")[0]] = None
    results = (f"{result} ({', '.join(names)})" for result, names in machines.items())
    return "; ".join(fit(results, room, more=len(known[_RESULTS_NAMED:])))


def uses_by_process(catalog: Catalog, thing: str, terms: frozenset[str]) -> list[AnyRecipe]:
    """Return the recipes that take the thing, and whose machine or type has one of the terms."""

    def has_term(recipe: AnyRecipe) -> bool:
        machine = recipe.machine.partition(",")[0] if isinstance(recipe, Recipe) else ""
        return not terms.isdisjoint(catalog.spellings.terms.of(f"{machine} {id_of(recipe.type)}"))

    uses = catalog.recipes.using(thing)
    is_named = {use.type: has_term(use) for use in varied(uses, 1)}
    return most_telling_first([use for use in uses if is_named[use.type]], thing)


def joint_uses(catalog: Catalog, things: Sequence[str]) -> Sequence[AnyRecipe]:
    """Return the recipes that need all of the things, as ingredients or as their machine.

    Those that need the least else come first.
    """
    with_tags = {thing: {thing, *catalog.names.tags_of(thing)} for thing in things}

    def needs(recipe: Recipe, thing: str) -> bool:
        is_input = any(fits_slot(with_tags[thing], slot) for slot in recipe.inputs)
        return is_input or thing in recipe.machine_items

    uses = dict.fromkeys(use for thing in things for use in catalog.recipes.using(thing))
    known = interpreted(uses)
    joint = [use for use in known if all(needs(use, thing) for thing in things)]
    return sorted(joint, key=lambda recipe: len(recipe.inputs))


def conversions(catalog: Catalog, source: str, results: list[str]) -> dict[str, list[AnyRecipe]]:
    """Return the recipes that take one thing, for each of the first results that has any."""
    uses = set(catalog.recipes.using(source))
    found = {}
    for result in results[:_RESULTS_TRIED]:
        if recipes := [recipe for recipe in catalog.recipes.making(result) if recipe in uses]:
            found[result] = recipes
    return found


def most_telling_first(uses: Sequence[AnyRecipe], thing: str) -> list[AnyRecipe]:
    """Sort a thing's uses: the simplest of its own mod's first, and look-alikes last.

    Look-alikes are results such as the sixteen colours of a bed, whose ids end in the same word.
    """

    def rank(use: AnyRecipe) -> tuple[float, ...]:
        if not isinstance(use, Recipe):
            return True, True, 0
        is_packing = len(use.inputs) == 1 and 9 in (use.inputs[0].count, use.outputs[0].count)
        is_foreign = mod_of(use.id) not in (mod_of(thing), GAME)
        cost = sum(1 if is_measured(slot.any_of[0]) else slot.count for slot in use.inputs)
        return not use.is_certain or is_packing, is_foreign, cost

    seen: Counter[str] = Counter()
    look_alikes_before = {}
    for use in sorted(uses, key=rank):
        result = use.result if isinstance(use, Recipe) else use.type
        family = id_of(result).rpartition("_")[2]
        look_alikes_before[use] = seen[family]
        seen[family] += 1
    return sorted(look_alikes_before, key=lambda use: (rank(use)[0], look_alikes_before[use]))


def _result(formatter: RecipeFormatter, recipe: Recipe) -> str:
    """Return the name of a recipe's main result. An amount tells a fluid from an item."""
    if not recipe.title and is_measured(recipe.outputs[0].any_of[0]):
        return formatter.slot(recipe.outputs[0], is_brief=True)
    return formatter.result_name(recipe)
