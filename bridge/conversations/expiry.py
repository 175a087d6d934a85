"""Decides when conversations and logged questions are old enough to erase."""

import asyncio
from collections.abc import Collection

from bridge.common.tasks import Work
from bridge.events import PlayerJoined, PlayerLeft
from bridge.host import Host

MAX_IDLE_DAYS = 180
EXPIRY_SECONDS = 3600

_SECTION = "idle since"


def cut_off_time(host: Host, days: float) -> float:
    """Return the time before which a record that is kept for this many days may be erased."""
    return host.clock() - days * 86_400


async def expire_hourly(expire: Work) -> None:
    """Call `expire` once an hour, and first after an hour.

    A clock that is wrong at start-up has usually been corrected by then.
    """
    while True:
        await asyncio.sleep(EXPIRY_SECONDS)
        await expire()


class IdleTimes:
    """Records since when each player who has conversations has neither played nor asked.

    A player's time starts when `update` first finds them idle. So a conversation that an older
    version stored counts from the upgrade.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._since = host.state.load(_SECTION, float)
        host.on(PlayerJoined, lambda event: self.reset(event.player.uuid))
        host.on(PlayerLeft, lambda event: self.reset(event.player.uuid))

    def reset(self, player_uuid: str) -> None:
        """Start a player's idle time again."""
        if self._since.pop(player_uuid, None) is not None:
            self._host.state.delete(_SECTION, player_uuid)

    def update(self, player_uuids: Collection[str]) -> None:
        """Start the idle time of each of these players who is away, and drop everyone else's."""
        online = {player.uuid for player in self._host.game.roster.online.values()}
        away = set(player_uuids) - online
        for uuid in self._since.keys() - away:
            self.reset(uuid)
        for uuid in away - self._since.keys():
            self._since[uuid] = self._host.clock()
            self._host.state.put(_SECTION, uuid, self._since[uuid])

    def has_expired(self, player_uuid: str) -> bool:
        """Return True if the player has been idle for longer than conversations are kept."""
        since = self._since.get(player_uuid)
        return since is not None and since < cut_off_time(self._host, MAX_IDLE_DAYS)
