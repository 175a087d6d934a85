"""Run the tests, setting itself up the first time.

    python scripts/test.py --quick       only the tests that start no daemon
    python scripts/test.py --coverage    also report which lines of bridge/ ran

Any other arguments go to pytest.
"""

import os
import subprocess
import sys

from environment import CONTRIBUTOR_EXTRAS, ROOT, run_module, set_up


def run_with_coverage(pytest_arguments: list[str]) -> int:
    """Run pytest under coverage.py, write the reports, and return the first failing exit code."""
    coverage = [set_up(CONTRIBUTOR_EXTRAS), "-m", "coverage"]
    steps = [
        ["erase"],
        ["run", "-m", "pytest", *pytest_arguments],
        ["combine", "--quiet"],
        ["report"],
        ["html"],
    ]
    exit_codes = [subprocess.call([*coverage, *step]) for step in steps]
    return next((code for code in exit_codes if code), 0)


os.chdir(ROOT)
arguments = ["--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:]]
if "--coverage" in arguments:
    arguments.remove("--coverage")
    sys.exit(run_with_coverage(arguments))
run_module("pytest", *arguments, extras=CONTRIBUTOR_EXTRAS)
