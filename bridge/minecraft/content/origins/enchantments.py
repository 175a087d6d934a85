"""Reads enchantments: their levels, what they go on, and what they conflict with."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from bridge.common.i18n import N_
from bridge.minecraft.content.origins.fields import (
    english_names,
    label,
    members,
    some_of,
    translation_key,
    translations,
)
from bridge.minecraft.content.origins.model import Enchantment
from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.things import Registry, id_of, make_thing

_KINDS_NAMED = 16
# What it means to be in each of these tags, and not to be.
_TRAITS = {
    "#treasure": (N_("It is a treasure enchantment."), ""),
    "#curse": (N_("It is a curse."), ""),
    "#in_enchanting_table": (
        N_("An enchanting table can give it."),
        N_("An enchanting table does not give it."),
    ),
    "#tradeable": (N_("Librarians can sell it."), ""),
    "#on_random_loot": (N_("Randomly enchanted loot can have it."), ""),
}


def read_enchantments(content: Content) -> list[Enchantment]:
    """Return every enchantment. Two conflict if either one excludes the other."""
    found: dict[str, Enchantment] = {}
    conflicts = defaultdict[str, set[str]](set)
    for entry in content.entries("enchantment"):
        with content.reading(entry.file):
            thing = make_thing(entry.id, Registry.ENCHANTMENT)
            for other in members(content, entry.json.get("exclusive_set"), Registry.ENCHANTMENT):
                conflicts[thing].add(other)
                conflicts[other].add(thing)
            found[thing] = _enchantment(content, thing, entry)

    def rivals(thing: str) -> tuple[str, ...]:
        others = (conflicts[thing] & found.keys()) - {thing}
        return tuple(sorted(found[other].names[0] for other in others))

    return [replace(each, conflicts=rivals(thing)) for thing, each in found.items()]


def _enchantment(content: Content, thing: str, entry: Entry) -> Enchantment:
    """Return an enchantment, without its conflicts."""
    supported = entry.json["supported_items"]
    # NeoForge also accepts a rule here, such as `{"type": "neoforge:any"}`, which is not read.
    items = [] if isinstance(supported, dict) else members(content, supported, Registry.ITEM)
    key = f"enchantment.{id_of(thing).replace(':', '.')}.desc"
    traits = list(_traits(content, thing))
    if not entry.is_certain:
        traits.append(N_("A mod's setting may turn it off."))
    return Enchantment(
        thing=thing,
        names=translations(content, entry.json["description"]),
        description=label(content, content.names.text(key) or ""),
        max_level=int(entry.json["max_level"]),
        items=tuple(items),
        goes_on=_in_brief(english_names(content, items)),
        conflicts=(),
        traits=tuple(traits),
        key=translation_key(entry.json["description"]),
    )


def _traits(content: Content, thing: str) -> Iterator[str]:
    """Yield a sentence for each tag that says how an enchantment is got."""
    for tag, (if_inside, if_outside) in _TRAITS.items():
        tagged = members(content, tag, Registry.ENCHANTMENT)
        if tagged and (sentence := if_inside if thing in tagged else if_outside):
            yield sentence


def _in_brief(names: list[str]) -> str:
    """List items, with those whose names end in the same word as one: "Sword (6 kinds)"."""
    kinds = defaultdict[str, list[str]](list)
    for name in names:
        kinds[name.rpartition(" ")[2]].append(name)
    phrases = [
        f"{kind} ({len(alike)} kinds)" if len(alike) > 2 else ", ".join(alike)
        for kind, alike in kinds.items()
    ]
    return some_of(phrases, _KINDS_NAMED)
