"""Reads an ingredient or a stack, in the forms that the game, NeoForge and Fabric define."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.fields import Fields, NotUnderstoodError
from bridge.minecraft.content.recipes.model import Slot
from bridge.minecraft.content.recipes.structure import describe_components
from bridge.minecraft.content.recipes.tables import Tables
from bridge.minecraft.content.things import (
    Registry,
    full_id,
    is_tag,
    is_valid_id,
    make_thing,
    with_variety,
)

MAX_RECIPE_COUNT = 10**12
"""Limit: Any number in a recipe. The recipe is treated as not understood."""

_TYPE_KEYS = ("neoforge:ingredient_type", "fabric:type", "type")
_NOTHING = {"minecraft:air", "fluid minecraft:empty", "block minecraft:air"}
_EMPTY = Slot(())


@dataclass
class IngredientReader:
    """Turns JSON into slots. It raises NotUnderstoodError rather than overlook any key."""

    content: Content
    tables: Tables
    rename: Mapping[str, str]

    def read(self, node: Any, registry: Registry) -> Slot:
        """Return the slot that the JSON describes. Its count is 0 if the JSON gives none."""
        if isinstance(node, str):
            return Slot(_things(node, registry), count=0)
        if isinstance(node, list):
            return self._any_of([self.read(one, registry) for one in node])
        if not isinstance(node, dict):
            raise NotUnderstoodError(str(node))
        json = {self.rename.get(key, key): value for key, value in node.items()}
        if all(value is None for value in json.values()):
            return _EMPTY
        fields = Fields(json)
        slot = self._read_object(fields, registry)
        count = _first(fields, "count", "amount")
        if count is not None:
            slot = replace(slot, count=number(count)) if count else _EMPTY
        slot = self._with_components(slot, fields)
        fields.check_all_read()
        return slot

    def _read_object(self, fields: Fields, registry: Registry) -> Slot:
        """Return what an object takes, by its type if it has one."""

        def inner(*keys: str) -> Slot:
            return self.read(_first(fields, *keys), registry)

        kind = _first(fields, *_TYPE_KEYS)
        match kind:
            case None | "neoforge:single" | "neoforge:simple" | "neoforge:tag":
                return self._read_plain(fields, registry)
            case "neoforge:compound" | "fabric:any":
                return inner("children", "ingredients")
            case "neoforge:intersection" | "fabric:all":
                children = listed(_first(fields, "children", "ingredients"))
                return self._all_of([self.read(child, registry) for child in children])
            case "neoforge:difference" | "fabric:difference":
                base = inner("base")
                return replace(base, but_not=base.but_not + self._listed(inner("subtracted")))
            case "neoforge:components" | "fabric:components":
                fields.ignore(["strict"])
                return inner("items", "fluids", "base")
            case "neoforge:custom_display":
                fields.ignore(["display"])
                return inner("base")
            case "neoforge:block_tag":
                blocks = self._members(self._read_plain(fields, Registry.BLOCK))
                return Slot(tuple(block.replace("block ", "") for block in blocks), count=0)
        return self._read_by_rule(str(kind), fields, registry)

    def _read_by_rule(self, kind: str, fields: Fields, registry: Registry) -> Slot:
        """Return what an object of a mod's own type takes."""
        for rule in self.tables.ingredients.get(full_id(kind), ()):
            if fields.match(rule.when):
                fields.ignore(rule.ignore)
                if rule.variety:
                    variety = str(fields.read(rule.variety) or "")
                    return self._with_varieties(self.read(rule.id, registry), [variety])
                if rule.id or rule.ids:
                    name = rule.id or rule.ids.get(str(fields.read(rule.key)))
                    if name is None:
                        continue
                    return with_note(self.read(name, registry), rule.note)
                if rule.words:
                    return Slot((f"?{rule.words}",), count=0, note=rule.note)
                slot = self._read_plain(fields, Registry(rule.kind or registry))
                return with_note(slot, rule.note)
        raise NotUnderstoodError(kind)

    def _read_plain(self, fields: Fields, registry: Registry) -> Slot:
        """Return what an object with an id, a tag or an ingredient inside it takes."""
        tag = fields.read("tag")
        if isinstance(tag, str):
            return self.read("#" + tag.removeprefix("#"), registry)
        if tag is not None:
            raise NotUnderstoodError("tag")
        inner = _first(fields, "id", registry.value, "ingredient")
        if inner is None:
            fields.ignore(["count", "amount"])
            fields.check_all_read()  # This names the key that stands in the id's place.
        return self.read(inner, registry)

    def _with_components(self, slot: Slot, fields: Fields) -> Slot:
        """Add a stack's components: a potion's kind as its variety, and the rest as a note."""
        components = {full_id(k): v for k, v in (fields.read("components") or {}).items()}
        match components.get("minecraft:potion_contents"):
            case str(potion):
                pass
            case {"potion": str(potion), **others} if not others:
                pass
            case _:
                potion = ""
        if potion:
            del components["minecraft:potion_contents"]
        else:  # A brewing recipe tests for the kind of potion in this way.
            potion = fields.read("potion_contents.potions")
        if potion:
            slot = self._with_varieties(slot, listed(potion))
        for name in self.tables.varieties.intersection(components):
            slot = self._with_varieties(slot, [str(components.pop(name))])
        return with_note(slot, describe_components(self.content, components))

    def _with_varieties(self, slot: Slot, varieties: list[str]) -> Slot:
        """Return a slot that takes only these varieties, such as some kinds of potion."""
        if not all(is_valid_id(variety) and not is_tag(variety) for variety in varieties):
            raise NotUnderstoodError("the variety of an item")
        things = (with_variety(thing, one) for thing in self._members(slot) for one in varieties)
        return replace(slot, any_of=tuple(things), but_not=())

    def _any_of(self, slots: list[Slot]) -> Slot:
        """Return one slot that takes whatever any of these takes."""
        slots = [slot for slot in slots if slot.any_of]
        if len(slots) <= 1:
            return slots[0] if slots else _EMPTY
        if len({(slot.count, slot.note) for slot in slots}) > 1:
            raise NotUnderstoodError("alternatives that differ in count or components")
        things = (thing for slot in slots for thing in self._listed(slot))
        return replace(slots[0], any_of=tuple(dict.fromkeys(things)), but_not=())

    def _all_of(self, slots: list[Slot]) -> Slot:
        """Return one slot that takes only what each of these takes."""
        first, *others = map(self._members, slots)
        common = set(first).intersection(*others)
        if not common or any(slot.note for slot in slots):
            raise NotUnderstoodError("an intersection")
        return Slot(tuple(thing for thing in first if thing in common), count=0)

    def _listed(self, slot: Slot) -> tuple[str, ...]:
        """Return what a slot takes as one list, with no exceptions."""
        return self._members(slot) if slot.but_not else slot.any_of

    def _members(self, slot: Slot) -> tuple[str, ...]:
        """Return what a slot takes, with its tags replaced by their members."""
        members = self.content.tags.members
        excluded = {member for thing in slot.but_not for member in members(thing)}
        taken = (member for thing in slot.any_of for member in members(thing) or [thing])
        return tuple(member for member in dict.fromkeys(taken) if member not in excluded)


def number(value: Any) -> float:
    """Return a count, a chance or a time, or raise NotUnderstoodError for any other value."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and 0 <= value <= MAX_RECIPE_COUNT):
        raise NotUnderstoodError(str(value))
    return float(value)


def with_note(slot: Slot, note: str) -> Slot:
    """Return the slot with a note added to any that it has."""
    return replace(slot, note="; ".join(filter(None, (slot.note, note)))) if note else slot


def _first(fields: Fields, *keys: str) -> Any:
    """Read the first of the keys that has a value. Any other stays unread."""
    for key in keys:
        if (value := fields.read(key)) is not None:
            return value
    return None


def _things(name: str, registry: Registry) -> tuple[str, ...]:
    """Return the thing that an id or a `#tag` names, or nothing for air."""
    if not is_valid_id(name):
        raise NotUnderstoodError(name)
    thing = make_thing(name, registry)
    return () if thing in _NOTHING else (thing,)
