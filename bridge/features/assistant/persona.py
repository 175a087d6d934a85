"""One trigger: takes a player's question through to the answer in chat."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from bridge import (
    Bridge,
    Chat,
    Color,
    DeniedError,
    Facts,
    History,
    Markdown,
    Memory,
    Player,
    Reservation,
    Span,
    Trigger,
    Voice,
    styled,
)
from bridge.common.i18n import _, language, speaking
from bridge.common.keywords import Keyword, read_keyword
from bridge.common.pages import Reader
from bridge.features.assistant import game_tools, guide
from bridge.features.assistant.actions import Actions
from bridge.features.assistant.limits import daily_limits, question_limits
from bridge.features.assistant.live import LiveAnswer
from bridge.features.assistant.progress import ANSWERING, WAITING_FOR_MODEL, Progress
from bridge.features.assistant.prompt import build_prompt
from bridge.features.assistant.ranks import as_ranked, is_allowed


class _Question(NamedTuple):
    chat: Chat
    history: History
    reservation: Reservation
    actions: Actions
    live: LiveAnswer
    show_stage: Callable[[Span], None]


class _Answer(NamedTuple):
    text: str
    facts: Facts
    was_cut: bool


@dataclass
class Persona:
    bridge: Bridge
    trigger: Trigger
    memory: Memory
    progress: Progress

    async def hear(self, chat: Chat) -> None:
        bridge, player = self.bridge, chat.player
        keyword, argument = read_keyword(chat.text)
        match keyword:
            case Keyword.MORE if self.progress.is_busy_for(player):
                await chat.reply(_("Your answer is still being written. One moment."))
            case Keyword.MORE:
                await chat.reply(*self.memory.pages.turn(self._reader(chat)))
            case Keyword.FORGET:
                await bridge.forget(player)
                await chat.reply(_("All your conversations with the AI are erased."))
            case Keyword.LANGUAGE:
                await guide.pick_language(bridge, chat, argument)
            case _ if not await is_allowed(bridge, player, self.trigger):
                raise DeniedError("You do not have permission to use {prefix}.", prefix=chat.prefix)
            case Keyword.HELP:
                await guide.show_help(bridge, chat, await as_ranked(bridge, player, self.trigger))
            case _:
                bridge.check_may_ask(player)
                ranked = replace(self, trigger=await as_ranked(bridge, player, self.trigger))
                await ranked._answer(chat)

    async def voice(self, player: Player | None) -> Voice:
        """For a datapack, which sets its own pace: so there is no cool-down."""
        bridge, trigger = self.bridge, self.trigger
        if player and not await is_allowed(bridge, player, trigger):
            raise DeniedError("You do not have permission to use {prefix}.", prefix=trigger.prefix)
        trigger = await as_ranked(bridge, player, trigger) if player else trigger
        return Voice(
            trigger.prefix,
            await game_tools.fill_in(trigger.system, bridge, player),
            trigger.models,
            failover=not trigger.only_models,
            knowledge=trigger.knowledge,
            limits=daily_limits(trigger, player),
        )

    async def _answer(self, chat: Chat) -> None:
        bridge, trigger, player = self.bridge, self.trigger, chat.player
        live = LiveAnswer(chat, partial(self._render, player))
        # Kept apart, or making a persona public would bring private history into the open.
        key = trigger.prefix.casefold() + (" in public" if trigger.public else "")
        with bridge.reserve(*question_limits(trigger, player)) as place:
            async with live.showing():
                with self.progress.waiting(player) as show_stage:
                    history = await self.memory.recall(player.uuid, key, trigger.memory)
                    question = _Question(
                        chat, history, place, Actions(bridge, trigger, player), live, show_stage
                    )
                    answer = await self._ask_and_record(question)
                if answer:
                    await self.memory.remember(history, chat.text, answer.text)
        if answer and not history.is_void:
            bridge.check_may_ask(player)
            with self._speaking_to_readers():
                await self._show(chat, answer, live)

    async def _ask_and_record(self, question: _Question) -> _Answer | None:
        history, answer = question.history, None
        try:
            while not (answer or history.is_void):  # Again, if the history is erased.
                question.live.start_afresh()
                async with history.until_erased():
                    answer = await self._ask(question)
        finally:
            text, facts = (answer.text, answer.facts) if answer else (None, None)
            if not history.is_erased:
                question.chat.record(
                    text, question.reservation, facts, is_public=self.trigger.public
                )
        return answer

    async def _ask(self, question: _Question) -> _Answer:
        bridge, trigger = self.bridge, self.trigger
        chat, history, reservation, actions, live, show_stage = question
        asker, facts = None if trigger.public else chat.player, Facts()
        if trigger.knowledge:
            before = history.exchanges[-1][0] if history.exchanges else ""
            with self._speaking_to_readers():
                facts = await bridge.look_up(chat.text, asker if trigger.tools else None, before)
        prompt = await build_prompt(bridge, trigger.system, chat.player, facts, chat.text)
        tools = game_tools.tools(bridge, asker) + facts.tools if trigger.tools else []
        tools += await actions.tools()
        tools += bridge.tools_for(chat.player, is_public=trigger.public) if trigger.tools else []
        was_cut = asyncio.Event()
        text = await bridge.request_ai(
            [*history.messages, {"role": "user", "content": prompt.question}],
            system=prompt.system,
            optional_text=facts.optional_text,
            model=[name for name in trigger.models if bridge.has_model(name)],
            failover=not trigger.only_models,
            tools=tools,
            on_turn=lambda: show_stage(ANSWERING),
            on_wait=lambda waits: show_stage(WAITING_FOR_MODEL if waits else ANSWERING),
            on_text=None if trigger.public else live.hear,
            on_cut=was_cut.set,
            reservation=reservation,
        )
        return _Answer(text, facts, was_cut.is_set())

    async def _show(self, chat: Chat, answer: _Answer, live: LiveAnswer) -> None:
        is_public, body = self.trigger.public, self._render(chat.player, answer.text)
        shown, footer = live.shown_of(body), answer.facts.footer(answer.text)
        if answer.was_cut:
            body.append(Span(" " + _("[The answer was cut off.]"), "red"))
        reader = self._reader(chat)
        if page := self.memory.pages.start(reader, body, footer, shown, is_public=is_public):
            await (chat.reply_to_all(*page) if is_public else chat.reply(*page))

    def _reader(self, chat: Chat) -> Reader:
        return Reader(self.trigger.prefix, chat.player, chat.prefix)

    def _speaking_to_readers(self) -> AbstractContextManager[None]:
        return speaking(None if self.trigger.public else language())

    def _render(self, asker: Player, text: str) -> list[Span]:
        trigger, body = self.trigger, [*Markdown(text)]
        usual: Color | None = "gray" if trigger.public else None  # On its later pages too.
        if color := (not trigger.name and trigger.color) or usual:
            body = [span._replace(color=span.color or color) for span in body]
        return self._label(asker) + (self.bridge.star_out(body) if trigger.public else body)

    def _label(self, asker: Player) -> list[Span]:
        trigger = self.trigger
        name = Span(trigger.name, trigger.color or "aqua")
        if not trigger.public:
            return [name, Span(": ")] if trigger.name else []
        if trigger.name:
            return [*styled("{name} to {player}: ", name=name, player=asker.name)]
        return [*styled("To {player}: ", player=asker.name)]
