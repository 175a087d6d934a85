"""AI and the store for a program of your own."""

import contextlib
from collections.abc import AsyncIterator
from os import PathLike
from pathlib import Path

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.plugins.services import Services


@contextlib.asynccontextmanager
async def open_bridge(folder: str | PathLike[str]) -> AsyncIterator[Services]:
    """Needs no server and no daemon, and loads no plugin.

    The folder is laid out as a server's is, and made if need be. One process can have it open.
    """
    host = build_host(Paths(Path(folder).absolute()))
    async with host.open_services():
        host.tasks.keep_running(host.error_files.keep_flushing)
        yield Services(host, "library", is_limited=False)
