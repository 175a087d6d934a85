"""Follows the server's log: sleeps until it changes, then hands on the lines that may matter."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from bridge.common.errors import ConfigError
from bridge.common.files import cause
from bridge.common.tasks import wait_for_event
from bridge.minecraft.logfile import NEW_FILE, LogFile
from bridge.minecraft.sieve import Line, Sieve

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1  # Some mounts send no events.
# Not every event: our own opening of the file would wake us for ever.
_CHANGES = [events.FileModifiedEvent, events.FileCreatedEvent, events.FileMovedEvent]


class Follower:
    def __init__(self, path: Path, words: Callable[[], Sequence[str] | None]) -> None:
        """Mark the log's end. `words` gives what a line must hold to be worth a look."""
        try:
            self._file = LogFile(path)
        except OSError as error:
            raise ConfigError(_unreadable(path, error)) from None
        self._words = words
        self._sieve = Sieve()
        if self._file.is_mid_line:
            self._sieve.skip_to_next_line()
        self._has_changed = asyncio.Event()
        self._watcher = _Watcher(path, self._has_changed)
        self._watcher.keep_watching()

    async def lines(self) -> AsyncIterator[Line]:
        is_failing = False
        while True:
            try:
                for chunk in self._file.read():
                    if chunk == NEW_FILE:
                        self._sieve.start_new_file()
                    for line in self._sieve.feed(chunk, self._words()):
                        yield line
                    await asyncio.sleep(0)  # A burst of lines must not hold up the answers.
                is_failing = False
            except OSError as error:
                if not is_failing:
                    log.warning("%s", _unreadable(self._file.path, error))
                is_failing = True
            self._watcher.keep_watching()
            await wait_for_event(self._has_changed, _LOOK_SECONDS)

    def close(self) -> None:
        self._watcher.stop()
        self._file.close()


class _Watcher(events.FileSystemEventHandler):
    """Watches the log's folder, which may not exist yet, and may be replaced."""

    def __init__(self, path: Path, has_changed: asyncio.Event) -> None:
        self._folder = path.parent
        self._has_changed = has_changed
        self._loop = asyncio.get_running_loop()
        self._observer: BaseObserver | None = None
        self._watched_inode: int | None = None

    def dispatch(self, event: events.FileSystemEvent) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._has_changed.set)

    def keep_watching(self) -> None:
        try:
            inode = self._folder.stat().st_ino
        except OSError:
            self._watched_inode = None
            return
        if inode == self._watched_inode:
            return
        self.stop()
        self._watched_inode, self._observer = inode, Observer()
        try:
            self._observer.schedule(self, str(self._folder), event_filter=_CHANGES)
            self._observer.start()
        except OSError as error:
            log.warning(
                "Cannot watch %s (%s), so answers may take a second longer.",
                self._folder,
                cause(error),
            )
        self._has_changed.set()  # For whatever was written before the watch began.

    def stop(self) -> None:
        if self._observer and self._observer.is_alive():
            self._observer.stop()


def _unreadable(path: Path, error: OSError) -> str:
    return f"Cannot read {path}: {cause(error)}. Run the bridge as the server's own account."
