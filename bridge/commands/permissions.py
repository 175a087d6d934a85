"""Decides who may run which commands. Each check raises DeniedError with the reason.

A terminal, the bridge console and the admin page may do anything, because whoever has them has the
files too. Every other line comes through the server's log, where a nickname or a newline in logged
text can fake it. A line from the KubeJS or Carpet script counts no more than chat does, because an
op can make it name anyone. Replies go to the real player, who sees what was done in their name.
"""

import contextlib
import time
from dataclasses import dataclass

from bridge.commands.command import Channel, Effect, Sender
from bridge.common.errors import DeniedError, RconError
from bridge.common.player import Player
from bridge.config.files import Config
from bridge.minecraft.game import Game

_RECONNECT_SECONDS = 30


@dataclass(frozen=True)
class Permissions:
    """The permission checks, which follow the settings and the server's list of ops."""

    config: Config
    game: Game

    async def check_is_admin(self, sender: Sender) -> None:
        """Raise DeniedError unless the sender may use the admin commands from this channel."""
        if sender.channel is Channel.CHAT and self.game.is_bukkit:
            raise DeniedError(
                "On this server, type /dbwapi instead of !dbwapi, because chat messages can be "
                "faked."
            )
        if sender.player and not await self.is_admin(sender.player):
            level = self.config.settings.command_permission_level
            raise DeniedError(
                "You do not have permission. This command needs op level {level}. Ask an admin.",
                level=level,
            )

    async def is_admin(self, player: Player) -> bool:
        """Return True if the player has the op level that `commandPermissionLevel` requires."""
        level = self.config.settings.command_permission_level
        return level == 0 or await self.game.op_level(player) >= level

    async def check_is_present(self, player: Player) -> None:
        """Raise DeniedError unless the player is online, under a name that can be trusted.

        Call this before any change that is allowed because of who the player is.
        """
        if not self.game.trusts_names:
            raise DeniedError(
                "With online-mode=false anyone can join under any name, so changes from the game "
                "are refused. Use dbwapi in a terminal. If a proxy checks players' accounts, you "
                "can turn on trustOfflineOps there."
            )
        if player not in (await self._online_players()).values():
            raise DeniedError("{name} is not online, so nothing was changed.", name=player.name)

    async def _online_players(self) -> dict[str, Player]:
        """Ask the server who is online, and retry so that a brief RCON outage fails no command."""
        deadline = time.monotonic() + _RECONNECT_SECONDS
        while True:
            seconds = deadline - time.monotonic()
            if seconds <= 0:
                break
            with contextlib.suppress(RconError):
                return await self.game.roster.refresh()
            await self.game.wait_for_server(seconds)
        return await self.game.roster.refresh()

    def needs_confirming(self, sender: Sender, effect: Effect) -> bool:
        """Return True if a command with this effect needs `confirm` from this sender."""
        if sender.is_guessed:  # A nickname such as `[Not] Steve` is all that it takes.
            return effect > Effect.SHOW
        is_enabled = self.config.settings.confirm_risky_commands
        return is_enabled and sender.channel.is_through_log and effect >= Effect.SAVE
