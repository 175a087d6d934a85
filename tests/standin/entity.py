"""Anything that a selector can find."""

import struct
from dataclasses import dataclass, field
from uuid import UUID

from .items import Item
from .nbt import Compound, Float, IntArray, clone
from .versions import Version

Position = tuple[float, float, float]

OVERWORLD = "minecraft:overworld"
DIMENSIONS = (OVERWORLD, "minecraft:the_nether", "minecraft:the_end")
PLAYER = "minecraft:player"
SPAWN: Position = (0.5, 64.0, 0.5)


@dataclass(eq=False)
class Entity:
    kind: str
    uuid: str
    position: Position = SPAWN
    dimension: str = OVERWORLD
    tags: list[str] = field(default_factory=list)
    custom_name: str | None = None
    inventory: dict[int, Item] = field(default_factory=dict)  # By slot; see items.py.
    selected_slot: int = 0
    effects: dict[str, int] = field(default_factory=dict)  # The amplifier of each.
    other_nbt: Compound = field(default_factory=dict)

    @property
    def display_name(self) -> str:
        return self.custom_name or title_of(self.kind)

    @property
    def display_pieces(self) -> list[str]:
        return [self.display_name]

    @property
    def score_holder(self) -> str:
        return self.uuid

    @property
    def uuid_tag(self) -> IntArray:
        return IntArray(struct.unpack(">4i", UUID(self.uuid).bytes))

    def to_nbt(self, version: Version) -> Compound:
        return {
            **clone(self.other_nbt),
            "UUID": self.uuid_tag,
            "Pos": [float(axis) for axis in self.position],
            "Rotation": [Float(0), Float(0)],
            **({"Tags": list(self.tags)} if self.tags else {}),
        }


def title_of(identifier: str) -> str:
    """`minecraft:iron_golem` as English shows it: `Iron Golem`."""
    return identifier.partition(":")[2].replace("_", " ").title()
