"""Asks a model why the server crashed or lags, from a redacted excerpt of its logs."""

from bridge.features.diagnose.commands import COMMANDS
from bridge.host import Host


def setup(host: Host) -> None:
    """Register the `ai diagnose` commands."""
    host.add_commands(COMMANDS, host)
