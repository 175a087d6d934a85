"""Rebuilds the catalog when the server's jars, datapacks and other files change."""

import asyncio
import contextlib
import logging
import re
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from bridge.common.i18n import _
from bridge.host import Host
from bridge.knowledge.background_update import BackgroundUpdate
from bridge.knowledge.catalog.file import BuildJob, Catalog, CatalogInputs
from bridge.knowledge.index_access import IndexWorker, cache_file, has_cache_file
from bridge.knowledge.inputs import InputFinder
from bridge.minecraft.content.summary import Summary
from bridge.text.spans import shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_BUILD_SECONDS = 600
"""Limit: The time to index all of the server's files. The previous index stays in use, with a
warning.
"""
MAX_JAR_SECONDS = 15
"""Limit: The time to read one jar or zip (a folder gets six times as long). The file is left out,
and `knowledge list` names it.
"""

_CATALOG_FILE = "catalog.sqlite3"
_DRAFT_FILE = "catalog.draft"
# The builder is given our import path, since the bridge and its libraries need not be installed.
_BUILDER_SCRIPT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from bridge.knowledge.catalog.builder import main; main(sys.argv[1])"
)


class ServerFiles:
    """The catalog of the server's files, kept up to date.

    A question starts each check of the files, so idling costs nothing. The old catalog stays in use
    until a new one is complete.

    A file that could not be read is tried again at a reload or a restart, and when the file or its
    permissions change.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._catalog: Catalog | None = None
        self._worker = IndexWorker()
        self._failed_fingerprint = b""
        """Identifies the inputs whose build failed or is in progress."""
        self._should_retry = True
        """Whether the next update tries again what could not be read or built."""
        self._inputs = InputFinder(host)
        self._full_check = BackgroundUpdate(host, self._check_every_file)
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
                log.warning(
                    "The bridge's index of recipes is damaged (%s). The bridge will rebuild it.",
                    error,
                )
            self._switch_catalog(None)
            with contextlib.suppress(OSError):
                cache_file(self._host, _CATALOG_FILE).unlink()
            return None

        return await self._worker.run(guarded) if self._catalog else None

    async def catch_up(self, *, every_file: bool = False, until_done: bool = False) -> None:
        """Check the files as they are now, and wait briefly for a new catalog if they changed."""
        if every_file:
            self._inputs.must_scan = True
        await self.updater.start_afresh_and_wait(until_done=until_done)

    def reload(self) -> None:
        """Start to download and check every file, and to retry whatever failed before."""
        self._should_retry = True
        self._inputs.must_download = True
        self.updater.start_afresh()

    def close(self) -> None:
        self._switch_catalog(None)

    async def _update(self) -> None:
        """Bring the catalog up to date with the server's files."""
        should_retry = self._should_retry
        self._should_retry = False
        if should_retry:
            self._failed_fingerprint = b""
            await self._open_saved_catalog()  # It answers questions during a long download.
        inputs = await self._inputs.find()
        if inputs is None:
            return
        if not inputs.sources:
            if self._catalog:
                await asyncio.to_thread(self.close)
        elif self._is_outdated(inputs) or (should_retry and self.summary.gave_up):
            await self._rebuild(inputs)
        if self._inputs.is_full_check_due:
            self._full_check.start()

    async def _check_every_file(self) -> None:
        """Look for changes that a question's quick check misses. No question waits for this."""
        if await self._inputs.check_every_file():
            self.updater.start_afresh()

    async def _open_saved_catalog(self) -> None:
        """Open the catalog that was built last, if none is open and there is one."""
        if not self._catalog and has_cache_file(self._host, _CATALOG_FILE):
            with contextlib.suppress(OSError, sqlite3.Error):  # A new one will be built.
                await asyncio.to_thread(self._switch_catalog, cache_file(self._host, _CATALOG_FILE))

    def _is_outdated(self, inputs: CatalogInputs) -> bool:
        """Return True if the catalog is not of these inputs, and no build of them has failed."""
        current = self._catalog.fingerprint if self._catalog else b""
        return inputs.fingerprint not in (current, self._failed_fingerprint)

    async def _rebuild(self, inputs: CatalogInputs) -> None:
        """Build a new catalog, or else record why that failed."""
        # Assume a failure until the build ends, so that each question does not try again.
        self._failed_fingerprint = inputs.fingerprint
        try:
            await self._build(inputs)
        except (OSError, sqlite3.Error, subprocess.SubprocessError) as error:
            self.problem = _(
                "the bridge could not read the mods and datapacks ({reason}). Check that there is "
                "free disk space and memory, and then run dbwapi reload",
                reason=str(error) or type(error).__name__,
            )
            log.warning("The assistant cannot use the server's latest files: %s.", self.problem)
        else:
            self._failed_fingerprint = b""
            self.problem = None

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
                "The assistant cannot use these files: %s. To see why, run dbwapi knowledge list.",
                shorten(", ".join(left_out), 300),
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
