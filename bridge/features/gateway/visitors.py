"""Remembers the players who have asked from other servers, so that admins can name them."""

from functools import cached_property
from typing import NamedTuple

from bridge.common.player import Player
from bridge.host import Host
from bridge.ledger.history import KEPT_DAYS

MAX_VISITORS = 20_000
"""Limit: The number of players from other servers whom a hub can find by name. The player who has
not asked for the longest time is forgotten, and so is anyone whose usage history has expired."""

_SECTION = "visitors"
_REFRESH_SECONDS = 3600
_KEPT_SECONDS = KEPT_DAYS * 86_400


class _Visit(NamedTuple):
    """A player's latest name, and about when they last asked."""

    name: str
    at: float


class Visitors:
    """The players whom the gateway's clients have named. Get it with `host.shared(Visitors)`."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def add(self, player: Player) -> Player:
        """Record that a player has asked. Return them, with their last name if none was sent."""
        visits, now = self._visits, self._host.clock()
        last = visits.get(player.uuid)
        name = player.name or (last.name if last else "")
        if not last or last.name != name or abs(now - last.at) >= _REFRESH_SECONDS:
            visits.pop(player.uuid, None)
            visits[player.uuid] = _Visit(name, now)
            self._host.state.put(_SECTION, player.uuid, visits[player.uuid])
            self.drop_old()
        return Player(name, player.uuid)

    def drop_old(self) -> None:
        """Forget the oldest visitors beyond the limit, and those whose usage has expired."""
        visits, state = self._visits, self._host.state
        expired_at = state.clock_log.earliest(self._host.clock()) - _KEPT_SECONDS
        while visits:
            uuid, visit = next(iter(visits.items()))
            if len(visits) <= MAX_VISITORS and visit.at > expired_at:
                break
            del visits[uuid]
            state.delete(_SECTION, uuid)

    def newest_first(self) -> list[Player]:
        """Return the players, so that a name which has changed hands finds its present owner."""
        return [Player(visit.name or uuid, uuid) for uuid, visit in reversed(self._visits.items())]

    @cached_property
    def _visits(self) -> dict[str, _Visit]:
        """The visits by UUID, oldest first. They are read from the disk on first use."""
        stored = self._host.state.load(_SECTION, _Visit)
        return dict(sorted(stored.items(), key=lambda item: item[1].at))
