"""Finds who typed a line, and takes it to the command or trigger that it is for."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from functools import partial

from bridge.commands.command import CONSOLE_WORD, ROOT, Channel, Sender
from bridge.common.i18n import N_, _
from bridge.common.player import Player
from bridge.common.tasks import Tasks, Work
from bridge.conversations.question import QuestionEnded
from bridge.events import DaemonStopping, PlayerChatted
from bridge.features.chat.claims import Claims, code_in
from bridge.features.chat.legibility import Legibility
from bridge.features.chat.speakers import Speakers
from bridge.host import Host
from bridge.minecraft.log_reader import pass_over
from bridge.minecraft.loglines import GARBLED, NOT_UTF8, ConsoleCommand, Reading
from bridge.plugins.chat import Chat
from bridge.plugins.loader import PluginLoader
from bridge.plugins.registry import Match
from bridge.terminal.output import show_reply
from bridge.text.spans import Reply, Span
from bridge.text.word_filter import find_blocked_word

MAX_TRIGGER_LENGTH = 2000
MAX_IN_PROGRESS = 2048  # Beyond this the log waits on disk, so nothing is dropped.

_COMMAND_IN_CHAT = re.compile(rf"\s*[!/]{ROOT}(?!\S)", re.IGNORECASE)
_COMMAND = re.compile(rf"/?(?:{ROOT}|{CONSOLE_WORD})(?!\S)", re.IGNORECASE)
_LAST_ANSWERS_SECONDS = 1


class ChatDispatcher:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._game = host.game
        self._plugins = host.shared(PluginLoader)
        self._speakers = Speakers(host)
        self._claims = Claims(host, self._speakers)
        self._legibility = Legibility(host, lambda: [f"!{ROOT}", *self._plugins.registry.words()])
        self._waiting_for_roster = 0
        self._room = asyncio.Semaphore(MAX_IN_PROGRESS)
        self.in_progress = Tasks()

    def words(self) -> list[str]:
        words = [ROOT, *self._plugins.registry.words()]
        if self._game.chat_plugins.mark_taker:
            return [word.removeprefix("!") for word in words]
        return words

    async def finish(self, _event: DaemonStopping) -> None:
        await self.in_progress.finish(_LAST_ANSWERS_SECONDS)
        await self.in_progress.cancel()

    async def take_from_console(self, typed: ConsoleCommand) -> None:
        if (command := _as_command(typed.text, Channel.SERVER_CONSOLE)) and GARBLED in command:
            show_reply(Reply.deny(NOT_UTF8))
        elif command:
            await self._start(partial(self._run_for_console, command))
        else:
            pass_over(typed.text, "it is another program's console command")

    async def take(self, readings: Sequence[Reading], channel: Channel) -> None:
        if self._game.chat_plugins.mark_taker:  # We advise `!!`, and it may be set to take none.
            readings = [r._replace(text=re.sub("^!!", "!", r.text)) for r in readings]
        is_overheard = channel is Channel.CHAT and self._host.events.is_heard(PlayerChatted)
        if not (is_overheard or any(self._is_for_us(r.text, channel) for r in readings)):
            pass_over("<{}> {}".format(*readings[0]), "it starts with no trigger")
        elif claim := self._take_claim(readings, channel):
            await self._start(claim)
        elif self._waiting_for_roster or not (spoken := self._speakers.by_account(readings)):
            self._waiting_for_roster += 1  # Later lines queue behind it, to stay in order.
            await self._start(
                partial(self._look_up_and_answer, readings, channel, self._game.roster.online)
            )
        else:
            await self._start(partial(self._answer, *spoken, channel))

    def _is_for_us(self, text: str, channel: Channel) -> bool:
        if channel is Channel.CHAT and (code_in(text) or self._lost_its_mark(text)):
            return True
        return bool(_as_command(text, channel) or self._trigger(text, channel))

    def _take_claim(self, readings: Sequence[Reading], channel: Channel) -> Work | None:
        async def grant(player: Player, display_name: str) -> None:
            with self._host.languages.speaking_to(player.uuid):
                asked = await self._claims.grant(player, display_name)
            if asked:
                await self._answer(player, asked, channel)

        for reading in self._speakers.as_chat(readings) if channel is Channel.CHAT else ():
            if (code := code_in(reading.text)) and (player := self._claims.take_code(code)):
                return partial(grant, player, reading.display_name)
        return None

    async def _start(self, work: Work) -> None:
        await self._room.acquire()
        self.in_progress.start(work()).add_done_callback(lambda _task: self._room.release())

    async def _look_up_and_answer(
        self, readings: Sequence[Reading], channel: Channel, online: Mapping[str, Player]
    ) -> None:
        try:
            spoken = await self._speakers.look_up(readings, online)
        finally:
            self._waiting_for_roster -= 1
        asked = [r for r in self._speakers.as_chat(readings) if self._is_for_us(r.text, channel)]
        if spoken:
            await self._answer(*spoken, channel)
        elif asked and channel is Channel.CHAT:  # A slash command is logged under the account.
            self._claims.offer(asked[0])

    async def _answer(self, player: Player, text: str, channel: Channel) -> None:
        if self._is_for_us(text, channel):
            with self._host.languages.speaking_to(player.uuid):
                await self._respond(player, text, channel)
        elif channel is Channel.CHAT and not self._legibility.is_garbled(text):
            self._host.events.emit(PlayerChatted(player, text))

    async def _respond(self, player: Player, text: str, channel: Channel) -> None:
        if self._legibility.is_garbled(text):
            reply = Reply.deny("The server garbled that, so it was not sent. Tell an admin.")
        elif channel is Channel.CHAT and code_in(text):
            reply = Reply.deny("That code is wrong, used or out of date. Just ask again.")
        elif channel is Channel.SLASH and code_in(f"/{text}"):
            reply = Reply.deny("Send that code as a chat line, with no slash.")
        elif command := _as_command(text, channel):
            reply = await self._host.commands.run(Sender(channel, player), command)
        elif trigger := self._trigger(text, channel):
            await self._run_trigger(player, trigger)
            return
        else:
            link = f"/{self._lost_its_mark(text)}"
            message = N_("To ask for the AI here, type {link}: chat takes the ! off.")
            reply = Reply.say(message, link=Span(link, "yellow", suggest=f"{link} "))
        await self._game.tell(player, reply.spans, urgent=not reply.status)

    async def _run_trigger(self, player: Player, trigger: Match) -> None:
        prefix = self._game.chat_plugins.as_typed(trigger.prefix)  # So that a link of it works.
        chat = Chat(player, trigger.text, prefix, self._host)
        if len(chat.text) > MAX_TRIGGER_LENGTH:
            message = N_("That is too long. Keep it within {limit:,} characters.")
            await chat.refuse(_(message, limit=MAX_TRIGGER_LENGTH))
        elif word := find_blocked_word(chat.text, self._host.config.settings.blocked_words):
            self._host.events.emit(
                QuestionEnded(chat, None, trigger.handler.is_public, is_blocked=True)
            )
            await chat.refuse(_('"{word}" is not allowed here. Ask another way.', word=word))
        else:
            await trigger.handler.run(chat)

    def _trigger(self, text: str, channel: Channel) -> Match | None:
        return self._plugins.registry.match(text, is_slash=channel is Channel.SLASH)

    def _lost_its_mark(self, text: str) -> str:
        """Return the word that may have had a `!`. It may be plain chat, so it is never sent on."""
        if not self._game.chat_plugins.mark_taker:
            return ""
        if _as_command(f"!{text}", Channel.CHAT):
            return ROOT
        return found.prefix[1:] if (found := self._trigger(f"!{text}", Channel.CHAT)) else ""

    async def _run_for_console(self, line: str) -> None:
        show_reply(await self._host.commands.run(Sender(Channel.SERVER_CONSOLE), line))


def _as_command(text: str, channel: Channel) -> str | None:
    found = (_COMMAND_IN_CHAT if channel is Channel.CHAT else _COMMAND).match(text)
    return ROOT + text[found.end() :] if found else None
