"""Shows the first page of an answer line by line, while it is being written."""

import asyncio
import contextlib
import os.path
import re
from collections.abc import AsyncIterator, Callable

from bridge import Chat, Markdown
from bridge.conversations import pages
from bridge.conversations.pages import Page
from bridge.text.spans import text_of

_LINE_LENGTH = 100  # A paragraph is not waited for once this much of it has come.
_FIRST_LINE_LENGTH = 60  # Or, to start with, about one row of chat.
_PAGE_LENGTH = 4000  # More than any page holds, marks and all.
_FIRST_SECONDS = 0.1  # An answer that is whole by then comes as one message.
_PAUSE_SECONDS = 0.4
_SENTENCE_END = re.compile(r"(?<=[^\W\d][.!?]) |(?<=[。！？])")
_WORD_END = re.compile(r" |(?<=[、，])")
_LINE_END = re.compile(r"\n")
_PLACES_TRIED = 3  # Of each kind. The text is parsed again for each.


class LiveAnswer:
    """Sends the settled part of an unfinished answer to chat, and tracks what it has sent."""

    def __init__(self, chat: Chat, render: Callable[[str], Page]) -> None:
        self._chat = chat
        self._render = render
        self._written = ""
        self._settled = ""
        """The start of the text whose look can no longer change, such as by a closing `**`."""
        self._unsettled_ends: set[int] = set()
        """The places that were tried and are not settled, so as not to parse them again."""
        self._ready: Page = []
        """The settled text, rendered."""
        self._shown = ""
        self._has_more = asyncio.Event()
        self._sending: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        """Send new lines in the background for as long as the block runs."""
        sender = asyncio.create_task(self._keep_sending())
        try:
            yield
        finally:
            sender.cancel()
            if self._sending:  # Or the answer's end could overtake it.
                await self._sending

    def update(self, text: str) -> bool:
        """Take all that is written so far. Return whether any of it is on its way to chat."""
        if not text.startswith(self._settled):  # As after a tool call, or a failover.
            self._start_again()
        if not text.startswith(self._written):
            self._unsettled_ends.clear()
        self._written = text
        if len(text) < _PAGE_LENGTH and (end := self._settled_end(text)):
            page = self._render(text[:end].rstrip())
            if len(pages.split(page)) == 1:
                self._settled, self._ready = text[:end], page
                self._has_more.set()
        return bool(self._settled)

    def _start_again(self) -> None:
        """Drop the text that has not been sent, since the answer has started again."""
        self._settled, self._ready = "", []

    def shown_length(self, page: Page) -> int:
        """Return how many characters at the start of this page are in chat already."""
        text = text_of(page)
        if text.startswith(self._shown):
            return len(self._shown)
        return os.path.commonprefix([text, self._shown]).rfind("\n") + 1  # noqa: RUF071

    def take_unshown(self) -> Page:
        """Return the settled text that is not in chat yet, and count it as shown."""
        if line := pages.after(self._ready, self.shown_length(self._ready)):
            self._shown = text_of(self._ready)
        return line

    async def _keep_sending(self) -> None:
        """Send what has settled, with a pause between messages, until cancelled."""
        pause = _FIRST_SECONDS
        while True:
            await self._has_more.wait()
            await asyncio.sleep(pause)
            self._has_more.clear()
            if line := self.take_unshown():
                pause = _PAUSE_SECONDS
                self._sending = asyncio.create_task(self._chat.reply(*line))
                await asyncio.wait([self._sending])

    def _settled_end(self, text: str) -> int:
        """Return the end of the new text whose Markdown can no longer change, or 0."""
        start = len(self._settled)
        for end in _places_to_stop(text, start):
            if end not in self._unsettled_ends and text[start:end].strip():
                if Markdown.is_settled(text[:end]):
                    return end
                self._unsettled_ends.add(end)
        return 0


def _places_to_stop(text: str, start: int) -> list[int]:
    """Return the last few ends of a sentence, a word and a line after `start`, best first."""

    def last(pattern: re.Pattern[str], after: int) -> list[int]:
        return [found.end() for found in pattern.finditer(text, after)][::-1][:_PLACES_TRIED]

    line_ends = last(_LINE_END, start)
    line_start = line_ends[0] if line_ends else start
    if len(text) - line_start < (_LINE_LENGTH if start else _FIRST_LINE_LENGTH):
        return line_ends
    return last(_SENTENCE_END, line_start + 20) + last(_WORD_END, line_start + 20) + line_ends
