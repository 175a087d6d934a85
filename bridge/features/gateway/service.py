"""Opens, moves and closes the gateway as the settings change. Only then is aiohttp imported."""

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
    clients: Clients
    """Once the host is open."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.problem: str | None = None
        self._is_serving = False
        self._in_force: tuple[str, int] | None = None
        self._listener: Listener | None = None
        self._listeners = Tasks()

    @property
    def settings(self) -> GatewaySettings:
        return GATEWAY.of(self.host.config.settings)

    @property
    def url(self) -> str:
        host, port = self.settings.host, self.settings.port
        return f"http://[{host}]:{port}/v1" if ":" in host else f"http://{host}:{port}/v1"

    @property
    def _address(self) -> tuple[str, int] | None:
        return (self.settings.host, self.settings.port) if self.settings.enabled else None

    def why_not_listening(self) -> str | None:
        if self.settings.enabled:
            return self.problem
        return _(
            "The gateway is off. Set enabled = true under [gateway] in {file}, then run dbwapi "
            "reload.",
            file=self.host.paths.settings.name,
        )

    def load(self, _event: HostOpened) -> None:
        self.clients = Clients(self.host.state, self.host.events)
        for client in self.clients.by_name.values():
            self.host.store.restore(client.categories)

    def start(self, event: DaemonStarted) -> None:
        """The port is open before the daemon is ready, and before a `reload` answers."""
        self._is_serving = True
        self.follow_settings(event)

    async def stop(self, _event: DaemonStopping) -> None:
        self._is_serving = False
        self._turn_off()
        await self._listeners.finish(_CLOSING_SECONDS)

    def follow_settings(self, _event: object) -> None:
        if self._is_serving and (self.problem or self._address != self._in_force):
            self._turn_off()
            if self.settings.enabled:
                self._turn_on(self.settings)

    def _turn_off(self) -> None:
        if self._listener:
            self._listener.close()
            log.info("The gateway has stopped listening.")
        self._listener = self._in_force = self.problem = None

    def _turn_on(self, settings: GatewaySettings) -> None:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            port = socket.create_server((settings.host, settings.port), family=family)
        except (OSError, TypeError) as error:  # The second, for what cannot be a host's name.
            self.problem = _(
                "The gateway cannot listen on {url}: {error}. Free that port, or set another host "
                "or port under [gateway], then run dbwapi reload.",
                url=self.url,
                error=error,
            )
            log.warning("%s", self.problem)
            return

        from bridge.features.gateway.listener import Listener

        self._listener, self._in_force = Listener(self.host, self.clients, port), self._address
        self._listeners.start(self._listener.run())
        log.info("The gateway is listening on %s", self.url)
        if not ipaddress.ip_address(port.getsockname()[0]).is_loopback:
            log.warning(
                "The gateway is plain HTTP, and other machines can reach it. Keep it to a private "
                "network, or put a TLS proxy in front of it."
            )
