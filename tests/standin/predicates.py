"""Predicates, inline or from a datapack. 26.2 and 26.3 each renamed a key."""

import random
from collections.abc import Callable
from typing import Any

from .entity import OVERWORLD, Entity
from .nbt import matches
from .reader import Reader, namespaced
from .snbt_reader import read_compound
from .source import Source
from .versions import Version

Predicate = Callable[[Source], bool]  # The source's entity is the predicate's `this`.


class InvalidDataError(Exception):
    """A datapack file or an inline definition that the server would not load."""


def compile_predicate(definition: Any, version: Version) -> Predicate:
    if isinstance(definition, list) and not version.since(26, 3):
        return _combine(all, definition, version)
    if isinstance(definition, str) and version.since(26, 3):
        return named_predicate(definition)
    match namespaced(required(definition, "type" if version.since(26, 3) else "condition", str)):
        case "minecraft:weather_check":
            return _weather_check(definition)
        case "minecraft:random_chance":
            chance = required(definition, "chance", int | float)
            return lambda _: bool(random.random() < chance)
        case "minecraft:inverted":
            term = compile_predicate(required(definition, "term", dict | str), version)
            return lambda source: not term(source)
        case "minecraft:all_of":
            return _combine(all, required(definition, "terms", list), version)
        case "minecraft:any_of":
            return _combine(any, required(definition, "terms", list), version)
        case "minecraft:entity_properties" if definition.get("entity") == "this":
            return compile_entity_predicate(required(definition, "predicate", dict), version)
    raise InvalidDataError(f"The stand-in has no such predicate: {definition!r}")


def compile_entity_predicate(definition: dict[str, Any], version: Version) -> Predicate:
    tests = [_entity_test(key, definition, version) for key in definition]
    return lambda source: bool(source.entity and all(test(source.entity) for test in tests))


def named_predicate(name: str) -> Predicate:
    return lambda source: source.game.packs.predicate(namespaced(name))(source)


def required(definition: Any, key: str, kind: Any) -> Any:
    if not isinstance(definition, dict) or not isinstance(definition.get(key), kind):
        raise InvalidDataError(f"No key {key} in {definition!r}")
    return definition[key]


def _combine(how: Callable[..., bool], definitions: list[Any], version: Version) -> Predicate:
    terms = [compile_predicate(definition, version) for definition in definitions]
    return lambda source: how(term(source) for term in terms)


def _weather_check(definition: dict[str, Any]) -> Predicate:
    keys = definition.keys() & {"raining", "thundering"}
    wanted = {key: bool(required(definition, key, int)) for key in keys}

    def check(source: Source) -> bool:
        weather = source.game.world.weather if source.dimension == OVERWORLD else "clear"
        actual = {"raining": weather != "clear", "thundering": weather == "thunder"}
        return wanted.items() <= actual.items()

    return check


def _entity_test(
    key: str, definition: dict[str, Any], version: Version
) -> Callable[[Entity], bool]:
    name = key.removeprefix("minecraft:") if version.since(26, 2) else key
    if name == ("entity_type" if version.since(26, 2) else "type"):
        kind = namespaced(required(definition, key, str))
        return lambda entity: entity.kind == kind
    if name == "nbt":
        pattern = required(definition, key, str | dict)
        if isinstance(pattern, str):
            pattern = read_compound(Reader(pattern, version))
        return lambda entity: matches(pattern, entity.to_nbt(version))
    raise InvalidDataError(f"The stand-in has no entity predicate '{key}' on {version}")
