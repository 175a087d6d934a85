"""Defines the commands `datapack install` and `datapack new`."""

import asyncio

from bridge.commands.command import Effect, Group, Sender
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.features.datapack import install, scaffold
from bridge.host import Host
from bridge.minecraft.properties import Properties
from bridge.text.spans import Reply, styled

COMMANDS = Group()

_MESSAGE_BY_OLD_STATE = {
    "missing": N_("Installed the library datapack in {folder}."),
    "outdated": N_("Updated the library datapack in {folder}."),
    "current": N_("The library datapack in {folder} is already up to date."),
}


@COMMANDS.command(
    "datapack install", "Install the library that lets datapacks use the AI", Effect.SAVE
)
async def install_pack(host: Host, sender: Sender) -> Reply:
    kind = host.game.kind
    world = host.game.properties.world
    if not kind.has_data_commands:
        return Reply.deny(install.NO_DATAPACKS)
    await install.refresh(world, host.folder)
    before = await asyncio.to_thread(install.state, world)
    folder = await _install_library(host)
    await host.folder.finish_sending()
    data = {"path": folder, "was": before}
    reply = Reply.say(_MESSAGE_BY_OLD_STATE[before], folder=folder, data=data).line(
        _("If the server is running, load it with {reload}.", reload=kind.reload_command)
    )
    return reply.warn(_broadcast_warning(host))


def _guard_new(host: Host, sender: Sender, name: str) -> None:
    """Refuse a bad name, or a server that cannot run datapacks, before `confirm` is asked for."""
    if not host.game.kind.has_data_commands:
        raise BridgeError(_(install.NO_DATAPACKS))
    scaffold.check_pack_name(name)


@COMMANDS.command(
    "datapack new <name>", "Create a small datapack that asks the AI", Effect.RISKY, _guard_new
)
async def new_pack(host: Host, sender: Sender, name: str) -> Reply:
    world = host.game.properties.world
    local_folder = await asyncio.to_thread(scaffold.write_pack, world, name, host.folder)
    folder = host.folder.where(local_folder)
    reply = Reply.say(
        "Created the datapack {name} in {folder}.", name=name, folder=folder, data={"path": folder}
    )
    reply = await _provide_library(host, reply)
    await host.folder.finish_sending()
    next_steps = styled(
        "To try it, start the bridge if it is not running. Then type {reload} in the game, and "
        "after that {command}",
        reload=host.game.kind.reload_command,
        command=f"/function {name}:ask",
    )
    where_to_edit = styled(
        "To change the question, edit {file} in the new datapack.",
        file=f"data/{name}/function/ask.mcfunction",
    )
    return reply.lines([next_steps, where_to_edit])


async def _provide_library(host: Host, reply: Reply) -> Reply:
    """Install the library pack if it is missing, and add what the admin should know to the reply.

    A copy that differs from ours is left alone, because the admin may have edited it.
    """
    world = host.game.properties.world
    await install.refresh(world, host.folder)
    if not await asyncio.to_thread(install.has_any_file, world):
        installed = styled(_MESSAGE_BY_OLD_STATE["missing"], folder=await _install_library(host))
        return reply.line(*installed).warn(_broadcast_warning(host))
    if await asyncio.to_thread(install.state, world) != "current":
        warning = _(
            "The library datapack in this world is old, incomplete or edited. To replace it with "
            "the current version, run dbwapi datapack install."
        )
        return reply.warn(warning)
    return reply


async def _install_library(host: Host) -> str:
    """Install the library pack, and return where an admin finds it."""
    folder = await asyncio.to_thread(install.install, host.game.properties.world, host.folder)
    return host.folder.where(folder)


def _broadcast_warning(host: Host) -> str | None:
    """Return a warning if ops will see the commands that deliver each response."""
    # Read server.properties again: the admin may have changed it, and be about to restart.
    if not Properties(host.paths).broadcasts_rcon:
        return None
    return _(
        "Each answer to a datapack will add a few lines to the ops' chat and to the server's log. "
        "To prevent that, set broadcast-rcon-to-ops=false in server.properties and restart the "
        "server."
    )
