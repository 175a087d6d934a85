"""Works out what a line of the server's log means, whatever kind of server wrote it."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bridge.events import ServerPhase

MAX_CHAT_PATTERN_LENGTH = 4096  # Chat is at most 256; only the console and mods go beyond it.
MAX_DISPLAY_NAME_LENGTH = 256

_FORMATTING = re.compile(r"§.?|\x1b\[[0-9;?]*[A-Za-z]")
_HEADER = re.compile(
    r"\[[^\]]{0,40}\d\d:\d\d:\d\d(?:\.\d+)?] \[(?P<thread>[^\]]*)/(?P<level>[A-Z]+)]"
    r"(?: \[(?P<logger>[^\]]*)]:| \((?P<short_logger>[^)]*)\)|:) "
)
_OWN_LOGGER = re.compile(r"net\.minecraft\.|minecraft/|Minecraft(/|$)")
_SYSTEM_CHAT = "System chat: "
_NOT_SECURE = "[Not Secure] "
_UNKNOWN_COMMAND = re.compile(r"Unknown or incomplete command(, s|\. S)ee below for error")
_HERE = "<--[HERE]"

_ACCOUNT = r"(?P<name>[^\s<\[]+)"
_COMMAND = re.compile(rf"{_ACCOUNT} issued server command: /(?P<text>.*)", re.DOTALL)
# `joined the game` and `left the game` carry display names, and plugins hide them. These don't.
_JOIN = re.compile(rf"{_ACCOUNT}\[\S*(?: \S+){{0,2}}] logged in with entity id ")
_LEAVE = re.compile(rf"{_ACCOUNT} lost connection: ")
_CHAT = re.compile(r"<(?P<player>.*?)>:? (?P<text>.*)", re.DOTALL)
_PLUGIN_CHAT = re.compile(
    r"(?!\* )(?P<player>(?:\[[^\]]*]|[^\[:>»›→➤➜▶⇒])++)(?:>:|[:>»›→➤➜▶⇒]+) (?P<text>.*)", re.DOTALL
)
_TAG = re.compile(r"\[[^\]]*]|\([^)]*\)|\{[^}]*}|【[^】]*】")
_BETWEEN_WORDS = re.compile(r"[\s|<>]|[^\w\x00-\x7f]")

MARKERS = (
    "logged in with entity id", "lost connection", "starting minecraft server", "rcon running on",
    "done (", "stopping server", "issued server command", _HERE.lower(),
)  # fmt: skip
"""Each line that means something, other than chat, holds one of these, in lower case."""


class Reading(NamedTuple):
    display_name: str
    text: str


@dataclass(frozen=True, slots=True)
class ChatLine:
    readings: Sequence[Reading]
    """The ways to split it, likeliest first. The first with a known author counts."""
    is_on_chat_thread: bool


@dataclass(frozen=True, slots=True)
class SlashCommand:
    player_name: str
    text: str


@dataclass(frozen=True, slots=True)
class ConsoleCommand:
    text: str


@dataclass(frozen=True, slots=True)
class Presence:
    player_name: str
    has_joined: bool


@dataclass(frozen=True, slots=True)
class PassedOver:
    why: str


Entry = ChatLine | SlashCommand | ConsoleCommand | Presence | ServerPhase | PassedOver

_PHASES = {
    "Starting minecraft server version ": ServerPhase.STARTING,
    "Done (": ServerPhase.READY,
    "RCON running on ": ServerPhase.READY,
    "Stopping server": ServerPhase.STOPPING,
}


def strip_formatting(text: str) -> str:
    return _FORMATTING.sub("", text) if "§" in text or "\x1b" in text else text


def parse(line: str, line_before: str = "", chat_patterns: Sequence[str] = ()) -> Entry:
    line = _clean(line)
    header = _HEADER.match(line)
    message = line[header.end() :] if header else line
    if message.endswith(_HERE) and _is_unknown_command_error(_clean(line_before)):
        typed = message.removeprefix(_SYSTEM_CHAT).removesuffix(_HERE)
        if not header or (_is_the_games(header) and re.match(r"/?\w", typed)):
            return ConsoleCommand(typed)
    if not header:
        return PassedOver("it has no header, so it continues the line before")
    if header["level"] != "INFO":
        return PassedOver("it is not at the level INFO")
    if _is_the_games(header) and (entry := _parse_record(message)):
        return entry
    return _parse_chat(message.removeprefix(_NOT_SECURE), header, chat_patterns)


def author(display_name: str, online: Container[str]) -> str | None:
    """Return the one online account that a display name such as `[VIP] Steve` can mean."""
    if display_name in online:
        return display_name
    if len(display_name) > MAX_DISPLAY_NAME_LENGTH:  # Tags that never close take quadratic time.
        return None
    words = _BETWEEN_WORDS.split(_TAG.sub(" ", display_name))
    names = {word for word in words if word in online}
    return names.pop() if len(names) == 1 else None


def _clean(line: str) -> str:
    return strip_formatting(line.removesuffix("\r").removeprefix("\ufeff"))


def _is_the_games(header: re.Match[str]) -> bool:
    logger = header["logger"] or header["short_logger"]
    return header["level"] == "INFO" and (not logger or bool(_OWN_LOGGER.match(logger)))


def _is_unknown_command_error(line: str) -> bool:
    header = _HEADER.match(line)
    if not header or not _is_the_games(header):
        return False
    return bool(_UNKNOWN_COMMAND.fullmatch(line[header.end() :].removeprefix(_SYSTEM_CHAT)))


def _parse_record(message: str) -> Entry | None:
    if found := _COMMAND.match(message):
        return SlashCommand(found["name"], found["text"])
    if found := _JOIN.match(message) or _LEAVE.match(message):
        return Presence(found["name"], has_joined=found.re is _JOIN)
    return next((phase for start, phase in _PHASES.items() if message.startswith(start)), None)


def _parse_chat(message: str, header: re.Match[str], chat_patterns: Sequence[str]) -> Entry:
    is_on_chat_thread = "Async Chat Thread" in header["thread"]
    usual = _CHAT.match(message) if _is_the_games(header) else None
    found = [
        usual,
        *(re.match(pattern, message[:MAX_CHAT_PATTERN_LENGTH]) for pattern in chat_patterns),
    ]
    if is_on_chat_thread and not usual:
        found.append(_PLUGIN_CHAT.match(message))
    readings = [Reading(f["player"] or "", f["text"] or "") for f in found if f]
    if readings:
        return ChatLine(readings, is_on_chat_thread)
    if not _is_the_games(header):
        return PassedOver("a mod logged it. If it is chat, add a pattern for it to chatPatterns")
    return PassedOver("it is in no known chat format. If it is chat, add one to chatPatterns")
