"""Reads at which heights and in which biomes ores generate.

Heights that come from a mod's config, such as Mekanism's, are unknown. On Fabric, a mod's code
places its ores, so they are marked as uncertain.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bridge.minecraft.content.origins.biomes import Biomes, Region
from bridge.minecraft.content.origins.fields import (
    Json,
    english_names,
    is_ore,
    kind_of,
    members,
    some_of,
)
from bridge.minecraft.content.origins.model import Heights, Loot, Ore
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe
from bridge.minecraft.content.things import Registry, full_id, id_of, make_thing, mod_of

_ORE_FEATURES = ("ore", "scattered_ore", "mekanism:ore")
# These placement steps neither move a vein up or down, nor turn it off.
_PLAIN_STEPS = ("count", "in_square", "biome", "rarity_filter", "height_range")
# These may turn a vein off, but do not move it.
_FILTERS = (
    "block_predicate_filter", "surface_relative_threshold_filter", "surface_water_depth_filter",
    "create:config_filter",
)  # fmt: skip
_BLOCKS_NAMED = 4
_PLACED_BY_CODE = Region("wherever its mod's code places it, if at all")
# Players who ask where netherite is mean the ore that its scrap comes from.
_ALSO_SOUGHT_FOR = {"minecraft:ancient_debris": ["minecraft:netherite_ingot"]}


class _Vein(NamedTuple):
    """One placed feature in one region."""

    heights: Heights | None
    is_conditional: bool


def read_ores(
    content: Content, block_loot: Mapping[str, Loot], recipes: Iterable[AnyRecipe]
) -> Iterator[Ore]:
    """Yield the ores that a biome has. On Fabric, where code adds them, yield mods' ores too."""
    smelted = _smelting_results(content, recipes)
    for (blocks, where), veins in _read_veins(content).items():
        items = [id_of(block) for block in blocks]
        for loot in (block_loot[block] for block in blocks if block in block_loot):
            items += [
                drop.stack.item
                for drop in loot.drops
                if not drop.ways[0].when or is_ore(drop.stack.item)
            ]
        items += [result for item in items for result in smelted.get(item, ())]
        items += [other for item in items for other in _ALSO_SOUGHT_FOR.get(item, ())]
        yield Ore(
            blocks=some_of(english_names(content, blocks), _BLOCKS_NAMED, " or "),
            where=where,
            heights=tuple(dict.fromkeys(vein.heights for vein in veins if vein.heights)),
            has_unknown_heights=not all(vein.heights for vein in veins),
            is_conditional=any(vein.is_conditional for vein in veins),
            items=tuple(dict.fromkeys(items)),
            is_rock=not (is_ore(items[0]) or items[0] in _ALSO_SOUGHT_FOR),
        )


def _read_veins(content: Content) -> dict[tuple[tuple[str, ...], str], list[_Vein]]:
    """Return the veins of each set of blocks in each region."""
    biomes = Biomes(content)
    folders = ("worldgen/configured_feature", "worldgen/feature")  # The second is from 26.3.
    features = {entry.id: entry.json for folder in folders for entry in content.entries(folder)}
    veins = defaultdict[tuple[tuple[str, ...], str], list[_Vein]](list)
    for entry in content.entries("worldgen/placed_feature"):
        with content.reading(entry.file):
            feature = entry.json["feature"]
            blocks = _blocks(
                features.get(full_id(feature)) if isinstance(feature, str) else feature
            )
            steps = entry.json["placement"]
            if not blocks or any(step.get("count") == 0 for step in steps):
                continue
            regions = list(biomes.regions_of(entry.id))
            is_of_mod = mod_of(entry.id) in content.layers.mods
            if not regions and is_of_mod and "fabric" in content.conditions.mods:
                regions = [_PLACED_BY_CODE]
            is_plain = all(kind_of(step) in _PLAIN_STEPS for step in steps)
            is_certain = is_plain and entry.is_certain and entry.id not in biomes.doubtful
            for region in regions:
                vein = _Vein(_heights(steps, region.levels), not is_certain)
                veins[blocks, region.words].append(vein)
    return veins


def _blocks(feature: Json | None) -> tuple[str, ...]:
    """Return the blocks that an ore feature places, or none for any other feature."""
    if not feature or kind_of(feature) not in _ORE_FEATURES:
        return ()
    config = feature.get("config", feature)
    if config.get("size") == 0:
        return ()
    states = [target["state"] for target in config["targets"]]
    ids = [each if isinstance(each, str) else each.get("Name") or each["id"] for each in states]
    return tuple(make_thing(name, Registry.BLOCK) for name in dict.fromkeys(ids))


def _heights(steps: list[Json], levels: range | None) -> Heights | None:
    """Return the heights that placement steps lead to. An unknown step may move the vein."""
    heights = None
    for step in steps:
        if kind_of(step) == "height_range":
            heights = _range(step["height"], levels)
        elif kind_of(step) not in (*_PLAIN_STEPS, *_FILTERS):
            heights = None
    return heights


def _range(provider: Json, levels: range | None) -> Heights | None:
    """Return the heights of a height provider, cut to those that the dimension has."""
    if "type" not in provider or kind_of(provider) not in ("uniform", "trapezoid"):
        return None
    low, high = _level(provider["min_inclusive"], levels), _level(provider["max_inclusive"], levels)
    if low is None or high is None:
        return None
    lowest, highest = (max(low, levels[0]), min(high, levels[-1])) if levels else (low, high)
    if lowest > highest:
        return None
    slope = (high - low - int(provider.get("plateau", 0))) // 2
    if kind_of(provider) == "uniform" or slope <= 0:
        return Heights(lowest, highest)
    start, end = (min(max(level, lowest), highest) for level in (low + slope, high - slope))
    return Heights(lowest, highest, (start, end))


def _level(anchor: Json, levels: range | None) -> int | None:
    """Return the y level of an anchor, or None if it depends on a dimension that is not known."""
    match anchor:
        case {"absolute": int(level)}:
            return level
        case {"above_bottom": int(offset)} if levels:
            return levels[0] + offset
        case {"below_top": int(offset)} if levels:
            return levels[-1] - offset
    return None


def _smelting_results(content: Content, recipes: Iterable[AnyRecipe]) -> dict[str, list[str]]:
    """Return what each item smelts into, so that an ingot leads to its ore."""
    results = defaultdict[str, list[str]](list)
    for recipe in recipes:
        if isinstance(recipe, Recipe) and recipe.type == "minecraft:smelting":
            with contextlib.suppress(RecursionError):  # Its tag is nested too deep.
                for item in members(content, list(recipe.inputs[0].any_of), Registry.ITEM):
                    results[item] += recipe.outputs[0].any_of
    return results
