"""Reads the advancements that are not hidden."""

from collections.abc import Iterator

from bridge.minecraft.content.origins.fields import label, translations
from bridge.minecraft.content.origins.model import Advancement
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.things import full_id


def read_advancements(content: Content) -> Iterator[Advancement]:
    """Yield each advancement that has a title. Nothing of a hidden one is kept."""
    shown = {}
    for entry in content.entries("advancement"):
        display = entry.json.get("display")
        if isinstance(display, dict) and not display.get("hidden") and "title" in display:
            shown[entry.id] = entry
    for entry in shown.values():
        with content.reading(entry.file):
            display = entry.json["display"]
            parent = shown.get(full_id(entry.json.get("parent", "")))
            yield Advancement(
                names=translations(content, display["title"]),
                description=label(content, display.get("description", "")),
                follows=label(content, parent.json["display"]["title"]) if parent else "",
            )
