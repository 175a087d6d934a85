"""Writes JSON that we do not interpret in brief, with names in place of ids."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from bridge.minecraft.content.conditions import CONDITION_KEYS
from bridge.minecraft.content.packs import parse_object
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import RawRecipe
from bridge.minecraft.content.summary import plain_line
from bridge.minecraft.content.things import Registry, is_tag, make_thing, mod_of, registry_of

MAX_STRUCTURE_LENGTH = 700
"""Limit: The raw data that a model gets for a recipe that is not understood. Longer data is cut,
and marked as cut.
"""
MAX_COMPONENTS_LENGTH = 120
"""Limit: The description of an item's components in a recipe. A longer description is cut, and
marked as cut.
"""
MAX_RECIPE_MENTIONS = 200
"""Limit: The items that are linked to a recipe that is not understood. A question about any other
item in it does not find the recipe.
"""

_ID = re.compile(r"#?[a-z0-9_.-]{1,64}:[a-z0-9_./-]{1,128}")
_RESULT_KEY = re.compile(r"(?i)result|output|product")
_INPUT_KEY = re.compile(r"(?i)ingredient|input|catalyst|reagent|^key$")
_REGISTRIES = (Registry.ITEM, Registry.FLUID, Registry.CHEMICAL, Registry.ENTITY)
_NAME_COMPONENTS = ("minecraft:custom_name", "minecraft:item_name")
_LOOKS = re.compile(r"minecraft:(lore|rarity|item_model|custom_model_data|.*glint.*|.*tooltip.*)")


class _Role(Enum):
    """What the keys that lead to an id suggest that it is."""

    INPUT = auto()
    RESULT = auto()
    UNKNOWN = auto()


class Structure:
    """Writes JSON values as text, and collects the things that they may name."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self.mentions = defaultdict[str, set[_Role]](set)
        """Each thing, with the roles that it seems to have."""

    def write(self, value: Any, keys: tuple[str, ...] = ()) -> str:
        """Return a value as text. `keys` are those that lead to it."""
        if isinstance(value, dict):
            pairs = (f"{key}: {self.write(inner, (*keys, key))}" for key, inner in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.write(inner, keys) for inner in value) + "]"
        if not isinstance(value, str):
            return str(value).lower()
        key = keys[-1].lower() if keys else ""
        if key.endswith("type") or not _ID.fullmatch(value):
            return f'"{value}"'
        name = "#" + value.removeprefix("#") if key.endswith("tag") else value
        return self._write_id(name, _role_under(keys))

    def _write_id(self, name: str, role: _Role) -> str:
        """Return the name of whatever an id or a tag may stand for, or else the id."""
        content = self._content
        candidates = [make_thing(name, registry) for registry in _REGISTRIES]
        things = [thing for thing in candidates if self._is_known(thing)]
        for thing in things or candidates[:1]:
            self.mentions[thing].add(role)
        if not things:
            return name
        if is_tag(name):
            examples = (content.tags.members(tag)[0] for tag in things)
            return f"{name} (such as {' or '.join(map(content.names.english, examples))})"
        return " or ".join(dict.fromkeys(map(content.names.english, things)))

    def _is_known(self, thing: str) -> bool:
        """Return True if the server's files show that the thing exists."""
        if is_tag(thing):
            return bool(self._content.has_members(thing))
        if registry_of(thing) is Registry.FLUID:
            return thing in self._content.fluids
        return self._content.names.has(thing)


def read_raw_recipe(content: Content, name: str, kind: str, json: dict[str, Any]) -> RawRecipe:
    """Return a recipe that no table explains, as its bare structure."""
    left_out = ("type", "group", "category", *CONDITION_KEYS)
    structure = Structure(content)
    text = structure.write({key: value for key, value in json.items() if key not in left_out})
    mentions = tuple(structure.mentions)[:MAX_RECIPE_MENTIONS]
    roles = structure.mentions
    inputs = tuple(thing for thing in mentions if roles[thing] != {_Role.RESULT})
    results = tuple(thing for thing in mentions if _Role.RESULT in roles[thing])
    if mentions and not any(map(_RESULT_KEY.search, json)) and not results:
        # Its result is in the mod's code, so only its id hints at what that is.
        results = _items_named_like(content, name)
        if results:
            text = f"Its id is {name}. {text}"
            mentions = tuple(dict.fromkeys(mentions + results))
    results = results or tuple(thing for thing in mentions if _Role.UNKNOWN in roles[thing])
    return RawRecipe(name, kind, _shorten(text, MAX_STRUCTURE_LENGTH), mentions, results, inputs)


def describe_components(content: Content, components: Mapping[str, Any]) -> str:
    """Return a few words on what sets a stack apart from the plain item, if anything does."""
    parts = []
    for key, value in components.items():
        if key in _NAME_COMPONENTS:
            if isinstance(value, str):  # Until 1.21.5 a name is JSON inside a string.
                with contextlib.suppress(ValueError):
                    value = parse_object(f'{{"name": {value}}}')["name"]
            parts.append(f'named "{content.names.component(value)}"')
        elif not _LOOKS.fullmatch(key):
            label = key.rpartition(":")[2].replace("_", " ")
            word = "without" if key.startswith("!") else "with"
            parts.append(f"{word} {label} {Structure(content).write(value)}")
    return _shorten(", ".join(parts), MAX_COMPONENTS_LENGTH)


def _role_under(keys: tuple[str, ...]) -> _Role:
    """Return what the keys that lead to an id suggest that it is."""
    if any(map(_RESULT_KEY.search, keys)):
        return _Role.RESULT
    return _Role.INPUT if any(map(_INPUT_KEY.search, keys)) else _Role.UNKNOWN


def _items_named_like(content: Content, recipe_id: str) -> tuple[str, ...]:
    """Return the item, if any, that a recipe's file is named after, as in `tank_large.json`."""
    file = re.split("[:/]", recipe_id)[-1]
    items = (f"{mod_of(recipe_id)}:{path}" for path in (file, file.rpartition("_")[0]))
    return tuple(filter(content.names.has, items))[:1]


def _shorten(text: str, most: int) -> str:
    """Return the text as one safe line, and say so if it had to be cut."""
    return plain_line(text, most) + (" ... (cut short)" if len(text) > most else "")
