"""Runs `on_a_small_disk.py` where it may mount disks, which needs no privilege on most Linuxes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import ROOT, environment

_UNSHARE = ["unshare", "--mount"], ["unshare", "--mount", "--map-root-user"]


def can_mount(unshare, folder):
    mount = [*unshare, "mount", "-t", "tmpfs", "tmpfs", folder]
    return subprocess.run(mount, capture_output=True, check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.needs_kernel
@pytest.mark.timeout(900)
def test_the_bridge_works_on_a_disk_that_is_really_full(tmp_path):
    ways = [way for way in _UNSHARE if shutil.which("unshare") and can_mount(way, tmp_path)]
    if not ways:
        pytest.skip("needs Linux, and unshare to mount a small disk")
    cases = Path(__file__).with_name("on_a_small_disk.py")

    done = subprocess.run(
        [*ways[0], sys.executable, "-m", "pytest", cases, "--basetemp", tmp_path / "cases"],
        cwd=ROOT,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
