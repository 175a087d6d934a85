"""The types that describe a command, its arguments and its sender."""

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
from bridge.text.spans import Reply, Span, command_button, shorten

ROOT = "dbwapi"
CONSOLE_WORD = "aidb"
"""The word to use in the server's console, where an alias in commands.yml takes `dbwapi`."""

Handler = Callable[..., Awaitable[Reply]]
H = TypeVar("H", bound=Handler)


class Channel(Enum):
    """Where a command was typed."""

    CHAT = "chat"
    SLASH = "a slash command"
    SERVER_CONSOLE = "the server console"
    CONSOLE = "the bridge console"
    SHELL = "a terminal"
    PAGE = "the admin page"

    @property
    def is_through_log(self) -> bool:
        """Whether the line came through the server's log, where it can be read or faked."""
        return self not in (Channel.CONSOLE, Channel.SHELL, Channel.PAGE)


class Effect(IntEnum):
    """How much a command can change, which decides whether its sender must confirm it.

    Example:
        bridge.command("ping", effect=Effect.SHOW)(lambda sender: "Pong")
    """

    SHOW = auto()
    """The command only shows something."""
    ADJUST = auto()
    """The command changes something, but no saved setting. It is written to the audit log.

    It needs `confirm` only from a sender whose name was guessed.
    """
    SAVE = auto()
    """The command changes a saved setting.

    It needs `confirm` if it came through the server's log, because a chat line can be faked.
    """
    RISKY = auto()
    """The command changes anything else of value. It needs `confirm` as `SAVE` does."""


@dataclass(frozen=True)
class Sender:
    """Who sent a command. Its `player` is None for a console or a terminal.

    Example:
        bridge.command("me")(lambda sender: sender.player.name if sender.player else "Admin")
    """

    channel: Channel
    player: Player | None = None
    is_guessed: bool = False
    """Whether the name in chat matched the player only with its tags left out.

    `[Admin] Steve` and `[Not] Steve` then look alike, so each change needs `confirm`.
    """

    def __str__(self) -> str:
        return f"{self.player.name} ({self.channel.value})" if self.player else self.channel.value

    @property
    def identity(self) -> str:
        """The key that this sender's confirmations are held under. All consoles share one."""
        return self.player.uuid if self.player else "console"

    def link(self, words: str, label: str | None = None) -> Span:
        """Return a span that shows a command as this sender would type it. A click fills it in."""
        mark = {Channel.CHAT: "!", Channel.SLASH: "/"}.get(self.channel, "")
        return command_button(f"{mark}{ROOT} {words}", label)


@dataclass(frozen=True)
class Sensitive(Token):
    """An argument that may hold a secret. A value counts as one if `show` hides any of it."""

    show: Callable[[str], str] = str


@dataclass(frozen=True)
class Known(Token):
    """An argument that must be one of the names that `suggest` gives."""

    unknown: str = ""
    """The message for any other name, with the places `{name}` and `{hint}`."""
    listing: str = ""
    """The command that lists the known names."""

    def check(self, context: object, name: str) -> None:
        """Raise BridgeError, with a hint, if the name is not a known one."""
        names = list(self.suggestions(context))
        if name not in names:
            hint = did_you_mean(name, names, self.listing)
            # With its arguments swapped, a command has the key where the name should be.
            raise BridgeError(self.unknown, name=shorten(mask_possible_keys(name), 80), hint=hint)


@dataclass(frozen=True, eq=False)
class Command:
    """One command: its usage line, its handler and how much it can change.

    The handler returns styled spans, which each front end shows in its own way.
    """

    usage: str
    summary: str
    handler: Handler
    """Takes the context, the Sender, then the arguments in the order typed."""
    effect: Effect
    types: Mapping[str, ArgumentType]
    guard: Callable[..., object] | None = None
    """A check that takes the handler's arguments and may raise.

    It runs before `confirm` is asked for, and again after.
    """
    context: object = None
    """The object that the handler works on, such as the host. Suggestions come from it too."""
    follow_up: Handler | None = None
    """Adds to a good reply, and takes it before the handler's arguments.

    It is for slow work that changes nothing, since other changes do not wait for it.
    """


class Group(list[Command]):
    """A list of commands, which are declared with the `command` decorator."""

    def __init__(self, **types: ArgumentType) -> None:
        """Take the types of the arguments that the group's commands share, by argument name."""
        super().__init__()
        self._types = types

    def command(
        self,
        usage: str,
        summary: str,
        effect: Effect = Effect.SHOW,
        guard: Callable[..., object] | None = None,
        follow_up: Handler | None = None,
        **types: ArgumentType,
    ) -> Callable[[H], H]:
        """Declare a command by its usage line. An argument with no type is a Token."""

        def declare(handler: H) -> H:
            kinds = self._types | types
            self.append(Command(usage, summary, handler, effect, kinds, guard, follow_up=follow_up))
            return handler

        return declare


def build_tree(commands: Iterable[Command]) -> Tree[Command]:
    """Build the tree of these commands under `dbwapi`, or raise ValueError if two clash."""
    tree: Tree[Command] = Tree()
    for command in commands:
        tree.add(f"{ROOT} {command.usage}", command, command.types, command.context)
    return tree
