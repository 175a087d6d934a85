"""Finds the biomes in which each feature is placed, and the dimensions that those are in."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from bridge.minecraft.content.origins.fields import (
    english_names,
    is_neoforge,
    members,
    some_of,
)
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.things import Registry, full_id, make_thing

_BIOMES_NAMED = 6
# Each of the game's dimensions has its name, and the last word of its biomes' tag and its noise.
_DIMENSIONS = {
    "minecraft:overworld": ("the Overworld", "overworld"),
    "minecraft:the_nether": ("the Nether", "nether"),
    "minecraft:the_end": ("the End", "end"),
}
_UNKNOWN_BIOME = "?"


class Region(NamedTuple):
    """Some biomes of one dimension."""

    words: str
    levels: range | None = None
    """The y levels at which the dimension has terrain, if they are known."""


class Biomes:
    """The features of each biome, after NeoForge's biome modifiers."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._all: set[str] = set()
        self._placed = defaultdict[str, set[str]](set)
        self.doubtful: set[str] = set()
        """The features that a modifier which is not fully understood adds or removes."""
        self._read_biomes()
        if is_neoforge(content):
            self._apply_modifiers()
        self._levels = _terrain_levels(content)

    def regions_of(self, feature: str) -> Iterator[Region]:
        """Yield the regions in which a placed feature is."""
        biomes = set(self._placed.get(feature, ()))
        if _UNKNOWN_BIOME in biomes:
            biomes.remove(_UNKNOWN_BIOME)
            yield Region("in biomes that its mod chooses")
        for dimension, (name, word) in _DIMENSIONS.items():
            of_dimension = set(members(self._content, f"#is_{word}", Registry.BIOME))
            if shared := biomes & of_dimension:
                words = self._part_of(name, shared, of_dimension - shared)
                yield Region(words, self._levels.get(dimension))
                biomes -= shared
        if biomes:
            yield Region(f"in the biomes {self._names(biomes)}")

    def _part_of(self, dimension: str, included: set[str], excluded: set[str]) -> str:
        if not excluded:
            return f"in {dimension}"
        if len(excluded) < len(included):
            return f"in {dimension}, except in {self._names(excluded)}"
        return f"in {dimension}, in {self._names(included)}"

    def _names(self, biomes: set[str]) -> str:
        return some_of(english_names(self._content, sorted(biomes)), _BIOMES_NAMED)

    def _read_biomes(self) -> None:
        for entry in self._content.entries("worldgen/biome"):
            biome = make_thing(entry.id, Registry.BIOME)
            self._all.add(biome)
            with self._content.reading(entry.file):
                for step in listed(entry.json.get("features")):
                    for feature in _feature_ids(step):
                        self._placed[feature].add(biome)

    def _apply_modifiers(self) -> None:
        """Add features and then remove some, which is NeoForge's order."""
        entries = list(self._content.entries("neoforge/biome_modifier"))
        for kind in ("neoforge:add_features", "neoforge:remove_features"):
            for entry in (entry for entry in entries if entry.json.get("type") == kind):
                with self._content.reading(entry.file):
                    biomes = self._select(entry.json["biomes"])
                    for feature in _feature_ids(entry.json["features"]):
                        if not entry.is_certain or biomes is None:
                            self.doubtful.add(feature)
                        if kind == "neoforge:add_features":
                            self._placed[feature] |= {_UNKNOWN_BIOME} if biomes is None else biomes
                        elif entry.is_certain:
                            self._placed[feature] -= biomes or set()

    def _select(self, selector: Any) -> set[str] | None:
        """Return the biomes that a modifier selects, or None if that is not understood."""
        match selector:
            case str() | list():
                return set(members(self._content, selector, Registry.BIOME))
            case {"type": "neoforge:any"}:
                return self._all
            case {"type": "neoforge:not", "value": value}:
                excluded = self._select(value)
                return None if excluded is None else self._all - excluded
            case {"type": "neoforge:and" | "neoforge:or" as kind, "values": [_, *_] as values}:
                known = [part for part in map(self._select, values) if part is not None]
                if len(known) == len(values):
                    return set.union(*known) if kind == "neoforge:or" else set.intersection(*known)
        return None


def _feature_ids(features: Any) -> list[str]:
    """Return the ids in a list of features, without those that are written inline."""
    return [full_id(feature) for feature in listed(features) if isinstance(feature, str)]


def _terrain_levels(content: Content) -> dict[str, range]:
    """Return the y levels of the game's dimensions, where both their type and their noise reach."""
    types = {entry.id: entry.json for entry in content.entries("dimension_type")}
    noises = {entry.id: entry.json for entry in content.entries("worldgen/noise_settings")}
    replaced = {entry.id: entry.json for entry in content.entries("dimension")}
    levels = {}
    for dimension, (_name, word) in _DIMENSIONS.items():
        match replaced.get(dimension, {"type": dimension, "generator": {"settings": word}}):
            case {"type": str(kind), "generator": {"settings": str(settings)}}:
                noise = noises.get(full_id(settings), {}).get("noise")
                match types.get(full_id(kind)), noise:
                    case (
                        {"min_y": int(bottom), "height": int(height)},
                        {"min_y": int(noise_bottom), "height": int(noise_height)},
                    ):
                        bottom = max(bottom, noise_bottom)
                        levels[dimension] = range(bottom, bottom + min(height, noise_height))
    return levels
