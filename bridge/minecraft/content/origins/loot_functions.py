"""Applies loot functions, which set the count of an item or change it."""

import operator
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from bridge.minecraft.content.origins import amounts
from bridge.minecraft.content.origins.amounts import NotUnderstoodError, Spread, combine
from bridge.minecraft.content.origins.circumstances import ON_FIRE
from bridge.minecraft.content.origins.fields import (
    Json,
    english_names,
    kind_of,
    label,
    short_id,
    valid_id,
)
from bridge.minecraft.content.origins.loot_conditions import Judge
from bridge.minecraft.content.origins.model import Stack
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.things import (
    Registry,
    is_tag,
    make_thing,
    with_variety,
    without_variety,
)

# These change neither which item comes nor how many, when no explosion is the cause.
_HARMLESS = frozenset(
    {
        "copy_components", "copy_custom_data", "copy_name", "copy_state", "explosion_decay",
        "fill_player_head", "set_attributes", "set_banner_pattern", "set_book_cover",
        "set_contents", "set_custom_model_data", "set_damage", "set_firework_explosion",
        "set_fireworks", "set_instrument", "set_loot_table", "set_lore",
        "set_ominous_bottle_amplifier", "set_random_dyes", "set_stew_effect",
        "set_writable_book_pages", "set_written_book_pages", "toggle_tooltips",
        "mekanism:personal_storage_contents",
    }
)  # fmt: skip
_COUNTING = ("set_count", "limit_count", "apply_bonus", "enchanted_count_increase")
_ENCHANTING = ("enchant_randomly", "enchant_with_levels", "set_enchantments")


def functions_of(owner: Json) -> list[Any]:
    """Return the functions of a table, a pool or an entry. From 26.3 they are its `modifier`."""
    return listed(owner.get("functions", owner.get("modifier")))


def apply_functions(judge: Judge, item: str, functions: Iterable[Any]) -> tuple[Stack, Spread]:
    """Return what the functions make of one item. The counts are empty if they are unknown."""
    stack = Stack(valid_id(item))
    counts: Spread = {1: 1}
    try:
        for function in functions:
            if not isinstance(function, dict):
                return stack, {}
            kind = kind_of(function, "function")
            if kind == "furnace_smelt":
                stack = _with_note(stack, _smelting_note(judge, function))
            elif kind not in _HARMLESS and (chance := judge.allows(function)):
                if kind in _COUNTING:
                    counts = _blend(counts, _recount(judge, function, counts), chance)
                elif chance == 1:
                    stack = _change(judge, function, stack)
                else:
                    return stack, {}
    except NotUnderstoodError:
        return stack, {}
    return stack, counts


def _blend(before: Spread, after: Spread, chance: float) -> Spread:
    """Return the counts after a function that applies only with some chance."""
    if chance == 1:
        return after
    return {
        count: before.get(count, 0) * (1 - chance) + after.get(count, 0) * chance
        for count in before | after
    }


def _recount(judge: Judge, function: Json, counts: Spread) -> Spread:
    """Return the counts after a function that changes them."""
    match kind_of(function, "function"):
        case "set_count":
            start = counts if function.get("add") else {0: 1.0}
            return combine(start, amounts.spread_of(function["count"]), operator.add)
        case "limit_count":
            limit = function["limit"]
            bounds = limit if isinstance(limit, dict) else {"min": limit, "max": limit}
            for key, clamp in (("min", max), ("max", min)):
                if key in bounds:
                    counts = combine(counts, {amounts.whole(bounds[key]): 1}, clamp)
            return counts
        case "apply_bonus":
            return _with_bonus(function, counts, judge.level_of(function["enchantment"]))
    if level := judge.level_of(function["enchantment"]):
        counts = combine(counts, amounts.scaled_spread(function["count"], level), operator.add)
        if function.get("limit"):
            counts = combine(counts, {amounts.whole(function["limit"]): 1}, min)
    return counts


def _with_bonus(function: Json, counts: Spread, level: int) -> Spread:
    """Return the counts after one of Fortune's formulas."""
    parameters = function.get("parameters", {})
    match short_id(function["formula"]):
        case "ore_drops":
            factors = amounts.uniform(0, level + 1)
            return combine(counts, factors, lambda count, factor: count * max(factor, 1))
        case "uniform_bonus_count":
            bonus = amounts.uniform(0, parameters["bonusMultiplier"] * level)
        case "binomial_with_bonus_count":
            bonus = amounts.binomial(level + parameters["extra"], parameters["probability"])
        case _:
            raise NotUnderstoodError
    return combine(counts, bonus, operator.add)


def _change(judge: Judge, function: Json, stack: Stack) -> Stack:
    """Return the stack after a function that does not change its count."""
    match kind_of(function, "function"):
        case kind if kind in _ENCHANTING:
            return _enchant(judge, function, stack)
        case "set_potion":
            potion = valid_id(function["id"])
            return replace(stack, item=with_variety(without_variety(stack.item), potion))
        case "set_random_potion":
            return _with_note(stack, "of a random kind")
        case "set_item":
            return replace(stack, item=valid_id(function["item"]))
        case "exploration_map":
            return replace(stack, item="minecraft:filled_map")
        case "set_name":
            name = label(judge.data.content, function.get("name", ""))
            return _with_note(stack, f'named "{name}"') if name else stack
        case "set_components" | "set_custom_data":
            return _with_note(stack, "with extra data")
    raise NotUnderstoodError


def _enchant(judge: Judge, function: Json, stack: Stack) -> Stack:
    """Return the stack enchanted, with the enchantments' names if the function lists them."""
    if stack.item == "minecraft:book":
        stack = replace(stack, item="minecraft:enchanted_book")
    is_exact = "enchantments" in function
    ids = list(function["enchantments"]) if is_exact else listed(function.get("options"))
    if not ids or any(map(is_tag, ids)):
        return _with_note(stack, "randomly enchanted")
    things = tuple(make_thing(name, Registry.ENCHANTMENT) for name in ids)
    names = (" and " if is_exact else " or ").join(english_names(judge.data.content, things))
    return replace(_with_note(stack, f"with {names}"), enchantments=things)


def _smelting_note(judge: Judge, function: Json) -> str:
    """Return words for when an item comes smelted, which spare each meat a second listing."""
    if Judge(judge.data, judge.table, judge.subject).allows(function) == 1:
        return "which comes smelted"
    if Judge(judge.data, judge.table, judge.subject, frozenset([ON_FIRE])).allows(function) == 1:
        return "cooked if the mob is on fire"
    return "which may come smelted"


def _with_note(stack: Stack, note: str) -> Stack:
    """Return the stack with one more note."""
    return replace(stack, notes=tuple(dict.fromkeys([*stack.notes, note])))
