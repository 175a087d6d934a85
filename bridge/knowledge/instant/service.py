"""Answers a question from the server's files, if it is a look-up or no model can answer it.

A wrong instant answer is worse than a slow one. So a question in ordinary words goes to a model if
it asks for more than a look-up, if its item is not certain, if the files may not hold the answer,
if the recipe is in doubt, or if a note names the item. After a shortcut such as `recipe`, the last
three cases still get the card, with a line that says what is in doubt.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from bridge.common import i18n
from bridge.common.i18n import N_, _, language, speaking
from bridge.host import Host
from bridge.knowledge.asker import AskerState, find_inventory
from bridge.knowledge.cards.card import Card, remark, warning
from bridge.knowledge.cards.labels import GAME_LANGUAGES, Labels, button
from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.guide_terms import language_of
from bridge.knowledge.instant.items import ENGLISH_NAMES, is_sure_of_things, item_card
from bridge.knowledge.instant.passage import mentioning, passage_card
from bridge.knowledge.instant.records import asked_record, names_of, record_card
from bridge.knowledge.intent import intent_of
from bridge.knowledge.passages import Passage
from bridge.knowledge.question.look_ups import LookUp
from bridge.knowledge.question.model import Question
from bridge.knowledge.question.shortcuts import Shortcut, read_shortcut
from bridge.knowledge.question.understanding import understand
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Span, command_button, styled

MAX_INSTANT_QUESTION_LENGTH = 200
"""Limit: A question that can get an instant answer. A longer question goes to a model."""

_NAMES_CHECKED = 4
_STILL_READING = N_("The server's files are still being read. Try again in a minute.")
_NEED_INVENTORY = (LookUp.PLAN, LookUp.CRAFTABLE)
_LANGUAGES = {game_code: code for code, game_code in GAME_LANGUAGES.items()}


class _Found(NamedTuple):
    """The card for a look-up, with what decides whether it is shown."""

    card: Card
    is_shortcut: bool = False
    names: Sequence[str] = ()
    """The names of what it is about, if that is certain."""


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
    _found: _Found | None = field(init=False, default=None)

    async def look_up(self) -> Card | None:
        """Return the answer to a question that is surely a look-up, or None for any other."""
        with self._in_askers_language():
            if hint := self._hint():
                return hint
            found = self._found = await self._find()
            if not (found and (found.card.is_enough or found.is_shortcut)):
                return None
            if self.host.config.chat_models:
                found.card.links += button(self.prefix, Shortcut.ASK, " ".join(self.text.split()))
            return found.card

    async def question_after_ask(self) -> str | None:
        """Return the look-up that follows `ask`, by which a player chooses the model.

        "Ask me a riddle" has none, and is a question as it stands.
        """
        shortcut, rest = read_shortcut(self.text)
        if shortcut is not Shortcut.ASK or len(rest) > MAX_INSTANT_QUESTION_LENGTH:
            return None
        files = self._knowledge.files
        await files.catch_up()
        return rest if await files.read(replace(self, text=rest)._is_look_up) else None

    async def closest(self) -> Card | None:
        """Return what comes closest, after `look_up`: a card that is in doubt, or a passage."""
        if intent_of(self.text).small_talk:
            return None
        with self._in_askers_language():
            found = self._found
            if not (found and found.names):
                notes = await self._search_notes(self.text)
                guides = await self._knowledge.files.read(self._guides)
                if card := passage_card(self.text, [*notes, *(guides or [])]):
                    return card
            if not found:
                return self._why_not_found()
            heading = _("The AI cannot answer now, but the server's files may help:")
            return Card([[Span(heading)], *found.card.lines], found.card.links)

    def _why_not_found(self) -> Card | None:
        """Return why what seems to be a look-up has no card, which the model's error omits."""
        shortcut, name = read_shortcut(self.text)
        names_an_item = shortcut in (Shortcut.RECIPE, Shortcut.USES, Shortcut.PLAN)
        files = self._knowledge.files
        if files.updater.is_running and (shortcut or intent_of(self.text).wants_a_thing):
            return Card([warning(_STILL_READING)])
        if not (names_an_item and name):
            return None
        lines = [[*styled("No item in the server's files is called {name}.", name=name)]]
        return Card(lines if name.isascii() else [*lines, remark(ENGLISH_NAMES)])

    def _hint(self) -> Card | None:
        """Return how to use a word such as `recipe`, if it came alone. "Where" may follow up."""
        shortcut, name = read_shortcut(self.text)
        is_follow_up = shortcut is Shortcut.WHERE and bool(self.earlier)
        if not shortcut or name or is_follow_up or not self.prefix:
            return None
        link = command_button(shortcut.typed_after(self.prefix))
        if shortcut is Shortcut.ASK:
            words = styled("Put your question after {command}.", command=link)
        else:
            words = styled("Put an item's name after {command}.", command=link)
        return Card([[*words]], asks_back=True)

    async def _find(self) -> _Found | None:
        """Return the card for a look-up, whether or not it is enough."""
        if len(self.text) > MAX_INSTANT_QUESTION_LENGTH or intent_of(self.text).small_talk:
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
        """Put a card in doubt if a note or an approved answer names its item.

        They may say that it is banned, or that a plugin has changed its recipe.
        """
        for name in found.names:
            if notes := mentioning(name, await self._search_notes(name)):
                found.card.is_enough = False
                message = N_("This may differ here, because a staff note mentions it: {source}")
                words = _(message, source=notes[0].source)
                found.card.lines.append([Span(words, "gold")])
                return

    async def _search_notes(self, text: str) -> list[Passage]:
        """Search the approved answers and the notes by words, since embedding needs a model."""
        approved = await self._knowledge.approved.similar(text)
        notes = await self._knowledge.notes.search(text, by_meaning=False)
        return [*(answer.passage for answer in approved), *notes]

    @property
    def _knowledge(self) -> Knowledge:
        return self.host.shared(Knowledge)

    def _understand(self, catalog: Catalog) -> Question:
        return understand(catalog, self.text, self.earlier, self.asker.held)

    def _is_look_up(self, catalog: Catalog) -> bool:
        """Return True if the question is worded as a look-up, whether or not it has a card."""
        return bool(self._understand(catalog).look_up or asked_record(catalog, self.text))

    def _draw(self, question: Question, catalog: Catalog) -> _Found | None:
        """Draw the card that the question asks for."""
        labels = Labels(catalog, self.prefix)
        record = None if question.is_shortcut else asked_record(catalog, self.text)
        if record and (card := record_card(labels, record)):
            return _Found(card, names=names_of(record)[:_NAMES_CHECKED])
        if not (card := item_card(labels, question, self.asker.inventory)):
            return None
        things = question.things if is_sure_of_things(catalog, question) else []
        names = [name for thing in things for name in catalog.names.in_every_language(thing)]
        return _Found(card, question.is_shortcut, names)

    def _guides(self, catalog: Catalog) -> list[Passage]:
        """Return the passages of guide books and quests that match the question."""
        return catalog.guides.find(self.text, self._understand(catalog).things)

    def _in_askers_language(self) -> contextlib.AbstractContextManager[None]:
        """Speak the question's own language, as a model would, if the reader's is English."""
        asked_in = _LANGUAGES.get(language_of(self.text))
        return speaking(asked_in if asked_in and language() == i18n.ENGLISH else language())
