"""Breaks an item down by the usual ways, and uses what the player has wherever it helps.

A carried item is used if it is at most three steps from an ingredient, such as a block to unpack or
ore to smelt. A conversion that would waste most of the item is skipped.

Leftovers and certain by-products are used again. A random output counts at its average, and only
where that is the usual way to get it.
"""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.jobs import MAX_PLAN_STEPS, Job, containers_left, take
from bridge.knowledge.planning.reach import Reach
from bridge.knowledge.planning.rules import Rule
from bridge.knowledge.planning.work import OutOfWorkError, Work
from bridge.knowledge.planning.workbench import Workbench
from bridge.minecraft.content.scripts.changes import Change

MAX_WORKBENCH_WORK = 200_000
"""Limit: The units of work spent on making a crafting plan's ingredients from an inventory. The
plan says that the search stopped early.
"""


@dataclass
class _Need:
    """What one intake of a job still lacks. The need for the target itself has no job."""

    amount: int
    filling: Counter[str]
    group: int | None = None
    job: Job | None = None


class Breakdown:
    """The jobs that make a number of one thing, and what must be gathered for them.

    A thing is worked out only when all that needs it has been, so its batches are rounded up once.
    """

    def __init__(self, catalog: Catalog, reach: Reach, inventory: Mapping[str, int]) -> None:
        self.missing: Counter[str] = Counter()
        self._catalog = catalog
        self._reach = reach
        self._work = Work(MAX_WORKBENCH_WORK)
        self._bench = Workbench(reach, inventory, self._work)
        self._usual_jobs: list[Job] = []
        self._is_too_long = False
        self._needs = defaultdict[str, list[_Need]](list)
        """The needs that are still open, by the thing that usually meets them."""
        self._ways: dict[str, tuple[int, Rule | None]] = {}
        """The position and the rule of each needed thing. One that is gathered has no rule."""
        self._spare: dict[Job, Counter[str]] = {}
        """What each job gives beyond what it is run for."""
        self._spare_in = defaultdict[int, dict[str, None]](dict)
        """The things that are or were spare, by group."""
        self._feeds: dict[Job, set[Job]] = {}
        """The jobs that take something from each job."""

    @property
    def jobs(self) -> list[Job]:
        """All the jobs, roughly in the order in which to do them."""
        return [*self._bench.jobs, *reversed(self._usual_jobs)]

    @property
    def is_cut_short(self) -> bool:
        """Whether some of what is missing might have been made, but for a limit."""
        return self._is_too_long or self._work.is_spent

    def run(self, target: str, count: int) -> None:
        """Work out the jobs for a number of the target."""
        self._add_need(target, _Need(count, Counter()))
        while self._needs:
            thing = max(self._needs, key=self._urgency)
            needs = self._needs.pop(thing)
            for need in needs:
                self._use_spares(need)
                self._use_workbench(thing, need)
            if needs := [need for need in needs if need.amount]:
                self._get_as_usual(thing, needs)

    def _urgency(self, thing: str) -> tuple[bool, int]:
        """Rank a needed thing. It goes first if making it also gives another that is needed."""
        position, rule = self._ways[thing]
        return rule is not None and any(
            one in self._needs for one in rule.gives if one != thing
        ), position

    def _add_need(self, thing: str, need: _Need) -> None:
        """Record a need, and look up how the thing is usually made."""
        self._needs[thing].append(need)
        if thing not in self._ways:
            way = self._catalog.recipes.usual_way(thing)
            is_changed = self._catalog.scripts.changes(thing) & (
                Change.RECIPES | Change.PERHAPS_RECIPES
            )
            self._ways[thing] = (way.position, way.rule) if way and not is_changed else (-1, None)

    def _use_spares(self, need: _Need) -> None:
        """Meet a need from what other jobs leave over, unless they have to wait for it."""
        if need.job is None or need.group is None or not self._spare_in[need.group]:
            return
        later = self._jobs_after(need.job)
        for job, spare in list(self._spare.items()):
            if job not in later and (taken := take(spare, self._spare_in[need.group], need.amount)):
                self._feeds[job].add(need.job)
                self._fill(need, taken)

    def _jobs_after(self, first: Job) -> set[Job]:
        """Return a job and all that have to wait for it."""
        found, waiting = {first}, [first]
        while waiting:
            new = self._feeds[waiting.pop()] - found
            found |= new
            waiting += new
        return found

    def _use_workbench(self, thing: str, need: _Need) -> None:
        """Meet a need from the inventory, and from what can be made of that alone."""
        things = [thing] if need.group is None else self._reach.fitting[need.group]
        with contextlib.suppress(OutOfWorkError):
            self._bench.stock_up(things, need.amount)
        self._fill(need, take(self._bench.stock, things, need.amount))

    def _get_as_usual(self, thing: str, needs: list[_Need]) -> None:
        """Meet some needs by gathering the thing, or by one job of its usual rule."""
        amount = sum(need.amount for need in needs)
        for need in needs:
            self._fill(need, Counter({thing: need.amount}))
        _position, rule = self._ways[thing]
        steps = len({job.rule.number for job in self._bench.jobs}) + len(self._usual_jobs)
        if rule and steps >= MAX_PLAN_STEPS:
            self._is_too_long = True
            rule = None
        if not rule:
            self.missing[thing] += amount
            return
        job = Job(rule, rule.runs_for(thing, amount), thing, [Counter() for _ in rule.takes])
        self._usual_jobs.append(job)
        self._feeds[job] = {need.job for need in needs if need.job}
        sure = Counter({one: each * job.times for one, each in rule.gives.items()})
        self._add_spares(job, sure - Counter({thing: amount}))
        for intake, filling in zip(rule.takes, job.fillings, strict=True):
            need = _Need(intake.amount * job.times, filling, intake.group, job)
            # What is carried is set aside at once, before it can be made into something else.
            self._fill(
                need, take(self._bench.stock, self._reach.fitting[intake.group], need.amount)
            )
            if need.amount:
                self._add_need(intake.usual, need)

    def _fill(self, need: _Need, things: Counter[str]) -> None:
        """Put things towards a need."""
        need.filling.update(things)
        need.amount -= things.total()
        if need.job:
            self._add_spares(need.job, containers_left(need.job.rule, things))

    def _add_spares(self, job: Job, things: Counter[str]) -> None:
        """Record things that a job leaves over."""
        if things:
            self._spare.setdefault(job, Counter()).update(things)
            for thing, group in self._catalog.recipes.groups_with(list(things)):
                self._spare_in[group][thing] = None
