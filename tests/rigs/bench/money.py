"""Compares what a budget is charged with the real bill, when calls hang, break off or run long.

The model costs $3 and $15 for a million tokens. The mock bills the prompt and each token that it
sends. A provider that ignores the output cap writes 14,000 tokens.

Each day runs in simulated time: 40 players ask at once, and then one asks each minute. The other
rows use a real daemon. The kills come 3 s after 40 players have asked. The players who leave do so
0.3 s into a 0.5 s answer, with `online-mode=false`.

One case has no bound and is not measured: a crowd whose answers are all cut off halfway.
"""

import asyncio
import contextlib
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import pytest

from bridge.ai.billing.prices import budget_of
from tests.harness import NO_COOLDOWN, Daemon, eventually, shell_data, write_keys, write_settings
from tests.mock_provider import MockProvider, Received, completion, streamed
from tests.rigs.ai_service import Rig
from tests.rigs.bench.measuring import Row, running
from tests.rigs.paid_provider import PaidModel, paid_key
from tests.rigs.simulation import SimulatedNetwork, skip_idle_time
from tests.standin import Server

_BUDGET, _SMALL_BUDGET = 5, 0.25
_MOST_DOUBT = 0.15
_DAY_SECONDS = 86_400
_SECONDS_BETWEEN_QUESTIONS = 60
_QUESTION = "How do I tame a wolf? " * 45  # With it, a request is as large as the assistant's.
_CROWD, _NAMES = 40, 1000


async def _hang(_request: Received) -> None:
    await asyncio.Event().wait()


_OUTAGES: dict[str, Callable[[Received], Any]] = {
    "calls hang": _hang,
    "streams break after a word": lambda _request: streamed("Well", finish=None),
    "only health checks are answered": lambda request: (
        completion("Hello") if request.body["max_tokens"] <= 32 else _hang(request)
    ),
}
_OVERRUNS: dict[str, tuple[Callable[[], PaidModel], dict[str, int]]] = {
    "`n` is 8": (lambda: PaidModel(5000, 1, streams=False), {"n": 8}),
    "a stream ignores the cap": (
        lambda: PaidModel(14_000, 20, keeps_to_cap=False, tokens_per_event=5),
        {},
    ),
    "a plain reply ignores the cap": (
        lambda: PaidModel(14_000, 1, streams=False, keeps_to_cap=False),
        {},
    ),
}


def measure(_peers: str | None) -> Iterator[Row]:
    logging.disable(logging.WARNING)
    for label, behaviour in _OUTAGES.items():
        yield _doubt_row(f"A day in which {label}", asyncio.run(_day_of_outage(behaviour)), 0)
    yield _kills_in_an_outage()
    yield _names_that_leave()
    for label, (make_model, params) in _OVERRUNS.items():
        yield _overrun(label, make_model(), params)


async def _day_of_outage(behaviour: Callable[[Received], Any]) -> float:
    """Return what a day costs in simulated time. It starts with a crowd, and players ask on."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as monkeypatch:
        skip_idle_time(monkeypatch)
        network, loop, random = SimulatedNetwork(), asyncio.get_running_loop(), Random(1)
        provider, rig = network.add_provider(), Rig(Path(folder), network)
        provider.behaviour = behaviour
        rig.follow_loop_time()
        await rig.start("", paid=paid_key(provider.url, _BUDGET))
        asking: list[asyncio.Task[Any]] = []
        ends_at = loop.time() + _DAY_SECONDS
        while loop.time() < ends_at:
            number = len(asking)
            asking.append(asyncio.create_task(rig.ask(f"{_QUESTION}{number}", by=f"p{number}")))
            if number >= _CROWD:
                await asyncio.sleep(random.expovariate(1 / _SECONDS_BETWEEN_QUESTIONS))
        await asyncio.gather(*asking, return_exceptions=True)
        await rig.close()
        return rig.ledger.used(budget_of(rig.config.providers["paid"]))


def _kills_in_an_outage() -> Row:
    """Kill the daemon three times, each time while a crowd waits for a provider that hangs."""
    with _paid_server(_BUDGET) as (server, daemon, provider), contextlib.ExitStack() as daemons:
        provider.hold()
        players = [server.join(f"Player{number}") for number in range(_CROWD)]
        for turn in range(3):
            for player in players:
                player.chat(f"!ai question {turn} of {player.name}")
            time.sleep(3)
            daemon.kill()
            daemon = Daemon(server.folder)
            daemons.callback(daemon.kill)
            daemon.wait_for("Connected")
        return _doubt_row("Three kills while calls hang", _charged(server), 0)


def _names_that_leave() -> Row:
    """Let names join, ask and leave in groups, on a server with `online-mode=false`."""
    model = PaidModel(60, 0.5, tokens_per_event=10)
    with _paid_server(_BUDGET, online_mode=False) as (server, _daemon, provider):
        provider.behaviour = model.in_real_time
        for first in range(0, _NAMES, 10):
            players = [server.join(f"Name{number}") for number in range(first, first + 10)]
            for player in players:
                player.chat(f"!ai I am {player.name}")
            time.sleep(0.3)
            for player in players:
                player.leave()
        _wait_until_idle(server)
        what = f"{_NAMES:,} names ask and leave, and {len(provider.requests):,} calls are made"
        return _doubt_row(what, _charged(server), model.usd)


def _overrun(label: str, model: PaidModel, params: dict[str, int]) -> Row:
    with _paid_server(_SMALL_BUDGET, params=params) as (server, _daemon, provider):
        provider.behaviour = model.in_real_time
        players = [server.join(f"Player{number}") for number in range(_CROWD)]
        for player in players:
            player.chat(f"!ai I am {player.name}")
        eventually(lambda: provider.requests)
        _wait_until_idle(server)
        figure = f"${model.usd:.3f}, and ${_charged(server):.3f} is charged"
    what = f"{_CROWD} players ask under ${_SMALL_BUDGET}, and {label}: billed"
    return Row(what, figure, "", "Never over", 0 < model.usd <= _SMALL_BUDGET)


@contextlib.contextmanager
def _paid_server(
    budget: float, *, online_mode: bool = True, **entry: object
) -> Iterator[tuple[Server, Daemon, MockProvider]]:
    """Yield a running bridge whose one provider has this budget."""
    with contextlib.closing(MockProvider()) as provider:

        def prepare(server: Server) -> None:
            write_keys(server.folder, paid=paid_key(provider.url, budget, **entry))
            write_settings(server.folder, NO_COOLDOWN)

        properties = {"online-mode": str(online_mode).lower()}
        with running(prepare, properties=properties) as (server, daemon):
            yield server, daemon, provider


def _wait_until_idle(server: Server) -> None:
    eventually(lambda: not any(shell_data(server.folder, "ai", "status").values()), timeout=300)


def _charged(server: Server) -> float:
    return shell_data(server.folder, "ai", "usage")["thisMonth"]["paid"]["usd"]


def _doubt_row(what: str, charged: float, billed: float) -> Row:
    share = max(0, charged - billed) / _BUDGET
    figure = f"{share:.1%}: ${charged:.2f} for a bill of ${billed:.2f}"
    what = f"{what}: charged beyond the real bill, of ${_BUDGET}"
    return Row(what, figure, "", f"{_MOST_DOUBT:.0%}", charged > 0 and share <= _MOST_DOUBT)
