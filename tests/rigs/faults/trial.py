"""What each run is given, and how it fails."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeVar

T = TypeVar("T")

RUNS = (
    *("kills", "full-disk", "damage", "rotations", "rcon", "restarts", "floods", "imposters"),
    *("clock", "providers", "limits", "fuzz", "cuts", "soak"),
)
LINUX_ONLY = frozenset(RUNS) - {"rotations", "restarts", "imposters", "clock", "fuzz"}
"""They look into /proc, set limits on another process, or run sshd."""


@dataclass(frozen=True)
class Trial:
    random: Random
    is_short: bool
    folder: Path
    """Empty, and deleted afterwards."""
    cleanup: ExitStack

    def size(self, *, full: T, short: T) -> T:
        return short if self.is_short else full


def check(holds: object, problem: str) -> None:
    """Unlike `assert`, this still checks under `python -O`."""
    if not holds:
        raise AssertionError(problem)


def wait_until(holds: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        check(time.monotonic() < deadline, f"waited {seconds:g} s for {what}")
        time.sleep(0.003)
