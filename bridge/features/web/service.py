"""Opens the page's port when it is asked for, and closes it when nobody can use it.

aiohttp and Jinja2 are imported only then.
"""

import asyncio
import contextlib
import logging
import os
import socket
from typing import TYPE_CHECKING

from bridge.common.errors import BridgeError
from bridge.common.files import cause
from bridge.features.web.access import Access
from bridge.host import Host

if TYPE_CHECKING:
    from bridge.features.web.site import Site

log = logging.getLogger(__name__)

USUAL_PORT = 8766
ADDRESS_VARIABLE = "DBWAPI_WEB_HOST"
"""Names another address to listen on. A container's own 127.0.0.1 cannot be reached."""

_CHECK_SECONDS = 1


class AdminPage:
    """The page's links and sessions, and its server while any of them is alive."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.access = Access(host.clock)
        self.port: int | None = None
        """The port that is open, if one is."""
        self._server: asyncio.Server | None = None

    async def open(self, port: int | None) -> int:
        """Start serving, unless the page is open already, and return its port."""
        if not self.port:
            site = await asyncio.to_thread(self._load_site)
            listening = _listen(port)
            self._server = await site.start(listening)
            self.port = int(listening.getsockname()[1])
            self.host.tasks.start(self._close_when_unused(site, self._server))
        if port not in (None, self.port):
            raise BridgeError(
                "The admin page is already open on port {port}. To use another port, first run "
                "dbwapi web stop.",
                port=self.port,
            )
        return self.port

    def close(self) -> None:
        """Release the port at once, and end every link and session."""
        self.access.revoke_all()
        if self._server:
            self._server.close()
            log.info("The admin page is closed.")
        self._server = self.port = None

    def _load_site(self) -> "Site":
        """Import the server and compile its templates, which takes too long for the event loop."""
        from bridge.features.web.site import Site

        return Site(self.host.commands, self.access)

    async def _close_when_unused(self, site: "Site", server: asyncio.Server) -> None:
        """Close the port once no link or session is alive, and then the connections to it."""
        try:
            while server.is_serving():
                was_in_use = self.access.is_in_use()
                await asyncio.sleep(_CHECK_SECONDS)  # The last page has this long to load.
                if server.is_serving() and not was_in_use and not self.access.is_in_use():
                    self.close()
        finally:
            await site.hang_up()


def _listen(port: int | None) -> socket.socket:
    """Open this port. With None, open the usual one, or any if another bridge has that."""
    address = os.environ.get(ADDRESS_VARIABLE, "").strip() or "127.0.0.1"
    if port is None:
        with contextlib.suppress(OSError, TypeError):
            return socket.create_server((address, USUAL_PORT))
    try:
        return socket.create_server((address, port or 0))
    except (OSError, TypeError) as error:  # TypeError means an invalid host name.
        raise BridgeError(
            "The admin page cannot listen on {address}: {reason}. Try another port, as in dbwapi "
            "web 8800.",
            address=f"{address}:{port or USUAL_PORT}",
            reason=cause(error) if isinstance(error, OSError) else error,
        ) from None
