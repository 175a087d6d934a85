"""Answers a question. Chat, `ai ask`, datapacks and plugins all come through `ask`."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bridge.ai.progress import Stage
from bridge.ai.tools import as_text
from bridge.common.errors import AiError, ErasedError, LimitError
from bridge.conversations.announcing import announcing
from bridge.conversations.answer import Answer
from bridge.conversations.history import History
from bridge.conversations.instant import Turns, leaves_no_model, limits_on_trying, take_public_turn
from bridge.conversations.memory import Memory
from bridge.conversations.personas import Persona, Voice, conversation_key, model_ids_of
from bridge.conversations.prompt import build_messages
from bridge.conversations.question import ConversationId, Origin, Question, QuestionEnded
from bridge.conversations.research import Research
from bridge.conversations.rounds import Rounds
from bridge.host import Host
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Asker, TokenUsage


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
            asking = _Asking(host, voice, Research(host, voice, question), answer, history)
            if answer.is_preview:
                await asking.preview()
                return
            with announcing(host.events, asking.asker, partial(Origin.of, answer)):
                await asking.run()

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
    research: Research
    answer: Answer
    _history: History
    _is_recalled: bool = False

    @property
    def question(self) -> Question:
        """The question, without a leading `ask` once the research has removed that."""
        return self.research.question

    @property
    def asker(self) -> Asker:
        """Who is asking, and through which trigger, plugin or datapack."""
        player = self.question.player
        return Asker(self.voice.source, self.question.player_uuid, player.name if player else "")

    async def run(self) -> None:
        """Take the steps in order: mute, card, limits, history, the model, remember, record."""
        self.host.ai.gate.check(self.question.player_uuid)
        if self.research.may_find_card:
            await self._try_card()
        if not self.answer.card:
            try:
                await self._ask_within_limits()
            except (AiError, LimitError) as error:
                if leaves_no_model(error, self.voice, self.host.ledger):
                    self.answer.closest = await self.research.closest_card()
                raise
        self.answer.last_check = partial(self._check_may_show, await self._recall())
        self.answer.check_may_show()

    async def preview(self) -> None:
        """Find the card or the facts as `run` does, and stop before anything is counted."""
        history = await self._recall()
        await self.research.find_card(self.answer, history)
        if not self.answer.card:
            self.answer.facts = await self.research.find_facts(history, may_spend=False)

    async def _try_card(self) -> None:
        """Look for a card. If there is one, decide who sees it, and remember and record it."""
        ledger = self.host.ledger
        ledger.spend(limits_on_trying(self.voice))
        async with self.host.shared(Turns).of(self.voice, self.question):
            history = await self._recall()
            await self.research.find_card(self.answer, history)
            if not self.answer.card:
                return
            if not self.answer.card.asks_back:
                ledger.daily.count_instant_answer()
                if self.voice.is_public:
                    self.answer.is_card_public = take_public_turn(self.voice, ledger)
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
        facts = await self.research.find_facts(history)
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
        with rounds.counted_if_cancelled():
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
        return self.host.ledger.reserve(self.asker, self.voice.limits)

    @property
    def _conversation(self) -> ConversationId | None:
        """The conversation that the question names, or for a chat line, the persona's own."""
        voice, question = self.voice, self.question
        if question.conversation or not question.chat:
            return question.conversation
        return ConversationId(question.player_uuid, conversation_key(voice), voice.memory)

    async def _recall(self) -> History:
        """Return the earlier exchanges of the question's conversation, which are loaded once."""
        conversation = self._conversation
        if conversation and not self._is_recalled:
            self._is_recalled = True
            self._history.join(conversation.key, conversation.most_exchanges)
            await self.host.shared(Memory).recall(self._history)
        return self._history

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
