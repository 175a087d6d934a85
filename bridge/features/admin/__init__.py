"""The `/dbwapi` groups with which an admin runs the bridge, a file each."""

from bridge.features.admin import ai, config, db, general, keyname, model
from bridge.host import Host


def setup(host: Host) -> None:
    for group in (general, config, keyname, model, ai, db):
        host.add_commands(group.COMMANDS, host)
