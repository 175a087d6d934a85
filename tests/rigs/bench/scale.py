"""Measures how cost grows with size, up to ten times a large server.

Each job runs in a fresh process, at full size and at a tenth of it.
"""

import asyncio
import contextlib
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bridge import open_bridge
from tests.harness import write, write_keys
from tests.mock_provider import MockProvider
from tests.rigs.bench.measuring import Row, noise, reply_ms, resident_mib, running

Cost = tuple[float, float]
"""Seconds for each unit of the job, and resident MiB at its fullest."""


def measure(_peers: str | None) -> Iterator[Row]:
    for job, size, what, unit in (
        (_player_files, 100_000, "{:,} player files", "a first read"),
        (_models, 1000, "{:,} models", "a request"),
        (_log, 1000, "{:,} MB of log", "a megabyte"),
        (_waiting, 1000, "{:,} waiting requests", "a request"),
    ):
        costs = []
        for amount in (size, size // 10):
            # A fresh process each time, so that its memory is this job's alone.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                costs.append(pool.submit(job, amount).result())
        (seconds, memory), (small_seconds, small_memory) = costs
        yield Row(
            what.format(size),
            f"{seconds * 1000:.2f} ms {unit}, {memory:.0f} MiB",
            f"A tenth: {small_seconds * 1000:.2f} ms, {small_memory:.0f} MiB",
            "Under twice a tenth's",
            seconds < 2 * small_seconds and memory < 2 * small_memory,
        )


def _player_files(count: int) -> Cost:
    async def read_all(folder: str) -> Cost:
        async with open_bridge(folder) as bridge:
            category = bridge.register_category("bench")
            for number in range(count):
                write(
                    category.folder / "players" / f"{uuid.UUID(int=number)}.json",
                    f'{{"n": {number}}}',
                )
            start = time.perf_counter()
            for number in range(count):
                assert category.player_db.get(uuid.UUID(int=number), "n") == number
            return (time.perf_counter() - start) / count, resident_mib()

    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(read_all(folder))


def _models(count: int) -> Cost:
    async def ask(folder: str) -> Cost:
        times = []
        async with open_bridge(folder) as bridge:
            for _ in range(500):
                start = time.perf_counter()
                await bridge.request_ai("ping")
                times.append(time.perf_counter() - start)
            return statistics.median(times), resident_mib()

    with _folder_with_models(count) as folder:
        return asyncio.run(ask(folder))


def _waiting(count: int) -> Cost:
    async def ask(folder: str) -> Cost:
        async with open_bridge(folder) as bridge:
            await bridge.request_ai("warm up")
            start = time.perf_counter()
            asking = [asyncio.create_task(bridge.request_ai(f"ping {n}")) for n in range(count)]
            await asking[0]
            memory = resident_mib()
            await asyncio.gather(*asking)
            return (time.perf_counter() - start) / count, memory

    with _folder_with_models(1) as folder:
        return asyncio.run(ask(folder))


def _log(megabytes: int) -> Cost:
    megabyte = noise(20_000)[:1_000_000].rpartition(b"\n")[0] + b"\n"
    with running(lambda _: None) as (server, daemon):
        steve = server.join("Steve")
        start = time.perf_counter()
        for _ in range(megabytes):
            server.write_log(megabyte)
        reply_ms(server, steve, "!ping last", "pong-last-end")
        cost = (time.perf_counter() - start) / megabytes, resident_mib(daemon.process.pid)
        daemon.stop()
        server.log_path.write_bytes(b"")
        return cost


@contextlib.contextmanager
def _folder_with_models(count: int) -> Iterator[str]:
    with contextlib.closing(MockProvider()) as provider, tempfile.TemporaryDirectory() as folder:
        models = [{"name": f"m{number}", "priority": number // 10} for number in range(count)]
        write_keys(Path(folder), mock={"apiUrl": provider.url, "models": models})
        yield folder
