"""Applies scripts' changes to the tags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.scripts.edits import Name, TagEdit
from bridge.minecraft.content.things import Registry, id_of, is_tag, is_valid_id, registry_of


def apply_tag_edits(content: Content, edits: Sequence[TagEdit]) -> dict[str, list[str]]:
    """Change the tags as the scripts do, and return what may or may not be in each.

    Those entries are left out of their tags.
    """
    tags = content.tags
    items = list(content.names.named(Registry.ITEM))
    in_doubt: dict[str, list[str]] = defaultdict(list)
    in_no_tag: set[str] = set()
    for edit in edits:
        candidates = items if registry_of(edit.tag) is Registry.ITEM else []
        added = _listed(edit.added, candidates)
        removed = _listed(edit.removed, candidates)
        if not edit.tag:
            in_no_tag.update(removed)
        elif edit.tag in edit.removed:
            if not edit.is_sure:
                in_doubt[edit.tag] += tags.members(edit.tag)
            tags.add(edit.tag, {"replace": True})
        elif edit.is_sure and added:
            tags.add(edit.tag, {"values": added})
        else:
            if not edit.is_sure:
                in_doubt[edit.tag] += added + removed
            if edit.tag in tags.entries:
                tags.add(edit.tag, {"remove": removed})
    for tag, entries in tags.entries.items():
        if removed := [entry for entry in entries if entry in in_no_tag]:
            tags.add(tag, {"remove": removed})
    return in_doubt


def _listed(names: Iterable[Name], items: list[str]) -> list[str]:
    """Return the ids and tags that names stand for, as a tag's file would list them."""
    listed: list[str] = []
    for name in names:
        if isinstance(name, re.Pattern):
            listed += filter(name.search, items)
        elif name and name.startswith("@"):
            listed += [item for item in items if item.startswith(f"{name[1:]}:")]
        elif name:
            listed.append(f"#{id_of(name)}" if is_tag(name) else name)
    return list(filter(is_valid_id, listed))
