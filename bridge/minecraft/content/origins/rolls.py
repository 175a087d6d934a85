"""Works out exactly what a loot table gives in one situation, by the game's rules for rolling."""

import math
from typing import Any, NamedTuple

from bridge.minecraft.content.origins import amounts
from bridge.minecraft.content.origins.amounts import Haul, NotUnderstoodError, all_of, one_of
from bridge.minecraft.content.origins.fields import Json, kind_of, members
from bridge.minecraft.content.origins.loot_conditions import Judge
from bridge.minecraft.content.origins.loot_functions import apply_functions, functions_of
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.things import Registry, full_id

MAX_LOOT_STEPS = 50_000
"""Limit: The steps spent on working out one loot table. The loot table is left out."""
MAX_LOOT_DEPTH = 12
"""Limit: The levels of loot tables inside other loot tables. The loot table is left out."""

_COMPOSITES = ("alternatives", "group", "sequence")


class TooComplexError(Exception):
    """A loot table would take too long to work out."""


class _Candidate(NamedTuple):
    """An entry that a roll may pick."""

    weight: int
    haul: Haul
    is_weight_known: bool = True


class _Expansion(NamedTuple):
    """One way in which the conditions of some entries can turn out."""

    chance: float
    has_passed: bool
    candidates: tuple[_Candidate, ...]


class Budget:
    """Counts the steps that are spent on one loot table, in all its situations."""

    def __init__(self) -> None:
        self._steps = 0

    def spend(self, steps: int) -> None:
        """Count some steps, and raise TooComplexError if that is too many."""
        self._steps += steps
        if self._steps > MAX_LOOT_STEPS:
            raise TooComplexError


class Roller:
    """Rolls tables for a player with no Luck. `outer` is the functions of what encloses a part."""

    def __init__(self, judge: Judge, budget: Budget) -> None:
        self._judge = judge
        self._budget = budget
        self._depth = 0

    def table(self, table: Json | str, outer: list[Any]) -> Haul:
        """Return the haul of a table, which is given inline or by its id."""
        if isinstance(table, str):
            table = self._judge.data.tables.get(full_id(table), {})
        if self._depth == MAX_LOOT_DEPTH:
            raise TooComplexError
        self._depth += 1
        functions = functions_of(table) + outer
        haul = all_of([self._pool(pool, functions) for pool in listed(table.get("pools"))])
        self._depth -= 1
        return haul

    def _pool(self, pool: Json, outer: list[Any]) -> Haul:
        self._budget.spend(1)
        chance = self._judge.allows(pool)
        if not chance:
            return {}
        expansions = self._expand_all("group", pool["entries"], functions_of(pool) + outer)
        roll = one_of((each.chance, _pick(each.candidates)) for each in expansions)
        try:
            rolls = amounts.spread_of(pool["rolls"])
        except NotUnderstoodError:
            return dict.fromkeys(roll)
        self._budget.spend(len(rolls) * len(roll))
        return one_of((chance * share, amounts.repeated(roll, n)) for n, share in rolls.items())

    def _expand_all(self, kind: str, entries: list[Json], outer: list[Any]) -> list[_Expansion]:
        """Expand entries in turn. Alternatives stop at a success, and a sequence at a failure."""
        stops_at = {"alternatives": True, "sequence": False}.get(kind)
        stopped: list[_Expansion] = []
        going = [_Expansion(1, kind != "alternatives", ())]
        for entry in entries:
            if not going:
                break
            expansions = self._expand(entry, outer)
            self._budget.spend(len(going) * len(expansions))
            before, going = going, []
            for earlier in before:
                for chance, has_passed, candidates in expansions:
                    joined = _Expansion(
                        earlier.chance * chance,
                        has_passed or kind == "group",
                        earlier.candidates + candidates,
                    )
                    (stopped if has_passed is stops_at else going).append(joined)
        return stopped + going

    def _expand(self, entry: Json, outer: list[Any]) -> list[_Expansion]:
        chance = self._judge.allows(entry)
        failed = [_Expansion(1 - chance, False, ())] if chance < 1 else []
        if not chance:
            return failed
        kind = kind_of(entry)
        if kind in _COMPOSITES:
            functions = listed(entry.get("modifier")) + outer
            passed = self._expand_all(kind, entry["children"], functions)
        else:
            passed = [_Expansion(1, True, tuple(self._candidates(entry, outer)))]
        return failed + [each._replace(chance=each.chance * chance) for each in passed]

    def _candidates(self, entry: Json, outer: list[Any]) -> list[_Candidate]:
        weight = max(math.floor(entry.get("weight", 1)), 0)
        functions = functions_of(entry) + outer
        match kind_of(entry):
            case "empty" | "dynamic" | "slots":
                return [_Candidate(weight, {})]
            case "item":
                return [_Candidate(weight, self._item(full_id(entry["name"]), functions))]
            case "loot_table":
                hauls = [self.table(table, functions) for table in listed(entry["value"])]
            case "tag":
                ids = entry.get("items") or f"#{entry['name']}"
                items = members(self._judge.data.content, ids, Registry.ITEM)
                # The game skips the entry's own functions when it expands a tag.
                is_skipped = entry.get("expand") and "functions" in entry
                hauls = [self._item(item, outer if is_skipped else functions) for item in items]
            case _:
                return [_Candidate(weight, {}, is_weight_known=False)]
        if entry.get("expand"):
            return [_Candidate(weight, haul) for haul in hauls]
        return [_Candidate(weight, all_of(hauls))]

    def _item(self, item: str, functions: list[Any]) -> Haul:
        self._budget.spend(1 + len(functions))
        if item == "minecraft:air" or self._judge.data.content.exists(item) is False:
            return {}
        stack, counts = apply_functions(self._judge, item, functions)
        return amounts.haul_of(stack, counts) if counts else {stack: None}


def _pick(candidates: tuple[_Candidate, ...]) -> Haul:
    """Return the haul of one roll, which picks one candidate by its weight."""
    total = sum(candidate.weight for candidate in candidates)
    haul = one_of((each.weight / total, each.haul) for each in candidates if each.weight)
    return haul if all(each.is_weight_known for each in candidates) else dict.fromkeys(haul)
