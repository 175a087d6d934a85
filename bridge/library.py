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
    """Open the AI and the store for a program of your own, with no server or running bridge.

    You get Services, which has `request_ai`, the limits and the store, but not `ask`. No plugin is
    loaded, and the plugins' limits do not apply. The API keys go in the folder's `config/`, as for
    a server. A missing folder is created. Only one process at a time can open it.

    Example:
        async with open_bridge("my-folder") as bridge:
            print(await bridge.request_ai("Hello"))
    """
    host = build_host(Paths(Path(folder).absolute()))
    async with host.open_services():
        host.tasks.keep_running(host.error_files.keep_flushing)
        yield Services(host, "library", is_limited=False)
