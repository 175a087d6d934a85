"""Finds what the server knows about a question: a card that answers it, or facts for a model."""

import contextlib
from dataclasses import dataclass, replace

from bridge.common.errors import AiError, LimitError
from bridge.common.i18n import language, speaking
from bridge.conversations.answer import Answer
from bridge.conversations.history import History
from bridge.conversations.instant import may_be_approved, may_be_instant, wants_facts
from bridge.conversations.personas import Voice
from bridge.conversations.question import Question
from bridge.host import Host
from bridge.knowledge.asker import AskerState, find_asker
from bridge.knowledge.cards.card import Card
from bridge.knowledge.facts import Facts
from bridge.knowledge.instant.passage import approved_card
from bridge.knowledge.instant.service import InstantAnswers
from bridge.knowledge.service import Knowledge
from bridge.ledger.records import counted_apart


@dataclass
class Research:
    """Searches the approved answers, the notes and the server's files for one question."""

    host: Host
    voice: Voice
    question: Question
    """`find_card` takes off a leading `ask`, by which a player chooses the model."""
    _instant: InstantAnswers | None = None
    _asker: AskerState | None = None

    @property
    def may_find_card(self) -> bool:
        """Whether the question could be answered with no model."""
        return may_be_instant(self.voice, self.question) or self._may_be_approved

    async def find_card(self, answer: Answer, history: History) -> None:
        """Give the answer a card, if there is one: an approved answer, or else a look-up's."""
        if self._may_be_approved:
            answer.approved = await self.host.shared(Knowledge).approved.same(self.question.text)
        if answer.approved:
            with self._in_readers_language():
                answer.card = approved_card(answer.approved)
        elif may_be_instant(self.voice, self.question):
            answer.card = await self._look_up(history)

    async def closest_card(self) -> Card | None:
        """Return the best that the look-up has, for a question that no model can answer."""
        return await self._instant.closest() if self._instant else None

    async def find_facts(self, history: History, *, may_spend: bool = True) -> Facts:
        """Return the facts for a model, if the question or its persona wants any.

        Unless it `may_spend`, the search is not counted, and calls no embedding model.
        """
        if not wants_facts(self.voice, self.question):
            return Facts()
        if may_spend:
            self._count_search()
        asker = await self._find_asker()
        with self._in_readers_language():
            facts = await self.host.shared(Knowledge).look_up(
                self.question.text, history.questions, asker, by_meaning=may_spend
            )
        if self._may_be_approved:
            facts.corrections = await self._find_corrections(history)
        return facts

    @property
    def _may_be_approved(self) -> bool:
        """Whether there are approved answers, and this question may be given one."""
        is_allowed = may_be_approved(self.voice, self.question)
        return is_allowed and self.host.shared(Knowledge).approved.has_file

    async def _find_corrections(self, history: History) -> dict[str, str]:
        """Return the approved answers to the earlier questions, to send in place of the old ones.

        A small model repeats its own wrong answer, even when it is told that a fact overrides it.
        """
        corrections = {}
        for question in history.questions:
            if approved := await self.host.shared(Knowledge).approved.same(question):
                corrections[question] = approved.answer
        return corrections

    async def _look_up(self, history: History) -> Card | None:
        """Answer a look-up from the server's files, unless the player has chosen the model."""
        chat = self.question.chat
        instant = InstantAnswers(
            self.host,
            self.question.text,
            history.questions,
            await self._find_asker(),
            chat.prefix if chat else "",
        )
        if text := await instant.question_after_ask():
            self.question = replace(self.question, text=text)
            return None
        self._instant = instant
        with self._in_readers_language():
            return await instant.look_up()

    async def _find_asker(self) -> AskerState:
        """Return what the question needs to know of its player. The server is asked only once."""
        if not self._asker:
            holder = self.question.player if self.voice.sees_items else None
            self._asker = await find_asker(self.host, self.question.text, holder)
        return self._asker

    def _in_readers_language(self) -> contextlib.AbstractContextManager[None]:
        """Speak the asker's language, or in public the server's."""
        return speaking(None if self.voice.is_public else language())

    def _count_search(self) -> None:
        """Count a knowledge search against the rate limits, since it may call the embedding model.

        Searches are counted in an account of their own, so that they use up no request. Only
        rates count them, so that an outage of the chat models cannot use up the day.
        """
        limits = self.question.request_limits
        rates = [limit for limit in limits if limit.seconds]
        try:
            self.host.ledger.check(limits)
            self.host.ledger.spend(counted_apart(rates, "searches"))
        except LimitError as error:
            raise AiError.for_limit(error) from error
