"""Puts one recipe into words."""

from collections.abc import Iterable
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
    """Puts recipes into words, in English for a model or translated for a player."""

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
        return self.namer.name(recipe.title or recipe.outputs[0].any_of[0], is_brief=True)

    def slot(self, slot: Slot, *, is_brief: bool = False, is_output: bool = False) -> str:
        """Return an ingredient or a result with its count, such as "2 Stick (50% chance)"."""
        names = self._names(slot.any_of, is_brief=is_brief)
        remarks = []
        if registry_of(slot.any_of[0]) is Registry.CHEMICAL:
            remarks.append(self._phrase(N_("a chemical")))
        if is_output and is_tag(slot.any_of[0]) and names.startswith("any "):
            remarks.append(self._phrase(N_("the server decides which")))
        if slot.but_not:
            exceptions = self._names(slot.but_not, is_brief=True)
            remarks.append(self._phrase(N_("but not {items}"), items=exceptions))
        if slot.chance is None:
            remarks.append(self._phrase(N_("by chance")))
        elif slot.chance != 1:
            remarks.append(self._phrase(N_("{chance} chance"), chance=percent_text(slot.chance)))
        if slot.is_optional:
            remarks.append(self._phrase(N_("optional")))
        if slot.is_kept:
            remarks.append(self._phrase(N_("not used up")))
        if slot.note:
            remarks.append(slot.note)
        text = self.amount(slot.count, slot.any_of[0], names)
        return f"{text} ({'; '.join(remarks)})" if remarks else text

    def amount(self, count: float, thing: str, name: str) -> str:
        """Return a thing's name with a count and any unit, such as "250 mB of Water"."""
        if not count:
            return name
        if is_measured(thing):
            return self._phrase(N_("{amount} mB of {name}"), amount=amount_text(count), name=name)
        return f"{amount_text(count)} {'of ' if name.startswith('any ') else ''}{name}"

    def _main_sentence(self, recipe: Recipe) -> str:
        """Return the sentence with a recipe's outputs, machine and inputs."""
        inputs = " + ".join(map(self.slot, self._add_up_alike(recipe.inputs)))
        joiner = " or " if recipe.has_one_outcome else " + "
        outputs = joiner.join(self.slot(slot, is_output=True) for slot in recipe.outputs)
        if recipe.title:
            return f'For "{self.namer.name(recipe.title)}", you need {inputs}. It gives {outputs}.'
        return f"To make {outputs} ({recipe.machine}), you need {inputs}."

    def _add_up_alike(self, slots: Iterable[Slot]) -> list[Slot]:
        """Join the slots that would read the same, as an item and a tag of only that item do."""
        totals: dict[str, Slot] = {}
        for slot in slots:
            words = self.slot(replace(slot, count=0))
            earlier = totals[words].count if words in totals else 0
            totals[words] = replace(slot, count=earlier + slot.count)
        return list(totals.values())

    def _rows(self, recipe: Recipe) -> str:
        """Return the sentence that says where a shaped recipe's ingredients go."""
        cells = {slot.letter: self._names(slot.any_of[:2], is_brief=True) for slot in recipe.inputs}
        rows = (", ".join(cells.get(letter, "empty") for letter in row) for row in recipe.pattern)
        return f"Rows, from the top: {' | '.join(rows)}."

    def _names(self, things: tuple[str, ...], *, is_brief: bool) -> str:
        """Return the names of the first few alternatives."""
        names = [self.namer.name(thing, is_brief=is_brief) for thing in things[:MEMBERS_NAMED]]
        if len(things) > len(names):
            names.append("...")
        return self._phrase(N_(" or ")).join(dict.fromkeys(names))

    def _phrase(self, message: str, **places: object) -> str:
        """Fill in a message, which is translated for a player and left in English for a model."""
        return _(message, **places) if self.namer.is_for_player else message.format(**places)
