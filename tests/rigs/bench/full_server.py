"""Measures what a player waits on a full server, where Paper and Folia cut long replies.

400 players join, and a random half of them leave, before the bridge starts. That is the hard case
for Folia, where the bridge must pick the others out of the user cache. Folia runs one RCON command
in each 50 ms tick. Each time covers 20 rounds, and includes the simulated server's own work.
"""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from random import Random

from tests.harness import NO_COOLDOWN, shell, write_keys, write_settings
from tests.mock_provider import MockProvider, completion
from tests.rigs.bench.measuring import Row, reply_ms, running, seconds_for
from tests.rigs.pack_author import Author, add_test_pack
from tests.standin import Item, Server

_ONLINE, _GONE, _ROUNDS = 200, 200, 20
_TICK_SECONDS = 0.05


def measure(_peers: str | None) -> Iterator[Row]:
    for flavor in ("vanilla", "paper", "folia"):
        with contextlib.closing(MockProvider()) as provider:
            yield from _measure_on(flavor, provider)


def _measure_on(flavor: str, provider: MockProvider) -> Iterator[Row]:
    started = []

    def prepare(server: Server) -> None:
        write_keys(server.folder, mock=provider.url)
        write_settings(server.folder, NO_COOLDOWN)
        if flavor != "folia":
            shell(server.folder, "datapack", "install")
            add_test_pack(server.world, {}, ())

    def fill(server: Server) -> None:
        for player in Random(1).sample(server.fill(_ONLINE + _GONE), _GONE):
            player.leave()
        server.tick_seconds = _TICK_SECONDS if flavor == "folia" else 0
        started.append(time.perf_counter())

    with running(prepare, flavor, fill) as (server, _daemon):
        start_seconds, commands = time.perf_counter() - started[0], len(server.rcon_commands)
        what = f"{flavor.title()} with {_ONLINE} players"
        figure = f"{start_seconds:.1f} s, {commands} commands"
        yield Row(f"{what}: from the bridge's start until all are known", figure)

        def join_and_ask(number: int) -> None:
            reply_ms(server, server.join(f"New{number}"), "!ai hi", "You said")

        yield Row("On that server, a player joins and asks at once", _timed(join_and_ask))
        if flavor != "folia":
            yield from _reading_data(server, provider)


def _reading_data(server: Server, provider: MockProvider) -> Iterator[Row]:
    steve, pack = server.join("Steve"), Author(server, None)
    steve.inventory = {slot: Item("bread", 2) for slot in range(36)}
    pack.call("register", 'category:"c"')

    def ask_for_inventory(_number: int) -> None:
        provider.replies(completion(calls=[("get_my_inventory", {})]), "Bread.")
        reply_ms(server, steve, "!ai what do I have?", "Bread.")

    def get(_number: int) -> None:
        pack.call("get", 'category:"c",key:"k"', steve)

    yield Row("On that server, an answer that reads a full inventory", _timed(ask_for_inventory))
    yield Row("On that server, a datapack's `get`", _timed(get))


def _timed(work: Callable[[int], None]) -> str:
    times = [seconds_for(lambda n=number: work(n)) * 1000 for number in range(_ROUNDS)]
    return f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"
