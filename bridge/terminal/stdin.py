"""Feeds standard input to the console, in the way that suits what it is connected to."""

import asyncio
import contextlib
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path

from bridge.terminal.console import Console

log = logging.getLogger(__name__)

MAX_TYPED_BYTES = 128 * 1024
"""Limit: A line that is piped into the bridge console. A longer line is skipped, with a
warning."""


@contextlib.asynccontextmanager
async def reading_input(
    console: Console, history: Path, stop: Callable[[], object], *, plain: bool
) -> AsyncIterator[None]:
    """Feed standard input to the console inside the `with` block, with a prompt on a terminal.

    The end of the input does not stop the daemon, since a service has no input.
    """
    if not plain and _is_interactive():
        # This import takes megabytes of memory, which a service can do without.
        from bridge.terminal.prompt import prompting

        async with prompting(console, history, stop):
            yield
    else:
        _start_reading_lines(console)
        yield


def _is_interactive() -> bool:
    """Return True if the bridge runs in the foreground of a real terminal."""
    if not (sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        return False
    try:
        is_foreground = sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        # A web panel's terminal has no size: it shows a log, and sends whole lines.
        has_screen = os.get_terminal_size().columns > 0 and os.environ.get("TERM") != "dumb"
    except OSError:
        return False
    return is_foreground and has_screen


def _start_reading_lines(console: Console) -> None:
    """Start a thread that passes each line of standard input to the console."""
    loop = asyncio.get_running_loop()

    async def submit(line: bytes) -> None:
        console.handle_line(line.decode("utf-8-sig", "replace"))

    def read() -> None:
        # Read unbuffered, since Python aborts if a thread holds the buffer's lock at exit.
        with (
            contextlib.suppress(OSError, ValueError, RuntimeError, CancelledError),
            open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin,
        ):
            for line in _whole_lines(stdin):
                asyncio.run_coroutine_threadsafe(submit(line), loop).result()

    if sys.platform != "win32":
        # A background job that reads its terminal would be suspended. Now the read just fails.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(target=read, name="console", daemon=True).start()


def _whole_lines(stream: io.RawIOBase) -> Iterator[bytes]:
    """Yield each line of the stream, and skip with a warning any line that is too long."""
    is_skipping = False
    while piece := stream.readline(MAX_TYPED_BYTES):
        is_cut = len(piece) == MAX_TYPED_BYTES and not piece.endswith(b"\n")
        if is_cut and not is_skipping:
            log.warning("That line is too long, and was skipped. Send a shorter one.")
        elif not is_skipping:
            yield piece
        is_skipping = is_cut
