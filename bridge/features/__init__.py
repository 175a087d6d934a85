"""The bridge's features, one package each.

A feature's `setup(host)` only declares its commands, settings and listeners. It starts nothing.
"""

import importlib
import time
from collections.abc import Callable

from bridge.common.paths import Paths
from bridge.host import Host
from bridge.minecraft.properties import Overrides

FEATURES = [
    "admin",
    "alerts",
    "chat",
    "assistant",
    "oversight",
    "indexing",
    "diagnose",
    "plugin_manager",
    "script",
    "datapack",
    "gateway",
    "web",
]


def build_host(
    paths: Paths,
    overrides: Overrides | None = None,
    *,
    is_daemon: bool = False,
    clock: Callable[[], float] = time.time,
) -> Host:
    """Create a host for a server folder, and set up every feature on it."""
    host = Host(paths, overrides or Overrides(), is_daemon, clock)
    for name in FEATURES:
        importlib.import_module(f"{__name__}.{name}").setup(host)
    return host
