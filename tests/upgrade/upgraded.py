"""Today's daemon on a copy of a folder that a release filled."""

import contextlib

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import build_host
from tests.mock_provider import completion
from tests.rigs.pack_author import Author

STEVE, ALEX = "a129a434-c183-45ed-b410-bc99d66a73aa", "26f7c723-bd3e-42d1-abd0-01c4af74551f"


class Upgraded:
    """It runs in the test's process, on a clock that the test moves by changing `now`."""

    def __init__(self, server, now):
        self.server, self.now, self.author = server, now, Author(server, None)
        self._running = contextlib.AsyncExitStack()

    async def restart(self):
        await self.stop()
        self.host = build_host(Paths(self.server.folder), is_daemon=True, clock=lambda: self.now)
        await self._running.enter_async_context(running(self.host))

    async def stop(self):
        await self._running.aclose()

    async def reply(self, words):
        return await self.host.commands.run(Sender(Channel.SHELL), f"dbwapi {words}")

    async def data(self, words):
        reply = await self.reply(words)
        assert not reply.status, reply.text
        return reply.data

    def join(self, name, uuid):
        player = self.server.join(name)
        assert player.uuid == uuid
        return player


def call_feed_and_report(request):
    """Play a model that calls the action `feed`, and then repeats its result."""
    if request.body["messages"][-1]["role"] == "tool":
        return completion(f"Result: {request.last_text}")
    return completion(calls=[("feed", {"count": 1})])
