"""The cards on how a thing is made, and on what is made from it."""

from collections.abc import Sequence
from itertools import islice

from bridge.common.i18n import N_
from bridge.knowledge.cards.card import Card, Line, bulleted, listed, remark, warning
from bridge.knowledge.cards.grid import draw_recipe, recipe_in_a_line
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.describe.item_recipes import earlier_steps
from bridge.knowledge.describe.item_uses import most_telling_first
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe, interpreted
from bridge.minecraft.content.scripts.changes import Change
from bridge.minecraft.content.things import is_words
from bridge.text.spans import Styled, faint, styled

_OTHER_WAYS_SHOWN = 2
_STEPS_SHOWN = 2
_MACHINES_SHOWN = 6
_RESULTS_SHOWN = 18
_RESULTS_OF_A_LESSER_MACHINE = 4
_PROCESSES_SHOWN = 3

SCRIPTED = N_("The modpack's scripts may have changed this. Check in JEI, EMI or REI.")
_NOT_UNDERSTOOD = N_("Some recipes could not be read. JEI, EMI or REI shows them all.")
MAKING_CHANGED = Change.RECIPES | Change.PERHAPS_RECIPES | Change.IN_DOUBT
_USES_CHANGED = Change.USES | Change.PERHAPS_USES


def recipe_card(labels: Labels, thing: str, main: Recipe | None, ways: Sequence[Recipe]) -> Card:
    """Return the card with a thing's main recipe in full, and its other ways in brief."""
    recipes = labels.catalog.recipes.making(thing)
    shown = main or next(iter([*ways, *interpreted(recipes)]), None)
    if shown:
        lines = draw_recipe(labels, shown) + _steps_before(labels, shown)
        lines += other_ways(labels, [way for way in ways if way.inputs != shown.inputs])
    else:
        name = labels.thing(thing, Shortcut.USES)
        lines = [[*styled("No recipe for {item} is known.", item=name)]]
    changes = labels.catalog.scripts.changes(thing)
    if changes & MAKING_CHANGED or (changes & Change.ADDED and not shown):
        return Card([*lines, warning(SCRIPTED)], is_enough=False)
    if len(interpreted(recipes)) < len(recipes):
        lines.append(remark(_NOT_UNDERSTOOD))
    return Card(lines, is_enough=bool(main and main.is_certain))


def other_ways(labels: Labels, recipes: Sequence[Recipe]) -> list[Line]:
    """Return a heading and the first few recipes that are certain and unlike each other."""
    chosen: list[Recipe] = []
    for recipe in recipes:
        is_new = all(recipe.type != one.type and recipe.inputs != one.inputs for one in chosen)
        if recipe.is_certain and is_new:
            chosen.append(recipe)
    lines = [recipe_in_a_line(labels, recipe) for recipe in chosen[:_OTHER_WAYS_SHOWN]]
    return [remark(N_("Other ways include:")), *bulleted(lines)] if lines else []


def uses_card(labels: Labels, things: Sequence[str], uses: Sequence[AnyRecipe]) -> Card:
    """Return the card that lists, by machine, what the recipes that take one or two things make."""
    known = interpreted(most_telling_first(uses, things[0]) if len(things) == 1 else uses)
    certain = [use for use in known if use.is_certain]
    first, *others = map(labels.thing, things)
    if not certain:
        heading = styled("No known recipe uses {item}.", item=first)
    elif others:
        heading = styled("Made with {item} and {other}:", item=first, other=others[0])
    else:
        heading = styled("Made with {item}:", item=first)
    lines = [[*heading], *_results_by_machine(labels, certain)]
    changes = [labels.catalog.scripts.changes(thing) for thing in things]
    is_scripted = any(change & _USES_CHANGED for change in changes)
    if is_scripted:
        lines.append(warning(SCRIPTED))
    elif len(certain) < len(uses):
        lines.append(remark(_NOT_UNDERSTOOD))
    return Card(lines, is_enough=bool(certain) and not is_scripted)


def made_at_lines(labels: Labels, machine: str) -> list[Line]:
    """Return a line on what is made at a machine, or none for any other item."""
    results = list(dict.fromkeys(one.result for one in labels.catalog.recipes.made_at(machine)))
    names = [[labels.thing(result)] for result in results[:_RESULTS_SHOWN]]
    line = styled(
        "Made at {machine}: {items}",
        machine=labels.thing(machine),
        items=Styled(listed(names, len(results))),
    )
    return [[*line]] if names else []


def process_card(labels: Labels, thing: str, uses: Sequence[AnyRecipe]) -> Card | None:
    """Return the card with each recipe that takes a thing in a process, if there are only a few."""
    known = interpreted(uses)
    if not known or len(known) > _PROCESSES_SHOWN:
        return None
    lines = [line for recipe in known for line in draw_recipe(labels, recipe)]
    if labels.catalog.scripts.changes(thing) & _USES_CHANGED:
        return Card([*lines, warning(SCRIPTED)], is_enough=False)
    return Card(lines, is_enough=len(known) == len(uses) and all(use.is_certain for use in known))


def _steps_before(labels: Labels, recipe: Recipe) -> list[Line]:
    """Return the steps that lead to a recipe's only ingredient, if that is a mod's.

    That a Steel Ingot is smelted from Steel Dust tells a player nothing by itself.
    """
    if len(recipe.inputs) > 1 or recipe.pattern:
        return []
    steps = list(islice(earlier_steps(labels.catalog, recipe), _STEPS_SHOWN))
    lines = [recipe_in_a_line(labels, step) for step in steps]
    return [remark(N_("To make that ingredient:")), *bulleted(lines)] if lines else []


def _results_by_machine(labels: Labels, uses: Sequence[Recipe]) -> list[Line]:
    """Return a line for each machine, with what it makes. The busiest gets the most room."""
    by_machine: dict[str, list[Recipe]] = {}
    for use in uses:
        if not is_words(use.result):
            by_machine.setdefault(use.machine.partition(",")[0], []).append(use)
    largest = max(by_machine.values(), key=len, default=[])
    lines: list[Line] = []
    for words, recipes in islice(by_machine.items(), _MACHINES_SHOWN):
        most = _RESULTS_SHOWN if recipes is largest else _RESULTS_OF_A_LESSER_MACHINE
        results = list(dict.fromkeys(recipe.result for recipe in recipes))
        machine = labels.machine(words, next(iter(recipes[0].machine_items), ""))
        names = [[labels.thing(result)] for result in results[:most]]
        lines.append([*machine, faint(": "), *listed(names, len(results))])
    return bulleted(lines, len(by_machine))
