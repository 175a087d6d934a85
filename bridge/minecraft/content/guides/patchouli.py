"""Reads Patchouli's books, without what players are not meant to see yet."""

import functools
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any

from bridge.minecraft.content.guides.pages import Page
from bridge.minecraft.content.packs import listed, parse_object
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_name

_BOOK = re.compile(r"(?:assets|data)/([^/]+)/patchouli_books/(.+)\.json")
_BOOK_ENTRY = re.compile(r"(.+?)/(\w+)/entries/.+")
_BOOK_BREAK = re.compile(r"\$\((?:br2?|li\d?|p)\)")
_BOOK_MARKUP = re.compile(r"\$\([^()]*\)|/\$|§.")


def read_books(content: Content) -> Iterator[Page]:
    """Yield the pages of Patchouli's books in each language, without spoilers."""
    paths = ((_BOOK.fullmatch(path), files[-1]) for path, files in content.layers.files.items())
    books = {f"{found[1]}:{found[2]}": file for found, file in paths if found}

    @functools.cache
    def parsed(key: str) -> dict[str, object]:
        return parse_object(books[key].text) if key in books else {}

    def categories(book: str, entry: dict[str, object]) -> Iterator[dict[str, object]]:
        """Yield an entry's category, and each category above it."""
        name = entry.get("category")
        seen = set()
        while isinstance(name, str) and name not in seen:
            seen.add(name)
            category = parsed(f"{book}/en_us/categories/{name.rpartition(':')[2]}")
            yield category
            name = category.get("parent")

    for key, file in books.items():
        found = _BOOK_ENTRY.fullmatch(key)
        if not found:
            continue
        book_id, language = found.groups()
        with content.reading(file.name):
            book = parsed(f"{book_id}/book")
            entry = parse_object(file.text)
            if any(map(is_spoiler, [entry, *categories(book_id, entry)])):
                continue
            title = str(book.get("name") or plain_name(book_id))
            translations = [w for w in content.names.words.values() if entry["name"] in w]
            if not (book.get("i18n") and translations):
                translations = [content.names.words.get(language, {})]
            for words in translations:
                yield book_page(title, entry, ChainMap(words, content.names.words["en_us"]))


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
