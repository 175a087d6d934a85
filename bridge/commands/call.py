"""What a command is, who sent it, and what its handler is given."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TypeVar

from bridge.commands.confirmations import Confirmations
from bridge.common.text import Reply, Span
from bridge.core import Core
from bridge.minecraft.players import Player
from bridge.parser.arguments import ArgumentType, Token
from bridge.parser.tree import Tree

ROOT = "dbwapi"
CONSOLE_WORD = "aidb"
"""Works in the server's console where an alias in commands.yml has taken `dbwapi`."""

Handler = Callable[..., Awaitable[Reply]]
H = TypeVar("H", bound=Handler)


class Way(Enum):
    """Where a command was typed."""

    CHAT = "chat"
    SLASH = "a slash command"
    SERVER_CONSOLE = "the server's console"
    CONSOLE = "the bridge's console"
    SHELL = "the shell"

    @property
    def is_through_log(self) -> bool:
        """If so, others can read it, and it may have been faked."""
        return self not in (Way.CONSOLE, Way.SHELL)


class Effect(IntEnum):
    """How much a command can change, and so how sure we must be of who sent it."""

    SHOW = auto()
    ADJUST = auto()
    """Changes something, but no saved setting. It is logged."""
    SAVE = auto()
    """Changes a saved setting. From a chat line it needs `confirm`."""
    RISKY = auto()
    """Needs `confirm` whenever it came through the log."""


@dataclass(frozen=True)
class Sender:
    way: Way
    player: Player | None = None

    def __str__(self) -> str:
        return f"{self.player.name} ({self.way.value})" if self.player else self.way.value

    @property
    def identity(self) -> str:
        return self.player.uuid if self.player else "console"

    def link(self, words: str, label: str | None = None) -> Span:
        """Return a command as this sender would type it, which a click fills in."""
        mark = {Way.CHAT: "!", Way.SLASH: "/"}.get(self.way, "")
        command = f"{mark}{ROOT} {words}"
        return Span(label or command.rstrip(), "yellow", suggest=command)


@dataclass(frozen=True)
class Sensitive(Token):
    """An argument that may hold a secret. It does if `show` hides any of it."""

    show: Callable[[str], str] = str


@dataclass(frozen=True, eq=False)
class Command:
    usage: str
    summary: str
    handler: Handler
    """Takes the Call, then the arguments in the order typed."""
    effect: Effect
    types: Mapping[str, ArgumentType]
    guard: Callable[..., object] | None = None
    """For a change: takes what the handler takes, before `confirm` and after, and may refuse."""


@dataclass(frozen=True)
class Call:
    sender: Sender
    core: Core
    tree: Tree[Command]
    confirmations: Confirmations


class Group(list[Command]):
    def add(
        self,
        usage: str,
        summary: str,
        effect: Effect = Effect.SHOW,
        guard: Callable[..., object] | None = None,
        **types: ArgumentType,
    ) -> Callable[[H], H]:
        """Declare a command by its usage line. An argument with no type is a Token."""

        def declare(handler: H) -> H:
            self.append(Command(usage, summary, handler, effect, types, guard))
            return handler

        return declare


def grow_tree(commands: list[Command]) -> Tree[Command]:
    tree: Tree[Command] = Tree()
    for command in commands:
        tree.add(f"{ROOT} {command.usage}", command, command.types)
    return tree
