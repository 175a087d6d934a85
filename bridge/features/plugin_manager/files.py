"""Finds the plugins' files, folders and packages, and runs them."""

import importlib
import importlib.util
import logging
import shutil
import sys
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from bridge.common.i18n import _
from bridge.plugins.api import Bridge
from bridge.plugins.loader import Source

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

log = logging.getLogger(__name__)

_ENTRY_POINTS = "aidbwapi.plugins"
_PACKAGE = "aidbwapi_plugins"


def find_plugins(folder: Path) -> list[Source]:
    visible = sorted(path for path in folder.glob("*") if not path.name.startswith(("_", ".")))
    for path in visible:
        if path.name.lower().endswith(".py.txt"):
            log.warning("%s is not loaded. A plugin's file has a name that ends in .py.", path)
        elif not (path / "__init__.py").exists() and any(path.glob("*/__init__.py")):
            log.warning("%s is not loaded. Move the plugin's folder out of it.", path)
        elif not (path / "__init__.py").exists() and any(path.glob("main.py")):
            log.warning("%s is not loaded. Rename its main.py to __init__.py.", path)
    return [
        as_source(path)
        for path in visible
        if path.suffix.lower() == ".py" or (path / "__init__.py").exists()
    ]


def as_source(path: Path) -> Source:
    name = path.name if path.is_dir() else path.stem
    return Source(name, path, partial(_set_up, path, f"{_PACKAGE}.{name}"))


def installed_plugins() -> list[Source]:
    from importlib.metadata import entry_points

    importlib.invalidate_caches()  # One may have been installed since the last look.
    found = sorted(entry_points(group=_ENTRY_POINTS), key=lambda entry: entry.name)
    return [Source(entry.name, _home(entry), partial(_set_up_installed, entry)) for entry in found]


def _home(entry: "EntryPoint") -> Path:
    """Found without importing it, which only the guard may do."""
    spec = importlib.util.find_spec(entry.module.partition(".")[0])
    places = [*(spec.submodule_search_locations or [spec.origin or ""])] if spec else []
    return Path(next(filter(None, places), entry.name))


def _set_up_installed(entry: "EntryPoint", bridge: Bridge) -> object:
    found = entry.load()
    return found(bridge) if callable(found) else _call_setup(found, bridge)


def _set_up(path: Path, name: str, bridge: Bridge) -> object:
    # Compiled afresh: Python's cache would miss an edit made within the same second.
    module, file = ModuleType(name), path
    module.__package__ = ""
    if path.is_dir():
        module.__package__, module.__path__, file = name, [str(path)], path / "__init__.py"
        sys.modules.setdefault(_PACKAGE, ModuleType(_PACKAGE))  # `from . import` looks it up.
        for inner in [inner for inner in sys.modules if inner.startswith(f"{name}.")]:
            del sys.modules[inner]
        for cache in [*path.rglob("__pycache__")]:
            shutil.rmtree(cache, ignore_errors=True)
        importlib.invalidate_caches()
    module.__file__ = str(file)
    sys.modules[name] = module  # Dataclasses look their module up by name.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return _call_setup(module, bridge)


def _call_setup(module: object, bridge: Bridge) -> object:
    if not callable(setup := getattr(module, "setup", None)):
        raise TypeError(_("it has no function setup(bridge). Add one"))
    return setup(bridge)
