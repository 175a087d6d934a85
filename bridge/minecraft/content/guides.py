"""Reads quests, guide books and warps, without what players are not meant to see yet."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.yaml_files import load_yaml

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
_BOOK_BREAK = re.compile(r"\$\((?:br2?|li\d?|p)\)")
_BOOK_MARKUP = re.compile(r"\$\([^()]*\)|/\$|§.")


class Page(NamedTuple):
    """One quest or one entry of a guide book, as plain text."""

    book: str
    title: str
    text: str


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


def is_spoiler(part: Any) -> bool:
    """Return True if a Patchouli category, entry or page is secret, locked, or has a `flag`.

    A `flag` can turn the part off.
    """
    return isinstance(part, dict) and any(map(part.get, ("secret", "advancement", "flag")))


def book_page(book: str, entry: dict[str, Any], words: Mapping[str, str]) -> Page:
    """Return a Patchouli entry as plain text, translated with `words`, without spoilers."""

    def plain(text: str) -> str:
        return _BOOK_MARKUP.sub("", _BOOK_BREAK.sub("\n", words.get(text, text))).strip()

    pages = [page for page in listed(entry.get("pages")) if not is_spoiler(page)]
    texts = [page if isinstance(page, str) else page.get("text") for page in pages]
    text = "\n\n".join(plain(text) for text in texts if isinstance(text, str))
    return Page(plain(book), plain(entry["name"]), text)


def warps_are_public(folder: Path) -> bool:
    """Return True unless EssentialsX asks for a permission for each warp.

    In that case, nothing on disk says who may know of which warp.
    """
    setting = load_yaml(folder.with_name("config.yml"), "replace")[1].get("per-warp-permission")
    return str(setting).lower() != "true"


def warp_name(text: str) -> str:
    """Return only the name from a warp's file. The rest says where it is, and whose."""
    try:
        return plain_line(yaml.load(text, yaml.BaseLoader)["name"], 40)
    except yaml.YAMLError as error:
        raise ValueError(error) from None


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
