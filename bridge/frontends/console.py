"""The bridge's own console."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import AsyncIterator

from bridge.commands.call import ROOT, Sender, Way
from bridge.commands.runner import Runner
from bridge.frontends.terminal import show


async def run_console(runner: Runner) -> None:
    """Run each line of standard input. Its end is not the daemon's: a service has none."""
    async for line in _piped_lines():
        if typed := line.strip().removeprefix("/"):
            whole = typed if typed.partition(" ")[0] == ROOT else f"{ROOT} {typed}"
            show(await runner.run(Sender(Way.CONSOLE), whole))


async def _piped_lines() -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        # Unbuffered, since Python aborts if a thread holds the buffer's lock at exit.
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            for line in open(sys.stdin.fileno(), "rb", buffering=0, closefd=False):  # noqa: SIM115
                loop.call_soon_threadsafe(lines.put_nowait, line)

    if sys.stdin:
        threading.Thread(target=read, name="console", daemon=True).start()
    while True:
        yield (await lines.get()).decode(errors="replace")
