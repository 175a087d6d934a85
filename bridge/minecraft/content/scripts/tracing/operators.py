"""JavaScript's operators, and its ways to read a field or to loop, on partly unknown values."""

import math
import operator
from collections.abc import Callable

from bridge.minecraft.content.scripts.tracing.values import (
    HOLE,
    UNKNOWN,
    Array,
    Function,
    OneOf,
    Outside,
    Record,
    Value,
    is_known,
    joined,
    one_of,
    options_of,
    text_of,
)

ELEMENT = "(element)"
"""The name of any one element of a collection that only the game knows."""

_ON_NUMBERS: dict[str, Callable[[float, float], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def operate(sign: str, left: Value, right: Value) -> Value:
    """Return the result of a binary operator."""
    if sign in ("==", "===", "!=", "!=="):
        is_equal = _are_equal(left, right)
        return UNKNOWN if is_equal is None else is_equal == sign.startswith("=")
    if isinstance(left, int | float) and isinstance(right, int | float):
        try:
            return _ON_NUMBERS[sign](left, right)
        except (KeyError, ArithmeticError, ValueError):
            return UNKNOWN
    if sign == "+":
        return joined([left, right])
    # ZenScript writes an item's count with `*`, its chance with `%` and alternatives with `|`.
    if sign in ("*", "%") and isinstance(left, str | Outside | Array):
        return left
    if sign == "|" and isinstance(left, str | Array):
        return Array([left, right], is_exact=False)
    return UNKNOWN


def _are_equal(left: Value, right: Value) -> bool | None:
    """Return whether two values are equal, or None if that is unknown."""
    if is_known(left) and is_known(right):
        return text_of(left) == text_of(right)
    for one, other in ((left, right), (right, left)):
        if one is None and isinstance(other, Array | Record | Function | str):
            return False
    return None


def type_of(value: Value) -> Value:
    """Return the result of `typeof`."""
    match value:
        case str():
            return "string"
        case bool():
            return "boolean"
        case int() | float():
            return "number"
        case Array() | Record():
            return "object"
    return UNKNOWN


def member_of(owner: Value, key: Value) -> Value:
    """Return `owner[key]`."""
    if isinstance(owner, OneOf):
        return one_of(member_of(option, key) for option in owner.options)
    if isinstance(key, OneOf) and not isinstance(owner, Outside):
        return one_of(member_of(owner, option) for option in key.options)
    name = text_of(key)
    match owner:
        case None:
            return UNKNOWN
        case Record() if HOLE in name:
            return one_of([*owner.fields.values(), None if owner.is_exact else UNKNOWN])
        case Record():
            return owner.fields.get(name, None if owner.is_exact else UNKNOWN)
        case Array():
            return _member_of_array(owner, name)
        case Outside(known=dict(known)) if name in known:
            return known[name]
        case Function() if name == "prototype":
            return owner.prototype
        case str() if name == "length" and is_known(owner):
            return float(len(owner))
        case str() if not owner.startswith(("<", HOLE)) and name.isidentifier():
            # Text has no fields, unless it is one of ZenScript's brackets.
            return UNKNOWN if name == "length" else None
    return Outside(ELEMENT if name.isdecimal() or HOLE in name else name, owner)


def _member_of_array(array: Array, name: str) -> Value:
    """Return an array's length, or its item at an index."""
    if name in ("length", "size"):
        return float(len(array.items)) if array.is_exact else UNKNOWN
    if not (name.isdecimal() or HOLE in name):
        return None
    if HOLE in name or not array.is_exact:
        return one_of([*array.items, None])
    return array.items[int(name)] if int(name) < len(array.items) else None


def elements_of(value: Value) -> Array:
    """Return what a loop over a value goes through. For a record, that is its keys."""
    match value:
        case Array():
            return value
        case Record():
            unknown_keys = [] if value.is_exact else [UNKNOWN]
            return Array([*value.fields, *unknown_keys], is_exact=value.is_exact)
        case None:
            return Array([])
        case OneOf():
            items = [item for option in options_of(value) for item in elements_of(option).items]
            return Array(items, is_exact=False)
    return Array([Outside(ELEMENT, value)], is_exact=False)


def entries_of(value: Value) -> list[tuple[Value, Value]]:
    """Return the keys and values of a record, or the indexes and items of an array."""
    if isinstance(value, Record):
        unknown_entries = [] if value.is_exact else [(UNKNOWN, UNKNOWN)]
        return [*value.fields.items(), *unknown_entries]
    if isinstance(value, OneOf):
        return [entry for option in value.options for entry in entries_of(option)]
    array = elements_of(value)
    return [(float(at) if array.is_exact else UNKNOWN, item) for at, item in enumerate(array.items)]
