"""Measures a rented server 100 ms away: how soon a command is answered, and the idle traffic.

OpenSSH and the simulated server are behind a proxy that delays each byte. `!dbwapi status` is
typed 30 times, at random moments from 5 s after the bridge connects, and is timed from the log's
write to the tellraw's arrival. A command that is typed sooner, or right after the server restarts,
takes longer. `db set` waits until the server has the change.

The hour is scaled up from 30 idle seconds with a player online. TCP's headers are estimated at 104
bytes for each packet and its acknowledgement.
"""

import contextlib
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from bridge.features.datapack.install import install
from tests.harness import Daemon, shell_data
from tests.rigs.bench.measuring import Row, reply_ms, seconds_for
from tests.sftp import OpenSsh, Wire
from tests.standin import Server

_SECONDS_EACH_WAY, _IDLE_SECONDS, _COMMANDS = 0.1, 30, 30
_SETTLING_SECONDS = 5  # Just after it connects, the bridge is busy with the datapack and the jars.
_HEADERS_BYTES = 2 * 52  # Of a TCP packet, and of the one that acknowledges it.


def measure(_peers: str | None) -> Iterator[Row]:
    for how, has_tunnel in (("RCON in a tunnel", True), ("RCON in the clear", False)):
        with contextlib.ExitStack() as cleanup:
            yield from _measure(cleanup, how, has_tunnel)


def _measure(cleanup: contextlib.ExitStack, how: str, has_tunnel: bool) -> Iterator[Row]:
    folder, random = Path(cleanup.enter_context(tempfile.TemporaryDirectory())), Random(1)
    server = Server(folder / "server", properties={"broadcast-rcon-to-ops": "false"})
    install(server.world)
    op = cleanup.enter_context(server).join("Op", op=4)
    host = OpenSsh(folder, folder / "host", has_tunnel=has_tunnel)
    wires = [Wire(port, _SECONDS_EACH_WAY) for port in (host.port, server.rcon_port)]
    for part in (host, *wires):
        cleanup.callback(part.close)
    rcon_port = None if has_tunnel else wires[1].port
    daemon = Daemon(
        host.rent_out(server.folder, folder / "home", wires[0].port, rconPort=rcon_port)
    )
    cleanup.callback(daemon.stop)
    daemon.wait_for("Connected", timeout=60)

    time.sleep(_SETTLING_SECONDS)
    times = []
    for _ in range(_COMMANDS):
        time.sleep(random.uniform(0.5, 1.5))
        times.append(reply_ms(server, op, "!dbwapi status", "Key names") / 1000)
    figure = f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s"
    yield Row(
        f"Over SFTP, 100 ms each way, {how}: a command", figure, "", "1.5 s", max(times) <= 1.5
    )

    words = "db", "set", "assistant", "global", "key"
    times = [seconds_for(partial(shell_data, folder / "home", *words, str(n))) for n in range(5)]
    yield Row("Over that link, `dbwapi db set` from a terminal", f"worst {max(times):.2f} s")

    time.sleep(_SETTLING_SECONDS)
    for wire in wires:
        wire.bytes = wire.packets = 0
    time.sleep(_IDLE_SECONDS)
    scale = 3600 / _IDLE_SECONDS / 1e6
    data = sum(wire.bytes for wire in wires) * scale
    whole = data + sum(wire.packets for wire in wires) * _HEADERS_BYTES * scale
    figure = f"{data:.1f} MB, or {whole:.1f} with TCP's headers"
    yield Row(
        "Over that link, an idle hour, with the datapack", figure, "", "Under 5 MB", whole < 5
    )
