"""Acts on the server's log: commands, triggers, joins and leaves, starts and stops."""

import asyncio
import contextlib
import logging
import re
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from bridge.commands.call import ROOT, Sender, Way
from bridge.commands.runner import Runner
from bridge.common.errors import BridgeError, RconError
from bridge.common.secrets import mask_possible_keys
from bridge.common.tasks import Tasks
from bridge.common.wording import shorten
from bridge.core import Core
from bridge.frontends.terminal import show
from bridge.minecraft import loglines
from bridge.minecraft.follower import Follower
from bridge.minecraft.loglines import Phase, Reading
from bridge.minecraft.players import Player
from bridge.minecraft.sieve import Line
from bridge.plugins.chat import Chat
from bridge.plugins.loader import Plugins

log = logging.getLogger(__name__)

MAX_TRIGGER_LENGTH = 2000
MAX_IN_PROGRESS = 2048  # Beyond this the log waits on disk, so nothing is dropped.
CONSOLE_WORD = "aidb"
"""Works in the server's console where an alias in commands.yml has taken `dbwapi`."""

_COMMAND_IN_CHAT = re.compile(rf"\s*[!/]{ROOT}(?!\S)", re.IGNORECASE)
_COMMAND = re.compile(rf"/?(?:{ROOT}|{CONSOLE_WORD})(?!\S)", re.IGNORECASE)
_WORDS = [ROOT, *loglines.MARKERS]
_Work = Callable[[], Coroutine[Any, Any, object]]
_LOOK_UP_TRIES, _LOOK_UP_PAUSE_SECONDS = 10, 0.3


class ChatFrontend:
    def __init__(self, core: Core, runner: Runner, plugins: Plugins) -> None:
        self._core = core
        self._game = core.game
        self._runner = runner
        self._plugins = plugins
        self._room = asyncio.Semaphore(MAX_IN_PROGRESS)
        self._triggers_due: deque[_Work] = deque()
        self.in_progress = Tasks()

    def words(self) -> list[str] | None:
        if self._core.config.settings.debug_logging:
            return None
        return _WORDS + self._plugins.registry.words

    async def follow(self, follower: Follower) -> None:
        async for line in follower.lines():
            try:
                await self._handle(line)
            except BridgeError as error:
                log.warning("%s", error)

    async def _handle(self, line: Line) -> None:
        patterns = self._core.config.settings.chat_patterns
        match loglines.parse(line.text, line.text_before, patterns):
            case loglines.ChatLine(readings, is_on_chat_thread):
                if is_on_chat_thread:
                    self._game.note_bukkit_line()
                await self._handle_player(line, readings, Way.CHAT)
            case loglines.SlashCommand(name, text):
                await self._handle_player(line, [Reading(name, text)], Way.SLASH)
            case loglines.ConsoleCommand(text) if found := _COMMAND.match(text):
                await self._start(partial(self._run_for_console, ROOT + text[found.end() :]))
            case loglines.ConsoleCommand():
                _pass_over(line, "it is another program's console command")
            case loglines.Presence():
                # If the server is going down, the next connection reads the list anyway.
                with contextlib.suppress(RconError):
                    await self._game.roster.refresh()
            case loglines.PassedOver(why):
                _pass_over(line, why)
            case Phase.STARTING:
                self._game.roster.clear()
                self._core.server_started()
            case Phase.READY:
                self._core.server_started()  # Again: at first it was rewriting its properties.
                self._game.connect_soon()
            case Phase.STOPPING:
                self._game.roster.clear()
                self._core.flush_soon()

    async def _handle_player(self, line: Line, readings: Sequence[Reading], way: Way) -> None:
        command = _COMMAND if way is Way.SLASH else _COMMAND_IN_CHAT
        registry, is_slash = self._plugins.registry, way is Way.SLASH
        texts = [reading.text for reading in readings]
        if not any(command.match(t) or registry.match(t, is_slash=is_slash) for t in texts):
            return _pass_over(line, "it starts with no trigger")
        spoken = await self._who_spoke(readings)
        if spoken is None:
            return log.warning(
                "Nobody was answered: %r is not the name of one online player. A nickname cannot "
                "be matched; on Paper and Spigot the slash form, such as /ai, still works.",
                shorten(readings[0].display_name, 80),
            )
        player, text = spoken
        if found := command.match(text):
            await self._start(
                partial(self._run_for_player, Sender(way, player), ROOT + text[found.end() :])
            )
        elif trigger := registry.match(text, is_slash=is_slash):
            chat = Chat(player, trigger.text, trigger.prefix, self._core)
            too_long = f"That is too long. Keep it within {MAX_TRIGGER_LENGTH:,} characters."
            fits = len(chat.text) <= MAX_TRIGGER_LENGTH
            await self._start_in_turn(
                partial(trigger.handler, chat) if fits else partial(chat.refuse, too_long)
            )
        else:
            _pass_over(line, "it starts with no trigger")
        return None

    async def _who_spoke(self, readings: Sequence[Reading]) -> tuple[Player, str] | None:
        roster = self._game.roster

        def first_known() -> tuple[Player, str] | None:
            authors = ((loglines.author(name, roster.online), text) for name, text in readings)
            return next(((roster.online[name], text) for name, text in authors if name), None)

        if not roster.is_stale and (found := first_known()):
            return found
        for _ in range(_LOOK_UP_TRIES - 1):
            try:
                await roster.refresh()
                return first_known()
            except RconError:  # It may be back in a moment.
                await asyncio.sleep(_LOOK_UP_PAUSE_SECONDS)
        await roster.refresh()
        return first_known()

    async def _start(self, work: _Work) -> None:
        await self._room.acquire()
        self._launch(work)

    async def _start_in_turn(self, work: _Work) -> None:
        """One for each turn of the loop, so that a flood of triggers holds up no command."""
        await self._room.acquire()
        self._triggers_due.append(work)
        if len(self._triggers_due) == 1:
            self._launch_next_trigger()

    def _launch_next_trigger(self) -> None:
        def move_on() -> None:
            self._triggers_due.popleft()
            if self._triggers_due:
                self._launch_next_trigger()

        self._launch(self._triggers_due[0])
        asyncio.get_running_loop().call_soon(move_on)

    def _launch(self, work: _Work) -> None:
        self.in_progress.start(work()).add_done_callback(lambda _: self._room.release())

    async def _run_for_player(self, sender: Sender, line: str) -> None:
        reply = await self._runner.run(sender, line)
        await self._game.tell(sender.player, reply.spans, urgent=not reply.status)

    async def _run_for_console(self, line: str) -> None:
        show(await self._runner.run(Sender(Way.SERVER_CONSOLE), line))


def _pass_over(line: Line, why: str) -> None:
    if log.isEnabledFor(logging.DEBUG):
        log.debug("Passed over, as %s: %s", why, shorten(mask_possible_keys(line.text), 300))
