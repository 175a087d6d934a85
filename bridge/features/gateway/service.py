"""Starts, moves and stops the gateway's HTTP server as the settings change.

aiohttp is imported only when the gateway is turned on.
"""

import ipaddress
import logging
import socket
from typing import TYPE_CHECKING

from bridge.common.i18n import _
from bridge.common.tasks import Tasks
from bridge.events import DaemonStarted, DaemonStopping, HostOpened
from bridge.features.gateway.clients import Clients
from bridge.features.gateway.settings import GATEWAY, GatewaySettings
from bridge.host import Host

if TYPE_CHECKING:
    from bridge.features.gateway.listener import Listener

log = logging.getLogger(__name__)

_CLOSING_SECONDS = 2


class Gateway:
    """The gateway's tokens, and its listener while it is turned on."""

    clients: Clients
    """The tokens. They are loaded when the host opens."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.problem: str | None = None
        """Why the port could not be opened, if it could not."""
        self._is_daemon_running = False
        self._bound_address: tuple[str, int] | None = None
        self._listener: Listener | None = None
        self._listener_tasks = Tasks()

    @property
    def settings(self) -> GatewaySettings:
        return GATEWAY.of(self.host.config.settings)

    @property
    def url(self) -> str:
        """The base URL that clients use."""
        host, port = self.settings.host, self.settings.port
        return f"http://[{host}]:{port}/v1" if ":" in host else f"http://{host}:{port}/v1"

    @property
    def _wanted_address(self) -> tuple[str, int] | None:
        """The host and port in the settings, or None if the gateway is turned off."""
        return (self.settings.host, self.settings.port) if self.settings.enabled else None

    def why_not_listening(self) -> str | None:
        """Return a message if the gateway is off or could not open its port, or else None."""
        if self.settings.enabled:
            return self.problem
        return _(
            "The gateway is off. To turn it on, run this in a terminal: dbwapi config set "
            "gateway.enabled true"
        )

    def load(self, _event: HostOpened) -> None:
        """Load the tokens, and register the store categories that they were granted."""
        self.clients = Clients(self.host.state, self.host.events)
        for client in self.clients.by_name.values():
            self.host.store.restore(client.categories)

    def start(self, event: DaemonStarted) -> None:
        """Start listening, if the gateway is turned on."""
        self._is_daemon_running = True
        self.apply_settings(event)

    async def stop(self, _event: DaemonStopping) -> None:
        """Stop listening, and give the open connections a moment to close."""
        self._is_daemon_running = False
        self._stop_listening()
        await self._listener_tasks.finish(_CLOSING_SECONDS)

    def apply_settings(self, _event: object) -> None:
        """Open, move or close the port to match the settings, or retry one that failed to open.

        It is synchronous so that the port is open before the daemon is ready, and before a
        `reload` answers.
        """
        if not self._is_daemon_running:
            return
        if self.problem or self._wanted_address != self._bound_address:
            self._stop_listening()
            if self.settings.enabled:
                self._start_listening(self.settings)

    def _stop_listening(self) -> None:
        """Close the port if it is open, and clear any problem with it."""
        if self._listener:
            self._listener.close()
            log.info("The gateway has stopped listening.")
        self._listener = self._bound_address = self.problem = None

    def _start_listening(self, settings: GatewaySettings) -> None:
        """Open the port and serve on it. If it cannot be opened, record and log why."""
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            sock = socket.create_server((settings.host, settings.port), family=family)
        except (OSError, TypeError) as error:  # TypeError means an invalid host name.
            self.problem = _(
                "The gateway cannot listen on {url}: {error}. Stop the program that uses this "
                "port, or change host or port under [gateway] in the settings. Then run dbwapi "
                "reload.",
                url=self.url,
                error=error,
            )
            log.warning("%s", self.problem)
            return

        from bridge.features.gateway.listener import Listener

        self._listener = Listener(self.host, self.clients, sock)
        self._bound_address = self._wanted_address
        self._listener_tasks.start(self._listener.run())
        log.info("The gateway is listening on %s", self.url)
        if not ipaddress.ip_address(sock.getsockname()[0]).is_loopback:
            log.warning(
                "Other machines can reach the gateway, which uses plain HTTP with no encryption. "
                "Use it only on a private network, or put a TLS proxy in front of it."
            )
