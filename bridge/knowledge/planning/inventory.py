"""What a player carries, and which of it a plan may use up."""

from collections import Counter
from collections.abc import Mapping


class Inventory(dict[str, int]):
    """How many of each item a player carries, and how many of those they would not give up."""

    def __init__(self, counts: Mapping[str, int], treasured: Mapping[str, int]) -> None:
        super().__init__(counts)
        self.treasured = Counter(treasured)
        """The items that are enchanted, named, damaged or filled, which a plan does not use up.

        They still count as tools, and can be upgraded at a smithing table if the plan is for that
        upgrade.
        """


def materials_in(inventory: Mapping[str, int]) -> Counter[str]:
    """Return what may be used up. Of plain counts, that is everything."""
    treasured = inventory.treasured if isinstance(inventory, Inventory) else Counter()
    return Counter(inventory) - treasured


def left_after(inventory: Mapping[str, int], used: Mapping[str, int]) -> Inventory:
    """Return what is left of an inventory after a plan. What was treasured still is."""
    left = Counter(inventory) - Counter(used)
    treasured = Counter(inventory) - materials_in(inventory)
    return Inventory(left, treasured & left)
