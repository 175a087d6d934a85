"""Reads a recipe of any type, the game's or a mod's, as far as its JSON allows."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from bridge.common.i18n import N_
from bridge.minecraft.content.packs import listed

MAX_RECIPE_SLOTS = 100

_ID = re.compile(r"#?(?:[a-z0-9_.-]{1,64}:)?[a-z0-9_./-]{1,128}")
_OUTPUT = re.compile(r"(?i)result|output|product|secondar")
_PLAIN = re.compile(r"(?i)(item_?)?(ingredient|input|result|output)s?(_?items?)?")
_NO_THING = re.compile(
    r"(?i)type$|conditions|^(group|category|pattern|key|components|nbt)$|sound|particle|render"
    r"|model|texture|tab$|transitional"
)
_EXCLUDED = re.compile(r"(?i)subtract|exclu|except|blacklist|without")
# Under these a list means "any one of". Under the others it has one entry for each slot.
_ONE_SLOT = ("ingredient", "template", "base", "addition", "tool", "container", "input", "material")
_NAMING = ("item", "id", "items", "children", "ingredient", "ingredients", "base", "fluid")


class Slot(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    any_of: tuple[str, ...]
    """Ids, `#tags`, and `?words` for what only a mod's code can tell."""
    but_not: tuple[str, ...] = ()
    needs_all: bool = False
    """The thing must be each of `any_of` at once."""
    count: float = 1
    chance: float = 1
    role: str = ""
    letter: str = ""


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    type: str
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    pattern: tuple[str, ...] = ()
    is_certain: bool = True
    """False if a condition that we cannot judge may have turned it off."""


def full_id(name: str) -> str:
    mark = "#" * name.startswith("#")
    return name if ":" in name else f"{mark}minecraft:{name.removeprefix('#')}"


def read_recipe(file: dict[str, Any]) -> Recipe | None:
    """Return None for one that names nothing, as the game's special recipes do."""
    if isinstance(inner := file.get("recipe"), dict) and "type" in inner:
        return read_recipe(inner)
    pattern = tuple(row[:16] for row in listed(file.get("pattern"))[:16] if "key" in file)
    inputs = [
        replace(_or_unknown(_slot(file["key"][letter])), count=count, letter=letter)
        for letter, count in Counter("".join(pattern).replace(" ", "")).items()
    ]
    outputs: list[Slot] = []
    for key, value in file.items():
        if not (_NO_THING.search(key) or _EXCLUDED.search(key)):
            (outputs if _OUTPUT.search(key) else inputs).extend(_slots(key, value))
    counts: dict[Slot, float] = {}
    for slot in inputs[:MAX_RECIPE_SLOTS]:
        one = replace(slot, count=1)
        counts[one] = counts.get(one, 0) + slot.count
    merged = tuple(replace(slot, count=count) for slot, count in counts.items())
    if not (merged and outputs):
        return None
    return Recipe(full_id(file["type"][:128]), merged, (*outputs[:MAX_RECIPE_SLOTS],), pattern)


def _slots(key: str, value: Any) -> Iterator[Slot]:
    is_plain = bool(_PLAIN.fullmatch(key))
    for entry in [value] if key in _ONE_SLOT else listed(value):
        if isinstance(entry, dict) and "type" in entry and "results" in entry:  # A step.
            step = entry["type"].rpartition(":")[2]
            yield from (replace(s, role=step) for s in _slots("inputs", entry["ingredients"][1:]))
        elif (slot := _slot(entry, is_named=is_plain or key in _ONE_SLOT)).any_of:
            yield slot if is_plain else replace(slot, role=key[:32])
        elif key == "ingredients" and entry:
            yield _or_unknown(slot)


def _slot(node: Any, *, is_named: bool = True) -> Slot:
    """Where `is_named`, a word with no namespace is one of the game's ids."""
    if isinstance(node, str):
        is_id = _ID.fullmatch(node) and (is_named or ":" in node)
        return Slot((full_id(node),) if is_id else ())
    if isinstance(node, list):
        return _either([_slot(one, is_named=is_named) for one in node])
    if not isinstance(node, dict):
        return Slot(())
    parts, excluded = [], list[str]()
    for key, value in node.items():
        if _EXCLUDED.search(key):
            excluded += _slot(value).any_of
        elif key.lower().endswith("tag") and isinstance(value, str):
            parts.append(_slot("#" + value.removeprefix("#")))
        elif key == "action" and isinstance(value, str):
            parts.append(Slot((f"?tool for {value[:40].replace('_', ' ')}",)))
        elif not _NO_THING.search(key):
            parts.append(_slot(value, is_named=key in _NAMING))
    slot, kinds = _either(parts), [str(node[key]) for key in node if key.endswith("type")]
    count, chance = node.get("count", node.get("amount")), node.get("chance")
    return replace(
        slot,
        but_not=(*slot.but_not, *excluded),
        needs_all=slot.needs_all or any(k.endswith((":intersection", ":all")) for k in kinds),
        count=float(count) if isinstance(count, int | float) and 0 < count < 1e9 else slot.count,
        chance=float(chance) if isinstance(chance, int | float) else slot.chance,
        role="fluid, in mB" if "fluid" in " ".join([*node, *kinds]).lower() else slot.role,
    )


def _or_unknown(slot: Slot) -> Slot:
    return slot if slot.any_of else Slot(("?" + N_("item that a mod decides"),))


def _either(slots: list[Slot]) -> Slot:
    slots = [slot for slot in slots if slot.any_of]
    if len(slots) == 1:
        return slots[0]
    any_of = tuple(dict.fromkeys(thing for slot in slots for thing in slot.any_of))
    return Slot(any_of, tuple(t for slot in slots for t in slot.but_not if t not in any_of))
