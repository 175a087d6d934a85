"""Entity arguments: selectors, player names and UUIDs."""

import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from .arguments import Range, read_equals, read_range
from .entity import PLAYER, Entity
from .nbt import matches
from .player import Player
from .reader import CommandError, Reader
from .snbt_reader import read_compound
from .source import Source

EntityTest = Callable[[Entity, Source], bool]

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_SELECTOR_TYPE = re.compile(r"@.?")
_SORTS = ("arbitrary", "nearest", "furthest", "random")
_INAPPLICABLE = {"@s": ("limit", "sort"), "@a": ("type",), "@p": ("type",), "@r": ("type",)}


@dataclass
class Selector:
    candidates: Callable[[Source], list[Entity]]
    players_only: bool = True
    limit: int | None = None
    sort: str = "arbitrary"
    tests: list[EntityTest] = field(default_factory=list)

    def find(self, source: Source) -> list[Entity]:
        found = self.candidates(source)
        for test in self.tests:
            found = [entity for entity in found if test(entity, source)]
        if self.sort == "random":
            random.shuffle(found)
        elif self.sort != "arbitrary":
            found.sort(
                key=lambda entity: math.dist(entity.position, source.position),
                reverse=self.sort == "furthest",
            )
        return found[: self.limit]

    def entities(self, source: Source) -> list[Entity]:
        if found := self.find(source):
            return found
        raise CommandError("No entity was found")

    def players(self, source: Source) -> list[Player]:
        if found := [entity for entity in self.find(source) if isinstance(entity, Player)]:
            return found
        raise CommandError("No player was found")


def read_entities(reader: Reader) -> Selector:
    if reader.peek() == "@":
        return _read_selector(reader)
    start = reader.cursor
    name = reader.string()
    if _UUID.fullmatch(name):
        uuid = name.lower()
        return Selector(lambda source: _just(source.game.entity(uuid)), False, limit=1)
    if not 0 < len(name) <= 16:
        raise reader.error("Invalid name or UUID", start)
    return Selector(lambda source: _just(source.game.player_named(name)), limit=1)


def read_entity(reader: Reader) -> Selector:
    selector = read_entities(reader)
    if selector.limit != 1:
        message = "Only one entity is allowed, but the provided selector allows more than one"
        raise reader.error(message, at=0)
    return selector


def read_players(reader: Reader) -> Selector:
    selector = read_entities(reader)
    if not selector.players_only:
        raise reader.error(
            "Only players may be affected by this command, "
            "but the provided selector includes entities",
            at=0,
        )
    return selector


def read_score_holders(reader: Reader, single: bool = False) -> Callable[[Source], list[str]]:
    if reader.peek() == "@":
        selector = read_entity(reader) if single else read_entities(reader)
        return lambda source: [entity.score_holder for entity in selector.entities(source)]
    name = reader.token()
    if name == "*" and not single:
        return lambda source: source.game.world.scoreboard.holders()

    def resolve(source: Source) -> list[str]:
        entity = source.game.entity(name) or source.game.player_named(name)
        return [entity.score_holder if entity else name]

    return resolve


def read_score_holder(reader: Reader) -> Callable[[Source], str]:
    holders = read_score_holders(reader, single=True)
    return lambda source: holders(source)[0]


def describe(targets: list[Entity] | list[Player], plural: str = "entities") -> str:
    return targets[0].display_name if len(targets) == 1 else f"{len(targets)} {plural}"


def _just(entity: Entity | None) -> list[Entity]:
    return [entity] if entity else []


def _executor(source: Source) -> list[Entity]:
    return _just(source.entity)


def _all_players(source: Source) -> list[Entity]:
    return [*source.game.players.values()]


def _all_entities(source: Source) -> list[Entity]:
    return [*source.game.players.values(), *source.game.world.entities.values()]


_SELECTORS: dict[str, Callable[[], Selector]] = {
    "@s": lambda: Selector(_executor, limit=1),
    "@a": lambda: Selector(_all_players),
    "@p": lambda: Selector(_all_players, limit=1, sort="nearest"),
    "@r": lambda: Selector(_all_players, limit=1, sort="random"),
    "@e": lambda: Selector(_all_entities, players_only=False),
    "@n": lambda: Selector(_all_entities, players_only=False, limit=1, sort="nearest"),
}


def _read_selector(reader: Reader) -> Selector:
    start = reader.cursor
    kind = reader.take(_SELECTOR_TYPE)
    if kind not in _SELECTORS:
        raise reader.error(f"Unknown selector type '{kind}'", start)
    selector = _SELECTORS[kind]()
    if reader.skip("["):
        reader.items("]", lambda reader: _read_option(reader, kind, selector))
    return selector


def _read_option(reader: Reader, kind: str, selector: Selector) -> None:
    start = reader.cursor
    option = reader.string()
    read_equals(reader)
    if option in _INAPPLICABLE.get(kind, ()):
        raise reader.error(f"Option '{option}' isn't applicable here", start)
    match option:
        case "limit":
            selector.limit = reader.integer(low=1)
        case "sort":
            selector.sort = reader.word()
            if selector.sort not in _SORTS:
                raise reader.error(f"Invalid or unknown sort type '{selector.sort}'", start)
        case "distance":
            selector.tests.append(_within(read_range(reader, float)))
        case "scores":
            reader.expect("{")
            selector.tests += reader.items("}", _read_score_test)
        case "type" | "tag" | "team" | "name" | "nbt" | "predicate":
            negated = reader.skip("!")
            test = _read_test(reader, option, selector, negated)
            selector.tests.append(lambda entity, source: test(entity, source) != negated)
        case _:
            raise reader.error(f"The stand-in has no selector option '{option}'", start)


def _read_test(reader: Reader, option: str, selector: Selector, negated: bool) -> EntityTest:
    match option:
        case "type":
            kind = reader.identifier()
            selector.players_only |= kind == PLAYER and not negated
            return lambda entity, _: entity.kind == kind
        case "tag":
            tag = reader.word()
            return lambda entity, _: tag in entity.tags if tag else not entity.tags
        case "team":
            team = reader.word()
            return lambda e, source: e.score_holder in source.game.world.teams.get(team, ())
        case "name":
            name = reader.string()
            return lambda e, _: name == (e.name if isinstance(e, Player) else e.display_name)
        case "nbt":
            pattern = read_compound(reader)
            return lambda entity, source: matches(pattern, entity.to_nbt(source.game.version))
    predicate = reader.identifier()
    return lambda entity, source: source.game.packs.predicate(predicate)(
        source.as_entity(entity).at_entity(entity)
    )


def _within(distance: Range) -> EntityTest:
    return lambda entity, source: (
        entity.dimension == source.dimension
        and distance.holds(math.dist(entity.position, source.position))
    )


def _read_score_test(reader: Reader) -> EntityTest:
    objective = reader.word()
    read_equals(reader)
    bounds = read_range(reader)
    return lambda entity, source: bounds.holds(
        source.game.world.scoreboard.score(entity.score_holder, objective)
    )
