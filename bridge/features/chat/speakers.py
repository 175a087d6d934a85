"""Which player is behind a name in chat."""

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
    player: Player
    text: str


class Speakers:
    """A name counts if it is an account's, if the server's `list` shows it, if it adds only a
    plain rank to an account's, or if its player has claimed it; in that order."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._roster = host.game.roster
        self._claimed: dict[str, str] = {}
        """Each player's name, by UUID."""
        self._listed: dict[str, Player] = {}
        self._listed_at = 0.0
        self._looking_up = asyncio.Lock()
        host.on(HostOpened, lambda _event: self._claimed.update(host.state.load(_SECTION, str)))
        host.on(ChatLine, self._note_chat)
        host.on(PlayerJoined, self._begin_visit)
        host.on(PlayerLeft, self._end_visit)

    def by_account(self, readings: Sequence[Reading]) -> Spoken | None:
        """Return who spoke, if that can be told without asking the server."""
        name, text, sayer = readings[0]
        player = None if sayer or self._roster.is_stale else self._roster.online.get(name)
        return Spoken(player, text) if player else None

    def as_chat(self, readings: Sequence[Reading]) -> list[Reading]:
        sayers = {*self._roster.online, *_CONSOLES}
        return [reading for reading in readings if reading.sayer not in sayers]

    async def look_up(
        self, readings: Sequence[Reading], online_then: Mapping[str, Player]
    ) -> Spoken | None:
        """Ask the server, waiting for it as long as an answer would. The speaker may have left."""
        heard_at = time.monotonic()
        async with self._looking_up:  # In order, and with only one of them asking.
            while True:
                try:
                    return await self._ask_server(readings, online_then, heard_at)
                except RconError:
                    if (seconds := heard_at + KEEP_SECONDS - time.monotonic()) <= 0:
                        raise
                    await self._host.game.wait_for_server(seconds)

    def claim(self, player: Player, display_name: str) -> None:
        name = untagged(display_name)
        for uuid in [uuid for uuid, had in self._claimed.items() if had == name]:
            self._drop_claim(uuid)
        self._drop_claim(player.uuid)
        self._claimed[player.uuid] = name
        if holds_account(name, player.name):
            self._host.state.put(_SECTION, player.uuid, name)

    def _note_chat(self, line: ChatLine) -> None:
        """One who chats under their account's name has let go of any that they claimed."""
        if self._claimed and (spoken := self.by_account(line.readings)):
            self._drop_claim(spoken.player.uuid)

    def _begin_visit(self, event: PlayerJoined) -> None:
        """A name that another claimed while they were away may well be theirs."""
        for uuid, name in [*self._claimed.items()]:
            if uuid != event.player.uuid and holds_account(name, event.player.name):
                self._drop_claim(uuid)

    def _end_visit(self, event: PlayerLeft) -> None:
        """A nickname may be someone else's tomorrow. A name that holds the account's will not."""
        if not holds_account(self._claimed.get(event.player.uuid, ""), event.player.name):
            self._claimed.pop(event.player.uuid, None)

    def _drop_claim(self, uuid: str) -> None:
        if self._claimed.pop(uuid, None) is not None:
            self._host.state.delete(_SECTION, uuid)

    async def _ask_server(
        self, readings: Sequence[Reading], online_then: Mapping[str, Player], heard_at: float
    ) -> Spoken | None:
        online = {**online_then, **await self._roster.current()}
        # Names change unannounced, and on a full Paper server each look-up is of one line's names.
        is_listed = self._listed_at > heard_at and not self._roster.is_list_cut
        if readings[0].display_name not in online and not is_listed:
            asked_at, names = time.monotonic(), [reading.display_name for reading in readings]
            self._listed, self._listed_at = await self._roster.display_names(names), asked_at
            online |= self._roster.online  # The log may not have told of a join.
        for name, text, _sayer in self.as_chat(readings):
            if player := self._owner(name, online):
                return Spoken(player, text)
        return None

    def _owner(self, name: str, online: Mapping[str, Player]) -> Player | None:
        bare = untagged(name)
        listed = [player for shown, player in self._listed.items() if untagged(shown) == bare]
        claimed = (player for player in online.values() if self._claimed.get(player.uuid) == bare)
        return (
            online.get(name)
            or self._listed.get(name)
            or (listed[0] if len(listed) == 1 else None)
            or online.get(author(name, online) or "")
            or next(claimed, None)
        )
