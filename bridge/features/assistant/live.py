"""Shows the first page of an answer line by line, while it is being written."""

import asyncio
import contextlib
import os.path
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable

from bridge import Chat
from bridge.common import pages
from bridge.common.pages import Page

_LINE_LENGTH = 100  # A paragraph is not waited for once this much of it has come.
_FIRST_LINE_LENGTH = 60  # Or, to start with, about one row of chat.
_PAGE_LENGTH = 4000  # More than any page holds, marks and all.
_FIRST_SECONDS = 0.1  # An answer that is whole by then comes as one message.
_PAUSE_SECONDS = 0.4
_SENTENCE_END = re.compile(r"(?<=[^\W\d][.!?]) |(?<=[。！？])")
_WORD_END = re.compile(r" |(?<=[、，])")
_MARKS = re.compile(r"(?m)(?:^| )\* |(\*\*|__|~~|```|[*`]|\b_|_\b)")


class LiveAnswer:
    def __init__(self, chat: Chat, render: Callable[[str], Page]) -> None:
        self._chat = chat
        self._render = render
        self._settled = ""
        self._ready: Page = []
        self._shown = ""
        self._has_more = asyncio.Event()
        self._sending: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        sender = asyncio.create_task(self._keep_sending())
        try:
            yield
        finally:
            sender.cancel()
            if self._sending:  # Or the answer's end could overtake it.
                await self._sending

    def hear(self, text: str) -> bool:
        """Take all that is written so far. Return whether any of it is on its way to chat."""
        if not text.startswith(self._settled):  # What came before was said ahead of a tool call.
            self._settled = ""
        if len(text) < _PAGE_LENGTH and (end := _settled_end(text, len(self._settled))):
            page = self._render(text[:end].rstrip())
            if len(pages.split(page)) == 1:
                self._settled, self._ready = text[:end], page
                self._has_more.set()
        return bool(self._settled)

    def start_afresh(self) -> None:
        """Show no more of what has been heard."""
        self._settled, self._ready = "", []

    def shown_of(self, page: Page) -> int:
        """Return how many of its characters are in chat already."""
        text = pages.text_of(page)
        if text.startswith(self._shown):
            return len(self._shown)
        return os.path.commonprefix([text, self._shown]).rfind("\n") + 1  # noqa: RUF071

    async def _keep_sending(self) -> None:
        pause = _FIRST_SECONDS
        while True:
            await self._has_more.wait()
            await asyncio.sleep(pause)
            self._has_more.clear()
            if line := pages.after(self._ready, self.shown_of(self._ready)):
                self._shown, pause = pages.text_of(self._ready), _PAUSE_SECONDS
                self._sending = asyncio.create_task(self._chat.reply(*line))
                await asyncio.wait([self._sending])


def _settled_end(text: str, start: int) -> int:
    """Return the last place past `start` before which the text will not change its look, or 0."""
    ends = [text.rfind("\n", start) + 1]
    if len(text) - max(start, ends[0]) >= (_LINE_LENGTH if start else _FIRST_LINE_LENGTH):
        for pattern in (_WORD_END, _SENTENCE_END):
            ends += [found.end() for found in pattern.finditer(text, max(start, ends[0]) + 20)]
    return next(
        (end for end in reversed(ends) if text[start:end].strip() and _is_closed(text[:end])), 0
    )


def _is_closed(text: str) -> bool:
    """Whether no bold, code or link is open in the last paragraph, and no code block at all."""
    paragraph = re.split(r"\n\s*\n|\n *(?:[*+-]|\d+[.)]) ", text)[-1]
    marks = Counter(filter(None, _MARKS.findall(paragraph)))
    is_in_link = paragraph.count("[") > paragraph.count("]")
    return not (text.count("```") % 2 or is_in_link or any(n % 2 for n in marks.values()))
