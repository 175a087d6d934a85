"""Writes the daemon's output from a thread, so that output nobody reads cannot freeze chat."""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator

MAX_BUFFERED_LENGTH = 2_000_000
_LAST_WORDS_SECONDS = 5


class OutputBuffer:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._changed = threading.Condition()
        self._texts: deque[str] = deque()
        self._length = 0
        self._has_dropped = False
        self.is_in_use = False

    def add(self, text: str) -> None:
        with self._changed:
            self._texts.append(text)
            self._length += len(text) + 1
            while self._length > MAX_BUFFERED_LENGTH and len(self._texts) > 1:
                self._length -= len(self._texts.popleft()) + 1
                self._has_dropped = True
            self._changed.notify()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self.is_in_use = True
        writer = threading.Thread(target=self._keep_writing, name="output", daemon=True)
        writer.start()
        try:
            yield
        finally:
            with self._changed:
                self.is_in_use = False
                self._changed.notify()
            writer.join(_LAST_WORDS_SECONDS)
            if writer.is_alive():  # It holds the stream's lock, which Python would want at exit.
                sys.stdout = sys.__stdout__ = None  # type: ignore[misc]

    def _keep_writing(self) -> None:
        while texts := self._take():
            self._write("\n".join(texts))

    def _take(self) -> list[str]:
        """Returns nothing only at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._texts or not self.is_in_use)
            note = ["Some output was dropped, since nothing was reading it."] * self._has_dropped
            texts = [*note, *self._texts]
            self._texts.clear()
            self._length, self._has_dropped = 0, False
            return texts
