"""Anything that a selector can find."""

from dataclasses import dataclass, field

Position = tuple[float, float, float]

OVERWORLD = "minecraft:overworld"
SPAWN: Position = (0.5, 64.0, 0.5)


@dataclass(eq=False)
class Entity:
    kind: str
    uuid: str
    position: Position = SPAWN
    dimension: str = OVERWORLD
    tags: list[str] = field(default_factory=list)

    @property
    def display_name(self) -> str:
        return self.kind.partition(":")[2].replace("_", " ").title()
