"""Estimates the effort of getting things with no recipe: by mining, harvesting or killing.

Efforts are only compared with each other. Mining one common block is 1.
"""

from collections.abc import Container, Iterable, Iterator

from bridge.minecraft.content.names import Names
from bridge.minecraft.content.origins.model import Loot, Ore, Record, Topic
from bridge.minecraft.content.things import Registry, id_of, make_thing, registry_of

_MINED = 1.0
_NEEDS_SILK_TOUCH = 2.0
_KILLED = 2.5
_FOUND = 5.0
_LIKELY = 0.5


def gathering_efforts(origins: Iterable[Record], crafted: Container[str]) -> dict[str, float]:
    """Return the effort for each item that a player can count on from a block or a mob.

    A block that is `crafted`, such as a bookshelf, is no source of what it drops.
    """
    efforts: dict[str, float] = {}
    ores = []
    for record in origins:
        if isinstance(record, Ore):
            ores.append(record)
        elif isinstance(record, Loot):
            for item, effort in _drops(record, crafted):
                efforts[item] = min(effort, efforts.get(item, effort))
    for ore in ores:
        # The first is the block. Some, such as andesite, also have a recipe.
        for block in ore.items[:1]:
            efforts.setdefault(block, _MINED)
    return efforts


def effort_to_find(thing: str, names: Names) -> float:
    """Return the effort for a thing that has no known source. A block is likely to lie about."""
    if registry_of(thing) is not Registry.ITEM:
        return _MINED
    return _MINED if names.has(make_thing(id_of(thing), Registry.BLOCK)) else _FOUND


def _drops(loot: Loot, crafted: Container[str]) -> Iterator[tuple[str, float]]:
    """Yield the likely drops of a mob or a natural block, each with its effort."""
    is_block = registry_of(loot.place.subject) is Registry.BLOCK
    if loot.place.topic is not Topic.MOB and (not is_block or loot.own_item in crafted):
        return
    for drop in loot.drops:
        if any(way.amount and way.amount.chance >= _LIKELY for way in drop.ways):
            if not is_block:
                yield drop.stack.item, _KILLED
            elif drop.stack.item != loot.own_item:
                yield drop.stack.item, _MINED
            elif drop.ways[0].when:
                yield drop.stack.item, _NEEDS_SILK_TOUCH
