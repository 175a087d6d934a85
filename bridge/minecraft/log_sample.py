"""Tells from the start and the end of the log which layout it has, and whether that can be read."""

import os
import re
from collections import deque
from enum import Enum, auto
from pathlib import Path
from typing import Self

from bridge.common.i18n import _
from bridge.common.server_folder import ServerFolder
from bridge.minecraft import loglines
from bridge.minecraft.log_headers import find_layout, split

_SAMPLE_HEAD_BYTES = 4 * 1024
"""Limit: The part at the start of the log from which the header's format is learnt. Later lines
cannot change the format."""
_SAMPLE_TAIL_BYTES = 16 * 1024
"""Limit: The part at the end of the log that is checked for unknown headers. Earlier lines are not
checked."""
# The format counts as unknown if this many of the latest entries cannot be read.
_UNREAD_ENTRIES = 3
_LATEST_ENTRIES = 12
_DEFAULT_PATTERN = "[%d{HH:mm:ss}] [%t/%level]: %msg%n"

# A header starts with a bracket, a date, a level or a thread. A further line of a message, such as
# "Your ban will be removed on 2027-02-05", usually starts with other words.
_HEADER_START = r"[\[{(\d]|INFO\b|Server thread|[A-Z][a-z]{2},? +(?:\d|[A-Z][a-z]{2} +\d)"
# A header also has a time, a level or a thread near its start.
_LIKE_A_HEADER = re.compile(
    rf"(?={_HEADER_START})"
    r"(?:.{0,40}?(?:\d\d:\d\d:\d\d|\b\d{4}[-/]\d\d[-/]\d\d|\bINFO\b|Server thread)"
    r'|\[?(?:\d{10,13}|\d\d:\d\d)\b|\{.*"(?:log\.)?level"'
    r")"
)
# A further line of a stack trace, or of the console's error for an unknown command.
_CONTINUATION = re.compile(r"\s|$|Caused by: |[\w.$]+(?:Exception|Error)\b|.*<--\[HERE]$")
# A message that starts like this is the rest of a header that a known layout matched only in part.
_REST_OF_A_HEADER = re.compile(
    r"[-|:(\[ ]*(?:Server thread|Async Chat Thread|net\.minecraft\.server\.|MinecraftServer\b)"
)
# Only the game's own lines have one of these: its thread or logger, chat, or a line that we read.
_FROM_THE_GAME = re.compile(
    r"Server thread|Async Chat Thread|Region Scheduler|MinecraftServer|net\.minecraft\.server\."
    r"|<[^<>]{1,256}> |[:»>] [!@]\w|" + "|".join(map(re.escape, loglines.MARKERS)),
    re.IGNORECASE,
)


class _Kind(Enum):
    """What a line says about the log's format."""

    CHAT = auto()
    OTHER_INFO = auto()
    ERROR = auto()
    """An entry above the level INFO."""
    HALF_READ = auto()
    """An entry whose header a known layout matches only in part."""
    UNKNOWN_HEADER = auto()
    """No known header, but something that looks like one."""
    NO_HEADER = auto()
    CONTINUATION = auto()
    """A further line of a stack trace or the like."""


class LogSample:
    """The first and the last few kilobytes of one log file."""

    def __init__(self, head: bytes = b"", tail: bytes = b"") -> None:
        self._head = head
        self._tail = tail
        self.layout = find_layout(_whole_lines(head))
        self._kinds: dict[str, _Kind] = {}
        """Each line's kind at the last check. Parsing all again would slow `status` severalfold."""

    @classmethod
    def read(cls, path: Path, folder: ServerFolder) -> Self:
        """Sample the file as it is now. This blocks, and may raise OSError or LinkError."""
        with folder.open(path) as file:
            head = file.read(_SAMPLE_HEAD_BYTES)
            file.seek(max(0, file.seek(0, os.SEEK_END) - _SAMPLE_TAIL_BYTES))
            return cls(head, file.read(_SAMPLE_TAIL_BYTES))

    def add(self, chunk: bytes) -> None:
        """Add a chunk that has been appended to the file."""
        self._tail = (self._tail + chunk[-_SAMPLE_TAIL_BYTES:])[-_SAMPLE_TAIL_BYTES:]
        if room := _SAMPLE_HEAD_BYTES - len(self._head):
            self._head += chunk[:room]
            self.layout = find_layout(_whole_lines(self._head))
            self._kinds = {}

    def has_unknown_format(self) -> bool:
        """Return True if no line has a known header, or several of the latest entries lack one.

        A message that quotes several lines of another Minecraft server's log looks the same, until
        the next chat line. Custom text between a known header and the message is noticed only when
        a player asks a question.
        """
        first = _whole_lines(self._head)
        last = _whole_lines(self._tail)
        if len(self._tail) == _SAMPLE_TAIL_BYTES:
            last = last[1:]  # The tail's first line may be cut.
        if not any(split(line, self.layout)[0] for line in first + last):
            return not all(map(_CONTINUATION.match, first + last))
        starts_with_header = not first or bool(split(first[0], self.layout)[0])
        self._kinds = {line: self._kinds.get(line) or self._kind_of(line) for line in last}
        unread = _unread_entries([(line, self._kinds[line]) for line in last], starts_with_header)
        # After a known header, such lines may be a plugin's message, which can list times too.
        is_from_game = not starts_with_header or any(map(_FROM_THE_GAME.search, unread))
        return is_from_game and len(unread) >= _UNREAD_ENTRIES

    def _kind_of(self, line: str) -> _Kind:
        """Classify one line by its header, under the file's layout."""
        header, message = split(line, self.layout)
        if not header:
            if _CONTINUATION.match(message):
                return _Kind.CONTINUATION
            return _Kind.UNKNOWN_HEADER if _LIKE_A_HEADER.match(message) else _Kind.NO_HEADER
        is_error = header.level != "INFO"
        if not is_error and _REST_OF_A_HEADER.match(message):
            return _Kind.HALF_READ
        if is_error:
            return _Kind.ERROR
        is_chat = isinstance(loglines.parse(line, layout=self.layout), loglines.ChatLine)
        return _Kind.CHAT if is_chat else _Kind.OTHER_INFO


def _unread_entries(lines: list[tuple[str, _Kind]], starts_with_header: bool) -> list[str]:
    """Return the latest entries that cannot be read, since the last chat line that could."""
    latest = deque[tuple[str, bool]](maxlen=_LATEST_ENTRIES)
    is_in_error = False
    for line, kind in lines:
        match kind:
            case _Kind.CHAT:
                is_in_error = False
                latest.clear()
            case _Kind.OTHER_INFO | _Kind.ERROR | _Kind.HALF_READ:
                is_in_error = kind is _Kind.ERROR
                latest.append((line, kind is _Kind.HALF_READ))
            case _Kind.UNKNOWN_HEADER | _Kind.NO_HEADER:
                is_entry = kind is _Kind.UNKNOWN_HEADER or not starts_with_header
                # An error may quote anything on its further lines, even another program's log.
                if is_entry and not is_in_error:
                    latest.append((line, True))
    return [line for line, is_unread in latest if is_unread]


def unknown_format(path: str) -> str:
    """Return the message for a log whose format cannot be read."""
    return _(
        "The server's log, {path}, has a header format that the bridge cannot read, so players "
        "are not answered. In the server's log4j2.xml, or LOG_FILE_FORMAT in Docker, set the "
        "pattern for latest.log to {pattern} and restart the server.",
        path=path,
        pattern=_DEFAULT_PATTERN,
    )


def _whole_lines(data: bytes) -> list[str]:
    """Decode the data into lines, without the unfinished last one."""
    return data.decode(errors="replace").split("\n")[:-1]
