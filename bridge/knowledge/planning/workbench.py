"""Makes things from an inventory alone, by short and sensible ways."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bridge.knowledge.planning.jobs import Job, take
from bridge.knowledge.planning.reach import Reach
from bridge.knowledge.planning.rules import Rule
from bridge.knowledge.planning.work import Work

MOST_STEPS_DEEP = 3
"""Limit: The crafting steps from a player's inventory to an item. An item that needs more is not
listed as one that they can make, and a crafting plan makes it in the usual way.
"""

_WORK_PER_TRY = 60

_Goals = tuple[set[str], ...]
"""The things that are being made, at each step from the last back to the present one."""


class Workbench:
    """A stock of things, and the jobs that have been done with it.

    It takes the first way that works, and leaves a thorough search to `exact`. When its work is
    spent it raises OutOfWorkError, and its stock and its jobs still agree.
    """

    def __init__(self, reach: Reach, inventory: Mapping[str, int], work: Work) -> None:
        self.stock = Counter(inventory)
        self.jobs: list[Job] = []
        self._reach = reach
        self._work = work

    def stock_up(self, things: Sequence[str], amount: int, goals: _Goals = ()) -> None:
        """Make any of some things until the stock has an amount of them, or no more can be made.

        None of them is used up for another, as logs would be for wood, nor is any of `goals`.
        """
        self._work.spend(len(things))
        lacking = amount - sum(self.stock.get(thing, 0) for thing in things)
        if len(goals) >= MOST_STEPS_DEEP:
            return
        for thing in things:
            if lacking <= 0:
                return
            for rule in self._sensible_rules(thing):
                if lacking > 0:
                    wanted = rule.runs_for(thing, lacking)
                    times = self._run_most(rule, thing, wanted, (*goals, set(things)))
                    lacking -= times * rule.gives[thing]

    def _sensible_rules(self, thing: str) -> list[Rule]:
        """Return the rules that are worth using for a thing, with the usual one first."""
        rules = self._reach.makers.get(thing, ())
        self._work.spend(1 + len(rules))
        sensible = (rule for rule in rules if thing in rule.sensible_for)
        return sorted(sensible, key=lambda rule: (thing not in rule.usual_for, rule.effort))

    def _run_most(self, rule: Rule, thing: str, wanted: int, goals: _Goals) -> int:
        """Run a rule as often as the stock allows, up to `wanted` times, and return how often."""
        best = self
        possible, ceiling = 0, wanted
        times = wanted
        while possible < ceiling:
            trial = Workbench(self._reach, self.stock, self._work)
            bound = trial._run(rule, thing, times, goals)
            if bound == times:
                best, possible = trial, times
            else:
                ceiling = bound
            if bound < times - 1:  # One intake has set this bound, and it is likely to hold.
                times = ceiling
            else:
                times = (possible + ceiling + 1) // 2 if possible else 1
        if possible:
            self.stock = best.stock
            self.jobs += best.jobs
        return possible

    def _run(self, rule: Rule, thing: str, times: int, goals: _Goals) -> int:
        """Run a rule and return `times`, or else spoil the stock and return the most to try."""
        self._work.spend(_WORK_PER_TRY * len(rule.takes))
        fillings: list[Counter[str]] = []
        for intake in rule.takes:
            fitting = self._reach.fitting[intake.group]
            things = [one for one in fitting if not any(one in goal for goal in goals)]
            amount = intake.amount * times
            self.stock_up(things, amount, goals)
            taken = take(self.stock, things, amount)
            if taken.total() < amount:
                # An earlier intake may have used what this one needs, so fewer runs may work.
                return times - 1 if fillings else taken.total() // intake.amount
            fillings.append(taken)
        self.stock.update({one: each * times for one, each in rule.gives.items()})
        self.jobs.append(Job(rule, times, thing, fillings))
        return times
