"""Item tags, merged across packs."""

from collections.abc import Callable
from typing import Any

from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.recipes import full_id

MAX_TAG_MEMBERS = 5000


class Tags:
    """Each is named with its `#`."""

    def __init__(self, may_exist: Callable[[str], bool]) -> None:
        self._may_exist = may_exist
        self.entries: dict[str, list[str]] = {}
        self._removed: dict[str, list[str]] = {}
        self._members: dict[str, list[str]] = {}

    def add(self, tag: str, file: dict[str, Any]) -> None:
        values, removed = _ids(file.get("values")), _ids(file.get("remove"))
        if file.get("replace") is True:
            self.entries[tag], self._removed[tag] = [], []
        self.entries.setdefault(tag, []).extend(values)
        self._removed[tag] = [*(t for t in self._removed.get(tag, []) if t not in values), *removed]

    def members(self, thing: str) -> list[str]:
        """Return its items. A tag that no pack defines stands for itself."""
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
    return [full_id((e["id"] if isinstance(e, dict) else e)[:200]) for e in listed(entries)]
