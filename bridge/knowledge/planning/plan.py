"""Works out the materials and the steps for a number of one item."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from bridge.common.errors import DeniedError
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.recipes import fits_slot
from bridge.knowledge.planning.inventory import materials_in
from bridge.knowledge.planning.jobs import Job, take
from bridge.knowledge.planning.rules import machine_name
from bridge.knowledge.planning.search import Search
from bridge.minecraft.content.recipes.model import RawRecipe, Recipe
from bridge.minecraft.content.scripts.changes import Change
from bridge.minecraft.content.things import mod_of

MAX_PLAN_COUNT = 1_000_000
"""Limit: The number of items that a crafting plan is for. A larger count is refused."""
COAL_TICKS = 1600
"""How long a piece of coal burns in a furnace."""

_UPGRADE = "minecraft:smithing_transform"
_NOTHING: Mapping[str, int] = MappingProxyType({})


class Step(NamedTuple):
    """One recipe, done some number of times."""

    recipe: Recipe
    times: int
    inputs: Counter[str]
    """The total of each thing that is used up."""
    outputs: Counter[str]
    """The total of each sure output, and the average of one by chance that the plan counts on."""
    thing: str
    """What the step is for."""
    made: int
    """How many of that come out."""
    returned: Counter[str]
    """The empty containers that stay in the crafting grid, besides `outputs`."""
    has_chance: bool
    """Whether some of `outputs` is an average."""
    is_certain: bool
    """False if a condition or a script may have turned the recipe off."""


class Machine(NamedTuple):
    """Where a step is done."""

    name: str
    """Its name in English."""
    item: str
    """Its item, or an empty string if it has none."""


@dataclass
class Plan:
    """How to make a number of new items of one kind."""

    target: str
    count: int
    steps: list[Step] = field(default_factory=list)
    """The steps, in an order in which they can be done."""
    missing: Counter[str] = field(default_factory=Counter)
    """What must still be gathered."""
    carried: Counter[str] = field(default_factory=Counter)
    """What is taken from the inventory."""
    leftovers: Counter[str] = field(default_factory=Counter)
    """What is sure to be made, and is not used."""
    tools: list[str] = field(default_factory=list)
    """The things or tags that are needed, are not used up, and are not carried."""
    scripted: list[str] = field(default_factory=list)
    """Those of `missing` whose recipes the pack's scripts change."""
    doubtful: list[str] = field(default_factory=list)
    """Those of `missing` that a recipe which is not interpreted may make."""
    is_cut_short: bool = False
    """Whether a limit ended the search, so that some of `missing` might be made after all."""

    @property
    def machines(self) -> list[Machine]:
        """Where the steps are done, each place once."""
        recipes = (step.recipe for step in self.steps)
        return list({machine.name: machine for machine in map(machine_of, recipes)}.values())

    @property
    def fuel_ticks(self) -> int:
        """The burn time that the steps need, as in a furnace."""
        return sum(step.recipe.fuel_ticks * step.times for step in self.steps)

    @property
    def has_chance(self) -> bool:
        """Whether some step's output is an average."""
        return any(step.has_chance for step in self.steps)

    @property
    def is_certain(self) -> bool:
        """False if the recipe of some step may be turned off."""
        return all(step.is_certain for step in self.steps)


def make_plan(
    catalog: Catalog, target: str, count: int, inventory: Mapping[str, int] = _NOTHING
) -> Plan:
    """Return a plan for `count` new items. Raises DeniedError if the count is out of range.

    Target items that the player already carries are neither counted nor used, so there is no plan
    for copying a smithing template.

    An item whose recipe a script changes is listed as missing. A recipe that a setting may turn off
    is used only if it is the usual one, and is marked as uncertain.
    """
    check_count(count)
    stock = _stock_for(catalog, target, inventory)
    search = Search(catalog, target, count)
    jobs = search.find_jobs(stock, inventory)
    steps = [_step(catalog, job) for job in jobs]
    plan = Plan(target, count, steps, is_cut_short=search.is_cut_short)
    _add_totals(plan, jobs, stock)
    kept = (Counter(inventory) - plan.carried) + plan.leftovers
    tools = (tool for step in plan.steps for tool in lacking_tools(catalog, step.recipe, kept))
    plan.tools = list(dict.fromkeys(tools))
    plan.scripted = [thing for thing in plan.missing if _is_scripted(catalog, thing)]
    plan.doubtful = [thing for thing in plan.missing if _has_unread_recipe(catalog, thing)]
    return plan


def check_count(count: int) -> None:
    """Raise DeniedError unless a plan can be made for this many items."""
    if not 1 <= count <= MAX_PLAN_COUNT:
        raise DeniedError(
            "A plan is for 1 to {most} items. Give a count in that range.", most=MAX_PLAN_COUNT
        )


def machine_of(recipe: Recipe) -> Machine:
    """Return where a recipe is made."""
    return Machine(machine_name(recipe), next(iter(recipe.machine_items), ""))


def lacking_tools(catalog: Catalog, recipe: Recipe, things: Iterable[str]) -> list[str]:
    """Return what a recipe needs and does not use up, unless it is among some things."""
    slots = [slot for slot in recipe.inputs if slot.is_kept and not slot.is_optional]
    owned = [{thing, *catalog.names.tags_of(thing)} for thing in things] if slots else []
    return [slot.any_of[0] for slot in slots if not any(fits_slot(one, slot) for one in owned)]


def _stock_for(catalog: Catalog, target: str, inventory: Mapping[str, int]) -> Counter[str]:
    """Return what a plan may use up. An upgrade keeps enchantments, so it may take any gear."""
    stock = materials_in(inventory)
    way = catalog.recipes.usual_way(target)
    if way and way.recipe.type == _UPGRADE:
        for thing, amount in inventory.items():
            thing_and_tags = {thing, *catalog.names.tags_of(thing)}
            if any(fits_slot(thing_and_tags, slot) for slot in way.recipe.inputs):
                stock[thing] = amount
    del stock[target]
    return stock


def _step(catalog: Catalog, job: Job) -> Step:
    outputs = job.outputs
    is_in_doubt = Change.IN_DOUBT in catalog.scripts.changes(job.thing)
    return Step(
        catalog.recipes.numbered(job.rule.number),
        job.times,
        job.inputs,
        outputs,
        job.thing,
        outputs[job.thing],
        job.returned,
        has_chance=not job.rule.averages.keys().isdisjoint(outputs),
        is_certain=job.rule.is_certain and not is_in_doubt,
    )


def _add_totals(plan: Plan, jobs: Iterable[Job], stock: Counter[str]) -> None:
    """Go through the jobs, and record what is carried, missing and left over."""
    made: Counter[str] = Counter()
    by_chance: set[str] = set()

    def use(things: Mapping[str, int]) -> None:
        for thing, amount in things.items():
            lacking = amount - take(made, [thing], amount).total()
            carried = take(stock, [thing], lacking)
            plan.carried += carried
            plan.missing += Counter({thing: lacking - carried.total()})

    for job in jobs:
        use(job.inputs)
        made.update(job.outputs + job.returned)
        by_chance.update(job.rule.averages)
    use({plan.target: plan.count})
    plan.leftovers = +Counter({one: left for one, left in made.items() if one not in by_chance})


def _is_scripted(catalog: Catalog, thing: str) -> bool:
    """Return True if scripts change or add a recipe for a thing. What is mined stays raw."""
    changes = Change.RECIPES | Change.PERHAPS_RECIPES | Change.ADDED
    if not catalog.scripts.changes(thing) & changes:
        return False
    return bool(catalog.recipes.usual_way(thing) or not catalog.origins.ores_for(thing))


def _has_unread_recipe(catalog: Catalog, thing: str) -> bool:
    """Return True for a thing that may seem raw only because no table reads its recipe."""
    own = (one for one in catalog.recipes.making(thing) if mod_of(one.id) == mod_of(thing))
    has_unread_recipe = any(isinstance(recipe, RawRecipe) for recipe in own)
    return has_unread_recipe and not catalog.origins.ores_for(thing)
