"""Measures the commands that read the history, on a small server and on a very large one.

In the large history, 1,000 of 10,000 players ask on each of 90 days.
Run it with `python -m tests.rigs.bench.history`.
"""

import asyncio
import gc
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import build_host
from bridge.ledger.records import Asker
from tests.harness import write_keys
from tests.mock_provider import MockProvider
from tests.rigs.usage_history import fill_history, player, record_question
from tests.standin import Server

_SIZES = [{"players": 40, "days": 7}, {"players": 10_000, "days": 90, "active": 1000}]
_REPEATS = {"ai overview 7": 100, "ai overview 90": 100, "model list": 100, "ai usage 90": 3}


async def _timed(work):
    """Return the milliseconds that work takes, and the most for which it holds the loop."""
    task = asyncio.ensure_future(work)
    started = last = time.perf_counter()
    longest = 0
    while not task.done():
        await asyncio.wait([task], timeout=0.001)
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
    task.result()
    return 1000 * (last - started), 1000 * longest


async def _measure(folder):
    host = build_host(Paths(folder), is_daemon=True)
    async with running(host):
        gc.freeze()  # As `dbwapi run` does, which keeps the collector's pauses short.
        took, held = await _timed(host.ledger.history.running_totals())
        print(f"  Summing at the start: {took:.0f} ms, the loop held for at most {held:.0f} ms")
        for words, repeats in _REPEATS.items():
            line, sender = f"dbwapi {words}", Sender(Channel.PAGE)
            runs = [await _timed(host.commands.run(sender, line)) for _ in range(repeats)]
            took, held = map(statistics.median, zip(*runs, strict=True))
            print(f"  {words}: {took:.1f} ms, the loop held for at most {held:.1f} ms")
        askers = [Asker("!ai", player(n).uuid, player(n).name) for n in range(40)] * 100
        started = time.thread_time()
        for asker in askers:
            record_question(host.ledger, asker, usd=0.001)
        print(
            f"  Recording a question: {1e6 * (time.thread_time() - started) / len(askers):.0f} µs"
        )


def main():
    for size in _SIZES:
        print(size)
        with (
            tempfile.TemporaryDirectory() as name,
            Server(Path(name)) as server,
            closing(MockProvider()) as provider,
        ):
            write_keys(server.folder, main=provider.url)
            fill_history(server.folder, **size)
            asyncio.run(_measure(server.folder))


if __name__ == "__main__":
    main()
