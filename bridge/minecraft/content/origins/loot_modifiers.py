"""Reads NeoForge's global loot modifiers, by which mods add to tables that are not theirs.

`neoforge:add_table` is understood, and so are the modifiers of Occultism and Farmer's Delight. Loot
that any other modifier names is marked as uncertain.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from bridge.minecraft.content.origins.fields import Json, is_neoforge, kind_of, members
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.things import Registry, full_id, id_of

_LIST = "data/neoforge/loot_modifiers/global_loot_modifiers.json"
# Each type was checked in its mod's source. These add `count` of `item`.
_ADDS_ITEM = ("occultism:add_item", "farmersdelight:add_item")
# These add a table, which is named under this key.
_ADDS_TABLE = {"neoforge:add_table": "table", "farmersdelight:add_loot_table": "lootTable"}
_DEPENDS_ON_SETTING = ("farmersdelight:add_loot_table",)
_UNKNOWN_CONDITION = {"type": "a mod's setting"}


@dataclass
class Modifiers:
    """What the modifiers do, by the id of the table that they do it to."""

    pools: defaultdict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    """What they add, written as more pools."""
    changed: set[str] = field(default_factory=set)
    """The tables that a modifier of an unknown type applies to."""


def read_modifiers(content: Content) -> Modifiers:
    """Return the effects of the enabled modifiers whose conditions say where they apply."""
    modifiers = Modifiers()
    if not is_neoforge(content):
        return modifiers
    enabled = _enabled(content)
    for entry in content.entries("loot_modifiers"):
        if entry.id in enabled:
            with content.reading(entry.file):
                tables = _targets(content, _conditions(entry)) or set()
                if pool := _as_pool(entry):
                    for table in tables:
                        modifiers.pools[table].append(pool)
                else:
                    modifiers.changed |= tables
    return modifiers


def _enabled(content: Content) -> set[str]:
    """Return the ids in NeoForge's list of modifiers, which packs add to or replace."""
    enabled: set[str] = set()
    for file in content.layers.files.get(_LIST, []):
        with content.reading(file.name):
            json = parse_object(file.text)
            if json.get("replace"):
                enabled.clear()
            enabled.update(map(full_id, json["entries"]))
    return enabled


def _conditions(entry: Entry) -> list[Any]:
    """Return a modifier's loot conditions."""
    return listed(entry.json.get("conditions", entry.json.get("condition")))


def _as_pool(entry: Entry) -> Json | None:
    """Return a pool that gives what a modifier adds, or None if its type is not known."""
    json = entry.json
    kind = json["type"]
    if kind in _ADDS_ITEM:
        count = {"type": "set_count", "count": json.get("count", 1)}
        added = {"type": "item", "name": json["item"], "functions": [count]}
    elif kind in _ADDS_TABLE:
        added = {"type": "loot_table", "value": json[_ADDS_TABLE[kind]]}
    else:
        return None
    doubts = [_UNKNOWN_CONDITION] if kind in _DEPENDS_ON_SETTING or not entry.is_certain else []
    return {"rolls": 1, "conditions": _conditions(entry) + doubts, "entries": [added]}


def _targets(content: Content, conditions: list[Any]) -> set[str] | None:
    """Return the only tables for which all the conditions can hold, or None if any table can."""
    limits = [_targets_of_one(content, each) for each in conditions if isinstance(each, dict)]
    known = [tables for tables in limits if tables is not None]
    return set.intersection(*known) if known else None


def _targets_of_one(content: Content, condition: Json) -> set[str] | None:
    """Return the only tables for which a condition can hold, or None if any table can."""
    match kind_of(condition, "condition"), condition:
        case "neoforge:loot_table_id", {"loot_table_id": table}:
            return {full_id(table)}
        case "block_state_property" | "match_block", {"block": ids} | {"blocks": ids}:
            return _tables_of(members(content, ids, Registry.BLOCK), "blocks")
        case "entity_properties", {
            "entity": "this",
            "predicate": {"type": ids} | {"minecraft:entity_type": ids},
        }:
            return _tables_of(members(content, ids, Registry.ENTITY), "entities")
        case "all_of", {"terms": terms}:
            return _targets(content, listed(terms))
        case "any_of", {"terms": terms}:
            limits = [_targets(content, [term]) for term in listed(terms)]
            return None if None in limits else {table for each in limits for table in each or ()}
    return None


def _tables_of(things: list[str], folder: str) -> set[str]:
    """Return the ids of the tables of some blocks or mobs."""
    return {id_of(thing).replace(":", f":{folder}/", 1) for thing in things}
