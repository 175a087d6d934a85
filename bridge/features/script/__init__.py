"""Adds real slash commands where KubeJS or Carpet is installed, with a script that logs them."""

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
    """Register the `script` commands, handle the logged commands, and keep the scripts updated."""
    updating = asyncio.Lock()

    async def update(_event: object) -> None:
        async with updating:
            await _update_scripts(host)

    def update_when_ready(phase: ServerPhase) -> None:
        if phase is ServerPhase.READY:  # The server may have been upgraded.
            host.tasks.start(update(phase))

    host.add_commands(COMMANDS, host)
    host.on(ScriptCommand, lambda typed: _on_script_command(host, typed))
    if host.is_daemon:
        host.on(PluginsLoaded, update)
        host.on(ConfigChanged, update)
        host.on(ServerPhase, update_when_ready)


async def _on_script_command(host: Host, typed: ScriptCommand) -> None:
    """Treat a command that the script logged as a slash command, unless its text is withheld."""
    if host.game.is_bukkit:  # Neither mod runs on Bukkit, so only the server's own line counts.
        return
    if typed.is_withheld:
        host.tasks.start(_explain_withheld(host, typed))
    else:
        await host.events.emit_and_wait(SlashCommand(typed.player_name, typed.text))


async def _explain_withheld(host: Host, typed: ScriptCommand) -> None:
    """Tell a player that their command was not run, because it may hold an API key."""
    online = await host.game.roster.current()
    if player := online.get(typed.player_name):
        with host.languages.speaking_to(player.uuid):
            reply = Reply.deny(
                "That command was not run, because it may contain a secret that would be saved in "
                "the server's log. Type it in a terminal or in the bridge console instead."
            )
        await host.game.tell(player, reply.spans)


async def _update_scripts(host: Host) -> None:
    """Keep an installed script up to date, or remove it if it can no longer work."""
    scripts = find_scripts(host.paths, host.game)
    if not scripts:
        return
    await refresh_scripts(host.paths, host.game)
    if scripts.why_unsupported:
        for path in await asyncio.to_thread(scripts.remove):
            log.warning("%s %s", _(scripts.why_unsupported), _(REMOVED, name=path.name))
    elif our_scripts(host.paths, host.game):
        outline = outline_of(host)
        if written := await asyncio.to_thread(scripts.install, outline):
            names = ", ".join(path.name for path in written)
            log.info(
                "Updated the slash commands in %s. To load them, type this in the game: %s",
                names,
                scripts.how_to_load(written),
            )
