"""Reads Patchouli's books, without what players are not meant to see yet."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from bridge.minecraft.content.guides import markup
from bridge.minecraft.content.guides.pages import LANGUAGES, Page
from bridge.minecraft.content.guides.subjects import Subjects
from bridge.minecraft.content.names import ENGLISH, Names
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name
from bridge.minecraft.content.things import mod_of

MOST_BOOK_MACROS = 200
"""Limit: The macros of a Patchouli book. Further macros are not expanded."""

_FILE = re.compile(r"(?:assets|data)/([^/]+)/patchouli_books/(.+)\.json")
_ENTRY = re.compile(r"(.+?)/(\w+)/entries/(.+)")
_COMMAND = re.compile(r"\$\(([^)$]*+)\)|/\$")
_LIST_ITEM = re.compile(r"li(?:st)?\d?")


def read_pages(content: Content, subjects: Subjects) -> Iterator[Page]:
    """Yield the entries of each book, without spoilers."""
    paths = ((_FILE.fullmatch(path), files[-1]) for path, files in content.layers.files.items())
    files = {f"{found[1]}:{found[2]}": file for found, file in paths if found}

    @functools.cache
    def parsed(key: str) -> dict[str, Any]:
        return parse_object(files[key].text) if key in files else {}

    def categories(book: str, entry: dict[str, object]) -> Iterator[dict[str, object]]:
        """Yield an entry's category, and each category above it."""
        name = entry.get("category")
        seen = set()
        while isinstance(name, str) and name not in seen:
            seen.add(name)
            category = parsed(f"{book}/{ENGLISH}/categories/{name.rpartition(':')[2]}")
            yield category
            name = category.get("parent")

    for key, file in files.items():
        found = _ENTRY.fullmatch(key)
        if not found or found[2] not in LANGUAGES:
            continue
        book_id, language, name = found.groups()
        with content.reading(file.name):
            entry = parsed(key)
            # A translation may be older than a lock on the original.
            original = parsed(f"{book_id}/{ENGLISH}/entries/{name}") or entry
            if any(map(_is_spoiler, [entry, original, *categories(book_id, entry)])):
                continue
            book = _Book(book_id, parsed(f"{book_id}/book"), content.names)
            things = book.subjects_of(original, subjects)
            has_keys = book.uses_language_files and language == ENGLISH
            for shown_in in LANGUAGES if has_keys else [language]:
                yield book.page(entry, shown_in)._replace(things=things)


class _Book:
    """Turns the entries of one book into pages."""

    def __init__(self, book_id: str, settings: dict[str, Any], names: Names) -> None:
        self._mod = mod_of(book_id)
        self._name = str(settings.get("name") or plain_name(book_id))
        self._macros = list(settings.get("macros", {}).items())[:MOST_BOOK_MACROS]
        self._names = names
        self.uses_language_files = bool(settings.get("i18n"))

    def page(self, entry: dict[str, Any], language: str) -> Page:
        """Return an entry as plain text, in a language."""
        sections = []
        for part in _open_parts(entry):
            heading = self._plain(part.get("title") or part.get("heading"), language)
            sections.append(markup.section(heading, self._plain(part.get("text"), language)))
        text = "\n\n".join(filter(None, sections))
        book = self._plain(self._name, language) or plain_name(self._mod)
        return Page(book, self._plain(entry["name"], language), text, language, mod=self._mod)

    def subjects_of(self, entry: dict[str, Any], subjects: Subjects) -> tuple[str, ...]:
        """Return the items that an entry is named after, shows, or shows a recipe for."""
        ids = [*subjects.called(self._mod, self._plain(entry["name"], ENGLISH))]
        ids += entry.get("extra_recipe_mappings", ())
        for part in _open_parts(entry):
            ids += listed(part.get("item"))
            for key in ("recipe", "recipe2", "recipes"):
                # A recipe is nearly always named after its result, perhaps in a folder.
                ids += (re.sub(":.*/", ":", str(recipe)) for recipe in listed(part.get(key)))
        return subjects.items(ids)

    def _plain(self, value: object, language: str) -> str:
        """Return a field as plain text. It is text with commands, a language key or a component."""
        if not isinstance(value, str):
            value = self._names.component(value or "", language)
        text = self._names.text(value, language)
        if text is None:
            text = (
                "" if self.uses_language_files and markup.LANGUAGE_KEY.fullmatch(value) else value
            )
        for macro, replacement in self._macros:
            text = _expand(text, macro, replacement)
        return markup.plain_text(_COMMAND.sub(lambda found: self._words(found, language), text))

    def _words(self, found: re.Match[str], language: str) -> str:
        """Return what a command such as `$(br)` stands for. Most only set a style."""
        command = found[1] or ""
        if command in ("br2", "2br", "p"):
            return "\n\n"
        if command.startswith("k:"):
            return markup.key_binding(self._names, command.removeprefix("k:"), language)
        if _LIST_ITEM.fullmatch(command):
            return "\n- "
        return {"br": "\n", "playername": markup.PLAYER_NAME}.get(command, "")


def _expand(text: str, macro: str, replacement: str) -> str:
    """Replace one of a book's own macros, unless that would make the text too long."""
    length = len(text) + text.count(macro) * len(replacement)
    return text.replace(macro, replacement) if length <= markup.MAX_GUIDE_PAGE_LENGTH else text


def _open_parts(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the pages of an entry that are not spoilers. A page may be only a string."""
    parts = [{"text": p} if isinstance(p, str) else p for p in listed(entry.get("pages"))]
    return [part for part in parts if not _is_spoiler(part)]


def _is_spoiler(part: dict[str, Any]) -> bool:
    """Return True if a category, an entry or a page is secret, locked, or has a `flag`.

    A `flag` can turn the part off.
    """
    return any(map(part.get, ("secret", "advancement", "flag")))
