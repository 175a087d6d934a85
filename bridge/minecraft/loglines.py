"""Works out what a line of the server's log means, whatever kind of server wrote it."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import msgspec

from bridge.common.i18n import N_
from bridge.events import ServerPhase
from bridge.minecraft.log_headers import STANDARD, Header, Layout, split

MAX_CHAT_PATTERN_LENGTH = 4096
"""Limit: The length of the text that `chatPatterns` are matched against. The rest of the line is
ignored. A player's chat has at most 256 characters, so only the server console and mods write
more."""

SURELY_CHAT = 3
GARBLED = "\N{REPLACEMENT CHARACTER}"
NOT_UTF8 = N_(
    "The server's log is not in UTF-8, so the bridge cannot read questions in some languages. In "
    "the command that starts the server, put -Dfile.encoding=UTF-8 right after java, and remove "
    "any other -Dfile.encoding. Then restart the server."
)
NOT_UNDERSTOOD = N_(
    "Players seem to be chatting, but the bridge does not know this server's chat format, so it "
    "cannot answer them. Add the format to the setting chatPatterns, as docs/reference/servers.md "
    "explains."
)

_SYSTEM_CHAT = "System chat: "
_NOT_SECURE = "[Not Secure] "
_UNKNOWN_COMMAND = re.compile(r"Unknown or incomplete command(, s|\. S)ee below for error")
_HERE = "<--[HERE]"

_ACCOUNT = r"(?P<name>[^\s<\[]+)"
_COMMAND = re.compile(rf"{_ACCOUNT} issued server command: /(?P<text>.*)", re.DOTALL)
# `joined the game` and `left the game` carry display names, and plugins hide them. These don't.
_JOIN = re.compile(rf"{_ACCOUNT}\[\S*(?: \S+){{0,2}}] logged in with entity id ")
_LEAVE = re.compile(rf"{_ACCOUNT} lost connection: ")
_SCRIPT_STARTS = {  # By logger.
    "KubeJS Server": re.compile(r"(?:server_scripts:)?dbwapi\.js#\d+: DBWAPI "),
    **dict.fromkeys(["Scarpet", ""], re.compile("DBWAPI ")),
}
_SAY_SENDER = re.compile(r"\[(?:[^\[\]]|\[[^\]]*+])*+]")  # A rank may be in brackets too.
_AFTER_BRACKET = re.compile(r">:? ")
_AFTER_NAME = re.compile(r"\[[^\]]{0,256}]|(?P<end>(?:>:|[:>»›→➤➜▶⇒]{1,8}) )")
_MOST_SPLITS = 3
"""Limit: The number of signs, such as `>` or `:`, that are tried as the end of the name in a chat
line. Later signs count as text. More than one is tried because a rank or a nickname may contain
such a sign."""
# Styled Chat's format, on the server's own thread. A death message, which can hold a mob's
# name, has more words before it, and a command's feedback has a colon.
_STYLED_CHAT = re.compile(
    r"(?!\* )(?P<player>(?:\[(?P<tag>[^\[\]:]*)] ?)?"
    r"(?:(?:\[[^\[\]:]*] ?|\| )*+[^\s\[\]»|]++ ?){1,3}+(?:\[[^\[\]:]*] ?)*+)» (?P<text>.*)",
    re.DOTALL,
)
_RELAY = re.compile(r"(?i)(?:discord|telegram|matrix|slack|irc|vk|web) *(?:\||$)")

# What the game and its watchdog log at a crash, and what Paper's and Spigot's watchdog logs.
_CRASH = re.compile(
    r"This crash report has been saved|We were unable to save this crash report"
    r"|Crash report saved to|The server has stopped responding!"
)
# The first is the feedback of /reload. The game logs the second whatever made it load its data.
_DATA_RELOAD = re.compile(r"Reloading!|\[[^:\]]+: Reloading!]|Loaded \d+ recipes")
MARKERS = (
    "logged in with entity id", "lost connection", "starting minecraft server", "rcon running on",
    "done (", "stopping server", "issued server command", _HERE.lower(), "crash report",
    "has stopped responding", "dbwapi [", "reloading!", " recipes",
)  # fmt: skip
"""Each line that means something, other than chat, holds one of these, in lower case."""


class Reading(NamedTuple):
    """One way to split a chat line into a name and a text."""

    display_name: str
    text: str
    say_sender: str = ""
    """If this is an online player or the console, the line is their `/say`, and not chat."""


@dataclass(frozen=True, slots=True)
class ChatLine:
    """A line of the log that is a chat message."""

    readings: Sequence[Reading]
    """The ways to split it, likeliest first. The first with a known author counts."""
    is_on_chat_thread: bool


@dataclass(frozen=True, slots=True)
class SlashCommand:
    """A slash command that a player typed, as Paper and Spigot log it."""

    player_name: str
    text: str


class ScriptCommand(NamedTuple):
    """A slash command, as our script for KubeJS or Carpet logs it."""

    player_name: str
    text: str
    is_withheld: float
    """1 if the rest may hold a key, and was left out. Some of KubeJS's builds write 1.0."""


@dataclass(frozen=True, slots=True)
class ConsoleCommand:
    """A command that was typed at the server's console, and that the server does not know."""

    text: str


@dataclass(frozen=True, slots=True)
class Presence:
    """A line that says that a player has joined or left."""

    player_name: str
    has_joined: bool


class LogLine(NamedTuple):
    """A line that is no chat and no command, without its header."""

    message: str
    is_announcement: bool
    """Whether the game itself wrote the line, as it does for a death."""


class CrashLine:
    """The server says that it has crashed."""


class DataReload:
    """The server says that it is loading its datapacks."""


@dataclass(frozen=True, slots=True)
class SkippedLine:
    """A line that means nothing to the bridge, with the reason."""

    why: str
    message: str = ""
    """The line's message, set only if it could be chat in an unknown format."""
    is_on_chat_thread: bool = False

    def weight_as_chat(self, prefixes: Iterable[str]) -> int:
        """Return how strongly this line suggests unrecognised chat, from 0 to SURELY_CHAT.

        One line with a trigger is enough. The chat thread counts for less, since plugins log on it
        too.
        """
        has_trigger = any(f" {prefix}" in self.message.casefold() for prefix in prefixes)
        return SURELY_CHAT if has_trigger else int(self.is_on_chat_thread)

    def names_a_player(self, names: Iterable[str]) -> bool:
        """Return True if the line names one of these players, except as /me, /say or feedback."""
        named = [name for name in names if name in self.message]
        command_starts = ("* ", *(f"[{name}" for name in named))
        return bool(named) and not self.message.startswith(command_starts)


Typed = ChatLine | SlashCommand | ScriptCommand | ConsoleCommand
Entry = Typed | Presence | ServerPhase | CrashLine | DataReload | SkippedLine

_PHASES = {
    "Starting minecraft server version ": ServerPhase.STARTING,
    "Done (": ServerPhase.READY,
    "RCON running on ": ServerPhase.READY,
    "Stopping server": ServerPhase.STOPPING,
}


def parse(
    line: str,
    lines_before: Sequence[str] = (),
    chat_patterns: Sequence[str] = (),
    *,
    has_styled_chat: bool = False,
    layout: Layout = STANDARD,
) -> Entry:
    """Classify one line of the log as chat, a command, a join or leave, a phase or a crash.

    Any other line is returned as a SkippedLine.
    """
    header, message = split(line, layout)
    if message.endswith(_HERE) and _follows_unknown_command_error(header, lines_before, layout):
        typed = message.removeprefix(_SYSTEM_CHAT).removesuffix(_HERE)
        if not header or (header.is_from_game and re.match(r"/?\w", typed)):
            return ConsoleCommand(typed)
    if not header:
        return SkippedLine("it has no header, so it continues the line before")
    if header.level in ("ERROR", "FATAL") and _CRASH.match(message):
        return CrashLine()
    if header.level != "INFO":
        return SkippedLine("it is not at the level INFO")
    if from_script := _parse_script_line(message, header):
        return from_script
    may_be_from_game = header.is_from_game or header.is_obfuscated
    entry = _parse_server_message(message) if may_be_from_game else None
    if entry:
        return entry
    if has_styled_chat and header.is_from_game:  # Styled Chat logs a system message.
        message = message.removeprefix(_SYSTEM_CHAT)
        found = None if message.startswith("<") else _STYLED_CHAT.match(message)
        if found and _RELAY.match(found["tag"] or ""):
            return SkippedLine("it was relayed from outside the game")
        if found:
            reading = Reading(found["player"].rstrip(), found["text"], found["tag"] or "")
            return ChatLine([reading], is_on_chat_thread=False)
    return _parse_chat(message.removeprefix(_NOT_SECURE), header, chat_patterns)


def as_logged(line: str, senders: Iterable[str], layout: Layout = STANDARD) -> LogLine | None:
    """Return the line as a LogLine, or None if it may be something that a player typed.

    That covers chat, /me, and a /say by one of `senders`.
    """
    header, message = split(line, layout)
    message = message.removeprefix(_SYSTEM_CHAT)
    bracketed = _SAY_SENDER.match(message)
    is_said = bracketed and any(name in bracketed[0] for name in senders)
    if is_said or message.startswith(("* ", "<", _NOT_SECURE)) or message.endswith(_HERE):
        return None
    if header and header.is_on_chat_thread:
        return None
    return LogLine(message, bool(header and header.is_from_game))


def _follows_unknown_command_error(
    header: Header | None, lines_before: Sequence[str], layout: Layout
) -> bool:
    """Return True if the line with this header follows "Unknown or incomplete command".

    Most servers log the error and the command as two messages, so another thread's line can come
    between them. Paper logs them as one, whose second line has no header and must come directly.

    The search stops at the thread's previous line, so an error is never used for a second command.
    It also stops at a line with no header, because that could be the command of Paper's error.
    """
    for line in reversed(lines_before):
        earlier, message = split(line, layout)
        if not earlier:
            return False
        if not header or earlier.thread == header.thread:
            is_error = _UNKNOWN_COMMAND.fullmatch(message.removeprefix(_SYSTEM_CHAT))
            return earlier.is_from_game and bool(is_error)
    return False


def _parse_script_line(message: str, header: Header) -> ScriptCommand | None:
    """Return the command that our KubeJS or Carpet script logged in this message, or None."""
    logger = header.logger.removesuffix("/")
    start = _SCRIPT_STARTS.get(logger)
    found = start.match(message) if start else None
    if found:
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(message[found.end() :], type=ScriptCommand)
    return None


def _parse_server_message(message: str) -> Entry | None:
    """Return the slash command, join, leave, reload or phase that the message reports, or None."""
    if found := _COMMAND.match(message):
        return SlashCommand(found["name"], found["text"])
    if found := _JOIN.match(message) or _LEAVE.match(message):
        return Presence(found["name"], has_joined=found.re is _JOIN)
    if _DATA_RELOAD.fullmatch(message.removeprefix(_SYSTEM_CHAT)):
        return DataReload()
    return next((phase for start, phase in _PHASES.items() if message.startswith(start)), None)


def _parse_chat(message: str, header: Header, chat_patterns: Sequence[str]) -> Entry:
    """Return a ChatLine with every way to read the message, or a SkippedLine if it has none."""
    is_on_chat_thread = header.is_on_chat_thread
    vanilla = _vanilla_readings(message) if header.is_from_game else []
    found = (re.match(pattern, message[:MAX_CHAT_PATTERN_LENGTH]) for pattern in chat_patterns)
    by_pattern = [Reading(f["player"] or "", f["text"] or "") for f in found if f]
    readings = [*vanilla[:1], *by_pattern, *vanilla[1:]]
    if not readings and is_on_chat_thread:
        readings = _plugin_readings(message)
    if readings:
        return ChatLine(readings, is_on_chat_thread)
    why = "it is in no known chat format" if header.is_from_game else "a mod logged it"
    why += ". If it is chat, add a pattern for it to chatPatterns"
    return SkippedLine(why, message, is_on_chat_thread)


def _vanilla_readings(message: str) -> list[Reading]:
    """Return the ways to split a message in the game's own format, `<Steve> hi`."""
    ends = _AFTER_BRACKET.finditer(message) if message.startswith("<") else ()
    return [Reading(message[1 : e.start()], message[e.end() :]) for e in islice(ends, _MOST_SPLITS)]


def _plugin_readings(message: str) -> list[Reading]:
    """Return the ways to split a message such as `[VIP] Steve: hi` or `[world] <Steve> hi`.

    A separator inside a tag does not end the name.
    """
    found = () if message.startswith("* ") else _AFTER_NAME.finditer(message)
    readings = []
    for end in islice((sign for sign in found if sign["end"]), _MOST_SPLITS):
        name = message[: end.start()]
        name = name.replace("<", "", 1) if end[0].startswith(">") else name
        readings.append(Reading(name.strip(), message[end.end() :]))
    return readings
