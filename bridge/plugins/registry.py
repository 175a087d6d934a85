"""Keeps what the plugins have registered: triggers, commands, tools and listeners."""

import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.ai.tools import Tool
from bridge.commands.command import Command, build_tree
from bridge.commands.triggers import check_prefix, match_prefix, spellings_of
from bridge.common.player import Player
from bridge.common.tasks import Tasks
from bridge.conversations.personas import FindVoice, Personas
from bridge.events import PluginListenersChanged
from bridge.host import Host
from bridge.plugins.chat import Chat
from bridge.plugins.guard import Guard

OfferTool = Callable[[Player | None, bool], Tool | None]
"""Returns a tool if it suits the question, given its asker and whether the answer is public."""


class TriggerHandler(NamedTuple):
    """What a plugin registered for a trigger."""

    run: Callable[[Chat], Coroutine[Any, Any, object]]
    is_public: bool
    voice: FindVoice | None = None


@dataclass
class Plugin:
    """One loaded plugin, with everything that it has registered."""

    name: str
    guard: Guard
    kept: dict[str, Any]
    is_limited: bool
    is_loaded: bool = False
    waits_for_server: bool = False
    has_stopped: bool = False
    settings_kind: type | None = None
    """The dataclass that it gave to `own_settings`, by which `config set` checks a value."""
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
        """Return whether the plugin listens for this kind of event."""
        return any(heard is kind for heard, _listener in self.listeners)

    def withdraw(self) -> None:
        """Drop everything that the plugin has registered."""
        self.triggers, self.commands, self.listeners, self.tools = {}, [], [], {}


class Match(NamedTuple):
    """A chat line that is for a trigger: its handler, the prefix as typed, and the rest."""

    handler: TriggerHandler
    prefix: str
    text: str


class Registry:
    """All the plugins, and the checks that keep their names from clashing."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._signed_up = contextlib.ExitStack()
        self.in_force: list[Plugin] = []
        self.newest: list[Plugin] = []
        """The same as `in_force`, except during a reload: the old ones serve until that ends."""
        host.shared(Personas).by_prefix = self._personas

    def add_trigger(self, plugin: Plugin, prefix: str, handler: TriggerHandler) -> None:
        """Register a trigger. Raises ValueError if another has its prefix."""
        check_prefix(prefix)
        for owner in self.newest:
            if prefix.strip().casefold() in map(str.casefold, owner.triggers):
                raise ValueError(
                    f"The trigger {prefix} belongs to {owner.name}. Choose another prefix."
                )
        plugin.triggers[prefix.strip()] = handler

    def add_command(self, plugin: Plugin, command: Command) -> None:
        """Register a command. Raises if it clashes with another."""
        old = {command.usage for command in _commands(self.in_force)}
        others = [
            other for other in self._host.commands.tree.root.commands() if other.usage not in old
        ]
        build_tree([*others, *_commands(self.newest), command])  # Raises if it clashes.
        plugin.commands.append(command)
        self.sync_with_host()

    def add_listener(self, plugin: Plugin, kind: type, listener: Callable[[Any], object]) -> None:
        """Register a listener for one kind of event."""
        plugin.listeners.append((kind, listener))
        self.sync_with_host()

    def add_tool(self, plugin: Plugin, name: str, offer: OfferTool) -> None:
        """Register a tool. Raises ValueError if another has its name."""
        for owner in self.newest:
            if name in owner.tools:
                raise ValueError(f"The tool {name} belongs to {owner.name}. Choose another name.")
        plugin.tools[name] = offer

    def sync_with_host(self) -> None:
        """Replace the host's plugin commands and listeners with those of the active plugins."""
        self._signed_up.close()
        self._signed_up.callback(self._host.add_commands(_commands(self.in_force), None))
        for plugin in self.in_force:
            for kind, listener in plugin.listeners:
                self._signed_up.callback(self._host.on(kind, listener))
        self._host.events.emit(PluginListenersChanged())

    def words(self) -> list[str]:
        """Return every spelling of every trigger prefix, case-folded, to filter the log."""
        return [form.casefold() for prefix in self._triggers() for form in spellings_of(prefix)]

    def match(self, text: str, *, is_slash: bool) -> Match | None:
        """Find the trigger for a chat line, or for a slash command without its slash."""
        triggers = self._triggers()
        found = match_prefix(triggers, text, is_slash=is_slash)
        return Match(triggers[found.prefix], found.as_typed, found.text) if found else None

    def _personas(self) -> dict[str, FindVoice]:
        """Return the function that finds each persona's voice, by the trigger's prefix.

        During the first load, the plugins that are set up so far count.
        """
        return {
            prefix.casefold(): handler.voice
            for plugin in self.in_force or self.newest
            for prefix, handler in plugin.triggers.items()
            if handler.voice
        }

    def _triggers(self) -> dict[str, TriggerHandler]:
        """Return the handlers of the plugins that are in force, by prefix."""
        return {p: handler for plugin in self.in_force for p, handler in plugin.triggers.items()}


def _commands(plugins: list[Plugin]) -> list[Command]:
    return [command for plugin in plugins for command in plugin.commands]
