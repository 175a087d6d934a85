"""What the game must know of the commands to complete them. The bridge still parses the rest."""

import re

from msgspec import Struct

from bridge.commands.command import ROOT, Command, Known, Sensitive
from bridge.commands.parser.arguments import Boolean
from bridge.commands.parser.tree import Node
from bridge.commands.triggers import without_marks
from bridge.conversations.personas import Personas
from bridge.host import Host

# Nothing else goes into a script, so nothing can break out of its quotes.
_PLAIN_NAME = re.compile(r"[\w.:/@+-]+")


class Branch(Struct, rename="camel", omit_defaults=True):
    word: str
    below: list["Branch"] = []
    takes_text: bool = False
    names: str = ""
    """Which of the outline's lists Tab offers for that text."""
    is_withheld: bool = False
    """The text may hold a key."""
    level: int = 0


class Outline(Struct):
    roots: list[Branch]
    lists: dict[str, list[str]]


def outline_of(host: Host) -> Outline:
    lists: dict[tuple[str, ...], str] = {}

    def branch(node: Node[Command]) -> Branch:
        found = Branch(node.name, [*map(branch, node.literals.values())])
        if argument := node.argument:
            found.takes_text, found.is_withheld = True, _may_hold_key(argument)
            if names := _names(argument, host):
                found.names = lists.setdefault(names, _key(len(lists)))
        return found

    admins = branch(host.commands.tree.root.literals[ROOT])
    admins.level = host.config.settings.command_permission_level
    words = {without_marks(prefix) for prefix in host.shared(Personas).by_prefix()}
    personas = [Branch(word, takes_text=True) for word in sorted(words - {ROOT})]
    return Outline([admins, *personas], {key: [*names] for names, key in lists.items()})


def _key(number: int) -> str:
    """Carpet takes only letters."""
    return f"names{chr(ord('A') + number)}"


def _may_hold_key(node: Node[Command]) -> bool:
    return isinstance(node.type, Sensitive) or any(map(_may_hold_key, node.children()))


def _names(node: Node[Command], host: Host) -> tuple[str, ...]:
    """Only those of the config files: others, such as players', change too often for a script."""
    if isinstance(node.type, Boolean) or (isinstance(node.type, Known) and node.source is host):
        return tuple(sorted(filter(_PLAIN_NAME.fullmatch, node.type.suggestions(node.source))))
    return ()
