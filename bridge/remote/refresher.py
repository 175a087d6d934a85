"""Keeps the copy of a remote server's settings and store up to date.

Other files are downloaded by the code that reads them. These are read without waiting, so they
are downloaded ahead of time: when the bridge opens, at a reload, and when the server starts.
"""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from bridge.common.errors import LinkError
from bridge.common.i18n import N_
from bridge.common.paths import Paths
from bridge.common.server_folder import ServerFolder
from bridge.events import ServerPhase
from bridge.minecraft.chat_plugins import CHAT_PLUGIN_SETTINGS
from bridge.minecraft.properties import Properties
from bridge.minecraft.server_kind import refresh_kind_markers, refresh_start_of_log
from bridge.minecraft.world import WORLD_MARKER_FILES
from bridge.store.store import STORE_FOLDER, refresh_store

log = logging.getLogger(__name__)

LINK_DROPPED = N_("The SFTP connection to the server was lost. Try again.")

_SETTINGS_FILES = "server.properties", "ops.json", "bukkit.yml", "spigot.yml", "commands.yml"


class Refresher:
    """Downloads the server's settings and the store. For a local server, it does nothing."""

    def __init__(
        self, paths: Paths, folder: ServerFolder, current_world: Callable[[], Path]
    ) -> None:
        self._current_world = current_world
        self._paths = paths
        self._folder = folder
        self._phase: ServerPhase | None = None

    @property
    def failure(self) -> LinkError:
        """The reason why a refresh has just failed."""
        return self._folder.problem or LinkError(LINK_DROPPED)

    async def refresh(self, *, with_store: bool = True) -> bool:
        """Download the server's settings and the store. Return False if the link is down."""
        paths, folder = self._paths, self._folder
        if not folder.is_remote:
            return True
        settings = await asyncio.gather(
            folder.refresh(paths.server, *_SETTINGS_FILES, CHAT_PLUGIN_SETTINGS),
            folder.refresh(paths.server, "mods/*.jar", "plugins/*.jar", names_only=True),
            refresh_kind_markers(paths, folder),
        )
        if not all(settings):
            return False
        world = Properties(paths).world
        downloads = [folder.refresh(world, *WORLD_MARKER_FILES, names_only=True)]
        if with_store:
            downloads.append(refresh_store(world / STORE_FOLDER, folder))
        return all(await asyncio.gather(*downloads))

    async def refresh_at_opening(self, *, is_daemon: bool) -> None:
        """Download the files before the bridge opens, or raise LinkError.

        A shell command can make do with an old copy. The daemon must find the log's end.
        """
        if not await self.refresh():
            if is_daemon or not self._paths.properties.exists():
                raise self.failure
            log.warning("%s", self.failure)

    async def follow_phase(self, phase: ServerPhase) -> None:
        """Download every file when the server starts, and only the essentials when it is ready.

        Players are waiting by then, and the server says twice that it is ready.
        """
        is_new_phase = phase is not self._phase
        self._phase = phase
        if phase is ServerPhase.STARTING:
            while not await self.refresh():
                await asyncio.sleep(self._folder.poll_seconds)
        elif phase is ServerPhase.READY and is_new_phase and self._folder.is_remote:
            while not await self._refresh_essentials():
                await asyncio.sleep(self._folder.poll_seconds)

    async def _refresh_essentials(self) -> bool:
        """Download what says which server and which world is running."""
        paths, folder = self._paths, self._folder
        done = await asyncio.gather(
            folder.refresh(paths.properties),
            refresh_start_of_log(paths.log, folder),
            folder.refresh(self._current_world(), *WORLD_MARKER_FILES, names_only=True),
        )
        return all(done)
