"""Puts together what both the daemon and a lone shell command need."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from bridge.commands.confirmations import Confirmations
from bridge.commands.runner import CORE_COMMANDS, Runner
from bridge.common.paths import Paths
from bridge.core import Core, open_core
from bridge.frontends.datapack import commands as datapack_commands
from bridge.frontends.datapack import service as datapack
from bridge.frontends.gateway import commands as gateway_commands
from bridge.frontends.gateway import service as gateway
from bridge.minecraft.properties import Overrides
from bridge.plugins.loader import Plugins

BUILT_IN_PLUGINS = ["bridge.assistant"]
COMMANDS = [*CORE_COMMANDS, *datapack_commands.COMMANDS, *gateway_commands.COMMANDS]


@dataclass(frozen=True)
class App:
    core: Core
    plugins: Plugins
    runner: Runner


@contextlib.asynccontextmanager
async def open_app(paths: Paths, overrides: Overrides | None = None) -> AsyncIterator[App]:
    paths.check_is_server()
    async with open_core(paths, overrides) as core:
        confirmations = Confirmations()
        plugins = Plugins(core, confirmations, BUILT_IN_PLUGINS, COMMANDS)
        try:
            await plugins.load()
            datapack.restore_categories(core)
            gateway.restore_categories(core)
            yield App(core, plugins, Runner(core, lambda: plugins.registry.tree, confirmations))
        finally:
            await plugins.unload()
            await plugins.handlers.cancel()
