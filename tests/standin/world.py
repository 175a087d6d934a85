"""All that a save keeps and a crash loses."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .entity import Entity
from .nbt import Compound
from .scoreboard import Scoreboard

BlockPlace = tuple[str, int, int, int]  # The dimension, then x, y and z.

# Inside the world folder, so that renaming or restoring a world acts as it really does.
_SAVE_FILE = "standin.pickle"


class Block(NamedTuple):
    kind: str
    state: dict[str, str]
    nbt: Compound


@dataclass
class World:
    storage: dict[str, Compound] = field(default_factory=dict)
    scoreboard: Scoreboard = field(default_factory=Scoreboard)
    entities: dict[str, Entity] = field(default_factory=dict)
    player_records: dict[str, dict[str, Any]] = field(default_factory=dict)
    blocks: dict[BlockPlace, Block] = field(default_factory=dict)
    scheduled: list[tuple[int, str]] = field(default_factory=list)  # Game time, function.
    teams: dict[str, set[str]] = field(default_factory=dict)
    disabled_packs: set[str] = field(default_factory=set)
    rules_off: set[str] = field(default_factory=set)
    game_time: int = 0
    day_time: int = 0
    weather: str = "clear"

    @staticmethod
    def load(folder: Path) -> "World":
        path = folder / _SAVE_FILE
        world: World = pickle.loads(path.read_bytes()) if path.exists() else World()
        return world

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _SAVE_FILE).write_bytes(pickle.dumps(self))

    def block_at(self, place: BlockPlace) -> Block:
        return self.blocks.get(place) or Block("minecraft:air", {}, {})
