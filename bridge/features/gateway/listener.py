"""Runs the gateway's HTTP server on a socket that is already open."""

import asyncio
import socket

from bridge.common.http_server import HttpServer
from bridge.features.gateway.clients import Clients, TokenRemoved
from bridge.features.gateway.routes import Routes
from bridge.host import Host

# This is half of a usual limit on open files. The store and RCON need the rest.
MAX_CONNECTIONS = 512
"""Limit: The number of open connections. Connections beyond the limit are closed."""
IDLE_SECONDS = 30
"""Limit: How long a connection may take to send the headers of a request. The connection is
closed."""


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
        http = HttpServer(
            routes.respond,
            most_connections=MAX_CONNECTIONS,
            idle_seconds=IDLE_SECONDS,
            cancels_on_hang_up=True,  # A client that hangs up frees its place in the queue.
        )
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(http, sock=self._socket, start_serving=False)
        unsubscribe = self._host.on(TokenRemoved, routes.forget_token)
        try:
            await self._server.start_serving()
            await self._is_closed.wait()
        finally:
            await http.close_connections()
            unsubscribe()

    def close(self) -> None:
        """Release the port now, so that it can be opened again at once, and end `run`."""
        (self._server or self._socket).close()
        self._is_closed.set()
