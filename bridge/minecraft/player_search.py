"""Finds the players that a cut `list uuids` leaves out. On Paper that is all after the fifth.

A name from the log or from a file is only a candidate. The server confirms each one.

Folia has no `data` command, so there the only source is `usercache.json`. That needs `save-user-
cache-on-stop-only: false` in `spigot.yml`, which is the default.
"""

import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from bridge.common.errors import ConfigError, ReplyError
from bridge.common.player import Player
from bridge.minecraft import server_commands
from bridge.minecraft.command_runner import CommandRunner
from bridge.minecraft.connection import byte_size

_FEW_NAMES = 8  # For more, it is quicker to ask about everyone at once.


@dataclass
class PlayerSearch:
    """Identifies online players by other commands than `list`."""

    runner: CommandRunner
    has_data_command: Callable[[], bool]
    recent_players: Callable[[], Awaitable[list[Player]]]
    """Returns who has joined in the last month, the latest first."""

    async def steps(
        self, known: Sequence[Player], arrived: Collection[str], *, is_retry: bool
    ) -> AsyncGenerator[list[Player], None]:
        """Yield online players, the cheapest source first. The caller stops when it has them all.

        The server serialises a whole player for each `data get`, on its main thread. So everyone's
        data is read only when the known players and the new arrivals do not make up the number. It
        is not read again for a retry, when nothing has changed since a search that fell short.
        """
        yield await self._online_among(known)
        if self.has_data_command() and not is_retry:
            with contextlib.suppress(ReplyError):  # It is reported. Try the user cache next.
                if len(arrived) <= _FEW_NAMES:
                    yield await self._look_up(arrived)
                yield await self._look_up_everyone()
        with contextlib.suppress(ConfigError):  # The caller reports that players are missing.
            checked = set(known)
            others = [player for player in await self.recent_players() if player not in checked]
            yield await self._online_among([p for p in others if p.name in arrived])
            for batch in _batches(others):
                yield await self._online_among(batch)

    async def display_names(self, players: Sequence[Player]) -> dict[str, Player]:
        """Return these players by the names that the game shows, with their teams' prefixes."""
        if not self.has_data_command():
            return {}
        shown: list[tuple[str, Player]] = []
        for player in players:
            found = await self.runner.run(server_commands.account_names(player.name), urgent=True)
            shown += [(name, player) for name in found]
        names = [name for name, _player in shown]
        return {name: player for name, player in shown if names.count(name) == 1}

    async def _online_among(self, players: Sequence[Player]) -> list[Player]:
        """Return those of the players who are online.

        This counts a batch at a time, and halves any batch of which only some are online.
        """
        online = []
        for batch in _batches(players):
            count = await self.runner.run(_count_command(batch), urgent=True)
            if count >= len(batch):
                online += batch
            elif count:
                middle = len(batch) // 2
                online += await self._online_among(batch[:middle])
                online += await self._online_among(batch[middle:])
        return online

    async def _look_up(self, names: Collection[str]) -> list[Player]:
        """Ask the server for the UUID of each of these accounts that is online."""
        players = []
        for name in names:
            found = await self.runner.run(server_commands.player_uuids(name), urgent=True)
            players += [Player(name, uuid) for uuid in found.values()]
        return players

    async def _look_up_everyone(self) -> list[Player]:
        """Ask the server for the UUID and the account name of every online player."""
        uuids = await self.runner.run(server_commands.player_uuids(), urgent=True)
        names = await self.runner.run(server_commands.account_names(), urgent=True)
        return [Player(names[shown], uuid) for shown, uuid in uuids.items() if shown in names]


def _count_command(players: Sequence[Player]) -> server_commands.Command[int]:
    """Return the command that counts how many of these players are online."""
    return server_commands.count_online(player.name for player in players)


def _batches(players: Sequence[Player]) -> Iterator[list[Player]]:
    """Split the players into groups whose names fit in one command."""
    head_bytes = byte_size(_count_command([]).text)
    batch: list[Player] = []
    size = head_bytes
    for player in players:
        entry_bytes = byte_size(_count_command([player]).text) - head_bytes + len(",")
        if batch and size + entry_bytes > server_commands.OWN_COMMAND_BYTES:
            yield batch
            batch = []
            size = head_bytes
        batch.append(player)
        size += entry_bytes
    if batch:
        yield batch
