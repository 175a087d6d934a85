"""Draws one recipe: its grid or its machine, and what goes in and comes out."""

from collections.abc import Iterator
from itertools import zip_longest

from bridge.common.i18n import N_, _
from bridge.knowledge.cards.card import Line, bulleted, joined, more_on_hover, warning
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.describe.recipes import add_up_alike
from bridge.minecraft.content.recipes.model import Recipe
from bridge.text.spans import Color, Span, faint, text_of

# In the game's font these letters all have the same width, and so has the mark of an empty cell.
_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_EMPTY_CELL = Span("[_]", "dark_gray")
_RESULTS_SHOWN = 3
_COLORS: tuple[Color, ...] = ("gold", "aqua", "green", "light_purple", "yellow", "red", "blue")


def draw_recipe(labels: Labels, recipe: Recipe) -> list[Line]:
    """Return a heading with the results and the machine, then the inputs, then the notes."""
    inputs = _grid(labels, recipe) if has_grid(recipe) else bulleted(_inputs(labels, recipe))
    lines = [[*_results(labels, recipe), faint(": "), *_machine_of(labels, recipe)], *inputs]
    lines += ([faint(note)] for note in recipe.notes)
    if not recipe.is_certain:
        lines.append(warning(N_("A mod's setting may have turned this recipe off.")))
    return lines


def recipe_in_a_line(labels: Labels, recipe: Recipe) -> Line:
    """Return a recipe's machine, inputs and results. Its notes show on hover."""
    inputs = joined(_inputs(labels, recipe), faint(" + "))
    line = [*_machine_of(labels, recipe), faint(": "), *inputs, faint(" → ")]
    return [*line, *_results(labels, recipe), *notes_on_hover(recipe)]


def notes_on_hover(recipe: Recipe) -> Line:
    """Return a mark that shows a recipe's notes on hover, if it has any."""
    return more_on_hover(" ".join(recipe.notes)) if recipe.notes else []


def _machine_of(labels: Labels, recipe: Recipe) -> Line:
    """Return where a recipe is made."""
    return labels.machine(recipe.machine, next(iter(recipe.machine_items), ""))


def has_grid(recipe: Recipe) -> bool:
    """Return True if a recipe has a shape that can be drawn."""
    return bool(recipe.pattern) and len(recipe.inputs) <= len(_LETTERS)


def _results(labels: Labels, recipe: Recipe) -> Line:
    """Return a recipe's first results, after its title if it has one. The rest show on hover."""
    shown = recipe.outputs[: 1 if recipe.has_one_outcome else _RESULTS_SHOWN]
    results = joined(map(labels.slot, shown), faint(" + "))
    if others := recipe.outputs[len(shown) :]:
        words = (text_of(labels.slot(slot)) for slot in others)
        more = _(" or something else") if recipe.has_one_outcome else _(" and more")
        results.append(Span(more, "gray", hover=", ".join(words)))
    if recipe.title:
        return [labels.thing(recipe.title), faint(" ("), *results, faint(")")]
    return results


def _inputs(labels: Labels, recipe: Recipe) -> list[Line]:
    """Return each different input of a recipe."""
    slots = add_up_alike(recipe.inputs, lambda slot: text_of(labels.slot(slot)))
    return [labels.slot(slot) for slot in slots]


def _grid(labels: Labels, recipe: Recipe) -> Iterator[Line]:
    """Yield the rows of a shaped recipe, each with one entry of the legend beside it."""
    cells: dict[str, Span] = {}
    legend: list[Line] = []
    for index, slot in enumerate(recipe.inputs):
        letter, color = _LETTERS[index], _COLORS[index % len(_COLORS)]
        if slot.letter:
            tooltip = labels.tooltip(labels.members(slot)[0])
            cells[slot.letter] = Span(f"[{letter}]", color, item=tooltip)
            legend.append([Span(f"{letter} = ", color), *labels.slot(slot, color)])
        else:
            legend.append([faint("+ "), *labels.slot(slot)])
    width = max(map(len, recipe.pattern))
    rows = (
        [cells.get(letter, _EMPTY_CELL) for letter in row.ljust(width)] for row in recipe.pattern
    )
    for row, entry in zip_longest(rows, legend):
        yield joined(filter(None, [row, entry]), Span("  "))
