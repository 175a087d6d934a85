"""The three things that hold NBT: command storage, entities and blocks."""

import json
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from .arguments import read_coordinates
from .entity import Entity
from .nbt import Compound, IntArray, Tag, clone
from .player import Player
from .reader import CommandError, Reader
from .source import Source
from .targets import read_entity
from .versions import Version
from .world import BlockPlace, World

KINDS = ("storage", "entity", "block")


class DataHolder(ABC):
    """Each also has the words that `data` uses for it."""

    contents_label: list[str]  # In pieces.
    modified_message: str
    location: str

    @abstractmethod
    def read(self) -> Compound: ...

    @abstractmethod
    def write(self, data: Compound) -> None: ...


@dataclass
class _Storage(DataHolder):
    world: World
    name: str

    def __post_init__(self) -> None:
        self.contents_label = ["Storage ", self.name, " has the following contents: "]
        self.modified_message = f"Modified storage {self.name}"
        self.location = f"in storage {self.name}"

    def read(self) -> Compound:
        return self.world.storage.get(self.name, {})

    def write(self, data: Compound) -> None:
        self.world.storage[self.name] = data


@dataclass
class _EntityData(DataHolder):
    entity: Entity
    version: Version

    def __post_init__(self) -> None:
        name = self.entity.display_name
        self.contents_label = [*self.entity.display_pieces, " has the following entity data: "]
        self.modified_message = f"Modified entity data of {name}"
        self.location = f"on {name}"

    def read(self) -> Compound:
        return self.entity.to_nbt(self.version)

    def write(self, data: Compound) -> None:
        if isinstance(self.entity, Player):
            raise CommandError("Unable to modify player data")
        load_entity(self.entity, data, self.version)


@dataclass
class _BlockData(DataHolder):
    world: World
    place: BlockPlace

    def __post_init__(self) -> None:
        if self.place not in self.world.blocks:
            raise CommandError("The target block is not a block entity")
        where = ", ".join(map(str, self.place[1:]))
        self.contents_label = [where, " has the following block data: "]
        self.modified_message = f"Modified block data of {where}"
        self.location = f"on block {where}"

    def read(self) -> Compound:
        return self.world.blocks[self.place].nbt

    def write(self, data: Compound) -> None:
        self.world.blocks[self.place] = self.world.blocks[self.place]._replace(nbt=data)


HolderFinder = Callable[[Source], DataHolder]


def next_holder(reader: Reader) -> HolderFinder:
    kind = reader.choice(*KINDS)
    return reader.next(lambda reader: read_holder(reader, kind))


def read_holder(reader: Reader, kind: str) -> HolderFinder:
    if kind == "storage":
        name = reader.identifier()
        return lambda source: _Storage(source.game.world, name)
    if kind == "entity":
        selector = read_entity(reader)
        return lambda source: _EntityData(selector.entities(source)[0], source.game.version)
    coordinates = read_coordinates(reader)
    return lambda source: _BlockData(source.game.world, coordinates.block(source))


def load_entity(entity: Entity, data: Compound, version: Version) -> None:
    nbt = clone(data)
    if isinstance(tags := nbt.pop("Tags", None), list):
        entity.tags = [tag for tag in tags if isinstance(tag, str)]
    match nbt.pop("Pos", None):
        case [float(x), float(y), float(z)]:
            entity.position = (x, y, z)
    if entity.kind != "minecraft:marker" and not version.since(1, 21, 5):
        nbt.pop("data", None)  # Until then only markers kept data of a pack's own.
    entity.custom_name = _custom_name(nbt.get("CustomName"), version)
    entity.other_nbt = nbt


def uuid_from_tag(tag: Tag) -> str | None:
    if isinstance(tag, IntArray) and len(tag) == 4:
        return str(UUID(bytes=struct.pack(">4i", *tag)))
    return None


def _custom_name(name: Tag, version: Version) -> str | None:
    # Until 1.21.5 the name is JSON inside a string, read leniently enough to allow one bare word.
    if not version.modern_snbt and not (isinstance(name, str) and re.fullmatch(r"\w+", name)):
        try:
            name = json.loads(name)
        except (TypeError, ValueError):
            return None
    text = name.get("text") if isinstance(name, dict) else name
    return text if isinstance(text, str) else None
