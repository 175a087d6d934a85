"""Opens, moves and closes the gateway as the settings change. Only then is aiohttp imported."""

import contextlib
import ipaddress
import logging
import socket
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from bridge.common.errors import StoreError
from bridge.common.tasks import Tasks
from bridge.config.settings import Gateway
from bridge.core import Core
from bridge.frontends.gateway.clients import clients_of

if TYPE_CHECKING:
    from bridge.frontends.gateway.listener import Listener

log = logging.getLogger(__name__)

_CLOSING_SECONDS = 2
_problems: dict[Core, str] = {}


def restore_categories(core: Core) -> None:
    for name, client in clients_of(core).by_name.items():
        for category in client.categories:
            try:
                core.store.register(category)
            except StoreError as error:
                log.warning("The gateway token %s cannot use %s. %s", name, category, error)


def base_url(settings: Gateway) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"http://{host}:{settings.port}/v1"


def why_not_listening(core: Core) -> str | None:
    if not core.config.settings.gateway.enabled:
        return (
            f"The gateway is off. Set enabled = true under [gateway] in {core.paths.settings.name}"
            ", then run dbwapi reload."
        )
    return _problems.get(core)


@contextlib.asynccontextmanager
async def serve(core: Core) -> AsyncIterator[None]:
    """The port is open on entry, and by the time that a `reload` answers."""
    switch = _Switch(core)
    switch.follow_settings()
    core.config.on_change.append(switch.follow_settings)
    try:
        yield
    finally:
        core.config.on_change.remove(switch.follow_settings)
        switch.turn_off()
        await switch.listeners.finish(_CLOSING_SECONDS)


class _Switch:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._in_force: Gateway | None = None
        self._listener: Listener | None = None
        self.listeners = Tasks()

    def follow_settings(self) -> None:
        wanted = self._core.config.settings.gateway
        if wanted != self._in_force:
            self.turn_off()
            if wanted.enabled:
                self._turn_on(wanted)

    def turn_off(self) -> None:
        _problems.pop(self._core, None)
        if self._listener:
            self._listener.close()
            log.info("The gateway has stopped listening.")
        self._listener = self._in_force = None

    def _turn_on(self, settings: Gateway) -> None:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            port = socket.create_server((settings.host, settings.port), family=family)
        except (OSError, TypeError) as error:  # The second, for what cannot be a host's name.
            _problems[self._core] = (
                f"The gateway cannot listen on {base_url(settings)}: {error}. Free that port, or "
                "set another host or port under [gateway], then run dbwapi reload."
            )
            log.warning("%s", _problems[self._core])
            return

        from bridge.frontends.gateway.listener import Listener

        self._listener, self._in_force = Listener(self._core, port), settings
        self.listeners.start(self._listener.run())
        log.info("The gateway is listening on %s", base_url(settings))
        if not ipaddress.ip_address(port.getsockname()[0]).is_loopback:
            log.warning(
                "The gateway is plain HTTP, and other machines can reach it. Keep it to a private "
                "network, or put a TLS proxy in front of it."
            )
