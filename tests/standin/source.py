"""Who runs a command, where, and what becomes of its feedback."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .entity import OVERWORLD, SPAWN, Entity, Position

if TYPE_CHECKING:
    from .game import Game

CONSOLE = "Server"


class Source(NamedTuple):
    game: "Game"
    name: str
    output: Callable[[str], None] | None = None  # None inside a function, where all is silent.
    informs_ops: bool = False
    permission: int = 4
    entity: Entity | None = None
    position: Position = SPAWN
    dimension: str = OVERWORLD

    def reply(self, text: str) -> None:
        if self.output:
            self.output(text)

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


# A parsed command. It returns its result, or None if it has none, and raises CommandError to fail.
Action = Callable[[Source], int | None]
