"""Measure MCDReforged (MCDR), the closest peer, and print one JSON object.

    python peer_mcdr.py PYTHON_WITH_MCDR

Linux only (reads /proc); about 15 s, killed at 32 s. MCDR runs in a temporary
folder with a one-command plugin. Its "server" is this file again (--server),
which writes vanilla log lines to stdout and times the tellraw that comes back
on stdin. Update check, telemetry, catalogue and RCON are off: no network use.
Both directions are pipes, so the latency holds no file tailing and no RCON.
"""

import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PINGS = 500
FLOOD_LINES = 20_000
IDLE_SECONDS = 5
DEADLINE_SECONDS = 32

PROBE = """\
from importlib.metadata import distribution
found = distribution("mcdreforged")
print(found.version, found.locate_file("mcdreforged/resources"), sep="\\n")
"""

PLUGIN = """\
from mcdreforged.api.command import Integer, Literal

PLUGIN_METADATA = {"id": "ping", "version": "1.0.0"}

def on_load(server, old):
    pong = lambda source, args: source.reply(f"pong-{args['n']}-end")
    server.register_command(Literal("!!ping").then(Integer("n").runs(pong)))
"""

NOISE = (
    "<Alex> has anyone seen my pickaxe {}",
    "Steve moved too quickly! {}.0,0.0,1.5",
    "Can't keep up! Is the server overloaded? Running {}ms or 40 ticks behind",
    "[Alex: Set the time to {}]",
)


def log(*messages: str) -> None:
    sys.stdout.writelines(f"[12:00:00] [Server thread/INFO]: {m}\n" for m in messages)
    sys.stdout.flush()


def ping(number: int) -> float:
    """Return the seconds from a chat command to its reply."""
    start = time.perf_counter()
    log(f"<Steve> !!ping {number}")
    for command in sys.stdin:
        if f"pong-{number}-end" in command:
            return time.perf_counter() - start
    raise SystemExit("MCDR closed the pipe")


def usage(pid: int) -> tuple[float, int]:
    """Return CPU seconds and context switches, summed over all threads."""
    cpu = time.clock_gettime(~pid << 3 | 2)  # The kernel's clock id for that process.
    switches = sum(
        int(line.split()[1])
        for status in Path(f"/proc/{pid}/task").glob("*/status")
        for line in status.read_text().splitlines()
        if "ctxt_switches" in line
    )
    return cpu, switches


def rss_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1)


def serve(launched: float) -> None:
    """Play the server, measure the parent process, write result.json."""
    mcdr = os.getppid()
    log("Starting minecraft server version 1.21.5", 'Done (1.0s)! For help, type "help"')
    ping(0)
    launch = time.monotonic() - launched

    delays = []
    for number in range(1, PINGS + 1):
        time.sleep(0.005)  # Each command should find MCDR asleep, as real chat does.
        delays.append(ping(number) * 1000)

    time.sleep(1)
    cpu_before, switches_before = usage(mcdr)
    time.sleep(IDLE_SECONDS)
    cpu_after, switches_after = usage(mcdr)
    idle_rss = rss_mib(mcdr)

    lines = [NOISE[n % len(NOISE)].format(n) for n in range(FLOOD_LINES)]
    start = time.perf_counter()
    log(*lines)
    ping(PINGS + 1)  # Lines are handled in order, so this reply marks the end.
    flood = time.perf_counter() - start

    result = {
        "launch_s": round(launch, 2),
        "reply_median_ms": round(statistics.median(delays), 2),
        "reply_p99_ms": round(sorted(delays)[math.ceil(PINGS * 0.99) - 1], 2),
        "lines_per_s": round(FLOOD_LINES / flood),
        "idle_cpu_percent": round((cpu_after - cpu_before) / IDLE_SECONDS * 100, 2),
        "idle_switches_per_s": round((switches_after - switches_before) / IDLE_SECONDS),
        "rss_mib": idle_rss,
        "rss_after_flood_mib": rss_mib(mcdr),
    }
    Path("result.json").write_text(json.dumps(result))


def measure(python: str, root: Path) -> dict[str, object]:
    found = subprocess.run([python, "-c", PROBE], capture_output=True, text=True)
    if found.returncode:
        raise SystemExit(f"{python} has no mcdreforged installed")
    version, resources = found.stdout.splitlines()

    (root / "plugins").mkdir()
    (root / "plugins/ping.py").write_text(PLUGIN)
    (root / "permission.yml").write_bytes(Path(resources, "default_permission.yml").read_bytes())
    # Start from the full default file: MCDR rewrites a partial one, slowing its launch.
    config = Path(resources, "default_config.yml").read_text("utf-8")
    script = str(Path(__file__).resolve())
    for key, value in {
        "working_directory": ".",
        "start_command": [sys.executable, "-S", script, "--server", str(time.monotonic())],
        "check_update": False,
        "telemetry": False,
        "catalogue_meta_url": "disabled:",  # No switch exists; this URL cannot be opened.
        "advanced_console": False,
        "disable_console_thread": True,
        "handler_detection": False,  # Start-up work that would understate the flood rate.
    }.items():
        line = re.search(rf"(?m)^{key}:.*$", config)
        if line is None:
            raise SystemExit(f"MCDR {version} has no option {key}; not starting it")
        config = f"{config[: line.start()]}{key}: {json.dumps(value)}{config[line.end() :]}"
    (root / "config.yml").write_text(config, "utf-8")

    console = root / "console.txt"
    with console.open("w") as out:
        mcdr = subprocess.Popen(
            [python, "-m", "mcdreforged", "start"],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            start_new_session=True,
        )
        try:
            mcdr.wait(DEADLINE_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(mcdr.pid, signal.SIGKILL)
            mcdr.wait()
    if not (root / "result.json").exists():
        raise SystemExit(f"no result; MCDR's last output:\n{console.read_text()[-2000:]}")
    return {
        "mcdr": version,
        **json.loads((root / "result.json").read_text()),
        # A full queue makes MCDR discard non-chat lines, which inflates lines_per_s.
        "flood_dropped_lines": "Ignore incoming info" in console.read_text(),
    }


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--server", launched]:
            serve(float(launched))
        case [python] if Path(python).is_file():
            with tempfile.TemporaryDirectory() as folder:
                # absolute, not resolve: following the symlink would leave the venv.
                print(json.dumps(measure(str(Path(python).absolute()), Path(folder))))
        case _:
            raise SystemExit(__doc__)
