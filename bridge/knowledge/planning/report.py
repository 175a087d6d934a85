"""Gives a plan as plain data, for plugins and for `--json`."""

from collections.abc import Mapping

import msgspec

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.plan import Plan, Step
from bridge.minecraft.content.things import is_tag


class CraftingStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """One recipe, done some number of times. Each count is the total for all those times.

    Example:
        recipes = [step.recipe for step in (await bridge.plan("stick", 4)).steps]
    """

    recipe: str
    """The recipe's id."""
    times: int
    """How many times the recipe is made."""
    inputs: dict[str, int]
    """What the step uses up, in total for all those times."""
    outputs: dict[str, int]
    """What the step makes, in total for all those times."""
    returned: dict[str, int] = {}
    """The empty buckets and bottles that stay in the crafting grid. The JSON has this field only if
    there are some.
    """


class CraftingPlan(msgspec.Struct, frozen=True, rename="camel"):
    """How to make a number of new items. Items are ids, and each dict maps them to counts.

    Example:
        lacking = (await bridge.plan("stick", 4)).missing
    """

    item: str
    """The id of the item to make."""
    count: int
    """How many new items to make."""
    steps: list[CraftingStep]
    """The steps, in an order in which they can be done."""
    missing: dict[str, int]
    """What must still be gathered. For an item that cannot be crafted, this is the item itself."""
    carried: dict[str, int]
    """What is taken from the player's inventory."""
    leftovers: dict[str, int]
    """What the steps are sure to make, and do not use."""
    tools: list[str]
    """The ids of items that are needed but not used up, and that the player does not carry."""
    machines: list[str]
    """The English name of each machine or block where a step is done."""
    fuel_ticks: int
    """The furnace fuel that the steps need, in ticks. A piece of coal burns for 1,600 ticks."""
    has_chance: bool
    """Whether some output is random, so that its amount is an average."""
    uncertain_recipes: list[str]
    """The ids of the steps' recipes that a setting or a script may have turned off."""
    maybe_craftable: list[str]
    """The items in `missing` that may be made by a script's recipe, or by a recipe that the bridge
    does not understand.
    """
    cut_short: bool
    """Whether the search stopped at a limit. The steps still work, but a plan with less missing may
    exist.
    """


def report(catalog: Catalog, plan: Plan) -> CraftingPlan:
    """Return a plan as plain data. For a tool that is any of a tag, one member is named."""
    tools = (catalog.names.tag_members(one, 1) if is_tag(one) else [] for one in plan.tools)
    return CraftingPlan(
        item=plan.target,
        count=plan.count,
        steps=[_report_step(step) for step in plan.steps],
        missing=_largest_first(plan.missing),
        carried=_largest_first(plan.carried),
        leftovers=_largest_first(plan.leftovers),
        tools=[next(iter(members), tool) for members, tool in zip(tools, plan.tools, strict=True)],
        machines=[machine.name for machine in plan.machines],
        fuel_ticks=plan.fuel_ticks,
        has_chance=plan.has_chance,
        uncertain_recipes=[step.recipe.id for step in plan.steps if not step.is_certain],
        maybe_craftable=list(dict.fromkeys(plan.scripted + plan.doubtful)),
        cut_short=plan.is_cut_short,
    )


def _report_step(step: Step) -> CraftingStep:
    inputs, outputs, returned = map(dict, (step.inputs, step.outputs, step.returned))
    return CraftingStep(step.recipe.id, step.times, inputs, outputs, returned)


def _largest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))
