"""Handles chat for one `[[triggers]]` block: asks the question and shows the answer."""

import contextlib
from dataclasses import dataclass
from functools import partial

from bridge import (
    Answer,
    Bridge,
    BridgeError,
    Card,
    Chat,
    DeniedError,
    ErasedError,
    Markdown,
    Player,
    Span,
    Tool,
    Trigger,
    Voice,
    styled,
)
from bridge.common.i18n import _, language, speaking
from bridge.conversations.keywords import Keyword, read_keyword
from bridge.conversations.pages import Page, Pages, Reader
from bridge.features.assistant import game_tools, guide
from bridge.features.assistant.action_bar import ActionBars
from bridge.features.assistant.actions import Actions
from bridge.features.assistant.limits import cooldown_limit, daily_limits
from bridge.features.assistant.live import LiveAnswer
from bridge.features.assistant.open_questions import OpenQuestions
from bridge.features.assistant.ranks import as_ranked, is_allowed


def voice_of(trigger: Trigger, player: Player | None) -> Voice:
    """Build a Voice from a trigger's prompt, models and daily limits."""
    return Voice(
        trigger.prefix,
        trigger.system,
        trigger.models,
        failover=not trigger.only_models,
        knowledge=trigger.knowledge,
        limits=daily_limits(trigger, player),
        can_search=trigger.tools,
    )


def cut_off_note() -> Span:
    """Return the note that follows an answer which stops short of its end."""
    return Span(" " + _("[The answer was cut off.]"), "red")


@dataclass
class ChatPersona:
    """The chat front end of one trigger."""

    bridge: Bridge
    trigger: Trigger
    pages: Pages
    action_bars: ActionBars
    open_questions: OpenQuestions

    async def handle(self, chat: Chat) -> None:
        """Answer a chat line: a keyword such as `more`, or else a question."""
        bridge, player = self.bridge, chat.player
        keyword, argument = read_keyword(chat.text)
        is_waiting = self.action_bars.has_open_question(player)
        match keyword:
            case Keyword.MORE | Keyword.NEXT | Keyword.WRONG if is_waiting:
                await chat.reply(_("Your answer is still being written. Please wait."))
            case Keyword.MORE | Keyword.NEXT:
                await chat.reply(*self.pages.turn(self._reader(chat)))
            case Keyword.STOP:
                await self._stop(chat)
            case Keyword.CLEAR:
                await self._clear(chat)
            case Keyword.WRONG:
                await chat.report()
            case Keyword.FORGET:
                await chat.forget()
            case Keyword.UNDO:
                await chat.undo_forget()
            case Keyword.LANGUAGE:
                await guide.pick_language(bridge, chat, argument)
            case Keyword.HELP:
                await guide.show_help(bridge, chat, await self._trigger_for(player, chat.prefix))
            case _:
                with (
                    self.open_questions.stoppable(self._reader(chat)),
                    contextlib.suppress(ErasedError),  # The player has left, or said `forget`.
                ):
                    await self._answer(chat)

    async def voice(self, player: Player | None) -> Voice:
        """Return the voice for a datapack or a plugin. They set their own pace: no cool-down."""
        trigger = await self._trigger_for(player, self.trigger.prefix) if player else self.trigger
        return voice_of(trigger, player)

    async def _stop(self, chat: Chat) -> None:
        """End the player's questions to any persona, and drop this persona's unread pages."""
        had_question = self.open_questions.stop(chat.player)
        had_pages = self.pages.skip_rest(self._reader(chat))
        if had_question or had_pages:
            await chat.reply(_("Stopped your answer."))
        else:
            await chat.reply(_("There is no answer to stop."))

    async def _clear(self, chat: Chat) -> None:
        """End the player's conversation with this persona, and any answer that belongs to it."""
        reader = self._reader(chat)
        self.open_questions.stop(chat.player, reader.topic)
        self.pages.skip_rest(reader)
        await chat.clear(Voice(self.trigger.prefix, is_public=self.trigger.public))

    async def _voice_in_chat(self, chat: Chat, _player: Player | None) -> Voice:
        """Return the voice for a chat line, which also has the cool-down and the history."""
        trigger = await self._trigger_for(chat.player, chat.prefix)
        voice = voice_of(trigger, chat.player)
        return voice._replace(
            limits=[*voice.limits, cooldown_limit(trigger, chat.player)],
            memory=trigger.memory,
            is_public=trigger.public,
            sees_items=trigger.tools and not trigger.public,
            instant=trigger.instant,
        )

    async def _trigger_for(self, player: Player, prefix: str) -> Trigger:
        """Return the trigger as the player's rank has it, or raise DeniedError."""
        if not await is_allowed(self.bridge, player, self.trigger):
            raise DeniedError("You do not have permission to use {prefix}.", prefix=prefix)
        return await as_ranked(self.bridge, player, self.trigger)

    async def _tools(self, actions: Actions) -> list[Tool]:
        """Return the tools for one question. The first of each name is the one that counts."""
        bridge, trigger, player = self.bridge, self.trigger, actions.player
        if not trigger.tools:
            return await actions.tools()
        return [
            *game_tools.tools(bridge, None if trigger.public else player),
            *await actions.tools(),
            *bridge.tools_for(player, is_public=trigger.public),
        ]

    async def _answer(self, chat: Chat) -> None:
        """Ask the question, show its progress and its first lines, and then show the rest."""
        actions = Actions(self.bridge, self.trigger, chat.player)
        answer = self.bridge.ask(
            partial(self._voice_in_chat, chat), chat, find_tools=partial(self._tools, actions)
        )
        live = LiveAnswer(chat, partial(self._render, chat.player))
        try:
            await self._follow(chat, answer, live)
        except BridgeError as error:
            if not answer.closest:
                raise
            await chat.explain(error)
            await self._show_card(chat, answer, answer.closest, is_public=False)
            return
        answer.check_may_show()  # On a lagging server, the last line took a while to send.
        with speaking(None if self.trigger.public else language()):
            if answer.card:
                await self._show_card(chat, answer, answer.card, is_public=answer.is_card_public)
            else:
                await self._show_rest(chat, answer, live)

    async def _follow(self, chat: Chat, answer: Answer, live: LiveAnswer) -> None:
        """Show an answer's progress and its first lines, until it is whole."""
        async with live.showing(), contextlib.aclosing(aiter(answer)) as texts:
            with self.action_bars.following(chat.player) as show_stage:
                async for text in texts:
                    if answer.is_done:
                        break
                    show_stage(answer.stage)
                    if not self.trigger.public and live.update(text):
                        answer.mark_shown()

    async def _show_rest(self, chat: Chat, answer: Answer, live: LiveAnswer) -> None:
        """Show what is not in chat yet of the first page, and keep the others for `more`."""
        is_public = self.trigger.public
        body = self._render(chat.player, answer.text)
        shown = live.shown_length(body)
        if answer.is_cut:
            body.append(cut_off_note())
        footer = [*answer.footer, *chat.report_link(answer, is_public=is_public)]
        page = self.pages.start(
            self._reader(chat),
            body,
            footer,
            shown,
            is_public=is_public,
            offers_follow_up=self.trigger.memory > 0,
        )
        await _send(chat, page, is_public=is_public)

    async def _show_card(self, chat: Chat, answer: Answer, card: Card, *, is_public: bool) -> None:
        """Show the first page of a card with its buttons, and keep the others for `more`."""
        body = self.bridge.star_out(card.body) if is_public else card.body
        body = self._label(chat.player, is_public=is_public) + body
        links = card.link_line
        if not card.asks_back:
            links += chat.report_link(answer, is_public=is_public)
        is_remembered = self.trigger.memory > 0 and not answer.closest
        page = self.pages.start(
            self._reader(chat),
            body,
            links,
            is_public=is_public,
            offers_follow_up=is_remembered and not card.asks_back,
        )
        await _send(chat, page, is_public=is_public)

    def _reader(self, chat: Chat) -> Reader:
        """Return the key under which this player's unread pages are kept."""
        return Reader(self.trigger.prefix, chat.player, chat.prefix)

    def _render(self, asker: Player, text: str) -> list[Span]:
        """Turn a model's Markdown into chat text, with the persona's label and colour."""
        trigger = self.trigger
        color = None if trigger.name else trigger.color  # A name takes the colour for itself.
        if trigger.public:
            color = color or "gray"  # Set here, so that its later pages have it too.
        body = [span._replace(color=span.color or color) for span in Markdown(text)]
        label = self._label(asker, is_public=trigger.public)
        return label + (self.bridge.star_out(body) if trigger.public else body)

    def _label(self, asker: Player, *, is_public: bool) -> list[Span]:
        """Return what goes before an answer: who speaks and, in public, to whom."""
        trigger = self.trigger
        name = Span(trigger.name, trigger.color or "aqua")
        if not is_public:
            return [name, Span(": ")] if trigger.name else []
        if trigger.name:
            return [*styled("{name} to {player}: ", name=name, player=asker.name)]
        return [*styled("To {player}: ", player=asker.name)]


async def _send(chat: Chat, page: Page, *, is_public: bool) -> None:
    """Send a page to the asker or to everyone, unless all of it is in chat already."""
    if page:
        await (chat.reply_to_all if is_public else chat.reply)(*page)
