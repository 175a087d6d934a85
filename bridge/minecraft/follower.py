"""Follows the server's log: sleeps until it changes, then yields the lines that may matter."""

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
_POLL_SECONDS = 1 if sys.platform == "linux" else 0.1
_REMOTE_POLL_SECONDS = 0.4
_SETTLE_SECONDS = 1.5
_TOLERATED_FAILURES = 10

Words = Callable[[], Sequence[str] | None]


async def follow(path: Path, folder: ServerFolder, words: Words) -> "Follower":
    """Start following the log from its current end. Raises ConfigError.

    `words` returns the words of which a line must contain one to be yielded, or None for all lines.
    """
    try:
        sample = await asyncio.to_thread(_read_sample, path, folder)
        if folder.is_remote:
            file = await asyncio.to_thread(LogFile, path, folder)
            return Follower(file, _RemoteChanges(path, folder), words, sample)
        return Follower(LogFile(path, folder), _LocalChanges(path), words, sample)
    except OSError as error:
        raise ConfigError(cannot_read(folder.where(path), error)) from None


def _read_sample(path: Path, folder: ServerFolder) -> LogSample:
    """Sample the log, or return an empty sample if there is no log yet."""
    try:
        return LogSample.read(path, folder)
    except (FileNotFoundError, NotADirectoryError):
        return LogSample()


class Follower:
    """Reads the lines that are added to the log, like `tail -F`."""

    def __init__(
        self,
        file: LogFile,
        source: "_LocalChanges | _RemoteChanges",
        words: Words,
        sample: LogSample,
    ) -> None:
        self.file = file
        self._source = source
        self._words = words
        self.sample = sample
        """A sample of the file that is being read, up to the last chunk."""
        self._filter = LineFilter()
        self._waiting: list[asyncio.Event] = []
        if self.file.is_mid_line:
            self._filter.skip_to_next_line()

    async def catch_up(self) -> None:
        """Return once each line that is in the log now has been dealt with, or cannot be read."""
        done = asyncio.Event()
        self._waiting.append(done)
        self._source.wake()
        await done.wait()

    async def lines(self) -> AsyncIterator[Line]:
        """Yield each new line that may matter, for ever. A failed read is logged and retried."""
        is_failing = False
        failures = 0
        while True:
            waiting = len(self._waiting)
            try:
                chunks = self.file.read()
                while (chunk := await self._source.next_chunk(chunks)) is not None:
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
                is_failing = False
                failures = 0
                self._wake_waiters(waiting)
                waiting = 0
                await self._source.wait_for_change()
            except (OSError, LinkError) as error:
                if not is_failing:
                    log.warning("%s", self._explain(error))
                is_failing = True
                failures = failures + 1 if isinstance(error, OSError) else 0
                if failures > _TOLERATED_FAILURES:
                    self._wake_waiters(waiting)
                await asyncio.sleep(_REMOTE_POLL_SECONDS)

    def close(self) -> None:
        self._source.close()
        self.file.close()

    def _explain(self, error: OSError | LinkError) -> str:
        """Return the warning for a failure to read the log."""
        return cannot_read(self.file.where, error) if isinstance(error, OSError) else str(error)

    def _wake_waiters(self, count: int) -> None:
        """Let this many of the earliest `catch_up` calls return."""
        for _ in range(count):
            self._waiting.pop(0).set()


class _LocalChanges:
    """Waits for a local log to change, by file system events with polling as a fallback."""

    def __init__(self, path: Path) -> None:
        self._has_changed = asyncio.Event()
        self._watcher = Watcher(path.parent, self._has_changed.set)
        self._watcher.keep_watching()
        self.wake = self._has_changed.set
        self.close = self._watcher.stop

    async def next_chunk(self, chunks: Iterator[bytes]) -> bytes | None:
        """Read the next chunk on the event loop, or return None at the end."""
        return next(chunks, None)

    async def wait_for_change(self) -> None:
        """Wait for a file system event, or until it is time to poll."""
        if not await wait_for_event(self._has_changed, _POLL_SECONDS):
            self._watcher.keep_watching()


class _RemoteChanges:
    """Waits for a remote log to change, by polling its size and time in a thread."""

    def __init__(self, path: Path, folder: ServerFolder) -> None:
        self._path = path
        self._folder = folder
        self._stamp: Stamp | None = None
        self._next_poll = 0.0
        self._settles_at = math.inf

    def wake(self) -> None:
        """Make `wait_for_change` return after its current poll."""
        self._settles_at = 0

    async def next_chunk(self, chunks: Iterator[bytes]) -> bytes | None:
        """Read the next chunk in a thread, or return None at the end."""
        return await asyncio.to_thread(next, chunks, None)

    async def wait_for_change(self) -> None:
        """Poll until the log's size or time changes.

        It also returns once more soon after a change, since a new log with the same size and the
        same second looks unchanged.
        """
        while time.monotonic() < self._settles_at:
            await asyncio.sleep(self._next_poll - time.monotonic())
            self._next_poll = time.monotonic() + _REMOTE_POLL_SECONDS
            stamp = None
            with contextlib.suppress(FileNotFoundError):
                stamp = await asyncio.to_thread(self._folder.stamp, self._path)
            if stamp != self._stamp:
                self._stamp = stamp
                self._settles_at = time.monotonic() + _SETTLE_SECONDS
                return
        self._settles_at = math.inf

    def close(self) -> None:
        pass
