"""Runs datapacks' store requests in the order asked, and makes each write only once."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

from bridge.common.errors import BridgeError
from bridge.common.tasks import Tasks
from bridge.features.datapack import store_requests
from bridge.features.datapack.journal import Journal, WriteResult
from bridge.features.datapack.messages import Job, Response, success
from bridge.host import Host
from bridge.minecraft import snbt


class StoreQueue:
    """A queue of store requests, with one worker task while any are waiting.

    `catch_errors` turns a job's failure into a response, and `on_done` is given each response.
    """

    def __init__(
        self,
        host: Host,
        tasks: Tasks,
        catch_errors: Callable[[Job, Awaitable[Response]], Awaitable[Response]],
        on_done: Callable[[Job, Response], object],
    ) -> None:
        self._host = host
        self._tasks = tasks
        self._catch_errors = catch_errors
        self._on_done = on_done
        self._waiting: deque[Job] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._journaled: dict[str, WriteResult] = {}
        """The results of the writes that the journal had when it was read, by ticket key."""
        self._journal_read_on: int | None = None
        """The number of the RCON connection during which the journal was last read."""

    def add(self, job: Job) -> None:
        """Queue a job, and start the worker if it is not running."""
        self._waiting.append(job)
        if not self._worker or self._worker.done():
            self._worker = self._tasks.start(self._work())

    async def _work(self) -> None:
        """Run the waiting jobs in order, until none is left."""
        while self._waiting:
            await self._reload_journal_if_reconnected()
            await self._run_batch(self._take_batch())
            # Save the responses before the next job, or after a kill a `get` would see a later
            # value. If that fails, the state has logged why, and tries again.
            with contextlib.suppress(BridgeError):
                await self._host.state.flush()

    async def _reload_journal_if_reconnected(self) -> None:
        """Read the journal once for each RCON connection.

        That is enough, because only a server that has restarted brings old requests back.
        """
        while self._journal_read_on != self._host.game.rcon.connections:
            connection = self._host.game.rcon.connections
            await self._host.log_reader.catch_up()  # The server may have started on another world.
            journal = self._journal()
            await journal.refresh()
            self._journaled = await asyncio.to_thread(journal.read)
            self._journal_read_on = connection

    def _take_batch(self) -> list[Job]:
        """Take the next job, or a whole run of plain `set` jobs, which can share a disk write."""
        jobs = [self._waiting.popleft()]
        while self._waiting and jobs[0].is_plain_set and self._waiting[0].is_plain_set:
            jobs.append(self._waiting.popleft())
        return jobs

    async def _run_batch(self, jobs: list[Job]) -> None:
        """Run jobs together, journal their plain sets and deletes, and hand on the responses."""
        journal = self._journal()
        responses = await asyncio.gather(*(self._perform_once(job, journal) for job in jobs))
        written = {
            job.ticket.key: WriteResult(found=bool(response.data.get("found")))
            for job, response in zip(jobs, responses, strict=True)
            if (job.is_plain_set or job.ticket.kind == "delete") and response.data["ok"]
        }
        if written:
            await asyncio.to_thread(journal.add, written)
        for job, response in zip(jobs, responses, strict=True):
            self._on_done(job, response)

    def _journal(self) -> Journal:
        """Return the journal of the store's current folder."""
        return Journal(self._host.store.folder, self._host.folder)

    async def _perform_once(self, job: Job, journal: Journal) -> Response:
        """Run a job, or repeat its earlier response if the journal shows that it was done."""
        earlier = self._journaled.get(job.ticket.key)
        if earlier is None:
            return await self._catch_errors(job, store_requests.perform(self._host, job, journal))
        if earlier.number:
            return Response(success(value=snbt.parse(earlier.number, keep_types=True)))
        if job.ticket.kind == "delete":
            return Response(success(found=earlier.found))
        return Response(success())
