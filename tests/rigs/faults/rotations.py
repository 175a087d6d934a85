"""The log is renamed away, or copied and truncated, while commands and noise pour into it."""

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from tests.harness import write_plugin
from tests.rigs.faults.rig import Rig
from tests.rigs.faults.trial import Trial, check, wait_until
from tests.standin import Player, Server

_PLUGIN = """
import time
from bridge import Effect

def setup(bridge):
    @bridge.command("mark <number>", effect=Effect.SHOW)
    def mark(sender, number):
        bridge.log.info("Ran mark %s.", number)
        if number.endswith("0"):
            time.sleep(0.015)  # Else the daemon is so quick that it seldom needs an archive.
"""
# Numbered, since a log is known by its last kilobyte, and here many share one second.
_NOISE = b"[12:00:00] [Server thread/INFO]: Villager %d died, message: 'Villager was slain'\n"
# With no pause, files come and go before the daemon has seen them, some of them empty.
_PAUSES = (0, 0, 0.001, 0.005, 0.02, 0.05)


def run(trial: Trial) -> str:
    rig = Rig(trial)
    write_plugin(rig.folder, "marks", _PLUGIN)
    rig.start()
    steve, enough = rig.server.join("Steve", op=4), threading.Event()

    kinds: Counter[str] = Counter()
    with ThreadPoolExecutor(1) as thread:
        load = thread.submit(
            _keep_logging, rig.server, steve, Random(trial.random.random()), enough
        )
        try:
            for _ in range(trial.size(full=1000, short=100)):
                time.sleep(trial.random.choice(_PAUSES))
                rig.server.rotate_log(kind := trial.random.choice(("rename", "truncate")))
                kinds[kind] += 1
        finally:
            enough.set()
    commands, noise = load.result()

    steve.chat("!dbwapi mark last")
    wait_until(lambda: "Ran mark last." in rig.daemon.output, "the last command", seconds=120)
    rig.finish()
    runs = Counter(map(int, re.findall(r"Ran mark (\d+)\.", rig.daemon.output)))
    missed = [number for number in range(commands) if not runs[number]]
    repeated = [number for number, times in runs.items() if times > 1]
    check(
        not missed and not repeated,
        f"of {commands:,} commands, {len(missed):,} were missed {missed[:5]} and "
        f"{len(repeated):,} ran twice {repeated[:5]}",
    )
    return (
        f"{kinds['rename']:,} by rename and {kinds['truncate']:,} by truncation, among "
        f"{noise:,} other lines; {commands:,} commands, each run once"
    )


def _keep_logging(
    server: Server, player: Player, random: Random, enough: threading.Event
) -> tuple[int, int]:
    """Return how many commands, and how many other lines, were written."""
    commands = noise = 0
    while not enough.wait(random.uniform(0, 0.004)):
        lines = random.choice((0, 1, 20, 100))
        server.write_log(b"".join(_NOISE % (noise + line) for line in range(lines)))
        player.chat(f"!dbwapi mark {commands}")
        commands, noise = commands + 1, noise + lines
    return commands, noise
