"""Providers that drip, never end, send a gigabyte, redirect, or echo the key.

There are 30 such behaviours. The gigabyte comes plain, compressed or in headers. Each is met
through chat, the shell, the gateway and a datapack, with a timeout of 1 s. No 12 characters of the
key may appear in any output, reply, request or file.
"""

import contextlib
import time
from collections.abc import Callable

import httpx

from tests.harness import all_text_under, write_keys
from tests.mock_provider import MockProvider
from tests.rigs.faults import hostile
from tests.rigs.faults.rig import UNLIMITED, Rig, question
from tests.rigs.faults.trial import Trial, check
from tests.rigs.faults.vitals import cap_memory, vitals
from tests.standin import Player

_TIMEOUT_SECONDS = 1
_MOST_SECONDS = 15
_MOST_GROWTH_MIB = 64
_MOST_SENT_MIB = 32  # What the bridge reads, and what the two sockets' buffers hold.
_PIECE = 12


def run(trial: Trial) -> str:
    settings = f"requestTimeoutSeconds = {_TIMEOUT_SECONDS}\ndebugLogging = true\n{UNLIMITED}"
    rig = Rig(trial, settings)
    provider = trial.cleanup.enter_context(contextlib.closing(hostile.HostileProvider()))
    elsewhere = trial.cleanup.enter_context(contextlib.closing(MockProvider()))
    key = f"sk-{trial.random.randbytes(20).hex()}"
    entry = {"apiUrl": provider.url, "apiKey": key, "models": [{"name": "m"}]}
    write_keys(rig.folder, main=entry, backup=rig.backup.url)
    rig.add_datapack()
    rig.start()
    cap_memory(rig.pid)
    ways = _ways_in(rig, rig.server.join("Steve", op=4), rig.open_gateway())

    slow = trial.random.sample([*hostile.SLOW.items()], trial.size(full=len(hostile.SLOW), short=2))
    behaviours = dict(slow) | hostile.LARGE | hostile.ECHOING | hostile.redirects(elsewhere.url)
    shown, longest, at_rest = [], 0.0, vitals(rig.pid).memory_mib
    for name, provider.behaviour in behaviours.items():
        for ask in trial.random.sample(ways, trial.size(full=len(ways), short=1)):
            rig.must("model", "enable", "main.m")
            rig.must("model", "resetall")
            before, started = provider.requests, time.monotonic()
            shown.append(ask())
            longest = max(longest, time.monotonic() - started)
            growth = vitals(rig.pid).peak_memory_mib - at_rest
            sent = provider.most_bytes_sent / 2**20
            check(provider.requests > before, f"the provider that {name} was never asked")
            check(longest < _MOST_SECONDS, f"a provider that {name} took {longest:.0f} s")
            check(growth < _MOST_GROWTH_MIB, f"a provider that {name} cost {growth:.0f} MiB")
            check(sent < _MOST_SENT_MIB, f"a provider that {name} got {sent:.0f} MiB through")
            check(not elsewhere.requests, f"a provider that {name} was followed")
            shown += [str(rig.must(*c.split())) for c in ("model info main.m", "ai errors 50")]
    rig.finish()
    check(rig.backup.requests, "no request failed over")

    places = {
        "a reply": "".join(shown),
        "the daemon's output": rig.daemon.output,
        "an RCON command": "".join(rig.server.rcon_commands),
        "a request to another provider": str(rig.backup.requests),
        "a file": all_text_under(rig.folder, rig.paths.key_names.name),
    }
    pieces = [key[at : at + _PIECE] for at in range(len(key) - _PIECE + 1)]
    for place, text in places.items():
        check(not any(piece in text for piece in pieces), f"the key is in {place}")
    return (
        f"{len(behaviours)} behaviours, {provider.requests:,} requests; the longest took "
        f"{longest:.1f} s with a time-out of {_TIMEOUT_SECONDS} s; memory rose by at most "
        f"{growth:.0f} MiB; no redirect followed; no {_PIECE} characters of the key in "
        f"{sum(map(len, places.values())) / 1e6:.1f} MB of output, traffic and files"
    )


def _ways_in(rig: Rig, player: Player, gateway: httpx.Client) -> list[Callable[[], str]]:
    """Each asks one question, and returns what it was shown."""

    def in_chat() -> str:
        player.chat("!ai Hello")
        shown = player.next_message(timeout=60).text
        while shown.startswith(("[AiDb] The bridge disabled", "[AiDb] The API key")):  # Alerts.
            shown = player.next_message(timeout=60).text
        # A page can take several messages, and none may pass for the next answer.
        player.chat("!dbwapi version")
        player.wait_for("AI DataBase wAPI bridge", timeout=60)
        return shown

    return [
        in_chat,
        lambda: str(rig.command("ai", "test")),
        lambda: gateway.post("/chat/completions", json=question("Hello")).text,
        lambda: str(rig.pack.call("ask", 'prompt:"Hello"')),
    ]
