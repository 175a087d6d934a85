"""Wakes the event loop when something in the log's folder changes."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from bridge.common.files import cause

log = logging.getLogger(__name__)

# Open and close events are left out: our own reading of the file would wake us for ever.
_CHANGES = [events.FileModifiedEvent, events.FileMovedEvent, events.FileCreatedEvent]


class Watcher(events.FileSystemEventHandler):
    """Calls back on the event loop when a folder's files change.

    The folder may not exist yet, and may be replaced.
    """

    def __init__(self, folder: Path, on_change: Callable[[], object]) -> None:
        self._folder = folder
        self._on_change = on_change
        self._watched_inode: int | None = None
        self._loop = asyncio.get_running_loop()
        self._observer = Observer()

    def keep_watching(self) -> None:
        """Start watching the folder if it has appeared or been replaced since the last call."""
        try:
            inode = self._folder.stat().st_ino
        except OSError:
            self._watched_inode = None
            return
        if inode == self._watched_inode:
            return
        self.stop()
        self._watched_inode = inode
        try:
            self._observer.schedule(self, str(self._folder), event_filter=_CHANGES)
            self._observer.start()
        except OSError as error:
            log.warning(
                "Cannot watch %s for changes (%s). The bridge checks the log regularly instead, so "
                "answers may take up to a second longer.",
                self._folder,
                cause(error),
            )
        self._on_change()  # For whatever was written before the watch began.

    def stop(self) -> None:
        self._observer.stop()
        self._observer = Observer()  # A thread cannot be started twice.

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Pass an event from watchdog's thread to the event loop."""
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._on_change)
