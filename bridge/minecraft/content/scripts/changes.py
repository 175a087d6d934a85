"""The ways in which scripts can affect a thing."""

from dataclasses import dataclass, field
from enum import IntFlag, auto

EVERY_THING = "*"
"""Stands in place of an id for what scripts may do to any thing."""


class Change(IntFlag):
    """What a pack's scripts do to a thing."""

    RECIPES = auto()
    """They remove or rewrite a recipe that makes it, so that recipe is left out."""
    PERHAPS_RECIPES = auto()
    """They may remove or rewrite a recipe that makes it, so that recipe is left out."""
    ADDED = auto()
    """They add a recipe that makes it."""
    PERHAPS_ADDED = auto()
    """A recipe that they add or change may make it."""
    USES = auto()
    """They add, remove or rewrite a recipe that takes it."""
    PERHAPS_USES = auto()
    """A recipe that they add or change may take it."""
    IN_DOUBT = auto()
    """A recipe for it is kept, but is one of too many that a script may change."""
    LOOT = auto()
    """They change loot or trades that have it, or what it drops."""


@dataclass
class LootChanges:
    """The loot that a pack's scripts may change."""

    tables: set[str] = field(default_factory=set)
    """The ids of the loot tables that may gain or lose drops."""
    items: set[str] = field(default_factory=set)
    """The items that any table may lose."""
