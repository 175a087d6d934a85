"""Puts the recipes that make a thing in order, with the usual way first."""

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.catalog.recipes import fits_slot
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe, Slot
from bridge.minecraft.content.things import is_tag, mod_of

# Anyone has these, so their recipes come before those of other machines.
_FIRST_MACHINES = ("minecraft:crafting_table", "minecraft:furnace")
_MEMBERS_CHECKED = 8


def ways_to_make(catalog: Catalog, thing: str) -> list[AnyRecipe]:
    """Return the recipes that make the thing, with the usual way first.

    Unpacking a block, taking something apart, or a lucky by-product is seldom what is meant.
    """
    recipes = catalog.recipes.making(thing)
    if len(recipes) < 2:
        return recipes
    names = {thing, *catalog.names.tags_of(thing)}
    made_from_it = {thing}
    packed_from_it = {thing}
    for use in catalog.recipes.using(thing):
        if isinstance(use, Recipe):
            results = {result for slot in use.outputs for result in slot.any_of}
            made_from_it |= results
            if _is_packing(use, names):
                packed_from_it |= results

    def takes_only(slot: Slot, things: set[str]) -> bool:
        return all(one in things or members_are_in(one, things) for one in slot.any_of)

    def members_are_in(tag: str, things: set[str]) -> bool:
        members = catalog.names.tag_members(tag, _MEMBERS_CHECKED) if is_tag(tag) else []
        return bool(members) and len(things.intersection(members)) * 2 >= len(members)

    def rank(recipe: AnyRecipe) -> tuple[int, ...]:
        if not isinstance(recipe, Recipe):
            return not recipe.is_certain, False, True
        used_up = [slot for slot in recipe.inputs if not (slot.is_kept or slot.is_optional)]
        main_result = recipe.outputs[0]
        machines = [_FIRST_MACHINES.index(m) for m in recipe.machine_items if m in _FIRST_MACHINES]
        return (
            not recipe.is_certain,
            any(takes_only(slot, packed_from_it) for slot in recipe.inputs),
            False,
            names.isdisjoint(main_result.any_of) or (main_result.chance or 0) < 0.5,
            any(takes_only(slot, made_from_it) for slot in used_up),
            mod_of(recipe.id) != mod_of(thing),
            min(machines, default=len(_FIRST_MACHINES)),
            not recipe.pattern,
        )

    return sorted(recipes, key=rank)


def _is_packing(recipe: Recipe, item_and_tags: set[str]) -> bool:
    """Return True for a recipe that crafts the item alone into another.

    Some mods ask for the item in one slot and for its tag in the rest.
    """
    takes_only_it = all(fits_slot(item_and_tags, slot) for slot in recipe.inputs)
    return _FIRST_MACHINES[0] in recipe.machine_items and takes_only_it
