"""The parts of JavaScript's standard library that scripts use to build ids and lists of them.

Each function returns `NotImplemented` for a call that it does not know.
"""

from collections.abc import Callable
from typing import Protocol

from bridge.minecraft.content.scripts.tracing.operators import elements_of, entries_of, member_of
from bridge.minecraft.content.scripts.tracing.values import (
    PARSED,
    UNKNOWN,
    Array,
    Outside,
    Record,
    Value,
    is_known,
    joined,
    one_of,
    shortened,
    truth_of,
)

_TEXT_METHODS: dict[str, Callable[..., Value]] = {
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "trim": str.strip,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "includes": str.__contains__,
    "contains": str.__contains__,
    "indexOf": lambda text, part: float(text.find(part)),
    "replace": lambda text, old, new: shortened(text.replace(old, new, 1)),
    "replaceAll": lambda text, old, new: shortened(text.replace(old, new)),
    "split": lambda text, separator: Array(text.split(separator)),
    "slice": lambda text, start, end=None: text[int(start) : None if end is None else int(end)],
}
_TEXT_METHODS["substring"] = _TEXT_METHODS["slice"]


class Caller(Protocol):
    """What the library needs of the tracer."""

    doubts: int

    def call(self, function: Value, arguments: list[Value], *, is_sure: bool = True) -> Value:
        """Follow a call, which may not happen unless `is_sure`."""

    def set_member(self, owner: Value, key: Value, value: Value) -> None:
        """Follow `owner[key] = value`."""

    def spend(self, steps: int) -> None:
        """Count steps towards the limit."""


def call_method(caller: Caller, owner: Value, name: str, arguments: list[Value]) -> Value:
    """Return the result of `owner.name(arguments)`."""
    match owner:
        case Array():
            caller.spend(1 if name in ("push", "add") else len(owner.items) // 10)
            return _call_on_array(caller, owner, name, arguments)
        case Record():
            return _call_on_map(caller, owner, name, arguments)
        case Outside(known=dict(known)) if f"{name}()" in known:
            return known[f"{name}()"]
        case Outside(owner=None, arguments=None):
            return _call_global(caller, f"{owner.name}.{name}", arguments)
        case str() | Outside(name="json") if name == "toString":
            return owner
        case str() if name in _TEXT_METHODS and all(map(is_known, [owner, *arguments])):
            try:
                return _TEXT_METHODS[name](owner, *arguments)
            except (TypeError, ValueError, OverflowError):
                return UNKNOWN
    return NotImplemented


def construct(caller: Caller, name: str, arguments: list[Value]) -> Value:
    """Return the result of `new name(arguments)`."""
    match name.rpartition(".")[2].removeprefix("$"), arguments:
        case "Set" | "HashSet" | "List" | "ArrayList" | "Array", _:
            source = elements_of(arguments[0] if arguments else None)
            return Array([*source.items], caller.doubts, source.is_exact)
        case "Map" | "HashMap" | "Object", _:
            record = Record({}, caller.doubts)
            for pair in elements_of(arguments[0] if arguments else None).items:
                caller.set_member(record, member_of(pair, 0), member_of(pair, 1))
            return record
        case "RegExp", [pattern, *flags]:
            return joined(["/", pattern, "/", *flags])  # KubeJS reads such text as a pattern too.
    return NotImplemented


def _call_global(caller: Caller, name: str, arguments: list[Value]) -> Value:
    """Return the result of a function such as `Object.keys`."""
    first = arguments[0] if arguments else None
    is_exact = isinstance(first, Array | Record) and first.is_exact
    match name:
        case "Object.keys":
            return Array([key for key, _value in entries_of(first)], caller.doubts, is_exact)
        case "Object.values" | "Array.from":
            return Array([value for _key, value in entries_of(first)], caller.doubts, is_exact)
        case "Object.entries":
            return Array([Array([*entry]) for entry in entries_of(first)], caller.doubts, is_exact)
        case "Object.assign":
            for source in arguments[1:]:
                for key, value in entries_of(source):
                    caller.set_member(first, key, value)
            return first
        case "Object.freeze":
            return first
        case "Array.isArray" if isinstance(first, Array | Record | str):
            return isinstance(first, Array)
        case "ID.namespace" | "ID.path" if isinstance(first, str) and ":" in first:  # KubeJS's own.
            namespace, _colon, path = first.partition(":")
            return path if name == "ID.path" else namespace
        case "JSON.parse" if isinstance(first, Outside) and first.known and PARSED in first.known:
            return _from_json(caller, first.known[PARSED])
        case "JSON.parse":
            return Record({}, caller.doubts, is_exact=False)
    return NotImplemented


def _from_json(caller: Caller, json: Value) -> Value:
    """Return parsed JSON as a script's value."""
    caller.spend(1)
    if isinstance(json, dict):
        return Record({key: _from_json(caller, one) for key, one in json.items()}, caller.doubts)
    if isinstance(json, list):
        return Array([_from_json(caller, one) for one in json], caller.doubts)
    return json


def _call_on_map(caller: Caller, record: Record, name: str, arguments: list[Value]) -> Value:
    """Return the result of a method of `Map`."""
    match name, arguments:
        case "get", [key]:
            return member_of(record, key)
        case "set" | "put", [key, value]:
            caller.set_member(record, key, value)
            return record
        case "forEach", [callback]:
            for key, value in entries_of(record):
                caller.call(callback, [value, key], is_sure=record.is_exact)
            return None
        case "keys" | "values" | "entries", []:
            return _call_global(caller, f"Object.{name}", [record])
    return NotImplemented


def _call_on_array(caller: Caller, array: Array, name: str, arguments: list[Value]) -> Value:
    """Return the result of a method of `Array` or `Set`."""
    match name, arguments:
        case "push" | "add" | "unshift", _:
            array.items += arguments
            array.is_exact &= name != "unshift" and caller.doubts <= array.doubts
            return UNKNOWN
        case "addAll", [more]:
            array.items += elements_of(more).items
            array.is_exact = False
            return UNKNOWN
        case "concat", _:
            return _flattened(caller, Array([array, *arguments]))
        case "flat", _:
            return _flattened(caller, array)
        case "includes" | "contains" | "has", [wanted]:
            is_decided = array.is_exact and all(map(is_known, [wanted, *array.items]))
            return wanted in array.items if is_decided else UNKNOWN
        case "join", [separator] if array.is_exact:
            return joined([part for item in array.items for part in (separator, item)][1:])
        case "forEach" | "map" | "flatMap" | "filter" | "find" | "some" | "every", [callback, *_]:
            return _call_for_each(caller, array, name, callback)
        case "slice" | "toArray" | "values", _:
            return Array([*array.items], caller.doubts, array.is_exact and not arguments)
        case "sort" | "reverse" | "splice" | "pop" | "shift" | "delete" | "remove" | "clear", _:
            array.is_exact = False
            return one_of(array.items) if name in ("pop", "shift") else array
    return NotImplemented


def _call_for_each(caller: Caller, array: Array, name: str, callback: Value) -> Value:
    """Return the result of an array's method that calls a function with each item."""
    items = [*array.items]
    is_sure = array.is_exact and name not in ("find", "some", "every")
    results = [
        caller.call(callback, [item, index, array], is_sure=is_sure)
        for index, item in entries_of(array)
    ]
    if name in ("map", "flatMap"):
        mapped = Array(results, caller.doubts, array.is_exact)
        return mapped if name == "map" else _flattened(caller, mapped)
    truths = [truth_of(result) for result in results]
    passing = [item for item, truth in zip(items, truths, strict=True) if truth is not False]
    is_exact = array.is_exact and None not in truths
    if name == "filter":
        return Array(passing, caller.doubts, is_exact)
    if name == "find":
        return one_of(passing[:1] if is_exact else [*passing, None])
    if not is_exact:
        return UNKNOWN
    return any(truths) if name == "some" else all(truths)


def _flattened(caller: Caller, array: Array) -> Array:
    """Return an array with the items of each array in it in that array's place."""
    flat = Array([], caller.doubts, array.is_exact)
    for item in array.items:
        is_single = isinstance(item, Record | str) or is_known(item)
        part = Array([item]) if is_single else elements_of(item)
        caller.spend(len(part.items))
        flat.items += part.items
        flat.is_exact &= part.is_exact
    return flat
