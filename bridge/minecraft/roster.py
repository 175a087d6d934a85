"""Who is online, by the server's own list: the log can be faked, and `usercache.json` is stale."""

import asyncio
import contextlib
import re
from collections.abc import Callable

from bridge.common.errors import RconError
from bridge.common.player import Player
from bridge.common.tasks import wake_all
from bridge.events import EventBus, PlayerJoined, PlayerLeft
from bridge.minecraft.loglines import Presence, strip_formatting
from bridge.minecraft.names import pair_up
from bridge.minecraft.rcon import Rcon

# On Paper and Spigot a plugin may have taken over `list`. Elsewhere the prefix is an error.
_PREFIXED, _PLAIN = "minecraft:list uuids", "list uuids"
_LIST = re.compile(r"There are \d+ of a max of \d+ players online:(.*)", re.DOTALL)
_ENTRY = re.compile(r"\s*(.+?) \(([0-9a-fA-F-]{36})\),?")


class Roster:
    def __init__(self, rcon: Rcon, events: EventBus, may_be_bukkit: Callable[[], bool]) -> None:
        self._rcon = rcon
        self._events = events
        self._may_be_bukkit = may_be_bukkit
        self._listed_on = 0  # Which connection.
        self._news = 0  # Joins, leaves and restarts heard of.
        self._is_known = False
        self._asking = asyncio.Lock()
        self.online: dict[str, Player] = {}
        """By account name, as of the last refresh."""
        self.arriving: set[str] = set()
        """The names of those who have joined since."""
        self.takes_prefix = False
        self.refreshed = asyncio.Event()

    @property
    def is_stale(self) -> bool:
        return self._listed_on != self._rcon.connections or not self._listed_on

    async def refresh(self) -> dict[str, Player]:
        tries_prefix = self._may_be_bukkit() if self.is_stale else self.takes_prefix
        for command in (_PREFIXED, _PLAIN) if tries_prefix else (_PLAIN, _PREFIXED):
            news = self._news
            reply = await self._rcon.run(command, urgent=True, may_repeat=True)
            if found := _LIST.search(strip_formatting(reply)):
                # The reply may be older than what was heard while it was on its way.
                self._listed_on = self._rcon.connections if news == self._news else 0
                self.takes_prefix = command == _PREFIXED
                if not self.is_stale:
                    self.arriving.clear()
                entries = _ENTRY.findall(found[1])
                self._update({name: Player(name, uuid.lower()) for name, uuid in entries})
                wake_all(self.refreshed)
                return self.online
        raise RconError(
            "The server's answer to `list uuids` is not a list of players, so the bridge cannot "
            "tell who is speaking. Turn off the mod or plugin that replaces `list`."
        )

    async def current(self) -> dict[str, Player]:
        """Refresh only if it is stale, and once for all who ask together."""
        async with self._asking:
            return await self.refresh() if self.is_stale else self.online

    async def find(self, uuid: str) -> Player | None:
        """For a player whom the server has just named: the log may not yet have told of them."""

        def among(players: dict[str, Player]) -> Player | None:
            return next((player for player in players.values() if player.uuid == uuid), None)

        with contextlib.suppress(RconError):
            return among(await self.current()) or among(await self.refresh())
        return among(self.online)

    async def display_names(self) -> dict[str, Player]:
        """Return whose each name is that plain `list` shows, as with a team's prefix."""
        before = await self.current()
        command = (_PREFIXED if self.takes_prefix else _PLAIN).removesuffix(" uuids")
        reply = await self._rcon.run(command, urgent=True, may_repeat=True)
        found = _LIST.search(strip_formatting(reply))
        if not found or [*before] != [*await self.refresh()]:  # The places may have shifted.
            return {}
        return {name: before[account] for name, account in pair_up([*before], found[1]).items()}

    def note(self, change: Presence) -> None:
        """A join needs the list for its UUID. A leave is taken at once, or a player who comes
        straight back would seem never to have left."""
        self._listed_on, self._news = 0, self._news + 1
        if change.has_joined:
            self.arriving.add(change.player_name)
        elif change.player_name in self.online:
            self._update({n: p for n, p in self.online.items() if n != change.player_name})

    def clear(self) -> None:
        """The server has stopped or restarted."""
        self._update({})
        self._listed_on, self._news = 0, self._news + 1

    def _update(self, now_online: dict[str, Player]) -> None:
        before, self.online = self.online, now_online
        # Those who were there before the daemon did not join just now.
        if not self._is_known:
            self._is_known = True
            return
        for player in (p for name, p in before.items() if now_online.get(name) != p):
            self._events.emit(PlayerLeft(player))
        for player in (p for name, p in now_online.items() if before.get(name) != p):
            self._events.emit(PlayerJoined(player))
