"""Reads the quests that every player can see."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.quests import ftb_snbt
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.sources import Kind
from bridge.minecraft.content.summary import plain_name

_HIDING_KEYS = (
    "invisible", "always_invisible", "secret", "hide", "hide_until_deps_complete",
    "hide_until_deps_visible", "hide_quest_until_deps_complete", "hide_quest_until_deps_visible",
    "hide_details_until_startable", "hide_quest_details_until_startable",
    "hide_text_until_complete",
)  # fmt: skip
# The keys to show for each task or reward that is not an item. Commands and locations stay secret.
_DETAIL_KEYS = {
    "kill": ("value", "entity"), "xp": ("value", "xp"), "xp_levels": ("xp_levels",),
    "advancement": ("advancement",), "dimension": ("dimension",), "biome": ("biome",),
    "structure": ("structure",), "fluid": ("amount",), "forge_energy": ("value",),
}  # fmt: skip
_QUEST_MARKUP = re.compile(r"(?<!\\)[&§](?:#[0-9a-fA-F]{6}|[0-9a-fk-orz])|\{[@a-z][^{}]*}|\\(?=&)")


def read_quests(content: Content) -> Iterator[Page]:
    """Yield the pages of FTB Quests, in each language."""
    chapters = []
    languages = {"en_us": dict[str, object]()}
    for name, file in content.loose_files[Kind.QUESTS].items():
        with content.reading(file.name):
            found = ftb_snbt.parse(file.data.decode("utf-8-sig"))
            if name.startswith("chapters/"):
                chapters.append((file.name, found))
            else:
                language = name.split("/")[1].removesuffix(".snbt").lower()
                languages.setdefault(language, {}).update(found)
    for words in languages.values():
        for name, chapter in chapters:
            with content.reading(name):
                yield from quest_pages(chapter, languages["en_us"] | words, content.names.english)


def quest_pages(
    chapter: dict[str, Any], words: Mapping[str, Any], name_of: Callable[[str], str]
) -> Iterator[Page]:
    """Yield a page for each visible quest of a chapter, translated with `words`."""

    def text(kind: str, owner: dict[str, Any], key: str, old_key: str) -> str:
        """Return a field from the language file, or else from the quest file as in old versions."""
        found = words.get(f"{kind}.{owner.get('id')}.{key}", owner.get(old_key))
        lines = (_quest_line(line) for line in listed(found))
        return "\n".join(line for line in lines if line)

    book = f"Quests: {text('chapter', chapter, 'title', 'title')}".removesuffix(": ")
    if _is_hidden(chapter):
        return
    for quest in listed(chapter.get("quests")):
        tasks = _describe_entries(quest.get("tasks"), name_of)
        rewards = _describe_entries(quest.get("rewards"), name_of)
        title = text("quest", quest, "title", "title") or "".join(tasks[:1])
        lines = [
            text("quest", quest, "quest_subtitle", "subtitle"),
            text("quest", quest, "quest_desc", "description"),
            f"The quest needs: {', '.join(tasks)}." if tasks else "",
            f"Reward: {', '.join(rewards)}." if rewards else "",
        ]
        if any(lines) and not _is_hidden(quest):
            yield Page(book, title, "\n".join(line for line in lines if line))


def _describe_entries(entries: Any, name_of: Callable[[str], str]) -> list[str]:
    """Return a few words for each of a quest's visible tasks or rewards, such as `Apple x3`."""
    found = []
    for entry in listed(entries):
        stack = entry.get("item")
        item = stack.get("id") if isinstance(stack, dict) else stack
        if _is_hidden(entry) or entry.get("auto") == "invisible":
            continue
        kind = entry.get("type")
        if isinstance(item, str):
            stack_count = stack.get("count", 1) if isinstance(stack, dict) else 1
            count = entry.get("count", stack_count)
            found.append(name_of(item) + (f" x{count}" if count != 1 else ""))
        elif kind in _DETAIL_KEYS:
            details = [entry[key] for key in _DETAIL_KEYS[kind] if key in entry]
            found.append(" ".join(plain_name(str(word)) for word in (kind, *details)))
    return found


def _is_hidden(part: dict[str, Any]) -> bool:
    """Return True if a chapter, a quest, a task or a reward is hidden from players."""
    return any(part.get(key) in (1, "true") for key in _HIDING_KEYS)


def _quest_line(line: Any) -> str:
    """Return a line of a quest as plain text. It may be a JSON text component."""
    text = str(line)
    if text.startswith(("[", '{"', '{ "')):
        with contextlib.suppress(ValueError):
            text = _component_text(parse_object(f'{{"extra": {text}}}'))
    return _QUEST_MARKUP.sub("", text).strip()


def _component_text(part: Any) -> str:
    """Return the plain text of a JSON text component."""
    if isinstance(part, dict):
        return str(part.get("text", "")) + _component_text(part.get("extra", ""))
    return "".join(map(_component_text, part)) if isinstance(part, list) else str(part)
