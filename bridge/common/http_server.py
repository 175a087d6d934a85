"""The HTTP server that the gateway and the admin page both run. Importing it loads aiohttp."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from aiohttp import web

_SHUTDOWN_GRACE_SECONDS = 0.25

# aiohttp would log a traceback for each malformed request, quoting it, token and all.
_silent_log = logging.getLogger(f"{__name__}.aiohttp")
_silent_log.disabled = True


class HttpServer(web.Server):
    """An aiohttp server that logs no request, and drops new connections beyond a limit."""

    def __init__(
        self,
        respond: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]],
        *,
        most_connections: int,
        idle_seconds: float,
        cancels_on_hang_up: bool,
    ) -> None:
        super().__init__(
            respond,
            handler_cancellation=cancels_on_hang_up,
            keepalive_timeout=idle_seconds,
            auto_decompress=False,
            access_log=None,
            logger=_silent_log,
        )
        self._most_connections = most_connections

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self.connections) > self._most_connections:
            transport.abort()

    async def close_connections(self) -> None:
        """Give the requests in progress a moment to end, and close every connection."""
        self.pre_shutdown()
        await self.shutdown(_SHUTDOWN_GRACE_SECONDS)
