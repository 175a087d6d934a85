"""Runs `dbwapi run`: the bridge, its console, its signal handlers, and perhaps the server."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial

from bridge.common.errors import (
    BridgeError,
    CommandRunningError,
    FolderBusyError,
    LinkError,
    LoginError,
)
from bridge.common.hints import PLAIN_COMMAND
from bridge.common.paths import Paths
from bridge.common.tasks import Tasks, report, wait_for_event
from bridge.common.version import NAME, VERSION
from bridge.events import ConfigChanged, DaemonStarted, DaemonStopping, ServerExited
from bridge.features import build_host
from bridge.host import Host
from bridge.minecraft.follower import follow
from bridge.minecraft.properties import Overrides
from bridge.terminal.console import Console
from bridge.terminal.control import serve_shells
from bridge.terminal.output import start_logging, write_line, writing_in_background
from bridge.terminal.question_lines import showing_questions
from bridge.terminal.server_process import ServerProcess
from bridge.terminal.stdin import reading_input
from bridge.terminal.window import on_window_close
from bridge.text.spans import safe_to_show

log = logging.getLogger(__name__)

_PROPERTIES_POLL_SECONDS = 0.5
_LOCK_RETRY_SECONDS = 0.1
_BUSY_TRIES = 20
_RESTORE_POLL_SECONDS = 2
_LINK_RETRY_SECONDS = 2


async def run_daemon(
    paths: Paths, overrides: Overrides, server_command: Sequence[str] = (), *, plain: bool = False
) -> int:
    """Serve until Ctrl-C, SIGTERM or the end of the server we started. Return the exit code."""
    start_logging()
    logging.getLogger("bridge").setLevel(logging.INFO)
    server = ServerProcess(server_command, paths.root) if server_command else None
    daemon = _Daemon(paths, overrides, server, plain=plain)
    _handle_signal("SIGINT", daemon.interrupt)
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        _handle_signal(name, daemon.stop)
    on_window_close(partial(asyncio.get_running_loop().call_soon_threadsafe, daemon.stop))
    with writing_in_background():
        code = await daemon.run()
        log.info("Stopped.")
    return code


@contextlib.asynccontextmanager
async def running(host: Host) -> AsyncIterator[None]:
    """Open the host, start what its features have declared, and stop it all again."""

    def set_log_level(_event: object = None) -> None:
        # Set only our own logger's level: httpx would log each URL with its query.
        level = logging.DEBUG if host.config.settings.debug_logging else logging.INFO
        logging.getLogger("bridge").setLevel(level)

    async with host.open(), serve_shells(host.paths, host.commands) as publish_channel:
        set_log_level()
        host.on(ConfigChanged, set_log_level)
        host.ai.warm_up()
        for warning in host.warnings():
            if warning not in host.state.losses:  # Losses were logged when they were found.
                log.warning("%s", warning)
        if disk_problem := await host.disk_problem():
            log.warning("%s", disk_problem)
        tasks = Tasks()
        follower = await follow(host.paths.log, host.folder, host.log_reader.words)
        with contextlib.closing(follower), showing_questions(host.events):
            try:
                await host.events.emit_and_wait(DaemonStarted())
                tasks.keep_running(partial(host.log_reader.read, follower))
                tasks.keep_running(partial(_keep_files_written, host, publish_channel))
                for work in host.background_work:
                    tasks.keep_running(work)
                followed = host.folder.where(host.paths.log)
                log.info("%s %s is ready, following %s", NAME, VERSION, followed)
                yield
            finally:
                await tasks.cancel()
                host.ai.stop()  # This tells whoever is still waiting for an answer.
                await host.events.emit_and_wait(DaemonStopping())


async def _keep_files_written(host: Host, publish_channel: Callable[[], None]) -> None:
    """Write the state and the control file again whenever they are missing or behind.

    A full disk may get room, and someone may delete `.aidbwapi/` while the daemon runs.
    """
    while True:
        await asyncio.sleep(_RESTORE_POLL_SECONDS)
        with contextlib.suppress(BridgeError):  # The disk is full, which each write reports.
            if host.state.is_behind:
                await host.state.flush()
        with contextlib.suppress(BridgeError):
            if not host.paths.control.exists():
                await asyncio.to_thread(publish_channel)


class _Daemon:
    """Starts and stops the bridge, its console and the optional server, in the right order."""

    def __init__(
        self, paths: Paths, overrides: Overrides, server: ServerProcess | None, *, plain: bool
    ) -> None:
        self._paths = paths
        self._overrides = overrides
        self._server = server
        self._stopping = asyncio.Event()
        self._exit_stack = contextlib.AsyncExitStack()
        self._tasks = Tasks()
        self._host: Host | None = None
        self.interrupt = partial(self.stop, ServerProcess.interrupt)
        self._console = Console(server.send_line if server else None, self._run_program)
        self._input = reading_input(
            self._console, paths.private / "history", self.interrupt, plain=plain
        )

    def stop(self, how: Callable[[ServerProcess], None] = ServerProcess.stop) -> None:
        """Begin to shut down. If we started a server, stop it by calling `how`."""
        self._stopping.set()
        if self._server and self._server.has_started:
            how(self._server)

    async def run(self) -> int:
        """Run until told to stop or until the server exits, and return the exit code.

        The server runs even if the bridge cannot, since our failure must not lock players out.
        """
        async with self._exit_stack:
            server = self._server
            if not server:
                await self._start_bridge()
                async with self._input, contextlib.aclosing(self._console):
                    await self._stopping.wait()
                return 0
            is_new = not self._paths.properties.is_file()
            if is_new:
                log.info(
                    "This server is new. The bridge will start when the server has created "
                    "server.properties."
                )
            # The bridge starts before the server, so that the whole log is followed.
            is_up = not is_new and await self._try_to_start_bridge()
            if self._stopping.is_set():
                return 0
            await server.start()
            if self._stopping.is_set():  # The signal came while the server was being started.
                server.stop()
            if not is_up:
                self._tasks.start(self._start_bridge_later(is_new=is_new))
            async with self._input, contextlib.aclosing(self._console):
                code = await server.exit_code()
                await self._tasks.cancel()
                if self._host and not self._stopping.is_set():
                    await self._host.events.emit_and_wait(ServerExited(code))
        return code

    async def _start_bridge(self) -> None:
        """Start the bridge and connect the console to it, unless the daemon is stopped first."""
        if host := await self._open_when_free():
            self._host = host
            # What start-up made stays for good. Scanning it in each full garbage collection would
            # hold up every reply for about a game tick.
            gc.collect()
            gc.freeze()
            self._console.connect(host.commands)
            if self._server and not self._server.has_loaded:
                host.game.expect_down()

    async def _open_when_free(self) -> Host | None:
        """Open the host once the folder is free and reachable, or return None if told to stop.

        A shell command is waited for however long it takes, and any other holder of the lock only
        for a moment.
        """
        tries = 0
        has_warned = False
        if self._paths.is_remote:
            log.info("Connecting over SFTP, and reading the server's files.")
        while not self._stopping.is_set():
            host = build_host(self._paths, self._overrides, is_daemon=True)
            try:
                await self._exit_stack.enter_async_context(running(host))
            except FolderBusyError as error:
                tries += 1
                if tries >= _BUSY_TRIES and not isinstance(error, CommandRunningError):
                    raise
                if tries == _BUSY_TRIES:
                    log.info("Waiting for another dbwapi command in this folder to finish.")
                await asyncio.sleep(_LOCK_RETRY_SECONDS)
            except LinkError as error:
                if isinstance(error, LoginError):
                    raise
                if not has_warned:
                    log.warning("%s The bridge keeps trying.", error)
                has_warned = True
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), _LINK_RETRY_SECONDS)
            else:
                return host
        return None

    async def _try_to_start_bridge(self) -> bool:
        """Start the bridge, or log why it cannot start and return False. A busy folder raises."""
        try:
            await self._start_bridge()
        except FolderBusyError:
            raise
        except Exception as error:
            report(error)
            log.warning(
                "The server runs without the bridge. Fix the problem above, then type this here: "
                "dbwapi reload"
            )
            self._console.drop_waiting()
            return False
        return True

    async def _start_bridge_later(self, *, is_new: bool) -> None:
        """Start the bridge while the server runs, and retry whenever a command is typed for it.

        For a new server, the first try is as soon as it has written its server.properties.
        """
        while not self._paths.properties.is_file():
            await asyncio.sleep(_PROPERTIES_POLL_SECONDS)
        is_up = is_new and await self._try_to_start_bridge()
        while not is_up:
            await wait_for_event(self._console.has_waiting_command, None)
            is_up = await self._try_to_start_bridge()

    async def _run_program(self, words: list[str]) -> None:
        """Run `dbwapi init` or `dbwapi doctor` for someone whose panel has no shell."""
        given = self._overrides
        variables = {
            "DBWAPI_COMMAND": PLAIN_COMMAND,  # The hints will be read in the bridge console.
            "DBWAPI_SERVER": self._paths.root,
            "DBWAPI_RCON_HOST": given.rcon_host,
            "DBWAPI_RCON_PORT": given.rcon_port,
            "DBWAPI_RCON_PASSWORD": given.rcon_password.reveal() if given.rcon_password else None,
            "DBWAPI_LOG": self._paths.log,
            "PYTHONIOENCODING": "utf-8",
        }
        program = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bridge", *words),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {name: str(value) for name, value in variables.items() if value},
        )
        try:
            output, _ = await program.communicate()
        finally:
            if program.returncode is None:
                program.terminate()
                await program.wait()
        write_line(safe_to_show(output.decode(errors="replace").rstrip()))


def _handle_signal(name: str, handle: Callable[[], object]) -> None:
    """Call `handle` on the event loop whenever the named signal arrives."""
    loop = asyncio.get_running_loop()
    number = getattr(signal, name, None)
    if not number or (name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN):
        return  # This system has no such signal, or nohup has asked to ignore it.
    if sys.platform == "win32":  # Windows lacks add_signal_handler.
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(handle))
    else:
        loop.add_signal_handler(number, handle)
