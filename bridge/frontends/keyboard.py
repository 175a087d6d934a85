"""Feeds standard input to the console, in the way that suits what it is connected to."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from bridge.frontends.console import Console


@contextlib.asynccontextmanager
async def reading_input(
    console: Console, history: Path, stop: Callable[[], object], *, plain: bool
) -> AsyncIterator[None]:
    """The end of the input is not the daemon's: a service has none."""
    if not plain and _is_someone_there():
        from bridge.frontends.prompt import prompting  # Megabytes that a service does without.

        async with prompting(console, history, stop):
            yield
    else:
        _start_reading_lines(console)
        yield


def _is_someone_there() -> bool:
    if not (sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        return False
    try:
        is_in_front = sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        # A web panel's terminal has no size: it shows a log, and sends whole lines.
        has_screen = os.get_terminal_size().columns > 0 and os.environ.get("TERM") != "dumb"
    except OSError:
        return False
    return is_in_front and has_screen


def _start_reading_lines(console: Console) -> None:
    loop = asyncio.get_running_loop()

    def read() -> None:
        # Unbuffered, since Python aborts if a thread holds the buffer's lock at exit.
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            for line in open(sys.stdin.fileno(), "rb", buffering=0, closefd=False):  # noqa: SIM115
                loop.call_soon_threadsafe(console.take, line.decode("utf-8-sig", "replace"))

    if sys.platform != "win32":
        # Else a background job that reads its terminal is frozen. Now the read just fails.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(target=read, name="console", daemon=True).start()
