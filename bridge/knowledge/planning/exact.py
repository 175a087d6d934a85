"""Searches for any way to make an item from an inventory alone.

It is an integer program, solved by branch and bound. Its variables are how often each rule is run,
and how much of each thing goes to each group. Its constraints say that nothing is used more than it
is carried or made. So a resource that two branches want is shared out rightly, and the count makes
no difference to the time.

Plain backtracking would take longer as the count grows. The solver is our own, because a library
would add tens of megabytes to the daemon.
"""

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from bridge.knowledge.catalog.recipes import RecipeIndex
from bridge.knowledge.planning.jobs import Job, schedule, take
from bridge.knowledge.planning.reach import Reach
from bridge.knowledge.planning.rules import Rule
from bridge.knowledge.planning.simplex import TOLERANCE, LinearProgram
from bridge.knowledge.planning.work import Work

MAX_SEARCH_WORK = 700_000
"""Limit: The units of work spent on searching for a crafting plan with nothing missing. The plan
says that the search stopped early.
"""

_WORK_PER_VARIABLE = 50
_WORK_PER_NODE = 150
_WORK_PER_JOB = 400
# A run costs the effort of its machine, and an ingredient costs this share of its own effort.
_INGREDIENT_SHARE = 0.1
_UNUSUAL_FACTOR = 2

_Bound = tuple[dict[int, float], float]
"""The arguments of one more `LinearProgram.require`."""


class ExactSearch:
    """The search for one target. Raises OutOfWorkError if it cannot decide within its limit."""

    def __init__(
        self, recipes: RecipeIndex, reach: Reach, inventory: Mapping[str, int], target: str
    ) -> None:
        self._recipes = recipes
        self._reach = reach
        self._inventory = inventory
        self._target = target
        self._work = Work(MAX_SEARCH_WORK)
        self._costs: list[float] = []
        """The cost of each variable. Those that are nearer to the target come first."""
        self._runs: dict[int, tuple[Rule, str]] = {}
        """The rule of each variable that counts runs, and what it is for."""
        self._shares: dict[int, tuple[int, str]] = {}
        """The group and the thing of each other variable."""
        self._balances = defaultdict[str | int, dict[int, float]](dict)
        """What one of each variable adds to each thing and each group."""

    def find(self, count: int) -> list[Job] | None:
        """Return jobs that make a number of the target, in order, or None if there are none."""
        self._add_variables()
        root = LinearProgram(self._costs, self._work)
        for name, balance in self._balances.items():
            if isinstance(name, int):
                root.require(balance, 0)
            elif name != self._target:
                root.require(balance, -self._inventory.get(name, 0))
        # A batch counts for no more than is wanted, or a fraction of it would seem to be enough.
        made = self._balances[self._target]
        root.require({one: min(each, count) for one, each in made.items()}, count)

        queue: list[tuple[float, int, LinearProgram, dict[int, float]]] = []
        newest_first = itertools.count(0, -1)
        programs = [root]
        while True:
            for program in programs:
                self._work.spend(_WORK_PER_NODE)
                if values := program.solve():
                    heapq.heappush(
                        queue, (self._estimate(values), next(newest_first), program, values)
                    )
            if not queue:
                return None
            _estimate, _age, program, values = heapq.heappop(queue)
            bounds = self._roundings(values)
            if not bounds:
                whole = {one: round(value) for one, value in values.items()}
                self._work.spend(_WORK_PER_JOB * len(whole))
                jobs, stuck = schedule(self._jobs(whole), self._inventory)
                if not stuck:
                    return jobs
                self._work.spend(_WORK_PER_JOB * len(jobs))
                bounds = list(self._ways_out(whole, stuck))
            programs = [program.copy() for _bound in bounds]
            for program, bound in zip(programs, bounds, strict=True):
                program.require(*bound)

    def _add_variables(self) -> None:
        """Add the variables for all that is within reach and may lead to the target."""
        things = [self._target]
        seen_things, seen_rules, seen_groups = {self._target}, set(), set()
        for thing in things:
            for rule in self._reach.makers.get(thing, ()):
                if rule.number in seen_rules:
                    continue
                seen_rules.add(rule.number)
                self._add_runs(rule, thing)
                for group in (one.group for one in rule.takes if one.group not in seen_groups):
                    seen_groups.add(group)
                    members = self._reach.fitting[group]
                    things += [member for member in members if member not in seen_things]
                    seen_things.update(members)
                    if len(members) > 1:
                        self._add_shares(group)

    def _add_runs(self, rule: Rule, thing: str) -> None:
        """Add the variable for how often a rule is run."""
        cost = rule.effort * (1 if thing in rule.usual_for else _UNUSUAL_FACTOR)
        changes: dict[str | int, float] = {one: float(rule.yield_of(one)) for one in rule.products}
        for intake in rule.takes:
            first, *others = self._reach.fitting[intake.group]
            source = intake.group if others else first
            changes[source] = changes.get(source, 0) - intake.amount
            if not others:
                cost += intake.amount * self._cost_of(first)
        self._runs[self._add_variable(cost, changes)] = rule, thing

    def _add_shares(self, group: int) -> None:
        """Add the variables for how much of each member goes to a group."""
        for thing in self._reach.fitting[group]:
            variable = self._add_variable(self._cost_of(thing), {thing: -1, group: 1})
            self._shares[variable] = group, thing

    def _add_variable(self, cost: float, changes: Mapping[str | int, float]) -> int:
        """Add a variable that changes some things and groups, and return its number."""
        self._work.spend(_WORK_PER_VARIABLE * len(changes))
        variable = len(self._costs)
        self._costs.append(cost)
        for name, change in changes.items():
            self._balances[name][variable] = change
        return variable

    def _cost_of(self, thing: str) -> float:
        """Return the cost of using up one of a thing."""
        return self._recipes.worth(thing).effort * _INGREDIENT_SHARE

    def _estimate(self, values: Mapping[int, float]) -> float:
        """Return about what a solution will cost once it is in whole numbers."""
        return sum(self._costs[one] * math.ceil(value - TOLERANCE) for one, value in values.items())

    def _roundings(self, values: Mapping[int, float]) -> list[_Bound]:
        """Return the bounds that round one fraction down and up, or none if there is none."""
        fractions = [one for one, value in values.items() if abs(value - round(value)) > TOLERANCE]
        if not fractions:
            return []
        variable = min(fractions, key=lambda one: (one in self._shares, one))
        below = math.floor(values[variable])
        return [({variable: -1}, -below), ({variable: 1}, below + 1)]

    def _ways_out(self, values: Mapping[int, int], stuck: list[Job]) -> Iterator[_Bound]:
        """Yield bounds that may free jobs which wait for each other.

        Either one of them is run less often, or more of what they wait for comes from elsewhere.
        """
        numbers = {job.rule.number for job in stuck}
        groups = {intake.group for job in stuck for intake in job.rule.takes}
        awaited = {thing for group in groups for thing in self._reach.fitting[group]}
        others: dict[int, float] = {}
        for variable, (rule, _thing) in self._runs.items():
            if rule.number in numbers:
                yield {variable: -1}, 1 - values[variable]
            elif not awaited.isdisjoint(rule.products):
                others[variable] = 1
        yield others, 1 + sum(values.get(variable, 0) for variable in others)

    def _jobs(self, values: Mapping[int, int]) -> Iterator[Job]:
        """Yield the jobs of a solution in whole numbers, those furthest from the target first."""
        shares = defaultdict[int, Counter[str]](Counter)
        for variable in values.keys() & self._shares.keys():
            group, thing = self._shares[variable]
            shares[group][thing] = values[variable]
        for variable in sorted(values.keys() & self._runs.keys(), reverse=True):
            (rule, thing), times = self._runs[variable], values[variable]
            fillings = []
            for intake in rule.takes:
                members, amount = self._reach.fitting[intake.group], intake.amount * times
                source = shares[intake.group] if len(members) > 1 else Counter({members[0]: amount})
                fillings.append(take(source, members, amount))
            yield Job(rule, times, thing, fillings)
