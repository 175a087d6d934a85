"""Measures how many requests a second one hub answers, for players on other servers.

Eight tokens, whose own limits are off, send 3,000 different streamed requests of 2 KB. They are
sent once with no player, and once for 1,000 players under the default daily limits. The mock
answers at once, and shares the machine with the hub and the client.

With a real model the ceiling is lower: `maxConcurrentRequests` divided by the seconds that an
answer takes.
"""

import asyncio
import contextlib
import itertools
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import aiohttp

from bridge.ai.providers import hub
from tests.harness import shell_data, write_keys, write_settings
from tests.mock_provider import MockProvider, streamed
from tests.ports import free_port
from tests.rigs.bench.measuring import Row, percentile, running
from tests.standin import Server

_SERVERS = 8
_PLAYERS = 1000
_AT_ONCE = 32
_REQUESTS = 3000
_SYSTEM = "You help players on a Minecraft server. " * 50


def measure(_peers: str | None) -> Iterator[Row]:
    """Yield a row for streamed requests with no player, and one for those that name a player."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/v1/chat/completions"

    def prepare(server: Server) -> None:
        write_keys(server.folder, mock=provider.url)
        gateway = f"[gateway]\nenabled = true\nport = {port}\nminuteLimit = -1\ndailyLimit = -1\n"
        write_settings(server.folder, gateway)

    with contextlib.closing(MockProvider()) as provider, running(prepare) as (server, daemon):
        provider.behaviour = lambda _request: streamed("Use ", "a ", "bone.")
        tokens = [
            shell_data(server.folder, "gateway", "add", f"server{number}")["token"]
            for number in range(_SERVERS)
        ]
        for who, names_players in (("no player", False), (f"{_PLAYERS:,} players", True)):
            cpu_before, start = _cpu_seconds(daemon.process.pid), time.perf_counter()
            waits = asyncio.run(_load(url, tokens, names_players=names_players))
            rate = len(waits) / (time.perf_counter() - start)
            cpu_ms = (_cpu_seconds(daemon.process.pid) - cpu_before) * 1000 / len(waits)
            yield Row(
                f"One hub, {_SERVERS} servers, {who}, {_AT_ONCE} requests at once",
                f"{rate:.0f} requests a second, p95 {percentile(waits, 0.95) * 1000:.0f} ms, "
                f"{cpu_ms:.1f} ms of CPU each",
            )
        assert len(provider.requests) == 2 * _REQUESTS, "some requests shared an answer"


async def _load(url: str, tokens: list[str], *, names_players: bool) -> list[float]:
    """Send all the requests, each with its own question, and return the seconds that each took."""
    numbers = iter(range(_REQUESTS))
    servers = itertools.cycle(tokens)
    waits = []

    async def keep_asking(session: aiohttp.ClientSession) -> None:
        for number in numbers:
            headers = {"Authorization": f"Bearer {next(servers)}"}
            if names_players:
                headers |= _identity(number)
            messages = [
                {"role": "system", "content": _SYSTEM},
                {"role": "user", "content": f"How do I tame wolf {number}?"},
            ]
            body = {"messages": messages, "stream": True}
            start = time.perf_counter()
            async with session.post(url, json=body, headers=headers) as reply:
                text = await reply.text()
            assert "[DONE]" in text, text
            waits.append(time.perf_counter() - start)

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(keep_asking(session) for _ in range(_AT_ONCE)))
    return waits


def _identity(number: int) -> dict[str, str]:
    player = number % _PLAYERS
    return {
        hub.PLAYER_UUID: str(uuid.UUID(int=player)),
        hub.PLAYER_NAME: f"Player{player}",
        hub.QUESTION: str(number),
    }


def _cpu_seconds(pid: int) -> float:
    """Return the user and system time of all of a process's threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
