"""Cuts a long answer into pages that fit the chat window, and keeps the rest for `more`."""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cachetools import FIFOCache

from bridge.common.errors import DeniedError
from bridge.common.i18n import _, ngettext
from bridge.common.player import Player
from bridge.conversations.keywords import Keyword
from bridge.text.spans import Span, button, text_of

PAGE_ROWS = 16
"""Limit: The rows of chat in one page of an answer. The rest waits for `more`, so that a page fits
in the 20 rows of an open chat window."""
MAX_READERS = 500
"""Limit: The players whose unread pages are kept. The oldest unread pages are dropped."""
MAX_PAGES = 200
"""Limit: The pages of one answer. The rest is cut off, and the last page says so."""
_ROW_WIDTH = 54
_MARK_WIDTH = 6  # Each line starts with `[AiDb]`.
# Where a page may end, best first: after a line, a sentence or a word.
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[.!?] |[。！？]", r" |[、，]")]

Page = list[Span]


class Reader(NamedTuple):
    """A player who reads the pages of one topic."""

    topic: str
    """What was asked, such as a persona's prefix. Each topic has its own unread pages."""
    player: Player
    prefix: str
    """What the player types before `more`."""


class _Unread(NamedTuple):
    """The pages that are left of an answer, and the UUID of the player who asked."""

    asker: str
    pages: Sequence[Page]
    total: int = 0
    """How many pages the whole answer has."""
    offers_follow_up: bool = False

    def place(self, prefix: str) -> Page:
        """Return the number of the page that is being shown, and `[more]` if others are left."""
        if self.total == 1:
            return []
        # Not in gray, which is the colour of a public answer's own text.
        number = Span(f" {self.total - len(self.pages)}/{self.total}", "aqua")
        if not self.pages:
            return [number]
        line, hover = Keyword.MORE.typed_after(prefix), _("Show the next page")
        more = button(_("[more]"), line, hover=hover, color="aqua", underlined=True)
        return [number.with_text(f"{number.text} "), more]

    def follow_up(self, prefix: str) -> Page:
        """Return the `[reply]` button, if it is offered and the last page is being shown.

        Earlier pages have `[more]` instead. A full page with both would not fit in one RCON
        command, and the second command would start a new row of chat.
        """
        if self.pages or not self.offers_follow_up:
            return []
        hover = _("Ask a follow-up question")
        return [Span(" "), button(_("[reply]"), f"{prefix} ", hover=hover, color="gray")]


UnreadPages = dict[tuple[str, str], _Unread]


class Pages:
    """The unread pages, by topic and reader. Anyone can read on in a public answer."""

    def __init__(self) -> None:
        self._unread: FIFOCache[tuple[str, str], _Unread] = FIFOCache(MAX_READERS)

    def start(
        self,
        reader: Reader,
        answer: Page,
        footer: Sequence[Span] = (),
        shown: int = 0,
        *,
        is_public: bool,
        offers_follow_up: bool = False,
    ) -> Page:
        """Return an answer's first page, without the `shown` characters, and keep the rest."""
        topic, asker, prefix = reader
        first, *rest = split(answer, shown)
        if is_public:
            for key in [key for key in self._unread if key[0] == topic]:
                del self._unread[key]
        unread = _Unread(asker.uuid, rest, 1 + len(rest), offers_follow_up)
        self._unread[topic, "" if is_public else asker.uuid] = unread
        return after([*first, *unread.place(prefix), *footer, *unread.follow_up(prefix)], shown)

    def has_more(self, reader: Reader) -> bool:
        """Return whether this reader has unread pages."""
        return bool(self._left_for(reader).pages)

    def turn(self, reader: Reader) -> Page:
        """Return the reader's next page, or raise DeniedError if there is none."""
        unread = self._left_for(reader)
        if not unread.pages:
            raise DeniedError("There are no more pages to show. Ask a new question.")
        page, *rest = unread.pages
        unread = self._unread[reader.topic, reader.player.uuid] = unread._replace(pages=rest)
        # A public answer is only in its asker's conversation, so nobody else can follow it up.
        follow_up = unread.follow_up(reader.prefix) if unread.asker == reader.player.uuid else []
        return [*page, *unread.place(reader.prefix), *follow_up]

    def skip_rest(self, reader: Reader) -> bool:
        """Drop a reader's unread pages, and return whether there were any.

        Other players can still read on in a public answer.
        """
        unread = self._left_for(reader)
        if unread.pages:
            self._unread[reader.topic, reader.player.uuid] = unread._replace(pages=())
        return bool(unread.pages)

    def forget(self, asker: Player) -> UnreadPages:
        """Remove and return the unread pages of every answer that this player asked for."""
        keys = [key for key, unread in self._unread.items() if unread.asker == asker.uuid]
        return {key: self._unread.pop(key) for key in keys}

    def restore(self, removed: UnreadPages) -> None:
        """Put back what `forget` removed, except where a newer answer has taken its place."""
        for key, unread in removed.items():
            self._unread.setdefault(key, unread)

    def _left_for(self, reader: Reader) -> _Unread:
        """Return the reader's own unread pages, or else those of the last public answer."""
        public = self._unread.get((reader.topic, ""), _Unread("", ()))
        return self._unread.get((reader.topic, reader.player.uuid), public)


def after(page: Page, shown: int) -> Page:
    """Return the part of a page that follows its first `shown` characters.

    It is sent as a new message, so the space or line break at its start is left out.
    """
    text = text_of(page)
    rest = text[shown:].lstrip(" ").removeprefix("\n") if shown else text
    return list(_slice(page, _offsets(page), len(text) - len(rest), len(text)))


def split(answer: Page, shown: int = 0) -> list[Page]:
    """Cut an answer into pages. The first page ends no sooner than `shown` characters."""
    text, offsets = text_of(answer), _offsets(answer)
    pages: list[Page] = []
    start = 0
    while start < len(text) and len(pages) < MAX_PAGES:
        end = _page_end(text, start, shown)
        # A name that is cut in two could not be translated, so it moves to the next page.
        cut = bisect.bisect_left(offsets, end) - 1
        if answer[cut].translate and end < offsets[cut + 1] and offsets[cut] > max(start, shown):
            end = offsets[cut]
        # A new page starts a new line by itself, so the last line break is left out.
        last = end - 1 if text[end - 1] == "\n" else end
        pages.append(list(_slice(answer, offsets, start, last)))
        start = end
    if start < len(text):
        note = ngettext(
            "The answer was cut at {count} page.", "The answer was cut at {count} pages.", MAX_PAGES
        )
        pages[-1].append(Span(f"\n{note}", "red"))
    return pages or [[]]


def _page_end(text: str, start: int, shown: int) -> int:
    """Return where the page that begins at `start` ends, at a natural break if there is one."""
    rows, column, end = 1, 0, start
    while end < len(text):
        column += 2 if unicodedata.east_asian_width(text[end]) in "WF" else 1
        if text[end] == "\n" or column > _ROW_WIDTH:
            rows += 1
            column = _MARK_WIDTH if text[end] == "\n" else 0
        end += 1
        if rows > PAGE_ROWS:
            for pattern in _BREAKS:
                if found := list(pattern.finditer(text, max(shown, (start + end) // 2), end)):
                    return found[-1].end()
            break
    return end


def _offsets(spans: Page) -> list[int]:
    """Return the position in the text at which each span begins, and then the text's length."""
    return [0, *itertools.accumulate(len(span.text) for span in spans)]


def _slice(spans: Page, offsets: list[int], start: int, end: int) -> Iterator[Span]:
    """Yield the styled text between two positions. `offsets` comes from `_offsets`."""
    for index in range(bisect.bisect_right(offsets, start) - 1, bisect.bisect_left(offsets, end)):
        span, at = spans[index], offsets[index]
        if text := span.text[max(0, start - at) : end - at]:
            yield span.with_text(text)
