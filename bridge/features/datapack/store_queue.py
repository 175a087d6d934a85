"""Takes datapacks' requests to the store in the order asked, and does each write once."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

from bridge.common.errors import BridgeError
from bridge.common.tasks import Tasks
from bridge.features.datapack import store_requests
from bridge.features.datapack.journal import Done, Journal
from bridge.features.datapack.messages import Job, Response, success
from bridge.host import Host
from bridge.minecraft import snbt


class StoreQueue:
    def __init__(
        self,
        host: Host,
        tasks: Tasks,
        catch: Callable[[Job, Awaitable[Response]], Awaitable[Response]],
        on_done: Callable[[Job, Response], object],
    ) -> None:
        """`catch` makes a response of a failure."""
        self._host, self._tasks, self._catch, self._on_done = host, tasks, catch, on_done
        self._waiting: deque[Job] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._done: dict[str, Done] = {}
        self._read_on: int | None = None
        """Which connection. Only a server that has restarted brings requests back."""

    def add(self, job: Job) -> None:
        self._waiting.append(job)
        if not self._worker or self._worker.done():
            self._worker = self._tasks.start(self._work())

    async def _work(self) -> None:
        while self._waiting:
            while self._read_on != (connection := self._host.game.rcon.connections):
                await self._host.log_reader.catch_up()  # It may have started on another world.
                await (journal := self._journal()).refresh()
                self._done, self._read_on = await asyncio.to_thread(journal.read), connection
            journal = self._journal()
            jobs = [self._waiting.popleft()]  # A run of `set` goes together, and shares a write.
            while self._waiting and jobs[0].is_plain_set and self._waiting[0].is_plain_set:
                jobs.append(self._waiting.popleft())
            responses = await asyncio.gather(*(self._once(job, journal) for job in jobs))
            written = {
                job.ticket.key: Done(bool(response.data.get("found")))
                for job, response in zip(jobs, responses, strict=True)
                if (job.is_plain_set or job.ticket.kind == "delete") and response.data["ok"]
            }
            if written:
                await asyncio.to_thread(journal.add, written)
            for job, response in zip(jobs, responses, strict=True):
                self._on_done(job, response)
            # On record before the next, or after a kill a `get` would see a later value.
            with contextlib.suppress(BridgeError):  # The state has said why, and tries again.
                await self._host.state.flush()

    def _journal(self) -> Journal:
        return Journal(self._host.store.folder, self._host.folder)

    async def _once(self, job: Job, journal: Journal) -> Response:
        if (done := self._done.get(job.ticket.key)) is None:
            return await self._catch(job, store_requests.perform(self._host, job, journal))
        if done.number:
            return Response(success(value=snbt.parse(done.number, keep_types=True)))
        return Response(success(found=done.found) if job.ticket.kind == "delete" else success())
