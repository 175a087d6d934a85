"""Cuts the log's bytes into lines, and drops those that cannot matter without parsing them.

A search for a few words is much cheaper than parsing, so a flood of other lines delays no answer.
`debugLogging` turns the search off.
"""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from bridge.minecraft.log_headers import strip_formatting
from bridge.minecraft.loglines import GARBLED

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 64 * 1024
"""Limit: The size of a log line. A longer line is skipped, with a warning."""
MOST_LINES_BEFORE = 20
"""Limit: The number of log lines before a server console command that are searched for the game's
"Unknown or incomplete command" error. If other threads log more lines between the two, or a stack
trace, the command is ignored."""


class Line(NamedTuple):
    """A line of the log, with the lines before it."""

    text: str
    lines_before: Sequence[str]
    """The last few lines before it, oldest first, whether or not they were kept."""


class LineFilter:
    """Splits chunks of the log into lines, and keeps those that contain a wanted word."""

    def __init__(self) -> None:
        self._unfinished = b""
        self._is_skipping = False
        self._last_lines: list[str] = []

    def skip_to_next_line(self) -> None:
        """Discard everything up to the next line break."""
        self._unfinished = b""
        self._is_skipping = True

    def start_new_file(self) -> None:
        """Discard any unfinished line of the previous file."""
        self._unfinished = b""
        self._is_skipping = False

    def feed(self, chunk: bytes, words: Sequence[str] | None) -> list[Line]:
        """Return each finished line that holds one of the case-folded words; with None, all."""
        if self._is_skipping:
            _, newline, chunk = chunk.partition(b"\n")
            self._is_skipping = not newline
            self._last_lines = []
        finished, newline, self._unfinished = (self._unfinished + chunk).rpartition(b"\n")
        if len(self._unfinished) > MAX_LINE_BYTES:
            _report_long_line()
            self.skip_to_next_line()
        if not newline:
            return []

        # Replace a typed GARBLED, so that the character always means a byte that is not UTF-8.
        text = finished.replace(GARBLED.encode(), b"?").decode(errors="replace")
        earlier = self._last_lines
        self._last_lines = [*earlier, *text.rsplit("\n", MOST_LINES_BEFORE)][-MOST_LINES_BEFORE:]
        folded = strip_formatting(text).casefold()
        # Most of a busy log holds none of the words, which one search of the whole text shows.
        present = [""] if words is None else [word for word in words if word in folded]
        if not present:
            return []
        # Not splitlines(): players can type U+2028, and it must not start a line of their own.
        lines = [*earlier, *text.split("\n")]
        kept = []
        for number, plain in enumerate(folded.split("\n"), len(earlier)):
            if len(lines[number]) > MAX_LINE_BYTES:
                _report_long_line()
            elif any(word in plain for word in present):
                before = lines[max(0, number - MOST_LINES_BEFORE) : number]
                kept.append(Line(lines[number], before))
        return kept


def _report_long_line() -> None:
    """Warn that a line was skipped for its length."""
    log.warning(
        "A line of the server's log is too long (over 64 KiB) and was skipped. If it was a command "
        "for the bridge, send a shorter command."
    )
