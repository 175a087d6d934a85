"""The store's `set` and `get`, beside the least that each could cost."""

import os
import statistics
import tempfile
import timeit
import uuid
from collections.abc import Iterator
from pathlib import Path

from bridge.common.errorlog import ErrorLog
from bridge.store.store import Store
from tests.rigs.bench.measuring import Row, seconds_for

_WRITES, _READS = 1000, 1_000_000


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

        # In turns, so that both meet the disk in the same mood.
        pairs = [
            (seconds_for(lambda n=number: db.set(player, "key7", n)), seconds_for(write_bare))
            for number in range(_WRITES)
        ]
        ours, bare = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
        figure, beside = (
            f"{ours:.3f} ms, {ours / bare:.2f} times",
            f"Write, fsync, rename: {bare:.3f} ms",
        )
        yield Row("Store `set`", figure, beside, "1.3 times", ours / bare <= 1.3)

        names = {"db": db, "player": player, "values": values}
        ours, bare = (
            min(timeit.repeat(code, number=_READS, globals=names)) / _READS * 1e9
            for code in ("db.get(player, 'key7')", "values['key7']")
        )
        figure = f"{ours:.0f} ns, {ours / bare:.1f} times"
        yield Row(
            "Store `get`", figure, f"`dict[key]`: {bare:.0f} ns", "10 times", ours / bare <= 10
        )
