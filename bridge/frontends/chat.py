"""Acts on the server's log: commands, triggers, joins and leaves, starts and stops."""

import contextlib
import logging
import re
from collections.abc import Sequence
from functools import partial

from bridge.commands.call import CONSOLE_WORD, ROOT, Sender, Way
from bridge.commands.runner import Runner
from bridge.common.errors import RconError
from bridge.common.secrets import mask_possible_keys
from bridge.common.tasks import report
from bridge.common.wording import shorten
from bridge.core import Core
from bridge.frontends.launcher import Launcher
from bridge.frontends.terminal import show
from bridge.minecraft import loglines
from bridge.minecraft.follower import Follower
from bridge.minecraft.logfile import LogFile
from bridge.minecraft.loglines import Phase, Reading
from bridge.minecraft.players import Player
from bridge.minecraft.sieve import Line
from bridge.plugins.chat import Chat
from bridge.plugins.loader import Plugins
from bridge.plugins.registry import Match

log = logging.getLogger(__name__)

MAX_TRIGGER_LENGTH = 2000

_COMMAND_IN_CHAT = re.compile(rf"\s*[!/]{ROOT}(?!\S)", re.IGNORECASE)
_COMMAND = re.compile(rf"/?(?:{ROOT}|{CONSOLE_WORD})(?!\S)", re.IGNORECASE)
_WORDS = [ROOT, *loglines.MARKERS]
_TYPED = (loglines.ChatLine, loglines.SlashCommand, loglines.ConsoleCommand)


class ChatFrontend:
    def __init__(self, core: Core, runner: Runner, plugins: Plugins) -> None:
        self._core = core
        self._game = core.game
        self._runner = runner
        self._plugins = plugins
        self._waiting_for_roster = 0
        self.launcher = Launcher()

    def words(self) -> list[str] | None:
        if self._core.config.settings.debug_logging:
            return None
        return _WORDS + self._plugins.registry.words

    async def follow(self, follower: Follower) -> None:
        async for line in follower.lines():
            try:
                patterns = self._core.config.settings.chat_patterns
                event = loglines.parse(line.text, line.text_before, patterns)
                if isinstance(event, _TYPED) and not await self._is_live(follower.file):
                    event = loglines.PassedOver("the log was replaced while no server was running")
                await self._handle(line, event)
            except Exception as error:  # One line must not cost the rest.
                report(error)

    async def _is_live(self, file: LogFile) -> bool:
        """A log put back from a backup is full of old commands, and no server answers for it."""
        if file.may_be_restored:
            with contextlib.suppress(RconError):
                await self._game.roster.refresh()
                file.may_be_restored = False
        return not file.may_be_restored

    async def _handle(self, line: Line, event: loglines.Event) -> None:
        match event:
            case loglines.ChatLine(readings, is_on_chat_thread):
                if is_on_chat_thread:
                    self._game.note_bukkit_line()
                await self._handle_player(line, readings, Way.CHAT)
            case loglines.SlashCommand(name, text):
                await self._handle_player(line, [Reading(name, text)], Way.SLASH)
            case loglines.ConsoleCommand(text) if command := _as_command(text, Way.SERVER_CONSOLE):
                await self.launcher.start(partial(self._run_for_console, command))
            case loglines.ConsoleCommand():
                _pass_over(line, "it is another program's console command")
            case loglines.Presence():
                self._game.roster.note(event)
                self._game.connect_soon()
            case loglines.PassedOver(why):
                _pass_over(line, why)
            case Phase():
                self._handle_phase(event)

    def _handle_phase(self, phase: Phase) -> None:
        if phase is Phase.READY:
            self._game.expect_up()
        else:
            self._game.expect_down()
            self._game.roster.clear()
        if phase is Phase.STOPPING:
            self._core.flush_soon()
        else:  # At both: when it starts, the server may be midway through rewriting its properties.
            self._core.server_started()

    async def _handle_player(self, line: Line, readings: Sequence[Reading], way: Way) -> None:
        roster = self._game.roster
        if not any(_as_command(text, way) or self._trigger(text, way) for _, text in readings):
            _pass_over(line, "it starts with no trigger")
        elif (
            self._waiting_for_roster
            or roster.is_stale
            or not (spoken := roster.first_author(readings))
        ):
            self._waiting_for_roster += 1  # Later lines queue behind it, to stay in order.
            await self.launcher.start(partial(self._look_up_and_answer, readings, way))
        else:
            is_command = _as_command(spoken[1], way)
            start = self.launcher.start if is_command else self.launcher.start_in_turn
            await start(partial(self._answer, *spoken, way))

    async def _look_up_and_answer(self, readings: Sequence[Reading], way: Way) -> None:
        try:
            spoken = await self._game.identify(readings)
        finally:
            self._waiting_for_roster -= 1
        if spoken:
            await self._answer(*spoken, way)
        else:
            log.warning(
                "Nobody was answered: %r is not the name of one online player. A nickname cannot "
                "be matched; on Paper and Spigot the slash form, such as /ai, still works.",
                shorten(readings[0].display_name, 80),
            )

    async def _answer(self, player: Player, text: str, way: Way) -> None:
        if command := _as_command(text, way):
            reply = await self._runner.run(Sender(way, player), command)
            await self._game.tell(player, reply.spans, urgent=not reply.status)
        elif trigger := self._trigger(text, way):
            chat = Chat(player, trigger.text, trigger.prefix, self._core)
            if len(chat.text) <= MAX_TRIGGER_LENGTH:
                await trigger.handler(chat)
            else:
                await chat.refuse(
                    f"That is too long. Keep it within {MAX_TRIGGER_LENGTH:,} characters."
                )

    def _trigger(self, text: str, way: Way) -> Match | None:
        return self._plugins.registry.match(text, is_slash=way is Way.SLASH)

    async def _run_for_console(self, line: str) -> None:
        show(await self._runner.run(Sender(Way.SERVER_CONSOLE), line))


def _as_command(text: str, way: Way) -> str | None:
    found = (_COMMAND_IN_CHAT if way is Way.CHAT else _COMMAND).match(text)
    return ROOT + text[found.end() :] if found else None


def _pass_over(line: Line, why: str) -> None:
    if log.isEnabledFor(logging.DEBUG):
        log.debug("Passed over, as %s: %s", why, shorten(mask_possible_keys(line.text), 300))
