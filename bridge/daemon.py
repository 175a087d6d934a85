"""The life of `dbwapi run`: its output, its console and its signals."""

import asyncio
import logging
import signal

from bridge.app import open_app
from bridge.common.paths import Paths
from bridge.frontends.console import run_console
from bridge.frontends.terminal import LogHandler
from bridge.minecraft.properties import Overrides
from bridge.serving import serving

log = logging.getLogger(__name__)


async def run_daemon(paths: Paths, overrides: Overrides) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    logging.basicConfig(handlers=[LogHandler()], format="%(message)s")
    stopping = _stop_on_signals()
    async with open_app(paths, overrides) as app, serving(app, overrides):
        app.core.tasks.start(run_console(app.runner))
        await stopping.wait()
    log.info("Stopped.")


def _stop_on_signals() -> asyncio.Event:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    # Not add_signal_handler, which Windows lacks.
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if number := getattr(signal, name, None):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    return stopping
