"""Decides when conversations and logged questions are old enough to erase."""

import asyncio
import math
from collections.abc import Collection

from bridge.common.tasks import Work
from bridge.events import PlayerJoined, PlayerLeft
from bridge.host import Host

MAX_IDLE_DAYS = 180
"""Limit: How long conversations are kept for a player who neither joins nor asks. They are then
erased."""
EXPIRY_SECONDS = 3600

_SECTION = "idle since"


def cut_off_time(host: Host, days: float) -> float:
    """Return the time before which a record that is kept for this many days may be erased.

    It goes by the clock log, so that a clock that is fast for a while erases nothing.
    """
    return host.state.clock_log.earliest(host.clock()) - days * 86_400


async def expire_hourly(expire: Work) -> None:
    """Call `expire` now, and then once an hour."""
    while True:
        await expire()
        await asyncio.sleep(EXPIRY_SECONDS)


class IdleTimes:
    """Records since when each player who has conversations has neither played nor asked.

    A player's time starts when `update` first finds them idle. So a conversation that an older
    version stored counts from the upgrade, once the clock can be trusted.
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
        now = self._host.clock()
        latest = self._host.state.clock_log.latest(now)
        if latest == math.inf:  # The clock may be slow, which would make a time start too early.
            return
        for uuid in away:
            if self._since.get(uuid, math.inf) > latest:  # It has none, or one from a fast clock.
                self._since[uuid] = now
                self._host.state.put(_SECTION, uuid, now)

    def has_expired(self, player_uuid: str) -> bool:
        """Return True if the player has been idle for longer than conversations are kept."""
        since = self._since.get(player_uuid)
        return since is not None and since < cut_off_time(self._host, MAX_IDLE_DAYS)
