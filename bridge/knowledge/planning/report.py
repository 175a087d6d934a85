"""Gives a plan as plain data, for plugins and for `--json`."""

from collections.abc import Mapping

import msgspec

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.plan import Plan, Step
from bridge.minecraft.content.things import is_tag


class CraftingStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """One recipe, done some number of times. Each count is the total for all those times."""

    recipe: str
    """The recipe's id."""
    times: int
    inputs: dict[str, int]
    outputs: dict[str, int]
    returned: dict[str, int] = {}
    """The empty containers that stay in the crafting grid."""


class CraftingPlan(msgspec.Struct, frozen=True, rename="camel"):
    """How to make a number of new items. Items are ids, and each dict maps them to counts."""

    item: str
    count: int
    steps: list[CraftingStep]
    """The steps, in an order in which they can be done."""
    missing: dict[str, int]
    """What must still be gathered."""
    carried: dict[str, int]
    """What is taken from the player's inventory."""
    leftovers: dict[str, int]
    tools: list[str]
    """What is needed, is not used up, and is not carried."""
    machines: list[str]
    """The English name of each place where a step is done."""
    fuel_ticks: int
    """The burn time that the steps need. A piece of coal gives 1,600."""
    has_chance: bool
    """Whether some step's output is an average."""
    uncertain_recipes: list[str]
    """The steps' recipes that a condition or a script may have turned off."""
    maybe_craftable: list[str]
    """Those of `missing` that scripts, or recipes that are not interpreted, may make."""
    cut_short: bool
    """Whether a limit ended the search, so that some of `missing` might be made after all."""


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
