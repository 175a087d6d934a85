"""AI and the store for datapacks, through command storage.

The library pack (`pack/`) queues each request in the world, where it stays until its callback has
run. `dispatcher` polls that queue through `mailbox`, and has each request answered.
"""

from pathlib import Path

from bridge.events import HostOpened
from bridge.features.datapack.commands import COMMANDS
from bridge.features.datapack.install import is_installed
from bridge.features.datapack.settings import CATEGORIES, DATAPACKS
from bridge.host import Host


def setup(host: Host) -> None:
    host.add_settings(DATAPACKS, defaults=Path(__file__).with_name("default_settings.toml"))
    host.add_commands(COMMANDS, host)
    host.on(HostOpened, lambda _event: host.store.restore(host.state.load(CATEGORIES, bool)))
    host.on_start(lambda: _serve(host))


async def _serve(host: Host) -> None:
    if is_installed(host.game.properties.world):  # Else the daemon looks again in a moment.
        from bridge.features.datapack.dispatcher import Dispatcher

        await Dispatcher(host).run_while_installed()
