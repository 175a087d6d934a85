"""Answers a question from the server's files, if it is a look-up or no model can answer it."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from bridge.common.i18n import ENGLISH, _, language, speaking
from bridge.host import Host
from bridge.knowledge.asker import AskerState, find_inventory
from bridge.knowledge.cards.card import Card
from bridge.knowledge.cards.labels import GAME_LANGUAGES, Labels
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.guide_terms import language_of
from bridge.knowledge.instant.items import is_sure_of_things, item_card
from bridge.knowledge.instant.passage import mentioning, passage_card
from bridge.knowledge.instant.records import record_card
from bridge.knowledge.intent import intent_of
from bridge.knowledge.passages import Passage
from bridge.knowledge.question.commands import Command, read_command
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.question.model import Question
from bridge.knowledge.question.understanding import understand
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Span, styled

MAX_INSTANT_QUESTION_LENGTH = 200

_NEED_INVENTORY = (LookUp.PLAN, LookUp.CRAFTABLE)
_LANGUAGES = {game_code: code for code, game_code in GAME_LANGUAGES.items()}


class _Found(NamedTuple):
    """The card for a look-up, with what decides whether it is shown."""

    card: Card
    is_command: bool = False
    names: Sequence[str] = ()
    """The names of the item that it is about, if that is certain."""


@dataclass
class InstantAnswers:
    """What the server's files and notes can say to one question."""

    host: Host
    text: str
    earlier: Sequence[str]
    """The asker's questions before this one, oldest first."""
    asker: AskerState
    prefix: str
    """What the asker types before a question, or "" if they cannot click."""

    async def look_up(self) -> Card | None:
        """Return the answer to a question that is surely a look-up, or None for any other."""
        with self._in_askers_language():
            if hint := self._hint():
                return hint
            found = await self._find()
        is_wanted = found and (found.card.is_enough or found.is_command)
        return found.card if found and is_wanted else None

    async def closest(self) -> Card | None:
        """Return what comes closest to an answer: a card that is in doubt, or else a passage."""
        if intent_of(self.text).small_talk:
            return None
        with self._in_askers_language():
            found = await self._find()
            if not (found and found.names):
                notes = await self._search_notes(self.text)
                guides = await self._knowledge.files.read(self._guides)
                if card := passage_card(self.text, [*notes, *(guides or [])]):
                    return card
            return found.card if found else None

    def _hint(self) -> Card | None:
        """Return how to use a word such as `recipe`, if it came alone. "Where" may follow up."""
        command, name = read_command(self.text)
        is_follow_up = command is Command.WHERE and bool(self.earlier)
        if not command or name or is_follow_up or not self.prefix:
            return None
        typed = command.typed_after(self.prefix)
        link = Span(typed.rstrip(), "yellow", suggest=typed)
        if command is Command.ASK:
            return Card([[*styled("Put your question after {command}.", command=link)]])
        return Card([[*styled("Put an item's name after {command}.", command=link)]])

    async def _find(self) -> _Found | None:
        """Return the card for a look-up, whether or not it is enough."""
        if len(self.text) > MAX_INSTANT_QUESTION_LENGTH:
            return None
        files = self._knowledge.files
        await files.catch_up()
        question = await files.read(self._understand)
        if not question:
            return None
        asker = self.asker
        if question.look_up in _NEED_INVENTORY and asker.player and asker.inventory is None:
            asker.inventory = await find_inventory(self.host, asker.player)
        found = await files.read(partial(self._draw, question))
        if found:
            await self._check_notes(found)
        return found

    async def _check_notes(self, found: _Found) -> None:
        """Put a card in doubt if the admin's notes name its item.

        They may say that it is banned, or that a plugin has changed its recipe.
        """
        for name in found.names:
            if notes := mentioning(name, await self._search_notes(name)):
                found.card.is_enough = False
                words = _("The server's notes mention it too: {source}", source=notes[0].source)
                found.card.lines.append([Span(words, "gold")])
                return

    async def _search_notes(self, text: str) -> list[Passage]:
        """Search the notes by words alone, since the embedding model would be one more model."""
        return await self._knowledge.notes.search(text, by_meaning=False)

    @property
    def _knowledge(self) -> Knowledge:
        return self.host.shared(Knowledge)

    def _understand(self, catalog: Catalog) -> Question:
        return understand(catalog, self.text, self.earlier, self.asker.held)

    def _draw(self, question: Question, catalog: Catalog) -> _Found | None:
        """Draw the card that the question asks for."""
        labels = Labels(catalog, self.prefix)
        if not question.is_command and (card := record_card(labels, self.text)):
            found = _Found(card)
        elif card := item_card(labels, question, self.asker.inventory):
            things = question.things if is_sure_of_things(catalog, question) else []
            names = [name for thing in things for name in catalog.names.in_every_language(thing)]
            found = _Found(card, question.is_command, names)
        else:
            return None
        card.links += labels.button(Command.ASK, " ".join(self.text.split()))
        return found

    def _guides(self, catalog: Catalog) -> list[Passage]:
        """Return the passages of guide books and quests that match the question."""
        return catalog.guides.find(self.text, self._understand(catalog).things)

    def _in_askers_language(self) -> contextlib.AbstractContextManager[None]:
        """Speak the question's own language, as a model would, if the reader's is English."""
        asked_in = _LANGUAGES.get(language_of(self.text))
        return speaking(asked_in if asked_in and language() == ENGLISH else language())
