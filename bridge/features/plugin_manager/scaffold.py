"""Writes a new plugin and its test from templates."""

import re
import sys
from pathlib import Path
from string import Template

from bridge.common.errors import BridgeError
from bridge.common.files import cannot_write, write_atomic
from bridge.common.quoting import join_command
from bridge.store.store import check_name

_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_TEMPLATES = Path(__file__).with_name("templates")


def write_plugin(folder: Path, name: str) -> tuple[Path, Path, str]:
    """Write a starter plugin and its test. Return both paths, and the command to run the test."""
    if not _NAME.fullmatch(name) or name in ("dbwapi", "assistant", "tests"):
        raise BridgeError(
            "A plugin cannot have that name. Use up to 32 lower-case English letters, digits and "
            "_, and start with a letter, as in bard. The names dbwapi, assistant and tests are "
            "reserved."
        )
    check_name(name)  # The plugin's store category gets the same name.
    plugin = folder / f"{name}.py"
    test = folder / "tests" / f"test_{name}.py"
    for path in (plugin, folder / name, test):
        if path.exists():
            raise BridgeError("{path} already exists. Choose another name.", path=path)
    for path, template in ((test, "test.txt"), (plugin, "plugin.txt")):
        text = Template((_TEMPLATES / template).read_text("utf-8")).substitute(name=name)
        try:
            write_atomic(path, text.encode())
        except OSError as error:
            raise BridgeError(cannot_write(path, error)) from None
    return plugin, test, join_command([sys.executable, str(test)])
