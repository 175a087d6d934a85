"""Takes datapacks' requests to the store in the order asked, and does each write once."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from bridge.common.errors import BridgeError
from bridge.common.tasks import Tasks
from bridge.features.datapack.journal import Journal
from bridge.features.datapack.messages import Response, Ticket, success
from bridge.host import Host

_WRITES = ("set", "delete")


class Job(NamedTuple):
    ticket: Ticket
    callback: str
    request: object


class StoreQueue:
    def __init__(
        self,
        host: Host,
        tasks: Tasks,
        perform: Callable[[Job], Awaitable[Response]],
        on_done: Callable[[Job, Response], object],
    ) -> None:
        self._host, self._tasks, self._perform, self._on_done = host, tasks, perform, on_done
        self._waiting: deque[Job] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._journal: tuple[int, Journal] | None = None

    def add(self, job: Job) -> None:
        self._waiting.append(job)
        if not self._worker or self._worker.done():
            self._worker = self._tasks.start(self._work())

    async def _work(self) -> None:
        while self._waiting:
            journal = await self._open_journal()
            jobs = [self._waiting.popleft()]  # A run of `set` goes together, and shares a write.
            while self._waiting and jobs[0].ticket.kind == self._waiting[0].ticket.kind == "set":
                jobs.append(self._waiting.popleft())
            responses = await asyncio.gather(*(self._once(job, journal) for job in jobs))
            written = {
                job.ticket.key: bool(response.data.get("found"))
                for job, response in zip(jobs, responses, strict=True)
                if job.ticket.kind in _WRITES and response.data["ok"]
            }
            if written:
                with contextlib.suppress(OSError):  # A full disk fails the next write too.
                    await asyncio.to_thread(journal.add, written)
            for job, response in zip(jobs, responses, strict=True):
                self._on_done(job, response)
            # On record before the next, or after a kill a `get` would see a later value.
            with contextlib.suppress(BridgeError):  # The state has said why, and tries again.
                await self._host.state.flush()

    async def _once(self, job: Job, journal: Journal) -> Response:
        if (found := journal.done.get(job.ticket.key)) is None:
            return await self._perform(job)
        return Response(success(found=found) if job.ticket.kind == "delete" else success())

    async def _open_journal(self) -> Journal:
        connection = self._host.game.rcon.connections
        if not self._journal or self._journal[0] != connection:
            self._journal = connection, await asyncio.to_thread(Journal, self._host.store.folder)
        return self._journal[1]
