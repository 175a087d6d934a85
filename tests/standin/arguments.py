"""Small argument types: ranges, durations, coordinates, dimensions and blocks."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from .entity import DIMENSIONS, Position
from .reader import Reader
from .snbt_reader import read_compound
from .source import Source
from .world import Block, BlockPlace

_RANGE = re.compile(r"(?:[0-9-]|\.(?!\.))*(?:\.\.[0-9.-]*)?")
_TICKS_PER_UNIT = {"": 1, "t": 1, "s": 20, "d": 24000}


class Range(NamedTuple):
    low: float
    high: float

    def holds(self, value: float | None) -> bool:
        return value is not None and self.low <= value <= self.high


def read_range(reader: Reader, convert: Callable[[str], float] = int) -> Range:
    start = reader.cursor
    text = reader.take(_RANGE)
    low, dots, high = text.partition("..")
    high = high if dots else low
    try:
        bounds = Range(convert(low) if low else -math.inf, convert(high) if high else math.inf)
    except ValueError:
        raise reader.error(f"Invalid range '{text}'", start) from None
    if not (low or high):
        raise reader.error("Expected value or range of values", start)
    if bounds.low > bounds.high:
        raise reader.error("Min cannot be bigger than max", start)
    return bounds


def read_ticks(reader: Reader) -> int:
    amount, unit = reader.decimal(), reader.word()
    if unit not in _TICKS_PER_UNIT:
        raise reader.error("Invalid unit")
    if amount < 0:
        raise reader.error("The tick count must not be less than 0")
    return round(amount * _TICKS_PER_UNIT[unit])


def read_dimension(reader: Reader) -> str:
    start = reader.cursor
    dimension = reader.identifier()
    if dimension not in DIMENSIONS:
        raise reader.error(f"Unknown dimension '{dimension}'", start)
    return dimension


class Coordinates(NamedTuple):
    axes: list[tuple[bool, float]]  # Whether each is relative, and its value.

    def position(self, source: Source) -> Position:
        x, y, z = (
            value + origin if is_relative else value
            for (is_relative, value), origin in zip(self.axes, source.position, strict=True)
        )
        return x, y, z

    def block(self, source: Source) -> BlockPlace:
        x, y, z = map(math.floor, self.position(source))
        return source.dimension, x, y, z


def read_coordinates(reader: Reader) -> Coordinates:
    """Everything in the stand-in faces south, where `^` and `~` mean the same."""
    axes = []
    for axis in "xyz":
        if axis != "x" and not reader.skip(" "):
            raise reader.error("Incomplete (expected 3 coordinates)")
        if reader.skip("~") or reader.skip("^"):
            axes.append((True, 0.0 if reader.peek() in ("", " ") else reader.decimal()))
        else:
            start = reader.cursor
            value = reader.decimal()
            is_centred = axis != "y" and "." not in reader.text[start : reader.cursor]
            axes.append((False, value + 0.5 * is_centred))
    return Coordinates(axes)


def read_block(reader: Reader) -> Block:
    kind = reader.identifier()
    state = dict(reader.items("]", _read_property)) if reader.skip("[") else {}
    return Block(kind, state, read_compound(reader) if reader.peek() == "{" else {})


def read_equals(reader: Reader) -> None:
    reader.skip_space()
    reader.expect("=")
    reader.skip_space()


def _read_property(reader: Reader) -> tuple[str, str]:
    name = reader.string()
    read_equals(reader)
    return name, reader.string()
