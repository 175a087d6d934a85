"""What the plugins have added: triggers, commands and listeners."""

import contextlib
import re
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.commands.command import Command, build_tree
from bridge.common.errors import InvalidError
from bridge.host import Host
from bridge.plugins.chat import Chat

TriggerHandler = Callable[[Chat], Coroutine[Any, Any, object]]

# Chinese, Japanese and Korean keyboards run the question straight on from the prefix.
_AFTER_WORD = r"(?=$|[\s,:]|[\u3001-\ud7af\uff01-\uffef])[,:]?"


@dataclass
class Additions:
    """One plugin's."""

    triggers: dict[str, TriggerHandler] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)
    listeners: list[tuple[type, Callable[[Any], object]]] = field(default_factory=list)


class Match(NamedTuple):
    handler: TriggerHandler
    prefix: str
    text: str


class Registry:
    """Built afresh for each reload, so the old one can serve until the new one is whole."""

    def __init__(self, host: Host, replaced: list[Command]) -> None:
        """`replaced` are the old one's commands, with which the new ones may clash."""
        self._host = host
        self._replaced = {command.usage for command in replaced}
        self._signed_up: contextlib.ExitStack | None = None
        self._patterns: list[tuple[str, re.Pattern[str], re.Pattern[str] | None]] = []
        self._handlers: dict[str, TriggerHandler] = {}
        self.by_plugin: dict[str, Additions] = {}
        self.words: list[str] = []
        """Each chat line that is for a trigger holds one of these, once case-folded."""

    def add_trigger(self, plugin: str, prefix: str, handler: TriggerHandler) -> None:
        check_prefix(prefix)
        for owner, additions in self.by_plugin.items():
            if prefix.strip().casefold() in map(str.casefold, additions.triggers):
                raise ValueError(f"The trigger {prefix} belongs to {owner}. Choose another.")
        self.by_plugin[plugin].triggers[prefix.strip()] = handler
        self._index_triggers()

    def add_command(self, plugin: str, command: Command) -> None:
        others = dict.fromkeys(self._host.commands.tree.root.commands())
        staying = [other for other in others if other.usage not in self._replaced]
        build_tree([*staying, *self.commands(), command])  # Raises if it clashes.
        self.by_plugin[plugin].commands.append(command)
        self._replaced.add(command.usage)
        if self._signed_up:  # A plugin may add more after its setup.
            self.sign_up()

    def add_listener(self, plugin: str, kind: type, listener: Callable[[Any], object]) -> None:
        self.by_plugin[plugin].listeners.append((kind, listener))
        if self._signed_up:
            self.sign_up()

    def sign_up(self) -> None:
        """Put all the commands and listeners in force."""
        self.sign_off()
        self._signed_up = contextlib.ExitStack()
        self._signed_up.callback(self._host.add_commands(self.commands(), None))
        for added in self.by_plugin.values():
            for kind, listener in added.listeners:
                self._signed_up.callback(self._host.on(kind, listener))

    def sign_off(self) -> None:
        if self._signed_up:
            self._signed_up.close()
        self._signed_up = None

    def withdraw(self, plugin: str) -> None:
        self.by_plugin[plugin] = Additions()
        self._index_triggers()

    def match(self, text: str, *, is_slash: bool) -> Match | None:
        """Find the trigger for a chat line, or for a slash command without its slash."""
        for prefix, in_chat, as_slash in self._patterns:
            pattern = as_slash if is_slash else in_chat
            if pattern and (found := pattern.match(text)):
                typed = f"/{_slash_word(prefix)}" if is_slash else prefix
                return Match(self._handlers[prefix], typed, text[found.end() :].strip())
        return None

    def commands(self) -> list[Command]:
        return [command for added in self.by_plugin.values() for command in added.commands]

    def _index_triggers(self) -> None:
        self._handlers = {
            prefix: handler
            for added in self.by_plugin.values()
            for prefix, handler in added.triggers.items()
        }
        longest_first = sorted(self._handlers, key=len, reverse=True)
        self._patterns = [
            (prefix, _pattern(prefix), _pattern(word) if (word := _slash_word(prefix)) else None)
            for prefix in longest_first
        ]
        self.words = [form.casefold() for prefix in longest_first for form in _spellings(prefix)]


def check_prefix(prefix: str) -> None:
    word = prefix.strip().casefold()
    if not word or not word.isprintable() or word.lstrip("!/") == "dbwapi":
        raise InvalidError('a trigger\'s prefix must be a word of its own, such as "!ai"')


def _slash_word(prefix: str) -> str:
    return re.sub(r"^\W+", "", prefix)


def _pattern(prefix: str) -> re.Pattern[str]:
    ending = _AFTER_WORD if prefix[-1].isalnum() else ""
    spellings = "|".join(map(re.escape, _spellings(prefix)))
    return re.compile(rf"\s*(?:{spellings}){ending}", re.IGNORECASE)


def _spellings(prefix: str) -> set[str]:
    return {prefix, prefix.replace("!", "！")}  # As a Japanese or Chinese keyboard gives it.
