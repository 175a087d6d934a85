"""What the plugins have added: triggers, commands and listeners."""

import re
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from bridge.commands.call import Command, grow_tree
from bridge.config.assistant import check_prefix
from bridge.minecraft.players import Player
from bridge.parser.tree import Tree
from bridge.plugins.chat import Chat

Moment = Literal["join", "leave"]
Listener = Callable[[Player], Coroutine[Any, Any, object]]
TriggerHandler = Callable[[Chat], Coroutine[Any, Any, object]]

# Chinese, Japanese and Korean keyboards run the question straight on from the prefix.
_AFTER_WORD = r"(?=$|[\s,:]|[\u3001-\ud7af\uff01-\uffef])[,:]?"


@dataclass
class Additions:
    """One plugin's."""

    triggers: dict[str, TriggerHandler] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)
    listeners: list[tuple[Moment, Listener]] = field(default_factory=list)


class Match(NamedTuple):
    handler: TriggerHandler
    prefix: str
    text: str


class Registry:
    """Built afresh for each reload, so the old one can serve until the new one is whole."""

    def __init__(self, own_commands: list[Command]) -> None:
        self._own_commands = own_commands
        self._patterns: list[tuple[str, re.Pattern[str], re.Pattern[str] | None]] = []
        self._handlers: dict[str, TriggerHandler] = {}
        self.by_plugin: dict[str, Additions] = {}
        self.tree: Tree[Command] = grow_tree(own_commands)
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
        self.tree = grow_tree([*self._commands(), command])  # Raises if it clashes.
        self.by_plugin[plugin].commands.append(command)

    def withdraw(self, plugin: str) -> None:
        self.by_plugin[plugin] = Additions()
        self.tree = grow_tree(self._commands())
        self._index_triggers()

    def match(self, text: str, *, is_slash: bool) -> Match | None:
        """Find the trigger for a chat line, or for a slash command without its slash."""
        for prefix, in_chat, as_slash in self._patterns:
            pattern = as_slash if is_slash else in_chat
            if pattern and (found := pattern.match(text)):
                typed = f"/{_slash_word(prefix)}" if is_slash else prefix
                return Match(self._handlers[prefix], typed, text[found.end() :].strip())
        return None

    def listeners(self, moment: Moment) -> list[Listener]:
        everyone = (pair for added in self.by_plugin.values() for pair in added.listeners)
        return [listener for when, listener in everyone if when == moment]

    def _commands(self) -> list[Command]:
        return self._own_commands + [c for added in self.by_plugin.values() for c in added.commands]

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


def _slash_word(prefix: str) -> str:
    return re.sub(r"^\W+", "", prefix)


def _pattern(prefix: str) -> re.Pattern[str]:
    ending = _AFTER_WORD if prefix[-1].isalnum() else ""
    spellings = "|".join(map(re.escape, _spellings(prefix)))
    return re.compile(rf"\s*(?:{spellings}){ending}", re.IGNORECASE)


def _spellings(prefix: str) -> set[str]:
    return {prefix, prefix.replace("!", "！")}  # As a Japanese or Chinese keyboard gives it.
