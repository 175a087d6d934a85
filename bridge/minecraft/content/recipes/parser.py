"""Reads a recipe of any type, the game's or a mod's, as far as its JSON allows."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from bridge.common.i18n import N_
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.recipes.model import Recipe, Slot
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import full_id

MAX_RECIPE_SLOTS = 100

_ID = re.compile(r"#?(?:[a-z0-9_.-]{1,64}:)?[a-z0-9_./-]{1,128}")
_OUTPUT = re.compile(r"(?i)result|output|product|secondar")
_PLAIN = re.compile(r"(?i)(item_?)?(ingredient|input|result|output)s?(_?items?)?")
_IGNORED_KEY = re.compile(
    r"(?i)type$|conditions|^(group|category|pattern|key|components|nbt)$|sound|particle|render"
    r"|model|texture|tab$|transitional"
)
_EXCLUDED = re.compile(r"(?i)subtract|exclu|except|blacklist|without")
# Under these a list means "any one of". Under the others it has one entry for each slot.
_ONE_SLOT = ("ingredient", "template", "base", "addition", "tool", "container", "input", "material")
_ID_KEYS = ("item", "id", "items", "children", "ingredient", "ingredients", "base", "fluid")


def read_recipe(name: str, file: dict[str, Any]) -> Recipe | None:
    """Parse a recipe's JSON, or return None if it names no inputs or no outputs.

    The game's special recipes name none.
    """
    inner = file.get("recipe")
    if isinstance(inner, dict) and "type" in inner:
        return read_recipe(name, inner)
    rows = listed(file.get("pattern")) if "key" in file else []
    pattern = tuple(row[:16] for row in rows[:16])
    inputs = [
        replace(_or_unknown(_read_slot(file["key"][letter])), count=count, letter=letter)
        for letter, count in Counter("".join(pattern).replace(" ", "")).items()
    ]
    outputs: list[Slot] = []
    for key, value in file.items():
        if not (_IGNORED_KEY.search(key) or _EXCLUDED.search(key)):
            side = outputs if _OUTPUT.search(key) else inputs
            side.extend(_read_slots(key, value))
    counts: dict[Slot, float] = {}
    for slot in inputs[:MAX_RECIPE_SLOTS]:
        one = replace(slot, count=1)
        counts[one] = counts.get(one, 0) + slot.count
    merged = tuple(replace(slot, count=count) for slot, count in counts.items())
    if not (merged and outputs):
        return None
    kind = full_id(file["type"][:128])
    return Recipe(name, kind, plain_name(kind), merged, (*outputs[:MAX_RECIPE_SLOTS],), pattern)


def _read_slots(key: str, value: Any) -> Iterator[Slot]:
    """Yield the slots under one top-level key of a recipe."""
    is_plain = bool(_PLAIN.fullmatch(key))
    entries = [value] if key in _ONE_SLOT else listed(value)
    for entry in entries:
        if isinstance(entry, dict) and "type" in entry and "results" in entry:
            # The entry is one step of a recipe that has several.
            step = entry["type"].rpartition(":")[2]
            for slot in _read_slots("inputs", entry["ingredients"][1:]):
                yield replace(slot, note=step)
            continue
        slot = _read_slot(entry, is_id_expected=is_plain or key in _ONE_SLOT)
        if slot.any_of:
            yield slot if is_plain else replace(slot, note=key[:32])
        elif key == "ingredients" and entry:
            yield _or_unknown(slot)


def _read_slot(node: Any, *, is_id_expected: bool = True) -> Slot:
    """Parse an ingredient or a result of any shape. If it names nothing, the slot is empty.

    With `is_id_expected`, a word with no namespace counts as one of the game's ids.
    """
    if isinstance(node, str):
        is_id = _ID.fullmatch(node) and (is_id_expected or ":" in node)
        return Slot((full_id(node),) if is_id else ())
    if isinstance(node, list):
        return _merge_alternatives([_read_slot(one, is_id_expected=is_id_expected) for one in node])
    if not isinstance(node, dict):
        return Slot(())
    parts = []
    excluded: list[str] = []
    for key, value in node.items():
        if _EXCLUDED.search(key):
            excluded += _read_slot(value).any_of
        elif key.lower().endswith("tag") and isinstance(value, str):
            parts.append(_read_slot("#" + value.removeprefix("#")))
        elif key == "action" and isinstance(value, str):
            parts.append(Slot((f"?tool for {value[:40].replace('_', ' ')}",)))
        elif not _IGNORED_KEY.search(key):
            parts.append(_read_slot(value, is_id_expected=key in _ID_KEYS))
    slot = _merge_alternatives(parts)
    kinds = [str(node[key]) for key in node if key.endswith("type")]
    count = node.get("count", node.get("amount"))
    chance = node.get("chance")
    return replace(
        slot,
        but_not=(*slot.but_not, *excluded),
        needs_all=slot.needs_all or any(k.endswith((":intersection", ":all")) for k in kinds),
        count=float(count) if isinstance(count, int | float) and 0 < count < 1e9 else slot.count,
        chance=float(chance) if isinstance(chance, int | float) else slot.chance,
        note="fluid, in mB" if "fluid" in " ".join([*node, *kinds]).lower() else slot.note,
    )


def _or_unknown(slot: Slot) -> Slot:
    """Return the slot, or a placeholder if it names nothing."""
    return slot if slot.any_of else Slot(("?" + N_("item that a mod decides"),))


def _merge_alternatives(slots: list[Slot]) -> Slot:
    """Return one slot that takes whatever any of these takes."""
    slots = [slot for slot in slots if slot.any_of]
    if len(slots) == 1:
        return slots[0]
    any_of = tuple(dict.fromkeys(thing for slot in slots for thing in slot.any_of))
    excluded = (thing for slot in slots for thing in slot.but_not)
    return Slot(any_of, tuple(thing for thing in excluded if thing not in any_of))
