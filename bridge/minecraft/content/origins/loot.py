"""Reads every loot table that a player can get items from, with what mods add to it.

A chance is for one chest, kill or catch, with no Luck. Fortune and Looting are given at their
highest level. No number is given if it depends on something that is not understood.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from bridge.minecraft.content.origins.circumstances import LootData
from bridge.minecraft.content.origins.drops import Trials
from bridge.minecraft.content.origins.fields import short_id
from bridge.minecraft.content.origins.loot_modifiers import Modifiers, read_modifiers
from bridge.minecraft.content.origins.model import Loot
from bridge.minecraft.content.origins.places import place_of
from bridge.minecraft.content.origins.rolls import TooComplexError
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.scripts.changes import LootChanges
from bridge.minecraft.content.things import Registry, full_id, id_of, registry_of


def read_loot(
    content: Content, max_levels: dict[str, int], scripted: LootChanges
) -> Iterator[Loot]:
    """Yield the loot of each place, except of blocks that merely drop themselves."""
    entries = list(content.entries("loot_table"))
    tables = {entry.id: entry.json for entry in entries}
    predicates = {entry.id: entry.json for entry in content.entries("predicate")}
    data = LootData(content, tables, predicates, max_levels)
    modifiers = read_modifiers(content)
    includers = _includers(content, entries, modifiers)
    changed = modifiers.changed | _with_includers(scripted.tables, includers)

    for entry in entries:
        with content.reading(entry.file), contextlib.suppress(TooComplexError):
            is_chest = short_id(entry.json.get("type", "")) == "chest"
            place = place_of(content, entry.id, is_nested=entry.id in includers, is_chest=is_chest)
            if not place:
                continue
            table = entry.json
            if added := modifiers.pools.get(entry.id):
                # The table is nested, since its own functions do not apply to what is added.
                own = {"rolls": 1, "entries": [{"type": "loot_table", "value": table}]}
                table = {"pools": [own, *added]}
            trials = Trials(data, entry.id, table, place.subject)
            own_item = _own_item(content, place.subject)
            if own_item and not added and _merely_drops(own_item, trials):
                continue
            if drops := trials.drops():
                is_changed = entry.id in changed
                is_changed |= any(id_of(drop.stack.item) in scripted.items for drop in drops)
                is_whole_truth = entry.is_certain and trials.is_complete and not is_changed
                yield Loot(place, drops, not is_whole_truth, own_item)


def _own_item(content: Content, subject: str) -> str:
    """Return a block's item, if it has one. Wheat has the id of Wheat Crops, but is not it."""
    if registry_of(subject) is not Registry.BLOCK:
        return ""
    item = id_of(subject)
    return item if content.names.english(item) == content.names.english(subject) else ""


def _merely_drops(item: str, trials: Trials) -> bool:
    """Return True if a table gives only this item, whatever the tool, as most blocks' do."""
    further = trials.further()
    if any(circumstance.is_about_tool for circumstance in further):
        return False
    hauls = [trials.haul(), *(trials.haul(frozenset([each])) for each in further)]
    return {stack.item for haul in hauls for stack in haul} == {item}


def _includers(content: Content, tables: list[Entry], modifiers: Modifiers) -> dict[str, set[str]]:
    """Return the ids of the tables that include each table, themselves or by a modifier."""
    includers = defaultdict[str, set[str]](set)
    for table, pools in modifiers.pools.items():
        for nested in _nested_tables(pools):
            includers[nested].add(table)
    for entry in tables:
        with content.reading(entry.file):
            for nested in _nested_tables(entry.json.get("pools")):
                includers[nested].add(entry.id)
    return includers


def _with_includers(tables: set[str], includers: Mapping[str, set[str]]) -> set[str]:
    """Return the tables, and all that include one of them at any depth."""
    found = set(tables)
    waiting = list(tables)
    while waiting:
        outer = includers.get(waiting.pop(), set()) - found
        found |= outer
        waiting += outer
    return found


def _nested_tables(parts: Any) -> Iterator[str]:
    """Yield the ids of the tables that some pools or entries include."""
    for part in listed(parts):
        if short_id(part.get("type", "")) == "loot_table":
            for table in listed(part["value"]):
                if isinstance(table, str):
                    yield full_id(table)
                else:
                    yield from _nested_tables(table.get("pools"))
        yield from _nested_tables(part.get("entries") or part.get("children"))
