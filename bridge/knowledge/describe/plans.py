"""Puts a plan, and what an inventory can make, into words for a model."""

import math
from collections.abc import Iterable, Iterator, Mapping

from bridge.knowledge.describe.recipes import DOUBT, RecipeFormatter
from bridge.knowledge.describe.room import fit
from bridge.knowledge.planning.craftable import Craftable
from bridge.knowledge.planning.plan import COAL_TICKS, Plan, Step, machine_of
from bridge.minecraft.content.things import GAME, mod_of


def describe_plan(formatter: RecipeFormatter, plan: Plan, room: int) -> list[str]:
    """Return lines on a plan's materials and steps, in about `room` characters."""
    lines = [*_materials(formatter, plan), *_besides(formatter, plan), *_doubts(formatter, plan)]
    if not plan.steps:
        return lines
    lines.append("The steps, from the last back to the first:")
    steps = (_describe_step(formatter, step) for step in reversed(plan.steps))
    return lines + fit(steps, room - sum(map(len, lines)))


def describe_craftable(formatter: RecipeFormatter, craftable: Craftable, room: int) -> str:
    """Return a paragraph on what the player can make, in about `room` characters."""
    if not craftable.items:
        return "No recipe was found that takes only what the player carries."
    entries = (_amounts(formatter, {thing: count}) for thing, count in craftable.items)
    text = (
        "From what the player carries, a few steps can make any one of these, up to the number "
        f"given: {', '.join(fit(entries, room))}."
    )
    return f"{text} There may be more." if craftable.is_cut_short else text


def _materials(formatter: RecipeFormatter, plan: Plan) -> Iterator[str]:
    """Yield what a plan takes."""
    goal = _amounts(formatter, {plan.target: plan.count})
    missing = _amounts(formatter, plan.missing)
    if not plan.steps:
        yield f"There are no steps for {goal}: no known recipe is the usual way to get it."
    elif not plan.carried:
        yield (
            f"In all, {goal} takes these raw materials: {missing}. "
            "Where a recipe takes any of several items, only one is named."
        )
    else:
        carried = _amounts(formatter, plan.carried)
        yield f"For {goal}, the player already carries, and will use: {carried}."
        yield f"They must still gather: {missing}." if missing else "No material is missing."


def _besides(formatter: RecipeFormatter, plan: Plan) -> Iterator[str]:
    """Yield what a plan needs besides its materials, and what it leaves."""
    if plan.machines:
        yield f"Machines: {', '.join(machine.name for machine in plan.machines)}."
    if plan.fuel_ticks:
        yield f"Furnace fuel, besides: as much as {math.ceil(plan.fuel_ticks / COAL_TICKS)} Coal."
    if plan.tools:
        yield f"Also needed, but not used up: {_names(formatter, plan.tools)}."
    if plan.leftovers:
        yield f"Left over: {_amounts(formatter, plan.leftovers)}."


def _doubts(formatter: RecipeFormatter, plan: Plan) -> Iterator[str]:
    """Yield each reason why a plan's materials may not be the real ones."""
    if plan.is_cut_short:
        yield "The search was cut short, so some of what is missing may be made from other things."
    if plan.scripted:
        names = _names(formatter, plan.scripted)
        yield f"The pack's scripts change how these are made, so they are not broken down: {names}."
    if plan.doubtful:
        names = _names(formatter, plan.doubtful)
        yield f"These may not be raw, as uninterpreted recipes seem to make them: {names}."


def _describe_step(formatter: RecipeFormatter, step: Step) -> str:
    """Return a line such as "8 Stick (Crafting Table) from 4 Oak Planks."."""
    recipe = step.recipe
    made = _amounts(formatter, {step.thing: step.made})
    if step.has_chance:
        made += " on average"
    line = f"{made} ({machine_of(recipe).name})"
    if step.inputs:
        line += f" from {_amounts(formatter, step.inputs)}"
    if tools := [formatter.slot(slot, is_brief=True) for slot in recipe.inputs if slot.is_kept]:
        line += f", with {' and '.join(tools)}"
    # The game's own notes, such as a furnace's time, change nothing in a plan.
    notes = recipe.notes if mod_of(recipe.type) != GAME else ()
    return " ".join([f"{line}.", *notes, *([] if step.is_certain else [DOUBT])])


def _names(formatter: RecipeFormatter, things: Iterable[str]) -> str:
    return ", ".join(formatter.namer.name(thing, is_brief=True) for thing in things)


def _amounts(formatter: RecipeFormatter, counts: Mapping[str, float]) -> str:
    """Return things with their counts, such as "2 Stick + 250 mB of Water"."""
    return " + ".join(
        formatter.amount(count, thing, formatter.namer.name(thing, is_brief=True))
        for thing, count in counts.items()
    )
