"""The Chat that a trigger's handler is given, and the sending of a plugin's messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bridge.common.errors import AiError, BridgeError, DeniedError
from bridge.common.i18n import _, duration
from bridge.common.player import Player
from bridge.conversations.answer import Answer
from bridge.conversations.forgetting import UNDO_SECONDS, Forgetting
from bridge.conversations.keywords import Keyword
from bridge.conversations.memory import Memory
from bridge.conversations.pages import Reader
from bridge.conversations.personas import Voice, conversation_key
from bridge.conversations.question import ChatMessage, Origin, QuestionEnded
from bridge.conversations.reporting import Reporting
from bridge.host import Host
from bridge.knowledge.facts import Facts
from bridge.ledger.ledger import Reservation
from bridge.plugins.guard import waiting_for_bridge
from bridge.plugins.turns import outside_plugins_turn
from bridge.text.markdown import Markdown
from bridge.text.spans import (
    Part,
    Reply,
    Span,
    Styled,
    as_spans,
    button,
    command_button,
    shorten,
    styled,
)
from bridge.text.word_filter import star_out

MAX_REPLY_LENGTH = 100_000
"""Limit: The length of a plugin's chat message. A longer message raises ValueError."""

_QUOTED_LENGTH = 60
_BLANK = r"(?:[^\S\n]|[\u115f\u1160\u2800\u3164\uffa0])"
_PADDING = re.compile(rf"({_BLANK}{{8}}){_BLANK}+")


@outside_plugins_turn
@dataclass(frozen=True)
class Chat(ChatMessage):
    """A player's chat line, with the methods to answer it.

    Example:
        await chat.reply(f"{chat.player.name} said {chat.text}")
    """

    _host: Host = field(repr=False)
    _topic: str = field(default="", repr=False)
    """The topic under which later pages, and the answers that can be reported, are kept."""

    async def reply(self, *parts: Part) -> None:
        """Answer only this player.

        In a trigger, long Markdown is split into pages, and the prefix with `more` shows the next.

        Example:
            await chat.reply("Hello!")
        """
        await tell(self._host, self.player, self._first_page(parts, is_public=False))

    async def reply_to_all(self, *parts: Part) -> None:
        """Answer in public, in pages as `reply` does.

        If this player is away just then, they get the answer when they return.

        Example:
            await chat.reply_to_all(Markdown("**Hear ye!**"))
        """
        await tell(self._host, None, self._first_page(parts, is_public=True), asker=self.player)

    async def refuse(self, *parts: Part) -> None:
        """Tell this player in red why their request is refused.

        Example:
            await chat.refuse("The shop is closed.")
        """
        await tell(self._host, self.player, Reply.error(*parts))

    async def forget(self) -> None:
        """Erase this player's conversations, and tell them how to undo that within a minute.

        What they asked in public stays in `ai log`.

        Example:
            await chat.forget()
        """
        with waiting_for_bridge():
            forgetting = self._host.shared(Forgetting)
            can_undo = await forgetting.erase_with_undo(self.player, self.prefix)
        await self.reply(*erased_notice(self.prefix if can_undo else ""))

    async def clear(self, voice: Voice) -> None:
        """Erase only this player's conversation with one voice, and tell them how to undo that.

        Example:
            await chat.clear(Voice("!npc"))
        """
        with waiting_for_bridge():
            forgetting, key = self._host.shared(Forgetting), conversation_key(voice)
            can_undo = await forgetting.clear_with_undo(self.player, self.prefix, key)
        offer = _undo_offer(self.prefix) if can_undo else []
        await self.reply(_("Started a new conversation."), *offer)

    async def undo_forget(self) -> None:
        """Restore what this player has just erased, and tell them.

        It raises DeniedError if there is nothing to restore.

        Example:
            await chat.forget(); await chat.undo_forget()
        """
        with waiting_for_bridge():
            await self._host.shared(Forgetting).undo(self.player)
        await self.reply(_("Your conversations with the AI are back."))

    def report_link(self, answer: Answer, *, is_public: bool = False) -> list[Span]:
        """Return the clickable `[wrong?]` to put after an answer, or nothing if reports are off.

        Pass `is_public=True` if everyone will see the answer. The bridge handles the click, and the
        line that cancels a report.

        Example:
            await chat.reply(answer.text, *chat.report_link(answer))
        """
        code = self._host.shared(Reporting).remember(self, self._topic, answer, is_public=is_public)
        line = Keyword.WRONG.typed_after(self.prefix, code)
        link = button(_("[wrong?]"), line, hover=_("Report this answer"), color="gray")
        return [Span(" "), link] if code else []

    async def report(self, code: str = "") -> None:
        """Report the last answer that this trigger gave the player a link for, or that of `code`.

        The line may be faked, so the player is told what admins will see, and how to cancel the
        report. It raises DeniedError if there is no such answer, or AiError if the player is muted.

        Example:
            chat.report_link(answer); await chat.report()
        """
        answer = self._host.shared(Reporting).report(self.player, self._topic, code)
        undo = Keyword.UNDO.typed_after(self.prefix, answer.code)
        quoted = [Span(shorten(answer.chat.text, _QUOTED_LENGTH))]
        await self.reply(
            styled(
                'Reported. Staff will see the question "{question}" and its answer. If you did '
                "not want that, type {link}",
                question=Styled(_for_public(quoted, self._host)),
                link=command_button(undo, underlined=True),
            )
        )

    async def withdraw_report(self, code: str) -> None:
        """Cancel this player's report of the answer with this code, or raise DeniedError.

        Example:
            with suppress(DeniedError): await chat.withdraw_report(chat.text)
        """
        with waiting_for_bridge():
            await self._host.shared(Reporting).withdraw(self.player, code)
        await self.reply(_("Your report has been cancelled and deleted."))

    def record(
        self,
        answer: str | None,
        reservation: Reservation,
        facts: Facts | None = None,
        *,
        is_public: bool = False,
    ) -> None:
        """Record a question that you sent with `request_ai` in `ai log` and `ai unanswered`.

        An answer of None records a failure.

        Example:
            with bridge.reserve() as place: chat.record("Use bones.", place, facts)
        """
        event = QuestionEnded.of(self, answer, reservation.charges, facts, is_public=is_public)
        origin = Origin.of_reservation(reservation) if answer else Origin()
        self._host.events.emit(event._replace(origin=origin))

    async def explain(self, error: BridgeError) -> None:
        """Tell the player in plain words what failed. Only an admin is shown the details.

        Example:
            await chat.explain(DeniedError("The shop is closed."))
        """
        if isinstance(error, AiError):
            reply, details = Reply.error(error.plain_words), f"{error.kind}: {error}"
        elif isinstance(error, DeniedError):
            reply, details = Reply.error(str(error)), ""
        else:
            reply, details = Reply.deny("That did not work. Tell an admin."), str(error)
        try:
            if details and await self._host.permissions.is_admin(self.player):
                reply = reply.warn(shorten(details, 600))
        finally:  # They hear back even if ops.json cannot be read.
            await tell(self._host, self.player, reply)

    def _first_page(self, parts: Sequence[Part], *, is_public: bool) -> Reply:
        """Return the reply to send now. One in Markdown is cut into pages, for `more`."""
        if not (self._topic and any(isinstance(part, Markdown) for part in parts)):
            return Reply.ok(*parts)
        whole = [*as_spans(parts)]
        reader = Reader(self._topic, self.player, self.prefix)
        if is_public:  # Its later pages are told to each reader alone.
            whole = _for_public(whole, self._host)
        return Reply.ok(*self._host.shared(Memory).pages.start(reader, whole, is_public=is_public))


def erased_notice(prefix: str) -> list[Part]:
    """Return the message that follows `forget`. With a prefix, it says how to undo that."""
    erased = _("All your conversations with the AI are erased.")
    return [erased, *_undo_offer(prefix)] if prefix else [erased]


def _undo_offer(prefix: str) -> list[Part]:
    """Return a space, and the sentence that says how to undo `forget` or `clear`."""
    line = Keyword.UNDO.typed_after(prefix)
    offer = styled(
        "If you did not want that, type {link} within {wait}.",
        link=command_button(line, underlined=True),
        wait=Span(duration(UNDO_SECONDS)),
    )
    return [" ", *offer]


async def tell(
    host: Host, player: Player | None, reply: Reply, asker: Player | None = None
) -> None:
    """Send a reply to one player, or with None, to all.

    Every line starts with `[AiDb]`, so that none passes for a player's.
    """
    length = sum(len(span.text) for span in reply.body)
    if length > MAX_REPLY_LENGTH:
        raise ValueError(
            f"{length:,} characters are too many for chat. The limit is {MAX_REPLY_LENGTH:,}"
        )
    mark, *body = reply.spans
    if not player:
        body = _for_public(body, host)
    with waiting_for_bridge():
        await host.state.wait_briefly()
        await host.game.tell(player, body, margin=mark, asker=asker)


def _for_public(spans: Sequence[Span], host: Host) -> list[Span]:
    """Hide blocked words, and keep the text from passing for a player's chat line.

    The game wraps a long line by itself, and the new row has no `[AiDb]`. So the text is not in
    chat's white, and spaces cannot push a word to the start of a row.
    """
    return [
        span._replace(text=_PADDING.sub(r"\1", span.text), color=span.color or "gray")
        for span in star_out(spans, host.config.settings.blocked_words)
    ]
