"""Writes the error log to files in the world: at an interval, and when the server stops."""

import asyncio

from bridge.common.server_folder import ServerFolder
from bridge.common.tasks import wait_for_event
from bridge.config.files import Config
from bridge.events import ConfigChanged, EventBus, ServerPhase
from bridge.state.error_log import ErrorLog
from bridge.store.store import LOG_FOLDER, Store


class ErrorFiles:
    """Decides when the errors are written, and where."""

    def __init__(
        self, errors: ErrorLog, store: Store, folder: ServerFolder, config: Config, events: EventBus
    ) -> None:
        self._errors = errors
        self._store = store
        self._folder = folder
        self._config = config
        self._is_due = asyncio.Event()
        self._interval_minutes = config.settings.flush_interval_minutes
        loop = asyncio.get_running_loop()
        errors.on_batch_full = lambda: loop.call_soon_threadsafe(self._is_due.set)
        events.on(ConfigChanged, self._on_config_changed)
        events.on(ServerPhase, self._on_server_phase)

    async def flush(self) -> int:
        """Write the errors that are not in a file yet, and return how many there were."""
        log_folder = self._store.folder / LOG_FOLDER
        max_files = self._config.settings.max_log_files
        return await asyncio.to_thread(self._errors.flush, log_folder, max_files, self._folder)

    async def keep_flushing(self) -> None:
        """Flush after each interval, or sooner when that is due, until cancelled."""
        while True:
            self._interval_minutes = self._config.settings.flush_interval_minutes
            await wait_for_event(self._is_due, self._interval_minutes * 60)
            await self.flush()

    def _on_config_changed(self, _event: ConfigChanged) -> None:
        """End the current wait if the interval has been changed."""
        if self._interval_minutes != self._config.settings.flush_interval_minutes:
            self._is_due.set()

    def _on_server_phase(self, phase: ServerPhase) -> None:
        """Flush at once when the server stops."""
        if phase is ServerPhase.STOPPING:
            self._is_due.set()
