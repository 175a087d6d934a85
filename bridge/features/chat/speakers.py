"""Which player is behind a name in chat."""

import asyncio
import time
from collections.abc import Sequence
from typing import NamedTuple

from bridge.common.errors import RconError
from bridge.common.player import Player
from bridge.events import HostOpened, PlayerLeft
from bridge.host import Host
from bridge.minecraft.loglines import Reading
from bridge.minecraft.names import author, untagged
from bridge.minecraft.outbox import KEEP_SECONDS, PAUSE_SECONDS

_SECTION = "display names"
_CONSOLES = ("Server", "Rcon")


class Spoken(NamedTuple):
    player: Player
    text: str


class Speakers:
    """A name counts if it is an account's with a plain rank, if its player has claimed it, or if
    the server's `list` shows it."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._roster = host.game.roster
        self._claimed: dict[str, str] = {}
        """Each player's name, by UUID."""
        self._listed: dict[str, Player] = {}
        self._listed_at = 0.0
        self._looking_up = asyncio.Lock()
        host.on(HostOpened, lambda _event: self._claimed.update(host.state.load(_SECTION, str)))
        host.on(PlayerLeft, self._end_visit)

    def known(self, readings: Sequence[Reading]) -> Spoken | None:
        """Return who spoke, if that can be told without asking the server."""
        online = self._roster.online
        for reading in self.as_chat(readings):
            if account := author(reading.display_name, online):
                return Spoken(online[account], reading.text)
            name = untagged(reading.display_name)
            for player in online.values():
                if self._claimed.get(player.uuid) == name:
                    return Spoken(player, reading.text)
        return None

    def as_chat(self, readings: Sequence[Reading]) -> list[Reading]:
        sayers = {*self._roster.online, *_CONSOLES} if readings[0].sayer else ()
        return [reading for reading in readings if reading.sayer not in sayers]

    async def look_up(self, readings: Sequence[Reading]) -> Spoken | None:
        """Ask the server, waiting for it as long as an answer would."""
        heard_at = time.monotonic()
        async with self._looking_up:  # In order, and with only one of them asking.
            while True:
                try:
                    return await self._ask_server(readings, heard_at)
                except RconError:
                    self._host.game.connect_soon()
                    if time.monotonic() - heard_at > KEEP_SECONDS:
                        raise
                    await asyncio.sleep(PAUSE_SECONDS)

    def claim(self, player: Player, display_name: str) -> None:
        name = untagged(display_name)
        for uuid in [u for u, had in self._claimed.items() if had == name or u == player.uuid]:
            del self._claimed[uuid]
            self._host.state.delete(_SECTION, uuid)
        self._claimed[player.uuid] = name
        if player.name in name:
            self._host.state.put(_SECTION, player.uuid, name)

    def _end_visit(self, event: PlayerLeft) -> None:
        """A nickname may be someone else's tomorrow. A name that holds the account's will not."""
        if event.player.name not in self._claimed.get(event.player.uuid, ""):
            self._claimed.pop(event.player.uuid, None)

    async def _ask_server(self, readings: Sequence[Reading], heard_at: float) -> Spoken | None:
        await self._roster.current()
        if not self.known(readings) and self._listed_at <= heard_at:  # Names change unannounced.
            asked_at = time.monotonic()
            self._listed, self._listed_at = await self._roster.display_names(), asked_at
        listed = ((self._listed.get(untagged(r.display_name)), r) for r in self.as_chat(readings))
        return self.known(readings) or next((Spoken(p, r.text) for p, r in listed if p), None)
