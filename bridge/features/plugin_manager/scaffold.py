"""Writes a new plugin, and its test."""

import re
import sys
from pathlib import Path
from string import Template

from bridge.common.errors import BridgeError
from bridge.common.files import cannot_write, write_atomic
from bridge.store.store import check_name

_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_TEMPLATES = Path(__file__).with_name("templates")


def write_plugin(folder: Path, name: str) -> tuple[Path, Path, str]:
    """Return the two files, and the command that runs the test."""
    if not _NAME.fullmatch(name) or name in ("dbwapi", "assistant", "tests"):
        raise BridgeError("Name the plugin with small English letters, digits and _, such as bard.")
    check_name(name)  # It names its category too.
    plugin, test = folder / f"{name}.py", folder / "tests" / f"test_{name}.py"
    for path in (plugin, folder / name, test):
        if path.exists():
            raise BridgeError("{path} exists already. Choose another name.", path=path)
    for path, template in ((test, "test.txt"), (plugin, "plugin.txt")):
        text = Template((_TEMPLATES / template).read_text("utf-8")).substitute(name=name)
        try:
            write_atomic(path, text.encode())
        except OSError as error:
            raise BridgeError(cannot_write(path, error)) from None
    return plugin, test, " ".join(f'"{p}"' if " " in p else p for p in (sys.executable, str(test)))
