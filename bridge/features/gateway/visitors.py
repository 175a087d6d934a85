"""Remembers the players who have asked from other servers, so that admins can name them."""

from functools import cached_property
from typing import NamedTuple

from bridge.common.player import Player
from bridge.host import Host

MAX_VISITORS = 20_000

_SECTION = "visitors"
_REFRESH_SECONDS = 3600


class _Visit(NamedTuple):
    """A player's latest name, and about when they last asked."""

    name: str
    at: float


class Visitors:
    """The players whom the gateway's clients have named. Get it with `host.shared(Visitors)`."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def with_name(self, player: Player) -> Player:
        """Return the player with their last known name, or their UUID, if they came with none."""
        last = self._visits.get(player.uuid)
        return Player(player.name or (last.name if last else player.uuid), player.uuid)

    def add(self, player: Player) -> None:
        """Record that a player has asked. Past the limit, the one longest away is dropped."""
        visits, state, now = self._visits, self._host.state, self._host.clock()
        last = visits.get(player.uuid)
        if last and last.name == player.name and abs(now - last.at) < _REFRESH_SECONDS:
            return
        visits.pop(player.uuid, None)
        visits[player.uuid] = _Visit(player.name, now)
        state.put(_SECTION, player.uuid, visits[player.uuid])
        if len(visits) > MAX_VISITORS:
            oldest = next(iter(visits))
            del visits[oldest]
            state.delete(_SECTION, oldest)

    def newest_first(self) -> list[Player]:
        """Return the players, so that a name which has changed hands finds its present owner."""
        return [Player(visit.name, uuid) for uuid, visit in reversed(self._visits.items())]

    @cached_property
    def _visits(self) -> dict[str, _Visit]:
        """The visits by UUID, oldest first. They are read from the disk on first use."""
        stored = self._host.state.load(_SECTION, _Visit)
        return dict(sorted(stored.items(), key=lambda item: item[1].at))
