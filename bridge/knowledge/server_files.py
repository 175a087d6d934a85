"""Rebuilds the catalog when the server's jars, datapacks and other files change."""

import asyncio
import contextlib
import logging
import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from bridge.common.errors import RconError
from bridge.common.i18n import _, language
from bridge.host import Host
from bridge.knowledge.background_update import BackgroundUpdate
from bridge.knowledge.catalog import BuildJob, Catalog, CatalogInputs
from bridge.knowledge.index_access import IndexWorker, cache_file
from bridge.minecraft import datapacks
from bridge.minecraft.content import sources
from bridge.minecraft.content.summary import Summary
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_BUILD_SECONDS = 600
MAX_JAR_SECONDS = 15

_CATALOG_FILE = "catalog.sqlite3"
_DRAFT_FILE = "catalog.draft"
_PACK_LIST_TIMEOUT_SECONDS = 1
# These are the bridge's own pack, and one that Bukkit writes.
_PACKS_WITH_NO_CONTENT = "file/aidbwapi", "file/bukkit"
# The builder is given our import path, since the bridge and its libraries need not be installed.
_BUILDER_SCRIPT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from bridge.knowledge.builder import main; main(sys.argv[1])"
)


class ServerFiles:
    """The catalog of the server's files, kept up to date.

    The files are checked at each question, so idling costs nothing. The old catalog stays in use
    until a new one is complete.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._catalog: Catalog | None = None
        self._worker = IndexWorker()
        self._failed_fingerprint = b""
        """Identifies the inputs whose build failed or is in progress."""
        self._enabled_packs: list[str] | None = None
        self._is_downloaded = False
        self.updater = BackgroundUpdate(host, self._update)
        self.problem: str | None = None
        """Why the last build failed, if it did."""

    @property
    def summary(self) -> Summary:
        """What is installed on the server. It is empty while there is no catalog."""
        return self._catalog.summary if self._catalog else Summary()

    async def read(self, use: Callable[[Catalog], T]) -> T | None:
        """Call `use` with the catalog in the worker thread, and return its result.

        Return None if there is no catalog. A damaged one is deleted, so that it gets rebuilt.
        """

        def guarded() -> T | None:
            try:
                return use(self._catalog) if self._catalog else None
            except sqlite3.DatabaseError as error:
                log.warning("The catalog of recipes is damaged (%s), and is made again.", error)
            self._switch_catalog(None)
            with contextlib.suppress(OSError):
                cache_file(self._host, _CATALOG_FILE).unlink()
            return None

        return await self._worker.run(guarded) if self._catalog else None

    def recheck_at_next_update(self) -> None:
        """Make the next update download the files again, and retry a build that failed.

        A jar that took too long is retried too, because the machine may just have been busy.
        """
        self._failed_fingerprint = b""
        self._is_downloaded = False
        if self._catalog and self.summary.gave_up:
            self._catalog.fingerprint = b""

    def close(self) -> None:
        self._switch_catalog(None)

    async def _update(self) -> None:
        """Bring the catalog up to date with the server's files."""
        if not await self._download_sources():
            return
        if await self._rebuild_if_changed(await self._find_inputs()):
            # Check again, for a question that came during the build, after another change.
            await self._rebuild_if_changed(await self._find_inputs())

    async def _download_sources(self) -> bool:
        """Download a remote server's files, once after each start or reload.

        Doing so for each question would be too slow. The daemon retries until it succeeds, and a
        shell command returns False after one failure.
        """
        game = self._host.game
        root = self._host.paths.server
        while not self._is_downloaded:
            self._is_downloaded = True
            world = game.properties.world
            if not await sources.refresh_sources(root, world, game.kind, game.folder):
                self._is_downloaded = False
                if not self._host.is_daemon:
                    return False
                await asyncio.sleep(game.folder.poll_seconds)
        return True

    async def _rebuild_if_changed(self, inputs: CatalogInputs) -> bool:
        """Build a new catalog if the inputs have changed, and return whether one was built."""
        if not inputs.sources:
            if self._catalog:
                await asyncio.to_thread(self.close)
            return False
        try:
            if not self._catalog:
                with contextlib.suppress(sqlite3.Error):  # No catalog has been built yet.
                    await asyncio.to_thread(
                        self._switch_catalog, cache_file(self._host, _CATALOG_FILE)
                    )
            fingerprint = inputs.fingerprint
            is_current = self._catalog is not None and self._catalog.fingerprint == fingerprint
            if not is_current and fingerprint != self._failed_fingerprint:
                # Assume a failure until the build ends, so that each question does not try again.
                self._failed_fingerprint = fingerprint
                await self._build(inputs)
                self._failed_fingerprint = b""
                self.problem = None
                return True
        except (OSError, sqlite3.Error, subprocess.SubprocessError) as error:
            self.problem = _(
                "they could not be indexed ({reason}). Check the free space and memory, then run "
                "dbwapi reload",
                reason=str(error) or type(error).__name__,
            )
            log.warning("The server's files are left out: %s.", self.problem)
        return False

    async def _find_inputs(self) -> CatalogInputs:
        """List the jars, enabled datapacks and other files to build the catalog from."""
        game = self._host.game
        root = self._host.paths.server
        world = game.properties.world
        server = game.kind
        on_disk = await asyncio.to_thread(datapacks.datapacks_on_disk, world)
        packs = {name: path for name, path in on_disk.items() if name not in _PACKS_WITH_NO_CONTENT}
        if packs and server.has_data_commands:
            try:
                async with asyncio.timeout(_PACK_LIST_TIMEOUT_SECONDS):
                    self._enabled_packs = await datapacks.enabled_now(game.runner, world)
            except RconError:
                self._enabled_packs = None
            except TimeoutError:
                pass  # The server lags. Its previous list is still newer than level.dat.

        def find() -> list[sources.Source]:
            pack_paths = []
            if packs:
                enabled = self._enabled_packs or datapacks.enabled_at_next_start(world)
                pack_paths = [packs[name] for name in enabled if name in packs]
            return sources.find_sources(root, server, pack_paths)

        return CatalogInputs(os.fsencode(root), server, await asyncio.to_thread(find), language())

    async def _build(self, inputs: CatalogInputs) -> None:
        """Run the builder and switch to its catalog, leaving out sources that crash or hang it."""
        job = BuildJob(inputs, MAX_JAR_SECONDS)
        crashed_on = set()
        while True:
            # The builder of a daemon that was killed may still have the old draft open.
            cache_file(self._host, _DRAFT_FILE).unlink()
            draft = cache_file(self._host, _DRAFT_FILE)
            status, output = await _run_builder(job, draft)
            if not status:
                break
            sources_started = re.findall(r"(?m)^source (\w+)", output)
            culprit = sources_started[-1] if sources_started else "none"
            if culprit == "none":
                last_line = output.strip().rpartition("\n")[2]
                raise subprocess.SubprocessError(last_line or status)
            # One crash is forgiven: the system may have caused it, as when memory runs short.
            if culprit in crashed_on or "Timeout (" in output:
                job.left_out.append(int(culprit))
            crashed_on.add(culprit)
        await asyncio.to_thread(self._switch_catalog, draft.with_name(_CATALOG_FILE), draft)
        if left_out := [name for name, problem in self.summary.files.items() if problem]:
            log.warning(
                "Left out: %s. See dbwapi knowledge list.", shorten(", ".join(left_out), 300)
            )

    def _switch_catalog(self, file: Path | None, draft: Path | None = None) -> None:
        """Close the current catalog and open `file`, if given. A draft first replaces that file."""
        with self._worker.lock:
            if self._catalog:
                self._catalog.close()  # Windows cannot replace a file that is open.
            try:
                if file and draft:
                    draft.replace(file)
                self._catalog = Catalog(file) if file else None
            except BaseException:
                self._catalog = None
                raise


async def _run_builder(job: BuildJob, draft: Path) -> tuple[int, str]:
    """Run the builder in a process of its own, and return its exit status and output."""
    command = [sys.executable, "-P", "-c", _BUILDER_SCRIPT, str(draft), *sys.path]
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
    try:
        output, _stderr = await asyncio.to_thread(
            process.communicate, msgspec.json.encode(job), MAX_BUILD_SECONDS
        )
    finally:
        process.kill()
    return process.returncode, output.decode(errors="replace")
