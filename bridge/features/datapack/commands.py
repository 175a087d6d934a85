"""Defines the `dbwapi datapack install` command."""

import asyncio

from bridge.commands.command import Effect, Group, Sender
from bridge.common.i18n import N_, _
from bridge.features.datapack import install
from bridge.host import Host
from bridge.minecraft.properties import Properties
from bridge.text.spans import Reply

COMMANDS = Group()

_MESSAGE_BY_OLD_STATE = {
    "missing": N_("Installed the library datapack in {folder}."),
    "outdated": N_("Updated the library datapack in {folder}."),
    "current": N_("Already up to date: the library datapack in {folder}."),
}
_BROADCAST_WARNING = N_(
    "Ops and the log will see a line or two for each answer. To stop that, set "
    "broadcast-rcon-to-ops=false in server.properties and restart the server."
)


@COMMANDS.command("datapack install", "Put the library datapack into the world", Effect.SAVE)
async def install_pack(host: Host, sender: Sender) -> Reply:
    kind = host.game.kind
    world = host.game.properties.world
    if not kind.has_data_commands:
        return Reply.deny(install.NO_DATAPACKS)
    await install.refresh(world, host.folder)
    before = await asyncio.to_thread(install.state, world)
    local_folder = await asyncio.to_thread(install.install, world, host.folder)
    folder = host.folder.where(local_folder)
    await host.folder.finish_sending()
    data = {"path": folder, "was": before}
    reply = Reply.say(_MESSAGE_BY_OLD_STATE[before], folder=folder, data=data).line(
        _("If the server is running, load it with {reload}.", reload=kind.reload_command)
    )
    # Read server.properties again: the admin may have changed it, and be about to restart.
    return reply.warn(_(_BROADCAST_WARNING)) if Properties(host.paths).broadcasts_rcon else reply
