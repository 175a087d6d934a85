"""Tracks who is online by asking the server.

The log mostly just says when to ask, since join messages can be hidden or faked.
"""

import asyncio
import contextlib
from collections.abc import Callable, Collection

from bridge.common.errors import RconError, ReplyError
from bridge.common.i18n import _
from bridge.common.player import Player
from bridge.common.tasks import wake_all
from bridge.events import EventBus, PlayerJoined, PlayerLeft
from bridge.minecraft import server_commands
from bridge.minecraft.loglines import Presence
from bridge.minecraft.names import pair_up
from bridge.minecraft.player_search import PlayerSearch
from bridge.minecraft.rcon import Rcon
from bridge.minecraft.server_commands import NAMESPACE, PlayerList


class Roster:
    """The list of online players. It emits PlayerJoined and PlayerLeft when that changes."""

    def __init__(
        self, rcon: Rcon, search: PlayerSearch, events: EventBus, may_be_bukkit: Callable[[], bool]
    ) -> None:
        self._rcon = rcon
        self._search = search
        self._runner = search.runner
        self._events = events
        self._may_be_bukkit = may_be_bukkit
        self._listed_connection = 0  # The RCON connection of the last list, or 0 if it is stale.
        self._change_count = 0  # How many joins, leaves and restarts the log has shown.
        self._left_during_refresh: set[str] = set()
        self._has_first_list = False
        self._refreshing = asyncio.Lock()
        self._refreshes_begun = 0
        self._last_refresh_done = 0
        self.online: dict[str, Player] = {}
        """The online players by account name, as of the last refresh."""
        self.arriving: set[str] = set()
        """The names of the players who have joined since the last refresh."""
        self.is_list_cut = False
        """Whether the server left players out of its list, so that they had to be searched for."""
        self.unidentified = 0
        """How many players are online who could not be found even so."""
        self.namespace = ""
        """What goes before a command to get past a plugin's: empty except on Paper and Spigot."""
        self.refreshed = asyncio.Event()

    @property
    def is_stale(self) -> bool:
        """Whether the list may be out of date, after a join, a leave or a reconnection."""
        return self._listed_connection != self._rcon.connections or not self._listed_connection

    def problem(self) -> str | None:
        """Return an error message if some online players could not be identified."""
        if not self.unidentified:
            return None
        return _(
            "The server did not list all its players, and the bridge could identify only {known} "
            "of {total}. The others get no answers. In spigot.yml, set "
            "save-user-cache-on-stop-only: false, and restart the server. If that does not help, "
            "run dbwapi doctor, and send its output in a bug report.",
            known=len(self.online),
            total=len(self.online) + self.unidentified,
        )

    async def refresh(self) -> dict[str, Player]:
        """Ask the server who is online now. Calls made during one refresh share the next."""
        begun_before = self._refreshes_begun
        async with self._refreshing:
            if self._last_refresh_done <= begun_before:
                await self._refresh()
        return self.online

    async def current(self) -> dict[str, Player]:
        """Return the online players, after one shared refresh if the list is stale."""
        if self.is_stale:
            async with self._refreshing:
                if self.is_stale:
                    await self._refresh()
        return self.online

    async def list_players(self) -> PlayerList:
        """Run `list uuids`, and learn from it whether commands take the namespace."""
        is_bukkit = self._may_be_bukkit() if self.is_stale else bool(self.namespace)
        likely, other = (NAMESPACE, "") if is_bukkit else ("", NAMESPACE)
        for namespace in (likely, other):
            with contextlib.suppress(ReplyError):
                command = server_commands.list_players(namespace)
                listing = await self._runner.probe(command, urgent=True)
                self.namespace = namespace
                return listing
        listing = await self._runner.run(server_commands.list_players(likely), urgent=True)
        self.namespace = likely
        return listing

    async def find(self, uuid: str) -> Player | None:
        """Return the online player with this UUID, refreshing the list if they are not in it.

        The server may name a player before the log has shown their join.
        """

        def among(players: dict[str, Player]) -> Player | None:
            return next((player for player in players.values() if player.uuid == uuid), None)

        with contextlib.suppress(RconError):
            return among(await self.current()) or among(await self.refresh())
        return among(self.online)

    async def display_names(self, wanted: Collection[str]) -> dict[str, Player]:
        """Return players by the names that the game shows, as with a team's prefix.

        While the server's list is cut, this covers only those whose account name is inside one of
        the wanted names. On Paper a display name always contains the account name.
        """
        before = await self.current()
        if self.is_list_cut:
            likely = [p for p in before.values() if any(p.name in name for name in wanted)]
            return await self._search.display_names(likely)
        command = server_commands.list_display_names(self.namespace)
        listed = await self._runner.run(command, urgent=True)
        if listed is None:
            return await self._search.display_names([*before.values()])
        if list(before) != list(await self.refresh()):  # The names may no longer line up.
            return {}
        return {name: before[account] for name, account in pair_up([*before], listed).items()}

    def record_presence(self, change: Presence) -> None:
        """Record a join or a leave from the log, and mark the list as stale.

        A join needs a refresh for its UUID. A leave is applied at once, or a player who comes
        straight back would seem never to have left.
        """
        self._mark_stale()
        if change.has_joined:
            self.arriving.add(change.player_name)
        else:
            self._left_during_refresh.add(change.player_name)
            if change.player_name in self.online:
                self._update({n: p for n, p in self.online.items() if n != change.player_name})

    def clear(self) -> None:
        """Remove every player, because the server has stopped or restarted."""
        self._left_during_refresh.update(self.online)
        self._update({})
        self.unidentified = 0
        self._mark_stale()

    def _mark_stale(self) -> None:
        """Mark the list as out of date, and also the result of any refresh in flight."""
        self._listed_connection = 0
        self._change_count += 1

    async def _refresh(self) -> None:
        """List the players, search for any that the list left out, and apply the result."""
        self._refreshes_begun += 1
        self._left_during_refresh.clear()
        change_count = self._change_count
        listing = await self.list_players()
        online = {player.name: player for player in listing.players}
        total = listing.total
        if len(online) < total:
            total = await self._add_missing_players(online, total)
        self.is_list_cut = len(listing.players) < listing.total
        self.unidentified = max(0, total - len(online))
        # The replies may be older than a change that the log showed while they were in flight.
        self._listed_connection = (
            self._rcon.connections if change_count == self._change_count else 0
        )
        if not self.is_stale:
            self.arriving.clear()
        self._last_refresh_done = self._refreshes_begun
        self._update({n: p for n, p in online.items() if n not in self._left_during_refresh})
        wake_all(self.refreshed)

    async def _add_missing_players(self, online: dict[str, Player], total: int) -> int:
        """Add the players that the list left out. Return how many there should be by now."""
        arrived = self.arriving - online.keys()
        known = [p for name, p in self.online.items() if name not in online and name not in arrived]
        is_unchanged = not self.is_stale and total == len(self.online) + self.unidentified
        steps = self._search.steps(known, arrived, is_retry=is_unchanged and self.unidentified > 0)
        async with contextlib.aclosing(steps):
            async for players in steps:
                online |= {player.name: player for player in players if player.name not in online}
                expected = len(online.keys() | arrived)
                if players and expected < total:  # Someone may have left meanwhile.
                    total = (await self.list_players()).total
                if len(online) >= total:
                    break
        return total

    def _update(self, now_online: dict[str, Player]) -> None:
        """Replace the list, and emit an event for each player who has left or joined."""
        before = self.online
        self.online = now_online
        # Those who were there before the daemon did not join just now.
        if not self._has_first_list:
            self._has_first_list = True
            return
        for name, player in before.items():
            if now_online.get(name) != player:
                self._events.emit(PlayerLeft(player))
        for name, player in now_online.items():
            if before.get(name) != player:
                self._events.emit(PlayerJoined(player))
