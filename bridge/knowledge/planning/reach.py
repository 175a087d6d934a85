"""Finds the recipes that an inventory leads to, as if there were plenty of each thing in it."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from bridge.knowledge.catalog.recipes import RecipeIndex
from bridge.knowledge.planning.rules import Rule
from bridge.knowledge.planning.work import OutOfWorkError, Work

MAX_REACH_WORK = 400_000
"""Limit: The units of work spent on finding the recipes that an inventory leads to. The answer says
that the search stopped early.
"""

_WORK_PER_ROW = 40
_WORK_PER_TAKER = 2


class Reach:
    """The things that can be made from some others, nearest first, and the rules that make them.

    Only recipes that are certain count, and only those that use something up.
    """

    def __init__(self, recipes: RecipeIndex, target: str = "") -> None:
        """Start with nothing. The target, if there is one, is never used as an ingredient."""
        self.fitting = defaultdict[int, list[str]](list)
        """The things within reach that are in each group."""
        self.makers = defaultdict[str, list[Rule]](list)
        """The rules within reach that give each thing."""
        self.refused: list[Rule] = []
        """The rules within reach of which no output counts."""
        self._recipes = recipes
        self._seen = {target}
        self._unfilled: dict[int, int] = {}
        self._work = Work(MAX_REACH_WORK)

    @property
    def is_cut_short(self) -> bool:
        """Whether more may be within reach than was found."""
        return self._work.is_spent

    def explore(
        self, things: Iterable[str], most_steps: int, products_of: Callable[[Rule], Sequence[str]]
    ) -> None:
        """Follow recipes from the things for some steps. `products_of` says which outputs count."""
        with contextlib.suppress(OutOfWorkError):
            newest = list(things)
            for _step in range(most_steps):
                rules = self._recipes.rules(self._completed_by(newest))
                newest = []
                for rule in rules:
                    self._work.spend(_WORK_PER_ROW)
                    if not (products := products_of(rule)):
                        self.refused.append(rule)
                    for thing in products:
                        self.makers[thing].append(rule)
                        newest.append(thing)
                if not newest:
                    return

    def _completed_by(self, things: Iterable[str]) -> list[int]:
        """Add things, and return the numbers of the rules whose last empty group they fill."""
        new_things = [thing for thing in dict.fromkeys(things) if thing not in self._seen]
        self._seen.update(new_things)
        new_groups = []
        for thing, group in self._recipes.groups_with(new_things):
            if not self.fitting[group]:
                new_groups.append(group)
            self.fitting[group].append(thing)
        self._work.spend(_WORK_PER_ROW * len(new_things))
        completed = []
        for takers in self._recipes.takers(new_groups):
            self._work.spend(_WORK_PER_ROW + _WORK_PER_TAKER * len(takers))
            for number, size in takers:
                left = self._unfilled[number] = self._unfilled.get(number, size) - 1
                if not left:
                    completed.append(number)
        return completed
