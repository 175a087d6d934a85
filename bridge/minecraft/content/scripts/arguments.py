"""Reads the ids, tags and patterns in the arguments of a script's calls."""

import re
import warnings
from collections.abc import Iterator

from bridge.minecraft.content.scripts.edits import Edits, Field, Has, Name
from bridge.minecraft.content.scripts.tracing.values import (
    HOLE,
    Array,
    Outside,
    Record,
    Regex,
    Value,
    leaves,
    text_of,
)
from bridge.minecraft.content.things import full_id

_REGEX = re.compile(r"/(.+)/([a-zA-Z]*)", re.DOTALL)
# An id may have a count before it and components after it: `2x minecraft:stick[damage=1]`.
_ID = re.compile(rf"(?:[\d{HOLE}]+x )?([#@]?[\w.:/{HOLE}-]+)\s*(?:[\[{{ ].*)?", re.DOTALL)
_BRACKET = re.compile(r"<(?:(?P<tag>tag):(?:\w+/)*\w+|\w+):(?P<id>[^<>]+)>")
# These turn an id into an item or an ingredient, as in `Item.of(id)`.
_WRAPPERS = re.compile(r"of|from|or|and|item|fluid|tag|getTagTargetItem")
# After one of these, a value no longer stands for the ids that it was made from.
_TRANSFORMS = re.compile(
    r"replace.*|split|sub.*|slice|concat|map|flatMap|reduce|negate|not|mod|tags"
)
_OUTPUT_KEY = re.compile(r"(?i)result|output|out$|product|secondar")
_KEY_WITH_NO_THING = re.compile(r"(?i)type$|conditions$|^(pattern|group|category|components)$")


def names_in(value: Value) -> list[Name]:
    """Return the ids, tags and patterns that an argument stands for."""
    return [name for leaf in leaves(value) for name in _names_of(leaf)]


def has(field: Field, value: Value) -> Has:
    """Return the filter for recipes whose field is what an argument stands for."""
    return Has(field, tuple(names_in(value)), _is_exact(value))


def name_of(text: str) -> Name:
    """Return the id, tag or pattern that a text stands for, or None if it could be anything."""
    if regex := _REGEX.fullmatch(text):
        return pattern_of(regex[1].replace(HOLE, ".*"), ignores_case="i" in regex[2])
    if bracket := _BRACKET.fullmatch(text):
        text = ("#" if bracket["tag"] else "") + bracket["id"]
    found = _ID.fullmatch(text)
    if not found or not found[1].strip(f"{HOLE}:/_#@"):
        return None
    name = found[1]
    if HOLE not in name:
        return name if name.startswith("@") else full_id(name)
    any_mod = "" if ":" in name or name.startswith("#") else "(?:.*:)?"
    return re.compile(f"^{any_mod}{'.*'.join(map(re.escape, re.split(f'{HOLE}+', name)))}$")


def pattern_of(source: str, *, ignores_case: bool = False) -> Name:
    """Return a script's regular expression, or None if Python would read it differently."""
    with warnings.catch_warnings(action="error"):
        try:
            return re.compile(source, re.IGNORECASE if ignores_case else 0)
        except (re.error, Warning, OverflowError, RecursionError):
            return None


def add_json_recipe(edits: Edits, recipe: Value) -> list[Name]:
    """Record the things in a recipe that is written as JSON, and return its outputs."""
    outputs: list[Name] = []
    for record in leaves(recipe):
        if not isinstance(record, Record) or not record.is_exact:
            edits.mentioned.append(None)
            outputs.append(None)
        if isinstance(record, Record):
            for key, value in record.fields.items():
                if is_output(key):
                    outputs += things_in(value)
                elif not _KEY_WITH_NO_THING.search(key):
                    edits.mentioned += filter(None, things_in(value))
    edits.made += outputs
    return outputs


def is_output(key: str) -> bool:
    """Return True if a key's or a method's name says that it holds a recipe's outputs."""
    return bool(_OUTPUT_KEY.search(key))


def things_in(value: Value) -> list[Name]:
    """Return the things that an ingredient or a result of any shape names."""
    return list(_things_in(value, set()))


def _things_in(value: Value, seen: set[Record]) -> Iterator[Name]:
    """Yield the things in a value. `seen` stops a record that holds itself."""
    for leaf in leaves(value):
        if not isinstance(leaf, Record):
            yield from _names_of(leaf) if _may_be_id(leaf) else ()
        elif leaf not in seen:
            seen.add(leaf)
            for key, inner in leaf.fields.items():
                if key.lower().endswith("tag"):
                    yield from (name_of("#" + text_of(one).lstrip("#")) for one in leaves(inner))
                elif key not in ("count", "amount", "chance") and not _KEY_WITH_NO_THING.search(
                    key
                ):
                    yield from _things_in(inner, seen)


def _may_be_id(value: Value) -> bool:
    """Return False for a number, and for text such as a row of a shaped recipe's pattern."""
    if isinstance(value, str):
        return ":" in value or HOLE in value or value.islower()
    return not isinstance(value, int | float)


def _names_of(value: Value) -> list[Name]:
    """Return what one value, which is not an array, stands for."""
    if isinstance(value, str | Regex):
        return [name_of(text_of(value))]
    if isinstance(value, Record):
        return things_in(value) or [None]
    if not isinstance(value, Outside):
        return [None]
    chain = value.chain()
    if any(_TRANSFORMS.fullmatch(link.name) for link in chain):
        return [None]
    root = chain[0].owner
    names = [name_of(root)] if isinstance(root, str) and root.startswith("<") else []
    for link in chain:
        if link.arguments and _WRAPPERS.fullmatch(link.name):
            wrapped = names_in(link.argument(0))
            names += map(_as_tag, wrapped) if "tag" in link.name.lower() else wrapped
    return names or [None]


def _as_tag(name: Name) -> Name:
    """Return the tag that has this id."""
    return "#" + name.lstrip("#") if isinstance(name, str) else None


def _is_exact(value: Value) -> bool:
    """Return True if an argument means all that its names cover, as `Item.of("stick")` does."""
    if isinstance(value, Array):
        return value.is_exact and all(map(_is_exact, value.items))
    if isinstance(value, Outside):
        return value.name == "of" and _is_exact(value.argument(0))
    return isinstance(value, str | Regex) and HOLE not in text_of(value)
