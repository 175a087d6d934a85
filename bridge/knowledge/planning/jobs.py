"""Holds the runs of a recipe that a search has decided on, and puts them in a workable order."""

import bisect
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from bridge.knowledge.planning.rules import Rule

MAX_PLAN_STEPS = 80
"""Limit: The steps of a crafting plan whose recipes feed each other, and so must take turns. The
plan says that the search stopped early.
"""

# What stays in the crafting grid is fixed in the game's code, so it is known only for its items.
_CONTAINERS = {
    "minecraft:water_bucket": "minecraft:bucket",
    "minecraft:lava_bucket": "minecraft:bucket",
    "minecraft:milk_bucket": "minecraft:bucket",
    "minecraft:honey_bottle": "minecraft:glass_bottle",
    "minecraft:dragon_breath": "minecraft:glass_bottle",
}


@dataclass(eq=False)
class Job:
    """A rule that is run some times, with the real things that go into it."""

    rule: Rule
    times: int
    thing: str
    """What it is run for."""
    fillings: list[Counter[str]]
    """The total of each thing that goes into each of the rule's intakes."""

    @property
    def inputs(self) -> Counter[str]:
        """The total of each thing that is used up."""
        return sum(self.fillings, Counter())

    @property
    def outputs(self) -> Counter[str]:
        """The total of each product. An average is rounded down."""
        rule = self.rule
        return +Counter({one: int(rule.yield_of(one) * self.times) for one in rule.products})

    @property
    def returned(self) -> Counter[str]:
        """The empty containers that stay in the crafting grid."""
        return containers_left(self.rule, self.inputs)

    def plus(self, other: "Job") -> "Job":
        """Return one job that does this one and another of the same rule."""
        fillings = [mine + more for mine, more in zip(self.fillings, other.fillings, strict=True)]
        return Job(self.rule, self.times + other.times, self.thing, fillings)

    def split(self, times: int, stock: Counter[str]) -> tuple["Job", "Job"]:
        """Return the first runs, filled from the stock as far as it goes, and then the rest."""
        left = stock.copy()
        first = []
        for intake, filling in zip(self.rule.takes, self.fillings, strict=True):
            taken = take(filling & left, filling, intake.amount * times)
            left -= taken
            first.append(
                taken + take(filling - taken, filling, intake.amount * times - taken.total())
            )
        rest = [whole - part for whole, part in zip(self.fillings, first, strict=True)]
        return (
            Job(self.rule, times, self.thing, first),
            Job(self.rule, self.times - times, self.thing, rest),
        )


class Schedule(NamedTuple):
    """Jobs in the order in which to do them."""

    jobs: list[Job]
    stuck: list[Job]
    """The jobs that wait for each other, or that would make the list too long."""


def take(stock: Counter[str], things: Iterable[str], amount: int) -> Counter[str]:
    """Remove up to an amount of some things from a stock, in their order, and return those."""
    taken: Counter[str] = Counter()
    for thing in things:
        if not amount:
            break
        if part := min(amount, stock.get(thing, 0)):
            taken[thing] = part
            stock[thing] -= part
            amount -= part
    return taken


def containers_left(rule: Rule, inputs: Mapping[str, int]) -> Counter[str]:
    """Return the empty containers that a rule leaves of some inputs, as a cake does its buckets."""
    left: Counter[str] = Counter()
    for thing, amount in inputs.items():
        if rule.is_crafting and thing in _CONTAINERS:
            left[_CONTAINERS[thing]] += amount
    return left


def schedule(jobs: Iterable[Job], supplies: Mapping[str, int]) -> Schedule:
    """Join the jobs of each rule, and order them so that each has its inputs when it starts.

    Where jobs feed each other, as copying a template does itself, they are done in parts.
    """
    by_rule: dict[int, Job] = {}
    for job in jobs:
        earlier = by_rule.get(job.rule.number)
        by_rule[job.rule.number] = earlier.plus(job) if earlier else job
    waiting = list(by_rule.values())
    most_jobs = max(len(waiting), MAX_PLAN_STEPS)
    stock = Counter(supplies)
    done: list[Job] = []
    while waiting and len(done) < most_jobs and (job_now := _take_next(waiting, stock)):
        stock.subtract(job_now.inputs)
        stock.update(job_now.outputs + job_now.returned)
        done.append(job_now)
    return Schedule(done, waiting)


def _take_next(waiting: list[Job], stock: Counter[str]) -> Job | None:
    """Remove and return the first job that the stock allows, or else a part of one."""
    for at, job in enumerate(waiting):
        if _is_covered(job, stock):
            return waiting.pop(at)
    for at, job in enumerate(waiting):
        if times := _most_runs(job, stock):
            part, waiting[at] = job.split(times, stock)
            return part
    return None


def _most_runs(job: Job, stock: Counter[str]) -> int:
    """Return how many runs of a job the stock allows, given that it does not allow all."""

    def is_too_many(times: int) -> bool:
        return not _is_covered(job.split(times, stock)[0], stock)

    if is_too_many(1):
        return 0
    return bisect.bisect(range(1, min(job.times, stock.total() + 1)), False, key=is_too_many)


def _is_covered(job: Job, stock: Counter[str]) -> bool:
    """Return True if the stock has all of a job's inputs."""
    return all(stock[thing] >= amount for thing, amount in job.inputs.items())
