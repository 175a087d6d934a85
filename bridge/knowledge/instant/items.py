"""Chooses the card for a look-up on an item, and judges whether that card is enough.

For an item that is only found, `recipe` shows where to find it. For an item that is only made,
`where` shows its recipe.
"""

import re
from collections.abc import Mapping, Sequence

from bridge.common.i18n import N_
from bridge.knowledge.cards.card import Card, remark, warning
from bridge.knowledge.cards.choices import choices_card
from bridge.knowledge.cards.labels import Labels, button
from bridge.knowledge.cards.origins import also_found, drops_card, origins_card
from bridge.knowledge.cards.plans import craftable_card, plan_card
from bridge.knowledge.cards.recipes import (
    MAKING_CHANGED,
    made_at_lines,
    other_ways,
    process_card,
    recipe_card,
    uses_card,
)
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.item_uses import joint_uses, uses_by_process
from bridge.knowledge.instant.item_traits import ItemTraits
from bridge.knowledge.intent import process_in
from bridge.knowledge.planning.craftable import find_craftable
from bridge.knowledge.planning.plan import make_plan
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.question.model import Certainty, Question, Subject
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.knowledge.question.understanding import read_name
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.origins.model import Loot, Ore, Topic, Trader
from bridge.minecraft.content.recipes.model import Recipe, interpreted
from bridge.minecraft.content.things import GAME, Registry, id_of, make_thing, mod_of

ENGLISH_NAMES = N_("For Minecraft's own items, type the English name.")

_SHORTCUTS = {
    LookUp.MAKE: Shortcut.RECIPE,
    LookUp.COOK: Shortcut.RECIPE,
    LookUp.SMELT: Shortcut.RECIPE,
    LookUp.SUMMON: Shortcut.RECIPE,
    LookUp.UPGRADE: Shortcut.RECIPE,
    LookUp.GET: Shortcut.RECIPE,
    LookUp.WHERE: Shortcut.WHERE,
    LookUp.HEIGHT: Shortcut.WHERE,
    LookUp.CHESTS: Shortcut.WHERE,
    LookUp.DROPS: Shortcut.WHERE,
    LookUp.USES: Shortcut.USES,
    LookUp.PURPOSE: Shortcut.USES,
    LookUp.PROCESS: Shortcut.USES,
    LookUp.PLAN: Shortcut.PLAN,
}
_NOT_USUAL = N_(
    "There may be an easier way to get this item: it may grow or occur naturally in the world."
)
_HEAT = re.compile(r"(?i)furnace|smelt|smok|campfire|cook|oven|brew|kettle")


def item_card(
    labels: Labels, question: Question, inventory: Mapping[str, int] | None
) -> Card | None:
    """Return the card for a look-up on an item, or None if the question is no such look-up."""
    if question.look_up is LookUp.CRAFTABLE and inventory is not None:
        return craftable_card(labels, find_craftable(labels.catalog, inventory))
    shortcut = _SHORTCUTS.get(question.look_up) if question.look_up else None
    if not (shortcut and question.subjects) or question.has_unread_number:
        return None
    if is_sure_of_things(labels.catalog, question):
        return _ItemLookUp(labels, question, inventory).card()
    return _choices(labels, question, shortcut) if len(question.subjects) == 1 else None


def is_sure_of_things(catalog: Catalog, question: Question) -> bool:
    """Return True if each name in a question can mean only one thing.

    A server has the game's own names in English alone. So the Russian for gold fits only a mod's
    chemical, though the ingot is meant. Such a name is read again in English to find that out.
    """

    def is_sure(subject: Subject) -> bool:
        if question.language == ENGLISH:
            is_enough_for_shortcut = question.is_shortcut and subject.certainty is Certainty.LIKELY
            return subject.is_unmistakable or is_enough_for_shortcut
        in_english = read_name(catalog, catalog.names.without_mod(subject.thing))
        meant = in_english.things[0] if in_english else subject.thing
        return subject.is_unmistakable and (meant == subject.thing or mod_of(meant) != GAME)

    return all(map(is_sure, question.subjects))


def _choices(labels: Labels, question: Question, shortcut: Shortcut) -> Card | None:
    """Return the things that a name may mean, or None if it may well be no item's name at all.

    "Where" and "plan" also start ordinary questions, so a loose fit counts for less after them.
    """
    subject = question.subjects[0]
    is_loose = subject.certainty is Certainty.GUESS or question.language != ENGLISH
    if is_loose and shortcut in (Shortcut.WHERE, Shortcut.PLAN):
        return None
    card = choices_card(labels, subject, shortcut)
    if question.language != ENGLISH:
        card.lines.append(remark(ENGLISH_NAMES))
    return card


class _ItemLookUp:
    """One look-up on a thing that is certain."""

    def __init__(
        self, labels: Labels, question: Question, inventory: Mapping[str, int] | None
    ) -> None:
        self._labels = labels
        self._catalog = labels.catalog
        self._question = question
        self._inventory = inventory
        self._thing = question.things[0]
        amount = question.subjects[0].amount
        self._count = 1 if amount is None else amount
        self._traits = ItemTraits(labels.catalog, self._thing)

    def card(self) -> Card | None:
        """Return the card that the question's wording asks for."""
        look_up = self._question.look_up
        if len(self._question.subjects) > 1:
            return self._joint_uses() if look_up is LookUp.USES else None
        match look_up:
            case LookUp.MAKE if self._count > 1 and not self._question.is_shortcut:
                return self._plan()
            case LookUp.MAKE | LookUp.COOK | LookUp.SMELT | LookUp.SUMMON | LookUp.UPGRADE:
                return self._making()
            case LookUp.GET:
                return self._getting()
            case LookUp.WHERE | LookUp.HEIGHT | LookUp.CHESTS:
                return self._finding()
            case LookUp.USES | LookUp.PURPOSE:
                return self._uses()
            case LookUp.PROCESS:
                return self._process()
            case LookUp.DROPS:
                return self._drops()
            case _:
                return self._plan()

    def _making(self) -> Card:
        """Return a thing's recipe, or else where it is found."""
        main = self._traits.main_recipe
        is_scripted = self._catalog.scripts.changes(self._thing) & MAKING_CHANGED
        if not (main or is_scripted) and self._catalog.origins.has_any(self._thing):
            card = self._origins_and_other_ways()
            card.is_enough = False
            return card
        card = self._recipe()
        card.is_enough &= bool(main and self._suits_the_verb(main))
        return card

    def _suits_the_verb(self, recipe: Recipe) -> bool:
        """Return True if a recipe does what the question's verb says."""
        # To smelt stone may be to smelt the stone itself.
        is_heated = bool(_HEAT.search(recipe.machine)) and not self._traits.is_block
        match self._question.look_up:
            case LookUp.SMELT:
                return is_heated
            case LookUp.COOK:  # A cake is "baked" at a crafting table, but its dough is not.
                is_dish = len(recipe.used_up()) > 2 and not self._is_cooked_alone()
                return is_heated or is_dish
            case LookUp.SUMMON:
                return bool(recipe.title)
            case LookUp.UPGRADE:
                return "smithing" in recipe.type
        return True

    def _is_cooked_alone(self) -> bool:
        """Return True if some recipe heats the thing by itself."""
        uses = interpreted(self._catalog.recipes.using(self._thing))
        return any(_HEAT.search(use.machine) and len(use.used_up()) == 1 for use in uses)

    def _getting(self) -> Card:
        """Return the recipe of what is usually made, and the origins of what is not."""
        traits = self._traits
        if not traits.is_main_recipe_usual and self._catalog.origins.has_any(self._thing):
            return self._origins_and_other_ways()
        card = self._recipe()
        card.lines += also_found(self._labels, self._thing, traits.ores, traits.wild_drops)
        card.is_enough &= traits.is_main_recipe_usual
        return card

    def _finding(self) -> Card:
        """Return where a thing is found. For one that is only made, that is its recipe."""
        look_up, traits = self._question.look_up, self._traits
        if look_up is LookUp.CHESTS:
            return self._places([], [one for one in traits.loot if one.place.topic is Topic.PLACE])
        if look_up is LookUp.HEIGHT and traits.ores:
            card = self._places(traits.ores, [])
        elif traits.main_recipe and not self._catalog.origins.has_any(self._thing):
            card = self._recipe()
            card.is_enough = False
        else:
            card = self._origins()
            card.is_enough &= look_up is LookUp.WHERE
        card.is_enough &= all(ore.heights for ore in traits.ores)
        return card

    def _recipe(self) -> Card:
        """Return the card with the thing's recipes."""
        traits = self._traits
        card = recipe_card(self._labels, self._thing, traits.main_recipe, traits.ways_to_make)
        return self._with_links(card, Shortcut.RECIPE)

    def _origins(self) -> Card:
        """Return the card with all of the thing's origins."""
        origins, traits = self._catalog.origins, self._traits
        ores, sellers = origins.ores_for(self._thing), origins.sellers_of(self._thing)
        card = self._places(ores, traits.loot, sellers)
        if card.is_enough and not traits.has_usual_origin:
            card.lines.append(warning(_NOT_USUAL))
            card.is_enough = False
        # "Where do I find chicken?" may be about the bird.
        mob = make_thing(id_of(self._thing), Registry.ENTITY)
        card.is_enough &= not any(one.place.subject == mob for one in traits.loot)
        return card

    def _origins_and_other_ways(self) -> Card:
        """Return the card with the thing's origins, and a few recipes that also give it."""
        card = self._origins()
        card.lines += other_ways(self._labels, self._traits.ways_to_make)
        return card

    def _places(
        self, ores: Sequence[Ore], loot: Sequence[Loot], sellers: Sequence[Trader] = ()
    ) -> Card:
        """Return the card with some of the thing's origins."""
        card = origins_card(self._labels, self._thing, ores, loot, sellers)
        return self._with_links(card, Shortcut.WHERE)

    def _uses(self) -> Card:
        """Return what is made from a thing, and for a machine, what is made at it."""
        uses = self._catalog.recipes.using(self._thing)
        card = uses_card(self._labels, [self._thing], uses)
        if made_there := made_at_lines(self._labels, self._thing):
            card = Card(made_there + (card.lines if uses else []), is_enough=False)
        elif not self._traits.is_only_an_ingredient:
            card.lines.append(remark(N_("This item may also have uses that are not recipes.")))
            card.is_enough &= self._question.look_up is LookUp.USES
        return self._with_links(card, Shortcut.USES)

    def _joint_uses(self) -> Card:
        """Return what is made from two things together."""
        things = self._question.things
        return uses_card(self._labels, things, joint_uses(self._catalog, things))

    def _process(self) -> Card | None:
        """Return what a process such as washing makes of a thing."""
        terms = self._catalog.spellings.terms.of(process_in(self._question.text))
        uses = uses_by_process(self._catalog, self._thing, terms)
        return process_card(self._labels, self._thing, uses)

    def _drops(self) -> Card | None:
        """Return what a block drops."""
        found = self._traits.block_drops
        return drops_card(self._labels, found[0]) if len(found) == 1 else None

    def _plan(self) -> Card:
        """Return the materials and the steps for a number of a thing."""
        plan = make_plan(self._catalog, self._thing, self._count, self._inventory or {})
        card = plan_card(self._labels, plan)
        # "How many bookshelves for an enchanting table?" is not about its recipe.
        used = {thing for step in plan.steps for thing in step.inputs}
        card.is_enough &= all(one.thing in used for one in self._question.materials)
        return self._with_links(card, Shortcut.PLAN)

    def _with_links(self, card: Card, shown: Shortcut) -> Card:
        """Give a card a button for each other look-up that has something to say of the thing."""
        thing, count = self._thing, self._count
        has_answer = {
            Shortcut.RECIPE: bool(self._traits.main_recipe),
            Shortcut.USES: bool(self._catalog.recipes.count_uses(thing)),
            Shortcut.WHERE: self._catalog.origins.has_any(thing),
            Shortcut.PLAN: self._traits.is_usually_made,
        }
        for shortcut in has_answer:
            if has_answer[shortcut] and shortcut is not shown:
                rest = f"{thing} {count}" if count > 1 and shortcut is Shortcut.PLAN else thing
                card.links += button(self._labels.prefix, shortcut, rest)
        return card
