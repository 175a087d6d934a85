"""Names a plugin whose code holds the event loop. Only another thread can see that."""

import asyncio
import logging
import os
import sys
import threading
import traceback

from bridge.common.i18n import _
from bridge.plugins.registry import Plugin, Registry

log = logging.getLogger(__name__)

BLOCKING_SECONDS = 0.5


class Watchdog:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._is_stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if not self._thread:
            watched = asyncio.get_running_loop(), threading.get_ident()
            self._thread = threading.Thread(None, self._watch, "watchdog", watched, daemon=True)
            self._thread.start()

    def stop(self, _event: object) -> None:
        self._is_stopped.set()

    def _watch(self, loop: asyncio.AbstractEventLoop, thread: int) -> None:
        while not self._is_stopped.wait(BLOCKING_SECONDS):
            if not self._running(thread):  # So an idle loop is never woken.
                continue
            loop.call_soon_threadsafe((is_free := threading.Event()).set)
            if not is_free.wait(BLOCKING_SECONDS) and (found := self._running(thread)):
                plugin, place = found
                what = _(
                    "it is holding up the whole bridge. Await slow work, as with asyncio.to_thread"
                )
                if plugin.is_loaded:
                    plugin.guard.report_at([place], what)
                else:  # A slow import is no failure.
                    log.warning("Plugin %s is slow to start, at line %d.", plugin.name, place[1])
                is_free.wait()

    def _running(self, thread: int) -> tuple[Plugin, tuple[str, int]] | None:
        """Return the plugin whose code the thread is in, with the file and the line."""
        plugins = [p for p in (*self._registry.newest, *self._registry.in_force) if p.is_limited]
        for frame, line in traceback.walk_stack(sys._current_frames()[thread]):
            file = frame.f_code.co_filename
            for plugin in plugins:
                if f"{file}{os.sep}".startswith(f"{plugin.guard.path}{os.sep}"):
                    return plugin, (file, line)
        return None
