"""Finds the plugins' files, and runs them."""

import logging
import sys
from functools import partial
from pathlib import Path
from types import ModuleType

from bridge.common.i18n import _
from bridge.plugins.api import Bridge
from bridge.plugins.loader import Source

log = logging.getLogger(__name__)


def find_plugins(folder: Path) -> list[Source]:
    visible = sorted(path for path in folder.glob("*") if not path.name.startswith(("_", ".")))
    for path in visible:
        if path.name.lower().endswith(".py.txt") or (path / "__init__.py").exists():
            log.warning(
                "%s is not loaded. A plugin is one file, with a name that ends in .py.", path
            )
    return [
        Source(path, partial(_set_up, path)) for path in visible if path.suffix.lower() == ".py"
    ]


def _set_up(path: Path, bridge: Bridge) -> object:
    # Compiled afresh: Python's cache would miss an edit made within the same second.
    module = ModuleType(f"aidbwapi_plugins.{path.stem}")
    module.__file__, module.__package__ = str(path), ""
    sys.modules[module.__name__] = module  # Dataclasses look their module up by name.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    if not callable(setup := getattr(module, "setup", None)):
        raise TypeError(_("it has no function setup(bridge). Add one"))
    return setup(bridge)
