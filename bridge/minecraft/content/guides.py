"""Quests, guide books and warps, less what players are not meant to see yet."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bridge.minecraft import snbt
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.yaml_files import load_yaml

_HIDING = (
    "invisible", "always_invisible", "secret", "hide", "hide_until_deps_complete",
    "hide_until_deps_visible", "hide_quest_until_deps_complete", "hide_quest_until_deps_visible",
    "hide_details_until_startable", "hide_quest_details_until_startable",
    "hide_text_until_complete",
)  # fmt: skip
# Tasks and rewards other than items. A command or a location is not told.
_DEEDS = {
    "kill": ("value", "entity"), "xp": ("value", "xp"), "xp_levels": ("xp_levels",),
    "advancement": ("advancement",), "dimension": ("dimension",), "biome": ("biome",),
    "structure": ("structure",), "fluid": ("amount",), "forge_energy": ("value",),
}  # fmt: skip
_QUEST_MARKS = re.compile(r"(?<!\\)[&§](?:#[0-9a-fA-F]{6}|[0-9a-fk-orz])|\{[@a-z][^{}]*}|\\(?=&)")
_BOOK_BREAK = re.compile(r"\$\((?:br2?|li\d?|p)\)")
_BOOK_MARKS = re.compile(r"\$\([^()]*\)|/\$|§.")


class Page(NamedTuple):
    book: str
    title: str
    text: str


def parse_quest_file(text: str) -> dict[str, Any]:
    return dict(snbt.parse(text, needs_commas=False))


def quest_pages(
    chapter: dict[str, Any], words: Mapping[str, Any], name_of: Callable[[str], str]
) -> Iterator[Page]:
    def text(kind: str, owner: dict[str, Any], key: str, old_key: str) -> str:
        found = words.get(f"{kind}.{owner.get('id')}.{key}", owner.get(old_key))
        return "\n".join(filter(None, map(_quest_line, listed(found))))

    def items(entries: Any) -> list[str]:
        found = []
        for entry in listed(entries):
            stack = entry.get("item")
            item = stack.get("id") if isinstance(stack, dict) else stack
            if _is_hidden(entry) or entry.get("auto") == "invisible":
                continue
            if isinstance(item, str):
                count = entry.get("count", stack.get("count", 1) if isinstance(stack, dict) else 1)
                found.append(name_of(item) + (f" x{count}" if count != 1 else ""))
            elif (kind := entry.get("type")) in _DEEDS:
                details = [entry[key] for key in _DEEDS[kind] if key in entry]
                found.append(" ".join(plain_name(str(word)) for word in (kind, *details)))
        return found

    book = f"Quests: {text('chapter', chapter, 'title', 'title')}".removesuffix(": ")
    for quest in () if _is_hidden(chapter) else listed(chapter.get("quests")):
        tasks, rewards = items(quest.get("tasks")), items(quest.get("rewards"))
        title = text("quest", quest, "title", "title") or "".join(tasks[:1])
        lines = [
            text("quest", quest, "quest_subtitle", "subtitle"),
            text("quest", quest, "quest_desc", "description"),
            f"The quest needs: {', '.join(tasks)}." if tasks else "",
            f"Reward: {', '.join(rewards)}." if rewards else "",
        ]
        if any(lines) and not _is_hidden(quest):
            yield Page(book, title, "\n".join(filter(None, lines)))


def is_spoiler(part: Any) -> bool:
    """Of a Patchouli category, entry or page. A `flag` can turn one off."""
    return isinstance(part, dict) and any(map(part.get, ("secret", "advancement", "flag")))


def book_page(book: str, entry: dict[str, Any], words: Mapping[str, str]) -> Page:
    def plain(text: str) -> str:
        return _BOOK_MARKS.sub("", _BOOK_BREAK.sub("\n", words.get(text, text))).strip()

    pages = [page for page in listed(entry.get("pages")) if not is_spoiler(page)]
    texts = [page if isinstance(page, str) else page.get("text") for page in pages]
    text = "\n\n".join(plain(text) for text in texts if isinstance(text, str))
    return Page(plain(book), plain(entry["name"]), text)


def warps_are_public(folder: Path) -> bool:
    """With a permission for each, nothing on disk says who may know of which."""
    setting = load_yaml(folder.with_name("config.yml"), "replace")[1].get("per-warp-permission")
    return str(setting).lower() != "true"


def warp_name(text: str) -> str:
    """The rest of its file says where it is, and whose."""
    try:
        return plain_line(yaml.load(text, yaml.BaseLoader)["name"], 40)
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _is_hidden(part: dict[str, Any]) -> bool:
    return any(part.get(key) in (1, "true") for key in _HIDING)


def _quest_line(line: Any) -> str:
    text = str(line)
    if text.startswith(("[", '{"', '{ "')):
        with contextlib.suppress(ValueError):
            text = _component_text(parse_object(f'{{"extra": {text}}}'))
    return _QUEST_MARKS.sub("", text).strip()


def _component_text(part: Any) -> str:
    if isinstance(part, dict):
        return str(part.get("text", "")) + _component_text(part.get("extra", ""))
    return "".join(map(_component_text, part)) if isinstance(part, list) else str(part)
