"""Finds who typed a line, and takes it to the command or trigger that it is for."""

import asyncio
import logging
import re
from collections.abc import Sequence
from functools import partial

from bridge.commands.command import CONSOLE_WORD, ROOT, Channel, Sender
from bridge.common.i18n import N_, _
from bridge.common.player import Player
from bridge.common.tasks import Tasks, Work
from bridge.common.text import shorten
from bridge.events import DaemonStopping
from bridge.host import Host
from bridge.minecraft.log_reader import pass_over
from bridge.minecraft.loglines import ConsoleCommand, Reading
from bridge.plugins.chat import Chat
from bridge.plugins.loader import PluginLoader
from bridge.plugins.registry import Match
from bridge.terminal.output import show_reply

log = logging.getLogger(__name__)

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
        self._waiting_for_roster = 0
        self._room = asyncio.Semaphore(MAX_IN_PROGRESS)
        self._in_progress = Tasks()

    def words(self) -> list[str]:
        return [ROOT, *self._plugins.registry.words()]

    async def finish(self, _event: DaemonStopping) -> None:
        await self._in_progress.finish(_LAST_ANSWERS_SECONDS)
        await self._in_progress.cancel()

    async def take_from_console(self, typed: ConsoleCommand) -> None:
        if command := _as_command(typed.text, Channel.SERVER_CONSOLE):
            await self._start(partial(self._run_for_console, command))
        else:
            pass_over(typed.text, "it is another program's console command")

    async def take(self, readings: Sequence[Reading], channel: Channel) -> None:
        roster, texts = self._game.roster, [reading.text for reading in readings]
        if not any(_as_command(text, channel) or self._trigger(text, channel) for text in texts):
            pass_over("<{}> {}".format(*readings[0]), "it starts with no trigger")
        elif (
            self._waiting_for_roster
            or roster.is_stale
            or not (spoken := roster.first_author(readings))
        ):
            self._waiting_for_roster += 1  # Later lines queue behind it, to stay in order.
            await self._start(partial(self._look_up_and_answer, readings, channel))
        else:
            await self._start(partial(self._answer, *spoken, channel))

    async def _start(self, work: Work) -> None:
        await self._room.acquire()
        self._in_progress.start(work()).add_done_callback(lambda _task: self._room.release())

    async def _look_up_and_answer(self, readings: Sequence[Reading], channel: Channel) -> None:
        try:
            spoken = await self._game.identify(readings)
        finally:
            self._waiting_for_roster -= 1
        if spoken:
            await self._answer(*spoken, channel)
        else:
            log.warning(
                "Nobody was answered: %r is not the name of one online player. A nickname cannot "
                "be matched; on Paper and Spigot the slash form, such as /ai, still works.",
                shorten(readings[0].display_name, 80),
            )

    async def _answer(self, player: Player, text: str, channel: Channel) -> None:
        if command := _as_command(text, channel):
            reply = await self._host.commands.run(Sender(channel, player), command)
            await self._game.tell(player, reply.spans, urgent=not reply.status)
        elif trigger := self._trigger(text, channel):
            chat = Chat(player, trigger.text, trigger.prefix, self._host)
            if len(chat.text) <= MAX_TRIGGER_LENGTH:
                await trigger.handler(chat)
            else:
                message = N_("That is too long. Keep it within {limit:,} characters.")
                await chat.refuse(_(message, limit=MAX_TRIGGER_LENGTH))

    def _trigger(self, text: str, channel: Channel) -> Match | None:
        return self._plugins.registry.match(text, is_slash=channel is Channel.SLASH)

    async def _run_for_console(self, line: str) -> None:
        show_reply(await self._host.commands.run(Sender(Channel.SERVER_CONSOLE), line))


def _as_command(text: str, channel: Channel) -> str | None:
    found = (_COMMAND_IN_CHAT if channel is Channel.CHAT else _COMMAND).match(text)
    return ROOT + text[found.end() :] if found else None
