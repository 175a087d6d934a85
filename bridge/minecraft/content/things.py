"""Writes whatever the server's files can name as one string, which is called a "thing".

    minecraft:stone                        An item.
    fluid minecraft:water                  Anything else has its registry in front.
    #c:ingots/iron, #fluid c:water         A tag.
    minecraft:potion[minecraft:healing]    One variety of an item or a fluid.
    ?any axe                               Words, for what has no id.

The registry is part of the string, because an item, a fluid and a chemical can have the same id.
"""

import re
from enum import StrEnum

GAME = "minecraft"
"""The namespace of the game's own things."""

_ID = re.compile(r"#?(?:[a-z0-9_.-]{1,64}:)?[a-z0-9_./-]{1,200}")


class Registry(StrEnum):
    """A kind of thing that has ids of its own."""

    ITEM = "item"
    BLOCK = "block"
    FLUID = "fluid"
    CHEMICAL = "chemical"
    ENTITY = "entity"
    BIOME = "biome"
    ENCHANTMENT = "enchantment"
    EFFECT = "effect"


_REGISTRIES = {registry.value: registry for registry in Registry}


def is_valid_id(name: str) -> bool:
    """Return True if the game accepts the text as an id or a `#tag`."""
    return bool(_ID.fullmatch(name))


def full_id(name: str) -> str:
    """Return an id or a `#tag` with its namespace, which is `minecraft` if it has none."""
    mark = "#" if name.startswith("#") else ""
    return name if ":" in name else f"{mark}minecraft:{name.removeprefix('#')}"


def make_thing(name: str, registry: Registry = Registry.ITEM) -> str:
    """Return the thing for an id or a `#tag` in a registry."""
    name = full_id(name)
    if registry is Registry.ITEM:
        return name
    mark = "#" if is_tag(name) else ""
    return f"{mark}{registry} {name.removeprefix('#')}"


def is_tag(thing: str) -> bool:
    """Return True for a tag of any registry."""
    return thing.startswith("#")


def is_words(thing: str) -> bool:
    """Return True for a thing that is only described in words."""
    return thing.startswith("?")


def is_measured(thing: str) -> bool:
    """Return True for a fluid or a chemical, whose amounts are in millibuckets."""
    return registry_of(thing) in (Registry.FLUID, Registry.CHEMICAL)


def registry_of(thing: str) -> Registry:
    """Return the registry of a thing or a tag. Words count as an item."""
    first_word = thing.removeprefix("#").partition(" ")[0]
    return _REGISTRIES.get(first_word, Registry.ITEM)


def id_of(thing: str) -> str:
    """Return the id of a thing or a tag, without its `#`, its registry and its variety."""
    return without_variety(thing).removeprefix("#").rpartition(" ")[2]


def mod_of(thing: str) -> str:
    """Return the namespace of a thing's id, which is nearly always its mod's id."""
    return id_of(thing).partition(":")[0]


def with_variety(thing: str, variety: str) -> str:
    """Return one variety of a thing, such as a potion of one kind."""
    return f"{thing}[{full_id(variety)}]"


def variety_of(thing: str) -> str:
    """Return the id of a thing's variety, or an empty string if it has none."""
    return thing.partition("[")[2].removesuffix("]")


def without_variety(thing: str) -> str:
    """Return the thing that a variety belongs to. Any other thing is returned as it is."""
    return thing.partition("[")[0]
