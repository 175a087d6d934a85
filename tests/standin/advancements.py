"""Advancements, as packs use them: to run a function when a player clicks an entity."""

from dataclasses import dataclass
from typing import Any

from .entity import Entity
from .player import Player
from .predicates import (
    InvalidDataError,
    Predicate,
    compile_entity_predicate,
    compile_predicate,
    required,
)
from .reader import namespaced
from .source import Source
from .versions import Version

_INTERACTED = "minecraft:player_interacted_with_entity"
_IMPOSSIBLE = "minecraft:impossible"


@dataclass(frozen=True)
class Advancement:
    trigger: str
    conditions: dict[str, Predicate]  # On the "player", and on the "entity" clicked.
    reward: str | None

    def is_earned_by_click(self, source: Source, clicked: Entity) -> bool:
        subjects = {"player": source, "entity": source.as_entity(clicked)}
        return self.trigger == _INTERACTED and all(
            test(subjects[who]) for who, test in self.conditions.items()
        )


def compile_advancement(definition: Any, version: Version) -> Advancement:
    criteria = list(required(definition, "criteria", dict).values())
    if len(criteria) != 1:
        raise InvalidDataError("The stand-in plays advancements with exactly one criterion")
    trigger = namespaced(required(criteria[0], "trigger", str))
    conditions = criteria[0].get("conditions", {})
    if trigger not in (_INTERACTED, _IMPOSSIBLE) or conditions.keys() - {"player", "entity"}:
        raise InvalidDataError(f"The stand-in has no such criterion: {criteria[0]!r}")
    reward = definition.get("rewards", {}).get("function")
    return Advancement(
        trigger,
        {who: _compile_condition(condition, version) for who, condition in conditions.items()},
        namespaced(reward) if reward else None,
    )


def grant(source: Source, player: Player, name: str) -> bool:
    """Returns whether it was new to the player. Only then does its reward run."""
    if name in player.advancements:
        return False
    player.advancements.add(name)
    if reward := source.game.packs.advancements[name].reward:
        source.game.functions.run_quietly(reward, source.as_entity(player).at_entity(player))
    return True


def on_click(source: Source, player: Player, clicked: Entity) -> None:
    for name, advancement in list(source.game.packs.advancements.items()):
        if advancement.is_earned_by_click(source, clicked):
            grant(source, player, name)


def _compile_condition(definition: Any, version: Version) -> Predicate:
    if isinstance(definition, dict) and not version.since(26, 3):
        return compile_entity_predicate(definition, version)
    return compile_predicate(definition, version)
