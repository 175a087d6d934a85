"""Keeps the catalog in step with the server's files."""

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
from bridge.knowledge.catalog import Catalog, Job, Order
from bridge.knowledge.upkeep import Upkeep, Worker, cache_file
from bridge.minecraft import datapacks
from bridge.minecraft.content import sources
from bridge.minecraft.content.summary import Summary
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_BUILD_SECONDS = 600
MAX_JAR_SECONDS = 15

_CATALOG, _DRAFT = "catalog.sqlite3", "catalog.draft"
_LISTING_SECONDS = 1
_PACKS_WITH_NO_CONTENT = "file/aidbwapi", "file/bukkit"  # Ours, and one that Bukkit writes.
# It is given our import path, since the bridge and its libraries need not be installed.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from bridge.knowledge.builder import main; main(sys.argv[1])"
)


class ServerFiles:
    """They are checked at each question, so idling is free. Until a new catalog is whole, the
    old one answers."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._catalog: Catalog | None = None
        self._worker = Worker()
        self._failed = b""
        self._enabled: list[str] | None = None
        self._is_refreshed = False
        self.upkeep = Upkeep(host, self._update)
        self.problem: str | None = None

    @property
    def summary(self) -> Summary:
        return self._catalog.summary if self._catalog else Summary()

    async def read(self, use: Callable[[Catalog], T]) -> T | None:
        """Return None if there is no catalog."""

        def guarded() -> T | None:
            try:
                return use(self._catalog) if self._catalog else None
            except sqlite3.DatabaseError as error:
                log.warning("The catalog of recipes is damaged (%s), and is made again.", error)
            self._use(None)
            with contextlib.suppress(OSError):
                cache_file(self._host, _CATALOG).unlink()
            return None

        return await self._worker.run(guarded) if self._catalog else None

    def try_again(self) -> None:
        """Also with a jar that took too long: the machine may just have been busy."""
        self._failed, self._is_refreshed = b"", False
        if self._catalog and self.summary.gave_up:
            self._catalog.stamp = b""

    def close(self) -> None:
        self._use(None)

    async def _update(self) -> None:
        """Twice, for a question that came in the middle of a build, after another change."""
        if await self._refresh() and await self._follow(await self._survey()):
            await self._follow(await self._survey())

    async def _refresh(self) -> bool:
        """At a start or a reload. Across a network it would be too slow for each question."""
        game, root = self._host.game, self._host.paths.server
        while not self._is_refreshed:
            self._is_refreshed = True
            if not await sources.refresh_sources(
                root, game.properties.world, game.kind, game.folder
            ):
                self._is_refreshed = False
                if not self._host.is_daemon:
                    return False
                await asyncio.sleep(game.folder.poll_seconds)
        return True

    async def _follow(self, order: Order) -> bool:
        """Return whether a new catalog was built."""
        if not order.sources:
            if self._catalog:
                await asyncio.to_thread(self.close)
            return False
        try:
            if not self._catalog:
                with contextlib.suppress(sqlite3.Error):  # There is none yet.
                    await asyncio.to_thread(self._use, cache_file(self._host, _CATALOG))
            if order.stamp not in (self._failed, self._catalog and self._catalog.stamp):
                self._failed = order.stamp  # Until it is done: each question must not try again.
                await self._build(order)
                self._failed, self.problem = b"", None
                return True
        except (OSError, sqlite3.Error, subprocess.SubprocessError) as error:
            self.problem = _(
                "they could not be indexed ({reason}). Check the free space and memory, then run "
                "dbwapi reload",
                reason=str(error) or type(error).__name__,
            )
            log.warning("The server's files are left out: %s.", self.problem)
        return False

    async def _survey(self) -> Order:
        game, root = self._host.game, self._host.paths.server
        world, server = game.properties.world, game.kind
        on_disk = await asyncio.to_thread(datapacks.datapacks_on_disk, world)
        packs = {name: path for name, path in on_disk.items() if name not in _PACKS_WITH_NO_CONTENT}
        if packs and server.has_data_commands:
            try:
                async with asyncio.timeout(_LISTING_SECONDS):
                    self._enabled = await datapacks.enabled_now(game.runner, world)
            except RconError:
                self._enabled = None
            except TimeoutError:
                pass  # It lags, and its last word is newer than level.dat.

        def find() -> list[sources.Source]:
            enabled = (self._enabled or datapacks.enabled_at_next_start(world)) if packs else []
            return sources.find_sources(root, server, [packs[n] for n in enabled if n in packs])

        return Order(os.fsencode(root), server, await asyncio.to_thread(find), language())

    async def _build(self, order: Order) -> None:
        job, died_at = Job(order, MAX_JAR_SECONDS), set()
        while True:
            cache_file(self._host, _DRAFT).unlink()  # A builder that outlived a kill may have it.
            draft = cache_file(self._host, _DRAFT)
            status, output = await _run_builder(job, draft)
            if not status:
                break
            culprit = ["none", *re.findall(r"(?m)^source (\w+)", output)][-1]
            if culprit == "none":
                raise subprocess.SubprocessError(output.strip().rpartition("\n")[2] or status)
            # One death may be the system's doing, as when memory runs short.
            if culprit in died_at or "Timeout (" in output:
                job.left_out.append(int(culprit))
            died_at.add(culprit)
        await asyncio.to_thread(self._use, draft.with_name(_CATALOG), draft)
        if left_out := [name for name, problem in self.summary.files.items() if problem]:
            log.warning(
                "Left out: %s. See dbwapi knowledge list.", shorten(", ".join(left_out), 300)
            )

    def _use(self, file: Path | None, draft: Path | None = None) -> None:
        with self._worker.in_use:
            if self._catalog:
                self._catalog.close()  # First: Windows replaces no file that is open.
            try:
                if file and draft:
                    draft.replace(file)
                self._catalog = Catalog(file) if file else None
            except BaseException:
                self._catalog = None
                raise


async def _run_builder(job: Job, draft: Path) -> tuple[int, str]:
    command = [sys.executable, "-P", "-c", _START, str(draft), *sys.path]
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
    try:
        output, _none = await asyncio.to_thread(
            process.communicate, msgspec.json.encode(job), MAX_BUILD_SECONDS
        )
    finally:
        process.kill()
    return process.returncode, output.decode(errors="replace")
