"""Who may do what. Each check raises DeniedError with the reason."""

from bridge.commands.call import Effect, Sender, Way
from bridge.commands.confirmations import LIFE_SECONDS
from bridge.common.errors import DeniedError
from bridge.common.text import Reply, value
from bridge.core import Core
from bridge.minecraft.players import Player


async def check_is_admin(core: Core, sender: Sender) -> None:
    if sender.player is None:
        return
    if sender.way is Way.CHAT and core.game.is_bukkit:
        raise DeniedError("On this server, type /dbwapi rather than !dbwapi: chat can be faked.")
    if not await is_admin(core, sender.player):
        level = core.config.settings.command_permission_level
        raise DeniedError(f"You do not have permission. That needs op level {level}; ask an admin.")


async def is_admin(core: Core, player: Player) -> bool:
    level = core.config.settings.command_permission_level
    return level == 0 or await core.game.op_level(player) >= level


async def check_is_really_there(core: Core, player: Player) -> None:
    """For anything that changes something on the strength of who the player is."""
    if not (core.game.properties.checks_accounts or core.config.settings.trust_offline_ops):
        raise DeniedError(
            "With online-mode=false anyone can join under any name, so changes from the game are "
            "refused. Use dbwapi in a shell, or set trustOfflineOps if a proxy checks accounts."
        )
    if player not in (await core.game.roster.refresh()).values():
        raise DeniedError(f"{player.name} is not online, so nothing was changed.")


def needs_confirming(core: Core, sender: Sender, effect: Effect) -> bool:
    least = Effect.SAVE if sender.way is Way.CHAT else Effect.RISKY
    is_asked_for = core.config.settings.confirm_risky_commands
    return is_asked_for and sender.way.is_through_log and effect >= least


def ask_to_confirm(sender: Sender, what: str, code: str) -> Reply:
    link = sender.link(f"confirm {code}")._replace(underlined=True)
    asked = Reply.ok("Not done yet: ", value(what))
    return asked.line(f"If that was you, send this within {LIFE_SECONDS} s: ", link)
