"""What the plugins have added: triggers, commands and listeners."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.ai.tools import Tool
from bridge.commands.command import Command, build_tree
from bridge.common.errors import InvalidError
from bridge.common.player import Player
from bridge.common.tasks import Tasks
from bridge.events import Advancement, Death
from bridge.host import Host
from bridge.ledger.records import Limit
from bridge.minecraft.loglines import LogLine
from bridge.plugins.chat import Chat
from bridge.plugins.guard import Guard
from bridge.plugins.happenings import Announcer

# Chinese, Japanese and Korean keyboards run the question straight on from the prefix.
_AFTER_WORD = r"(?=$|[\s,:]|[\u3001-\ud7af\uff01-\uffef])(?![０-９Ａ-Ｚａ-ｚ])[,:，：、]?"
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


class Voice(NamedTuple):
    """How a trigger would answer one player, for a datapack that names it as its persona."""

    source: str
    """The account that is charged."""
    system: str = ""
    models: Sequence[str] = ()
    failover: bool = True
    knowledge: bool = False
    limits: Sequence[Limit] = ()


FindVoice = Callable[[Player | None], Awaitable[Voice]]
OfferTool = Callable[[Player | None, bool], Tool | None]
"""Takes the asker, and whether all will see the answer."""


class TriggerHandler(NamedTuple):
    run: Callable[[Chat], Coroutine[Any, Any, object]]
    is_public: bool
    voice: FindVoice | None = None


@dataclass
class Plugin:
    name: str
    guard: Guard
    kept: dict[str, Any]
    is_limited: bool
    is_loaded: bool = False
    waits_for_server: bool = False
    has_stopped: bool = False
    background: Tasks = field(default_factory=Tasks)
    triggers: dict[str, TriggerHandler] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)
    listeners: list[tuple[type, Callable[[Any], object]]] = field(default_factory=list)
    tools: dict[str, OfferTool] = field(default_factory=dict)
    schedules: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    on_unload: list[Callable[[], object]] = field(default_factory=list)
    handlers: Tasks = field(default_factory=Tasks)
    """The events that it is working on."""

    def hears(self, kind: type) -> bool:
        return any(heard is kind for heard, _listener in self.listeners)

    def withdraw(self) -> None:
        self.triggers, self.commands, self.listeners, self.tools = {}, [], [], {}


class Match(NamedTuple):
    handler: TriggerHandler
    prefix: str
    text: str


class Registry:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._signed_up = contextlib.ExitStack()
        self.in_force: list[Plugin] = []
        self.newest: list[Plugin] = []
        """The same, except during a reload: the old ones serve until the new are all set up."""

    def add_trigger(self, plugin: Plugin, prefix: str, handler: TriggerHandler) -> None:
        check_prefix(prefix)
        for owner in self.newest:
            if prefix.strip().casefold() in map(str.casefold, owner.triggers):
                raise ValueError(f"The trigger {prefix} belongs to {owner.name}. Choose another.")
        plugin.triggers[prefix.strip()] = handler

    def add_command(self, plugin: Plugin, command: Command) -> None:
        old = {command.usage for command in _commands(self.in_force)}
        others = [
            other for other in self._host.commands.tree.root.commands() if other.usage not in old
        ]
        build_tree([*others, *_commands(self.newest), command])  # Raises if it clashes.
        plugin.commands.append(command)
        self.sign_up()

    def add_listener(self, plugin: Plugin, kind: type, listener: Callable[[Any], object]) -> None:
        plugin.listeners.append((kind, listener))
        self.sign_up()

    def add_tool(self, plugin: Plugin, name: str, offer: OfferTool) -> None:
        for owner in self.newest:
            if name in owner.tools:
                raise ValueError(f"The tool {name} belongs to {owner.name}. Choose another name.")
        plugin.tools[name] = offer

    def voices(self) -> dict[str, FindVoice]:
        return {p.casefold(): found.voice for p, found in self._triggers().items() if found.voice}

    def sign_up(self) -> None:
        """Bring the host up to date with the plugins in force."""
        self._signed_up.close()
        self._signed_up.callback(self._host.add_commands(_commands(self.in_force), None))
        for kind, listener in (pair for plugin in self.in_force for pair in plugin.listeners):
            self._signed_up.callback(self._host.on(kind, listener))
        if self._host.events.is_heard(Death, Advancement):  # Only then is every line read.
            self._signed_up.callback(self._host.on(LogLine, self._host.shared(Announcer).hear))

    def words(self) -> list[str]:
        """Each chat line that is for a trigger holds one of these, once case-folded."""
        return [form.casefold() for prefix in self._triggers() for form in _spellings(prefix)]

    def match(self, text: str, *, is_slash: bool) -> Match | None:
        """Find the trigger for a chat line, or for a slash command without its slash."""
        triggers = self._triggers()
        for prefix in sorted(triggers, key=len, reverse=True):
            word = re.sub(r"^\W+", "", prefix) if is_slash else prefix
            if word and (found := _pattern(word).match(text)):
                return Match(triggers[prefix], "/" * is_slash + word, text[found.end() :].strip())
        return None

    def _triggers(self) -> dict[str, TriggerHandler]:
        return {p: handler for plugin in self.in_force for p, handler in plugin.triggers.items()}


def check_prefix(prefix: str) -> None:
    word = prefix.strip().casefold()
    if not word or not word.isprintable() or word.lstrip("!/") == "dbwapi":
        raise InvalidError('a trigger\'s prefix must be a word of its own, such as "!ai"')


def _commands(plugins: list[Plugin]) -> list[Command]:
    return [command for plugin in plugins for command in plugin.commands]


def _pattern(prefix: str) -> re.Pattern[str]:
    ending = _AFTER_WORD if prefix[-1].isalnum() else ""
    spellings = "|".join(map(re.escape, _spellings(prefix)))
    return re.compile(rf"\s*(?:{spellings}){ending}", re.IGNORECASE)


def _spellings(prefix: str) -> set[str]:
    """A Japanese or Chinese keyboard may give the marks, the letters or both in full width."""
    word = re.sub(r"^\W+", "", prefix)
    marks = prefix.removesuffix(word)
    return {prefix.replace("!", "！")} | {
        first + rest
        for first in (marks, marks.translate(_FULL_WIDTH))
        for rest in (word, word.translate(_FULL_WIDTH))
    }
