"""Loads the built-in plugins and those in `config/aidbwapi_plugins/`, and loads them again."""

import asyncio
import contextlib
import importlib
import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from bridge.commands.call import Call, Command, Group
from bridge.commands.confirmations import Confirmations
from bridge.common.errors import BridgeError
from bridge.common.tasks import Tasks
from bridge.common.text import Part, Reply, Span, faint, value
from bridge.common.wording import count
from bridge.core import Core
from bridge.minecraft.players import Player
from bridge.plugins.api import Bridge, Plugin
from bridge.plugins.guard import Guard, PluginError
from bridge.plugins.registry import Additions, Moment, Registry

log = logging.getLogger(__name__)

_SETUP_SECONDS = 5  # The bridge is not ready until each setup has ended.


class Plugins:
    def __init__(
        self,
        core: Core,
        confirmations: Confirmations,
        built_in: Sequence[str],
        commands: Sequence[Command],
    ) -> None:
        """`built_in` names packages. `commands` are those that no plugin adds."""
        self._core = core
        self._confirmations = confirmations
        self._built_in = built_in
        self._plugins: list[Plugin] = []
        self._reloading = asyncio.Lock()
        self._kept: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._own_commands = Group(commands)
        self._own_commands.add("plugin list", "Show each plugin's state")(self._list)
        self.handlers = Tasks()
        """The plugins' code that is running. A reload lets it finish."""
        self.registry = Registry([])
        core.game.roster.on_join.append(lambda player: self._announce("join", player))
        core.game.roster.on_leave.append(lambda player: self._announce("leave", player))

    async def load(self) -> None:
        registry, plugins = Registry(self._own_commands), []
        for name in self._built_in:
            module = importlib.import_module(name)
            folder = Path(module.__path__[0])
            plugins.append(await self._set_up(folder.name, folder, registry, lambda m=module: m))
        for path in _plugin_files(self._core.paths.plugins):
            name = path.name if path.stem in registry.by_plugin else path.stem
            plugins.append(await self._set_up(name, path, registry, lambda p=path: _import(p)))
        self._plugins, self.registry = plugins, registry

    async def reload(self) -> list[Plugin]:
        async with self._reloading:
            await self.unload()
            await self.load()
        return self._plugins

    async def unload(self) -> None:
        for plugin in self._plugins:
            await _stop(plugin)

    async def _set_up(
        self, name: str, path: Path, registry: Registry, get_module: Callable[..., ModuleType]
    ) -> Plugin:
        plugin = Plugin(name, Guard(path, self.handlers), self._kept[name])
        registry.by_plugin[name] = Additions()
        bridge = Bridge(self._core, plugin, registry, self._confirmations)

        def set_up() -> object:
            module = get_module()
            if not callable(setup := getattr(module, "setup", None)):
                raise TypeError("it has no function setup(bridge). Add one")
            return setup(bridge)

        try:
            await plugin.guard.call(set_up, seconds=_SETUP_SECONDS)
            plugin.is_loaded = True
        except BridgeError as error:
            if not isinstance(error, PluginError):
                plugin.guard.report(error)
            await _stop(plugin)
            registry.withdraw(name)
        return plugin

    def _announce(self, moment: Moment, player: Player) -> None:
        for listener in self.registry.listeners(moment):
            self.handlers.start(listener(player))

    async def _list(self, call: Call) -> Reply:
        lines: list[list[Part]] = []
        data = []
        for plugin in self._plugins:
            added, guard = self.registry.by_plugin[plugin.name], plugin.guard
            state = Span("loaded", "green") if plugin.is_loaded else Span("failed", "red")
            offers = [*added.triggers, *(command.usage for command in added.commands)]
            lines.append([value(plugin.name), " ", state, faint(f" {', '.join(offers)}".rstrip())])
            if guard.failures:
                many = f"{count(guard.failures, 'error')}, the last at " * plugin.is_loaded
                lines.append([Span(f"  {many}{guard.last_failure}", "red")])
            data.append(
                {
                    "name": plugin.name,
                    "state": state.text,
                    "triggers": list(added.triggers),
                    "errors": guard.failures,
                    "lastError": guard.last_failure or None,
                }
            )
        return Reply.ok("Plugins: ", value(len(data)), data=data).lines(lines)


async def _stop(plugin: Plugin) -> None:
    plugin.has_stopped = True
    await plugin.background.cancel()
    while plugin.on_unload:
        with contextlib.suppress(BridgeError):  # The guard has reported it.
            await plugin.guard.call(plugin.on_unload.pop(), seconds=_SETUP_SECONDS)


def _plugin_files(folder: Path) -> list[Path]:
    visible = sorted(path for path in folder.glob("*") if not path.name.startswith(("_", ".")))
    for path in visible:
        if path.name.lower().endswith(".py.txt") or (path / "__init__.py").exists():
            log.warning(
                "%s is not loaded. A plugin is one file, with a name that ends in .py.", path
            )
    return [path for path in visible if path.suffix.lower() == ".py"]


def _import(path: Path) -> ModuleType:
    # Compiled afresh: Python's cache would miss an edit made within the same second.
    module = ModuleType(f"aidbwapi_plugins.{path.stem}")
    module.__file__, module.__package__ = str(path), ""
    sys.modules[module.__name__] = module  # Dataclasses look their module up by name.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
