"""Answers a question. Chat, `ai ask`, datapacks and plugins all come through `ask`."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bridge.ai.progress import Stage
from bridge.ai.tools import as_text
from bridge.common.errors import AiError, ErasedError, LimitError
from bridge.common.i18n import language, speaking
from bridge.conversations.answer import Answer
from bridge.conversations.history import History
from bridge.conversations.memory import Memory
from bridge.conversations.personas import Persona, Voice, model_ids_of
from bridge.conversations.prompt import build_messages
from bridge.conversations.question import ConversationId, Question, QuestionEnded
from bridge.conversations.rounds import Rounds
from bridge.host import Host
from bridge.knowledge.asker import find_asker
from bridge.knowledge.facts import Facts
from bridge.knowledge.service import Knowledge
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Account, Asker, TokenUsage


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

    async def write(answer: Answer) -> None:
        with while_working():
            voice = persona if isinstance(persona, Voice) else await persona(question.player)
            await _Asking(host, voice, question, answer).run()

    return Answer(write)


@dataclass
class _Asking:
    """Runs the steps that answer one question, after the permission check."""

    host: Host
    voice: Voice
    question: Question
    answer: Answer

    async def run(self) -> None:
        """Take the steps in order: mute, limits, history, the model, remember, record."""
        self.host.ai.gate.check(self.question.player_uuid)
        models = model_ids_of(self.voice, self.host.config)
        with self._reserve() as reservation:
            self.answer.progress.set_stage(Stage.QUEUED)
            history = await self._recall()
            try:
                await self._ask_unless_erased(history, reservation, models)
                await self._remember(history)
            finally:
                self._record(history, reservation)
        self.answer.last_check = partial(self._check_may_show, history)
        self.answer.check_may_show()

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
        """Load the earlier exchanges of the question's conversation, if it has one."""
        conversation = self._conversation
        if not conversation:
            return History.empty()
        return await self.host.shared(Memory).recall(
            conversation.player_uuid,
            conversation.key,
            conversation.most_exchanges,
            asker_uuid=self.question.player_uuid,
        )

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
        voice, question = self.voice, self.question
        wants_facts = voice.knowledge if question.knowledge is None else question.knowledge
        if not wants_facts:
            return Facts()
        self._count_search()
        knowledge = self.host.shared(Knowledge)
        holder = question.player if voice.sees_held_item else None
        asker = await find_asker(self.host, question.text, holder)
        with speaking(None if voice.is_public else language()):
            return await knowledge.look_up(question.text, history.questions, asker)

    def _count_search(self) -> None:
        """Count a knowledge search against the rate limits, since it may call the embedding model.

        Searches are counted in an account of their own, so that they use up no request. Only
        rates count them, so that an outage of the chat models cannot use up the day.
        """
        limits = self.question.request_limits
        rates = [
            limit._replace(account=Account(f"{limit.account.name}:searches"))
            for limit in limits
            if limit.seconds
        ]
        try:
            self.host.ledger.check(limits)
            self.host.ledger.spend(rates)
        except LimitError as error:
            raise AiError.for_limit(error) from error

    async def _remember(self, history: History) -> None:
        """Add the question and its answer to the conversation, if there is one."""
        if conversation := self._conversation:
            text = as_text(self.answer.value) if self.question.schema else self.answer.text
            await self.host.shared(Memory).remember(
                history, self.question.text, text, waits_for_disk=conversation.waits_for_disk
            )

    def _record(self, history: History, reservation: Reservation) -> None:
        """Announce how a chat line's question ended, for `ai log` and `ai unanswered`."""
        chat, answer = self.question.chat, self.answer
        is_erased = history.is_erased_by_admin if self.voice.is_public else history.is_erased
        if chat and not is_erased:
            text = answer.text if answer.completion else None
            self.host.events.emit(
                QuestionEnded.of(
                    chat, text, reservation, answer.facts, is_public=self.voice.is_public
                )
            )
