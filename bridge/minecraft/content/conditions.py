"""Evaluates NeoForge's and Fabric's load conditions.

Each result is True, False, or None if only a mod's code could tell.
"""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any

from bridge.minecraft.content.packs import listed

CONDITION_KEYS = (
    "neoforge:conditions",
    "fabric:load_conditions",
    "forge:conditions",
    "porting_lib:conditions",
    "conditions",
)


@dataclass
class Conditions:
    """Evaluates load conditions against the server's mods, items and tags."""

    mods: Container[str]
    has_item: Callable[[str], bool | None]
    has_tag: Callable[[str], bool | None]

    def allow(self, file: dict[str, Any]) -> bool | None:
        """Return whether all of a file's load conditions hold, or None if that is unknown."""
        return _all(self._evaluate(one) for key in CONDITION_KEYS for one in listed(file.get(key)))

    def _evaluate(self, condition: dict[str, Any]) -> bool | None:
        """Return whether one condition holds, or None if that is unknown."""
        loader, _colon, kind = str(condition.get("condition") or condition["type"]).partition(":")
        values = listed(condition.get("values"))
        is_of_items = condition.get("registry", "item") in ("item", "minecraft:item")
        if loader not in ("neoforge", "forge", "fabric") or not is_of_items:
            return None
        match kind:
            case "true" | "always":
                return True
            case "false" | "never":
                return False
            case "not":
                return _not(self._evaluate(condition["value"]))
            case "and":
                return _all(map(self._evaluate, values))
            case "or":
                return _not(_all(_not(self._evaluate(value)) for value in values))
            case "mod_loaded":
                return condition["modid"] in self.mods
            case "all_mods_loaded":
                return all(mod in self.mods for mod in values)
            case "any_mods_loaded":
                return any(mod in self.mods for mod in values)
            case "tag_empty":
                return _not(self.has_tag(condition["tag"]))
            case "tags_populated" | "item_tags_populated":
                return _all(map(self.has_tag, values))
            case "item_exists" | "registered":
                return self.has_item(condition.get("item") or condition["value"])
            case "registry_contains":
                return _all(map(self.has_item, values))
        return None


def _not(verdict: bool | None) -> bool | None:
    """Negate a result. An unknown one stays unknown."""
    return None if verdict is None else not verdict


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    """Return False if any result is False, else None if any is unknown, else True."""
    found = set(verdicts)
    if False in found:
        return False
    return None if None in found else True
