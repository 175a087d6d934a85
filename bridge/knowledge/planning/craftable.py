"""Lists what can be made from an inventory."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.efforts import EVERYDAY_MACHINES
from bridge.knowledge.planning.inventory import materials_in
from bridge.knowledge.planning.plan import MAX_PLAN_COUNT, lacking_tools
from bridge.knowledge.planning.reach import Reach
from bridge.knowledge.planning.rules import Rule
from bridge.knowledge.planning.work import OutOfWorkError, Work
from bridge.knowledge.planning.workbench import MOST_STEPS_DEEP, Workbench
from bridge.minecraft.content.scripts.changes import Change
from bridge.minecraft.content.things import GAME, Registry, id_of, mod_of, registry_of

MAX_CRAFTABLE_WORK = 300_000
"""Limit: The units of work spent on listing what an inventory can make. The answer says that the
search stopped early.
"""


class Craftable(NamedTuple):
    """What can be made from an inventory."""

    items: list[tuple[str, int]]
    """Each thing, with how many can be made if nothing else is. The most telling come first."""
    is_cut_short: bool
    """Whether a limit ended the search, so that there may be more."""


def find_craftable(catalog: Catalog, inventory: Mapping[str, int]) -> Craftable:
    """Return what the inventory makes in up to three steps, as logs do a wooden pickaxe.

    A step is done at a crafting table, in a furnace, or in a machine that is carried. It is sure to
    work, and wastes nothing: no tool is melted down.

    Each count is how many the search could make if nothing else is made. Machines, gear and
    much-used materials come first. Look-alikes, such as a second colour of bed, come last.
    """
    stock = materials_in(inventory)
    reach = Reach(catalog.recipes)
    reach.explore(stock, MOST_STEPS_DEEP, partial(_usable_products, catalog, inventory))
    things = [thing for thing in reach.makers if registry_of(thing) is Registry.ITEM]
    things.sort(key=partial(_interest, catalog, reach, stock), reverse=True)
    work = Work(MAX_CRAFTABLE_WORK)
    items = []
    with contextlib.suppress(OutOfWorkError):
        for thing in _look_alikes_last(things):
            bench = Workbench(reach, {**stock, thing: 0}, work)
            bench.stock_up([thing], MAX_PLAN_COUNT)
            if bench.stock[thing] and Change.IN_DOUBT not in catalog.scripts.changes(thing):
                items.append((thing, bench.stock[thing]))
    # The first of a kind may have proved impossible, and then the next takes its place.
    counts = dict(items)
    order = _look_alikes_last(thing for thing in things if thing in counts)
    return Craftable([(one, counts[one]) for one in order], reach.is_cut_short or work.is_spent)


def _usable_products(catalog: Catalog, carried: Collection[str], rule: Rule) -> tuple[str, ...]:
    """Return what a rule is sensible for, or nothing if its machine or its tool is not at hand."""
    has_machine = any(one in EVERYDAY_MACHINES or one in carried for one in rule.machine_items)
    if not (rule.sensible_for and has_machine):
        return ()
    recipe = catalog.recipes.numbered(rule.number)
    return () if lacking_tools(catalog, recipe, carried) else rule.sensible_for


def _interest(
    catalog: Catalog, reach: Reach, stock: Counter[str], thing: str
) -> tuple[bool, float]:
    """Rank a thing. One that is not carried comes first.

    It is telling if it is a machine or gear, is the game's own, has many uses, and is made of
    materials that have many uses themselves.
    """
    recipes = catalog.recipes
    takes = reach.makers[thing][0].takes
    materials = [reach.fitting[intake.group][0] for intake in takes]
    score = (
        3 * recipes.is_machine(thing)
        + 2 * bool(catalog.origins.enchantments_for(thing))
        + (mod_of(thing) == GAME)
        + math.log1p(recipes.worth(thing).uses)
        + min(math.log1p(recipes.worth(one).uses) for one in materials) / 2
    )
    return thing not in stock, score


def _look_alikes_last(things: Iterable[str]) -> list[str]:
    """Move each thing behind the first of every kind. A kind is an id's last word, as "bed" is."""
    seen: Counter[str] = Counter()
    places = {}
    for thing in things:
        kind = re.split(r"[:/_]", id_of(thing))[-1]
        places[thing] = seen[kind]
        seen[kind] += 1
    return sorted(places, key=places.__getitem__)
