"""Wires the services of one server folder together, and lets features sign up with them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace
from typing import Any, Self, TypeVar

from bridge.ai.gate import PAUSED
from bridge.ai.service import Ai
from bridge.commands.command import Command
from bridge.commands.dispatcher import CommandDispatcher
from bridge.commands.permissions import Permissions
from bridge.common.files import disk_is_full, has_room
from bridge.common.i18n import N_, _
from bridge.common.paths import Paths
from bridge.common.problems import Problem
from bridge.common.tasks import Tasks, Work
from bridge.config.files import Config
from bridge.events import EventBus, HostClosing, HostOpened, ServerPhase
from bridge.ledger.ledger import Ledger
from bridge.migrations.store_location import migrate_store_location, old_store_warnings
from bridge.migrations.usage_counts import migrate_usage_counts
from bridge.minecraft.game import Game
from bridge.minecraft.log_reader import LogReader
from bridge.minecraft.properties import Overrides
from bridge.remote import finish_uploads, folder_for
from bridge.remote.refresher import Refresher
from bridge.state.audit import Audit
from bridge.state.database import State
from bridge.state.error_log import ErrorLog
from bridge.state.file import FORMAT
from bridge.state.languages import PlayerLanguages
from bridge.state.opening import open_state
from bridge.store.error_files import ErrorFiles
from bridge.store.store import STORE_FOLDER, Store

T = TypeVar("T")

PARTIAL_OBSTACLES = {Problem.SOME, Problem.MODELS, Problem.REPLIES, Problem.DISK, Problem.STATE}
"""The names of the problems that leave other questions answered."""

_NOT_RUNNING = N_("The bridge is not running. Start it: dbwapi run")


class Host:
    """The services of one server folder. Making it or signing up with it has no side effects."""

    # These exist while it is open.
    state: State
    ledger: Ledger
    ai: Ai
    store: Store
    error_files: ErrorFiles
    languages: PlayerLanguages

    def __init__(
        self, paths: Paths, overrides: Overrides, is_daemon: bool, clock: Callable[[], float]
    ) -> None:
        self.paths = paths
        self.is_daemon = is_daemon
        self.clock = clock
        self.tasks = Tasks()
        self.events = EventBus(self.tasks)
        self.config = Config(paths, self.events)
        self.audit = Audit(paths.audit)
        self.errors = ErrorLog()
        self.folder = folder_for(paths)
        self.refresher = Refresher(paths, self.folder, lambda: self.game.properties.world)
        # It listens first, so that the other listeners read fresh files.
        self.events.on(ServerPhase, self.refresher.follow_phase)
        self.game = Game(paths, self.folder, overrides, self.config, self.events, clock)
        self.log_reader = LogReader(paths.log, self.game, self.config, self.events)
        self.permissions = Permissions(self.config, self.game)
        self.commands = CommandDispatcher(self.permissions, self.audit)
        self.background_work: list[Work] = [
            lambda: self.error_files.keep_flushing(),
            self.game.keep_connected,
            lambda: self.state.clock_log.keep_reading(clock),
            lambda: self.ledger.history.keep_totals_ready(),
        ]
        self._checks: list[Callable[[], Iterable[str]]] = [
            lambda: self.state.losses,
            self.config.warnings,
            self.folder.warnings,
            lambda: self.game.properties.world_warnings(),
            lambda: old_store_warnings(self.game.properties, self.folder),
        ]
        self._obstacles: dict[str, Callable[[], object]] = {
            Problem.BRIDGE: lambda: not is_daemon and _(_NOT_RUNNING),
            Problem.RCON: lambda: self.game.problem,
            Problem.REPLIES: self.game.reply_problem,
            Problem.LOG: self.log_reader.problem,
            Problem.STATE: self._state_problem,
            Problem.PAUSED: lambda: self.ai.gate.is_paused and _(PAUSED),
            Problem.MODELS: lambda: self.ai.outage(self.config.settings.retry_wait_seconds),
        }
        self._shared: dict[object, Any] = {}

        self.add_settings = self.config.add_sections
        self.on = self.events.on
        self.on(ServerPhase, self._reopen_store_at_start)

    def add_commands(self, commands: Iterable[Command], context: object) -> Callable[[], None]:
        """Add commands whose handlers get `context` first. Return a function that removes them."""
        return self.commands.add([replace(command, context=context) for command in commands])

    def add_check(self, check: Callable[[], Iterable[str]]) -> None:
        """Add a source of warnings, which are shown at start-up, by `status` and by `reload`."""
        self._checks.append(check)

    def add_obstacle(self, name: Problem, check: Callable[[], str | None]) -> None:
        """Add a check that says why questions are not answered, for `status` and `/healthz`."""
        self._obstacles[name] = check

    def on_start(self, work: Work) -> None:
        """Add background work, which only the daemon runs, restarts if it ends, and cancels."""
        self.background_work.append(work)

    def shared(self, make: Callable[[Self], T]) -> T:
        """Return the one instance of a service that several features use."""
        if make not in self._shared:
            self._shared[make] = make(self)
        service: T = self._shared[make]
        return service

    def warnings(self) -> list[str]:
        """Run every check, and return their warnings."""
        return [warning for check in self._checks for warning in check()]

    def obstacles(self) -> dict[str, str]:
        """Return the reasons why questions are not answered now, by the name of their check."""
        found = {name: check() for name, check in self._obstacles.items()}
        return {name: str(reason) for name, reason in found.items() if reason}

    async def problems(self) -> dict[str, str]:
        """Return the obstacles, and a full disk, on which questions are still answered."""
        disk_problem = await self.disk_problem()
        return ({Problem.DISK: disk_problem} if disk_problem else {}) | self.obstacles()

    async def disk_problem(self) -> str | None:
        """Return what to tell an admin if the disk of the bridge or of the store is full."""
        private, world = self.paths.private, self.game.properties.world

        def check() -> str | None:
            if not has_room(private):
                return disk_is_full(self.paths.root)
            with contextlib.suppress(OSError):
                is_on_other_disk = world.stat().st_dev != private.stat().st_dev
                if is_on_other_disk and not has_room(world):
                    return disk_is_full(world)
            return None

        return await asyncio.to_thread(check)

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """Open a server's folder, and have each feature load what it keeps."""
        self.paths.check_is_server()
        async with self.open_services(is_command=not self.is_daemon):
            try:
                await self.events.emit_and_wait(HostOpened())
                yield self
            finally:
                await self.events.emit_and_wait(HostClosing())

    @contextlib.asynccontextmanager
    async def open_services(self, *, is_command: bool = False) -> AsyncIterator[None]:
        """Lock the folder and open the services. Raises FolderBusyError if it is in use."""
        async with contextlib.AsyncExitStack() as stack:
            opening = open_state(self.paths, is_command=is_command)
            self.state = await stack.enter_async_context(opening)
            self.config.load()
            self.errors.persist_to(self.state)
            self.languages = PlayerLanguages(self.state)
            stack.callback(self.game.rcon.close)
            stack.callback(self.folder.close)
            await self.refresher.refresh_at_opening(is_daemon=self.is_daemon)
            await self.game.locate_world()
            is_upgrade = self.state.format < FORMAT
            migrate_store_location(self.game.properties, self.folder, is_upgrade=is_upgrade)
            self.store = Store(self.game.properties.world / STORE_FOLDER, self.errors, self.folder)
            self.error_files = ErrorFiles(
                self.errors, self.store, self.folder, self.config, self.events
            )
            self.ledger = Ledger(self.state, self.clock)
            if is_upgrade:
                migrate_usage_counts(self.state, self.ledger, self.store, self.clock())
            self.ai = Ai(self.config, self.state, self.ledger, self.errors, self.events, self.clock)
            self.add_check(self.ai.warnings)
            stack.push_async_callback(self._close)
            yield

    def reopen_store(self) -> None:
        """Point the store at the world that is in use now, and drop what it has cached."""
        migrate_store_location(self.game.properties, self.folder, is_upgrade=False)
        self.store.drop_cache(self.game.properties.world / STORE_FOLDER)

    def _state_problem(self) -> str | None:
        """Return what to tell an admin if the state database cannot be written."""
        if problem := self.state.problem:
            return _(
                "{problem} Until this is fixed, the bridge does not use models that have a budget.",
                problem=problem,
            )
        return None

    def _reopen_store_at_start(self, phase: ServerPhase) -> None:
        """Reopen the store, since the world may have been replaced while the server was down."""
        if phase is not ServerPhase.STOPPING:
            self.reopen_store()

    async def _close(self) -> None:
        """Close the services, each before those that it writes to."""
        await self.tasks.cancel()
        await self.ai.close()
        await self.game.outbox.close()
        self.store.close()
        await asyncio.wait([self.tasks.start(self.error_files.flush())])  # A failure is logged.
        self.audit.close()
        await finish_uploads(self.folder)
