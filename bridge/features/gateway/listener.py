"""The HTTP server on one open port."""

import asyncio
import logging
import socket

from aiohttp import web

from bridge.features.gateway.clients import Clients, TokenRemoved
from bridge.features.gateway.routes import Routes
from bridge.host import Host

MAX_CONNECTIONS = 512  # Half of a usual limit on open files: the store and RCON need theirs.
IDLE_SECONDS = 30
_LAST_ANSWERS_SECONDS = 0.25

# aiohttp would log a traceback for each malformed request, quoting it, token and all.
_unheard = logging.getLogger(f"{__name__}.aiohttp")
_unheard.disabled = True


class _HttpServer(web.Server):
    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()


class Listener:
    def __init__(self, host: Host, clients: Clients, port: socket.socket) -> None:
        self._host = host
        self._clients = clients
        self._port = port
        self._accepting: asyncio.Server | None = None
        self._is_closed = asyncio.Event()

    async def run(self) -> None:
        """Serve until `close`."""
        if self._is_closed.is_set():
            return
        routes = Routes(self._host, self._clients)
        # No Application: it would answer `Expect` before the token is checked.
        http = _HttpServer(
            routes.respond,
            handler_cancellation=True,  # A client that hangs up frees its place in the queue.
            keepalive_timeout=IDLE_SECONDS,
            auto_decompress=False,
            access_log=None,
            logger=_unheard,
        )
        loop = asyncio.get_running_loop()
        self._accepting = await loop.create_server(http, sock=self._port, start_serving=False)
        unsubscribe = self._host.on(TokenRemoved, routes.forget_token)
        try:
            await self._accepting.start_serving()
            await self._is_closed.wait()
        finally:
            http.pre_shutdown()
            await http.shutdown(_LAST_ANSWERS_SECONDS)
            unsubscribe()

    def close(self) -> None:
        """Give the port up now, so that it can be opened again at once."""
        (self._accepting or self._port).close()
        self._is_closed.set()
