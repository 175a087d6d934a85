"""Reduces recipes to the numbers that a search needs. This runs while the catalog is built."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

import msgspec

from bridge.knowledge.planning.efforts import Efforts, is_at_everyday_machine, machine_effort
from bridge.knowledge.planning.usual_ways import UsualWays
from bridge.minecraft.content.recipes.model import CRAFTING_TABLE, AnyRecipe, Recipe
from bridge.minecraft.content.things import GAME, mod_of

# Packing nuggets into an ingot wastes less than this, and melting down a tool wastes more.
_TOLERABLE_WASTE = 3
_FINEST_CHANCE = 10**6


class Intake(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An amount that a recipe uses up, of any things from one group."""

    group: int
    """The number of the group. All slots that accept the same things have the same one."""
    amount: int
    usual: str
    """The member that is easiest to get."""


class Rule(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What one run of a recipe takes and gives."""

    number: int
    """The recipe's number in the catalog."""
    takes: tuple[Intake, ...]
    """The intakes, with the one that accepts the fewest things first."""
    gives: dict[str, int]
    """The outputs that are sure."""
    averages: dict[str, float]
    """The average of each output that comes by chance, if this is the usual way to get it."""
    usual_for: tuple[str, ...]
    """The outputs for which it is the usual way."""
    sensible_for: tuple[str, ...]
    """The outputs for which it is worth using even if it does not complete a plan."""
    native_for: tuple[str, ...]
    """The outputs that are of the recipe's own mod. For a recipe of the pack, that is all."""
    machine: str
    """The English name of where it is made."""
    machine_items: tuple[str, ...]
    is_at_games_machine: bool
    """Whether it needs no mod's machine."""
    effort: float
    """The effort of using its machine."""
    is_salvage: bool
    """Whether a machine turns one thing into much less than it is worth, as in melting a sword."""
    is_certain: bool
    is_crafting: bool
    """Whether it is done in the crafting grid."""

    @property
    def products(self) -> list[str]:
        """The outputs that a plan may count on."""
        return list(self.gives | self.averages)

    def yield_of(self, thing: str) -> int | Fraction:
        """Return how many of a thing one run gives, on average."""
        sure = self.gives.get(thing, 0)
        if thing not in self.averages:
            return sure
        average = Fraction(self.averages[thing]).limit_denominator(_FINEST_CHANCE)
        return sure + max(average, Fraction(1, _FINEST_CHANCE))

    def runs_for(self, thing: str, amount: int) -> int:
        """Return the fewest runs that give an amount of a thing."""
        return -(-amount // self.yield_of(thing))


class RuleMaker:
    """Makes the rule of each recipe, and numbers the groups that they take."""

    def __init__(self, efforts: Efforts, usual: UsualWays) -> None:
        self.groups: dict[tuple[str, ...], int] = {}
        """The number of each group, by its members."""
        self._efforts = efforts
        self._usual = usual

    def rules(self, recipes: Sequence[AnyRecipe]) -> Iterator[Rule]:
        """Yield a rule for each recipe that is understood, and whose slots can all be filled."""
        for number, recipe in enumerate(recipes):
            if isinstance(recipe, Recipe) and (choices := self._usual.choices(number)) is not None:
                yield self._rule(number, recipe, choices)

    def _rule(self, number: int, recipe: Recipe, choices: Sequence[str]) -> Rule:
        gives: Counter[str] = Counter()
        averages = defaultdict[str, float](float)
        usual_for = []
        for slot, thing in self._efforts.known_results(recipe):
            way = self._usual.ways.get(thing)
            is_usual = way is not None and way.recipe == number
            if is_usual:
                usual_for.append(thing)
            if slot.chance == 1 and slot.count == int(slot.count):
                gives[thing] += int(slot.count) or 1
            elif is_usual:
                averages[thing] += (slot.count or 1) * (slot.chance or 0)
        takes = self._intakes(recipe, choices)
        thrifty_for = [one for one in gives if one in usual_for or self._is_thrifty(number, one)]
        is_everyday = is_at_everyday_machine(recipe)
        is_crafting = CRAFTING_TABLE in recipe.machine_items
        takes_one_thing = [intake.amount for intake in takes] == [1]
        is_wasteful = bool(gives) and not (thrifty_for or usual_for)
        return Rule(
            number=number,
            takes=takes,
            gives=dict(gives),
            averages=dict(averages),
            usual_for=tuple(usual_for),
            sensible_for=tuple(one for one in thrifty_for if is_everyday or one in usual_for),
            native_for=tuple(self._efforts.usual_results(recipe)),
            machine=machine_name(recipe),
            machine_items=recipe.machine_items,
            is_at_games_machine=is_everyday or mod_of(recipe.type) == GAME,
            effort=machine_effort(recipe),
            is_salvage=takes_one_thing and is_wasteful and not is_crafting,
            is_certain=recipe.is_certain,
            is_crafting=is_crafting,
        )

    def _intakes(self, recipe: Recipe, choices: Sequence[str]) -> tuple[Intake, ...]:
        """Return what a recipe uses up, with the slots that accept the same things added up."""
        groups = self._efforts.input_groups(recipe)
        usual = dict(zip(groups, choices, strict=True))
        amounts: Counter[tuple[str, ...]] = Counter()
        for slot, members in zip(recipe.used_up(), groups, strict=True):
            amounts[members] += math.ceil(slot.count) or 1
        return tuple(
            Intake(
                self.groups.setdefault(members, len(self.groups)), amounts[members], usual[members]
            )
            for members in sorted(amounts, key=len)
        )

    def _is_thrifty(self, number: int, thing: str) -> bool:
        """Return True if a recipe wastes little to give a thing."""
        way = self._usual.ways.get(thing)
        worth = way.effort if way else self._efforts.of_gathering(thing)
        return self._usual.effort_of_inputs(number, thing) <= worth * _TOLERABLE_WASTE


def machine_name(recipe: Recipe) -> str:
    """Return where a recipe is made, without any remark such as "in any arrangement"."""
    return recipe.machine.partition(",")[0]
