"""The types that hold a recipe."""

from collections.abc import Iterable, Iterator

import msgspec

CRAFTING_TABLE = "minecraft:crafting_table"


class Slot(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One input or output of a recipe."""

    any_of: tuple[str, ...]
    """The things that fit the slot."""
    but_not: tuple[str, ...] = ()
    count: float = 1
    """The number of items, or the millibuckets of a fluid or a chemical. It is 0 if not fixed."""
    chance: float | None = 1
    """How likely an output is. It is None if it comes by chance, at odds that no file gives."""
    is_kept: bool = False
    """Whether an input is not used up."""
    is_optional: bool = False
    note: str = ""
    """A few English words on the slot, such as "as the container"."""
    letter: str = ""
    """The slot's letter in the recipe's pattern."""


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True, gc=False, tag_field="form"):
    """A recipe of a known type, in which every key has been understood."""

    id: str
    type: str
    machine: str
    """Where it is made, in English."""
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    pattern: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """English sentences on what else it needs, such as heat, and on its steps and its time."""
    machine_items: tuple[str, ...] = ()
    """The items that are its machine."""
    title: str = ""
    """The item that stands for the recipe in the game, as one does for a ritual."""
    has_one_outcome: bool = False
    """Whether only one of its outputs comes out each time."""
    fuel_ticks: int = 0
    """How long fuel must burn for it, as in a furnace."""
    is_certain: bool = True
    """False if a condition that we cannot judge may have turned it off."""

    @property
    def result(self) -> str:
        """The thing by which a player knows the recipe."""
        return self.title or self.outputs[0].any_of[0]

    def used_up(self) -> list[Slot]:
        """Return the inputs that must be supplied anew each time."""
        return [slot for slot in self.inputs if not (slot.is_kept or slot.is_optional)]

    def things(self) -> Iterator[str]:
        """Yield each thing that the recipe names as an input, an output or its title."""
        for slot in (*self.inputs, *self.outputs):
            yield from (*slot.any_of, *slot.but_not)
        if self.title:
            yield self.title


class RawRecipe(msgspec.Struct, frozen=True, omit_defaults=True, gc=False, tag_field="form"):
    """A recipe that no table explains. Nothing may be concluded from its keys."""

    id: str
    type: str
    structure: str
    """Its JSON in brief, with names in place of ids."""
    mentions: tuple[str, ...]
    """Each thing that one of its ids may stand for."""
    likely_results: tuple[str, ...] = ()
    """What it seems to give, judging by its keys. This guess only picks the recipes to show."""
    likely_inputs: tuple[str, ...] = ()
    """What it seems to take, likewise."""
    is_certain: bool = True

    def things(self) -> Iterator[str]:
        """Yield each thing that the recipe may name."""
        yield from self.mentions


AnyRecipe = Recipe | RawRecipe


def interpreted(recipes: Iterable[AnyRecipe]) -> list[Recipe]:
    """Return those of the recipes that a table explains."""
    return [recipe for recipe in recipes if isinstance(recipe, Recipe)]
