"""One server folder's services, and where features sign up."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace
from typing import Any, Self, TypeVar

from bridge.ai.gate import PAUSED
from bridge.ai.service import Ai
from bridge.commands.command import Command
from bridge.commands.dispatcher import CommandDispatcher
from bridge.commands.permissions import Permissions
from bridge.common.audit import Audit
from bridge.common.errorlog import ErrorLog
from bridge.common.errors import BridgeError, LinkError
from bridge.common.files import write_atomic
from bridge.common.i18n import N_, _
from bridge.common.lock import locking
from bridge.common.paths import Paths
from bridge.common.state import State
from bridge.common.state_file import FORMAT
from bridge.common.tasks import Tasks, Work, wait_for_event
from bridge.config.files import Config
from bridge.events import ConfigChanged, EventBus, HostClosing, HostOpened, ServerPhase
from bridge.languages import PlayerLanguages
from bridge.ledger.ledger import Ledger
from bridge.migration import migrate
from bridge.minecraft.game import Game
from bridge.minecraft.log_reader import LogReader
from bridge.minecraft.properties import Overrides, Properties
from bridge.minecraft.server_kind import refresh_start_of_log
from bridge.minecraft.world import WORLD_MARKS
from bridge.misplaced import gather_store, left_behind
from bridge.remote import folder_for
from bridge.store.store import LOG_FOLDER, STORE_FOLDER, Store, refresh_store

log = logging.getLogger(__name__)

T = TypeVar("T")

SOME_QUESTIONS = "some"
REPLIES = "replies"
PARTIAL_OBSTACLES = {SOME_QUESTIONS, REPLIES}
"""The names of the obstacles that leave other questions answered."""

LINK_DROPPED = N_("The link to the server dropped. Try again.")

_SENDING_SECONDS = 15
_NOT_RUNNING = N_("The bridge is not running. Start it: dbwapi run")


class Host:
    """Making one, and signing up with it, touches no file and starts nothing."""

    # These exist while it is open.
    state: State
    ledger: Ledger
    ai: Ai
    store: Store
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
        self.errors = ErrorLog(lambda: self._loop.call_soon_threadsafe(self._flush_is_due.set))
        self.folder = folder_for(paths)
        self.events.on(ServerPhase, self._refresh_for)  # Before any other listener reads them.
        self.game = Game(paths, self.folder, overrides, self.config, self.events, clock)
        self.log_reader = LogReader(paths.log, self.game, self.config, self.events)
        self.permissions = Permissions(self.config, self.game)
        self.commands = CommandDispatcher(self.permissions, self.audit)
        self.background_work: list[Work] = [self.keep_flushing_errors, self.game.keep_connected]
        self._checks: list[Callable[[], Iterable[str]]] = [
            lambda: self.state.losses,
            self.config.warnings,
            self.folder.warnings,
            lambda: self.game.properties.world_warnings(),
            lambda: left_behind(self.game.properties, self.folder),
        ]
        self._obstacles: dict[str, Callable[[], object]] = {
            "bridge": lambda: not is_daemon and _(_NOT_RUNNING),
            "rcon": lambda: self.game.problem,
            REPLIES: self.game.reply_problem,
            "log": self.log_reader.problem,
            "paused": lambda: self.ai.gate.is_paused and _(PAUSED),
            "models": lambda: self.ai.outage(self.config.settings.retry_wait_seconds),
        }
        self._shared: dict[object, Any] = {}
        self._flush_is_due = asyncio.Event()
        self._flush_minutes = 0.0
        self._phase: ServerPhase | None = None

        self.add_settings = self.config.add_sections
        self.on = self.events.on
        self.on(ServerPhase, self._follow_server)
        self.on(ConfigChanged, self._follow_flush_interval)

    def add_commands(self, commands: Iterable[Command], context: object) -> Callable[[], None]:
        """Each handler is given the context first. Return what takes the commands out again."""
        return self.commands.add([replace(command, context=context) for command in commands])

    def add_check(self, check: Callable[[], Iterable[str]]) -> None:
        """What it gives is a warning at start-up, and in `status` and `reload`."""
        self._checks.append(check)

    def add_obstacle(self, name: str, check: Callable[[], str | None]) -> None:
        """What it gives is why no question is being answered, for `status` and `/healthz`."""
        self._obstacles[name] = check

    def on_start(self, work: Work) -> None:
        """The daemon alone runs it, starts it again if it ends, and cancels it when it stops."""
        self.background_work.append(work)

    def shared(self, make: Callable[[Self], T]) -> T:
        """Return the one instance of a service that several features use."""
        if make not in self._shared:
            self._shared[make] = make(self)
        service: T = self._shared[make]
        return service

    def warnings(self) -> list[str]:
        return [warning for check in self._checks for warning in check()]

    def obstacles(self) -> dict[str, str]:
        return {name: str(found) for name, check in self._obstacles.items() if (found := check())}

    @contextlib.asynccontextmanager
    async def open_services(self, *, is_command: bool = False) -> AsyncIterator[None]:
        """Raises FolderBusyError if another process has the folder."""
        self._loop = asyncio.get_running_loop()
        async with contextlib.AsyncExitStack() as stack:
            is_new = not (self.paths.opened_mark.exists() or self.paths.lock.exists())
            await stack.enter_async_context(locking(self.paths, is_command=is_command))
            self.state = State(self.paths.state, is_new=is_new)
            stack.callback(self.state.close)
            with contextlib.suppress(OSError):  # A full disk must not keep it from opening.
                if not self.paths.opened_mark.exists():
                    write_atomic(self.paths.opened_mark, b"")
            self.config.load()
            self.errors.keep_in(self.state)
            self.languages = PlayerLanguages(self.state)
            stack.callback(self.game.rcon.close)
            stack.callback(self.folder.close)
            await self._reach_server()
            await self.game.locate_world()
            gather_store(self.game.properties, self.folder, is_upgrade=self.state.format < FORMAT)
            self.store = Store(self.game.properties.world / STORE_FOLDER, self.errors, self.folder)
            self.ledger = Ledger(self.state, self.clock)
            if self.state.format < FORMAT:
                migrate(self.state, self.ledger, self.store, self.clock())
            self.ai = Ai(self.config, self.state, self.ledger, self.errors, self.events, self.clock)
            self.add_check(self.ai.warnings)
            stack.push_async_callback(self._close)
            yield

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

    async def refresh_files(self, *, with_store: bool = True) -> bool:
        """Of those that are read with no refresh of their own. Return whether that was done."""
        if not self.folder.is_remote:
            return True
        if not await self.game.refresh_files():
            return False
        world = Properties(self.paths).world
        jobs = [self.folder.refresh(world, *WORLD_MARKS, names_only=True)]
        jobs += [refresh_store(world / STORE_FOLDER, self.folder)] if with_store else []
        return all(await asyncio.gather(*jobs))

    def drop_store_cache(self) -> None:
        gather_store(self.game.properties, self.folder, is_upgrade=False)
        self.store.drop_cache(self.game.properties.world / STORE_FOLDER)

    async def flush_errors(self) -> int:
        folder, keep = self.store.folder / LOG_FOLDER, self.config.settings.max_log_files
        return await asyncio.to_thread(self.errors.flush, folder, keep, self.folder)

    async def keep_flushing_errors(self) -> None:
        while True:
            self._flush_minutes = self.config.settings.flush_interval_minutes
            await wait_for_event(self._flush_is_due, self._flush_minutes * 60)
            await self.flush_errors()

    async def _reach_server(self) -> None:
        """A shell's command can make do with the copy. The daemon must find the log's end."""
        if not await self.refresh_files():
            problem = self.folder.problem or LinkError(LINK_DROPPED)
            if self.is_daemon or not self.paths.properties.exists():
                raise problem
            log.warning("%s", problem)

    async def _refresh_for(self, phase: ServerPhase) -> None:
        """Little once it is ready, which it says twice: players are waiting by then."""

        async def refresh() -> bool:
            if phase is ServerPhase.STARTING:
                return await self.refresh_files()
            marks = self.folder.refresh(self.game.properties.world, *WORLD_MARKS, names_only=True)
            properties = self.folder.refresh(self.paths.properties)
            log_start = refresh_start_of_log(self.paths.log, self.folder)
            return all(await asyncio.gather(properties, log_start, marks))

        is_news, self._phase = phase is not self._phase, phase
        if phase is ServerPhase.STARTING or (phase is ServerPhase.READY and is_news):
            while self.folder.is_remote and not await refresh():
                await asyncio.sleep(self.folder.poll_seconds)

    def _follow_flush_interval(self, _event: ConfigChanged) -> None:
        if self._flush_minutes != self.config.settings.flush_interval_minutes:
            self._flush_is_due.set()

    def _follow_server(self, phase: ServerPhase) -> None:
        if phase is ServerPhase.STOPPING:
            self._flush_is_due.set()
        else:  # The world may have been renamed or restored while the server was down.
            self.drop_store_cache()

    async def _close(self) -> None:
        await self.tasks.cancel()
        await self.ai.close()
        await self.game.outbox.close()
        self.store.close()
        await asyncio.wait([self.tasks.start(self.flush_errors())])  # A failure is only logged.
        self.audit.close()
        try:
            await self.folder.finish_sending(seconds=_SENDING_SECONDS)
        except BridgeError as error:
            log.warning("%s", error)
