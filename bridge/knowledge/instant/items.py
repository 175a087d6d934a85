"""Chooses the card for a look-up on an item, and judges whether that card is enough.

The files do not tell all. Obsidian is in some chests, but that is not how a player gets it. So
each rule here says when the files are sure to hold the answer.
"""

import re
from collections.abc import Mapping, Sequence

from bridge.common.i18n import N_
from bridge.knowledge.cards.card import Card, remark
from bridge.knowledge.cards.choices import choices_card
from bridge.knowledge.cards.labels import Labels
from bridge.knowledge.cards.origins import also_found, drops_card, origins_card
from bridge.knowledge.cards.plans import craftable_card, plan_card
from bridge.knowledge.cards.recipes import (
    interpreted,
    made_at_lines,
    main_recipe,
    other_ways,
    process_card,
    recipe_card,
    result_of,
    uses_card,
)
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.item_uses import joint_uses, uses_by_process
from bridge.knowledge.intent import process_in
from bridge.knowledge.planning.craftable import find_craftable
from bridge.knowledge.planning.plan import make_plan
from bridge.knowledge.question.commands import Command
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.question.model import Certainty, Question, Subject
from bridge.knowledge.question.understanding import read_name
from bridge.minecraft.content.names import ENGLISH
from bridge.minecraft.content.origins.model import Loot, Ore, Place, Topic, Trader
from bridge.minecraft.content.recipes.model import Recipe
from bridge.minecraft.content.things import GAME, Registry, id_of, make_thing, mod_of, registry_of

_COMMANDS = {
    LookUp.MAKE: Command.RECIPE,
    LookUp.COOK: Command.RECIPE,
    LookUp.GET: Command.RECIPE,
    LookUp.WHERE: Command.WHERE,
    LookUp.HEIGHT: Command.WHERE,
    LookUp.CHESTS: Command.WHERE,
    LookUp.DROPS: Command.WHERE,
    LookUp.USES: Command.USES,
    LookUp.PURPOSE: Command.USES,
    LookUp.PROCESS: Command.USES,
    LookUp.PLAN: Command.PLAN,
}
_LIKELY = 0.5
_HEAT = re.compile(r"(?i)furnace|smelt|smok|campfire|cook|oven|brew|kettle")


def item_card(
    labels: Labels, question: Question, inventory: Mapping[str, int] | None
) -> Card | None:
    """Return the card for a look-up on an item, or None if the question is no such look-up."""
    if question.look_up is LookUp.CRAFTABLE and inventory is not None:
        return craftable_card(labels, find_craftable(labels.catalog, inventory))
    command = _COMMANDS.get(question.look_up) if question.look_up else None
    if not (command and question.subjects):
        return None
    if is_sure_of_things(labels.catalog, question):
        return _ItemLookUp(labels, question, inventory).card()
    return _choices(labels, question, command) if len(question.subjects) == 1 else None


def is_sure_of_things(catalog: Catalog, question: Question) -> bool:
    """Return True if each name in a question can mean only one thing.

    A server has the game's own names in English alone. So the Russian for gold fits only a mod's
    chemical, though the ingot is meant. Such a name is read again in English to find that out.
    """

    def is_sure(subject: Subject) -> bool:
        if question.language == ENGLISH:
            is_enough_for_command = question.is_command and subject.certainty is Certainty.LIKELY
            return subject.is_unmistakable or is_enough_for_command
        in_english = read_name(catalog, catalog.names.without_mod(subject.thing))
        meant = in_english.things[0] if in_english else subject.thing
        return subject.is_unmistakable and (meant == subject.thing or mod_of(meant) != GAME)

    return all(map(is_sure, question.subjects))


def _choices(labels: Labels, question: Question, command: Command) -> Card | None:
    """Return the things that a name may mean, or None if it may well be no item's name at all.

    "Where" and "plan" also start ordinary questions, so a loose fit counts for less after them.
    """
    subject = question.subjects[0]
    is_loose = subject.certainty is Certainty.GUESS or question.language != ENGLISH
    if is_loose and command in (Command.WHERE, Command.PLAN):
        return None
    card = choices_card(labels, subject, command)
    if question.language != ENGLISH:
        card.lines.append(remark(N_("The game's own items are found by their English names.")))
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
        self._main = main_recipe(labels, self._thing)

    def card(self) -> Card | None:
        """Return the card that the question's wording asks for."""
        look_up = self._question.look_up
        if len(self._question.subjects) > 1:
            return self._joint_uses() if look_up is LookUp.USES else None
        match look_up:
            case LookUp.MAKE | LookUp.COOK | LookUp.GET:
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

    def _getting(self) -> Card:
        """Return the recipe of what is made, and the origins of what is not."""
        look_up, thing = self._question.look_up, self._thing
        is_made = self._main and not (look_up is LookUp.GET and self._is_usually_dropped())
        if not is_made and self._catalog.origins.has_any(thing):
            card = self._origins()
            recipes = interpreted(self._catalog.recipes.making(thing))
            card.lines += other_ways(self._labels, thing, recipes)
            card.is_enough &= look_up is LookUp.GET and self._is_mined_or_dropped()
            return card
        card = self._recipe()
        if look_up is LookUp.GET:
            card.lines += also_found(self._labels, thing, self._ores(), self._wild_drops())
        if self._main and look_up is LookUp.COOK:
            card.is_enough &= bool(_HEAT.search(self._main.machine))
        return card

    def _finding(self) -> Card:
        """Return where a thing is found. For one that is only made, that is its recipe."""
        look_up, origins = self._question.look_up, self._catalog.origins
        if look_up is LookUp.HEIGHT and (ores := origins.ores_for(self._thing)):
            card = self._places(ores, [])
            card.is_enough &= bool(self._ores()) and all(ore.heights for ore in ores)
            return card
        if look_up is LookUp.CHESTS:
            loot = origins.loot_with(self._thing)
            return self._places([], [one for one in loot if one.place.topic is Topic.PLACE])
        if self._main and not origins.has_any(self._thing):
            card = self._recipe()
            is_enough = not self._is_block()
        else:
            card = self._origins()
            is_enough = self._is_mined_or_dropped() or not (self._is_block() or self._main)
        card.is_enough &= is_enough and look_up is LookUp.WHERE
        return card

    def _recipe(self) -> Card:
        """Return the card with the thing's recipes."""
        return self._with_links(recipe_card(self._labels, self._thing, self._main), Command.RECIPE)

    def _origins(self) -> Card:
        """Return the card with all of the thing's origins."""
        origins, thing = self._catalog.origins, self._thing
        loot = origins.loot_with(thing)
        card = self._places(origins.ores_for(thing), loot, origins.sellers_of(thing))
        # "Where do I find chicken?" may be about the bird.
        namesakes = self._question.subjects[0].namesakes
        card.is_enough &= not any(one.place.subject in namesakes for one in loot)
        return card

    def _places(
        self, ores: Sequence[Ore], loot: Sequence[Loot], sellers: Sequence[Trader] = ()
    ) -> Card:
        """Return the card with some of the thing's origins."""
        card = origins_card(self._labels, self._thing, ores, loot, sellers)
        return self._with_links(card, Command.WHERE)

    def _uses(self) -> Card:
        """Return what is made from a thing, and for a machine, what is made at it."""
        uses = self._catalog.recipes.using(self._thing)
        card = uses_card(self._labels, [self._thing], uses)
        if made_there := made_at_lines(self._labels, self._thing):
            card = Card(made_there + (card.lines if uses else []), is_enough=False)
        elif self._question.look_up is LookUp.PURPOSE:
            card.lines.append(remark(N_("It may have other uses, which recipes do not tell.")))
            card.is_enough &= self._is_only_an_ingredient(interpreted(uses))
        return self._with_links(card, Command.USES)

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
        found = self._catalog.origins.dropped_by(make_thing(id_of(self._thing), Registry.BLOCK))
        return drops_card(self._labels, found[0]) if len(found) == 1 else None

    def _plan(self) -> Card:
        """Return the materials and the steps for a number of a thing."""
        count = self._question.subjects[0].amount or 1
        plan = make_plan(self._catalog, self._thing, count, self._inventory or {})
        card = plan_card(self._labels, plan)
        # "How many bookshelves for an enchanting table?" is not about its recipe.
        used = {thing for step in plan.steps for thing in step.inputs}
        card.is_enough &= all(one.thing in used for one in self._question.materials)
        return self._with_links(card, Command.PLAN)

    def _is_block(self) -> bool:
        """Return True if the thing is placed, so that the terrain or a building may have it."""
        key = self._catalog.names.translation_key(self._thing)
        return not key or key.startswith("block.")

    def _ores(self) -> list[Ore]:
        """Return the thing's ores. Veins of dirt or clay are none: most of those lie elsewhere."""
        return [ore for ore in self._catalog.origins.ores_for(self._thing) if not ore.is_rock]

    def _wild_drops(self) -> list[Loot]:
        """Return the loot in which a mob or a natural block gives the thing.

        Another mod's mobs do not count: a possessed witch is not where honey comes from.
        """

        def is_wild(place: Place) -> bool:
            if not place.subject:
                return place.topic is Topic.MOB
            is_block = registry_of(place.subject) is Registry.BLOCK
            is_made = is_block and self._catalog.recipes.usual_way(id_of(place.subject))
            return mod_of(place.subject) in (GAME, mod_of(self._thing)) and not is_made

        return [one for one in self._catalog.origins.loot_with(self._thing) if is_wild(one.place)]

    def _is_usually_dropped(self) -> bool:
        """Return True for a thing that has a recipe but is mostly had from mobs, as leather is."""
        if self._catalog.recipes.usual_way(self._thing):
            return False
        drops = (
            drop for one in self._wild_drops() if one.place.topic is Topic.MOB for drop in one.drops
        )
        return any(drop.stack.item == self._thing and drop.rank >= _LIKELY for drop in drops)

    def _is_mined_or_dropped(self) -> bool:
        """Return True if a thing has an ore, or is no block and comes from a mob or a block."""
        return bool(self._ores() or (self._wild_drops() and not self._is_block()))

    def _is_only_an_ingredient(self, uses: list[Recipe]) -> bool:
        """Return True if recipes are likely to be all that a thing is for.

        They are not for a block, a tool or a machine, nor for a thing that is only upgraded or
        has one use. A model knows what else the game's own items do, as bone meal grows crops.
        """
        thing = self._thing
        if (
            mod_of(thing) == GAME
            or self._is_block()
            or self._catalog.origins.enchantments_for(thing)
        ):
            return False
        kind = id_of(thing).partition(":")[2]
        return len({result_of(use) for use in uses if kind not in result_of(use)}) > 1

    def _with_links(self, card: Card, shown: Command) -> Card:
        """Give a card a button for each other look-up that has something to say of the thing."""
        thing, count = self._thing, self._question.subjects[0].amount
        has_answer = {
            Command.RECIPE: bool(self._main),
            Command.USES: bool(self._catalog.recipes.count_uses(thing)),
            Command.WHERE: self._catalog.origins.has_any(thing),
            Command.PLAN: bool(self._catalog.recipes.usual_way(thing)),
        }
        for command in has_answer:
            if has_answer[command] and command is not shown:
                rest = f"{thing} {count}" if count and command is Command.PLAN else thing
                card.links += self._labels.button(command, rest)
        return card
