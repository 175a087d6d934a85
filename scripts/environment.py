"""Gives the other scripts a virtual environment with the project in it, made on first use.

With `DBWAPI_PINNED=1`, as in CI, it holds exactly the versions in `PINS`.
"""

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
PINS = ROOT / ".ci" / "constraints.txt"
CONTRIBUTOR_EXTRAS = "test,lint"
_FOLDER = ROOT / ".venv"
_PYTHON = _FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(extras: str = "") -> Path:
    """Install the project with its optional dependencies `extras`, and return the Python to use.

    Nothing is installed if `pyproject.toml` and the pins in use are the same as last time.
    """
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This needs Python 3.11 or later. Get it from python.org.")
    is_pinned = bool(os.environ.get("DBWAPI_PINNED"))
    wanted = hashlib.sha256(str(ROOT).encode() + (ROOT / "pyproject.toml").read_bytes())
    if is_pinned:
        wanted.update(PINS.read_bytes())
    stamp = _FOLDER / f"installed-{extras or 'base'}"
    if not stamp.exists() or stamp.read_text() != wanted.hexdigest():
        _install(f"{ROOT}[{extras}]" if extras else str(ROOT), is_pinned)
        stamp.write_text(wanted.hexdigest())
        # Any extras include the base, so a script that a test starts must not run pip again.
        (_FOLDER / "installed-base").write_text(wanted.hexdigest())
    return _PYTHON


def run_module(module: str, *arguments: str, extras: str = "") -> NoReturn:
    """Run `python -m module` in the virtual environment, and exit with its code."""
    python = set_up(extras)
    command = [str(python), "-m", module, *arguments]
    if os.name != "nt":
        os.execv(python, command)  # Replacing this process lets signals reach the module.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The child gets Ctrl-C too, and ends itself.
    sys.exit(subprocess.call(command))


def run_rig(name: str) -> NoReturn:
    """Run one of `tests/rigs/` with this script's arguments."""
    os.environ["PYTHONPATH"] = str(ROOT)
    run_module(f"tests.rigs.{name}", *sys.argv[1:])


def _install(requirement: str, is_pinned: bool) -> None:
    """Create the virtual environment if it is missing, and install into it with pip."""
    print(f"Installing the bridge into {_FOLDER}. This can take a few minutes.", file=sys.stderr)
    variables = dict(os.environ)
    if is_pinned:
        # Unlike options, variables also reach the environments that pip builds packages in. Newer
        # pips read the second one there. They split a value at spaces, and a URI has none.
        variables["PIP_CONSTRAINT"] = variables["PIP_BUILD_CONSTRAINT"] = PINS.as_uri()
    try:
        if not any(_PYTHON.parent.glob("pip*")):
            venv.create(_FOLDER, with_pip=True, symlinks=os.name != "nt")
        command = [_PYTHON, "-m", "pip", "install", "-q", "-e", requirement]
        subprocess.run(command, env=variables, check=True)
        compileall.compile_dir(ROOT / "bridge", quiet=1)  # pip does so only for a wheel.
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"The set-up failed: {error}\nCheck the network, and on Debian or Ubuntu that "
            "python3-venv is installed. Then run this again."
        )
