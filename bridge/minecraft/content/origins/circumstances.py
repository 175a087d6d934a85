"""Puts what loot conditions ask of tools, blocks, mobs and places into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.minecraft.content.origins.amounts import NotUnderstoodError
from bridge.minecraft.content.origins.fields import (
    Json,
    english_names,
    members,
    short_id,
    some_of,
)
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.content.things import Registry, full_id, id_of, make_thing


class Circumstance(NamedTuple):
    """Something that does not hold unless a player brings it about."""

    words: str
    group: str = ""
    """Two circumstances of the same group cannot hold together."""
    is_understood: bool = True
    is_about_tool: bool = False


Situation = frozenset[Circumstance]

ON_FIRE = Circumstance("if it is on fire")

SHEARS = Circumstance("with shears", "tool", is_about_tool=True)
_SHEARS_IDS = ("minecraft:shears", "#c:tools/shear", "#c:tools/shears")
_NAMED = 3
_NUMERALS = {1: "", 2: " II", 3: " III", 4: " IV", 5: " V"}
# The last growth stage of the game's crops. A mod's is only in its code.
_RIPE_AGES = {
    "wheat": "7", "carrots": "7", "potatoes": "7", "beetroots": "3", "nether_wart": "3",
    "cocoa": "2", "sweet_berry_bush": "3", "pitcher_crop": "4",
}  # fmt: skip


class LootData(NamedTuple):
    """All that a loot table can refer to, by id."""

    content: Content
    tables: Mapping[str, Json]
    predicates: Mapping[str, Json]
    max_levels: Mapping[str, int]
    """The highest level of each enchantment, by its thing."""


@dataclass
class Scene:
    """Tells whether predicates hold in one situation, and notes each circumstance asked about.

    Its methods raise NotUnderstoodError for a predicate that cannot be put into words.
    """

    data: LootData
    table: str = ""
    subject: str = ""
    """The block or the mob that drops the loot, if that is known."""
    situation: Situation = frozenset()
    asked: dict[Circumstance, None] = field(default_factory=dict)

    def level_of(self, enchantment: str) -> int:
        """Return an enchantment's level on the tool, which is either its highest or none."""
        thing = make_thing(enchantment, Registry.ENCHANTMENT)
        level = self.data.max_levels.get(thing, 1)
        name = self.data.content.names.english(thing) + _NUMERALS.get(level, f" {level}")
        return level * self._holds(Circumstance(f"with {name}", is_about_tool=True))

    def _holds(self, circumstance: Circumstance) -> bool:
        self.asked[circumstance] = None
        return circumstance in self.situation

    def _is(self, words: str, group: str = "") -> bool:
        return self._holds(Circumstance(plain_line(words, 200), group))

    def _tool_matches(self, predicate: Json) -> bool:
        return all(self._tool_has(*part) for part in parts_of(predicate))

    def _tool_has(self, key: str, value: Any) -> bool:
        if key == "items":
            if all(full_id(item) in _SHEARS_IDS for item in listed(value)):
                return self._holds(SHEARS)
            words = f"with {self._names(value, Registry.ITEM)}"
            return self._holds(Circumstance(words, "tool", is_about_tool=True))
        match key, parts_of(value):
            case "predicates", [("enchantments", [{"enchantments": str(name), **rest}])]:
                thing = make_thing(name, Registry.ENCHANTMENT)
                is_any_level = rest in ({}, {"levels": {"min": 1}})
                if is_any_level and name[0] != "#" and self.data.max_levels.get(thing, 1) == 1:
                    return bool(self.level_of(name))
                if is_any_level:
                    words = f"with {self._names(name, Registry.ENCHANTMENT)}"
                    return self._holds(Circumstance(words, is_about_tool=True))
        raise NotUnderstoodError

    def _block_matches(self, blocks: Any, properties: Json) -> bool:
        if blocks and not self._is_subject(blocks, Registry.BLOCK):
            return False
        return all(self._has_state(name, value) for name, value in properties.items())

    def _has_state(self, name: str, value: Any) -> bool:
        if isinstance(value, dict):
            raise NotUnderstoodError
        value = str(value).lower()
        if name == "age":
            is_ripe = _RIPE_AGES.get(short_id(id_of(self.subject))) == value
            return self._is("when fully grown" if is_ripe else f"at growth stage {value}", name)
        return self._is(f"if its state has {name}={value}", name)

    def _is_subject(self, ids: Any, registry: Registry) -> bool:
        if not self.subject:
            raise NotUnderstoodError
        return self.subject in members(self.data.content, ids, registry)

    def _victim_matches(self, key: str, value: Any) -> bool:
        """Judge one part of a predicate on the mob that drops the loot, or on the fishing hook."""
        if key in ("type", "entity_type"):
            if self.subject:
                return self._is_subject(value, Registry.ENTITY)
            return self._is(f"if the mob is {self._names(value, Registry.ENTITY)}", "mob")
        if key in ("flags", "components") or key.startswith("type_specific"):
            return all(self._has_trait(*part) for part in parts_of(value) if part[0] != "type")
        match key, parts_of(value):
            case "vehicle", [("type" | "entity_type", kinds)]:
                return self._is(f"if it rides {self._names(kinds, Registry.ENTITY)}", key)
        raise NotUnderstoodError

    def _has_trait(self, key: str, value: Any) -> bool:
        match key.rpartition("/")[2], value:
            case "is_on_fire", bool():
                return self._holds(ON_FIRE) == value
            case "is_baby", bool():
                return self._is("if it is a baby") == value
            case "is_captain", bool():
                return self._is("if it is a raid captain") == value
            case "sheared", bool():
                return self._is("if it is sheared") == value
            case "in_open_water", bool():
                return self._is("outside open water") != value
            case "size", 1:
                return self._is("if it is of the smallest size")
            case "size", dict() if value == {"min": 2}:
                return not self._is("if it is of the smallest size")
            case "color" | "variant", str():
                return self._is(f"if its {key.rpartition('/')[2]} is {_in_words(value)}", key)
        raise NotUnderstoodError

    def _attacker_matches(self, key: str, value: Any) -> bool:
        if key in ("type", "entity_type"):
            return self._is(f"if killed by {self._names(value, Registry.ENTITY)}", "killer")
        match key, parts_of(value):
            case "equipment", [("mainhand", tool)]:
                return self._tool_matches(tool)
            case ("components", [("frog/variant", kind)]) | (
                "type_specific",
                [("type", _), ("variant", kind)],
            ):
                return self._is(f"if the killer is of the {_in_words(kind)} variant", "killer's")
        raise NotUnderstoodError

    def _damage_matches(self, key: str, value: Any) -> bool:
        match key, value:
            case "source_entity", dict():
                return all(self._attacker_matches(*part) for part in parts_of(value))
            case "tags", [{"id": "minecraft:is_lightning", "expected": True}]:
                return self._is("if killed by lightning", "killer")
        raise NotUnderstoodError

    def _location_matches(self, condition: Json) -> bool:
        match parts_of(condition.get("predicate", {})):
            case [("biomes", biomes)]:
                return self._is(f"in the biome {self._names(biomes, Registry.BIOME)}", "biome")
            case [("block", {"blocks": blocks, "state": {"half": _}})] if "offsetY" in condition:
                # A tall plant checks that its other half is there.
                if self._is_subject(blocks, Registry.BLOCK):
                    return True
        raise NotUnderstoodError

    def _names(self, ids: Any, registry: Registry) -> str:
        names = english_names(self.data.content, members(self.data.content, ids, registry))
        if not names:
            raise NotUnderstoodError
        return some_of(names, _NAMED, " or ")


def parts_of(predicate: Any) -> list[tuple[str, Any]]:
    """Return a predicate's keys, without the game's namespace, and their values."""
    if not isinstance(predicate, dict):
        raise NotUnderstoodError
    return [(short_id(key), value) for key, value in predicate.items()]


def _in_words(name: str) -> str:
    """Return an id such as `minecraft:light_blue` as "light blue"."""
    return plain_name(name).lower()
