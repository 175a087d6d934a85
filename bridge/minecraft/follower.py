"""Follows the server's log: sleeps until it changes, then hands on the lines that may matter."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from bridge.common.errors import ConfigError
from bridge.common.files import cannot_read
from bridge.common.tasks import wait_for_event
from bridge.minecraft.line_filter import Line, LineFilter
from bridge.minecraft.logfile import CHUNK_BYTES, NEW_FILE, LogFile
from bridge.minecraft.watcher import Watcher

log = logging.getLogger(__name__)

# Some mounts send no events, and Windows and macOS may hold them back while a writer has the file.
_LOOK_SECONDS = 1 if sys.platform == "linux" else 0.1


class Follower:
    def __init__(self, path: Path, words: Callable[[], Sequence[str] | None]) -> None:
        """Mark the log's end. `words` gives what a line must hold to be worth a look."""
        try:
            self.file = LogFile(path)
        except OSError as error:
            raise ConfigError(cannot_read(path, error)) from None
        self._words = words
        self._filter = LineFilter()
        if self.file.is_mid_line:
            self._filter.skip_to_next_line()
        self._has_changed = asyncio.Event()
        self._watcher = Watcher(path.parent, self._has_changed.set)
        self._watcher.keep_watching()

    async def lines(self) -> AsyncIterator[Line]:
        is_failing = False
        while True:
            try:
                for chunk in self.file.read():
                    if chunk == NEW_FILE:
                        self._filter.start_new_file()
                    for line in self._filter.feed(chunk, self._words()):
                        yield line
                    if len(chunk) == CHUNK_BYTES:
                        await asyncio.sleep(0)  # A burst of lines must not hold up the answers.
                is_failing = False
            except OSError as error:
                if not is_failing:
                    log.warning("%s", cannot_read(self.file.path, error))
                is_failing = True
            if not await wait_for_event(self._has_changed, _LOOK_SECONDS):
                self._watcher.keep_watching()

    def close(self) -> None:
        self._watcher.stop()
        self.file.close()
