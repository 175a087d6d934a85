"""Works out which jars, datapacks and other files the catalog should be built from."""

import asyncio
import os
import time
from pathlib import Path
from typing import NamedTuple

from bridge.common.errors import RconError
from bridge.common.i18n import language
from bridge.host import Host
from bridge.knowledge.catalog.file import CatalogInputs
from bridge.knowledge.watch import Watch
from bridge.minecraft import datapacks
from bridge.minecraft.content import sources
from bridge.minecraft.server_kind import ServerKind

REMOTE_CHECK_SECONDS = 60

_PACK_LIST_TIMEOUT_SECONDS = 1
# These are the bridge's own pack, and one that Bukkit writes.
_PACKS_WITH_NO_CONTENT = "file/aidbwapi", "file/bukkit"


class _Scan(NamedTuple):
    """The sources that were found for one kind of server and one list of datapacks."""

    server: ServerKind
    packs: list[Path]
    sources: list[sources.Source]
    watch: Watch


class InputFinder:
    """Finds the catalog's inputs, quickly enough to be asked at each question."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._scan: _Scan | None = None
        self._enabled_packs: list[str] | None = None
        self._downloaded_at = 0.0
        self.must_download = True
        """Set this to make the next `find` download a remote server's files first."""
        self.must_scan = True
        """Set this to make the next `find` check every file."""

    @property
    def is_full_check_due(self) -> bool:
        """Whether it is time for `check_every_file`."""
        if self._host.game.folder.is_remote:
            return time.monotonic() - self._downloaded_at >= REMOTE_CHECK_SECONDS
        return bool(self._scan and self._scan.watch.is_full_check_due)

    async def find(self) -> CatalogInputs | None:
        """Return the inputs, or None if a shell command cannot download them.

        The daemon retries a download until it succeeds.
        """
        while self.must_download:
            self.must_download = False
            self.must_scan = True
            if not await self._download(in_full=True):
                if not self._host.is_daemon:
                    return None
                await asyncio.sleep(self._host.game.folder.poll_seconds)
        server = self._host.game.kind
        packs = await self._find_enabled_packs()
        old_scan = None if self.must_scan else self._scan
        self.must_scan = False
        scan = self._scan = await asyncio.to_thread(self._scan_if_changed, server, packs, old_scan)
        return CatalogInputs(os.fsencode(self._host.paths.server), server, scan.sources, language())

    async def check_every_file(self) -> bool:
        """Check the files that `find` skips, a remote server's too. Return True if any changed."""
        await self._download(in_full=False)
        old = self._scan
        if not old:
            return False
        new = await asyncio.to_thread(self._scan_if_changed, old.server, old.packs, None)
        if self._scan is old:
            self._scan = new
        elif new.sources != old.sources:  # `find` has run meanwhile, and either may be the newer.
            self.must_scan = True
        return new.sources != old.sources

    async def _download(self, *, in_full: bool) -> bool:
        """Bring the copy of a remote server's files up to date, and return whether that worked."""
        game = self._host.game
        root = self._host.paths.server
        is_done = await sources.refresh_sources(
            root, game.properties.world, game.kind, game.folder, in_full=in_full
        )
        self._downloaded_at = time.monotonic()
        if not is_done:
            self.must_download = True
        return is_done

    async def _find_enabled_packs(self) -> list[Path]:
        """Return the datapacks that the server has enabled, in the order that they apply."""
        game = self._host.game
        world = game.properties.world
        on_disk = await asyncio.to_thread(datapacks.datapacks_on_disk, world)
        packs = {name: path for name, path in on_disk.items() if name not in _PACKS_WITH_NO_CONTENT}
        if not packs:
            return []
        if game.kind.has_data_commands:
            try:
                async with asyncio.timeout(_PACK_LIST_TIMEOUT_SECONDS):
                    self._enabled_packs = await datapacks.enabled_now(game.runner, world)
            except RconError:
                self._enabled_packs = None
            except TimeoutError:
                pass  # The server lags. Its previous list is still newer than level.dat.
        enabled = self._enabled_packs or await asyncio.to_thread(
            datapacks.enabled_at_next_start, world
        )
        return [packs[name] for name in enabled if name in packs]

    def _scan_if_changed(self, server: ServerKind, packs: list[Path], old: _Scan | None) -> _Scan:
        """Return the old scan if it still seems to hold, or else a new one. This blocks."""
        if old and (old.server, old.packs) == (server, packs) and not old.watch.needs_scan():
            return old
        found, statuses = sources.scan_sources(self._host.paths, server, packs)
        return _Scan(server, packs, found, Watch(statuses))
