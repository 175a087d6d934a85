"""Writes the daemon's output from a thread, so that output nobody reads cannot freeze chat."""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator

MAX_BUFFERED_LENGTH = 2_000_000
"""Limit: The bridge's output that waits for a terminal to read it. The oldest is dropped."""
_FINAL_OUTPUT_SECONDS = 5


class OutputBuffer:
    """A bounded queue of text, and the thread that writes it out."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._changed = threading.Condition()
        self._texts: deque[str] = deque()
        self._length = 0
        self._has_dropped = False
        self.is_in_use = False

    def add(self, text: str) -> None:
        """Queue text to be written. If the queue is full, drop the oldest text."""
        with self._changed:
            self._texts.append(text)
            self._length += len(text) + 1
            while self._length > MAX_BUFFERED_LENGTH and len(self._texts) > 1:
                self._length -= len(self._texts.popleft()) + 1
                self._has_dropped = True
            self._changed.notify()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Run the writer thread inside the `with` block, then give it a few seconds to finish."""
        self.is_in_use = True
        writer = threading.Thread(target=self._keep_writing, name="output", daemon=True)
        writer.start()
        try:
            yield
        finally:
            with self._changed:
                self.is_in_use = False
                self._changed.notify()
            writer.join(_FINAL_OUTPUT_SECONDS)
            # A blocked writer holds the stream's lock, which Python would wait for at exit.
            if writer.is_alive():
                sys.stdout = sys.__stdout__ = None  # type: ignore[misc]

    def _keep_writing(self) -> None:
        """Write queued text until the buffer is empty and no longer in use."""
        while texts := self._wait_for_texts():
            self._write("\n".join(texts))

    def _wait_for_texts(self) -> list[str]:
        """Wait for queued text and take all of it. An empty list means that use has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._texts or not self.is_in_use)
            texts = list(self._texts)
            if self._has_dropped:
                texts.insert(0, "Some output was dropped, since nothing was reading it.")
            self._texts.clear()
            self._length = 0
            self._has_dropped = False
            return texts
