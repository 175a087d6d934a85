"""Cuts a long answer into pages that fit the chat window, and keeps the rest for `more`."""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bridge.common.errors import DeniedError
from bridge.common.i18n import _, ngettext
from bridge.common.player import Player
from bridge.conversations.keywords import Keyword
from bridge.text.spans import Span

PAGE_ROWS = 16  # An open chat window shows 20.
MAX_READERS = 500
MAX_PAGES = 200
_ROW_WIDTH, _MARK_WIDTH = 54, 6
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[.!?] |[。！？]", r" |[、，]")]

Page = list[Span]


class Reader(NamedTuple):
    topic: str
    """Such as the persona. Each has its own unread pages."""
    player: Player
    prefix: str
    """What they type before `more`."""


class _Unread(NamedTuple):
    asker: str
    pages: Sequence[Page]


class Pages:
    """By topic and reader. A public answer's are kept for nobody in particular."""

    def __init__(self) -> None:
        self._unread: dict[tuple[str, str], _Unread] = {}

    def start(
        self,
        reader: Reader,
        answer: Page,
        footer: Sequence[Span] = (),
        shown: int = 0,
        *,
        is_public: bool,
    ) -> Page:
        """Return the first page less its first `shown` characters, and keep the others."""
        topic, asker, prefix = reader
        first, *rest = split(answer, shown)
        if is_public:
            self._unread = {key: old for key, old in self._unread.items() if key[0] != topic}
        self._keep((topic, "" if is_public else asker.uuid), _Unread(asker.uuid, rest))
        return after([*first, *_more(rest, prefix), *footer], shown)

    def has_more(self, reader: Reader) -> bool:
        return bool(self._left_for(reader).pages)

    def turn(self, reader: Reader) -> Page:
        if not (unread := self._left_for(reader)).pages:
            raise DeniedError("There is no more to show. Ask a new question.")
        page, *rest = unread.pages
        self._keep((reader.topic, reader.player.uuid), unread._replace(pages=rest))
        return page + _more(rest, reader.prefix)

    def forget(self, asker: Player) -> None:
        self._unread = {key: old for key, old in self._unread.items() if old.asker != asker.uuid}

    def _left_for(self, reader: Reader) -> _Unread:
        public = self._unread.get((reader.topic, ""), _Unread("", ()))
        return self._unread.get((reader.topic, reader.player.uuid), public)

    def _keep(self, key: tuple[str, str], unread: _Unread) -> None:
        self._unread.pop(key, None)
        self._unread[key] = unread
        if len(self._unread) > MAX_READERS:
            del self._unread[next(iter(self._unread))]


def text_of(page: Page) -> str:
    return "".join(span.text for span in page)


def after(page: Page, shown: int) -> Page:
    """Return what is left to show, which starts a new line by itself."""
    text = text_of(page)
    rest = text[shown:].lstrip(" ").removeprefix("\n") if shown else text
    return list(_slice(page, _offsets(page), len(text) - len(rest), len(text)))


def split(answer: Page, shown: int = 0) -> list[Page]:
    text, offsets = text_of(answer), _offsets(answer)
    pages: list[Page] = []
    start = 0
    while start < len(text) and len(pages) < MAX_PAGES:
        end = _page_end(text, start, shown)
        # A new page starts a new line by itself.
        pages.append(list(_slice(answer, offsets, start, end - (text[end - 1] == "\n"))))
        start = end
    if start < len(text):
        note = ngettext(
            "The answer was cut at {count} page.", "The answer was cut at {count} pages.", MAX_PAGES
        )
        pages[-1].append(Span(f"\n{note}", "red"))
    return pages or [[]]


def _page_end(text: str, start: int, shown: int) -> int:
    rows, column, end = 1, 0, start
    while end < len(text):
        column += 2 if unicodedata.east_asian_width(text[end]) in "WF" else 1
        if text[end] == "\n" or column > _ROW_WIDTH:
            rows, column = rows + 1, _MARK_WIDTH if text[end] == "\n" else 0
        end += 1
        if rows > PAGE_ROWS:
            for pattern in _BREAKS:
                if found := list(pattern.finditer(text, max(shown, (start + end) // 2), end)):
                    return found[-1].end()
            break
    return end


def _offsets(spans: Page) -> list[int]:
    return [0, *itertools.accumulate(len(span.text) for span in spans)]


def _slice(spans: Page, offsets: list[int], start: int, end: int) -> Iterator[Span]:
    """`offsets` has the place in the text where each span begins."""
    for index in range(bisect.bisect_right(offsets, start) - 1, bisect.bisect_left(offsets, end)):
        span, at = spans[index], offsets[index]
        if text := span.text[max(0, start - at) : end - at]:
            yield span._replace(text=text)


def _more(rest: Sequence[Page], prefix: str) -> Page:
    link = Span(_("[more]"), "aqua", underlined=True, suggest=Keyword.MORE.typed_after(prefix))
    return [Span(" "), link] if rest else []
