"""Gives datapacks the AI and the store, through command storage.

The library pack (`pack/`) queues each request in the world, where it stays until its callback has
run. `dispatcher` polls that queue through `mailbox`, and has each request answered.
"""

import logging
from pathlib import Path

from bridge.events import DaemonStarted, HostOpened, RconConnected
from bridge.features.datapack.commands import COMMANDS
from bridge.features.datapack.install import is_installed, refresh, upgrade
from bridge.features.datapack.journal import Journal
from bridge.features.datapack.settings import CATEGORIES_SECTION, DATAPACKS
from bridge.host import Host
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)


def setup(host: Host) -> None:
    """Declare the settings, the command, and the handlers that serve datapacks."""
    host.add_settings(DATAPACKS, defaults=Path(__file__).with_name("default_settings.toml"))
    host.add_commands(COMMANDS, host)
    host.on(HostOpened, lambda _event: _restore_store(host))
    host.on(DaemonStarted, lambda _event: _upgrade_pack(host))
    # After a reconnection, the server may be running another world.
    host.on(RconConnected, lambda _event: _refresh_pack(host))
    host.on_start(lambda: _serve(host))


async def _restore_store(host: Host) -> None:
    """Register the datapacks' categories again, and resolve a write that a kill interrupted.

    A pack registers only when it is loaded. The names come from both the state and the store's
    folder, because either may have been lost.
    """
    on_disk = (name for name in host.store.names_on_disk() if name.startswith(PACK_PREFIX))
    host.store.restore(dict.fromkeys([*host.state.load(CATEGORIES_SECTION, bool), *on_disk]))
    journal = Journal(host.store.folder, host.folder)
    await journal.refresh()
    journal.recover(host.store)


async def _refresh_pack(host: Host) -> None:
    """Download the world's copy of the library pack, if the server is remote."""
    await refresh(host.game.properties.world, host.folder)


async def _upgrade_pack(host: Host) -> None:
    """Replace a library pack from an earlier release, and tell the admin to reload it."""
    await _refresh_pack(host)
    if upgrade(host.game.properties.world, host.folder):
        command = host.game.kind.reload_command
        log.warning("Updated the library datapack. If the server is running, run %s.", command)


async def _serve(host: Host) -> None:
    """Answer datapacks while the library pack is installed.

    The daemon calls this again a moment after it returns, so a later install is noticed.
    """
    if is_installed(host.game.properties.world):
        from bridge.features.datapack.dispatcher import Dispatcher

        await Dispatcher(host).run_while_installed()
