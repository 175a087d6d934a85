"""Loads the plugins that features offer, and loads them again."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from bridge.common.errors import BridgeError
from bridge.common.tasks import Tasks
from bridge.events import HostClosing, HostOpened
from bridge.host import Host
from bridge.plugins.api import Bridge
from bridge.plugins.guard import Guard, PluginError
from bridge.plugins.registry import Plugin, Registry

_SETUP_SECONDS = 5  # The bridge is not ready until each setup has ended.


class Source(NamedTuple):
    path: Path
    """The plugin's file or folder, which gives it its name."""
    setup: Callable[[Bridge], object]
    is_limited: bool = True
    """False for one that keeps limits of its own on its AI requests."""


class PluginLoader:
    """Get it with `host.shared(PluginLoader)`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._reloading = asyncio.Lock()
        self._kept: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._handlers = Tasks()
        """The plugins' code that is running. A reload lets it finish."""
        self.finders: list[Callable[[], Iterable[Source]]] = []
        self.registry = Registry(host)
        host.on(HostOpened, lambda _event: self.reload())
        host.on(HostClosing, self._close)

    async def reload(self) -> None:
        async with self._reloading:
            await self._unload()
            self.registry.newest = []
            for source in [source for find in self.finders for source in find()]:
                await self._set_up(source)
            self.registry.in_force = self.registry.newest
            self.registry.sign_up()

    async def _set_up(self, source: Source) -> None:
        path, plugins = source.path, self.registry.newest
        name = path.name if any(path.stem == other.name for other in plugins) else path.stem
        guard = Guard(path, self._handlers)
        plugins.append(plugin := Plugin(name, guard, self._kept[name], source.is_limited))
        try:
            bridge = Bridge(self._host, plugin, self.registry)
            await plugin.guard.call(source.setup, bridge, seconds=_SETUP_SECONDS)
            plugin.is_loaded = True
        except BridgeError as error:
            if not isinstance(error, PluginError):
                plugin.guard.report(error)
            await _stop(plugin)
            plugin.triggers, plugin.commands, plugin.listeners = {}, [], []

    async def _unload(self) -> None:
        for plugin in self.registry.newest:
            await _stop(plugin)

    async def _close(self, _event: HostClosing) -> None:
        await self._unload()
        await self._handlers.cancel()


async def _stop(plugin: Plugin) -> None:
    plugin.has_stopped = True
    await plugin.background.cancel()
    while plugin.on_unload:
        with contextlib.suppress(BridgeError):  # The guard has reported it.
            await plugin.guard.call(plugin.on_unload.pop(), seconds=_SETUP_SECONDS)
