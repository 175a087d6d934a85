"""Finds the player behind a name in chat."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bridge.common.errors import RconError
from bridge.common.player import Player
from bridge.events import HostOpened, PlayerJoined, PlayerLeft
from bridge.host import Host
from bridge.minecraft.loglines import ChatLine, Reading
from bridge.minecraft.names import author, holds_account, untagged
from bridge.minecraft.outbox import KEEP_SECONDS

_SECTION = "display names"
_CONSOLES = ("Server", "Rcon")


class Spoken(NamedTuple):
    """A line's text, and the player who typed it."""

    player: Player
    text: str
    is_guessed: bool = False
    """Whether the name matched only with its tags left out, as `[Not] Steve` matches Steve."""


class Speakers:
    """Maps names in chat to players, and keeps the names that players have claimed.

    The first match wins, in this order: an account's name, a name that the server's `list` shows,
    an account's name with a plain rank added, and a claimed name.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._roster = host.game.roster
        self._claimed: dict[str, str] = {}
        """The name that each player has claimed, by UUID."""
        self._listed: dict[str, Player] = {}
        """The players by display name, from the server's last `list`."""
        self._listed_at = 0.0
        self._looking_up = asyncio.Lock()
        host.on(HostOpened, lambda _event: self._claimed.update(host.state.load(_SECTION, str)))
        host.on(ChatLine, self._on_chat)
        host.on(PlayerJoined, self._on_join)
        host.on(PlayerLeft, self._on_leave)

    def by_account(self, readings: Sequence[Reading]) -> Spoken | None:
        """Return who spoke if the name is an online account's, without asking the server."""
        name, text, sayer = readings[0]
        if sayer or self._roster.is_stale:
            return None
        player = self._roster.online.get(name)
        return Spoken(player, text) if player else None

    def chat_readings(self, readings: Sequence[Reading]) -> list[Reading]:
        """Return the readings that are real chat, and not a `/say` of a player or the console."""
        sayers = {*self._roster.online, *_CONSOLES}
        return [reading for reading in readings if reading.say_sender not in sayers]

    async def look_up(
        self, readings: Sequence[Reading], online_when_typed: Mapping[str, Player]
    ) -> Spoken | None:
        """Ask the server who spoke. The speaker may have left since.

        If RCON is down, retry for as long as an undelivered answer would be kept.
        """
        read_at = time.monotonic()
        async with self._looking_up:  # The lock keeps the lines in order, one look-up at a time.
            while True:
                try:
                    return await self._ask_server(readings, online_when_typed, read_at)
                except RconError:
                    seconds_left = read_at + KEEP_SECONDS - time.monotonic()
                    if seconds_left <= 0:
                        raise
                    await self._host.game.wait_for_server(seconds_left)

    def claim(self, player: Player, display_name: str) -> None:
        """Assign a name to a player, replacing their old claim and anyone else's claim to it.

        The claim is saved to disk only if the name contains the player's account name.
        """
        name = untagged(display_name)
        previous_owners = [uuid for uuid, claimed in self._claimed.items() if claimed == name]
        for uuid in previous_owners:
            self._drop_claim(uuid)
        self._drop_claim(player.uuid)
        self._claimed[player.uuid] = name
        if holds_account(name, player.name):
            self._host.state.put(_SECTION, player.uuid, name)

    def _on_chat(self, line: ChatLine) -> None:
        """Drop the claim of a player who chats under their account's name again."""
        if not self._claimed:
            return
        if spoken := self.by_account(line.readings):
            self._drop_claim(spoken.player.uuid)

    def _on_join(self, event: PlayerJoined) -> None:
        """Drop other players' claims to names that contain this player's account name.

        Such a name, claimed while this player was away, may well be theirs.
        """
        for uuid, name in list(self._claimed.items()):
            if uuid != event.player.uuid and holds_account(name, event.player.name):
                self._drop_claim(uuid)

    def _on_leave(self, event: PlayerLeft) -> None:
        """Drop a leaving player's claim, unless the name contains their account name.

        A nickname may be someone else's tomorrow.
        """
        if not holds_account(self._claimed.get(event.player.uuid, ""), event.player.name):
            self._claimed.pop(event.player.uuid, None)

    def _drop_claim(self, uuid: str) -> None:
        """Remove a player's claim from memory and from disk."""
        if self._claimed.pop(uuid, None) is not None:
            self._host.state.delete(_SECTION, uuid)

    async def _ask_server(
        self, readings: Sequence[Reading], online_when_typed: Mapping[str, Player], read_at: float
    ) -> Spoken | None:
        """Refresh the roster and display names as needed, and return who spoke, if known."""
        online = {**online_when_typed, **await self._roster.current()}
        # Display names change without notice, so the list must be newer than the line. On a full
        # Paper server the list is cut, and each look-up covers only the names of one line.
        is_list_current = self._listed_at > read_at and not self._roster.is_list_cut
        if readings[0].display_name not in online and not is_list_current:
            asked_at = time.monotonic()
            names = [reading.display_name for reading in readings]
            self._listed = await self._roster.display_names(names)
            self._listed_at = asked_at
            online |= self._roster.online  # The log may have left out a join.
        for name, text, _sayer in self.chat_readings(readings):
            if player := self._find_owner(name, online):
                return Spoken(player, text, not self._is_exact(name, player))
        return None

    def _is_exact(self, name: str, player: Player) -> bool:
        """Return True if the whole name is the player's account, listed name or claimed name."""
        is_listed = self._listed.get(name) == player
        return is_listed or name in (player.name, self._claimed.get(player.uuid))

    def _find_owner(self, name: str, online: Mapping[str, Player]) -> Player | None:
        """Return the player behind a display name, or None if it matches nobody."""
        if player := online.get(name) or self._listed.get(name):
            return player
        bare = untagged(name)
        listed = [player for shown, player in self._listed.items() if untagged(shown) == bare]
        if len(listed) == 1:
            return listed[0]
        if account := author(name, online):
            return online[account]
        for player in online.values():
            if self._claimed.get(player.uuid) == bare:
                return player
        return None
