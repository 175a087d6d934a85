"""Each dependency has a wheel on each system, so that installing takes no compiler."""

import os
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.harness import ROOT

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("DBWAPI_TESTS_MUST_RUN"),
        reason="downloads from the network: set DBWAPI_TESTS_MUST_RUN=1, as CI does",
    ),
    pytest.mark.slow,
    pytest.mark.timeout(900),
]

PLAIN_PYTHON = {"mcrcon"}  # It has no wheel, but there is nothing in it to compile.
SYSTEMS = {
    ("linux", "x86_64"): ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
    ("win32", "AMD64"): ["win_amd64"],
    ("darwin", "arm64"): ["macosx_14_0_arm64"],
}


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize(("system", "machine"), SYSTEMS)
def test_each_dependency_has_a_wheel(tmp_path, system, machine, python):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    # pip would read the markers for this machine.
    target = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    needed = [
        line.partition(";")[0]
        for line in listed
        if (one := Requirement(line)).name not in PLAIN_PYTHON
        and (not one.marker or one.marker.evaluate(target))
    ]
    options = ["--only-binary=:all:", f"--python-version={python}", f"--dest={tmp_path}"]
    options += [f"--platform={tag}" for tag in SYSTEMS[system, machine]]

    done = subprocess.run(
        [sys.executable, "-m", "pip", "download", "--quiet", *options, *needed],
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stderr
