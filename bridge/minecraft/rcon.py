"""Runs server commands one at a time on a worker thread, connecting again whenever it must.

A command whose reply is lost is not sent again, unless its caller says that it is safe to repeat.
"""

import asyncio
import itertools
import queue
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from bridge.common.errors import BridgeError, RconError, RconLostError
from bridge.common.files import cause
from bridge.common.i18n import N_
from bridge.minecraft.connection import MAX_COMMAND_BYTES, Connection, WrongPasswordError, byte_size
from bridge.minecraft.properties import RconLogin

RCON_TIMEOUT_SECONDS = 10
"""Limit: The time that the server has to reply over RCON. The command fails, and the bridge
reconnects."""
_RETRY_SECONDS = 0.25
_IDLE_CHECK_SECONDS = 2
_QUIET_SECONDS = 0.02  # Longer than the gap between the commands of one job.


class _Job(NamedTuple):
    """A queued command. Jobs sort with the urgent ones first, and then in order of arrival."""

    is_routine: bool
    number: int
    command: str = ""
    may_repeat: bool = False
    reply: Future[str] | None = None
    """The future for the reply. A job with None stops the worker."""


class Rcon:
    """An asynchronous RCON client with a priority queue, which connects on demand."""

    def __init__(
        self, login: Callable[[], RconLogin], timeout: float = RCON_TIMEOUT_SECONDS
    ) -> None:
        self._login = login
        self._timeout = timeout
        self._jobs: queue.PriorityQueue[_Job] = queue.PriorityQueue()
        self._numbers = itertools.count()
        self._worker = threading.Thread(target=self._run_jobs, name="rcon", daemon=True)
        self._connection: Connection | None = None
        self._last_failure = (0.0, "")
        self._waiting = 0
        self._busy_until = 0.0
        self._idle_lock = asyncio.Lock()
        self.on_drop: Callable[[], object] | None = None
        """Called on the worker's thread when a connection has ended, even an idle one."""
        self.connections = 0
        """How many connections have been made. When this changes, the server may have restarted."""

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    async def run(self, command: str, *, urgent: bool = False, may_repeat: bool = False) -> str:
        """Run a command, and return the server's reply. Raises RconError.

        If the connection drops with no sign of a reply, the command may or may not have run. It is
        sent once more only if `may_repeat` says that running it twice is harmless.
        """
        self._waiting += 1
        try:
            return await self._send(command, urgent, may_repeat)
        finally:
            self._waiting -= 1
            self._busy_until = time.monotonic() + _QUIET_SECONDS

    async def run_when_idle(self, command: str) -> str:
        """Run a command once no other is waiting, and return the server's reply.

        A lagging server may run just one command a tick, so the others must come first.
        """
        async with self._idle_lock:
            while self._waiting or time.monotonic() < self._busy_until:
                await asyncio.sleep(_QUIET_SECONDS)
            return await self._send(command, urgent=False, may_repeat=False)

    def close(self) -> None:
        """Tell the worker to disconnect and stop, ahead of any queued command."""
        self._jobs.put(_Job(is_routine=False, number=-1))

    async def _send(self, command: str, urgent: bool, may_repeat: bool) -> str:
        """Queue a command for the worker, and wait for its reply."""
        size = byte_size(command)
        if size > MAX_COMMAND_BYTES:
            message = N_(
                "That command is {size:,} bytes long, but RCON allows only {limit:,}. Split it "
                "into shorter commands."
            )
            raise RconError(message, size=size, limit=MAX_COMMAND_BYTES)
        if self._worker.ident is None:
            self._worker.start()
        reply = Future[str]()
        self._jobs.put(_Job(not urgent, next(self._numbers), command, may_repeat, reply))
        return await asyncio.wrap_future(reply)

    def _run_jobs(self) -> None:
        """Run the queued commands until closed. This is the worker thread's target."""
        while (job := self._next_job()).reply is not None:
            if job.reply.set_running_or_notify_cancel():
                try:
                    job.reply.set_result(self._exchange(job.command, job.may_repeat))
                except Exception as error:  # The caller gets it; this thread must go on.
                    job.reply.set_exception(error)
        self._disconnect()

    def _next_job(self) -> _Job:
        """Block until a job is queued, and meanwhile notice if the connection drops."""
        while True:
            try:
                return self._jobs.get(timeout=_IDLE_CHECK_SECONDS)
            except queue.Empty:
                if self._connection and not self._connection.is_alive():
                    self._disconnect()

    def _exchange(self, command: str, may_repeat: bool) -> str:
        """Send one command and return its reply, reconnecting first if need be."""
        if not (self._connection and self._connection.is_alive()):
            self._disconnect()
            self._connection = self._connect()
        try:
            return self._connection.command(command)
        except OSError as error:
            has_run = self._connection.reply_has_begun or isinstance(error, TimeoutError)
            self._disconnect()
            if may_repeat and not has_run:
                # Retry once, and report any failure as a lost reply. A plain failure to connect
                # would tell the caller that the command was never sent.
                try:
                    return self._exchange(command, may_repeat=False)
                except RconError as again:
                    has_run = isinstance(again, RconLostError) and again.has_likely_run
            lost = RconLostError(
                "The server's reply over RCON was lost ({reason}), so the command may or may not "
                "have run. The bridge reconnects by itself.",
                reason=cause(error),
            )
            lost.has_likely_run = has_run
            raise lost from None

    def _connect(self) -> Connection:
        """Open a new connection, or fail at once if a slow attempt has just failed."""
        failed_at, problem = self._last_failure
        # Otherwise each of a hundred queued commands would wait for a time-out of its own.
        if problem and time.monotonic() - failed_at < _RETRY_SECONDS:
            raise RconError(problem)
        try:
            connection = log_in(self._login(), self._timeout)
        except BridgeError as error:
            if not isinstance(error.__cause__, ConnectionError):  # A refusal costs nothing.
                self._last_failure = time.monotonic(), str(error)
            raise RconError(str(error)) from None
        self.connections += 1
        return connection

    def _disconnect(self) -> None:
        """Close the connection if there is one, and call `on_drop`."""
        if self._connection:
            self._connection.close()
            self._connection = None
            if on_drop := self.on_drop:
                on_drop()


def log_in(login: RconLogin, timeout: float) -> Connection:
    """Connect and log in to RCON, or raise an RconError that says what to do."""
    as_written = login.password.reveal()
    # A space after the password is part of it only if it was there when the server started.
    for password in dict.fromkeys([as_written, as_written.strip()]):
        connection = Connection(*login.folder.route(login.host, login.port), password, timeout)
        try:
            connection.connect()
        except WrongPasswordError:
            continue
        except (socket.gaierror, UnicodeError) as error:
            raise RconError(
                "Cannot reach RCON at {address}: that host name was not found. Check the name in "
                "--rcon-host, or server-ip in server.properties. In Docker, check that the "
                "server's container is running.",
                address=login.address,
            ) from error
        except OSError as error:
            if login.folder.rcon_place.is_in_clear:
                raise RconError(
                    "Cannot reach RCON at {address}: {reason}. Start or restart the server in your "
                    "panel. If that does not help, check that the panel lists this port for your "
                    "server. To use another port, run dbwapi init.",
                    address=login.address,
                    reason=cause(error),
                ) from error
            raise RconError(
                "Cannot reach RCON at {address}: {reason}. Start the server. If it is already "
                "running, restart it, because it reads its RCON settings only when it starts.",
                address=login.address,
                reason=cause(error),
            ) from error
        return connection
    raise RconError(
        "The server at {address} refused the RCON password. If you changed rcon.password in "
        "server.properties, restart the server. If you run several servers, give each its own "
        "rcon.port.",
        address=login.address,
    )
