"""Serves AI in OpenAI's format, and the store, to mods and other servers over HTTP."""

from pathlib import Path

from bridge.events import ConfigChanged, DaemonStarted, DaemonStopping, HostOpened
from bridge.features.gateway.commands import COMMANDS
from bridge.features.gateway.service import Gateway
from bridge.features.gateway.settings import GATEWAY
from bridge.features.gateway.visitors import Visitors
from bridge.host import Host


def setup(host: Host) -> None:
    """Declare the gateway's settings, commands, check and event handlers."""
    gateway = Gateway(host)
    host.add_settings(GATEWAY, defaults=Path(__file__).with_name("default_settings.toml"))
    host.add_commands(COMMANDS, gateway)
    host.add_check(lambda: [gateway.problem] if gateway.problem else [])
    visitors = host.shared(Visitors)
    host.game.visitors = visitors.newest_first
    host.on(HostOpened, gateway.load)
    host.on(DaemonStarted, gateway.start)
    host.on(DaemonStarted, lambda _event: visitors.drop_old())
    host.on(ConfigChanged, gateway.apply_settings)
    host.on(DaemonStopping, gateway.stop)
