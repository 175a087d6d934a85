"""What can follow `execute if` and `execute unless`."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from ..arguments import read_block, read_coordinates, read_dimension, read_range
from ..data_holders import next_holder
from ..items import read_item_test, read_slots
from ..nbt import matches
from ..nbt_path import read_path
from ..predicates import InvalidDataError, Predicate, compile_predicate, named_predicate
from ..reader import Reader
from ..snbt_reader import read_tag
from ..source import Source
from ..targets import read_entities, read_score_holder
from .packs import find_functions, read_function_name

Test = Callable[[Source], int]

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class Condition(NamedTuple):
    kind: str
    test: Test

    @property
    def reports_count(self) -> bool:
        return self.kind in ("data", "entity", "items")


def next_condition(reader: Reader) -> Condition:
    kind = reader.choice(*_TESTS)
    return Condition(kind, _TESTS[kind](reader))


def _data(reader: Reader) -> Test:
    holder, path = next_holder(reader), reader.next(read_path)
    return lambda source: len(path.find(holder(source).read()))


def _entity(reader: Reader) -> Test:
    selector = reader.next(read_entities)
    return lambda source: len(selector.find(source))


def _next_score(reader: Reader) -> Callable[[Source], int | None]:
    holder, name = reader.next(read_score_holder), reader.next(Reader.word)
    return lambda source: source.game.world.scoreboard.objective(name).scores.get(holder(source))


def _score(reader: Reader) -> Test:
    left = _next_score(reader)
    relation = reader.choice("matches", *_COMPARISONS)
    if relation == "matches":
        bounds = reader.next(read_range)
        return lambda source: bounds.holds(left(source))
    right = _next_score(reader)

    def compare(source: Source) -> bool:
        first, second = left(source), right(source)
        return first is not None and second is not None and _COMPARISONS[relation](first, second)

    return compare


def _block(reader: Reader) -> Test:
    coordinates, wanted = reader.next(read_coordinates), reader.next(read_block)

    def test(source: Source) -> bool:
        block = source.game.world.block_at(coordinates.block(source))
        return (
            block.kind == wanted.kind
            and wanted.state.items() <= block.state.items()
            and matches(wanted.nbt, block.nbt)
        )

    return test


def _dimension(reader: Reader) -> Test:
    dimension = reader.next(read_dimension)
    return lambda source: source.dimension == dimension


def _function(reader: Reader) -> Test:
    name = reader.next(read_function_name)

    def test(source: Source) -> bool:
        for function in find_functions(source, name):
            if returned := source.game.functions.call(function, source):
                return returned.value != 0
        return False

    return test


def _items(reader: Reader) -> Test:
    reader.choice("entity")
    targets, slots = reader.next(read_entities), reader.next(read_slots)
    is_wanted = reader.next(read_item_test)
    return lambda source: sum(
        item.count
        for entity in targets.entities(source)
        for slot in slots(entity.selected_slot)
        if (item := entity.inventory.get(slot)) and is_wanted(item)
    )


def _read_predicate(reader: Reader) -> Predicate:
    if reader.peek() not in "{[":
        return named_predicate(reader.identifier())
    start = reader.cursor
    try:
        return compile_predicate(read_tag(reader), reader.version)
    except InvalidDataError as error:
        raise reader.error(f"Failed to parse structure: {error}", start) from None


_TESTS: dict[str, Callable[[Reader], Test]] = {
    "block": _block,
    "data": _data,
    "dimension": _dimension,
    "entity": _entity,
    "function": _function,
    "items": _items,
    "predicate": lambda reader: reader.next(_read_predicate),
    "score": _score,
}
