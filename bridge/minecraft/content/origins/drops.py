"""Finds which circumstances matter for each item of a loot table, by trying them."""

from collections import defaultdict, deque
from collections.abc import Iterator

from bridge.minecraft.content.origins.amounts import Haul
from bridge.minecraft.content.origins.circumstances import Circumstance, LootData, Situation
from bridge.minecraft.content.origins.fields import Json
from bridge.minecraft.content.origins.loot_conditions import Judge
from bridge.minecraft.content.origins.model import Amount, Drop, Stack, Way
from bridge.minecraft.content.origins.rolls import Budget, Roller

MOST_SITUATIONS = 300
"""Limit: The combinations of conditions that are tried for one loot table. Its loot is marked as
uncertain.
"""

_DIGITS = 9
_PLAIN: Situation = frozenset()


class Trials:
    """Rolls one table in each situation that can make a difference to it."""

    def __init__(self, data: LootData, table_id: str, table: Json, subject: str) -> None:
        self._data = data
        self._table_id = table_id
        self._table = table
        self._subject = subject
        self._budget = Budget()
        self._hauls: dict[Situation, Haul] = {}
        self._asked: dict[Situation, list[Circumstance]] = {}
        self.is_complete = True
        """False if `drops` found too many situations to try them all."""

    def haul(self, situation: Situation = _PLAIN) -> Haul:
        """Return what the table gives in a situation, rounded so that hauls can be compared."""
        if situation not in self._hauls:
            judge = Judge(self._data, self._table_id, self._subject, situation)
            haul = Roller(judge, self._budget).table(self._table, [])
            self._hauls[situation] = {stack: _rounded(each) for stack, each in haul.items()}
            self._asked[situation] = list(judge.asked)
        return self._hauls[situation]

    def further(self, situation: Situation = _PLAIN) -> list[Circumstance]:
        """Return the circumstances that the table asks about, and that a situation could gain."""
        self.haul(situation)
        taken = {each.group for each in situation if each.group}
        asked = self._asked[situation]
        return [each for each in asked if each not in situation and each.group not in taken]

    def drops(self) -> tuple[Drop, ...]:
        """Return all that the table can give, the easiest to get first."""
        situations = defaultdict[Stack, list[tuple[Circumstance, ...]]](list)
        for steps in self._explore():
            for stack in self.haul(frozenset(steps)):
                if self._needs_all(stack, frozenset(steps)):
                    situations[stack].append(steps)
        drops = [Drop(stack, self._ways(stack, found)) for stack, found in situations.items()]
        return tuple(sorted(drops, key=lambda drop: -drop.rank))

    def _explore(self) -> Iterator[tuple[Circumstance, ...]]:
        """Yield situations, the simplest first, each in the order that the table asks about it."""
        waiting = deque[tuple[Circumstance, ...]]([()])
        seen = {_PLAIN}
        while waiting:
            steps = waiting.popleft()
            yield steps
            for circumstance in self.further(frozenset(steps)):
                situation = frozenset([*steps, circumstance])
                if situation in seen:
                    continue
                if len(seen) == MOST_SITUATIONS:
                    self.is_complete = False
                    break
                seen.add(situation)
                waiting.append((*steps, circumstance))

    def _needs_all(self, stack: Stack, situation: Situation) -> bool:
        """Return True if each circumstance of a situation changes how much of the item comes."""
        return all(self._differs(stack, situation, situation - {each}) for each in situation)

    def _differs(self, stack: Stack, first: Situation, second: Situation) -> bool:
        return self.haul(first).get(stack, False) != self.haul(second).get(stack, False)

    def _ways(self, stack: Stack, situations: list[tuple[Circumstance, ...]]) -> tuple[Way, ...]:
        """Return the ways to get an item. Situations with the same outcome make one way."""
        phrases = defaultdict[tuple[Amount | None, tuple[str, ...]], list[str]](list)
        for steps in situations:
            words = " and ".join(each.words for each in steps if each.is_understood)
            phrases[self._outcome(stack, frozenset(steps))].append(words)
        return tuple(
            Way(amount, tuple(dict.fromkeys(when)) if all(when) else (), never)
            for (amount, never), when in phrases.items()
        )

    def _outcome(self, stack: Stack, situation: Situation) -> tuple[Amount | None, tuple[str, ...]]:
        """Return an item's amount in a situation, if that is certain, and what would prevent it."""
        is_certain = all(each.is_understood for each in situation)
        never = []
        for each in self.further(situation):
            if not each.is_understood:
                is_certain &= not self._differs(stack, situation, situation | {each})
            elif stack not in self.haul(situation | {each}):
                never.append(each.words)
        return self.haul(situation)[stack] if is_certain else None, tuple(never)


def _rounded(amount: Amount | None) -> Amount | None:
    """Return an amount without the errors of floating-point arithmetic."""
    if amount is None:
        return None
    chance, expected = round(amount.chance, _DIGITS), round(amount.expected, _DIGITS)
    return Amount(chance, amount.least, amount.most, expected)
