"""The features. Each is a folder here with a `setup(host)` that only declares."""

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
]


def build_host(
    paths: Paths,
    overrides: Overrides | None = None,
    *,
    is_daemon: bool = False,
    clock: Callable[[], float] = time.time,
) -> Host:
    host = Host(paths, overrides or Overrides(), is_daemon, clock)
    for name in FEATURES:
        importlib.import_module(f"{__name__}.{name}").setup(host)
    return host
