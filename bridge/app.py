"""Puts together what both the daemon and a lone shell command need."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from bridge.commands.call import Call, Effect, Group
from bridge.commands.confirmations import Confirmations
from bridge.commands.runner import CORE_COMMANDS, Runner
from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.common.text import Reply, value
from bridge.common.wording import count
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
        commands = Group(COMMANDS)

        @commands.add("reload", "Reread both config files and the plugins", Effect.ADJUST)
        async def reload(call: Call) -> Reply:
            return await _reload(core, plugins)

        plugins = Plugins(core, confirmations, BUILT_IN_PLUGINS, commands)
        try:
            await plugins.load()
            datapack.restore_categories(core)
            gateway.restore_categories(core)
            yield App(core, plugins, Runner(core, lambda: plugins.registry.tree, confirmations))
        finally:
            await plugins.unload()
            await plugins.handlers.cancel()


async def _reload(core: Core, plugins: Plugins) -> Reply:
    config, problem = core.config, None
    try:
        await config.reload()
    except ConfigError as error:
        problem = f"{error} The last good values stay in force."
    core.drop_store_cache()
    found = await plugins.reload()
    failures = [f"Plugin {plugin.guard.last_failure}" for plugin in found if not plugin.is_loaded]
    if problem:
        return Reply.error(problem).warn(*failures)
    keys, models = count(len(config.key_names), "key name"), count(len(config.models), "model")
    loaded = count(len(found) - len(failures), "plugin")
    reply = Reply.ok("Reloaded ", value(keys), ", ", value(models), " and ", value(loaded), ".")
    if config.settings.gateway.enabled and (closed := gateway.why_not_listening(core)):
        reply = reply.warn(closed)
    return reply.warn(*failures, *config.warnings())
