"""What a process is using, as Linux tells it."""

import os
import resource
from pathlib import Path
from typing import NamedTuple

MEMORY_CAP_MIB = 384


class Vitals(NamedTuple):
    memory_mib: float
    peak_memory_mib: float
    threads: int
    open_files: int
    cpu_seconds: float


def vitals(pid: int) -> Vitals:
    process = Path("/proc", str(pid))
    lines = (line.partition(":") for line in (process / "status").read_text().splitlines())
    status = {name: rest.split() for name, _, rest in lines}
    user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return Vitals(
        memory_mib=int(status["VmRSS"][0]) / 1024,
        peak_memory_mib=int(status["VmHWM"][0]) / 1024,
        threads=int(status["Threads"][0]),
        open_files=len(list((process / "fd").iterdir())),
        cpu_seconds=(int(user) + int(system)) / os.sysconf("SC_CLK_TCK"),
    )


def cap_memory(pid: int) -> None:
    """Past the cap an allocation fails. It counts the whole of each thread's stack too."""
    resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_CAP_MIB * 2**20,) * 2)
