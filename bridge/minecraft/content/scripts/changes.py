"""The ways in which scripts can affect a thing."""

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
