"""Outlines the commands, so that the game can complete them. The bridge still parses them."""

import re

from msgspec import Struct

from bridge.commands.command import ROOT, Command, Known, Sensitive
from bridge.commands.parser.arguments import Boolean
from bridge.commands.parser.tree import Node
from bridge.commands.triggers import without_marks
from bridge.conversations.personas import Personas
from bridge.host import Host

# Only such names are written into a script, so no name can break out of its quotes.
_PLAIN_NAME = re.compile(r"[\w.:/@+-]+")


class Branch(Struct, rename="camel", omit_defaults=True):
    """One literal word of a command, with the words or the free text that may follow it."""

    word: str
    below: list["Branch"] = []
    takes_text: bool = False
    names: str = ""
    """The key in `Outline.lists` of the names that Tab offers for the text."""
    is_withheld: bool = False
    """Whether the text may hold an API key, and so must stay out of the log."""
    level: int = 0
    """The permission level that a player needs for the command."""


class Outline(Struct):
    """The top-level commands, and the lists of Tab suggestions that their branches refer to."""

    roots: list[Branch]
    lists: dict[str, list[str]]


def outline_of(host: Host) -> Outline:
    """Build the outline of the `dbwapi` command, and of a command for each persona."""
    list_keys: dict[tuple[str, ...], str] = {}

    def branch(node: Node[Command]) -> Branch:
        """Convert a node of the command tree, and collect its Tab suggestions."""
        found = Branch(node.name, [branch(child) for child in node.literals.values()])
        if argument := node.argument:
            found.takes_text = True
            found.is_withheld = _may_hold_key(argument)
            if names := _fixed_suggestions(argument, host):
                found.names = list_keys.setdefault(names, _list_key(len(list_keys)))
        return found

    admin_command = branch(host.commands.tree.root.literals[ROOT])
    admin_command.level = host.config.settings.command_permission_level
    words = {without_marks(prefix) for prefix in host.shared(Personas).by_prefix()}
    personas = [Branch(word, takes_text=True) for word in sorted(words - {ROOT})]
    return Outline(
        [admin_command, *personas], {key: list(names) for names, key in list_keys.items()}
    )


def _list_key(number: int) -> str:
    """Return the key for a list of suggestions. Carpet accepts only letters in it."""
    return f"names{chr(ord('A') + number)}"


def _may_hold_key(node: Node[Command]) -> bool:
    """Return True if this argument, or any argument after it, may hold an API key."""
    return isinstance(node.type, Sensitive) or any(map(_may_hold_key, node.children()))


def _fixed_suggestions(node: Node[Command], host: Host) -> tuple[str, ...]:
    """Return an argument's Tab suggestions, if they are booleans or come from the config.

    Other suggestions, such as players' names, change too often for a script.
    """
    if isinstance(node.type, Boolean) or (isinstance(node.type, Known) and node.source is host):
        names = node.type.suggestions(node.source)
        return tuple(sorted(name for name in names if _PLAIN_NAME.fullmatch(name)))
    return ()
