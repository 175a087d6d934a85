"""Judges what kind of thing an item is, and so how much of it the server's files can tell.

The files do not tell all. Obsidian is in some chests, but that is not how a player gets it, and
no recipe says what a compass is for.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.recipes import fits_slot
from bridge.minecraft.content.origins.model import Loot, Ore, Place, Topic
from bridge.minecraft.content.recipes.model import Recipe, interpreted
from bridge.minecraft.content.things import (
    GAME,
    Registry,
    id_of,
    is_measured,
    is_tag,
    make_thing,
    mod_of,
    registry_of,
)

_RECIPES_TRIED = 30
_MANY_USES = 8
_MATERIAL_TAG = re.compile(r"#c:(dusts|gems|ingots|nuggets|plates|raw_materials)\b")
# Unpacking a block is one step back to the thing, and unpacking a chiseled one is three.
_STEPS_BACK = 3


@dataclass
class ItemTraits:
    """What the catalog shows of one thing."""

    catalog: Catalog
    thing: str

    @cached_property
    def is_usually_made(self) -> bool:
        return bool(self.catalog.recipes.usual_way(self.thing))

    @cached_property
    def main_recipe(self) -> Recipe | None:
        """The recipe that a player means, even for a thing that is more often gathered.

        There is none if it is only unpacked, is smelted from its ore, or is made by other mods.
        """
        if way := self.catalog.recipes.usual_way(self.thing):
            return way.recipe
        own = (one for one in self.ways_to_make if mod_of(one.id) == mod_of(self.thing))
        return None if self.ores else next(own, None)

    @cached_property
    def ways_to_make(self) -> list[Recipe]:
        """The first recipes that are meant to make the thing, and do not need it first."""
        recipes = interpreted(self.catalog.recipes.making(self.thing))[:_RECIPES_TRIED]
        return [
            recipe
            for recipe in recipes
            if (recipe.title == self.thing or fits_slot(self._names, recipe.outputs[0]))
            and not self._needs_it(recipe, _STEPS_BACK)
        ]

    @property
    def is_main_recipe_usual(self) -> bool:
        """Whether the main recipe is how players get the thing.

        It is not if it gives the thing only by luck, pours it out of a bottle, or packs what the
        thing itself drops, as with glowstone.
        """
        recipe = self.main_recipe
        if not recipe:
            return False
        if recipe.title == self.thing:
            return True
        sure = [recipe.outputs[0], *(slot for slot in recipe.outputs if slot.chance == 1)]
        if not (self.is_usually_made and any(fits_slot(self._names, slot) for slot in sure)):
            return False
        inputs = [thing for slot in recipe.inputs for thing in slot.any_of]
        if is_measured(self.thing):
            return not any(_path(self.thing) in thing for thing in inputs if not is_measured(thing))
        drops = {drop.stack.item for loot in self.block_drops for drop in loot.drops}
        return not (len(recipe.inputs) == 1 and drops.intersection(inputs))

    @cached_property
    def is_block(self) -> bool:
        """Whether it may be placed, so that the terrain or a building may have it."""
        key = self.catalog.names.translation_key(self.thing)
        return not key or key.startswith("block.")

    @cached_property
    def block_drops(self) -> list[Loot]:
        """What its block drops, unless that is merely itself."""
        return self.catalog.origins.dropped_by(make_thing(id_of(self.thing), Registry.BLOCK))

    @cached_property
    def ores(self) -> list[Ore]:
        """Its ores. Veins of dirt or clay are none, since most of those lie elsewhere."""
        return [ore for ore in self.catalog.origins.ores_for(self.thing) if not ore.is_rock]

    @cached_property
    def loot(self) -> list[Loot]:
        """The loot that has it: wild mobs, natural blocks, chests, and last any other drops."""

        def rank(place: Place) -> tuple[bool, bool]:
            if self._is_wild(place):
                return False, place.topic is not Topic.MOB
            return True, bool(place.subject) or not place.is_known

        return sorted(self.catalog.origins.loot_with(self.thing), key=lambda one: rank(one.place))

    @property
    def wild_drops(self) -> list[Loot]:
        """The loot in which a mob or a natural block gives it."""
        return [one for one in self.loot if self._is_wild(one.place)]

    @property
    def has_usual_origin(self) -> bool:
        """Whether its ores and loot surely include the usual place to find it.

        Chests count only for a mod's item. Code gives many of the game's, such as a trident.
        """
        if self.ores:
            return True
        is_treasure = any(one.place.is_known and not one.place.subject for one in self.loot)
        is_only_found = mod_of(self.thing) != GAME and not self.main_recipe
        return not self.is_block and bool(self.wild_drops or (is_treasure and is_only_found))

    @property
    def is_only_an_ingredient(self) -> bool:
        """Whether recipes are likely to be all that it is for.

        They are for a material and for what many recipes take. They are not for a block, a tool,
        what has one use, or what a guide describes. A model knows what the game's own items do.
        """
        catalog, thing = self.catalog, self.thing
        if mod_of(thing) == GAME or self.is_block or catalog.origins.enchantments_for(thing):
            return False
        uses = interpreted(catalog.recipes.using(thing))
        # A better jetpack is no use of a jetpack.
        results = {use.result for use in uses if _path(thing) not in use.result or not use.pattern}
        if len(results) >= _MANY_USES or any(map(_MATERIAL_TAG.match, self._names)):
            return True
        return len(results) > 1 and not catalog.guides.describes(thing)

    @cached_property
    def _names(self) -> set[str]:
        """The thing and its tags."""
        return {self.thing, *self.catalog.names.tags_of(self.thing)}

    def _is_wild(self, place: Place) -> bool:
        """Return True for a mob or a natural block. A mod's witch is not where honey comes from."""
        if not place.subject:
            return place.topic is Topic.MOB
        is_block = registry_of(place.subject) is Registry.BLOCK
        is_made = is_block and self.catalog.recipes.usual_way(id_of(place.subject))
        return mod_of(place.subject) in (GAME, mod_of(self.thing)) and not is_made

    def _needs_it(self, recipe: Recipe, steps: int) -> bool:
        """Return True if a recipe takes the thing, or what is made from it within some steps."""
        for slot in recipe.used_up():
            if fits_slot(self._names, slot):
                return True
            first = slot.any_of[0]
            members = self.catalog.names.tag_members(first, 1) if is_tag(first) else [first]
            way = self.catalog.recipes.usual_way(members[0]) if members and steps else None
            if way and self._needs_it(way.recipe, steps - 1):
                return True
        return False


def _path(thing: str) -> str:
    """Return a thing's id without its namespace."""
    return id_of(thing).partition(":")[2]
