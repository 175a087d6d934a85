"""Serves the admin page, which is one more front end to the commands."""

from bridge.events import DaemonStopping
from bridge.features.web.commands import COMMANDS
from bridge.features.web.service import AdminPage
from bridge.host import Host


def setup(host: Host) -> None:
    """Declare the `web` commands, and close the page's port when the bridge stops."""
    page = AdminPage(host)
    host.add_commands(COMMANDS, page)
    host.on(DaemonStopping, lambda _event: page.close())
