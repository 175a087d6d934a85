"""Finds the jobs of a plan, by trying the searches from the plainest to the most thorough."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.planning.breakdown import Breakdown
from bridge.knowledge.planning.exact import ExactSearch
from bridge.knowledge.planning.jobs import MAX_PLAN_STEPS, Job, schedule
from bridge.knowledge.planning.means import Means
from bridge.knowledge.planning.reach import Reach
from bridge.knowledge.planning.rules import Rule
from bridge.knowledge.planning.work import OutOfWorkError


class Search:
    """The search for a number of one thing."""

    def __init__(self, catalog: Catalog, target: str, count: int) -> None:
        self.is_cut_short = False
        """Whether a limit may have hidden better jobs."""
        self._catalog = catalog
        self._target = target
        self._count = count

    def find_jobs(self, stock: Counter[str], carried: Collection[str]) -> list[Job]:
        """Return the jobs in order. What they need beyond the stock is missing.

        `carried` also has what may not be used up, which still counts if it is a machine.
        """
        breakdown = self._break_down(Reach(self._catalog.recipes), Counter())
        means = Means(self._target, (job.rule for job in breakdown.jobs), carried)
        reach = self._explore(stock, means.products)
        if stock:
            breakdown = self._break_down(reach, stock)
        self.is_cut_short |= breakdown.is_cut_short
        jobs, stuck = schedule(breakdown.jobs, stock + breakdown.missing)
        if breakdown.missing or stuck:
            complete = self._find_exact(reach, stock) or self._find_salvage(means, reach, stock)
            if not complete:
                return jobs + stuck  # What the stuck jobs wait for will count as missing.
            jobs = complete
        self.is_cut_short = False
        return jobs

    def _explore(self, stock: Counter[str], products_of: Callable[[Rule], Sequence[str]]) -> Reach:
        """Return what the stock leads to."""
        reach = Reach(self._catalog.recipes, self._target)
        reach.explore(stock, MAX_PLAN_STEPS, products_of)
        self.is_cut_short |= reach.is_cut_short
        return reach

    def _break_down(self, reach: Reach, stock: Counter[str]) -> Breakdown:
        """Follow the usual ways, and use the stock where it helps."""
        breakdown = Breakdown(self._catalog, reach, stock)
        breakdown.run(self._target, self._count)
        return breakdown

    def _find_exact(self, reach: Reach, stock: Counter[str]) -> list[Job] | None:
        """Return jobs that need nothing but the stock, or None if none are found."""
        if self._target not in reach.makers:
            return None
        try:
            return ExactSearch(self._catalog.recipes, reach, stock, self._target).find(self._count)
        except OutOfWorkError:
            self.is_cut_short = True
            return None

    def _find_salvage(self, means: Means, reach: Reach, stock: Counter[str]) -> list[Job] | None:
        """Return jobs that need nothing but the stock, and may take its spare gear apart."""
        usable = means.stock_for_salvage(reach, stock, self._count)
        if usable is None:
            return None
        return self._find_exact(self._explore(usable, means.products_with_salvage), usable)
