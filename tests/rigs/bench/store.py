"""Times the store's `set` beside a bare safe write of the same file, and its `get`.

The player's file has 20 keys. The two kinds of write take turns 1,000 times, and there are 100,000
cached reads. The burst is queued with `in_thread`, so its keys share writes.
"""

import asyncio
import os
import statistics
import tempfile
import time
import timeit
import uuid
from collections.abc import Iterator
from pathlib import Path

from bridge.state.error_log import ErrorLog
from bridge.store.category import Category
from bridge.store.store import Store
from tests.rigs.bench.measuring import Row, seconds_for

_WRITES, _READS, _BURST = 1000, 100_000, 10_000


def measure(_peers: str | None) -> Iterator[Row]:
    player = str(uuid.uuid4())
    values = {f"key{number}": number for number in range(20)}
    with tempfile.TemporaryDirectory() as folder:
        category = Store(Path(folder), ErrorLog()).register("bench")
        db = category.player_db
        for key, value in values.items():
            db.set(player, key, value)
        path = category.folder / "players" / f"{player}.json"
        data, draft, target = path.read_bytes(), path.with_name("draft"), path.with_name("bare")

        def write_bare() -> None:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
            os.fsync(handle := os.open(target.parent, os.O_RDONLY))
            os.close(handle)

        # In turns, so that both meet the disk in the same mood.
        pairs = [
            (seconds_for(lambda n=number: db.set(player, "key7", n)), seconds_for(write_bare))
            for number in range(_WRITES)
        ]
        ours, bare = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
        figure, beside = (
            f"{ours:.3f} ms, {ours / bare:.2f} times",
            f"Write, fsync, rename, fsync: {bare:.3f} ms",
        )
        yield Row("Store `set`", figure, beside)

        seconds = min(timeit.repeat(lambda: db.get(player, "key7"), number=_READS)) / _READS
        yield Row("Store `get`", f"{seconds * 1e6:.1f} µs")
        yield asyncio.run(_burst(category))


async def _burst(category: Category) -> Row:
    queued, one_by_one = category.global_db, category.db(uuid.uuid4())
    started = time.perf_counter()
    await asyncio.gather(*(queued.in_thread(queued.set, f"key{n}", n) for n in range(_BURST)))
    seconds = time.perf_counter() - started
    slow = seconds_for(lambda: [one_by_one.set(f"key{n}", n) for n in range(_BURST)])
    what = f"A burst of {_BURST:,} new keys for one file"
    return Row(what, f"{seconds:.2f} s", f"Each waited for before the next: {slow:.1f} s")
