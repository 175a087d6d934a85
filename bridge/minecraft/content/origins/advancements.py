"""Reads the advancements that are not hidden.

An advancement that comes after a hidden one is left out too.
"""

from collections.abc import Iterator, Mapping

from bridge.minecraft.content.origins.fields import label, translation_key, translations
from bridge.minecraft.content.origins.model import Advancement
from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.things import full_id


def read_advancements(content: Content) -> Iterator[Advancement]:
    """Yield each advancement that has a title. Nothing of a hidden one is kept."""
    entries = {entry.id: entry for entry in content.entries("advancement")}
    for entry in entries.values():
        with content.reading(entry.file):
            display = entry.json.get("display", {})
            line = list(_with_ancestors(entry, entries))
            # The game shows none of what comes after a hidden one, until that one is earned.
            if "title" not in display or any(map(_is_hidden, line)):
                continue
            parent = line[1].json.get("display", {}) if len(line) > 1 else {}
            yield Advancement(
                names=translations(content, display["title"]),
                description=label(content, display.get("description", "")),
                follows=label(content, parent.get("title", "")),
                key=translation_key(display["title"]),
                description_key=translation_key(display.get("description")),
            )


def _with_ancestors(entry: Entry | None, entries: Mapping[str, Entry]) -> Iterator[Entry]:
    """Yield an advancement, then its parent, and so on. A circle is followed only once."""
    seen = set()
    while entry and entry.id not in seen:
        seen.add(entry.id)
        yield entry
        entry = entries.get(full_id(entry.json.get("parent", "")))


def _is_hidden(entry: Entry) -> bool:
    """Return True for an advancement that players do not see until they have earned it."""
    return bool(entry.json.get("display", {}).get("hidden"))
