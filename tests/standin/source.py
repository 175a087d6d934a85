"""Who runs a command, where, and what becomes of its feedback."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from .entity import OVERWORLD, SPAWN, Entity, Position
from .reader import CommandError

if TYPE_CHECKING:
    from .game import Game

CONSOLE = "Server"
PAPER_PIECES = 33


class FunctionReturn(BaseException):
    """Unwinds from `return` to the function that it ends. Not an error."""

    def __init__(self, succeeded: bool, value: int) -> None:
        self.succeeded = succeeded
        self.value = value


class Source(NamedTuple):
    game: "Game"
    name: str
    output: Callable[[str], None] | None = None  # None inside a function, where all is silent.
    informs_ops: bool = False
    permission: int = 4
    sender: str = ""  # The console, or a player's UUID. `execute as` changes only `name`.
    entity: Entity | None = None
    position: Position = SPAWN
    dimension: str = OVERWORLD
    is_returning: bool = False  # Under `return run`, where only the first result counts.

    def reply(self, text: str) -> None:
        if self.output:
            self.output(text)

    def reply_in_pieces(self, *pieces: str) -> None:
        """Reply with one translated message. Paper ends it after 33 pieces, of any length."""
        shown = [piece for piece in pieces if piece]
        if self.game.flavor.is_paper and len(shown) > PAPER_PIECES:
            shown[PAPER_PIECES:] = ["..."]
        self.reply("".join(shown))

    def report(self, error: CommandError) -> None:
        if error.args:
            self.reply(str(error))

    def announce(self, text: str) -> None:
        """Feedback on a change, which ops and the log are shown too."""
        if self.output:
            self.output(text)
            if self.informs_ops:
                self.game.inform_ops(self, text)

    def as_entity(self, entity: Entity) -> "Source":
        return self._replace(entity=entity, name=entity.display_name)

    def at_entity(self, entity: Entity) -> "Source":
        return self._replace(position=entity.position, dimension=entity.dimension)


def listed(items: Iterable[Iterable[str]]) -> list[str]:
    """The pieces of each item, with a comma between the items."""
    return [piece for item in items for piece in (", ", *item)][1:]


# A parsed command. It returns its result, or None if it has none, and raises CommandError to fail.
Action = Callable[[Source], int | None]
