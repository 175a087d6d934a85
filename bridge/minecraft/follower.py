"""Follows the server's log: sleeps until it changes, then hands on the lines that may matter."""

import asyncio
import contextlib
import logging
import math
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from pathlib import Path

from bridge.common.errors import ConfigError, LinkError
from bridge.common.files import cannot_read
from bridge.common.server_folder import ServerFolder, Stamp
from bridge.common.tasks import wait_for_event
from bridge.minecraft.line_filter import Line, LineFilter
from bridge.minecraft.log_sample import LogSample
from bridge.minecraft.logfile import CHUNK_BYTES, NEW_FILE, LogFile
from bridge.minecraft.watcher import Watcher

log = logging.getLogger(__name__)

# Some mounts send no events, and Windows and macOS may hold them back while a writer has the file.
_LOOK_SECONDS = 1 if sys.platform == "linux" else 0.1
_REMOTE_LOOK_SECONDS = 0.4
_SETTLE_SECONDS = 1.5
_PASSING_FAILURES = 10

Words = Callable[[], Sequence[str] | None]


async def follow(path: Path, folder: ServerFolder, words: Words) -> "Follower":
    """Mark the log's end. `words` gives what a line must hold to be worth a look."""
    try:
        sample = await asyncio.to_thread(_sample, path, folder)
        if folder.is_remote:
            file = await asyncio.to_thread(LogFile, path, folder)
            return Follower(file, _Polled(path, folder), words, sample)
        return Follower(LogFile(path, folder), _Watched(path), words, sample)
    except OSError as error:
        raise ConfigError(cannot_read(path, error)) from None


def _sample(path: Path, folder: ServerFolder) -> LogSample:
    try:
        return LogSample.read(path, folder)
    except (FileNotFoundError, NotADirectoryError):
        return LogSample()


class Follower:
    def __init__(
        self, file: LogFile, source: "_Watched | _Polled", words: Words, sample: LogSample
    ) -> None:
        self.file, self._source, self._words = file, source, words
        self.sample = sample
        """Of the file that is being read, up to the last chunk."""
        self._filter = LineFilter()
        self._waiting: list[asyncio.Event] = []
        if self.file.is_mid_line:
            self._filter.skip_to_next_line()

    async def catch_up(self) -> None:
        """Return once each line that is in the log now has been dealt with, or cannot be read."""
        self._waiting.append(done := asyncio.Event())
        self._source.wake()
        await done.wait()

    async def lines(self) -> AsyncIterator[Line]:
        is_failing, failures = False, 0
        while True:
            waiting = len(self._waiting)
            try:
                chunks = self.file.read()
                while (chunk := await self._source.next_of(chunks)) is not None:
                    if chunk == NEW_FILE:
                        self._filter.start_new_file()
                        self.sample = LogSample()
                    self.sample.add(chunk)
                    for line in self._filter.feed(chunk, self._words()):
                        yield line
                    if len(chunk) == CHUNK_BYTES:
                        await asyncio.sleep(0)  # A burst of lines must not hold up the answers.
                if is_failing:
                    log.info("The server's log is being read again.")
                is_failing, failures = False, 0
                self._release(waiting)
                waiting = 0
                await self._source.wait_for_change()
            except (OSError, LinkError) as error:
                if not is_failing:
                    log.warning("%s", self._explain(error))
                is_failing = True
                failures = failures + 1 if isinstance(error, OSError) else 0
                self._release(waiting if failures > _PASSING_FAILURES else 0)
                await asyncio.sleep(_REMOTE_LOOK_SECONDS)

    def close(self) -> None:
        self._source.close()
        self.file.close()

    def _explain(self, error: OSError | LinkError) -> str:
        return cannot_read(self.file.path, error) if isinstance(error, OSError) else str(error)

    def _release(self, count: int) -> None:
        for _ in range(count):
            self._waiting.pop(0).set()


class _Watched:
    def __init__(self, path: Path) -> None:
        self._has_changed = asyncio.Event()
        self._watcher = Watcher(path.parent, self._has_changed.set)
        self._watcher.keep_watching()
        self.wake, self.close = self._has_changed.set, self._watcher.stop

    async def next_of(self, chunks: Iterator[bytes]) -> bytes | None:
        return next(chunks, None)

    async def wait_for_change(self) -> None:
        if not await wait_for_event(self._has_changed, _LOOK_SECONDS):
            self._watcher.keep_watching()


class _Polled:
    """Asks only for the log's size and time until they change, and never on the event loop."""

    def __init__(self, path: Path, folder: ServerFolder) -> None:
        self._path, self._folder = path, folder
        self._stamp: Stamp | None = None
        self._next_look, self._settles_at = 0.0, math.inf

    def wake(self) -> None:
        self._settles_at = 0

    async def next_of(self, chunks: Iterator[bytes]) -> bytes | None:
        return await asyncio.to_thread(next, chunks, None)

    async def wait_for_change(self) -> None:
        """It also ends soon after a change: a new log of that size and second looks the same."""
        while time.monotonic() < self._settles_at:
            await asyncio.sleep(self._next_look - time.monotonic())
            self._next_look, stamp = time.monotonic() + _REMOTE_LOOK_SECONDS, None
            with contextlib.suppress(FileNotFoundError):
                stamp = await asyncio.to_thread(self._folder.stamp, self._path)
            if stamp != self._stamp:
                self._stamp, self._settles_at = stamp, time.monotonic() + _SETTLE_SECONDS
                return
        self._settles_at = math.inf

    def close(self) -> None:
        pass
