"""Estimates the effort of getting things with no recipe: by mining, harvesting or killing.

Efforts are only compared with each other. Mining one common block is 1.
"""

from collections.abc import Container, Iterable, Iterator

from bridge.minecraft.content.names import Names
from bridge.minecraft.content.origins.model import Loot, Ore, Record, Topic
from bridge.minecraft.content.tags import Tags
from bridge.minecraft.content.things import (
    GAME,
    Registry,
    id_of,
    is_tag,
    make_thing,
    mod_of,
    registry_of,
)

_PUMPED = 0.1
_PICKED = 0.4
_GROWN = 0.5
_UNDERFOOT = 0.9
_MINED = 1.0
_MINED_DEEP = 1.2
_NEEDS_SILK_TOUCH = 2.0
_KILLED = 2.5
_FOUND = 5.0
_LIKELY = 0.5

# No loot table or tag says how easily these of the game's items are had.
_OF_THE_GAME = {
    "minecraft:white_wool": _KILLED,
    "minecraft:tuff": _MINED_DEEP,
    "minecraft:cobblestone": _UNDERFOOT,
    "minecraft:lily_of_the_valley": _FOUND,
    "minecraft:poppy": _PICKED,
    "minecraft:dandelion": _PICKED,
    "minecraft:egg": _MINED,
    "minecraft:wither_rose": _FOUND,
    "minecraft:torchflower": _FOUND,
    "minecraft:pitcher_plant": _FOUND,
}


def gathering_efforts(
    origins: Iterable[Record], crafted: Container[str], tags: Tags
) -> dict[str, float]:
    """Return the effort for each item that a player can count on from a mob, a block or a farm.

    A block counts if it is an ore or a cluster, or is the game's and is not `crafted`. Mods have
    many blocks that are only built, such as a belt that drops its shaft.
    """
    deposits = {*tags.members("#c:ores"), *tags.members("#c:clusters")}
    efforts: dict[str, float] = {}
    veins = []
    for record in origins:
        if isinstance(record, Ore):
            veins.append(record)
        elif isinstance(record, Loot):
            block = record.own_item
            is_of_world = mod_of(block) == GAME and block not in crafted and "infested" not in block
            is_natural = block in deposits or is_of_world
            for item, effort in _drops(record, is_natural=is_natural):
                efforts[item] = min(effort, efforts.get(item, effort))
    for vein in veins:
        # The first is the block. Some, such as andesite, also have a recipe.
        for block in vein.items[:1]:
            efforts.setdefault(block, _MINED)
    crops = (crop for crop in tags.members("#c:crops") if not is_tag(crop))
    return efforts | dict.fromkeys(crops, _GROWN) | _OF_THE_GAME


def effort_to_find(thing: str, names: Names) -> float:
    """Return the effort for a thing that has no known source. A block is likely to be natural."""
    if registry_of(thing) is not Registry.ITEM:
        return _PUMPED
    return _MINED if is_block(thing, names) else _FOUND


def is_block(thing: str, names: Names) -> bool:
    """Return True for an item that is placed as a block."""
    is_item = registry_of(thing) is Registry.ITEM
    return is_item and names.has(make_thing(id_of(thing), Registry.BLOCK))


def _drops(loot: Loot, *, is_natural: bool) -> Iterator[tuple[str, float]]:
    """Yield the likely drops of a mob or a natural block, each with its effort."""
    is_from_block = registry_of(loot.place.subject) is Registry.BLOCK
    if loot.place.topic is not Topic.MOB and not (is_from_block and is_natural):
        return
    for drop in loot.drops:
        item = drop.stack.item
        if not any(way.amount and way.amount.chance >= _LIKELY for way in drop.ways):
            continue
        if not is_from_block:
            if mod_of(item) == mod_of(loot.place.subject):
                yield item, _KILLED
        elif item != loot.own_item:
            yield item, _MINED
        elif drop.ways[0].when:
            yield item, _NEEDS_SILK_TOUCH
