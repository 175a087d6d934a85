"""The commands `script list` and `script install`."""

import asyncio

import msgspec

from bridge.commands.command import Effect, Group, Sender
from bridge.common.i18n import N_, _
from bridge.features.script.files import NOT_OURS, REMOVED, State, find_scripts, refresh_scripts
from bridge.features.script.outline import outline_of
from bridge.host import Host
from bridge.text.spans import Reply, value

COMMANDS = Group()

_NO_MOD = N_(
    "Neither KubeJS nor Carpet is in the server's mods folder. The script that adds /ai and "
    "/dbwapi needs one of these mods."
)


@COMMANDS.command("script list", "List the KubeJS or Carpet scripts that add /ai and /dbwapi")
async def list_scripts(host: Host, sender: Sender) -> Reply:
    outline = outline_of(host)
    scripts = find_scripts(host.paths, host.game)
    await refresh_scripts(host.paths, host.game)
    states = scripts.states(outline) if scripts else {}
    files = {path.name: state for path, state in states.items()}
    data = {"files": files, "outline": msgspec.to_builtins(outline)}
    if not scripts:
        return Reply.say(_NO_MOD, data=data)
    if scripts.why_unsupported:
        return Reply.say(scripts.why_unsupported, data=data)
    reply = Reply.say("For {mod}:", mod=scripts.mod.name, data=data)
    return reply.lines([value(name), " ", _(state)] for name, state in files.items())


@COMMANDS.command(
    "script install", "Add /ai and /dbwapi to a server that has KubeJS or Carpet", Effect.SAVE
)
async def install_scripts(host: Host, sender: Sender) -> Reply:
    await host.refresher.refresh(with_store=False)
    scripts = find_scripts(host.paths, host.game)
    if not scripts:
        return Reply.deny(_NO_MOD)
    await refresh_scripts(host.paths, host.game)
    if scripts.why_unsupported:
        removed = await asyncio.to_thread(scripts.remove)
        await host.folder.finish_sending()
        notes = (_(REMOVED, name=path.name) for path in removed)
        return Reply.deny(scripts.why_unsupported).warn(*notes)
    outline = outline_of(host)
    written = await asyncio.to_thread(scripts.install, outline)
    await host.folder.finish_sending()
    reply = Reply.say("The script is installed, and up to date.")
    if written:
        load = scripts.how_to_load(written)
        reply = reply.line(_("If the server is running, load it with {reload}.", reload=load))
    foreign = (path for path, state in scripts.states(outline).items() if state is State.FOREIGN)
    return reply.warn(*(_(NOT_OURS, name=path.name) for path in foreign))
