"""Answers a question. Chat, `ai ask`, datapacks and plugins all come through `ask`."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bridge.ai.progress import Stage
from bridge.ai.tools import as_text
from bridge.common.errors import AiError, ErasedError, LimitError
from bridge.common.i18n import language, speaking
from bridge.conversations.answer import Answer
from bridge.conversations.history import History
from bridge.conversations.instant import (
    Turns,
    leaves_no_model,
    limits_on_trying,
    may_be_approved,
    may_be_instant,
    take_public_turn,
    wants_facts,
)
from bridge.conversations.memory import Memory
from bridge.conversations.personas import Persona, Voice, model_ids_of
from bridge.conversations.prompt import build_messages
from bridge.conversations.question import ConversationId, Origin, Question, QuestionEnded
from bridge.conversations.rounds import Rounds
from bridge.host import Host
from bridge.knowledge.asker import AskerState, find_asker
from bridge.knowledge.facts import Facts
from bridge.knowledge.instant.passage import approved_card
from bridge.knowledge.instant.service import InstantAnswers
from bridge.knowledge.service import Knowledge
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Asker, TokenUsage, counted_apart


def ask(
    host: Host,
    persona: Persona,
    question: Question,
    while_working: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext,
) -> Answer:
    """Return the answer to a question, which is written once it is awaited or iterated.

    That raises DeniedError if the player may not ask, LimitError past a limit of the persona's,
    and AiError if no model answers. The work runs inside `while_working()`.
    """
    history = _begin_history(host, question)

    async def write(answer: Answer) -> None:
        with while_working():
            voice = persona if isinstance(persona, Voice) else await persona(question.player)
            asking = _Asking(host, voice, question, answer, history)
            await (asking.preview() if answer.is_preview else asking.run())

    return Answer(write)


def _begin_history(host: Host, question: Question) -> History:
    """Return a question's history before it waits for anything, so that `forget` reaches it.

    A chat line's conversation gets its name later, from the voice.
    """
    if not (question.conversation or question.chat):
        return History.empty()
    conversation = question.conversation or ConversationId(question.player_uuid, "")
    return host.shared(Memory).begin(
        conversation.player_uuid,
        conversation.key,
        conversation.most_exchanges,
        asker_uuid=question.player_uuid,
    )


@dataclass
class _Asking:
    """Runs the steps that answer one question, after the permission check."""

    host: Host
    voice: Voice
    question: Question
    answer: Answer
    _history: History
    _is_recalled: bool = False
    _asker: AskerState | None = None

    async def run(self) -> None:
        """Take the steps in order: mute, card, limits, history, the model, remember, record."""
        self.host.ai.gate.check(self.question.player_uuid)
        instant = None
        if may_be_instant(self.voice, self.question) or self._may_be_approved():
            self.host.ledger.spend(limits_on_trying(self.voice))
            async with self.host.shared(Turns).of(self.voice, self.question):
                instant = await self._find_card()
                await self._accept_card()
        if not self.answer.card:
            try:
                await self._ask_within_limits()
            except (AiError, LimitError) as error:
                if instant and leaves_no_model(error, self.voice, self.host.ledger):
                    self.answer.closest = await instant.closest()
                raise
        elif not self.answer.card.asks_back:
            self.host.ledger.daily.count_instant_answer()
        self.answer.last_check = partial(self._check_may_show, await self._recall())
        self.answer.check_may_show()

    async def preview(self) -> None:
        """Find the card or the facts as `run` does, and stop before anything is counted."""
        await self._find_card()
        if not self.answer.card:
            self.answer.facts = await self._look_up_facts(await self._recall())

    def _may_be_approved(self) -> bool:
        """Return True if there are approved answers, and this question may be given one."""
        is_allowed = may_be_approved(self.voice, self.question)
        return is_allowed and self.host.shared(Knowledge).approved.has_file

    async def _find_card(self) -> InstantAnswers | None:
        """Look for an answer that needs no model: an approved one, or else a look-up's.

        Return what the look-up found, in case no model can answer.
        """
        if self._may_be_approved():
            approved = await self.host.shared(Knowledge).approved.same(self.question.text)
            if approved:
                with self._in_readers_language():
                    self.answer.approved, self.answer.card = approved, approved_card(approved)
                return None
        return await self._look_up() if may_be_instant(self.voice, self.question) else None

    async def _look_up(self) -> InstantAnswers | None:
        """Answer a look-up from the server's files, unless the player has chosen the model."""
        history, chat = await self._recall(), self.question.chat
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
        with self._in_readers_language():
            self.answer.card = await instant.look_up()
        return instant

    async def _accept_card(self) -> None:
        """Take the card as the answer, if there is one: decide who sees it, remember, record."""
        if card := self.answer.card:
            history = await self._recall()
            if self.voice.is_public and not card.asks_back:
                self.answer.is_card_public = take_public_turn(self.voice, self.host.ledger)
            await self._remember(history)
            self._record(history, charges=[])

    async def _ask_within_limits(self) -> None:
        """Ask a model under the persona's limits, and remember and record how that ends."""
        models = model_ids_of(self.voice, self.host.config)
        with self._reserve() as reservation:
            self.answer.progress.set_stage(Stage.QUEUED)
            history = await self._recall()
            try:
                await self._ask_unless_erased(history, reservation, models)
                await self._remember(history)
            finally:
                self._record(history, reservation.charges)

    async def _ask_model(
        self, history: History, reservation: Reservation, models: list[str]
    ) -> None:
        """Gather the facts and the tools, ask a model, and fill in the answer."""
        voice, question, answer = self.voice, self.question, self.answer
        earlier_charges = len(reservation.charges)
        facts = await self._look_up_facts(history)
        tools = [*facts.tools] if voice.can_search else []
        if question.find_tools:
            tools += await question.find_tools()
        rounds = Rounds(
            self.host.ai,
            reservation,
            await build_messages(self.host.game, voice, question, history, facts),
            answer.progress,
            models=models,
            failover=voice.failover,
            tools=tools,
            limits_per_round=question.request_limits,
            params=question.params,
            is_fresh=question.is_fresh,
            optional_text=[*question.optional_text, *facts.optional_text],
        )
        if question.schema:
            answer.progress.hide_text()  # Half of a JSON value is of no use to anyone.
            completion, answer.value = await rounds.ask_for_value(question.schema)
        else:
            completion = await rounds.ask_for_text()
        answer.completion, answer.facts = completion, facts
        answer.usage = TokenUsage.total_of(reservation.charges[earlier_charges:])

    def _check_may_show(self, history: History) -> None:
        """Raise if a mute, a pause, `forget` or the player's leaving has blocked the answer."""
        if self.question.chat and history.is_void:
            raise ErasedError
        self.host.ai.gate.check(self.question.player_uuid)

    def _reserve(self) -> contextlib.AbstractContextManager[Reservation]:
        """Reserve one question under the persona's limits, unless the asker has a reservation."""
        question = self.question
        if question.reservation:
            return contextlib.nullcontext(question.reservation)
        player_name = question.player.name if question.player else ""
        asker = Asker(self.voice.source, question.player_uuid, player_name)
        return self.host.ledger.reserve(asker, self.voice.limits)

    @property
    def _conversation(self) -> ConversationId | None:
        """The conversation that the question names, or for a chat line, the persona's own."""
        voice, question = self.voice, self.question
        if question.conversation or not question.chat:
            return question.conversation
        # Kept apart, or making a persona public would bring private history into the open.
        key = voice.source.casefold() + (" in public" if voice.is_public else "")
        return ConversationId(question.player_uuid, key, voice.memory)

    async def _recall(self) -> History:
        """Return the earlier exchanges of the question's conversation, which are loaded once."""
        conversation = self._conversation
        if conversation and not self._is_recalled:
            self._is_recalled = True
            self._history.join(conversation.key, conversation.most_exchanges)
            await self.host.shared(Memory).recall(self._history)
        return self._history

    async def _find_asker(self) -> AskerState:
        """Return what the question needs to know of its player. The server is asked only once."""
        if not self._asker:
            holder = self.question.player if self.voice.sees_items else None
            self._asker = await find_asker(self.host, self.question.text, holder)
        return self._asker

    def _in_readers_language(self) -> contextlib.AbstractContextManager[None]:
        """Speak the asker's language, or in public the server's."""
        return speaking(None if self.voice.is_public else language())

    async def _ask_unless_erased(
        self, history: History, reservation: Reservation, models: list[str]
    ) -> None:
        """Ask the model, and stop if the history is erased meanwhile.

        A chat line is then asked again with no history, since its player is waiting for an
        answer. Any other question raises ErasedError.
        """
        if not self.question.chat:
            await history.unless_erased(self._ask_model(history, reservation, models))
            return
        while not history.is_void:
            with contextlib.suppress(ErasedError):
                await history.unless_erased(self._ask_model(history, reservation, models))
                return
            self.answer.progress.set_text("")
        raise ErasedError

    async def _look_up_facts(self, history: History) -> Facts:
        """Search the server's notes and files, if the question or its persona wants that."""
        if not wants_facts(self.voice, self.question):
            return Facts()
        may_spend = not self.answer.is_preview
        if may_spend:
            self._count_search()
        knowledge = self.host.shared(Knowledge)
        asker = await self._find_asker()
        with self._in_readers_language():
            return await knowledge.look_up(
                self.question.text, history.questions, asker, by_meaning=may_spend
            )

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

    async def _remember(self, history: History) -> None:
        """Add the question and its answer to the conversation, if there is one."""
        if conversation := self._conversation:
            text = as_text(self.answer.value) if self.question.schema else self.answer.text
            await self.host.shared(Memory).remember(
                history, self.question.text, text, waits_for_disk=conversation.waits_for_disk
            )

    def _record(self, history: History, charges: Sequence[tuple[int, float]]) -> None:
        """Announce how a chat line's question ended, for `ai log` and `ai unanswered`."""
        chat, answer = self.question.chat, self.answer
        is_erased = history.is_erased_by_admin if self.voice.is_public else history.is_erased
        if chat and not is_erased:
            text = answer.text if answer.completion or answer.card else None
            ended = QuestionEnded.of(
                chat,
                text,
                charges,
                answer.facts,
                is_public=self.voice.is_public,
                origin=Origin.of(answer),
            )
            self.host.events.emit(ended)
