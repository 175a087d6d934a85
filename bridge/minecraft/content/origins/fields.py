"""Reads the fields and writes the phrases that several of this package's readers need."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_line
from bridge.minecraft.content.things import Registry, full_id, is_tag, is_valid_id, make_thing

MAX_LABEL_LENGTH = 300
"""Limit: The name or description of an advancement or an enchantment. Longer text is cut."""

Json = dict[str, Any]


def short_id(name: str) -> str:
    """Return an id without the game's own namespace, which a file may write or leave out."""
    return name.removeprefix("minecraft:")


def valid_id(name: str) -> str:
    """Return an id with its namespace, or raise ValueError if the game would reject it."""
    if is_tag(name) or not is_valid_id(name):
        raise ValueError(name)
    return full_id(name)


def kind_of(json: Json, old_key: str = "type") -> str:
    """Return the type of a condition, a function or the like. From 26.3 all use the key `type`."""
    return short_id(json.get("type") or json[old_key])


def is_neoforge(content: Content) -> bool:
    """Return True if the server reads NeoForge's data, which a jar for any loader may hold."""
    return "neoforge" in content.conditions.mods


def is_ore(thing: str) -> bool:
    """Return True if one word of a block's or an item's id is "ore"."""
    return "ore" in re.split("[:_]", thing)


def members(content: Content, ids: Any, registry: Registry) -> list[str]:
    """Return the things in a field that holds an id, a tag or a list, without unknown tags."""
    things = (make_thing(name, registry) for name in listed(ids))
    found = (member for thing in things for member in content.tags.members(thing))
    return [thing for thing in dict.fromkeys(found) if not is_tag(thing)]


def label(content: Content, component: Any) -> str:
    """Return a text component as one line of English."""
    return plain_line(content.names.component(component), MAX_LABEL_LENGTH)


def translations(content: Content, component: Any) -> tuple[str, ...]:
    """Return each different translation of a text component, English first."""
    texts = (content.names.component(component, language) for language in content.names.words)
    lines = (plain_line(text, MAX_LABEL_LENGTH) for text in dict.fromkeys(texts))
    return tuple(dict.fromkeys([label(content, component), *lines]))


def translation_key(component: Any) -> str:
    """Return the key that is all the text of a component, or an empty string."""
    is_only_a_key = isinstance(component, dict) and not component.keys() & {"with", "extra", "text"}
    return str(component.get("translate", "")) if is_only_a_key else ""


def english_names(content: Content, things: Iterable[str]) -> list[str]:
    """Return the different English names of some things."""
    return list(dict.fromkeys(map(content.names.english, things)))


def some_of(names: Sequence[str], most: int, joiner: str = ", ") -> str:
    """Join the first names, and count the rest."""
    rest = len(names) - most
    return joiner.join(names[:most]) + (f" ({rest} more not listed)" if rest > 0 else "")
