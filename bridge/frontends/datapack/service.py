"""What the daemon and a lone shell command call. Only a world with the pack pays for the rest."""

import asyncio

from bridge.core import Core
from bridge.frontends.datapack.categories import restore_categories
from bridge.frontends.datapack.install import is_installed

__all__ = ["restore_categories", "serve"]

_LOOK_SECONDS = 1


async def serve(core: Core) -> None:
    """Answer datapacks whenever the world has the library pack. Without it, send nothing."""
    while True:
        if is_installed(core.game.properties.world):
            from bridge.frontends.datapack.dispatcher import Dispatcher

            await Dispatcher(core).run_while_installed()
        await asyncio.sleep(_LOOK_SECONDS)
