"""Reads all of a server's recipes."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from bridge.minecraft.content.reader import Content, Entry
from bridge.minecraft.content.recipes.admin_tables import add_admin_tables
from bridge.minecraft.content.recipes.fields import NotUnderstoodError
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe, Slot
from bridge.minecraft.content.recipes.parser import parse_recipe
from bridge.minecraft.content.recipes.structure import read_raw_recipe
from bridge.minecraft.content.recipes.tables import Tables, load_our_tables
from bridge.minecraft.content.summary import Uninterpreted, plain_line
from bridge.minecraft.content.things import full_id, is_tag, is_words

MOST_UNINTERPRETED_TYPES = 100
"""Limit: The recipe types that `knowledge list` shows as not understood. The types with the fewest
recipes are not shown.
"""

_FilesByReason = dict[tuple[str, str], list[str]]
"""The files that are not interpreted, by their type and by what its table does not explain."""


def read_recipes(content: Content) -> Iterator[AnyRecipe]:
    """Yield each recipe that its load conditions do not rule out.

    Those that no table explains are also counted in the summary, so that an admin can add one.
    """
    tables = load_our_tables()
    add_admin_tables(content, tables)
    uninterpreted: _FilesByReason = defaultdict(list)
    for entry in content.entries("recipe"):
        with content.reading(entry.file):
            for recipe in _read_entry(content, tables, entry, uninterpreted):
                is_certain = entry.is_certain and _seems_usable(content, recipe)
                yield recipe if is_certain else replace(recipe, is_certain=False)
    commonest = sorted(uninterpreted.items(), key=lambda pair: -len(pair[1]))
    content.summary.uninterpreted = [
        Uninterpreted(kind, key, len(files), plain_line(files[0], 300))
        for (kind, key), files in commonest[:MOST_UNINTERPRETED_TYPES]
    ]


def _read_entry(
    content: Content, tables: Tables, entry: Entry, uninterpreted: _FilesByReason
) -> list[AnyRecipe]:
    """Return what one file describes. A file that names nothing describes no recipe to us."""
    try:
        return [*parse_recipe(content, tables, entry.id, entry.json)]
    except NotUnderstoodError as error:
        kind = plain_line(full_id(entry.json["type"]), 128)
        recipe = read_raw_recipe(content, entry.id, kind, entry.json)
        if not recipe.mentions:
            return []
        uninterpreted[kind, plain_line(str(error), 80)].append(entry.file)
        return [recipe]


def _seems_usable(content: Content, recipe: AnyRecipe) -> bool:
    """Return False if the recipe's type, or all that fits a slot, seems not to be on the server.

    The game would not load such a recipe. But code can add ids and tags that no file shows.
    """
    if content.exists(recipe.type) is False:
        return False
    slots = (*recipe.inputs, *recipe.outputs) if isinstance(recipe, Recipe) else ()
    return all(slot.is_optional or _can_be_filled(content, slot) for slot in slots)


def _can_be_filled(content: Content, slot: Slot) -> bool:
    """Return True unless nothing on the server seems to fit the slot."""

    def may_exist(thing: str) -> bool:
        verdict = content.has_members(thing) if is_tag(thing) else content.exists(thing)
        return verdict is not False

    return any(is_words(thing) or may_exist(thing) for thing in slot.any_of)
