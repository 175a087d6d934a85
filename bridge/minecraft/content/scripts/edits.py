"""What scripts do, in terms that are the same for KubeJS and CraftTweaker."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

Name = str | re.Pattern[str] | None
"""An id, a `#tag`, an `@mod`, a pattern to search ids for, or None for one that is unknown."""


class Field(Enum):
    """A property of a recipe that a script can select it by."""

    ID = auto()
    MOD = auto()
    TYPE = auto()
    INPUT = auto()
    OUTPUT = auto()


@dataclass(frozen=True)
class Has:
    """Selects the recipes in which a field has any of these names."""

    field: Field
    names: tuple[Name, ...]
    is_exact: bool = True
    """False if the script may mean only some of what the names cover."""


@dataclass(frozen=True)
class AllOf:
    """Selects the recipes that pass every filter. With no filters, that is all of them."""

    filters: tuple["Filter", ...] = ()


@dataclass(frozen=True)
class AnyOf:
    """Selects the recipes that pass at least one filter."""

    filters: tuple["Filter", ...] = ()


@dataclass(frozen=True)
class Not:
    """Selects the recipes that fail a filter."""

    filter: "Filter"


Filter = Has | AllOf | AnyOf | Not

SOME = Has(Field.ID, (None,))
"""Selects recipes by something that is unknown."""


@dataclass
class TagEdit:
    """One change to a tag."""

    tag: str
    """It is empty for a removal from every tag of items."""
    added: list[Name] = field(default_factory=list)
    removed: list[Name] = field(default_factory=list)
    """The tag itself is listed if it is emptied."""
    is_sure: bool = True


@dataclass
class Edits:
    """All that one mod's scripts do."""

    changed: list[tuple[str, Filter]] = field(default_factory=list)
    """The recipes that are removed, rewritten or replaced, each with the script that does it."""
    made: list[Name] = field(default_factory=list)
    """The outputs of new recipes."""
    used: list[Name] = field(default_factory=list)
    """The inputs of new recipes."""
    mentioned: list[Name] = field(default_factory=list)
    """What new recipes name, where it is unknown whether as an input or an output."""
    tags: list[TagEdit] = field(default_factory=list)
    loot: list[Name] = field(default_factory=list)
    """The items, blocks, mobs and loot tables that changes to loot and trades name."""
    cut_loot: list[Name] = field(default_factory=list)
    """The loot tables, blocks and mobs that may lose drops."""
    extended_loot: list[Name] = field(default_factory=list)
    """The loot tables, blocks and mobs that may gain drops."""
    lost_drops: list[Name] = field(default_factory=list)
    """The items that are taken out of tables which a script picks by a pattern or a type."""

    def lose_track(self, file: str) -> None:
        """Record that a script may do anything to any recipe."""
        self.changed.append((file, SOME))
        self.mentioned.append(None)
