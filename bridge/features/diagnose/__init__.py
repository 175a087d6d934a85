"""`ai diagnose`: why the server crashed, or why it lags."""

from bridge.features.diagnose.commands import COMMANDS
from bridge.host import Host


def setup(host: Host) -> None:
    host.add_commands(COMMANDS, host)
