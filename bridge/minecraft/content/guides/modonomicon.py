"""Reads Modonomicon's books, without what players must first unlock by playing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bridge.minecraft.content.guides import markup
from bridge.minecraft.content.guides.pages import LANGUAGES, Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import full_id, mod_of

_ITEM_ID = re.compile(r"[\w:./-]*")


def read_pages(content: Content, subjects: Subjects) -> Iterator[Page]:
    """Yield the entries of each book that a player can open by reading alone."""
    books = defaultdict[str, dict[str, Entry]](dict)
    for file in content.entries("modonomicon/books"):
        book_id, _slash, path = file.id.partition("/")
        if file.is_certain:
            books[book_id][path] = file
    for book_id, files in books.items():
        book = _Book(content, subjects, mod_of(book_id), files)
        for path, file in files.items():
            with content.reading(file.file):
                if "book" in files and path.startswith("entries/") and book.is_open(path):
                    yield from (book.page(file.json, language) for language in LANGUAGES)


class _Book:
    """One book, whose files are known by paths such as `entries/basics/fire`."""

    def __init__(
        self, content: Content, subjects: Subjects, mod: str, files: dict[str, Entry]
    ) -> None:
        self._names = content.names
        self._mods = content.layers.mods
        self._subjects = subjects
        self._mod = mod
        self._files = files
        self._is_open: dict[str, bool] = {}

    def is_open(self, path: str) -> bool:
        """Return True if an entry or a category needs no more than that other entries are read."""
        if path not in self._is_open:
            self._is_open[path] = False  # Entries that wait for each other never open.
            self._is_open[path] = path in self._files and self._opens(self._files[path].json)
        return self._is_open[path]

    def page(self, entry: dict[str, Any], language: str) -> Page:
        """Return the unlocked pages of an entry as one page, in a language."""
        parts = [part for part in listed(entry.get("pages")) if self._holds(part.get("condition"))]
        title = self._text(entry["name"], language)
        sections = (self._section(part, title, language) for part in parts)
        text = "\n\n".join(filter(None, sections))
        called = self._subjects.called(self._mod, self._text(entry["name"], ENGLISH))
        things = self._subjects.items([*called, *map(_shown_item, parts)])
        book = self._text(self._files["book"].json.get("name"), language)
        return Page(book or plain_name(self._mod), title, text, language, things, self._mod)

    def _opens(self, part: dict[str, Any]) -> bool:
        """Return True if a part's condition holds, and its category and its parents are open."""
        if "category" in part and not self.is_open(_path("categories", part["category"])):
            return False
        parents = [self.is_open(_path("entries", p["entry"])) for p in listed(part.get("parents"))]
        enough = any if part.get("show_when_any_parent_unlocked") else all
        return (not parents or enough(parents)) and self._holds(part.get("condition"))

    def _holds(self, condition: dict[str, Any] | None) -> bool:
        """Return True if reading meets a condition. An advancement, or one unknown, is a lock."""
        if not condition:
            return True
        match condition["type"].removeprefix("modonomicon:"):
            case "none" | "true":
                return True
            case "entry_read" | "entry_unlocked":
                return self.is_open(_path("entries", condition["entry_id"]))
            case "mod_loaded":
                return condition["mod_id"] in self._mods
            case "and":
                return all(map(self._holds, condition["children"]))
            case "or":
                return any(map(self._holds, condition["children"]))
        return False

    def _section(self, part: dict[str, Any], title: str, language: str) -> str:
        """Return the text of one of an entry's pages, under its title or its item's name."""
        heading = self._text(part.get("title") or part.get("name"), language)
        if not heading and (item := _shown_item(part)):
            heading = self._item_name(item, language)
        text = self._text(part.get("text"), language)
        return markup.section(heading or (title if "item" in part else ""), text)

    def _text(self, value: object, language: str) -> str:
        """Return a field as plain text. It is a language key, Markdown or a text component."""

        def link_text(text: str, target: str) -> str:
            if text:
                return "" if text == "#" else text  # `[#](ff0000)` sets the colour.
            kind, _slashes, name = target.partition("://")
            if kind == "item":
                return self._item_name(name, language)
            return self._linked_title(kind, name, language)

        if not isinstance(value, str):
            return markup.plain_text(self._names.component(value or "", language))
        text = self._names.text(value, language)
        if text is None:
            text = "" if markup.LANGUAGE_KEY.fullmatch(value) else value
        return markup.from_markdown(text, link_text)

    def _item_name(self, stack: str, language: str) -> str:
        """Return the name of an item, whose id may be followed by a count or components."""
        return markup.item_name(self._names, full_id(_ITEM_ID.findall(stack)[0]), language)

    def _linked_title(self, kind: str, target: str, language: str) -> str:
        """Return the title of the entry or the category that a link with no text leads to."""
        path = re.split("[#@]", target)[0]
        if ":" in path:  # It starts with the book's id.
            path = path.partition("/")[2]
        file = self._files.get(_path("entries" if kind == "entry" else "categories", path))
        title = self._names.text(str(file.json.get("name")), language) if file else None
        return title or plain_name(path.rpartition("/")[2])


def _path(folder: str, part_id: str) -> str:
    """Return the path in its book of an entry or a category, whose id may have a namespace."""
    return f"{folder}/{part_id.rpartition(':')[2]}"


def _shown_item(part: dict[str, Any]) -> str | None:
    """Return the id of the one item that a page shows, if it shows one."""
    item = part.get("item")
    if isinstance(item, dict):
        item = item.get("item", item.get("id"))
    return item if isinstance(item, str) and not item.startswith("#") else None
