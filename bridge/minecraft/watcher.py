"""Wakes the event loop when something in the log's folder changes."""

import asyncio
import contextlib
import ctypes
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path

from bridge.common.files import cause

log = logging.getLogger(__name__)

Stop = Callable[[], None]

# Not opening or closing: our own reading of the file would wake us for ever.
_IN_MODIFY, _IN_MOVED_TO, _IN_CREATE = 0x2, 0x80, 0x100


class Watcher:
    """The folder may not exist yet, and may be replaced."""

    def __init__(self, folder: Path, on_change: Callable[[], object]) -> None:
        self._folder = folder
        self._on_change = on_change
        self._watched_inode: int | None = None
        self._stop: Stop | None = None

    def keep_watching(self) -> None:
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
            watch = watch_with_inotify if sys.platform == "linux" else watch_with_watchdog
            self._stop = watch(self._folder, self._on_change)
        except OSError as error:
            log.warning(
                "Cannot watch %s (%s), so answers may take a second longer.",
                self._folder,
                cause(error),
            )
        self._on_change()  # For whatever was written before the watch began.

    def stop(self) -> None:
        if self._stop:
            self._stop()
            self._stop = None


def watch_with_watchdog(folder: Path, on_change: Callable[[], object]) -> Stop:
    from watchdog import events
    from watchdog.observers import Observer

    loop = asyncio.get_running_loop()

    class Handler(events.FileSystemEventHandler):
        def dispatch(self, event: events.FileSystemEvent) -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(on_change)

    changes = [events.FileModifiedEvent, events.FileMovedEvent, events.FileCreatedEvent]
    observer = Observer()
    observer.schedule(Handler(), str(folder), event_filter=changes)
    observer.start()
    return observer.stop


def watch_with_inotify(folder: Path, on_change: Callable[[], object]) -> Stop:
    """On Linux the loop can wait on the kernel itself. watchdog would pass each event through
    four threads, which shows in the time from log line to reply."""
    if sys.platform != "linux":
        raise OSError("inotify is Linux's alone")
    loop, libc = asyncio.get_running_loop(), ctypes.CDLL(None, use_errno=True)
    events = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    mask = _IN_MODIFY | _IN_MOVED_TO | _IN_CREATE
    if events < 0 or libc.inotify_add_watch(events, os.fsencode(folder), mask) < 0:
        number = ctypes.get_errno()
        if events >= 0:
            os.close(events)
        raise OSError(number, os.strerror(number))

    def on_events() -> None:
        os.read(events, 4096)  # Which file it was does not matter.
        on_change()

    def stop() -> None:
        loop.remove_reader(events)
        os.close(events)

    loop.add_reader(events, on_events)
    return stop
