"""Opens the AI and the store for a program of your own, with no daemon."""

import contextlib
from collections.abc import AsyncIterator
from os import PathLike
from pathlib import Path

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.plugins.services import Services


@contextlib.asynccontextmanager
async def open_bridge(folder: str | PathLike[str]) -> AsyncIterator[Services]:
    """Open the AI and the store in a folder. This needs no server or daemon, and loads no plugin.

    The folder is laid out as a server's is, and is created if it is missing. Only one process at a
    time can have it open.
    """
    host = build_host(Paths(Path(folder).absolute()))
    async with host.open_services():
        host.tasks.keep_running(host.error_files.keep_flushing)
        yield Services(host, "library", is_limited=False)
