"""One trigger: takes a player's question through to the answer in chat."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from bridge import Bridge, Chat, DeniedError, Player, Reservation, Span, Trigger, styled
from bridge.common.i18n import _
from bridge.features.assistant import game_tools, markdown
from bridge.features.assistant.actions import Actions
from bridge.features.assistant.knowledge import Knowledge, Passage, as_notes
from bridge.features.assistant.limits import is_allowed, question_limits
from bridge.features.assistant.live import LiveAnswer
from bridge.features.assistant.memory import Memory
from bridge.features.assistant.pages import Pages
from bridge.features.assistant.progress import ANSWERING, WAITING_FOR_MODEL, Progress

_NOTES = (
    "Notes from this server's admins follow. Where they bear on the question, answer from them."
)


class _Answer(NamedTuple):
    text: str
    passages: list[Passage]
    was_cut: bool


@dataclass
class Persona:
    bridge: Bridge
    trigger: Trigger
    memory: Memory
    knowledge: Knowledge
    progress: Progress

    def __post_init__(self) -> None:
        self._pages = self.bridge.keep(f"pages of {self.trigger.prefix}", Pages)

    async def hear(self, chat: Chat) -> None:
        match chat.text.casefold().strip(" .!。！"):
            case "":
                example = _("{prefix} how do I tame a wolf?", prefix=chat.prefix)
                await chat.reply(
                    styled("Put your question after the prefix: {example}", example=example)
                )
            case "more" if self.progress.is_busy_for(chat.player):
                await chat.reply(_("Your answer is still being written. One moment."))
            case "more":
                await chat.reply(*self._pages.turn(chat.player, chat.prefix))
            case "forget":
                self._pages.keep([chat.player], [])
                await self.memory.forget(chat.player)
                await chat.reply(_("All your conversations with the AI are erased."))
            case _:
                if not await is_allowed(self.bridge, chat.player, self.trigger):
                    raise DeniedError(
                        "You do not have permission to use {prefix}.", prefix=chat.prefix
                    )
                live = LiveAnswer(chat, partial(self._render, chat.player))
                with self.bridge.reserve(*question_limits(self.trigger, chat.player)) as place:
                    async with live.showing():
                        answer = await self._ask(chat, place, live)
                await self._show(chat, answer, live)

    async def _ask(self, chat: Chat, reservation: Reservation, live: LiveAnswer) -> _Answer:
        bridge, trigger, player = self.bridge, self.trigger, chat.player
        with self.progress.waiting(player) as show_stage:
            history = await self.memory.recall(player, trigger)
            passages = []
            if trigger.knowledge:
                before = history.exchanges[-1][0] if history.exchanges else ""
                passages = await self.knowledge.search_in_context(chat.text, before)
            system = await game_tools.fill_in(trigger.system, bridge, player)
            if passages:
                system = f"{system}\n\n{_NOTES}\n\n{as_notes(passages)}".strip()
            tools = (
                game_tools.tools(bridge, None if trigger.public else player)
                if trigger.tools
                else []
            )
            if trigger.tools and trigger.knowledge:
                tools += self.knowledge.tools(passages)
            was_cut = asyncio.Event()
            answer = await bridge.request_ai(
                [*history.messages, {"role": "user", "content": chat.text}],
                system=system,
                model=[name for name in trigger.models if bridge.has_model(name)],
                tools=tools + await Actions(bridge, trigger, player).tools(),
                on_turn=lambda: show_stage(ANSWERING),
                on_wait=lambda waits: show_stage(WAITING_FOR_MODEL if waits else ANSWERING),
                on_text=None if trigger.public else live.hear,
                on_cut=was_cut.set,
                reservation=reservation,
            )
        await self.memory.remember(history, chat.text, answer)
        return _Answer(answer, passages, was_cut.is_set())

    async def _show(self, chat: Chat, answer: _Answer, live: LiveAnswer) -> None:
        is_public, body = self.trigger.public, self._render(chat.player, answer.text)
        shown, footer = live.shown_of(body), []
        if answer.was_cut:
            body.append(Span(" " + _("[The answer was cut off.]"), "red"))
        if sources := ", ".join(self.knowledge.sources(answer.passages, chat.text, answer.text)):
            footer = [Span("\n" + _("Sources checked: {sources}", sources=sources), "gray")]
        readers = await self.bridge.online_players() if is_public else [chat.player]
        if page := self._pages.start(readers, body, footer, chat.prefix, shown):
            await (self.bridge.broadcast(*page) if is_public else chat.reply(*page))

    def _render(self, asker: Player, text: str) -> list[Span]:
        trigger, body = self.trigger, markdown.to_spans(text)
        if trigger.color and not trigger.name:
            body = [span._replace(color=span.color or trigger.color) for span in body]
        return self._label(asker) + body

    def _label(self, asker: Player) -> list[Span]:
        trigger = self.trigger
        name = Span(trigger.name, trigger.color or "aqua")
        if not trigger.public:
            return [name, Span(": ")] if trigger.name else []
        if trigger.name:
            return [*styled("{name} to {player}: ", name=name, player=asker.name)]
        return [*styled("To {player}: ", player=asker.name)]
