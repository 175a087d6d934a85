"""Estimates how much effort a recipe is, so that the one that players mean can be chosen."""

import functools
from collections.abc import Iterable, Iterator, Sequence

from bridge.knowledge.planning.gathering import effort_to_find, gathering_efforts, is_block
from bridge.minecraft.content.origins.model import Record
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.recipes.model import CRAFTING_TABLE, AnyRecipe, Recipe, Slot
from bridge.minecraft.content.things import is_measured, is_tag, is_words, mod_of

# This is added for each item made. A machine must save much before it is the usual way.
_MACHINE_EFFORTS = {CRAFTING_TABLE: 0.1, "minecraft:furnace": 0.3}
EVERYDAY_MACHINES = frozenset(_MACHINE_EFFORTS)
_OTHER_MACHINE_EFFORT = 1.5
# The effort is multiplied by this for a by-product, for another mod's recipe, and for one in doubt.
_UNUSUAL_FACTOR = 4
_MILLIBUCKETS_PER_ITEM = 100
# A recipe with one of these ids is the pack's own, whichever mod its result is from.
_PACK_NAMESPACES = {"minecraft", "kubejs", "crafttweaker"}


class Efforts:
    """Estimates the efforts of gathering and of making. Mining one common block is 1."""

    def __init__(
        self, content: Content, recipes: Sequence[AnyRecipe], origins: Iterable[Record]
    ) -> None:
        self._content = content
        self._other_mods = content.layers.mods.keys() - _PACK_NAMESPACES
        self._members = functools.cache(self._members_of)
        self._crafted = {
            thing
            for recipe in recipes
            if isinstance(recipe, Recipe) and CRAFTING_TABLE in recipe.machine_items
            for thing in self.usual_results(recipe)
        }
        self.gathered = gathering_efforts(origins, self._crafted, content.tags)

    def results(self, recipe: AnyRecipe) -> set[str]:
        """Return each thing that a recipe may give, and its title.

        For a recipe that is not interpreted this is a guess, which only decides when it is shown.
        """
        if not isinstance(recipe, Recipe):
            return set(self._members(recipe.likely_results, ()))
        things = {thing for slot in recipe.outputs for thing in self._members(slot.any_of, ())}
        return things | {recipe.title} if recipe.title else things

    def usual_results(self, recipe: Recipe) -> list[str]:
        """Return the things for which a recipe could be the usual way.

        One mod's recipe is never the usual way to an item of the game or of another mod.
        """
        things = (thing for _slot, thing in self.known_results(recipe))
        return [thing for thing in things if not self._is_foreign(recipe, thing)]

    def known_results(self, recipe: Recipe) -> Iterator[tuple[Slot, str]]:
        """Yield each output that is one known thing at known odds, with that thing."""
        for slot in recipe.outputs:
            group = self._members(slot.any_of, ())
            if slot.chance and len(group) == 1 and not is_words(group[0]):
                yield slot, group[0]

    def input_groups(self, recipe: Recipe) -> list[tuple[str, ...]]:
        """Return the things that fit each slot that a recipe uses up."""
        return [self._members(slot.any_of, slot.but_not) for slot in recipe.used_up()]

    def may_be_natural(self, thing: str, use: Recipe) -> bool:
        """Return True for a block that is neither crafted nor unpacked by this use of it."""
        is_packed = thing in self._crafted or CRAFTING_TABLE in use.machine_items
        return is_block(thing, self._content.names) and not is_packed

    def of_gathering(self, thing: str) -> float:
        """Return the effort of getting a thing with no recipe."""
        return self.gathered.get(thing) or effort_to_find(thing, self._content.names)

    def of_making(self, recipe: Recipe, thing: str, input_efforts: Iterable[float]) -> float:
        """Return the effort of one thing by a recipe, given that of one of each used-up input."""
        effort = self.of_inputs(recipe, thing, input_efforts) + machine_effort(recipe)
        if self._giving(recipe, thing)[0] is not recipe.outputs[0]:
            effort *= _UNUSUAL_FACTOR
        if self._is_foreign(recipe, thing):
            effort *= _UNUSUAL_FACTOR
        if not recipe.is_certain:
            effort *= _UNUSUAL_FACTOR
        return effort

    def of_inputs(self, recipe: Recipe, thing: str, input_efforts: Iterable[float]) -> float:
        """Return the part of `of_making` that is the effort of the inputs."""
        made = sum(_items_in(slot) * (slot.chance or 0.01) for slot in self._giving(recipe, thing))
        inputs = zip(recipe.used_up(), input_efforts, strict=True)
        return sum(_items_in(slot) * one for slot, one in inputs) / made

    def _giving(self, recipe: Recipe, thing: str) -> list[Slot]:
        """Return the outputs that give a thing. For the recipe's title, that is the first."""
        giving = [slot for slot in recipe.outputs if thing in self._members(slot.any_of, ())]
        return giving or [recipe.outputs[0]]

    def _is_foreign(self, recipe: Recipe, thing: str) -> bool:
        """Return True if a recipe is one mod's, and the thing is the game's or another mod's."""
        return mod_of(recipe.id) in self._other_mods and mod_of(recipe.id) != mod_of(thing)

    def _members_of(self, any_of: tuple[str, ...], but_not: tuple[str, ...]) -> tuple[str, ...]:
        """Return the things that fit a slot, with tags replaced by their members."""

        def members(thing: str) -> list[str]:
            return self._content.tags.members(thing) if is_tag(thing) else [thing]

        excluded = {member for thing in but_not for member in members(thing)}
        taken = dict.fromkeys(member for thing in any_of for member in members(thing))
        return tuple(thing for thing in taken if thing not in excluded)


def machine_effort(recipe: Recipe) -> float:
    """Return the effort of using a recipe's machine."""
    efforts = (_MACHINE_EFFORTS.get(item) for item in recipe.machine_items)
    return next(filter(None, efforts), _OTHER_MACHINE_EFFORT)


def is_at_everyday_machine(recipe: Recipe) -> bool:
    """Return True for a recipe of the crafting table or the furnace, which every player has."""
    return not EVERYDAY_MACHINES.isdisjoint(recipe.machine_items)


def _items_in(slot: Slot) -> float:
    """Return a slot's count, with a fluid's millibuckets counted as so many items."""
    return (slot.count / _MILLIBUCKETS_PER_ITEM if is_measured(slot.any_of[0]) else slot.count) or 1
