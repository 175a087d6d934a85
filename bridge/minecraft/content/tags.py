"""Item tags, merged across packs."""

from collections.abc import Callable
from typing import Any

from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.recipes import full_id

MAX_TAG_MEMBERS = 5000


class Tags:
    """Every item tag, by its name with the `#`."""

    def __init__(self, may_exist: Callable[[str], bool]) -> None:
        self._may_exist = may_exist
        self.entries: dict[str, list[str]] = {}
        self._removed: dict[str, list[str]] = {}
        self._members: dict[str, list[str]] = {}

    def add(self, tag: str, file: dict[str, Any]) -> None:
        """Merge one pack's file for a tag, with its `replace` and `remove`."""
        values = _ids(file.get("values"))
        removed = _ids(file.get("remove"))
        if file.get("replace") is True:
            self.entries[tag], self._removed[tag] = [], []
        self.entries.setdefault(tag, []).extend(values)
        still_removed = [entry for entry in self._removed.get(tag, []) if entry not in values]
        self._removed[tag] = still_removed + removed

    def members(self, thing: str) -> list[str]:
        """Return the items in a tag, nested tags included.

        An item that may exist stands for itself, and so does a tag that no pack defines.
        """
        if thing not in self.entries:
            return [thing] if thing.startswith("#") or self._may_exist(thing) else []
        if thing not in self._members:
            self._members[thing] = []  # So that a tag which holds itself comes to an end.
            removed = {item for entry in self._removed[thing] for item in self.members(entry)}
            items = (item for entry in self.entries[thing] for item in self.members(entry))
            self._members[thing] = [item for item in dict.fromkeys(items) if item not in removed]
            del self._members[thing][MAX_TAG_MEMBERS:]
        return self._members[thing]


def _ids(entries: Any) -> list[str]:
    """Return the full ids of a tag file's entries, each of which is text or has an `id`."""
    ids = (entry["id"] if isinstance(entry, dict) else entry for entry in listed(entries))
    return [full_id(name[:200]) for name in ids]
