"""An event loop that skips idle time, and providers in memory, so that no test has to sleep.

Nothing here depends on a socket, a thread or the real clock, so a run is the same under any load.
A hang costs no real time, so a test that something does not wait needs an `asyncio.timeout`.
"""

import asyncio
import concurrent.futures
import inspect
import json

import httpx

from bridge.ai.providers.client import LazyClient
from bridge.ai.providers.http import HttpClient
from tests.mock_provider import MockProvider, Received, completion


def skip_idle_time(monkeypatch):
    """Make the running loop's clock stand still while there is work, and then jump to a timer."""
    loop, now = asyncio.get_running_loop(), 1000.0
    select, wrap_future = loop._selector.select, asyncio.wrap_future

    def select_without_waiting(timeout):
        nonlocal now
        if timeout is None:
            return select(None)
        events = select(0)
        if not events:
            now += timeout
        return events

    def finish_in_no_time(future, **options):
        """Block the loop for a thread's work, such as a write, or it would look like idle time."""
        concurrent.futures.wait([future])
        return wrap_future(future, **options)

    monkeypatch.setattr(loop, "time", lambda: now)
    monkeypatch.setattr(loop._selector, "select", select_without_waiting)
    monkeypatch.setattr(asyncio, "wrap_future", finish_in_no_time)
    monkeypatch.setattr(asyncio.futures, "wrap_future", finish_in_no_time)


class SimulatedProvider:
    """A MockProvider without a socket.

    `behaviour` may also be a coroutine function, and a body an async iterator. Among the pieces of
    a body, a number is a pause of that many seconds, and an asyncio.Event is waited for.
    """

    replies = MockProvider.replies

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/v1"
        self.requests = []
        self.behaviour = lambda request: completion(f"You said: {request.last_text}")
        self._is_open = asyncio.Event()
        self._is_open.set()

    def answers_after(self, seconds, text):
        """Give this answer to every request, after a pause."""
        self.behaviour = lambda _request: asyncio.sleep(seconds, completion(text))

    def hold(self):
        """Take requests, but answer none until `release`."""
        self._is_open.clear()

    def release(self):
        self._is_open.set()

    async def respond(self, request):
        received = Received(
            request.url.path, dict(request.headers), json.loads(request.content or "{}")
        )
        self.requests.append(received)
        await asyncio.sleep(0.001)  # Requests that are sent together are in flight together.
        await self._is_open.wait()
        reply = self.behaviour(received)
        status, headers, body = await reply if inspect.isawaitable(reply) else reply
        return httpx.Response(status, headers=headers, content=play(body))


async def play(body):
    """Yield the bytes of a reply's body, with its pauses."""
    if isinstance(body, dict | list):
        body = json.dumps(body).encode()
    if inspect.isasyncgen(body):
        async for piece in body:
            yield piece
        return
    for piece in [body] if isinstance(body, bytes) else body:
        if isinstance(piece, bytes):
            yield piece
        elif isinstance(piece, asyncio.Event):
            await piece.wait()
        else:
            await asyncio.sleep(piece)


class SimulatedNetwork(LazyClient):
    """Gives the bridge its real HTTP client, with every connection leading to these providers."""

    def __init__(self):
        self._providers = {}
        self._pool = httpx.AsyncClient(transport=httpx.MockTransport(self._route), trust_env=False)

    def add_provider(self):
        port = len(self._providers) + 1
        self._providers[port] = SimulatedProvider(port)
        return self._providers[port]

    def connect(self):
        client = HttpClient()
        client.pool_for = lambda _provider: self._pool
        return client

    async def aclose(self):
        """There are no connections to close."""

    async def _route(self, request):
        if request.url.port not in self._providers:
            raise httpx.ConnectError("All connection attempts failed")
        return await self._providers[request.url.port].respond(request)
