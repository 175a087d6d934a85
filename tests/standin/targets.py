"""Entity arguments: selectors, player names and UUIDs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from .entity import Entity
from .player import Player
from .reader import CommandError, Reader
from .source import Source

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


@dataclass
class Selector:
    candidates: Callable[[Source], list[Entity]]
    players_only: bool = True

    def find(self, source: Source) -> list[Entity]:
        return self.candidates(source)

    def players(self, source: Source) -> list[Player]:
        if found := [entity for entity in self.find(source) if isinstance(entity, Player)]:
            return found
        raise CommandError("No player was found")


def read_entities(reader: Reader) -> Selector:
    if reader.skip("@s"):
        return Selector(lambda source: [source.entity] if source.entity else [])
    if reader.skip("@a"):
        return Selector(lambda source: [*source.game.players.values()])
    start = reader.cursor
    name = reader.string()
    if _UUID.fullmatch(name):
        uuid = str(UUID(name))
        return Selector(lambda source: _as_list(source.game.players.get(uuid)), players_only=False)
    if not 0 < len(name) <= 16:
        raise reader.error("Invalid name or UUID", start)
    return Selector(lambda source: _as_list(source.game.player_named(name)))


def read_players(reader: Reader) -> Selector:
    selector = read_entities(reader)
    if not selector.players_only:
        raise reader.error(
            "Only players may be affected by this command, "
            "but the provided selector includes entities",
            at=0,
        )
    return selector


def _as_list(entity: Entity | None) -> list[Entity]:
    return [entity] if entity else []
