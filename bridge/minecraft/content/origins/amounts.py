"""The arithmetic of loot: random numbers, and how the chances of items combine."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from bridge.minecraft.content.origins.fields import short_id
from bridge.minecraft.content.origins.model import Amount, Stack

MAX_LOOT_RANGE = 256
"""Limit: The different values that a random count in a loot table can have. The loot is described
without a number.
"""

Spread = dict[int, float]
"""The chance of each value of a random whole number."""
Haul = dict[Stack, Amount | None]
"""What may come of some rolls. An amount is None if it cannot be worked out."""

_ABSURD = 1e6
_ROUNDING_ERROR = 1e-9


class NotUnderstoodError(Exception):
    """A number or a function is of a kind whose effect is not known."""


def constant(number: Any) -> float:
    """Return the value of a number provider that is not random."""
    if isinstance(number, dict) and short_id(number.get("type", "")) == "constant":
        number = number["value"]
    if not isinstance(number, int | float) or abs(number) > _ABSURD:
        raise NotUnderstoodError
    return number


def whole(number: Any) -> int:
    """Return a constant, rounded as Java rounds."""
    return math.floor(constant(number) + 0.5)


def spread_of(number: Any) -> Spread:
    """Return the whole values of a number provider."""
    match _provider_kind(number):
        case "uniform":
            return uniform(whole(number["min"]), whole(number["max"]))
        case "binomial":
            return binomial(whole(number["n"]), constant(number["p"]))
    return {whole(number): 1}


def scaled_spread(number: Any, factor: int) -> Spread:
    """Return the values of a number provider that is drawn as a fraction, scaled, then rounded."""
    if _provider_kind(number) != "uniform":
        return {whole(constant(number) * factor): 1}
    low, high = constant(number["min"]) * factor, constant(number["max"]) * factor
    if low >= high:
        return {whole(low): 1}
    values = _bounded_range(whole(low), whole(high))
    widths = {value: min(high, value + 0.5) - max(low, value - 0.5) for value in values}
    return {value: width / (high - low) for value, width in widths.items() if width > 0}


def uniform(low: int, high: int) -> Spread:
    """Return equally likely values, with both ends included."""
    values = _bounded_range(low, max(low, high))
    return dict.fromkeys(values, 1 / len(values))


def binomial(tries: int, chance: float) -> Spread:
    """Return the number of successes in some tries."""
    chance = min(max(chance, 0), 1)
    chances = {
        wins: math.comb(tries, wins) * chance**wins * (1 - chance) ** (tries - wins)
        for wins in _bounded_range(0, max(tries, 0))
    }
    return {wins: share for wins, share in chances.items() if share}


def combine(counts: Spread, others: Spread, operation: Callable[[int, int], int]) -> Spread:
    """Apply an operation to two independent numbers. As in the game, no count is below zero."""
    result = defaultdict[int, float](float)
    for count, share in counts.items():
        for other, other_share in others.items():
            result[max(operation(count, other), 0)] += share * other_share
    if len(result) > MAX_LOOT_RANGE:
        raise NotUnderstoodError
    return result


def haul_of(stack: Stack, counts: Spread) -> Haul:
    """Return the haul of one stack."""
    some = {count: share for count, share in counts.items() if count > 0}
    expected = sum(count * share for count, share in some.items())
    return {stack: Amount(sum(some.values()), min(some), max(some), expected)} if some else {}


def one_of(choices: Iterable[tuple[float, Haul]]) -> Haul:
    """Return what comes when at most one of several hauls does, each with its chance."""
    result: Haul = {}
    for chance, haul in choices:
        for stack, amount in haul.items() if chance > 0 else ():
            before = result.get(stack, amount and Amount(0, amount.least, amount.most, 0))
            if before is None or amount is None:
                result[stack] = None
            else:
                total = before.chance + chance * amount.chance
                least, most = min(before.least, amount.least), max(before.most, amount.most)
                expected = before.expected + chance * amount.expected
                result[stack] = Amount(total, least, most, expected)
    return result


def all_of(hauls: Iterable[Haul]) -> Haul:
    """Return what comes of several independent hauls together."""
    result: Haul = {}
    for haul in hauls:
        for stack, amount in haul.items():
            result[stack] = _both(result[stack], amount) if stack in result else amount
    return result


def repeated(haul: Haul, times: int) -> Haul:
    """Return what comes of rolling the same haul several times."""

    def repeat(amount: Amount) -> Amount:
        least = amount.least * times if _is_sure(amount) else amount.least
        chance = 1 - (1 - amount.chance) ** times
        return Amount(chance, least, amount.most * times, amount.expected * times)

    return {stack: amount and repeat(amount) for stack, amount in haul.items() if times > 0}


def _both(first: Amount | None, second: Amount | None) -> Amount | None:
    """Return the sum of two independent amounts of one item."""
    if first is None or second is None:
        return None
    sure = sum(amount.least for amount in (first, second) if _is_sure(amount))
    chance = 1 - (1 - first.chance) * (1 - second.chance)
    least = sure or min(first.least, second.least)
    return Amount(chance, least, first.most + second.most, first.expected + second.expected)


def _is_sure(amount: Amount) -> bool:
    """Return True if some of the item always comes."""
    return amount.chance > 1 - _ROUNDING_ERROR


def _provider_kind(number: Any) -> str:
    """Return a number provider's type. One that names none is uniform."""
    return short_id(number.get("type", "uniform")) if isinstance(number, dict) else "constant"


def _bounded_range(low: int, high: int) -> range:
    """Return the values from `low` to `high`, unless there are too many to work with."""
    if high - low >= MAX_LOOT_RANGE:
        raise NotUnderstoodError
    return range(low, high + 1)
