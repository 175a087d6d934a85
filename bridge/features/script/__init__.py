"""Real slash commands where KubeJS or Carpet is installed, from a script that only logs them."""

import asyncio
import logging

from bridge.common.i18n import _
from bridge.events import ConfigChanged, PluginsLoaded, ServerPhase
from bridge.features.script.commands import COMMANDS
from bridge.features.script.files import REMOVED, find_scripts, our_scripts, refresh_scripts
from bridge.features.script.outline import outline_of
from bridge.host import Host
from bridge.minecraft.loglines import ScriptCommand, SlashCommand
from bridge.text.spans import Reply

log = logging.getLogger(__name__)


def setup(host: Host) -> None:
    updating = asyncio.Lock()

    async def follow(_event: object) -> None:
        async with updating:
            await _update(host)

    def follow_server(phase: ServerPhase) -> None:
        if phase is ServerPhase.READY:  # It may have been upgraded.
            host.tasks.start(follow(phase))

    host.add_commands(COMMANDS, host)
    host.on(ScriptCommand, lambda typed: _hear(host, typed))
    if host.is_daemon:
        host.on(PluginsLoaded, follow)
        host.on(ConfigChanged, follow)
        host.on(ServerPhase, follow_server)


async def _hear(host: Host, typed: ScriptCommand) -> None:
    if host.game.is_bukkit:  # Where neither mod runs, and only the server's own line counts.
        return
    if typed.is_withheld:
        host.tasks.start(_explain(host, typed))
    else:
        await host.events.emit_and_wait(SlashCommand(typed.player_name, typed.text))


async def _explain(host: Host, typed: ScriptCommand) -> None:
    if player := (await host.game.roster.current()).get(typed.player_name):
        with host.languages.speaking_to(player.uuid):
            reply = Reply.deny(
                "That may hold a key, so it was kept out of the log, and not run. Run it with "
                "dbwapi in a shell, or in the bridge's console."
            )
        await host.game.tell(player, reply.spans)


async def _update(host: Host) -> None:
    """Keep an installed script up to date, or remove it if it can no longer work."""
    if scripts := find_scripts(host.paths, host.game):
        await refresh_scripts(host.paths, host.game)
        if scripts.why_unsupported:
            for path in await asyncio.to_thread(scripts.remove):
                log.warning("%s %s", _(scripts.why_unsupported), _(REMOVED, name=path.name))
        elif our_scripts(host.paths, host.game):
            outline = outline_of(host)
            if written := await asyncio.to_thread(scripts.install, outline):
                names = ", ".join(path.name for path in written)
                log.info(
                    "Updated %s. For the game to know: %s", names, scripts.how_to_load(written)
                )
