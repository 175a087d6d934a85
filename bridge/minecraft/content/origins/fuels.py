"""Reads NeoForge's data maps of fuels and compostable items. Other servers have these in code."""

from collections.abc import Iterator
from typing import Any

from bridge.minecraft.content.origins.fields import is_neoforge, members
from bridge.minecraft.content.origins.model import Fuel
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.things import Registry, is_tag


def read_fuels(content: Content) -> Iterator[Fuel]:
    """Yield each item that burns in a furnace or fills a composter."""
    if is_neoforge(content):
        ticks = _read_map(content, "furnace_fuels", "burn_time")
        chances = _read_map(content, "compostables", "chance")
        yield from (Fuel(item, ticks.get(item), chances.get(item)) for item in ticks | chances)


def _read_map(content: Content, name: str, key: str) -> dict[str, float]:
    """Merge every pack's file for a data map, and return each item's number."""
    numbers: dict[str, float] = {}
    for file in content.layers.files.get(f"data/neoforge/data_maps/item/{name}.json", []):
        with content.reading(file.name):
            json = parse_object(file.text)
            if json.get("replace"):
                numbers.clear()
            values = json.get("values", {})
            for ids in sorted(values, key=is_tag, reverse=True):  # An item overrides its tag.
                value = values[ids]
                if not isinstance(value, dict) or content.conditions.allow(value):
                    items = members(content, ids, Registry.ITEM)
                    numbers |= dict.fromkeys(items, _number(value, key))
            for item in members(content, listed(json.get("remove")), Registry.ITEM):
                numbers.pop(item, None)
    return numbers


def _number(value: Any, key: str) -> float:
    """Return an entry's number, which may be bare, under its key, or wrapped with options."""
    if not isinstance(value, dict):
        return float(value)
    return _number(value.get("neoforge:value", value.get("value", value.get(key))), key)
