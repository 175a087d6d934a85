"""Splits a line of the server's log into its header and its message.

An admin can change the header in `log4j2.xml`. The servers' own headers are always read. A custom
layout is read only in a file that starts with it, so that a later line of some message cannot
pass for a header by imitating one of the others.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

Layout = re.Pattern[str]

CHAT_THREAD = "Async Chat Thread"

STANDARD = re.compile(
    r"\[[^\]]{0,40}\d\d:\d\d:\d\d(?:\.\d+)?] \[(?P<thread>[^\]]*)/(?P<level>[A-Z]+)]"
    r"(?: \[(?P<logger>[^\]]*)]:| \((?P<short_logger>[^)]*)\)|:) "
)

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d(?::?\d\d)?| [A-Z]{2,5}(?=[] ]))??"
_DATE_AND_CLOCK = rf"[^\[\]<>]{{0,40}}?{_CLOCK}"
_FIELDS = {
    "date": _DATE_AND_CLOCK,
    "time": rf"(?:(?:\d{{1,4}}[-/.]\d\d[-/.]\d{{2,4}}[ T])?{_CLOCK}|\[{_DATE_AND_CLOCK}])",
    "level": r"(?P<level>TRACE|DEBUG|INFO|WARN|ERROR|FATAL) ?",  # It may be padded to five.
    "thread": r"(?P<thread>[^\]]{1,200})",
    "logger": r"(?P<logger>[^\s\[\]<>]{0,200})",
}
CUSTOM_LAYOUTS = {
    # This one is the example of the docker-minecraft-server image.
    "%d %-5level [%t] %logger - %msg%n": r"{time} {level} \[{thread}] {logger} - ",
    "%d [%t] %-5level %logger - %msg%n": r"{time} \[{thread}] {level} {logger} - ",
    "%d [%t/%level]: %msg%n": r"{time} \[{thread}/{level}](?: \[{logger}])?: ",
    "[%d %level]: %msg%n": r"\[{date} {level}]: ",
    "[%d %level] %msg%n": r"\[{date} {level}] ",
    "%d [%level]: %msg%n": r"{time} \[{level}]: ",
    "%d [%level] %msg%n": r"{time} \[{level}] ",
}
"""Each Log4j pattern that is read besides the servers' own, with what matches its header."""
_CUSTOM = [re.compile(layout.format_map(_FIELDS)) for layout in CUSTOM_LAYOUTS.values()]
# `%logger{1}` leaves the class's name alone, and `%logger{1.}` the packages' initials too.
_GAME_LOGGER = re.compile(
    r"net\.minecraft\.|minecraft/|Minecraft(/|$)|n\.m\."
    r"|(MinecraftServer|DedicatedServer|PlayerList|ServerGamePacketListenerImpl|RconThread)/?$"
)
_OBFUSCATED_LOGGER = re.compile(r"[a-z]{1,4}")
_GAME_THREAD = re.compile(rf"Server thread|({CHAT_THREAD} -|Region Scheduler Thread) #\d+")
_FORMATTING = re.compile(r"§.?|\x1b\[[0-9;?]*[A-Za-z]")


class Header(NamedTuple):
    """The fields that come before a log line's message."""

    level: str
    thread: str
    """This is empty if the layout has no thread. The same goes for `logger`."""
    logger: str
    is_custom: bool

    @property
    def is_on_chat_thread(self) -> bool:
        return CHAT_THREAD in self.thread

    @property
    def is_from_game(self) -> bool:
        """Return True if the game itself may have logged this at INFO, and not a mod."""
        return self._is_game_info and (not self.logger or bool(_GAME_LOGGER.match(self.logger)))

    @property
    def is_obfuscated(self) -> bool:
        """Return True for a logger such as `aur`, which is how Vanilla 1.21 names most classes."""
        is_short = bool(_OBFUSCATED_LOGGER.fullmatch(self.logger))
        return self.is_custom and self._is_game_info and is_short

    @property
    def _is_game_info(self) -> bool:
        """Whether the level is INFO, and the thread can be one of the game's."""
        # In a custom layout, the `[Steve]` of a /say could stand where the thread does.
        has_odd_thread = self.is_custom and self.thread and not _GAME_THREAD.fullmatch(self.thread)
        return self.level == "INFO" and not has_odd_thread


def strip_formatting(text: str) -> str:
    """Remove Minecraft's `§` codes and ANSI escape sequences."""
    return _FORMATTING.sub("", text) if "§" in text or "\x1b" in text else text


def clean(line: str) -> str:
    """Return the line without colour codes, a byte order mark or a carriage return."""
    return strip_formatting(line.removesuffix("\r").removeprefix("\ufeff"))


def split(line: str, layout: Layout = STANDARD) -> tuple[Header | None, str]:
    """Return the line's header, or None if it has none, and its message."""
    line = clean(line)
    found = STANDARD.match(line) or layout.match(line)
    if not found:
        return None, line
    fields = found.groupdict("")
    logger = fields.get("logger") or fields.get("short_logger", "")
    header = Header(fields["level"], fields.get("thread", ""), logger, found.re is not STANDARD)
    return header, line[found.end() :]


def find_layout(first_lines: Iterable[str]) -> Layout:
    """Return the layout of the first line that has a known header, or else the standard one."""
    for line in map(clean, first_lines):
        for layout in (STANDARD, *_CUSTOM):
            if layout.match(line):
                return layout
    return STANDARD
