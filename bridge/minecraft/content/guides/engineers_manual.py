"""Reads the manual of Immersive Engineering, to which its add-ons add entries."""

import re
from collections.abc import Iterator
from typing import Any

from bridge.minecraft.content.guides import markup
from bridge.minecraft.content.guides.pages import LANGUAGES, TITLE_LENGTH, Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.names import ENGLISH, Names
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name

_PATH = re.compile(rf"assets/([^/]+)/manual/({'|'.join(LANGUAGES)})/(.+)\.txt")
_TAG = re.compile(r"<((?:&|br|np|link;|config;|dim;|keybind;)[^<>]*+)>")


def read_pages(content: Content, subjects: Subjects) -> Iterator[Page]:
    """Yield the manual's entries, except those that an advancement unlocks."""
    files = content.layers.files
    for path in files:
        found = _PATH.fullmatch(path)
        if not found:
            continue
        mod, language, entry = found.groups()
        # Each entry has a JSON file for its pictures and recipes. Without it, it is not shown.
        layouts = files.get(f"assets/{mod}/manual/{entry}.json")
        if not layouts:
            continue
        with content.reading(files[path][-1].name):
            layout = parse_object(layouts[-1].text)
            if layout.get("require_advancement"):
                continue
            title, _subtitle, *lines = files[path][-1].text.splitlines()
            english = files.get(f"assets/{mod}/manual/{ENGLISH}/{entry}.txt", files[path])
            called = subjects.called(mod, english[-1].text.partition("\n")[0])
            things = subjects.items([*called, *_shown_items(layout, mod)])
            text = _plain("\n".join(lines), title, content.names, language)
            book = subjects.mod_name(mod)
            yield Page(book, markup.plain_text(title), text, language, things, mod)


def _shown_items(layout: dict[str, Any], mod: str) -> Iterator[object]:
    """Yield what may be the ids of the items that an entry shows, or shows a recipe for."""
    for element in (one for value in layout.values() for one in listed(value)):
        if not isinstance(element, dict):
            continue
        for stack in listed(element.get("items") or element.get("item")):
            yield stack.get("item", stack.get("id")) if isinstance(stack, dict) else stack
        for recipe in listed(element.get("recipes") or element.get("recipe")):
            if isinstance(recipe, str):
                yield f"{mod}:{recipe.rpartition('/')[2]}"


def _plain(text: str, title: str, names: Names, language: str) -> str:
    """Return an entry's text without its tags."""

    def words(tag: re.Match[str]) -> str:
        match tag[1].split(";"):
            case ["link", _target, label, *_anchor]:
                return label
            case ["config", "b", _setting, if_on, *if_off]:
                otherwise = "".join(if_off[:1]) or "nothing"
                return f"[depending on the server's config, either: {if_on}; or: {otherwise}]"
            case ["config", *_setting]:
                return markup.CONFIG_VALUE
            case ["dim", dimension]:
                return plain_name(dimension)
            case ["keybind", key]:
                return markup.key_binding(names, key, language)
        # An anchor starts the part on one item or recipe, which has no heading of its own.
        return f"\n\n# {title[:TITLE_LENGTH]}\n\n" if tag[1].startswith("&") else "\n\n"

    text = text[: markup.MAX_GUIDE_PAGE_LENGTH].replace("\\\n", "")  # That joins two lines.
    return markup.plain_text(_TAG.sub(words, text))
