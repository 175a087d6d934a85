"""`dbwapi datapack ...`"""

import asyncio

from bridge.commands.call import Call, Effect, Group
from bridge.common.text import Reply, value
from bridge.frontends.datapack import install
from bridge.minecraft.properties import Properties

COMMANDS = Group()

_BROADCAST_WARNING = (
    "Ops and the log will see a line or two for each answer. To stop that, set "
    "broadcast-rcon-to-ops=false in server.properties and restart the server."
)


@COMMANDS.add("datapack install", "Put the library datapack into the world", Effect.SAVE)
async def install_pack(call: Call) -> Reply:
    world = call.core.game.properties.world
    before = await asyncio.to_thread(install.state, world)
    folder = await asyncio.to_thread(install.install, world)
    done = {"missing": "Installed", "outdated": "Updated", "current": "Already up to date:"}[before]
    reply = Reply.ok(
        f"{done} the library datapack in ", value(folder), ".",
        data={"path": str(folder), "was": before},
    ).line(
        "If the server is running, load it with ", value("/reload"),
        " (on Paper and Spigot, ", value("/minecraft:reload"), ").",
    )  # fmt: skip
    # Read afresh: the admin may have made the change, and be about to restart.
    return reply.warn(_BROADCAST_WARNING) if Properties(call.core.paths).broadcasts_rcon else reply
