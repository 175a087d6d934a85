"""The short form of each run of `scripts/faults.py`."""

import subprocess
import sys

import pytest

from tests.harness import ROOT, environment
from tests.rigs.faults.trial import LINUX_ONLY, RUNS


@pytest.mark.parametrize("name", RUNS)
def test_nothing_is_lost(name):
    if name in LINUX_ONLY and sys.platform != "linux":
        pytest.skip(f"the run {name} needs Linux")

    done = subprocess.run(
        [sys.executable, "-m", "tests.rigs.faults", "--short", name],
        cwd=ROOT,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[:2] == [name, "ok"]
