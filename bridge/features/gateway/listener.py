"""Runs the gateway's HTTP server on a socket that is already open."""

import asyncio
import logging
import socket

from aiohttp import web

from bridge.features.gateway.clients import Clients, TokenRemoved
from bridge.features.gateway.routes import Routes
from bridge.host import Host

# This is half of a usual limit on open files. The store and RCON need the rest.
MAX_CONNECTIONS = 512
IDLE_SECONDS = 30
_SHUTDOWN_GRACE_SECONDS = 0.25

# aiohttp would log a traceback for each malformed request, quoting it, token and all.
_silent_log = logging.getLogger(f"{__name__}.aiohttp")
_silent_log.disabled = True


class _HttpServer(web.Server):
    """An aiohttp server that drops new connections beyond MAX_CONNECTIONS."""

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()


class Listener:
    """The HTTP server on one listening socket."""

    def __init__(self, host: Host, clients: Clients, sock: socket.socket) -> None:
        self._host = host
        self._clients = clients
        self._socket = sock
        self._server: asyncio.Server | None = None
        self._is_closed = asyncio.Event()

    async def run(self) -> None:
        """Serve requests until `close` is called."""
        if self._is_closed.is_set():
            return
        routes = Routes(self._host, self._clients)
        # A web.Application is not used, because it would answer `Expect` before the token check.
        http = _HttpServer(
            routes.respond,
            handler_cancellation=True,  # A client that hangs up frees its place in the queue.
            keepalive_timeout=IDLE_SECONDS,
            auto_decompress=False,
            access_log=None,
            logger=_silent_log,
        )
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(http, sock=self._socket, start_serving=False)
        unsubscribe = self._host.on(TokenRemoved, routes.forget_token)
        try:
            await self._server.start_serving()
            await self._is_closed.wait()
        finally:
            http.pre_shutdown()
            await http.shutdown(_SHUTDOWN_GRACE_SECONDS)
            unsubscribe()

    def close(self) -> None:
        """Release the port now, so that it can be opened again at once, and end `run`."""
        (self._server or self._socket).close()
        self._is_closed.set()
