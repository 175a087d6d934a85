"""Draws a shaped recipe in chat."""

from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.minecraft.content.recipes.model import CRAFTING_TABLE, AnyRecipe, Recipe
from bridge.text.spans import Color, Span

# In the game's font these letters all have the same width, and so has the mark of an empty cell.
_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_EMPTY_CELL = Span("_", "dark_gray")
_COLORS: tuple[Color, ...] = ("gold", "aqua", "green", "light_purple", "yellow", "red", "blue")


def draw_grid(formatter: RecipeFormatter, recipe: AnyRecipe) -> list[Span]:
    """Draw a recipe as a grid with a legend, or nothing if it has no shape or is in doubt."""
    if not (isinstance(recipe, Recipe) and recipe.pattern and recipe.is_certain):
        return []
    if len(recipe.inputs) > len(_LETTERS):
        return []
    marks = {
        slot.letter: Span(_LETTERS[index], _COLORS[index % len(_COLORS)])
        for index, slot in enumerate(recipe.inputs)
        if slot.letter
    }
    heading = formatter.slot(recipe.outputs[0], is_brief=True)
    if CRAFTING_TABLE not in recipe.machine_items:
        heading += f" ({recipe.machine})"
    spans = [Span(f"\n{heading}:", "gray")]
    width = max(map(len, recipe.pattern))
    for row in recipe.pattern:
        spans.append(Span("\n"))
        for letter in row.ljust(width):
            mark = marks.get(letter, _EMPTY_CELL)
            spans.append(mark._replace(text=f"[{mark.text}]"))
    spans.append(Span("\n"))
    for slot in recipe.inputs:
        text = formatter.slot(slot, is_brief=True) + ("" if slot is recipe.inputs[-1] else ", ")
        if mark_of_slot := marks.get(slot.letter):
            spans.append(mark_of_slot._replace(text=f"{mark_of_slot.text} = {text}"))
        else:
            spans.append(Span(f"+ {text}", "gray"))
    return spans
