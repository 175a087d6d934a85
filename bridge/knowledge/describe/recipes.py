"""Puts one recipe into words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from bridge.common.i18n import N_, _
from bridge.knowledge.describe.things import MEMBERS_NAMED, Namer
from bridge.minecraft.content.figures import amount_text, percent_text
from bridge.minecraft.content.recipes.model import (
    AnyRecipe,
    RawRecipe,
    Recipe,
    Slot,
)
from bridge.minecraft.content.things import Registry, is_measured, is_tag, registry_of

DOUBT = "This one may be turned off here."


@dataclass
class RecipeFormatter:
    """Puts recipes into words for a model."""

    namer: Namer

    def describe(self, recipe: AnyRecipe, *, has_rows: bool = True) -> str:
        """Return sentences that say what a recipe makes, where, and from what.

        Leave the rows out if the player is shown a grid, which a model would only copy badly.
        """
        if isinstance(recipe, RawRecipe):
            sentences = [
                f"A recipe of the type {recipe.type}, which is not interpreted: it is not known "
                f"what its keys mean, so say that you are unsure. {recipe.structure}"
            ]
        else:
            sentences = [self._main_sentence(recipe), *recipe.notes]
            if recipe.pattern and has_rows:
                sentences.append(self._rows(recipe))
        return " ".join(sentences if recipe.is_certain else [*sentences, DOUBT])

    def describe_all(self, recipes: Iterable[AnyRecipe], *, has_first_rows: bool) -> list[str]:
        """Return a line for each recipe. Those that differ only in their machine share a line."""
        lines: dict[object, str] = {}
        for recipe in recipes:
            if isinstance(recipe, RawRecipe):
                lines[recipe] = self.describe(recipe)
                continue
            key = recipe.inputs, recipe.outputs, recipe.pattern, recipe.title, recipe.is_certain
            if key not in lines:
                lines[key] = self.describe(recipe, has_rows=has_first_rows or bool(lines))
            elif f"({recipe.machine})" not in lines[key]:
                lines[key] += " ".join([f" Or the same in ({recipe.machine}).", *recipe.notes])
        return list(lines.values())

    def result_name(self, recipe: Recipe) -> str:
        """Return the name of a recipe's main result."""
        return self.namer.name(recipe.result, is_brief=True)

    def slot(self, slot: Slot, *, is_brief: bool = False, is_output: bool = False) -> str:
        """Return an ingredient or a result with its count, such as "2 Stick (50% chance)"."""
        names = _names(self.namer, slot.any_of, is_brief=is_brief)
        remarks = slot_remarks(slot, self.namer)
        if is_output and is_tag(slot.any_of[0]) and names.startswith("any "):
            remarks.insert(0, "the server decides which")
        text = self.amount(slot.count, slot.any_of[0], names)
        return f"{text} ({'; '.join(remarks)})" if remarks else text

    def amount(self, count: float, thing: str, name: str) -> str:
        """Return a thing's name with a count and any unit, such as "250 mB of Water"."""
        if not count:
            return name
        if is_measured(thing):
            return f"{amount_text(count)} mB of {name}"
        return f"{amount_text(count)} {'of ' if name.startswith('any ') else ''}{name}"

    def _main_sentence(self, recipe: Recipe) -> str:
        """Return the sentence with a recipe's outputs, machine and inputs."""
        inputs = " + ".join(map(self.slot, add_up_alike(recipe.inputs, self.slot)))
        joiner = " or " if recipe.has_one_outcome else " + "
        outputs = joiner.join(self.slot(slot, is_output=True) for slot in recipe.outputs)
        if recipe.title:
            return f'For "{self.namer.name(recipe.title)}", you need {inputs}. It gives {outputs}.'
        return f"To make {outputs} ({recipe.machine}), you need {inputs}."

    def _rows(self, recipe: Recipe) -> str:
        """Return the sentence that says where a shaped recipe's ingredients go."""
        cells = {
            slot.letter: _names(self.namer, slot.any_of[:2], is_brief=True)
            for slot in recipe.inputs
        }
        rows = (", ".join(cells.get(letter, "empty") for letter in row) for row in recipe.pattern)
        return f"Rows, from the top: {' | '.join(rows)}."


def slot_remarks(slot: Slot, namer: Namer) -> list[str]:
    """Return what is said of a slot in brackets, such as its chance, in the namer's language."""
    remarks = []
    if registry_of(slot.any_of[0]) is Registry.CHEMICAL:
        remarks.append(_phrase(namer, N_("a chemical")))
    if slot.but_not:
        exceptions = _names(namer, slot.but_not, is_brief=True)
        remarks.append(_phrase(namer, N_("but not {items}"), items=exceptions))
    if slot.chance is None:
        remarks.append(_phrase(namer, N_("by chance")))
    elif slot.chance != 1:
        remarks.append(_phrase(namer, N_("{chance} chance"), chance=percent_text(slot.chance)))
    if slot.is_optional:
        remarks.append(_phrase(namer, N_("optional")))
    if slot.is_kept:
        remarks.append(_phrase(namer, N_("not used up")))
    return [*remarks, slot.note] if slot.note else remarks


def add_up_alike(slots: Iterable[Slot], words_for: Callable[[Slot], str]) -> list[Slot]:
    """Join the slots that would read the same, as an item and a tag of only that item do."""
    totals: dict[str, Slot] = {}
    for slot in slots:
        words = words_for(replace(slot, count=0))
        earlier = totals[words].count if words in totals else 0
        totals[words] = replace(slot, count=earlier + slot.count)
    return list(totals.values())


def _names(namer: Namer, things: tuple[str, ...], *, is_brief: bool) -> str:
    """Return the names of the first few alternatives."""
    names = [namer.name(thing, is_brief=is_brief) for thing in things[:MEMBERS_NAMED]]
    if len(things) > len(names):
        names.append("...")
    return _phrase(namer, N_(" or ")).join(dict.fromkeys(names))


def _phrase(namer: Namer, message: str, **places: object) -> str:
    """Fill in a message, which is translated for a player and left in English for a model."""
    return _(message, **places) if namer.is_for_player else message.format(**places)
