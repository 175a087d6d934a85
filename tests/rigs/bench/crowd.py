"""Measures chat under strain: a crowd with a flooder, a slow disk, datapack requests and lag.

The flooder asks 200 times a second, and the first provider fails half of its requests. The slow
disk is a sleep before each of the bridge's writes. An answer waits up to 60 ms for its counts and
history to be saved, and is then sent anyway. On the lagging server a tick takes 50 ms, and an
answer takes 2 s.
"""

import contextlib
import statistics
import threading
import time
from collections.abc import Iterator
from random import Random

from tests.harness import NO_COOLDOWN, eventually, shell, write_keys, write_plugin, write_settings
from tests.mock_provider import MockProvider, Received, completion, failure
from tests.rigs.bench.measuring import Row, percentile, reply_ms, running, seconds_for
from tests.rigs.pack_author import Author, add_test_pack
from tests.standin import Player, Server

_PLAYERS, _FLOOD, _FLOOD_A_SECOND = 100, 1000, 200
_SLOW_SECONDS, _LAG_PLAYERS = 0.5, 40
_SLOW_DISK = f"""
import os, time
from bridge.state.audit import Audit
from bridge.state import file as state

def slowed(write):
    return lambda *arguments: (time.sleep({_SLOW_SECONDS}), write(*arguments))[1]

def setup(bridge):
    os.fsync = slowed(os.fsync)
    state._write_batch = slowed(state._write_batch)
    Audit._append = slowed(Audit._append)
"""
_FILLER = """
def setup(bridge):
    db = bridge.register_category("blocks").global_db

    @bridge.trigger("!fill")
    async def fill(chat):
        for number in range(1600):
            db.set(f"block {number}", number)
        await chat.reply("Filled")
"""


def measure(_peers: str | None) -> Iterator[Row]:
    for part in (_crowd, _slow_disk, _busy_plugin, _datapack, _lag):
        with contextlib.closing(MockProvider()) as provider:
            yield from part(provider)


def _crowd(provider: MockProvider) -> Iterator[Row]:
    random = Random(1)

    def answer_slowly(request: Received) -> object:
        time.sleep(0.02)
        return completion(f"You said: {request.last_text}")

    provider.behaviour = answer_slowly
    with contextlib.closing(MockProvider()) as failing:
        failing.behaviour = lambda r: failure(503) if random.random() < 0.5 else answer_slowly(r)

        def prepare(server: Server) -> None:
            write_keys(server.folder, failing=failing.url, good=provider.url)
            write_settings(server.folder, f"serverErrorSeconds = 0.1\n{NO_COOLDOWN}")

        with running(prepare) as (server, _):
            op = server.join("Op", op=4)
            flooder, *others = (server.join(f"Player{number}") for number in range(_PLAYERS))
            reply_ms(server, op, "!dbwapi status", "Key names")
            threading.Thread(target=_flood, args=[flooder], daemon=True).start()
            time.sleep(0.25)  # The flooder is first in the queue.
            for player in others:
                player.chat(f"!ai I am {player.name}")
            statuses = []
            deadline = time.monotonic() + 120
            while time.monotonic() < deadline and (
                len(flooder.messages) < _FLOOD or not all(player.messages for player in others)
            ):
                statuses.append(reply_ms(server, op, "!dbwapi status", "Key names"))
                time.sleep(0.01)
            time.sleep(1)  # For anything said twice to arrive.

    own = [[f"[AiDb] You said: I am {player.name}"] for player in others]
    served = sum([m.text for m in p.messages] == text for p, text in zip(others, own, strict=True))
    figure = f"{served} of {len(others)} got their own answer, once"
    figure += f"; the flooder got {len(flooder.messages):,} replies"
    is_met = served == len(others) and len(flooder.messages) == _FLOOD
    yield Row(f"{_PLAYERS} players ask at once, one {_FLOOD:,} times", figure, "", "All", is_met)
    figure = f"median {statistics.median(statuses):.1f} ms, worst {max(statuses):.1f} ms"
    yield Row("`!dbwapi status` meanwhile", figure, "", "A tick, 50 ms", max(statuses) <= 50)


def _flood(player: Player) -> None:
    for number in range(_FLOOD):
        player.chat(f"!ai flood {number}")
        time.sleep(1 / _FLOOD_A_SECOND)


def _slow_disk(provider: MockProvider) -> Iterator[Row]:
    def prepare(server: Server) -> None:
        write_keys(server.folder, mock=provider.url)
        write_settings(server.folder, f"flushIntervalMinutes = 0.01\n{NO_COOLDOWN}")
        write_plugin(server.folder, "slow_disk", _SLOW_DISK)

    with running(prepare) as (server, daemon):
        assert "failed" not in shell(server.folder, "plugin", "list").stdout, "the disk is not slow"
        players = [server.join(f"Player{number}", op=4) for number in range(10)]
        times = []
        for turn in range(5):
            for player in players:
                times.append(reply_ms(server, player, f"!ai turn {turn}", f"turn {turn}"))
                times.append(reply_ms(server, player, "!dbwapi model resetall", "Cleared"))
        daemon.kill()
    figure = f"median {statistics.median(times):.1f} ms, worst {max(times):.0f} ms"
    what = f"Answers and commands when each write takes {_SLOW_SECONDS * 1000:.0f} ms"
    yield Row(what, figure, "", "Not held up", max(times) < _SLOW_SECONDS * 1000 / 2)


def _busy_plugin(provider: MockProvider) -> Iterator[Row]:
    def prepare(server: Server) -> None:
        write_keys(server.folder, mock=provider.url)
        write_settings(server.folder, f"{NO_COOLDOWN}playerDailyLimit = -1")
        write_plugin(server.folder, "filler", _FILLER)

    with running(prepare) as (server, _):
        builder, asker = server.join("Builder"), server.join("Asker")
        reply_ms(server, asker, "!ai warm up", "warm up")
        builder.chat("!fill")
        times: list[float] = []
        while not builder.messages:
            times.append(reply_ms(server, asker, f"!ai turn {len(times)}", f"turn {len(times)}"))
            time.sleep(0.02)
    figure = f"median {statistics.median(times):.1f} ms, worst {max(times):.0f} ms"
    what = "Another player's answers while a plugin calls `set` 1,600 times"
    yield Row(what, figure, "", "Not held up", max(times) < 250)


def _datapack(provider: MockProvider) -> Iterator[Row]:
    arrivals, delays, random = [], [], Random(1)
    provider.behaviour = lambda _: arrivals.append(time.perf_counter()) or completion("Hello")

    def prepare(server: Server) -> None:
        write_keys(server.folder, mock=provider.url)
        write_settings(server.folder, "[datapacks]\nminuteLimit = -1")
        shell(server.folder, "datapack", "install")

    with running(prepare) as (server, _):
        steve = server.join("Steve")
        for number in range(100):
            time.sleep(random.uniform(0, 0.1))
            server.run(f'data modify storage aidbwapi:io request set value {{prompt:"{number}"}}')
            start = time.perf_counter()
            server.run("execute as Steve run function aidbwapi:ask")
            eventually(lambda sent=number: len(arrivals) > sent)
            delays.append((arrivals[-1] - start) * 1000)
            steve.wait_for("Hello")
    figure = f"median {percentile(delays, 0.5):.0f} ms, worst {max(delays):.0f} ms"
    yield Row("A datapack's request reaches the provider", figure, "", "250 ms", max(delays) <= 250)


def _lag(provider: MockProvider) -> Iterator[Row]:
    provider.behaviour = lambda request: time.sleep(2) or completion(f"Re: {request.last_text}")

    def prepare(server: Server) -> None:
        write_keys(server.folder, mock=provider.url)
        shell(server.folder, "datapack", "install")
        add_test_pack(server.world, {}, ())

    with running(prepare) as (server, _):
        pack, players = Author(server, None), [server.join(f"P{n}") for n in range(_LAG_PLAYERS)]
        pack.call("register", 'category:"c"')
        server.tick_seconds, start, gets = 0.05, time.perf_counter(), []
        for player in players:
            player.chat(f"!ai I am {player.name}")
        while not all(player.messages for player in players):
            time.sleep(1)
            gets.append(seconds_for(lambda: pack.call("get", 'category:"c",key:"k"')))
        last = max(player.messages[0].received_at for player in players) - start
    what = f"One RCON command a tick, and {_LAG_PLAYERS} players ask"
    yield Row(f"{what}: the last answer", f"{last:.1f} s")
    figure = f"median {statistics.median(gets):.2f} s, worst {max(gets):.2f} s"
    yield Row("A datapack's `get` meanwhile", figure, "", "1 s", max(gets) <= 1)
