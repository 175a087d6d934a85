"""What the parts of the benchmark share."""

import contextlib
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tests.harness import Daemon, write_plugin
from tests.standin import Player, Server

NOISE = (
    "<Alex> has anyone seen my pickaxe {}",
    "Steve moved too quickly! {}.0,0.0,1.5",
    "Can't keep up! Is the server overloaded? Running {}ms or 40 ticks behind",
    "[Alex: Set the time to {}]",
)
_PING_PLUGIN = """
def setup(bridge):
    @bridge.trigger("!ping")
    async def ping(chat):
        await chat.reply(f"pong-{chat.text}-end")
"""


class Row(NamedTuple):
    what: str
    bridge: str
    beside: str = ""
    target: str = ""
    is_met: bool | None = None


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(len(values) * share) - 1]


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def resident_mib(pid: int | str = "self") -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    )


def context_switches(pid: int) -> int:
    """Summed over all threads. Each is a wake-up."""
    statuses = (status.read_text() for status in Path(f"/proc/{pid}/task").glob("*/status"))
    lines = (line for status in statuses for line in status.splitlines())
    return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)


def noise(lines: int) -> bytes:
    messages = (NOISE[number % len(NOISE)].format(number) for number in range(lines))
    return "".join(f"[12:00:00] [Server thread/INFO]: {text}\n" for text in messages).encode()


def reply_ms(server: Server, player: Player, line: str, reply: str) -> float:
    """From just before the line is written to the log until the tellraw's packet has been read.

    The stand-in's time for wording the line and for checking the component is not the bridge's.
    """
    arrivals: list[float] = []
    server.rcon_fault = lambda command: (
        arrivals.append(time.perf_counter()) if reply in command else None
    )
    data = f"[12:00:00] [Server thread/INFO]: <{player.name}> {line}\n".encode()
    start = time.perf_counter()
    server.write_log(data)
    player.wait_for(reply, timeout=120)
    return (arrivals[0] - start) * 1000


@contextlib.contextmanager
def running(
    prepare: Callable[[Server], object],
    flavor: str = "vanilla",
    once_started: Callable[[Server], object] = lambda _server: None,
    properties: dict[str, str] | None = None,
) -> Iterator[tuple[Server, Daemon]]:
    """The installed `dbwapi run` and a stand-in server, with a plugin that answers `!ping`."""
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"broadcast-rcon-to-ops": "false"}
        server = Server(Path(folder), flavor, properties=quiet | (properties or {}))
        write_plugin(server.folder, "ping", _PING_PLUGIN)
        prepare(server)
        with server:
            once_started(server)
            daemon = Daemon(server.folder)
            try:
                daemon.wait_for("Connected", timeout=120)
                yield server, daemon
            finally:
                daemon.stop()
