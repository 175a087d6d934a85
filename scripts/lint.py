"""Run ruff, mypy and import-linter, setting itself up the first time. Stop at the first failure."""

import subprocess
import sys

from environment import CONTRIBUTOR_EXTRAS, ROOT, set_up

CHECKS = [
    "ruff check .",
    "ruff format --check .",
    "lint-imports",
    "mypy --strict",
    "mypy --strict --platform win32",
]

programs = set_up(CONTRIBUTOR_EXTRAS).parent
for check in CHECKS:
    print(check, flush=True)
    program, *arguments = check.split()
    if exit_code := subprocess.call([programs / program, *arguments], cwd=ROOT):
        sys.exit(exit_code)
