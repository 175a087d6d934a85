"""Loads, reloads and unloads the plugins that the features find."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from bridge.common.errors import BridgeError, RconError
from bridge.common.i18n import _
from bridge.common.tasks import Tasks
from bridge.config.settings import Settings
from bridge.events import HostClosing, HostOpened, PluginsLoaded, RconConnected
from bridge.host import Host
from bridge.plugins.api import Bridge
from bridge.plugins.guard import Guard, PluginError, current_clock
from bridge.plugins.registry import Plugin, Registry
from bridge.plugins.settings import is_enabled, section_of
from bridge.plugins.turns import Turns

_SETUP_SECONDS = 5
"""Limit: The time for a plugin's `setup`, or for one `on_unload` handler. The code is stopped at
its next `await`, because the bridge cannot start or stop until it has ended.
"""
_STOP_GRACE_SECONDS = 5
"""Limit: The time that a plugin's loop of store calls may run without an `await`, when the bridge
is stopping. The loop is ended between two calls.
"""


class Source(NamedTuple):
    """A plugin that has been found, and can be loaded."""

    name: str
    path: Path
    """The plugin's file or folder."""
    setup: Callable[[Bridge], object]
    is_limited: bool = True
    """Whether the plugins' request limits apply. The assistant has limits of its own."""
    reads: Callable[[Settings], object] | None = None
    """Picks the settings that a built-in plugin's `setup` reads. Others read their own section."""


class PluginLoader:
    """Owns the loaded plugins. Get it with `host.shared(PluginLoader)`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._reloading = asyncio.Lock()
        self._kept: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._handlers = Tasks()
        """The plugins' code that is running. A reload lets it finish."""
        self._turns = Turns(current_clock)
        self.finders: list[Callable[[], Iterable[Source]]] = []
        self._sources: dict[str, Source] = {}
        self._set_up_with: dict[str, object] = {}
        """The settings that each plugin was last set up with, or turned off with."""
        self.registry = Registry(host)
        host.on(HostOpened, lambda _event: self.reload())
        host.on(RconConnected, self._retry_waiting)
        host.on(HostClosing, self._close)

    async def reload(self) -> None:
        """Unload every plugin, find them all again, and run each one's `setup`."""
        seconds = self._host.config.settings.plugin_timeout_seconds
        async with self._reloading:
            with self._turns.stopping_loops_after(seconds):
                await self._unload()
                await self._turns.wait_until_free(None)
            self.registry.newest, self._sources = [], {}
            for source in [source for find in self.finders for source in find()]:
                names = (source.name, source.path.name, str(source.path))
                name = next(name for name in names if name not in self._sources)
                self._sources[name] = source
                await self._set_up(name)
            self._activate()

    async def apply_settings(self) -> None:
        """Set up again each plugin whose own settings have changed. The others keep running."""
        async with self._reloading:
            for name in self._sources:
                if self._settings_for(name) != self._set_up_with[name]:
                    await self._unload_one(name)
                    await self._set_up(name)
                    self._activate()

    def failures(self) -> list[str]:
        """Return a warning for each plugin that did not load."""
        failed = [plugin for plugin in self.registry.in_force if not plugin.is_loaded]
        return [_("Plugin {failure}", failure=plugin.guard.last_failure) for plugin in failed]

    async def _retry_waiting(self, _event: RconConnected) -> None:
        """Run `setup` again for each plugin that needed the server and found it down."""
        async with self._reloading:
            for plugin in [plugin for plugin in self.registry.newest if plugin.waits_for_server]:
                await self._set_up(plugin.name)
                self._activate()

    def _settings_for(self, name: str) -> object:
        """Return the part of the settings in force that one plugin's `setup` depends on."""
        source, settings = self._sources[name], self._host.config.settings
        if source.reads:
            return source.reads(settings)
        return is_enabled(settings, source.name), section_of(settings, name)

    async def _set_up(self, name: str) -> None:
        """Run one plugin's `setup`, unless it is turned off. If that fails, withdraw all it did."""
        source = self._sources[name]
        self._set_up_with[name] = self._settings_for(name)
        self.registry.newest = [other for other in self.registry.newest if other.name != name]
        if not (source.reads or is_enabled(self._host.config.settings, source.name)):
            return
        turn = self._turns.of(name) if source.is_limited else None
        guard = Guard(source.path, self._handlers, turn)
        plugin = Plugin(name, guard, self._kept[name], source.is_limited)
        self.registry.newest.append(plugin)
        try:
            bridge = Bridge(self._host, plugin, self.registry)
            await plugin.guard.call(source.setup, bridge, seconds=_SETUP_SECONDS)
            plugin.is_loaded = True
        except BridgeError as error:
            if not isinstance(error, PluginError):
                plugin.guard.report(error)
            # No retry after a lost reply: its command may have run, and would run again.
            is_down = not self._host.game.rcon.is_connected
            plugin.waits_for_server = is_down and type(plugin.guard.last_error) is RconError
            await _stop(plugin)
            plugin.withdraw()

    def _activate(self) -> None:
        """Make the newly loaded plugins the ones that get triggers, commands and events."""
        order = list(self._sources)
        self.registry.newest.sort(key=lambda plugin: order.index(plugin.name))
        self.registry.in_force = self.registry.newest
        self.registry.sync_with_host()
        self._host.events.emit(PluginsLoaded())

    async def _unload(self) -> None:
        for plugin in self.registry.newest:
            await _stop(plugin)

    async def _unload_one(self, name: str) -> None:
        """Stop one plugin, and wait for its code that is paused in a store call."""
        seconds = self._host.config.settings.plugin_timeout_seconds
        for plugin in [plugin for plugin in self.registry.newest if plugin.name == name]:
            with self._turns.stopping_loops_after(seconds):
                await _stop(plugin)
                if plugin.guard.turn:
                    await plugin.guard.turn.wait_until_free()

    async def _close(self, _event: HostClosing) -> None:
        """Unload every plugin, and cancel the handlers that are still running."""
        self._turns.stop_loops_after(_STOP_GRACE_SECONDS)
        await self._unload()
        await self._turns.wait_until_free(_STOP_GRACE_SECONDS)
        for plugin in self.registry.newest:
            await plugin.handlers.cancel()
        await self._handlers.cancel()
        # A cancelled handler may still save something.
        await self._turns.wait_until_free(_STOP_GRACE_SECONDS)


async def _stop(plugin: Plugin) -> None:
    """Cancel a plugin's background tasks, and call its `on_unload` handlers."""
    plugin.has_stopped = True
    await plugin.background.cancel()
    while plugin.on_unload:
        with contextlib.suppress(BridgeError):  # The guard has reported it.
            await plugin.guard.call(plugin.on_unload.pop(), seconds=_SETUP_SECONDS)
