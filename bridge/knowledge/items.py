"""Gathers the recipes and uses of the things that a question is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bridge.common.i18n import N_
from bridge.knowledge.cards.grid import draw_recipe, has_grid
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.item_recipes import describe_ingredients, describe_making
from bridge.knowledge.describe.item_uses import (
    conversions,
    describe_in_full,
    describe_uses,
    joint_uses,
    list_results,
    uses_by_process,
)
from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.scripts import ScriptNote, note_on_making, note_on_uses
from bridge.knowledge.describe.things import Namer
from bridge.knowledge.intent import asks_where
from bridge.knowledge.passages import Passage
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.question.model import Certainty, Question, Subject
from bridge.knowledge.terms import folded
from bridge.minecraft.content.recipes.model import AnyRecipe, Recipe
from bridge.minecraft.content.things import GAME, Registry, is_measured, mod_of, registry_of
from bridge.text.spans import Span

MOST_ITEMS = 3
"""Limit: The items that are described to a model for one question. Other items are only named."""

_OTHERS_NAMED = 8
RECIPES = N_("Recipes")
_NO_RECIPE = (
    "No recipe in the server's files makes it. It may be found, grown, brewed or built, or made "
    "in a way that only code defines."
)
_CONVERTS = re.compile(r"\b(into|from|out of|из|преврат\w+)\b|から")
_NO_USE = "No recipe takes it as an ingredient. It may have other uses."
_ONLY_DIRECT = "Only ways of one step from what the player named are given. There may be others."
_ONLY_ALIKE = "Its name is only like the one asked for."
_DOUBTS = {
    Certainty.GUESS: [_ONLY_ALIKE],
    Certainty.ONE_OF_SEVERAL: ["It is one of several things that the player may mean."],
    Certainty.LIKELY: [_ONLY_ALIKE],
    Certainty.CERTAIN: [],
}
# A player can hold or pipe these, so it is worth saying that no recipe makes or takes one.
_MATERIALS = (Registry.ITEM, Registry.FLUID, Registry.CHEMICAL)


class ItemFacts(NamedTuple):
    """Passages on items for a model, and a crafting grid for the player."""

    passages: list[Passage]
    grid: list[Span]
    grid_source: str = ""
    """If set, the grid may not be what was asked for, and is drawn only if the answer uses this."""
    is_scripted: bool = False
    """Whether the server's scripts change what was asked about."""


def find_item_facts(catalog: Catalog, question: Question, room: int) -> ItemFacts:
    """Return the recipes and uses that the question asks for, in about `room` characters."""
    subjects = [subject for subject in question.subjects if _wants_recipes(question, subject)]
    if not subjects:
        return ItemFacts([], [])
    intent = question.intent
    writer = _Writer(catalog, question)
    if intent.use and (passage := writer.on_chosen_uses(subjects, room)):
        return ItemFacts([passage], [])
    if not intent.use and (converted := writer.on_conversion(room)):
        return ItemFacts(converted, [], is_scripted=writer.is_scripted)

    best = subjects[0]
    may_draw = not best.rivals and (intent.make or not intent.use)
    # If only a doubtful name kept the question from a card, a recipe with no shape is drawn too.
    lacks_card = question.look_up in (LookUp.MAKE, LookUp.COOK) and not best.is_unmistakable
    grid = _grid(catalog, best.thing, needs_shape=not lacks_card) if may_draw else []
    is_only_made = intent.make and not intent.use and len(question.subjects) == 1
    is_grid_certain = bool(grid) and is_only_made and best.certainty is Certainty.CERTAIN

    ranked = list(_likeliest_first(subjects))
    described = ranked[:MOST_ITEMS]
    passages = []
    for subject in described:
        lines = writer.on_thing(subject, room // len(described), has_rows=not is_grid_certain)
        if lines:
            passages.append(Passage(RECIPES, (writer.label(subject.thing),), "\n".join(lines)))
    others = [subject.thing for subject in ranked[MOST_ITEMS:]]
    others += filter(is_measured, best.namesakes)
    if passages and others:
        passages.append(writer.on_others(others))
    if not passages:
        return ItemFacts([], [])
    grid_source = "" if is_grid_certain else passages[0].source
    return ItemFacts(passages, grid, grid_source, writer.is_scripted)


class _Writer:
    """Writes on things in the way that one question asks for."""

    def __init__(self, catalog: Catalog, question: Question) -> None:
        self._catalog = catalog
        self._question = question
        self._formatter = RecipeFormatter(Namer(catalog.names, question.language))
        self.is_scripted = False
        """Whether scripts change what has been asked about so far."""

    def label(self, thing: str) -> str:
        """Return a thing's name, with its kind if it is not an item."""
        name = self._formatter.namer.name(thing)
        registry = registry_of(thing)
        return name if registry is Registry.ITEM else f"{name}, the {registry}"

    def on_thing(self, subject: Subject, room: int, *, has_rows: bool) -> list[str]:
        """Return lines on how a thing is made and used, or none if there is nothing to say."""
        intent = self._question.intent
        thing = subject.thing
        recipes = self._catalog.recipes.making(thing)
        if not recipes and registry_of(thing) not in _MATERIALS:
            return []
        is_brief = intent.wants_a_thing and not intent.make
        lines = self._on_making(thing, recipes, room // (8 if is_brief else 2), has_rows=has_rows)
        room -= sum(map(len, lines))
        if intent.use or not (intent.make or intent.find):
            lines += self._on_uses(thing, room)
        elif recipes and intent.make:
            lines += describe_ingredients(self._catalog, self._formatter, recipes[0], room)
        return _DOUBTS[subject.certainty] + lines if lines else []

    def on_conversion(self, room: int) -> list[Passage]:
        """Return the recipes for a question such as "can I turn X into Y?", if there are any."""
        subjects = self._question.subjects
        if len(subjects) != 2 or not _CONVERTS.search(folded(self._question.text)):
            return []
        found: dict[str, list[AnyRecipe]] = {}
        for source, result in (subjects, subjects[::-1]):
            found |= conversions(self._catalog, source.thing, [result.thing, *result.rivals])
        doubts = _DOUBTS[min(subject.certainty for subject in subjects)]
        described = list(found)[:MOST_ITEMS]
        passages = []
        for thing in described:
            lines = self._on_making(thing, found[thing], room // len(described), has_rows=True)
            text = "\n".join([*doubts, *lines, _ONLY_DIRECT])
            passages.append(Passage(RECIPES, (self.label(thing),), text))
        return passages

    def on_chosen_uses(self, subjects: list[Subject], room: int) -> Passage | None:
        """Return the recipes that take all of the subjects, or the one in a process that is named.

        Return None if there are none, or if the question does not narrow the uses down.
        """
        things = [subject.thing for subject in subjects]
        if len(things) > 1:
            uses = joint_uses(self._catalog, things)
        else:
            uses = uses_by_process(self._catalog, things[0], self._question.other_terms)
        if not uses:
            return None
        lines = describe_in_full(self._formatter, uses, room * 2 // 3)
        if more := list_results(self._formatter, uses[len(lines) :], room // 3):
            lines.append(f"Other such recipes make: {more}.")
        note = note_on_uses(self._catalog.scripts.changes(things[0]), has_uses=True)
        lines += self._noted(note, is_asked=True)
        sure = [subject.thing for subject in subjects if not subject.rivals] or things
        return Passage(RECIPES, (" + ".join(map(self.label, sure)),), "\n".join(lines))

    def on_others(self, things: list[str]) -> Passage:
        """Return a passage that only names things which the player may have meant instead."""
        names = "; ".join(map(self.label, things[:_OTHERS_NAMED]))
        more = "; and more" if things[_OTHERS_NAMED:] else ""
        return Passage(RECIPES, (), f"Other things with such a name: {names}{more}.")

    def _on_making(
        self, thing: str, recipes: list[AnyRecipe], room: int, *, has_rows: bool
    ) -> list[str]:
        """Return lines on a thing's recipes, and on what scripts do to them."""
        intent = self._question.intent
        note = note_on_making(self._catalog.scripts.changes(thing), has_recipes=bool(recipes))
        lines = describe_making(self._formatter, recipes, room, has_rows=has_rows)
        lines += self._noted(note, is_asked=intent.make or not intent.use)
        asks_recipe = intent.make and not asks_where(self._question.text)
        if not lines and asks_recipe and not self._catalog.names.may_be_no_item(thing):
            return [_NO_RECIPE]
        return lines

    def _on_uses(self, thing: str, room: int) -> list[str]:
        """Return lines on a thing's uses, and on what scripts do to them."""
        intent = self._question.intent
        is_asked = intent.use and not intent.make
        lines = describe_uses(self._catalog, self._formatter, thing, room, is_asked=is_asked)
        note = note_on_uses(self._catalog.scripts.changes(thing), has_uses=bool(lines))
        lines += self._noted(note, is_asked=intent.use)
        return lines or ([_NO_USE] if is_asked else [])

    def _noted(self, note: ScriptNote, *, is_asked: bool) -> list[str]:
        """Return the lines of a note on scripts, and record whether to warn the player."""
        self.is_scripted |= note.warns_player and is_asked
        return [note.text] if note.text else []


def _wants_recipes(question: Question, subject: Subject) -> bool:
    """Return False if a thing is only mentioned, as in "does glass stop mobs from spawning?"."""
    intent = question.intent
    if intent.make or intent.use or not question.has_other_topic:
        return True
    return mod_of(subject.thing) != GAME and subject.certainty is Certainty.CERTAIN


def _likeliest_first(subjects: list[Subject]) -> Iterator[Subject]:
    """Yield the subjects, and then each of their rivals as a subject of its own."""
    yield from subjects
    for subject in subjects:
        yield from (Subject(rival, subject.certainty) for rival in subject.rivals)


def _grid(catalog: Catalog, thing: str, *, needs_shape: bool) -> list[Span]:
    """Draw the thing's usual recipe, unless it is in doubt."""
    recipe = next(iter(catalog.recipes.making(thing)), None)
    if not (isinstance(recipe, Recipe) and recipe.is_certain):
        return []
    if not has_grid(recipe) and (needs_shape or not catalog.recipes.usual_way(thing)):
        return []
    return [span for line in draw_recipe(Labels(catalog), recipe) for span in (Span("\n"), *line)]
