"""Finds plugins in files, folders and installed packages, and runs their code."""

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
    """Return the plugins in a folder, and warn about those that are misnamed or misplaced."""
    visible = sorted(path for path in folder.glob("*") if not path.name.startswith(("_", ".")))
    for path in visible:
        if path.name.lower().endswith(".py.txt"):
            log.warning(
                "%s was not loaded. Rename the file so that it ends in .py, without .txt.", path
            )
        elif not (path / "__init__.py").exists() and any(path.glob("*/__init__.py")):
            log.warning(
                "%s was not loaded, because the plugin is one folder too deep. Move the inner "
                "folder up into aidbwapi_plugins.",
                path,
            )
        elif not (path / "__init__.py").exists() and any(path.glob("main.py")):
            log.warning("%s was not loaded. Rename its main.py to __init__.py.", path)
    return [
        as_source(path)
        for path in visible
        if path.suffix.lower() == ".py" or (path / "__init__.py").exists()
    ]


def as_source(path: Path) -> Source:
    """Return the source from which the loader can load a plugin's file or folder."""
    name = path.name if path.is_dir() else path.stem
    return Source(name, path, partial(_set_up_from_path, path, f"{_PACKAGE}.{name}"))


def installed_plugins() -> list[Source]:
    """Return the plugins that installed packages declare as entry points."""
    from importlib.metadata import entry_points

    importlib.invalidate_caches()  # A plugin may have been installed since the last call.
    found = sorted(entry_points(group=_ENTRY_POINTS), key=lambda entry: entry.name)
    return [
        Source(entry.name, _package_path(entry), partial(_set_up_installed, entry))
        for entry in found
    ]


def _package_path(entry: "EntryPoint") -> Path:
    """Return the folder or file of an entry point's top-level package.

    The package is not imported, because a plugin's code may only run under its guard.
    """
    spec = importlib.util.find_spec(entry.module.partition(".")[0])
    if spec:
        for location in spec.submodule_search_locations or [spec.origin or ""]:
            if location:
                return Path(location)
    return Path(entry.name)


def _set_up_installed(entry: "EntryPoint", bridge: Bridge) -> object:
    """Import an entry point, and call it. If it is a module, call its `setup`."""
    found = entry.load()
    return found(bridge) if callable(found) else _call_setup(found, bridge)


def _set_up_from_path(path: Path, name: str, bridge: Bridge) -> object:
    """Run a plugin's file or folder as a new module, and call its `setup`.

    The source is always compiled again, because Python's bytecode cache would miss an edit made
    within the same second.
    """
    module = ModuleType(name)
    if path.is_dir():
        file = path / "__init__.py"
        module.__package__ = name
        module.__path__ = [str(path)]
        # A relative import looks up the parent package.
        sys.modules.setdefault(_PACKAGE, ModuleType(_PACKAGE))
        _forget_submodules(path, name)
    else:
        file = path
        module.__package__ = ""
    module.__file__ = str(file)
    sys.modules[name] = module  # Dataclasses look their module up by name.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return _call_setup(module, bridge)


def _forget_submodules(folder: Path, package: str) -> None:
    """Drop a package's imported modules and cached bytecode, so that they are read again."""
    submodules = [name for name in sys.modules if name.startswith(f"{package}.")]
    for name in submodules:
        del sys.modules[name]
    for cache in list(folder.rglob("__pycache__")):
        shutil.rmtree(cache, ignore_errors=True)
    importlib.invalidate_caches()


def _call_setup(module: object, bridge: Bridge) -> object:
    """Call a module's `setup(bridge)`. Raises TypeError if it has none."""
    setup = getattr(module, "setup", None)
    if not callable(setup):
        raise TypeError(_("the plugin has no setup function. Add def setup(bridge): to its file"))
    return setup(bridge)
