"""Gathers where the things that a question is about are found, and what else they are good for."""

import re

from bridge.common.i18n import N_
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.describe.origins import (
    describe_drops,
    describe_enchantments_for,
    describe_fuel,
    describe_origins,
    describe_trades_in,
)
from bridge.knowledge.describe.scripts import note_on_loot
from bridge.knowledge.intent import process_in
from bridge.knowledge.passages import Passage
from bridge.knowledge.question.model import Certainty, Question
from bridge.knowledge.terms import folded
from bridge.minecraft.content.things import Registry, registry_of

_SUBJECTS_DESCRIBED = 2
_LOOT = N_("Loot")
_ASKS_FOR_DROPS = re.compile(
    r"\bwhat.{0,40}\b(drops?\W*$|get from|gives?\b)|\bdoes.{0,40}\bdrop|\bdrops\W*$|\bdrop rate"
    r"|что (выпада|пада)|落と|ドロップ"
)
_WAYS_OF_BREAKING = ("", "breaking", "mining", "digging", "harvesting", "break", "mine", "dig")
_ASKS_FOR_TRADES = re.compile(r"\b(sells?|buys?)\b|прода[еюв]|купить|покупа|売っ|買")
_ASKS_FOR_FUEL = re.compile(
    r"\b(fuel|burns?|compost\w*|smelts?)\b|топлив|горит|компост|燃料|コンポ"
)
_ASKS_FOR_ENCHANTMENTS = re.compile(r"\benchant(s|ments?)?\b|зачаров|\bчар|エンチャ")


def find_origin_facts(catalog: Catalog, question: Question, room: int) -> list[Passage]:
    """Return a passage for each of the first subjects, in about `room` characters in all."""
    subjects = [one for one in question.subjects if one.certainty > Certainty.GUESS]
    things = [subject.thing for subject in subjects]
    things += [rival for subject in subjects for rival in subject.rivals]
    things = things[:_SUBJECTS_DESCRIBED]
    passages = []
    for thing in things:
        if lines := _lines_on(catalog, question, thing, room // len(things)):
            name = catalog.names.of(thing, question.language)
            passages.append(Passage(_LOOT, (name,), "\n".join(lines)))
    return passages


def _lines_on(catalog: Catalog, question: Question, thing: str, room: int) -> list[str]:
    """Return the lines on one thing that the question asks for."""
    intent = question.intent
    text = folded(question.text)
    is_gathered = not catalog.recipes.usual_way(thing)
    lines = []
    if _ASKS_FOR_DROPS.search(text) and process_in(text) in _WAYS_OF_BREAKING:
        lines += describe_drops(catalog, thing, question.language, room)
    elif _ASKS_FOR_TRADES.search(text) and not intent.make:
        lines += describe_trades_in(catalog, thing, question.language, room)
    if not lines and _asks_for_origins(question, is_gathered=is_gathered):
        # Beside a recipe that was asked for, the chests that have it are the lesser part.
        has_recipe = not is_gathered or (not intent.find and bool(catalog.recipes.making(thing)))
        share = room // 3 if intent.make and has_recipe else room
        lines += describe_origins(catalog, thing, question.language, share)
    # A mob's own passage has the note already.
    is_mob = registry_of(thing) is Registry.ENTITY
    if intent.find and not is_mob and (note := note_on_loot(catalog.scripts.changes(thing)).text):
        lines.append(note)
    is_only_subject = question.things == [thing] and not question.subjects[0].rivals
    if (intent.use and is_only_subject and not process_in(text)) or _ASKS_FOR_FUEL.search(text):
        lines += describe_fuel(catalog, thing)
    if _ASKS_FOR_ENCHANTMENTS.search(text):
        lines += describe_enchantments_for(catalog, thing, room // 2)
    return lines


def _asks_for_origins(question: Question, *, is_gathered: bool) -> bool:
    """Return True if ores and loot bear on a question. They do not on who buys or sells."""
    intent = question.intent
    if intent.make:
        return intent.find or is_gathered
    return intent.find and not _ASKS_FOR_TRADES.search(folded(question.text))
