"""Typed NBT values. Python's int, float, str, list and dict stand for their own tags."""

import math
import struct
from typing import Any, Self

Tag = Any
Compound = dict[str, Tag]


class Byte(int):
    pass


class Short(int):
    pass


class Long(int):
    pass


class Float(float):
    def __new__(cls, value: float) -> Self:
        try:
            (rounded,) = struct.unpack("f", struct.pack("f", value))
        except OverflowError:
            rounded = math.copysign(math.inf, value)
        return super().__new__(cls, rounded)


class Array(list[Tag]):
    letter: str
    element: type


class ByteArray(Array):
    letter, element = "B", Byte


class IntArray(Array):
    letter, element = "I", int


class LongArray(Array):
    letter, element = "L", Long


BITS: dict[type, int] = {Byte: 8, Short: 16, int: 32, Long: 64}


def wrap(value: int, kind: type = int) -> Tag:
    """Narrow an integer as a Java cast does."""
    half = 1 << (BITS[kind] - 1)
    return kind((value + half) % (2 * half) - half)


def same(left: Tag, right: Tag) -> bool:
    """Equal in type as well as value: to Minecraft, 1b is not 1."""
    if type(left) is not type(right):
        return False
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right)


def matches(pattern: Tag, tag: Tag) -> bool:
    """Whether `tag` has all that the filter `pattern` names; lists match in any order."""
    if isinstance(pattern, dict) and isinstance(tag, dict):
        return all(key in tag and matches(value, tag[key]) for key, value in pattern.items())
    if type(pattern) is list and type(tag) is list and pattern:
        return all(any(matches(wanted, item) for item in tag) for wanted in pattern)
    return same(pattern, tag)


def clone(tag: Tag) -> Tag:
    if isinstance(tag, dict):
        return {key: clone(value) for key, value in tag.items()}
    if isinstance(tag, list):
        return type(tag)(map(clone, tag))
    return tag


def merge(target: Compound, patch: Compound) -> None:
    for key, value in patch.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            merge(target[key], value)
        else:
            target[key] = clone(value)


def plain(tag: Tag) -> Any:
    """A copy made of built-in types only."""
    if isinstance(tag, dict):
        return {key: plain(value) for key, value in tag.items()}
    if isinstance(tag, list):
        return [plain(item) for item in tag]
    if isinstance(tag, str):
        return tag
    return int(tag) if isinstance(tag, int) else float(tag)
