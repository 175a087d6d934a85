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

MAX_CHAT_PATTERN_LENGTH = 4096  # Chat is at most 256; only the console and mods go beyond it.

SURELY_CHAT = 3
GARBLED = "\N{REPLACEMENT CHARACTER}"
NOT_UTF8 = N_(
    "The server's log is not in UTF-8, so questions in some scripts cannot be read. Start Java "
    "with -Dfile.encoding=UTF-8, in place of any other file.encoding."
)
NOT_UNDERSTOOD = N_(
    "Players seem to be chatting, but no chat line is in a format that the bridge knows, so none "
    "is answered. Add that format to chatPatterns: see docs/servers.md."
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
_SAYER = re.compile(r"\[(?:[^\[\]]|\[[^\]]*+])*+]")  # A rank may be in brackets too.
_AFTER_BRACKET = re.compile(r">:? ")
_AFTER_NAME = re.compile(r"\[[^\]]{0,256}]|(?P<end>(?:>:|[:>»›→➤➜▶⇒]{1,8}) )")
_MOST_SPLITS = 3  # A rank or a nickname may hold the sign that ends a name.
# Styled Chat's, on the server's own thread. A death message, which can hold a mob's name, has
# more words before it, and a command's feedback has a colon.
_STYLED_CHAT = re.compile(
    r"(?!\* )(?P<player>(?:\[(?P<tag>[^\[\]:]*)] ?)?"
    r"(?:(?:\[[^\[\]:]*] ?|\| )*+[^\s\[\]»|]++ ?){1,3}+(?:\[[^\[\]:]*] ?)*+)» (?P<text>.*)",
    re.DOTALL,
)
_RELAY = re.compile(r"(?i)(?:discord|telegram|matrix|slack|irc|vk|web) *(?:\||$)")

# The game's last words, its watchdog's too; and those of Paper's and Spigot's watchdog.
_CRASH = re.compile(
    r"This crash report has been saved|We were unable to save this crash report"
    r"|Crash report saved to|The server has stopped responding!"
)
MARKERS = (
    "logged in with entity id", "lost connection", "starting minecraft server", "rcon running on",
    "done (", "stopping server", "issued server command", _HERE.lower(), "crash report",
    "has stopped responding", "dbwapi [",
)  # fmt: skip
"""Each line that means something, other than chat, holds one of these, in lower case."""


class Reading(NamedTuple):
    display_name: str
    text: str
    sayer: str = ""
    """If this is an online player or the console, the line is their `/say`, and not chat."""


@dataclass(frozen=True, slots=True)
class ChatLine:
    readings: Sequence[Reading]
    """The ways to split it, likeliest first. The first with a known author counts."""
    is_on_chat_thread: bool


@dataclass(frozen=True, slots=True)
class SlashCommand:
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
    text: str


@dataclass(frozen=True, slots=True)
class Presence:
    player_name: str
    has_joined: bool


class LogLine(NamedTuple):
    """A line that is no chat and no command, without its header."""

    message: str
    is_announcement: bool
    """The game itself wrote it, as it does of a death."""


class CrashLine:
    """The server says that it has crashed."""


@dataclass(frozen=True, slots=True)
class PassedOver:
    why: str
    message: str = ""
    """Set if it could be chat, in a format that is not known."""
    is_on_chat_thread: bool = False

    def weight_as_chat(self, prefixes: Iterable[str]) -> int:
        """One line with a trigger tells enough. Plugins log on the chat thread too."""
        has_trigger = any(f" {prefix}" in self.message.casefold() for prefix in prefixes)
        return SURELY_CHAT if has_trigger else int(self.is_on_chat_thread)

    def names_a_player(self, names: Iterable[str]) -> bool:
        """Other than as /me, /say and a command's feedback do."""
        named = [name for name in names if name in self.message]
        return bool(named) and not self.message.startswith(("* ", *(f"[{name}" for name in named)))


Typed = ChatLine | SlashCommand | ScriptCommand | ConsoleCommand
Entry = Typed | Presence | ServerPhase | CrashLine | PassedOver

_PHASES = {
    "Starting minecraft server version ": ServerPhase.STARTING,
    "Done (": ServerPhase.READY,
    "RCON running on ": ServerPhase.READY,
    "Stopping server": ServerPhase.STOPPING,
}


def parse(
    line: str,
    line_before: str = "",
    chat_patterns: Sequence[str] = (),
    *,
    has_styled_chat: bool = False,
    layout: Layout = STANDARD,
) -> Entry:
    header, message = split(line, layout)
    if message.endswith(_HERE) and _is_unknown_command_error(line_before, layout):
        typed = message.removeprefix(_SYSTEM_CHAT).removesuffix(_HERE)
        if not header or (header.is_the_games and re.match(r"/?\w", typed)):
            return ConsoleCommand(typed)
    if not header:
        return PassedOver("it has no header, so it continues the line before")
    if header.level in ("ERROR", "FATAL") and _CRASH.match(message):
        return CrashLine()
    if header.level != "INFO":
        return PassedOver("it is not at the level INFO")
    if from_script := _parse_script_line(message, header):
        return from_script
    if (header.is_the_games or header.is_obfuscated) and (entry := _parse_record(message)):
        return entry
    if has_styled_chat and header.is_the_games:  # Which logs chat as a system message.
        message = message.removeprefix(_SYSTEM_CHAT)
        found = None if message.startswith("<") else _STYLED_CHAT.match(message)
        if found and _RELAY.match(found["tag"] or ""):
            return PassedOver("it was relayed from outside the game")
        if found:
            reading = Reading(found["player"].rstrip(), found["text"], found["tag"] or "")
            return ChatLine([reading], is_on_chat_thread=False)
    return _parse_chat(message.removeprefix(_NOT_SECURE), header, chat_patterns)


def as_logged(line: str, sayers: Iterable[str], layout: Layout = STANDARD) -> LogLine | None:
    """Return None for a line that may be what one of `sayers` typed, as with /me and /say."""
    header, message = split(line, layout)
    message = message.removeprefix(_SYSTEM_CHAT)
    is_said = (sayer := _SAYER.match(message)) and any(name in sayer[0] for name in sayers)
    if is_said or message.startswith(("* ", "<", _NOT_SECURE)) or message.endswith(_HERE):
        return None
    if header and header.is_on_chat_thread:
        return None
    return LogLine(message, bool(header and header.is_the_games))


def _is_unknown_command_error(line: str, layout: Layout) -> bool:
    header, message = split(line, layout)
    if not header or not header.is_the_games:
        return False
    return bool(_UNKNOWN_COMMAND.fullmatch(message.removeprefix(_SYSTEM_CHAT)))


def _parse_script_line(message: str, header: Header) -> ScriptCommand | None:
    logger = header.logger.removesuffix("/")
    if (start := _SCRIPT_STARTS.get(logger)) and (found := start.match(message)):
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(message[found.end() :], type=ScriptCommand)
    return None


def _parse_record(message: str) -> Entry | None:
    if found := _COMMAND.match(message):
        return SlashCommand(found["name"], found["text"])
    if found := _JOIN.match(message) or _LEAVE.match(message):
        return Presence(found["name"], has_joined=found.re is _JOIN)
    return next((phase for start, phase in _PHASES.items() if message.startswith(start)), None)


def _parse_chat(message: str, header: Header, chat_patterns: Sequence[str]) -> Entry:
    is_on_chat_thread = header.is_on_chat_thread
    usual = _usual_readings(message) if header.is_the_games else []
    found = (re.match(pattern, message[:MAX_CHAT_PATTERN_LENGTH]) for pattern in chat_patterns)
    by_pattern = [Reading(f["player"] or "", f["text"] or "") for f in found if f]
    splits = usual or (_plugin_readings(message) if is_on_chat_thread and not by_pattern else [])
    readings = [*usual[:1], *by_pattern, *splits[bool(usual) :]]
    if readings:
        return ChatLine(readings, is_on_chat_thread)
    why = "it is in no known chat format" if header.is_the_games else "a mod logged it"
    why += ". If it is chat, add a pattern for it to chatPatterns"
    return PassedOver(why, message, is_on_chat_thread)


def _usual_readings(message: str) -> list[Reading]:
    ends = _AFTER_BRACKET.finditer(message) if message.startswith("<") else ()
    return [Reading(message[1 : e.start()], message[e.end() :]) for e in islice(ends, _MOST_SPLITS)]


def _plugin_readings(message: str) -> list[Reading]:
    """Such as `[VIP] Steve: hi` or `[world] <Steve> hi`. A sign inside a tag ends no name."""
    found = () if message.startswith("* ") else _AFTER_NAME.finditer(message)
    readings = []
    for end in islice((sign for sign in found if sign["end"]), _MOST_SPLITS):
        name = message[: end.start()]
        name = name.replace("<", "", 1) if end[0].startswith(">") else name
        readings.append(Reading(name.strip(), message[end.end() :]))
    return readings
