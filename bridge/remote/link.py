"""Keeps a session open, on a thread of its own: the daemon, its workers and `init` all use it."""

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from functools import cached_property
from typing import Any, TypeVar

from bridge.common.backoff import Backoff
from bridge.common.errors import ConfigError, LinkError, LoginError
from bridge.common.i18n import speaking
from bridge.common.paths import Paths
from bridge.remote.login import Login, avoid_repeating_refused_login, load_login
from bridge.remote.session import Session

T = TypeVar("T")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5


class Link:
    """An SFTP session that reconnects on demand, with an event loop and a thread of its own."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._session: Session | None = None
        self._connecting = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._closed = asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name="sftp", daemon=True)
        self._starting = threading.Lock()
        self._is_closed = False
        self._backoff = Backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        self._next_try = 0.0
        self.problem: LinkError | None = None

    @cached_property
    def login(self) -> Login:
        """The saved login, as of the last attempt to connect."""
        return load_login(self._paths)

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Schedule work on the link's loop, from any thread. After `close`, it is cancelled."""
        with self._starting, speaking(None):
            if self._is_closed:
                work.close()
                cancelled = Future[T]()
                cancelled.cancel()
                return cancelled
            if self._thread.ident is None:
                self._thread.start()
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run work on the link's loop, and block until its result is ready."""
        try:
            return self.start(work).result()
        except CancelledError:
            raise LinkError("The bridge is stopping. Ask again once it is back.") from None

    def close(self) -> None:
        """Close the session and stop the thread, cancelling any work in flight."""
        with self._starting:
            self._is_closed = True
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closed.set)
            self._thread.join(1)

    async def session(self) -> Session:
        """Return the open session, connecting first if need be. Call this on the link's loop.

        While it waits to retry a failed connection, it raises the last LinkError at once.
        """
        async with self._connecting:
            if not self._session or self._session.is_closed:
                self._session = await self._connect()
            return self._session

    async def _connect(self) -> Session:
        """Open a new session with the login as it is saved now, and back off after a failure."""
        if self.problem and time.monotonic() < self._next_try:
            raise self.problem.with_traceback(None)
        try:
            self.login = load_login(self._paths)
            with avoid_repeating_refused_login(self._paths, self.login):
                session = await Session.connect(self.login)
        except (LinkError, ConfigError) as error:
            self.problem = error if isinstance(error, LinkError) else LoginError(error)
            self._next_try = time.monotonic() + self._backoff.next_wait()
            raise self.problem from None
        self.problem = None
        self._backoff.reset()
        return session

    def _run_loop(self) -> None:
        """Run the link's event loop until the link is closed. This is the thread's target."""

        async def until_closed() -> None:
            await self._closed.wait()
            if self._session:
                self._session.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(until_closed())
