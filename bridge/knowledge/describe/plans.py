"""Puts a plan into words for a model."""

from collections.abc import Mapping

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.recipes import DOUBT, RecipeFormatter
from bridge.knowledge.describe.room import fit
from bridge.knowledge.planning.plan import Plan, Step
from bridge.minecraft.content.recipes.model import RawRecipe
from bridge.minecraft.content.things import GAME, mod_of


def describe_plan(formatter: RecipeFormatter, plan: Plan, room: int) -> list[str]:
    """Return lines on a plan's raw materials and steps, in about `room` characters."""
    goal = plan.steps[-1]
    lines = [
        f"In all, {_amounts(formatter, {goal.thing: goal.made})} takes these raw materials: "
        f"{_amounts(formatter, plan.missing)}. Fuel, machines and tools are not counted. "
        "Where a recipe takes any of several items, only one is named."
    ]
    if plan.is_cut_short:
        lines.append("The plan is too long to finish, so some of those can be made from others.")
    if plan.scripted:
        names = ", ".join(formatter.namer.name(thing, is_brief=True) for thing in plan.scripted)
        lines.append(
            f"The pack's scripts change how these are made, so they are not broken down: {names}."
        )
    lines.append("The steps, from the last back to the first:")
    steps = (_describe_step(formatter, step) for step in reversed(plan.steps))
    return lines + fit(steps, room - sum(map(len, lines)))


def note_on_unread_recipes(catalog: Catalog, formatter: RecipeFormatter, plan: Plan) -> list[str]:
    """Return a line on the materials that may seem raw only because no table reads their recipe."""

    def may_be_made(thing: str) -> bool:
        own = (one for one in catalog.recipes.making(thing) if mod_of(one.id) == mod_of(thing))
        has_unread_recipe = any(isinstance(recipe, RawRecipe) for recipe in own)
        return has_unread_recipe and not catalog.origins.ores_for(thing)

    names = [formatter.namer.name(one, is_brief=True) for one in plan.missing if may_be_made(one)]
    doubt = "These may not be raw, as recipes that are not interpreted seem to make them"
    return [f"{doubt}: {', '.join(names)}."] if names else []


def _describe_step(formatter: RecipeFormatter, step: Step) -> str:
    """Return a line such as "8 Stick (Crafting Table) from 4 Oak Planks."."""
    recipe = step.recipe
    made = _amounts(formatter, {step.thing: step.made})
    if any(slot.chance != 1 for slot in recipe.outputs if step.thing in slot.any_of):
        made += " on average"
    line = f"{made} ({recipe.machine.partition(',')[0]}) from {_amounts(formatter, step.inputs)}"
    if tools := [formatter.slot(slot, is_brief=True) for slot in recipe.inputs if slot.is_kept]:
        line += f", with {' and '.join(tools)}"
    # The game's own notes, such as a furnace's time, change nothing in a plan.
    notes = recipe.notes if mod_of(recipe.type) != GAME else ()
    return " ".join([f"{line}.", *notes, *([] if recipe.is_certain else [DOUBT])])


def _amounts(formatter: RecipeFormatter, counts: Mapping[str, float]) -> str:
    """Return things with their counts, such as "2 Stick + 250 mB of Water"."""
    return " + ".join(
        formatter.amount(count, thing, formatter.namer.name(thing, is_brief=True))
        for thing, count in counts.items()
    )
