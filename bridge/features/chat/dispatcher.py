"""Finds out who typed a line, and runs the command or trigger that the line is for."""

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
from bridge.features.chat.claims import Claims, find_claim_code
from bridge.features.chat.speakers import Speakers, Spoken
from bridge.features.chat.unreadable import UnreadableChat
from bridge.host import Host
from bridge.minecraft.log_reader import log_skipped_line
from bridge.minecraft.loglines import GARBLED, NOT_UTF8, ConsoleCommand, Reading
from bridge.plugins.chat import Chat
from bridge.plugins.loader import PluginLoader
from bridge.plugins.registry import Match
from bridge.terminal.output import show_reply
from bridge.text.spans import Reply, command_button
from bridge.text.word_filter import find_blocked_word

MAX_TRIGGER_LENGTH = 2000
"""Limit: The length of the text after a prefix such as `!ai`. A longer line is refused."""
MAX_IN_PROGRESS = 2048
"""Limit: The commands and questions from the game that are in progress at once. Reading the log
pauses, so later lines wait and none is lost."""

_COMMAND_IN_CHAT = re.compile(rf"\s*[!/]{ROOT}(?!\S)", re.IGNORECASE)
_COMMAND = re.compile(rf"/?(?:{ROOT}|{CONSOLE_WORD})(?!\S)", re.IGNORECASE)
_LAST_ANSWERS_SECONDS = 1


class ChatDispatcher:
    """Routes lines from the log to commands, triggers and the plugins that read chat."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._game = host.game
        self._plugins = host.shared(PluginLoader)
        self._speakers = Speakers(host)
        self._claims = Claims(host, self._speakers)
        self._unreadable = UnreadableChat(
            host, lambda: [f"!{ROOT}", *self._plugins.registry.words()]
        )
        self._waiting_for_roster = 0
        """The number of lines whose speaker is still being looked up."""
        self._slots = asyncio.Semaphore(MAX_IN_PROGRESS)
        self.in_progress = Tasks()

    def wanted_words(self) -> list[str]:
        """Return the words that mark a log line as worth parsing: `dbwapi` and the triggers."""
        words = [ROOT, *self._plugins.registry.words()]
        if self._game.chat_plugins.shout_plugin:
            return [word.removeprefix("!") for word in words]
        return words

    async def finish(self, _event: DaemonStopping) -> None:
        """Give the lines in progress a moment to finish at shutdown, and cancel the rest."""
        await self.in_progress.finish(_LAST_ANSWERS_SECONDS)
        await self.in_progress.cancel()

    async def dispatch_console(self, typed: ConsoleCommand) -> None:
        """Run a line from the server's console, if it is a `dbwapi` command."""
        command = _as_command(typed.text, Channel.SERVER_CONSOLE)
        if command and GARBLED in command:
            show_reply(Reply.deny(NOT_UTF8))
        elif command:
            await self._start_task(partial(self._run_for_console, command))
        else:
            log_skipped_line(typed.text, "it is another program's console command")

    async def dispatch(self, readings: Sequence[Reading], channel: Channel) -> None:
        """Start handling a player's chat line or slash command, unless nothing wants it.

        `readings` are the possible ways to split the line into a name and a text.
        """
        if self._game.chat_plugins.shout_plugin:
            # We advise players to type `!!` here, but the chat plugin may be set to strip no `!`.
            readings = [
                reading._replace(text=re.sub("^!!", "!", reading.text)) for reading in readings
            ]
        plugin_reads_chat = channel is Channel.CHAT and self._host.events.has_listeners(
            PlayerChatted
        )
        is_wanted = plugin_reads_chat or any(
            self._is_for_bridge(reading.text, channel) for reading in readings
        )
        if not is_wanted:
            first = readings[0]
            log_skipped_line(f"<{first.display_name}> {first.text}", "it starts with no trigger")
            return
        if claim := self._redeem_claim(readings, channel):
            await self._start_task(claim)
            return
        # While a line waits for the roster, later lines queue behind it, to stay in order.
        spoken = None if self._waiting_for_roster else self._speakers.by_account(readings)
        if spoken:
            await self._start_task(partial(self._handle_line, spoken, channel))
        else:
            self._waiting_for_roster += 1
            online = self._game.roster.online
            await self._start_task(partial(self._identify_and_handle, readings, channel, online))

    def _is_for_bridge(self, text: str, channel: Channel) -> bool:
        """Return True if the text is a command, a trigger or a claim, and so gets a reply."""
        if channel is Channel.CHAT and (find_claim_code(text) or self._stripped_trigger(text)):
            return True
        return bool(_as_command(text, channel) or self._match_trigger(text, channel))

    def _redeem_claim(self, readings: Sequence[Reading], channel: Channel) -> Work | None:
        """Use up a valid claim code in the line, and return the work that grants the claim."""

        async def grant(player: Player, display_name: str) -> None:
            with self._host.languages.speaking_to(player.uuid):
                asked = await self._claims.grant(player, display_name)
            if asked:  # Someone else may have sent it, under the same name with other tags.
                await self._handle_line(Spoken(player, asked, is_guessed=True), channel)

        if channel is not Channel.CHAT:
            return None
        for reading in self._speakers.chat_readings(readings):
            code = find_claim_code(reading.text)
            player = self._claims.redeem_code(code) if code else None
            if player:
                return partial(grant, player, reading.display_name)
        return None

    async def _start_task(self, work: Work) -> None:
        """Run the work in the background, once fewer than `MAX_IN_PROGRESS` are running."""
        await self._slots.acquire()
        task = self.in_progress.start(work())
        task.add_done_callback(lambda _task: self._slots.release())

    async def _identify_and_handle(
        self, readings: Sequence[Reading], channel: Channel, online: Mapping[str, Player]
    ) -> None:
        """Ask the server who spoke, and handle the line. Offer claim codes if nobody matches."""
        try:
            spoken = await self._speakers.look_up(readings, online)
        finally:
            self._waiting_for_roster -= 1
        if spoken:
            await self._handle_line(spoken, channel)
        elif channel is Channel.CHAT:  # A slash command is logged under the account's name.
            for reading in self._speakers.chat_readings(readings):
                if self._is_for_bridge(reading.text, channel):
                    await self._claims.offer_codes(reading)
                    break

    async def _handle_line(self, spoken: Spoken, channel: Channel) -> None:
        """Respond to a line that is for the bridge, or pass ordinary chat on to the plugins."""
        player, text = spoken.player, spoken.text
        if self._is_for_bridge(text, channel):
            with self._host.languages.speaking_to(player.uuid):
                await self._respond(spoken, channel)
        elif channel is Channel.CHAT and not self._unreadable.is_garbled(text):
            self._host.events.emit(PlayerChatted(player, text))

    async def _respond(self, spoken: Spoken, channel: Channel) -> None:
        """Run the command or trigger in a player's line, or tell them why it cannot run."""
        player, text, is_guessed = spoken
        if self._unreadable.is_garbled(text):
            reply = Reply.deny(
                "The server garbled some letters in your message, so the AI did not get it. "
                "Tell an admin."
            )
        elif channel is Channel.CHAT and find_claim_code(text):
            reply = Reply.deny(
                "That code is wrong, used or out of date. Ask your question again to get a "
                "new code."
            )
        elif channel is Channel.SLASH and find_claim_code(f"/{text}"):
            reply = Reply.deny("Send that code as a chat line, with no slash.")
        elif command := _as_command(text, channel):
            reply = await self._host.commands.run(Sender(channel, player, is_guessed), command)
        elif trigger := self._match_trigger(text, channel):
            await self._run_trigger(player, trigger)
            return
        else:
            link = f"/{self._stripped_trigger(text)}"
            message = N_(
                "To use the AI on this server, type {link}. The chat here removes a ! at the start."
            )
            reply = Reply.say(message, link=command_button(f"{link} "))
        await self._game.tell(player, reply.spans, urgent=not reply.status)

    async def _run_trigger(self, player: Player, trigger: Match) -> None:
        """Call a trigger's handler, unless the text is too long or has a blocked word."""
        # Use the prefix as players must type it here, so that links that contain it work.
        prefix = self._game.chat_plugins.as_typed(trigger.prefix)
        chat = Chat(player, trigger.text, prefix, self._host)
        if len(chat.text) > MAX_TRIGGER_LENGTH:
            message = N_("Your message is too long. Use at most {limit:,} characters.")
            await chat.refuse(_(message, limit=MAX_TRIGGER_LENGTH))
        elif word := find_blocked_word(chat.text, self._host.config.settings.blocked_words):
            self._host.events.emit(
                QuestionEnded(chat, None, trigger.handler.is_public, is_blocked=True)
            )
            await chat.refuse(_('"{word}" is not allowed here. Ask another way.', word=word))
        else:
            await trigger.handler.run(chat)

    def _match_trigger(self, text: str, channel: Channel) -> Match | None:
        """Return the trigger that the text starts with, if any."""
        return self._plugins.registry.match(text, is_slash=channel is Channel.SLASH)

    def _stripped_trigger(self, text: str) -> str:
        """Return the text's command or trigger word if a chat plugin may have stripped its `!`.

        Otherwise return "". Such a line may be ordinary chat, so it is never run.
        """
        if not self._game.chat_plugins.shout_plugin:
            return ""
        if _as_command(f"!{text}", Channel.CHAT):
            return ROOT
        trigger = self._match_trigger(f"!{text}", Channel.CHAT)
        return trigger.prefix[1:] if trigger else ""

    async def _run_for_console(self, line: str) -> None:
        """Run a command as the server's console, and print the reply."""
        show_reply(await self._host.commands.run(Sender(Channel.SERVER_CONSOLE), line))


def _as_command(text: str, channel: Channel) -> str | None:
    """Return the text as a command line that starts with `dbwapi`, or None if it is not one."""
    pattern = _COMMAND_IN_CHAT if channel is Channel.CHAT else _COMMAND
    found = pattern.match(text)
    return ROOT + text[found.end() :] if found else None
