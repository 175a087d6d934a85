"""Judges loot conditions in one situation, such as "killed by a player, with Looting III"."""

from typing import Any

from bridge.minecraft.content.origins.amounts import NotUnderstoodError, constant
from bridge.minecraft.content.origins.circumstances import SHEARS, Circumstance, Scene, parts_of
from bridge.minecraft.content.origins.fields import (
    Json,
    kind_of,
)
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.things import full_id

_ATTACKERS = ("attacker", "direct_attacker", "attacking_player")


class Judge(Scene):
    """Gives the chance that a condition holds in a scene."""

    def allows(self, owner: Json) -> float:
        """Return the chance that all the conditions of a pool, an entry or a function hold."""
        return self._all(owner.get("conditions", owner.get("condition")))

    def _all(self, conditions: Any) -> float:
        chance = 1.0
        for condition in listed(conditions):
            chance *= self._chance(condition)
            if not chance:
                break
        return chance

    def _chance(self, condition: Json | str) -> float:
        """Return a condition's chance. One that is not understood is a circumstance of its own."""
        try:
            if isinstance(condition, str):
                return self._named(condition)
            return min(max(self._evaluate(condition), 0), 1)
        except NotUnderstoodError:
            return self._holds(Circumstance(str(condition), is_understood=False))

    def _named(self, predicate: str) -> float:
        """Return the chance of a predicate that has a file. One that names others is not read."""
        condition = self.data.predicates.get(full_id(predicate))
        if not condition or {"terms", "term", "name"} & condition.keys():
            raise NotUnderstoodError
        return self._chance(condition)

    def _evaluate(self, condition: Json) -> float:
        match kind_of(condition, "condition"):
            case "survives_explosion":
                return 1
            case "inverted":
                return 1 - self._chance(condition["term"])
            case "all_of":
                return self._all(condition["terms"])
            case "any_of":
                terms = listed(condition["terms"])
                return 1 - self._all([{"type": "inverted", "term": term} for term in terms])
            case "reference":
                return self._named(condition["name"])
            case "random_chance":
                return constant(condition["chance"])
            case "table_bonus":
                chances = condition["chances"]
                level = self.level_of(condition["enchantment"])
                return constant(chances[min(level, len(chances) - 1)])
            case "random_chance_with_enchanted_bonus":
                if level := self.level_of(condition["enchantment"]):
                    return _at_level(condition["enchanted_chance"], level)
                return constant(condition["unenchanted_chance"])
            case "killed_by_player":
                return self._is("if killed by a player")
            case "neoforge:loot_table_id":
                return full_id(condition["loot_table_id"]) == self.table
            case "neoforge:can_item_perform_ability" if condition["ability"] == "shears_dig":
                return self._holds(SHEARS)
            case "match_tool":
                return self._tool_matches(condition.get("predicate", {}))
            case "block_state_property":
                return self._block_matches(condition["block"], condition.get("properties", {}))
            case "match_block" if condition.keys() <= {"type", "blocks", "state"}:
                return self._block_matches(condition.get("blocks"), condition.get("state", {}))
            case "entity_properties":
                parts = parts_of(condition.get("predicate", {}))
                if condition["entity"] == "this":
                    return all(self._victim_matches(*part) for part in parts)
                if condition["entity"] in _ATTACKERS and parts:
                    return all(self._attacker_matches(*part) for part in parts)
            case "damage_source_properties":
                return all(self._damage_matches(*part) for part in parts_of(condition["predicate"]))
            case "location_check":
                return self._location_matches(condition)
        raise NotUnderstoodError


def _at_level(value: Any, level: int) -> float:
    """Return a value that depends on an enchantment's level."""
    if isinstance(value, dict) and kind_of(value) == "linear":
        return constant(value["base"]) + constant(value["per_level_above_first"]) * (level - 1)
    return constant(value)
