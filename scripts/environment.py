"""Gives the other scripts a virtual environment with the project in it, made on first use."""

import compileall
import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
_FOLDER = ROOT / ".venv"
_PYTHON = _FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run_module(module: str, *arguments: str, extras: str = "") -> NoReturn:
    """Run `python -m module` there, with the project's optional dependencies `extras`."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This needs Python 3.11 or later. Get it from python.org.")
    _install(f"{ROOT}[{extras}]" if extras else str(ROOT))
    command = [str(_PYTHON), "-m", module, *arguments]
    if os.name != "nt":
        os.execv(_PYTHON, command)  # So that signals reach it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The child gets Ctrl-C too, and ends itself.
    sys.exit(subprocess.call(command))


def run_rig(name: str) -> NoReturn:
    """Run one of `tests/rigs/` with this script's arguments."""
    os.environ["PYTHONPATH"] = str(ROOT)
    run_module(f"tests.rigs.{name}", *sys.argv[1:])


def _install(requirement: str) -> None:
    wanted = hashlib.sha256(requirement.encode() + (ROOT / "pyproject.toml").read_bytes())
    stamp = _FOLDER / f"installed-{wanted.hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Setting up {_FOLDER}. This happens once.", file=sys.stderr)
    try:
        if not any(_PYTHON.parent.glob("pip*")):
            venv.create(_FOLDER, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([_PYTHON, "-m", "pip", "install", "-q", "-e", requirement], check=True)
        compileall.compile_dir(ROOT / "bridge", quiet=1)  # pip does so only for a wheel.
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"The set-up failed: {error}\nCheck the network, and on Debian or Ubuntu that "
            "python3-venv is installed. Then run this again."
        )
    stamp.touch()
