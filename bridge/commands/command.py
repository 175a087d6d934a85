"""What a command is, and who sent it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TypeVar

from bridge.commands.parser.arguments import ArgumentType, Token
from bridge.commands.parser.tree import Tree
from bridge.common.errors import BridgeError
from bridge.common.i18n import did_you_mean
from bridge.common.player import Player
from bridge.common.secrets import mask_possible_keys
from bridge.text.spans import Reply, Span, shorten

ROOT = "dbwapi"
CONSOLE_WORD = "aidb"
"""Works in the server's console where an alias in commands.yml has taken `dbwapi`."""

Handler = Callable[..., Awaitable[Reply]]
H = TypeVar("H", bound=Handler)


class Channel(Enum):
    """Where a command was typed."""

    CHAT = "chat"
    SLASH = "a slash command"
    SERVER_CONSOLE = "the server's console"
    CONSOLE = "the bridge's console"
    SHELL = "the shell"

    @property
    def is_through_log(self) -> bool:
        """If so, others can read it, and it may have been faked."""
        return self not in (Channel.CONSOLE, Channel.SHELL)


class Effect(IntEnum):
    """How much a command can change, and so how sure we must be of who sent it."""

    SHOW = auto()
    ADJUST = auto()
    """Changes something, but no saved setting. It is logged."""
    SAVE = auto()
    """Changes a saved setting. It needs `confirm` whenever it came through the log."""
    RISKY = auto()
    """Changes anything else of value, and needs the same."""


@dataclass(frozen=True)
class Sender:
    channel: Channel
    player: Player | None = None

    def __str__(self) -> str:
        return f"{self.player.name} ({self.channel.value})" if self.player else self.channel.value

    @property
    def identity(self) -> str:
        return self.player.uuid if self.player else "console"

    def link(self, words: str, label: str | None = None) -> Span:
        """Return a command as this sender would type it, which a click fills in."""
        mark = {Channel.CHAT: "!", Channel.SLASH: "/"}.get(self.channel, "")
        command = f"{mark}{ROOT} {words}"
        return Span(label or command.rstrip(), "yellow", suggest=command)


@dataclass(frozen=True)
class Sensitive(Token):
    """An argument that may hold a secret. It does if `show` hides any of it."""

    show: Callable[[str], str] = str


@dataclass(frozen=True)
class Known(Token):
    """An argument that must be one of the names that `suggest` gives."""

    unknown: str = ""
    """What to say if it is not, with the places `{name}` and `{hint}`."""
    listing: str = ""
    """The command that lists them."""

    def check(self, context: object, name: str) -> None:
        if name not in (names := [*self.suggestions(context)]):
            hint = did_you_mean(name, names, self.listing)
            # With its arguments swapped, a command has the key where the name should be.
            raise BridgeError(self.unknown, name=shorten(mask_possible_keys(name), 80), hint=hint)


@dataclass(frozen=True, eq=False)
class Command:
    usage: str
    summary: str
    handler: Handler
    """Takes the context, the Sender, then the arguments in the order typed."""
    effect: Effect
    types: Mapping[str, ArgumentType]
    guard: Callable[..., object] | None = None
    """Takes what the handler takes, before `confirm` and after, and may refuse."""
    context: object = None
    """What it works on, such as the host. An argument's suggestions are drawn from it too."""


class Group(list[Command]):
    def __init__(self, **types: ArgumentType) -> None:
        """`types` are those of the arguments that its commands share, by name."""
        super().__init__()
        self._types = types

    def command(
        self,
        usage: str,
        summary: str,
        effect: Effect = Effect.SHOW,
        guard: Callable[..., object] | None = None,
        **types: ArgumentType,
    ) -> Callable[[H], H]:
        """Declare a command by its usage line. An argument with no type is a Token."""

        def declare(handler: H) -> H:
            self.append(Command(usage, summary, handler, effect, self._types | types, guard))
            return handler

        return declare


def build_tree(commands: Iterable[Command]) -> Tree[Command]:
    """Raises ValueError if two clash."""
    tree: Tree[Command] = Tree()
    for command in commands:
        tree.add(f"{ROOT} {command.usage}", command, command.types, command.context)
    return tree
