"""The short form of each run of `scripts/faults.py`."""

import subprocess
import sys

import pytest

from tests.harness import ROOT, environment
from tests.rigs.faults.trial import LINUX_ONLY, RUNS

pytestmark = pytest.mark.slow


def run_short(name, **env):
    return subprocess.run(
        [sys.executable, "-m", "tests.rigs.faults", "--short", name],
        cwd=ROOT,
        env=environment(**env),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


@pytest.mark.parametrize("name", RUNS)
def test_nothing_is_lost(name):
    if name in LINUX_ONLY and sys.platform != "linux":
        pytest.skip(f"the run {name} needs Linux")

    done = run_short(name)

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[:2] == [name, "ok"]
    if "skipped, as it" in done.stdout:  # The rest of the run has passed.
        pytest.skip(done.stdout.strip())


@pytest.mark.skipif(sys.platform != "linux", reason="the run cuts needs Linux")
def test_the_cuts_run_does_without_sshd_and_says_so(tmp_path):
    done = run_short("cuts", PATH=str(tmp_path), DBWAPI_PEERS=str(tmp_path))

    assert done.returncode == 0, done.stdout + done.stderr
    assert "OpenSSH: skipped" in done.stdout
    assert "Pterodactyl: 8 cuts" in done.stdout
