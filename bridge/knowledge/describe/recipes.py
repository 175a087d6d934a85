"""Describes an item's recipes and uses in words, and draws its crafting grid.

A "thing" is what a recipe can name: an item's id, a tag after "#", or a description after "?".
"""

from collections.abc import Iterable
from dataclasses import dataclass

from bridge.common.i18n import N_, _
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.intent import Intent
from bridge.minecraft.content.recipes.model import Recipe, Slot
from bridge.text.spans import Color, Span

MAX_ITEM_FACTS_LENGTH = 2400

_MEMBERS_NAMED = 6
_NO_RECIPE = "No recipe in the server's files makes it. It may be found, grown, brewed or built."
_STATIONS = {
    "minecraft:crafting_shaped": "Crafting table",
    "minecraft:crafting_shapeless": "Crafting table, in any arrangement",
    "minecraft:crafting_transmute": "Crafting table, in any arrangement",
    "minecraft:smelting": "Furnace",
    "minecraft:blasting": "Blast furnace",
    "minecraft:smoking": "Smoker",
    "minecraft:campfire_cooking": "Campfire",
    "minecraft:stonecutting": "Stonecutter",
    "minecraft:smithing_transform": "Smithing table",
}
# In the game's font these letters all have the same width, and so has the mark of an empty cell.
_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_EMPTY_CELL = Span("_", "dark_gray")
_COLORS: tuple[Color, ...] = ("gold", "aqua", "green", "light_purple", "yellow", "red", "blue")


@dataclass
class RecipeFormatter:
    """Puts the catalog's recipes into words, in English for a model or translated for a player."""

    catalog: Catalog
    language: str
    """The language of item names, besides English."""
    has_rows: bool = True
    """Whether the first recipe's rows are spelt out. A model would only copy a drawn grid badly."""
    is_for_player: bool = False

    def describe_item(self, item: str, intent: Intent, room: int) -> list[str]:
        """Return lines on how the item is made and used, in about `room` characters."""
        recipes = self._ranked_recipes(item)
        asks_only_for_uses = intent.use and not intent.make
        room_for_recipes = room // 4 if asks_only_for_uses else room * 3 // 4
        descriptions = (
            self._describe_recipe(recipe, has_rows=self.has_rows or index > 0)
            for index, recipe in enumerate(recipes)
        )
        lines = _fit(descriptions, len(recipes), room_for_recipes) or [_NO_RECIPE]
        if intent.make and not intent.use and recipes:
            return lines

        uses = self.catalog.recipes.using(item)
        made_there = {self._result_name(recipe) for recipe in self.catalog.recipes.made_at(item)}
        if made_there:
            listed = "; ".join(_fit(sorted(made_there), len(made_there), room // 4))
            lines.append(f"It is where you make: {listed}.")
        if uses:
            results = dict.fromkeys(self._result_and_station(recipe) for recipe in uses)
            listed = "; ".join(_fit(results, len(results), room // 2))
            lines.append(f"It is used to make: {listed}.")
        elif asks_only_for_uses and not made_there:
            lines.append("No recipe takes it as an ingredient. It may have other uses.")
        room_left = room - sum(map(len, lines))
        if asks_only_for_uses and room_left > room // 2:
            descriptions = (self._describe_recipe(use, has_rows=False) for use in uses)
            lines += _fit(descriptions, 0, room_left // 2)
        return lines

    def draw_grid(self, item: str) -> list[Span]:
        """Draw the item's first recipe as a grid with a legend, or nothing if it has no shape.

        The model is given the same recipe first.
        """
        recipe = next(iter(self._ranked_recipes(item)), None)
        if not (recipe and recipe.pattern and len(recipe.inputs) <= len(_LETTERS)):
            return []
        slots = [slot for slot in recipe.inputs if slot.letter]
        marks = {
            slot.letter: Span(_LETTERS[index], _COLORS[index % len(_COLORS)])
            for index, slot in enumerate(slots)
        }
        width = max(map(len, recipe.pattern))
        spans = [Span(f"\n{self._describe_slot(recipe.outputs[0], is_brief=True)}:", "gray")]
        for row in recipe.pattern:
            spans.append(Span("\n"))
            for letter in row.ljust(width):
                mark = marks.get(letter, _EMPTY_CELL)
                spans.append(mark._replace(text=f"[{mark.text}]"))
        spans.append(Span("\n"))
        for slot in slots:
            mark = marks[slot.letter]
            comma = "" if slot is slots[-1] else ", "
            text = f"{mark.text} = {self._describe_slot(slot, is_brief=True)}{comma}"
            spans.append(mark._replace(text=text))
        return spans

    def name_of(self, thing: str, *, is_brief: bool = False) -> str:
        """Return the name of an item or a tag. A brief one has one language and no examples."""
        namer = Namer(self.catalog.names, self.language, self.is_for_player)
        return namer.name(thing, is_brief=is_brief)

    def _ranked_recipes(self, item: str) -> list[Recipe]:
        """Return the recipes that make the item, with the usual way first.

        Unpacking a block, or a lucky by-product, is seldom the way that is meant.
        """
        made_from_item: set[str] = set()
        for use in self.catalog.recipes.using(item):
            for slot in use.outputs:
                made_from_item.update(slot.any_of)

        def rank(recipe: Recipe) -> tuple[bool, ...]:
            main_result = recipe.outputs[0]
            is_unpacking = all(made_from_item.issuperset(slot.any_of) for slot in recipe.inputs)
            is_by_product = item not in main_result.any_of or main_result.chance != 1
            return is_unpacking, is_by_product, not recipe.is_certain, not recipe.pattern

        return sorted(self.catalog.recipes.making(item), key=rank)

    def _describe_recipe(self, recipe: Recipe, *, has_rows: bool) -> str:
        """Return sentences that say what a recipe makes, where, and from what."""
        inputs = " + ".join(map(self._describe_slot, recipe.inputs))
        outputs = " + ".join(map(self._describe_slot, recipe.outputs))
        text = f"To make {outputs} ({self._station_name(recipe)}), you need {inputs}."
        if recipe.pattern and has_rows:
            cells = {
                slot.letter: self.name_of(slot.any_of[0], is_brief=True) for slot in recipe.inputs
            }
            rows = (
                ", ".join(cells.get(letter, "empty") for letter in row) for row in recipe.pattern
            )
            text += f" Rows, from the top: {' | '.join(rows)}."
        return text if recipe.is_certain else f"{text} This one may be turned off here."

    def _result_name(self, recipe: Recipe) -> str:
        """Return the name of a recipe's main result."""
        return self.name_of(recipe.outputs[0].any_of[0])

    def _result_and_station(self, recipe: Recipe) -> str:
        """Return a phrase such as "Bread (Crafting table)"."""
        station = self._station_name(recipe).partition(",")[0]
        return f"{self._result_name(recipe)} ({station})"

    def _station_name(self, recipe: Recipe) -> str:
        """Return the name of the place where a recipe is made."""
        return _STATIONS.get(recipe.type) or recipe.machine

    def _describe_slot(self, slot: Slot, *, is_brief: bool = False) -> str:
        """Return an ingredient or a result with its count, such as "2 Stick (50% chance)"."""

        def join_names(things: tuple[str, ...], separator: str) -> str:
            names = [self.name_of(thing, is_brief=is_brief) for thing in things[:_MEMBERS_NAMED]]
            if len(things) > len(names):
                names.append("...")
            return separator.join(names)

        word_or = self._phrase(N_(" or "))
        separator = self._phrase(N_(" that is also ")) if slot.needs_all else word_or
        names = join_names(slot.any_of, separator)
        text = (
            f"{slot.count:g} of {names}" if names.startswith("any ") else f"{slot.count:g} {names}"
        )
        remarks = []
        if slot.but_not:
            exceptions = join_names(slot.but_not, word_or)
            remarks.append(self._phrase(N_("but not {items}"), items=exceptions))
        if slot.chance != 1:
            remarks.append(self._phrase(N_("{chance:.0%} chance"), chance=slot.chance))
        if slot.note:
            remarks.append(slot.note.replace("_", " "))
        return text + "".join(f" ({remark})" for remark in remarks)

    def _phrase(self, message: str, **places: object) -> str:
        """Fill in a message, which is translated for a player and left in English for a model."""
        return _(message, **places) if self.is_for_player else message.format(**places)


def _fit(entries: Iterable[str], total: int, room: int) -> list[str]:
    """Return the first entries that fit in `room` characters, and always at least one.

    If they are fewer than `total`, a last entry says how many are left out.
    """
    kept: list[str] = []
    for entry in entries:
        room -= len(entry)
        if room < 0 and kept:
            break
        kept.append(entry[:MAX_ITEM_FACTS_LENGTH])
    if total > len(kept):
        kept.append(f"and at least {total - len(kept)} more")
    return kept
