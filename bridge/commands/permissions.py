"""Who may do what. Each check raises DeniedError with the reason."""

import contextlib
import time
from dataclasses import dataclass

from bridge.commands.command import Channel, Effect, Sender
from bridge.common.errors import DeniedError, RconError
from bridge.common.player import Player
from bridge.config.files import Config
from bridge.minecraft.game import Game

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Permissions:
    config: Config
    game: Game

    async def check_is_admin(self, sender: Sender) -> None:
        if sender.channel is Channel.CHAT and self.game.is_bukkit:
            raise DeniedError(
                "On this server, type /dbwapi rather than !dbwapi: chat can be faked."
            )
        if sender.player and not await self.is_admin(sender.player):
            level = self.config.settings.command_permission_level
            raise DeniedError(
                "You do not have permission. That needs op level {level}; ask an admin.",
                level=level,
            )

    async def is_admin(self, player: Player) -> bool:
        level = self.config.settings.command_permission_level
        return level == 0 or await self.game.op_level(player) >= level

    async def check_is_present(self, player: Player) -> None:
        """For anything that changes something on the strength of who the player is."""
        if not self.game.trusts_names:
            raise DeniedError(
                "With online-mode=false anyone can join under any name, so changes from the game "
                "are refused. Use dbwapi in a shell, or set trustOfflineOps if a proxy checks "
                "accounts."
            )
        if player not in (await self._online()).values():
            raise DeniedError("{name} is not online, so nothing was changed.", name=player.name)

    async def _online(self) -> dict[str, Player]:
        """A line that drops for a moment must not cost the command."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (seconds := deadline - time.monotonic()) > 0:
            with contextlib.suppress(RconError):
                return await self.game.roster.refresh()
            await self.game.wait_for_server(seconds)
        return await self.game.roster.refresh()

    def needs_confirming(self, sender: Sender, effect: Effect) -> bool:
        is_asked_for = self.config.settings.confirm_risky_commands
        return is_asked_for and sender.channel.is_through_log and effect >= Effect.SAVE
