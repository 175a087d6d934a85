"""Tags, merged across packs."""

import re
from collections.abc import Callable
from typing import Any

from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.things import (
    Registry,
    is_tag,
    is_valid_id,
    make_thing,
    mod_of,
    registry_of,
)

MAX_TAG_MEMBERS = 5000
"""Limit: The items in one tag. Further items are left out."""

# The folder under `tags/` that holds each registry's tags.
_FOLDERS = {
    "item": Registry.ITEM,
    "block": Registry.BLOCK,
    "fluid": Registry.FLUID,
    "mekanism/chemical": Registry.CHEMICAL,
    "entity_type": Registry.ENTITY,
    "worldgen/biome": Registry.BIOME,
    "enchantment": Registry.ENCHANTMENT,
}
# The game and every loader have these tags.
_SURE_TAGS = {"minecraft": "#minecraft:planks", "c": "#c:ingots/iron"}
_TAG_FILE = re.compile(rf"data/([^/]+)/tags/({'|'.join(_FOLDERS)})/(.+)\.json")


class Tags:
    """Every tag of every registry, each written as a thing."""

    def __init__(self, may_exist: Callable[[str], bool]) -> None:
        self._may_exist = may_exist
        self.entries: dict[str, list[str]] = {}
        self._removed: dict[str, list[str]] = {}
        self._members: dict[str, list[str]] = {}

    def add(self, tag: str, file: dict[str, Any]) -> None:
        """Merge one pack's file for a tag, with its `replace` and `remove`."""
        values = _things(file.get("values"), registry_of(tag))
        removed = _things(file.get("remove"), registry_of(tag))
        if file.get("replace") is True:
            self.entries[tag], self._removed[tag] = [], []
        self.entries.setdefault(tag, []).extend(values)
        still_removed = [entry for entry in self._removed.get(tag, []) if entry not in values]
        self._removed[tag] = still_removed + removed
        self._members.clear()

    def may_be_missing(self, tag: str) -> bool:
        """Return True for a tag of the game or the loader, if we have not found that one's jar."""
        return mod_of(tag) in _SURE_TAGS and _SURE_TAGS[mod_of(tag)] not in self.entries

    def members(self, thing: str) -> list[str]:
        """Return the things in a tag, nested tags included.

        A thing that may exist stands for itself, and so does a tag whose jar was not found.
        """
        if thing not in self.entries:
            may_exist = self.may_be_missing if is_tag(thing) else self._may_exist
            return [thing] if may_exist(thing) else []
        if thing not in self._members:
            self._members[thing] = []  # So that a tag which holds itself comes to an end.
            removed = {item for entry in self._removed[thing] for item in self.members(entry)}
            items = (item for entry in self.entries[thing] for item in self.members(entry))
            self._members[thing] = [item for item in dict.fromkeys(items) if item not in removed]
            del self._members[thing][MAX_TAG_MEMBERS:]
        return self._members[thing]


def tag_at(path: str) -> str | None:
    """Return the tag that a pack's file defines, or None if the file is not a tag's."""
    found = _TAG_FILE.fullmatch(path)
    return make_thing(f"#{found[1]}:{found[3]}", _FOLDERS[found[2]]) if found else None


def _things(entries: Any, registry: Registry) -> list[str]:
    """Return the things in a tag file's entries, each of which is text or has an `id`.

    Raises ValueError for a malformed id, since the game then skips the whole file.
    """
    ids = [entry["id"] if isinstance(entry, dict) else entry for entry in listed(entries)]
    if not all(map(is_valid_id, ids)):
        raise ValueError("an entry is not an id")
    if registry is Registry.FLUID:  # To a player, a flowing fluid is the same as its still form.
        ids = [name for name in ids if "flowing" not in name]
    return [make_thing(name, registry) for name in ids]
