"""Measures reply time, log lines a second, memory and wake-ups, beside MCDReforged.

The two take turns for five rounds, and each figure is that of the median round. A round sends 500
pings to a one-line plugin, 5 ms apart. Each is timed from just before the log is written until the
tellraw's packet is read. The bridge's time includes a file and RCON, while MCDReforged uses only
pipes.

Memory is read after one AI answer, with no console prompt and no gateway. Each of those would add
several MiB. Wake-ups are the context switches of all threads over 5 s. Both programs get the same
flood of log lines.
"""

import contextlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tests.harness import DBWAPI, write_keys
from tests.mock_provider import MockProvider
from tests.rigs.bench.measuring import (
    Row,
    context_switches,
    noise,
    percentile,
    reply_ms,
    resident_mib,
    running,
    seconds_for,
)

ROUNDS = 5  # Ours and the peer's take turns, and each figure is the median of its rounds.
_PINGS = 500
_FLOOD_LINES = 1_000_000
_IDLE_SECONDS = 5


def measure(peers: str | None) -> Iterator[Row]:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(_one_round())
        if peers:
            script = Path(__file__).with_name("peer_mcdr.py")
            theirs.append(json.loads(subprocess.check_output([sys.executable, script, peers])))
    us = {key: statistics.median(found[key] for found in ours) for key in ours[0]}

    for key, what, spelling, factor, target in (
        ("reply_median_ms", "Log line to reply, median", "{:.2f} ms", 2, "Within twice"),
        ("reply_p99_ms", "Log line to reply, p99", "{:.2f} ms", 2, "Within twice"),
        ("lines_per_s", "Log lines a second", "{:,.0f}", 50, "50 times"),
        ("rss_mib", "Resident memory", "{:.1f} MiB", 1, "No more"),
    ):
        if not theirs:
            yield Row(what, spelling.format(us[key]))
            continue
        peer = statistics.median(found[key] for found in theirs)
        is_met = us[key] >= peer * factor if key == "lines_per_s" else us[key] <= peer * factor
        beside = f"MCDReforged {theirs[0]['mcdr']}: {spelling.format(peer)}"
        yield Row(what, spelling.format(us[key]), beside, target, is_met)

    wakes = us["idle_switches_per_s"]
    beside = f"MCDReforged: {theirs[0]['idle_switches_per_s']}" if theirs else ""
    yield Row("Idle wake-ups a second", f"{wakes:.1f}", beside, "5 or fewer", wakes <= 5)
    status = us["status_ms"]
    yield Row("`!dbwapi status` in chat, median", f"{status:.2f} ms", "", "Under 5 ms", status < 5)
    for key, how in (
        ("shell_ms", "with the bridge running"),
        ("lone_shell_ms", "with no bridge running"),
    ):
        ratio = us[key] / us["python_ms"]
        figure, bare = (
            f"{us[key]:.0f} ms, {ratio:.1f} times",
            f"`python -c pass`: {us['python_ms']:.0f} ms",
        )
        yield Row(f"`dbwapi status` from a terminal, {how}", figure, bare, "8 times", ratio <= 8)


def _one_round() -> dict[str, float]:
    with (
        contextlib.closing(MockProvider()) as provider,
        running(lambda server: write_keys(server.folder, mock=provider.url)) as (server, daemon),
    ):
        steve, pid = server.join("Steve", op=4), daemon.process.pid
        reply_ms(
            server, steve, "!ai **hello**", "hello"
        )  # So that memory holds all that an answer needs.
        pings, statuses = [], []
        for number in range(_PINGS):
            time.sleep(0.005)  # Each line should find the daemon asleep, as real chat does.
            pings.append(reply_ms(server, steve, f"!ping {number}", f"pong-{number}-end"))
        for _ in range(100):
            time.sleep(0.005)
            statuses.append(reply_ms(server, steve, "!dbwapi status", "Key names"))

        time.sleep(1)
        switches = context_switches(pid)
        time.sleep(_IDLE_SECONDS)
        found = {"idle_switches_per_s": (context_switches(pid) - switches) / _IDLE_SECONDS}
        found["rss_mib"] = resident_mib(pid)

        flood = noise(_FLOOD_LINES)
        start = time.perf_counter()
        server.write_log(flood)
        reply_ms(server, steve, "!ping last", "pong-last-end")  # Lines are handled in order.
        found["lines_per_s"] = _FLOOD_LINES / (time.perf_counter() - start)

        status = [DBWAPI, "--server", server.folder, "status"]
        found["shell_ms"] = _command_ms(status)
        found["python_ms"] = _command_ms([sys.executable, "-c", "pass"])
        daemon.stop()
        found["lone_shell_ms"] = _command_ms(status)
    return found | {
        "reply_median_ms": statistics.median(pings),
        "reply_p99_ms": percentile(pings, 0.99),
        "status_ms": statistics.median(statuses),
    }


def _command_ms(command: list[str]) -> float:
    def run() -> None:
        # Not by the exit code: with no model, or no daemon, status gives 1.
        done = subprocess.run(command, check=False, capture_output=True)
        assert not done.stderr, done.stderr

    return statistics.median(seconds_for(run) for _ in range(11)) * 1000
