"""The link to a rented server is cut while commands come, values are stored and the log rotates.

It runs once against OpenSSH with a tunnel, and once against the mock of Pterodactyl. With no sshd
the first is skipped, and the run says so.
"""

import contextlib
import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

from tests.harness import write_plugin
from tests.rigs.faults.rig import Rig
from tests.rigs.faults.trial import Trial, check, wait_until
from tests.sftp import OpenSsh, SftpHost, Wings, Wire, why_no_sshd
from tests.standin import Player, Server

_PLUGIN = """
def setup(bridge):
    db = bridge.register_category("marks").global_db

    @bridge.command("mark <number>")
    async def mark(sender, number):
        bridge.log.info("Ran mark %s.", number)
        await db.in_thread(db.set, f"mark {number}", True)
"""
_NOISE = b"[12:00:00] [Server thread/INFO]: Villager %d died, message: 'Villager was slain'\n"


def run(trial: Trial) -> str:
    reports = []
    for name, kind in (("OpenSSH", OpenSsh), ("the mock of Pterodactyl", Wings)):
        if kind is OpenSsh and (reason := why_no_sshd()):
            reports.append(f"{name}: skipped, as it {reason}")
            continue
        folder = trial.folder / kind.__name__
        rig = Rig(trial, folder=folder / "server", home=folder / "home")
        host = trial.cleanup.enter_context(
            contextlib.closing(kind(rig.server.folder, folder / "host"))
        )
        reports.append(f"{name}: {_cut_again_and_again(trial, rig, host)}")
    return "; ".join(reports)


def _cut_again_and_again(trial: Trial, rig: Rig, host: SftpHost) -> str:
    server, random, enough = rig.server, trial.random, threading.Event()
    wires = [Wire(port, seconds_each_way=0.002) for port in (host.port, server.rcon_port)]
    for wire in wires:
        trial.cleanup.callback(wire.close)
    host.rent_out(server.folder, rig.folder, wires[0].port, rconPort=wires[1].port)
    write_plugin(rig.folder, "marks", _PLUGIN)
    rig.start()
    steve, cuts, rotations = server.join("Steve", op=4), trial.size(full=200, short=8), 0

    with ThreadPoolExecutor(2) as threads:
        typing = threads.submit(_keep_typing, server, steve, Random(random.random()), enough)
        storing = threads.submit(_keep_storing, rig, enough)
        try:
            for _ in range(cuts):
                carried = wires[0].packets + 12  # So that each cut is of a link that is at work.
                wait_until(lambda carried=carried: wires[0].packets > carried, "a new connection")
                time.sleep(random.uniform(0, 0.8))
                with wires[0].down(), wires[1].down():
                    time.sleep(random.choice((0, 0, 0.05, 0.3)))
                if random.random() < 0.5:
                    server.rotate_log(random.choice(("rename", "truncate")))
                    rotations += 1
        finally:
            enough.set()
    commands, acknowledged = typing.result(), storing.result()

    def runs() -> Counter[int]:
        return Counter(map(int, re.findall(r"Ran mark (\d+)\.", rig.daemon.output)))

    with contextlib.suppress(AssertionError):  # The checks below say more.
        wait_until(lambda: time.sleep(0.2) or len(runs()) == commands, "the last command")
    rig.must("db", "get", "marks", "global")  # It takes its turn behind their writes.
    rig.must("db", "save")
    rig.finish()
    missed = sorted({*range(commands)} - runs().keys())
    repeated = [number for number, times in runs().items() if times > 1]
    check(not missed and not repeated, f"missed {missed[:9]} and repeated {repeated[:9]}")
    file = server.world / "aidbwapi_core" / "marks" / "global.json"
    wanted = {*acknowledged, *(f"mark {number}" for number in range(commands))}
    lost = wanted - json.loads(file.read_bytes()).keys()
    check(not lost, f"{len(lost)} acknowledged values are not on the server")
    beside = [path.name for path in file.parent.iterdir() if path != file]
    check(not beside, f"files were left beside the store's: {beside}")
    return (
        f"{cuts} cuts and {rotations} rotations, {commands:,} commands each run once, "
        f"{len(wanted):,} values all on the server"
    )


def _keep_typing(server: Server, player: Player, random: Random, enough: threading.Event) -> int:
    commands, noise = 0, count()
    while not enough.wait(random.uniform(0, 0.2)):
        server.write_log(b"".join(_NOISE % next(noise) for _ in range(random.choice((0, 5, 100)))))
        player.chat(f"!dbwapi mark {commands}")
        commands += 1
    return commands


def _keep_storing(rig: Rig, enough: threading.Event) -> list[str]:
    keys = []
    while not enough.wait(0.02):
        rig.must("db", "set", "marks", "global", key := f"key{len(keys)}", "1")
        keys.append(key)
    return keys
