"""Chooses the usual way to get each thing. This runs once, while the catalog is built.

It is Dijkstra's search over recipes: the easiest thing is settled first, and a recipe is looked at
once each of its inputs is settled. So a usual way never leads in a circle.

The usual recipe is the one from the item's own mod that takes the least effort. A crafting table or
a furnace is preferred to a machine.

Some things count as gathered even though they can be made. A likely drop, such as leather, is
crafted only from what the player carries. No file says how a log is stripped or how a Matter Ball
is condensed, so those are gathered too. Where things are only made from each other, the search may
stop at a different one than a player would.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from bridge.knowledge.planning.efforts import Efforts
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe

# Unpacking a block is one step back to the thing, and melting down a tool is two or three.
_STEPS_BACK = 3
# An earlier step must save this much, or cookies would be baked only to be crushed into fuel.
_EARLIER_STEP_EFFORT = 0.1


class Way(NamedTuple):
    """One way to get a thing."""

    effort: float
    recipe: int | None = None
    """The recipe's index, or None if the thing is gathered."""
    choices: tuple[str, ...] = ()
    """The thing that goes in each of the recipe's slots that is used up."""


class UsualWays:
    """The usual way to get each thing that recipes name."""

    def __init__(self, recipes: Sequence[AnyRecipe], efforts: Efforts) -> None:
        self.ways: dict[str, Way] = {}
        """Each thing's way. A thing comes after all that it is made from."""
        self._efforts = efforts
        self._all = recipes
        self._recipes = {i: one for i, one in enumerate(recipes) if isinstance(one, Recipe)}
        self._queue: list[tuple[float, int, str, int, Way]] = []
        # Many slots take the same things, so each such group is settled only once.
        self._groups = {i: efforts.input_groups(one) for i, one in self._recipes.items()}
        self._easiest: dict[tuple[str, ...], str] = {}
        self._groups_with: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
        self._recipes_with: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._recipes_for: defaultdict[str, list[int]] = defaultdict(list)
        self._index()
        self._search(efforts.gathered.keys())
        # A batch can be easier than its inputs, as sticks are than a log, and is then found late.
        if easier_made := set(filter(self._is_easier_made, efforts.gathered)):
            self._search(efforts.gathered.keys() - easier_made)

    def choices(self, index: int) -> tuple[str, ...] | None:
        """Return the easiest thing for each used-up slot of a recipe, or None if one has none."""
        groups = self._groups.get(index)
        if groups is None or not all(group in self._easiest for group in groups):
            return None
        return tuple(self._easiest[group] for group in groups)

    def effort_of_inputs(self, index: int, thing: str) -> float:
        """Return the effort of what a recipe uses up for one of a thing."""
        input_efforts = [self.ways[choice].effort for choice in self.choices(index) or ()]
        return self._efforts.of_inputs(self._recipes[index], thing, input_efforts)

    def count_uses(self, thing: str) -> int:
        """Return how many recipes use up a thing."""
        return sum(len(self._recipes_with[group]) for group in self._groups_with.get(thing, ()))

    def in_order(self, thing: str, indexes: list[int]) -> list[int]:
        """Sort the indexes of some recipes that give a thing, with the usual one first.

        Last come those that need the thing first, as unpacking a block of it does.
        """
        usual = self.ways[thing].recipe if thing in self.ways else None

        def rank(index: int) -> tuple[bool, bool, bool, float]:
            way = self._way_by(index, thing)
            is_circular = self._is_circular(way, thing)
            return index != usual, not self._all[index].is_certain, is_circular, way.effort

        return sorted(indexes, key=rank) if len(indexes) > 1 else indexes

    def _index(self) -> None:
        """Record which groups each thing is in, and which recipes take and give what."""
        for index, recipe in self._recipes.items():
            for group in dict.fromkeys(self._groups[index]):
                self._recipes_with[group].append(index)
            for thing in self._efforts.usual_results(recipe):
                self._recipes_for[thing].append(index)
        for group in self._recipes_with:
            for thing in group:
                self._groups_with[thing].append(group)

    def _search(self, gathered: Container[str]) -> None:
        """Settle every thing afresh, given those that may be gathered though they have a recipe."""
        self.ways.clear()
        self._easiest.clear()
        self._start(gathered)
        self._settle()
        self._break_circles()

    def _is_easier_made(self, thing: str) -> bool:
        """Return True for a thing that was settled as gathered, but is far easier to make."""
        if thing not in self.ways or self.ways[thing].recipe is not None:
            return False
        ways = (self._way_by(index, thing) for index in self._recipes_for.get(thing, ()))
        return any(
            way.effort < self.ways[thing].effort / 2 and not self._is_circular(way, thing)
            for way in ways
        )

    def _is_circular(self, way: Way, thing: str) -> bool:
        """Return True if a way to a thing needs the thing first."""
        return any(self._comes_from(choice, thing, _STEPS_BACK) for choice in way.choices)

    def _start(self, gathered: Container[str]) -> None:
        """Queue each thing that can be had with no other."""
        for thing in {*self._groups_with, *self._recipes_for}:
            if thing in gathered or thing not in self._recipes_for:
                self._offer(thing, Way(self._efforts.of_gathering(thing)))
        for index, groups in self._groups.items():
            if not groups:
                self._offer_results(index)

    def _offer(self, thing: str, way: Way) -> None:
        """Queue a way. Of equally easy things the plainest wins, which has the shortest id."""
        number = -1 if way.recipe is None else way.recipe
        heapq.heappush(self._queue, (way.effort, len(thing), thing, number, way))

    def _offer_results(self, index: int) -> None:
        """Queue a recipe as a way to each of its results."""
        for thing in self._efforts.usual_results(self._recipes[index]):
            if thing not in self.ways:
                self._offer(thing, self._way_by(index, thing))

    def _settle(self) -> None:
        """Settle the queued things, easiest first, and all that can be made from them."""
        while self._queue:
            *_order, thing, _number, way = heapq.heappop(self._queue)
            if thing in self.ways:
                continue
            self.ways[thing] = way
            for group in self._groups_with.get(thing, ()):
                if group in self._easiest:
                    continue
                self._easiest[group] = thing
                for index in self._recipes_with[group]:
                    if all(one in self._easiest for one in self._groups[index]):
                        self._offer_results(index)

    def _break_circles(self) -> None:
        """Settle the things that are only made from each other, such as an ingot and its block.

        One thing of each circle counts as gathered: the ingot between a nugget and a block, or else
        the one that the most recipes use.
        """
        unsettled = [thing for thing in self._recipes_for if thing not in self.ways]
        unsettled.sort(
            key=lambda one: (self._is_middle_size(one), self.count_uses(one)), reverse=True
        )
        for start in unsettled:
            for entry in self._circle_entries(start):
                self._offer(entry, Way(self._efforts.of_gathering(entry)))
                self._settle()

    def _is_middle_size(self, thing: str) -> bool:
        """Return True if one recipe unpacks the thing, and another packs it from smaller pieces."""
        recipes = (
            self._recipes[i] for i in self._recipes_for[thing] if len({*self._groups[i]}) == 1
        )
        gains = [
            one.outputs[0].count - sum(slot.count for slot in one.used_up()) for one in recipes
        ]
        return min(gains, default=0) < 0 < max(gains, default=0)

    def _circle_entries(self, start: str) -> Iterator[str]:
        """Yield the entry of each circle that a thing waits for, innermost first.

        This is a depth-first search. An entry is a thing from which no input leads further back up
        the path, and which is still not settled when all of its inputs have been visited. Before
        it comes any of those inputs that the world is likely to have, as stone does before dust.
        """
        path = [(start, self._unsettled_inputs(start))]
        depths = {start: 0}
        leads_back_to = {start: 0}
        while path:
            thing, inputs = path[-1]
            needed = None if thing in self.ways else next(inputs, None)
            if needed is None:
                path.pop()
                if thing in self.ways:
                    continue
                if leads_back_to[thing] >= depths[thing]:
                    yield from self._natural_inputs(thing)
                    yield thing
                else:
                    parent = path[-1][0]
                    leads_back_to[parent] = min(leads_back_to[parent], leads_back_to[thing])
            elif needed in depths:
                leads_back_to[thing] = min(leads_back_to[thing], leads_back_to[needed])
            else:
                depths[needed] = leads_back_to[needed] = len(path)
                path.append((needed, self._unsettled_inputs(needed)))

    def _unsettled_inputs(self, thing: str) -> Iterator[str]:
        """Yield what the recipes for a thing are still waiting for."""
        for index in self._recipes_for[thing]:
            for group in self._groups[index]:
                if group not in self._easiest:
                    yield from group[:1]

    def _natural_inputs(self, thing: str) -> Iterator[str]:
        """Yield each unsettled block that a recipe for the thing takes, and the world may have."""
        for index in self._recipes_for[thing]:
            for group in self._groups[index]:
                if group and group not in self._easiest:
                    plainest = min(group, key=len)
                    if self._efforts.may_be_natural(plainest, self._recipes[index]):
                        yield plainest

    def _way_by(self, index: int, thing: str) -> Way:
        """Return the way to a thing by a recipe, with the easiest thing in each slot."""
        choices = self.choices(index)
        if choices is None:
            return Way(math.inf, index)
        input_efforts = [self.ways[choice].effort for choice in choices]
        effort = self._efforts.of_making(self._recipes[index], thing, input_efforts)
        is_roundabout = any(self.ways[choice].recipe is not None for choice in choices)
        return Way(effort + _EARLIER_STEP_EFFORT * is_roundabout, index, choices)

    def _comes_from(self, thing: str, source: str, steps: int) -> bool:
        """Return True if a thing is the source, or is usually made from it within some steps."""
        if thing == source:
            return True
        choices = self.ways[thing].choices if steps else ()
        return any(self._comes_from(choice, source, steps - 1) for choice in choices)
