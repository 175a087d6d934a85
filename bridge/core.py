"""The services of one server folder, held by one process at a time."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import filelock

from bridge.ai.service import Ai
from bridge.common.audit import Audit
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import BridgeError, StoreError
from bridge.common.files import cause, give_to_owner, make_folder
from bridge.common.paths import Paths
from bridge.common.state import State
from bridge.common.tasks import Tasks, wait_for_event
from bridge.config.files import Config
from bridge.minecraft.game import Game
from bridge.minecraft.properties import Overrides
from bridge.store.store import LOG_FOLDER, Store

log = logging.getLogger(__name__)

STORE_FOLDER = "aidbwapi_core"


class FolderBusyError(BridgeError):
    pass


class Core:
    """Make one with `open_core`."""

    def __init__(self, paths: Paths, overrides: Overrides, config: Config, state: State) -> None:
        loop = asyncio.get_running_loop()
        self._flush_is_due = asyncio.Event()
        self.paths = paths
        self.config = config
        self.state = state
        self.tasks = Tasks()
        self.audit = Audit(paths.audit)
        self.errors = ErrorLog(lambda: loop.call_soon_threadsafe(self.flush_soon))
        self.game = Game(paths, overrides)
        self.ai = Ai(config, state, self.errors)
        self.store = Store(self._store_folder(), self.errors)

    def server_started(self) -> None:
        """The world may have been renamed or restored while the server was down."""
        self.game.server_started()
        self.drop_store_cache()

    def drop_store_cache(self) -> None:
        self.store.drop_cache(self._store_folder())

    def flush_soon(self) -> None:
        self._flush_is_due.set()

    async def flush_errors(self) -> int:
        folder, keep = self.store.folder / LOG_FOLDER, self.config.settings.max_log_files
        return await asyncio.to_thread(self.errors.flush, folder, keep)

    async def _keep_flushing(self) -> None:
        while True:
            seconds = self.config.settings.flush_interval_minutes * 60
            await wait_for_event(self._flush_is_due, seconds)
            await self._flush_or_warn()

    async def _flush_or_warn(self) -> None:
        try:
            await self.flush_errors()
        except StoreError as error:
            log.warning("%s", error)

    def _store_folder(self) -> Path:
        return self.game.properties.world / STORE_FOLDER

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        interval = self.config.settings.flush_interval_minutes

        def restart_wait_if_changed() -> None:
            nonlocal interval
            if interval != (interval := self.config.settings.flush_interval_minutes):
                self.flush_soon()

        self.config.on_change.append(restart_wait_if_changed)
        self.tasks.keep_running(self._keep_flushing)
        try:
            yield
        finally:
            await self.tasks.cancel()
            await self.ai.close()
            self.game.rcon.close()
            if self.errors.has_unwritten:
                await self._flush_or_warn()
            self.audit.close()


@contextlib.asynccontextmanager
async def open_core(paths: Paths, overrides: Overrides | None = None) -> AsyncIterator[Core]:
    """Raises FolderBusyError at once if another process has the folder."""
    with _lock(paths), contextlib.closing(State(paths.state)) as state:
        config = Config(paths)
        config.load()
        core = Core(paths, overrides or Overrides(), config, state)
        async with core.running():
            yield core


@contextlib.contextmanager
def _lock(paths: Paths) -> Iterator[None]:
    lock = filelock.FileLock(paths.lock, mode=0o600, blocking=False)
    try:
        make_folder(paths.private, private=True)
        lock.acquire()
        give_to_owner(paths.lock, paths.lock.stat(), paths.private.stat())
    except filelock.Timeout:
        raise FolderBusyError(
            f"Another bridge is already running on {paths.root}. Stop it first, or send it "
            "commands, such as dbwapi status."
        ) from None
    except OSError as error:
        raise BridgeError(
            f"Cannot use {paths.private}: {cause(error)}. Run the bridge as the account that owns "
            "the server folder."
        ) from None
    try:
        yield
    finally:
        lock.release()
