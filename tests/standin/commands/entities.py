"""Commands that make, mark, move and remove entities."""

import re
from collections.abc import Callable
from uuid import uuid4

from ..arguments import read_coordinates
from ..data_holders import load_entity, uuid_from_tag
from ..entity import PLAYER, Entity, Position, title_of
from ..nbt import Compound
from ..player import Player
from ..reader import CommandError, Reader
from ..snbt_reader import read_compound
from ..source import Action, Source
from ..targets import describe, read_entities, read_entity, read_score_holders
from .registry import command

_COORDINATES = re.compile(r" [~^0-9.-]+ [~^0-9.-]+ [~^0-9.-]+")


def spawn(source: Source, kind: str, position: Position, nbt: Compound) -> Entity:
    uuid = uuid_from_tag(nbt.get("UUID")) or str(uuid4())
    if kind == PLAYER or source.game.entity(uuid):
        raise CommandError("Unable to summon entity")
    entity = Entity(kind, uuid, dimension=source.dimension)
    load_entity(entity, nbt, source.game.version)
    entity.position = position
    source.game.world.entities[uuid] = entity
    return entity


@command("summon")
def summon(reader: Reader) -> Action:
    kind, coordinates = reader.next(Reader.identifier), reader.optional(read_coordinates, None)
    nbt: Compound = reader.optional(read_compound, {})

    def run(source: Source) -> int:
        position = coordinates.position(source) if coordinates else source.position
        source.announce(f"Summoned new {spawn(source, kind, position, nbt).display_name}")
        return 1

    return run


@command("kill")
def kill(reader: Reader) -> Action:
    targets = reader.next(read_entities)

    def run(source: Source) -> int:
        world, entities = source.game.world, targets.entities(source)
        for entity in entities:
            if isinstance(entity, Player):
                entity.health = 0
            elif world.entities.pop(entity.uuid, None):
                world.scoreboard.forget(entity.score_holder)
        source.announce(f"Killed {describe(entities)}")
        return len(entities)

    return run


@command("tag")
def tag(reader: Reader) -> Action:
    targets, adds = reader.next(read_entities), reader.choice("add", "remove") == "add"
    name = reader.next(Reader.word)

    def run(source: Source) -> int:
        entities = targets.entities(source)
        changing = [entity for entity in entities if (name in entity.tags) != adds]
        if not changing:
            already = "Target either already has the tag or has too many tags"
            raise CommandError(already if adds else "Target does not have this tag")
        for entity in changing:
            (entity.tags.append if adds else entity.tags.remove)(name)
        done, towards = ("Added", "to") if adds else ("Removed", "from")
        source.announce(f"{done} tag '{name}' {towards} {describe(entities)}")
        return len(changing)

    return run


@command("team")
def team(reader: Reader) -> Action:
    adds, name = reader.choice("add", "join") == "add", reader.next(Reader.word)
    members = None if adds else reader.next(read_score_holders)

    def run(source: Source) -> int:
        teams = source.game.world.teams
        if adds == (name in teams):
            raise CommandError(
                "A team already exists by that name" if adds else f"Unknown team '{name}'"
            )
        joining = set(members(source)) if members else set()
        for others in teams.values():
            others -= joining
        teams.setdefault(name, set()).update(joining)
        return 1

    return run


@command("tp", "teleport")
def teleport(reader: Reader) -> Action:
    targets, find_destination = reader.next(read_entities), _destination(reader)

    def run(source: Source) -> int:
        entities = targets.entities(source)
        destination, label = find_destination(source)
        for entity in entities:
            entity.position, entity.dimension = destination.position, destination.dimension
        source.announce(f"Teleported {describe(entities)} to {label}")
        return len(entities)

    return run


def _destination(reader: Reader) -> Callable[[Source], tuple[Source, str]]:
    """Finds a source that stands at the destination, and the destination's name in feedback."""
    if _COORDINATES.match(reader.text, reader.cursor):
        coordinates = reader.next(read_coordinates)

        def place(source: Source) -> tuple[Source, str]:
            position = coordinates.position(source)
            return source._replace(position=position), ", ".join(f"{axis:f}" for axis in position)

        return place
    selector = reader.next(read_entity)

    def entity(source: Source) -> tuple[Source, str]:
        (found,) = selector.entities(source)
        return source.at_entity(found), found.display_name

    return entity


@command("effect")
def effect(reader: Reader) -> Action:
    reader.choice("give")
    targets, name = reader.next(read_entities), reader.next(Reader.identifier)
    if not reader.accept("infinite"):
        reader.optional(lambda reader: reader.integer(1, 1_000_000), None)
    amplifier = reader.optional(lambda reader: reader.integer(0, 255), 0)
    reader.optional(Reader.boolean, None)

    def run(source: Source) -> int:
        entities = targets.entities(source)
        for entity in entities:
            entity.effects[name] = amplifier
        source.announce(f"Applied effect {title_of(name)} to {describe(entities, 'targets')}")
        return len(entities)

    return run
