"""Works out the raw materials and the steps for a number of one item."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.recipes import UsualWay
from bridge.minecraft.content.recipes.model import Recipe
from bridge.minecraft.content.scripts.changes import Change

MAX_PLAN_STEPS = 80


class Step(NamedTuple):
    """One recipe, done some number of times."""

    recipe: Recipe
    times: int
    inputs: Counter[str]
    """The total of each thing that is used up."""
    thing: str
    """What the step is for."""
    made: float
    """How many of that come out. If they come by chance, this is the average."""


@dataclass
class Plan:
    """How to make a number of one thing."""

    steps: list[Step] = field(default_factory=list)
    """The steps, in an order in which they can be done."""
    missing: Counter[str] = field(default_factory=Counter)
    """What must be gathered."""
    scripted: list[str] = field(default_factory=list)
    """Those of `missing` whose recipes the pack's scripts change."""
    is_cut_short: bool = False
    """Whether some of `missing` could be made too, by steps that did not fit the limit."""


def make_plan(catalog: Catalog, target: str, count: int) -> Plan:
    """Return the plan that makes each thing in its usual way.

    A thing is worked out only when all that needs it has been, so its batches are rounded up once.
    """
    plan = Plan()
    needed = Counter({target: count})
    waiting: dict[str, UsualWay] = {}

    def look_up(thing: str) -> None:
        way = catalog.recipes.usual_way(thing)
        if catalog.scripts.changes(thing) & (Change.RECIPES | Change.PERHAPS_RECIPES):
            if way or not catalog.origins.ores_for(thing):  # What is mined stays raw.
                plan.scripted.append(thing)
        elif way:
            waiting[thing] = way

    look_up(target)
    while waiting and len(plan.steps) < MAX_PLAN_STEPS:
        thing = max(waiting, key=lambda one: waiting[one].position)
        step = _step(catalog, thing, waiting.pop(thing), needed.pop(thing))
        plan.steps.insert(0, step)
        for ingredient in step.inputs:
            if ingredient not in needed:
                look_up(ingredient)
        needed.update(step.inputs)
    plan.missing = needed
    plan.is_cut_short = bool(waiting)
    return plan


def _step(catalog: Catalog, thing: str, way: UsualWay, count: int) -> Step:
    """Return the step that makes at least `count` of a thing."""
    names = {thing, *catalog.names.tags_of(thing)}
    giving = (slot for slot in way.recipe.outputs if not names.isdisjoint(slot.any_of))
    each_time = sum((slot.count or 1) * (slot.chance or 0) for slot in giving)
    times = math.ceil(round(count / each_time, 6))
    inputs: Counter[str] = Counter()
    for slot, choice in zip(way.recipe.used_up(), way.choices, strict=True):
        inputs[choice] += math.ceil((slot.count or 1) * times)
    return Step(way.recipe, times, inputs, thing, each_time * times)
