"""Solves linear programs whose costs are not negative, by the dual simplex method.

With such costs, doing nothing is the cheapest start. Each pivot then repairs one broken constraint,
so the method touches only the part of a large program that the answer needs.
"""

import copy
from collections.abc import Mapping, Sequence

from bridge.knowledge.planning.work import Work

TOLERANCE = 1e-7

_ROUNDING_ERROR = 1e-10


class LinearProgram:
    """Minimises the cost of variables that are not negative, numbered from 0.

    Each row gives one basic variable as a constant plus multiples of the others, which are zero.
    A row's terms are replaced and never changed, so that copies can share them.
    """

    def __init__(self, costs: Sequence[float], work: Work) -> None:
        self._size = len(costs)
        self._costs = dict(enumerate(costs))
        self._terms: dict[int, dict[int, float]] = {}
        self._constants: dict[int, float] = {}
        self._work = work

    def copy(self) -> "LinearProgram":
        """Return a program that can be constrained further without changing this one."""
        self._work.spend((self._size + len(self._terms)) // 8)
        other = copy.copy(self)
        other._costs = self._costs.copy()
        other._terms = self._terms.copy()
        other._constants = self._constants.copy()
        return other

    def require(self, factors: Mapping[int, float], at_least: float) -> None:
        """Add the constraint that a sum of multiples of variables is at least a number."""
        terms: dict[int, float] = {}
        constant = -at_least
        for variable, factor in factors.items():
            _add_multiple(terms, self._terms.get(variable, {variable: 1}), factor)
            constant += factor * self._constants.get(variable, 0)
        slack = self._size + len(self._terms)
        self._terms[slack], self._constants[slack] = terms, constant

    def solve(self) -> dict[int, float] | None:
        """Return the variables that are above zero, or None if the constraints cannot all hold."""
        while True:
            self._work.spend(len(self._terms))
            leaving = min(self._constants, key=self._constants.__getitem__)
            if self._constants[leaving] > -TOLERANCE:
                values = self._constants.items()
                return {
                    one: value for one, value in values if one < self._size and value > TOLERANCE
                }
            terms = self._terms[leaving]
            helpful = [one for one, factor in terms.items() if factor > TOLERANCE]
            if not helpful:
                return None
            self._pivot(leaving, min(helpful, key=lambda one: self._costs.get(one, 0) / terms[one]))

    def _pivot(self, leaving: int, entering: int) -> None:
        """Solve one row for another of its variables, and substitute that everywhere."""
        old = self._terms.pop(leaving)
        scale = old[entering]
        solved = {one: -factor / scale for one, factor in old.items() if one != entering}
        solved[leaving] = 1 / scale
        value = -self._constants.pop(leaving) / scale
        for basic in [one for one, terms in self._terms.items() if entering in terms]:
            terms = self._terms[basic] = self._terms[basic].copy()
            self._work.spend(2 * len(solved) + len(terms) // 8)
            factor = terms.pop(entering)
            _add_multiple(terms, solved, factor)
            self._constants[basic] += factor * value
        self._work.spend(4 * len(solved))
        _add_multiple(self._costs, solved, self._costs.pop(entering, 0))
        self._terms[entering], self._constants[entering] = solved, value


def _add_multiple(terms: dict[int, float], others: Mapping[int, float], multiple: float) -> None:
    """Add a multiple of some terms to others, and drop those that cancel out."""
    for variable, factor in others.items():
        total = terms.get(variable, 0) + multiple * factor
        if abs(total) > _ROUNDING_ERROR:
            terms[variable] = total
        else:
            terms.pop(variable, None)
