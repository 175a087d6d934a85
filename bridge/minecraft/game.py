"""The running server: what it is like, who is on it, and how to speak to them."""

import asyncio
import logging
import math
import re
import time
import uuid
from collections.abc import Iterable, Sequence
from functools import cached_property
from weakref import WeakValueDictionary

from bridge.common.errors import DeniedError, RconError, RconLostError
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.common.tasks import wait_for_event
from bridge.common.text import Span
from bridge.events import EventBus, ServerPhase
from bridge.minecraft import components
from bridge.minecraft.loglines import ChatLine, Presence, Reading
from bridge.minecraft.players import op_levels, read_entries
from bridge.minecraft.properties import Overrides, Properties
from bridge.minecraft.rcon import Rcon
from bridge.minecraft.roster import Roster

log = logging.getLogger(__name__)

_DELIVERY_SECONDS = 30  # How long a message waits for RCON to come back.
_SELECTABLE_NAME = re.compile(r"[A-Za-z0-9_.]{1,16}")
_RCON_OPENS_SECONDS = 2  # After the server says that it has loaded.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.3, 5


class Game:
    def __init__(self, paths: Paths, overrides: Overrides, events: EventBus) -> None:
        self._paths = paths
        self._speaking_to: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._looking_up = asyncio.Lock()
        self._should_connect = asyncio.Event()
        self._has_logged_like_bukkit = False
        self._quiet_until = 0.0
        self.rcon = Rcon(lambda: Properties(paths).rcon_login(overrides))
        # The file is only a hint: it outlives a move to another kind of server.
        self.roster = Roster(self.rcon, events, (paths.root / "bukkit.yml").exists)
        events.on(ChatLine, self._note_chat)
        events.on(Presence, self._note_presence)
        events.on(ServerPhase, self._note_phase)

    @cached_property
    def properties(self) -> Properties:
        """As of the server's last start. It does not see later edits, so neither do we."""
        return Properties(self._paths)

    @property
    def is_bukkit(self) -> bool:
        """Whether this is Paper, Spigot or one of their kin, which log slash commands."""
        return self._has_logged_like_bukkit or self.roster.takes_prefix

    def _note_chat(self, line: ChatLine) -> None:
        self._has_logged_like_bukkit |= line.is_on_chat_thread

    def _note_presence(self, change: Presence) -> None:
        self.roster.note(change)
        self.connect_soon()

    def _note_phase(self, phase: ServerPhase) -> None:
        if phase is ServerPhase.READY:
            self._quiet_until = time.monotonic() + _RCON_OPENS_SECONDS
            self.connect_soon()
        else:
            self.expect_down()
            self.roster.clear()
        # At both others: when it starts, the server may be midway through rewriting its properties.
        if phase is not ServerPhase.STOPPING:
            self._has_logged_like_bukkit = False
            self.properties = Properties(self._paths)

    def expect_down(self) -> None:
        """That a server cannot be reached while it starts or stops is not worth a warning."""
        self._quiet_until = math.inf

    def connect_soon(self) -> None:
        self._should_connect.set()

    async def op_level(self, player: Player) -> int:
        return (await op_levels(self._paths.ops)).get(player.uuid, 0)

    async def find_player(self, name_or_uuid: str) -> Player:
        """Find someone who is online, or who has been."""
        known = [*self.roster.online.values()]
        cached = await read_entries(self._paths.user_cache)
        known += [Player(entry.name, entry.uuid.lower()) for entry in cached]
        for player in known:
            if name_or_uuid.casefold() in (player.name.casefold(), player.uuid):
                return player
        try:
            return Player(name_or_uuid, str(uuid.UUID(name_or_uuid)))
        except ValueError:
            raise DeniedError(
                "No player {name} has been on this server lately. Give their UUID.",
                name=name_or_uuid[:40],
            ) from None

    async def tell(
        self, player: Player | None, spans: Iterable[Span], *, urgent: bool = False
    ) -> None:
        """Show text in one player's chat, or everyone's, waiting a while if RCON is down."""
        deadline = time.monotonic() + _DELIVERY_SECONDS
        # One at a time for each reader: long answers stay whole, and a flood holds up no one else.
        async with self._speaking_to.setdefault(player.uuid if player else "", asyncio.Lock()):
            for command in components.commands(self._tellraw_to(player), spans):
                await self._deliver(command, urgent, deadline)

    async def show_action_bar(self, player: Player, spans: Iterable[Span]) -> None:
        head = f"execute as {player.uuid} run title @s actionbar"
        await self.rcon.run(next(components.commands(head, spans)))

    async def keep_connected(self) -> None:
        """Connect now and whenever asked, saying once what is in the way."""
        last_problem, pause = "", _FIRST_PAUSE_SECONDS
        while True:
            connections = self.rcon.connections
            try:
                await self.roster.refresh()
            except RconError as error:
                if str(error) != last_problem and time.monotonic() > self._quiet_until:
                    last_problem = str(error)
                    log.warning("%s", error)
                await wait_for_event(self._should_connect, pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            else:
                if self.rcon.connections != connections or last_problem:
                    log.info("Connected to the server over RCON.")
                last_problem, pause = "", _FIRST_PAUSE_SECONDS
                await wait_for_event(self._should_connect, None)

    async def identify(self, readings: Sequence[Reading]) -> tuple[Player, str] | None:
        """Return who spoke and what they said, waiting as long as a message would for RCON."""
        deadline = time.monotonic() + _DELIVERY_SECONDS
        async with self._looking_up:  # In order, and with only one of them asking.
            while self.roster.is_stale or not self.roster.first_author(readings):
                try:
                    await self.roster.refresh()
                    break
                except RconError as error:
                    await self._pause_or_give_up(error, deadline)
            return self.roster.first_author(readings)

    def _tellraw_to(self, player: Player | None) -> str:
        if player is None:
            return "tellraw @a"
        # A UUID finds nobody who is on the death screen. A name does, but in any letter case.
        namesakes = [
            p for p in self.roster.online.values() if p.name.lower() == player.name.lower()
        ]
        if namesakes == [player] and _SELECTABLE_NAME.fullmatch(player.name):
            return f"tellraw {player.name}"
        return f"execute as {player.uuid} run tellraw @s"

    async def _pause_or_give_up(self, error: RconError, deadline: float) -> None:
        self.connect_soon()
        if time.monotonic() > deadline:
            raise error
        await asyncio.sleep(_FIRST_PAUSE_SECONDS)

    async def _deliver(self, command: str, urgent: bool, deadline: float) -> None:
        while True:
            try:
                # A line shown twice does less harm than an answer that never comes.
                reply = await self.rcon.run(command, urgent=urgent, may_repeat=True)
            except RconLostError as error:
                log.warning("%s", error)
                return
            except RconError as error:
                await self._pause_or_give_up(error, deadline)
            else:
                if "<--[HERE]" in reply:
                    log.warning("The server did not take a chat message: %.200s", reply)
                return
