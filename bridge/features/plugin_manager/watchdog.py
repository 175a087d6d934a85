"""Reports a plugin whose code blocks the event loop, or keeps its turn in a loop that stores."""

import asyncio
import logging
import os
import sys
import threading
import traceback
from weakref import WeakSet

from bridge.common.i18n import N_, _
from bridge.plugins.registry import Plugin, Registry
from bridge.plugins.turns import is_looping
from bridge.store.pausing import Step

log = logging.getLogger(__name__)

BLOCKING_SECONDS = 0.5


class Watchdog:
    """A thread that samples the event loop's stack, to find a plugin that blocks the loop."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._is_stopped = threading.Event()
        self._thread: threading.Thread | None = None
        self._reported: WeakSet[Step] = WeakSet()

    def start(self) -> None:
        """Start watching the running event loop, unless the thread has been started before."""
        if not self._thread:
            self._thread = threading.Thread(
                target=self._watch,
                name="watchdog",
                args=(asyncio.get_running_loop(), threading.get_ident()),
                daemon=True,
            )
            self._thread.start()

    def stop(self, _event: object) -> None:
        """Ask the thread to end, without waiting for it."""
        self._is_stopped.set()

    def _watch(self, loop: asyncio.AbstractEventLoop, thread_id: int) -> None:
        """Ping the loop whenever it is in a plugin's code, and report if it answers too late."""
        while not self._is_stopped.wait(BLOCKING_SECONDS):
            if any(plugin.guard.turn and plugin.guard.turn.step for plugin in self._plugins()):
                loop.call_soon_threadsafe(self._report_loops)
            # Look at the stack first, so that an idle loop is never woken.
            if not self._running_plugin(thread_id):
                continue
            is_free = threading.Event()
            loop.call_soon_threadsafe(is_free.set)
            if is_free.wait(BLOCKING_SECONDS):
                continue
            if found := self._running_plugin(thread_id):
                plugin, location = found
                _report_blocking(plugin, location)
                is_free.wait()

    def _report_loops(self) -> None:
        """Report each long loop of store calls once. Call this on the event loop."""
        for plugin in self._plugins():
            step = plugin.guard.turn.step if plugin.guard.turn else None
            if not (plugin.is_loaded and step and step.gr_frame) or step in self._reported:
                continue
            if is_looping(step, BLOCKING_SECONDS):
                self._reported.add(step)
                frames = traceback.extract_stack(step.gr_frame)
                what = N_(
                    "a long loop of store calls is blocking the rest of this plugin. Use set_many, "
                    "or put an await in the loop"
                )
                plugin.guard.report_at([(f.filename, f.lineno or 0) for f in frames], what)

    def _plugins(self) -> list[Plugin]:
        """Return the admin's plugins, with the outgoing ones during a reload."""
        all_plugins = (*self._registry.newest, *self._registry.in_force)
        return [plugin for plugin in all_plugins if plugin.is_limited]

    def _running_plugin(self, thread_id: int) -> tuple[Plugin, tuple[str, int]] | None:
        """Return the plugin whose code the thread is in, with the file and the line."""
        plugins = self._plugins()
        for frame, line in traceback.walk_stack(sys._current_frames()[thread_id]):
            file = frame.f_code.co_filename
            for plugin in plugins:
                if f"{file}{os.sep}".startswith(f"{plugin.guard.path}{os.sep}"):
                    return plugin, (file, line)
        return None


def _report_blocking(plugin: Plugin, location: tuple[str, int]) -> None:
    """Report that a plugin is blocking the event loop at this file and line."""
    if plugin.is_loaded:
        what = _(
            "this code is blocking the whole bridge. Run slow work with await "
            "asyncio.to_thread(...)"
        )
        plugin.guard.report_at([location], what)
    else:  # A slow import is not a failure.
        _file, line = location
        log.warning("Plugin %s is slow to start, at line %d.", plugin.name, line)
