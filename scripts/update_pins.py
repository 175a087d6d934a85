"""Rewrite `.ci/constraints.txt`, the exact versions that CI installs.

    python scripts/update_pins.py                           follow a change to pyproject.toml
    python scripts/update_pins.py --upgrade                 move every pin to the newest release
    python scripts/update_pins.py --upgrade-package NAME    move one pin

The arguments go to `uv pip compile`.
"""

import subprocess
import sys
import tomllib

from environment import PINS, ROOT, set_up

# uv reads the project's dependencies, but not what pip needs in order to build.
ALSO_PINNED = [
    *tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["build-system"]["requires"],
    "editables",  # hatchling asks for it in an editable install.
    "setuptools",  # It builds mcrcon, which has no wheel.
    # Without this line, uv would hold every system to the old release that Intel Macs need.
    "cryptography>=49; sys_platform != 'darwin' or platform_machine != 'x86_64'",
]

command = [set_up("pins"), "-m", "uv", "pip", "compile", "pyproject.toml", "-", "--quiet"]
command += ["--all-extras", "--universal", "--python-version=3.11", "--no-annotate"]
command += ["--custom-compile-command=python scripts/update_pins.py", f"--output-file={PINS}"]
done = subprocess.run([*command, *sys.argv[1:]], cwd=ROOT, input="\n".join(ALSO_PINNED), text=True)
sys.exit(done.returncode)
