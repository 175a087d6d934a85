"""The `dbwapi` commands with which an admin runs the bridge, one module for each group."""

from bridge.features.admin import ai, config, db, general, keyname, model, personas
from bridge.host import Host


def setup(host: Host) -> None:
    """Register the admin commands."""
    for group in (general, config, personas, keyname, model, ai, db):
        host.add_commands(group.COMMANDS, host)
