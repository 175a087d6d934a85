"""Decides which recipes a plan may use, so that it asks nothing that a player would refuse."""

from collections import Counter
from collections.abc import Collection, Iterable

from bridge.knowledge.planning.reach import Reach
from bridge.knowledge.planning.rules import Rule


class Means:
    """The machines that a plan may use, and the gear that it may take apart."""

    def __init__(self, target: str, usual_rules: Iterable[Rule], carried: Collection[str]) -> None:
        """`usual_rules` are those of the plan for a player who carries nothing."""
        self._target = target
        self._machines = {rule.machine for rule in usual_rules}
        self._carried = carried

    def products(self, rule: Rule) -> list[str]:
        """Return what a plan may make by a rule, if it takes no gear apart."""
        return [] if rule.is_salvage else self.products_with_salvage(rule)

    def products_with_salvage(self, rule: Rule) -> list[str]:
        """Return what a plan may make by a rule.

        Nobody builds a mod's machine to save some gathering. So it must be carried, or be needed
        anyway, or make the target itself by a recipe of the target's own mod.
        """
        is_at_hand = (
            rule.is_at_games_machine
            or rule.machine in self._machines
            or any(item in self._carried for item in rule.machine_items)
        )
        return rule.products if is_at_hand or self._target in rule.native_for else []

    def stock_for_salvage(
        self, reach: Reach, stock: Counter[str], count: int
    ) -> Counter[str] | None:
        """Return the stock less the gear that must stay whole, or None if no gear is spare."""
        gear: set[str] = set()
        spare: set[str] = set()
        for rule in reach.refused:
            if rule.is_salvage and self.products_with_salvage(rule):
                things = [one for one in reach.fitting[rule.takes[0].group] if stock[one]]
                gear.update(things)
                spare.update(one for one in things if self._is_spare(one, rule, stock, count))
        needed = gear - spare
        return Counter({one: stock[one] for one in stock if one not in needed}) if spare else None

    def _is_spare(self, gear: str, rule: Rule, stock: Counter[str], count: int) -> bool:
        """Return True for gear that a player may well mean to take apart by a rule.

        Either it gives just what they ask for, or they have a pile of it. A pile is at least two,
        and more than they have of what it gives, so no pickaxe is melted to top up some nuggets.
        """
        if stock[gear] * rule.gives.get(self._target, 0) >= count:
            return True
        return stock[gear] > max([1, *(stock[one] for one in rule.gives)])
