"""Measures how many requests the real failover answers on simulated days of outages and limits.

It is compared with trying the models in order each time, and with the best that hindsight allows,
which is computed as a maximum flow.

There are ten seeded days on a simulated clock, with four providers. Each provider has 20
interruptions of about 20 s and 3 outages of about 30 minutes. Their limits add up to 3,300
requests a day, and the bridge is told the limits of two. The ordinary day has 1,500 requests, and
the tight day has 3,000.

With ranked models the bridge misses its target because of the ranking. Over ten ordinary days it
failed 200 requests, and for 197 of them every model was down or at its limit. Over the tight days
that was so for 642 of 643.
"""

import asyncio
import logging
import math
import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from bridge.ai.messages import Request
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.client import LazyClient
from bridge.ai.service import Ai
from bridge.common.errors import AiError
from bridge.common.paths import Paths
from bridge.common.tasks import Tasks
from bridge.config.files import Config
from bridge.config.keynames import Provider
from bridge.events import EventBus
from bridge.ledger.ledger import Ledger
from bridge.ledger.records import Asker
from bridge.state.database import State
from bridge.state.error_log import ErrorLog
from tests.harness import write_keys
from tests.rigs.bench.measuring import Row

_DAY = 86_400
_MIDNIGHT = 22_000 * _DAY
_SEEDS = range(10)
_DAYS = (
    ("an ordinary day", 1500, True),
    ("a day that nearly uses up every quota", 3000, True),
    ("the ordinary day, with all priorities equal", 1500, False),
)


class _Tier(NamedTuple):
    """The limits of one provider's free tier."""

    daily: int
    minute: int
    is_declared: bool
    """Whether the admin has told the bridge of these limits."""


_TIERS = {
    "a": _Tier(1000, 30, is_declared=True),
    "b": _Tier(250, 10, is_declared=False),
    "c": _Tier(50, 20, is_declared=False),
    "d": _Tier(2000, 15, is_declared=True),
}


class _World:
    """One simulated day: when requests arrive, and when each provider is down or at a limit."""

    def __init__(self, seed: int, requests: int) -> None:
        random = Random(seed)
        # Players come in the evening.
        self.arrivals = sorted(random.triangular(0, _DAY, 0.8 * _DAY) for _ in range(requests))
        self._outages = {
            name: [
                (start := random.uniform(0, _DAY), start + random.expovariate(1 / seconds))
                for seconds in [20] * 20 + [1800] * 3
            ]
            for name in _TIERS
        }
        self._answered: Counter[Hashable] = Counter()
        self.now = 0.0
        self.failed_calls = 0

    def is_up(self, name: str, time: float) -> bool:
        """Return True if a provider has no outage at this time."""
        return not any(start <= time < end for start, end in self._outages[name])

    def call(self, name: str) -> Result:
        """Return what a provider answers now, and count that against its limits."""
        minute = name, self.now // 60
        if not self.is_up(name, self.now):
            result = Result(Outcome.UNREACHABLE if name in "ac" else Outcome.SERVER_ERROR)
        elif self._answered[name] >= _TIERS[name].daily:
            result = Result(Outcome.OUT_OF_QUOTA, resets_daily=True)
        elif self._answered[minute] >= _TIERS[name].minute:
            result = Result(Outcome.RATE_LIMITED, wait_seconds=60 - self.now % 60)
        else:
            self._answered.update([name, minute])
            return Result(Outcome.OK, text="An answer")
        self.failed_calls += 1
        return result


class _Client(LazyClient):
    """Takes the place of the HTTP client, and sends each request to the simulated world."""

    def __init__(self, world: _World) -> None:
        self._world = world

    def connect(self) -> Any:
        return self

    async def complete(self, provider: Provider, *_request: object) -> Result:
        return self._world.call(provider.name)


def measure(_peers: str | None) -> Iterator[Row]:
    """Yield a row for each kind of day."""
    logging.disable(logging.WARNING)
    for label, requests, is_ranked in _DAYS:
        best = sum(_with_hindsight(_World(seed, requests)) for seed in _SEEDS)
        figures = []
        for play in (partial(_with_the_bridge, is_ranked=is_ranked), _in_plain_order):
            worlds = [_World(seed, requests) for seed in _SEEDS]
            share = sum(asyncio.run(play(world)) for world in worlds) / best
            failed = sum(world.failed_calls for world in worlds) / len(worlds)
            figures.append((share, f"{share:.1%}, with {failed:,.0f} failed calls"))
        (share, ours), (_, plain) = figures
        what = f"Answered on {label}, of the best possible"
        yield Row(what, ours, f"Plain ordered fallback: {plain}", "99%", share >= 0.99)


async def _with_the_bridge(world: _World, *, is_ranked: bool) -> int:
    """Return how many of the day's requests the bridge answers."""
    answered = 0

    def clock() -> float:
        return _MIDNIGHT + world.now

    with tempfile.TemporaryDirectory() as folder:
        paths, entries = Paths(Path(folder)), {}
        for priority, (name, tier) in enumerate(_TIERS.items()):
            limits = (
                {"dailyLimit": tier.daily, "minuteLimit": tier.minute} if tier.is_declared else {}
            )
            model = {"name": "m", "priority": priority if is_ranked else 0, **limits}
            entries[name] = {"apiUrl": "http://localhost", "models": [model]}
        write_keys(paths.root, **entries)
        events = EventBus(Tasks())
        config = Config(paths, events)
        config.load()
        with closing(State(paths.state)) as state:
            ledger = Ledger(state, clock)
            ai = Ai(config, state, ledger, ErrorLog(), events, clock, Random(1), _Client(world))
            for world.now in world.arrivals:  # noqa: B020
                with suppress(AiError), ledger.reserve(Asker("day")) as reservation:
                    question = [{"role": "user", "content": "?"}]
                    # A test request never waits, so no real time passes.
                    await ai.ask(Request(question, is_test=True), reservation)
                    answered += 1
    return answered


async def _in_plain_order(world: _World) -> int:
    """Return how many requests are answered by trying the providers in order each time."""
    answered = 0
    for world.now in world.arrivals:  # noqa: B020
        answered += any(world.call(name).outcome is Outcome.OK for name in _TIERS)
    return answered


def _with_hindsight(world: _World) -> int:
    """Return the most requests that could be answered by someone who knew the whole day.

    That is the maximum flow from the requests, through each provider's minutes and day, to the end.
    """
    room: defaultdict[Hashable, dict[Hashable, float]] = defaultdict(dict)
    for request, time in enumerate(world.arrivals):
        for name, tier in _TIERS.items():
            if world.is_up(name, time):
                room[request][name, time // 60] = math.inf
                room[name, time // 60][name] = tier.minute
                room[name]["end"] = tier.daily
    return sum(_push_one(room, request) for request in range(len(world.arrivals)))


def _push_one(room: defaultdict[Hashable, dict[Hashable, float]], start: Hashable) -> bool:
    """Add one unit of flow from `start` along an augmenting path. Return False if there is none."""
    came_from: dict[Hashable, Hashable] = {start: start}
    frontier = deque([start])
    while frontier and "end" not in came_from:
        node = frontier.popleft()
        for following, left in room[node].items():
            if left and following not in came_from:
                came_from[following] = node
                frontier.append(following)
    node = "end"
    while node in came_from and node != start:
        before = came_from[node]
        room[before][node] -= 1
        room[node][before] = room[node].get(before, 0) + 1
        node = before
    return node == start
