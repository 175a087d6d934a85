"""Runs one plugin in a real bridge, between a mock game and a mock model."""

import asyncio
import contextlib
import json
import tempfile
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from aiohttp import web

from bridge.commands.command import ROOT, Channel, Sender
from bridge.common.files import write_atomic
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.events import Advancement, Death, ServerStarted, ServerStopped
from bridge.features import build_host
from bridge.features.chat.dispatcher import ChatDispatcher
from bridge.features.plugin_manager.files import as_source
from bridge.minecraft.loglines import ChatLine, LogLine, Presence, Reading
from bridge.plugins.loader import PluginLoader
from bridge.store.category import Category
from bridge.testing.mock_game import MockGame
from bridge.testing.mock_model import MockModel

T = TypeVar("T")

_LOOK_SECONDS = 0.002
_SETTINGS = """
triggers = []
retryWaitSeconds = 0
serverErrorSeconds = 0
"""


class MockServer:
    """Use it in a `with`. Each action waits for the plugin's handlers, raises what they raised,
    and returns the messages that were shown meanwhile."""

    def __init__(self, plugin: str | PathLike[str], settings: str = "") -> None:
        """`plugin` is its file or folder, and `settings` is TOML for the settings file."""
        self._path, self._settings = Path(plugin).resolve(strict=True), settings
        self._game, self._model = MockGame(), MockModel()
        self.commands = self._game.commands
        """The server commands that the plugin has run."""
        self.replies = self._game.replies
        """What the server answers, by a part of the command. To any other it says nothing."""
        self.messages = self._game.messages
        """Each message so far, after its reader's name, or `@a`."""
        self.requests = self._model.requests
        """The body of each request to the AI."""
        self._failures = 0
        self._seen: dict[str, dict[str, str]] = {}
        self._parts = contextlib.AsyncExitStack()
        # On a thread, so that a test can be `async` itself.
        self._runner, self._thread = asyncio.Runner(), ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        try:
            self._run(self._open())
            self.wait(0)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        with self._thread:
            self._run(self._parts.aclose())
            self._thread.submit(self._runner.close).result()

    def ai_answers(self, *answers: object) -> None:
        """Line up text, or JSON values for a shape. None is an outage. After them it echoes."""
        self._model.answers += answers

    def join(self, name: str) -> Player:
        player = self._game.online[name] = Player(name, str(uuid.uuid5(uuid.NAMESPACE_OID, name)))
        self._seen[name] = {"name": name, "uuid": player.uuid}
        write_atomic(self._host.paths.user_cache, json.dumps([*self._seen.values()]).encode())
        self._emit(Presence(name, has_joined=True))
        return player

    def leave(self, player: Player) -> list[str]:
        del self._game.online[player.name]
        return self._emit(Presence(player.name, has_joined=False))

    def chat(self, player: Player, text: str) -> list[str]:
        return self._emit(ChatLine([Reading(player.name, text)], is_on_chat_thread=False))

    def click(self, player: Player) -> list[str]:
        """Send the last link that was shown, such as a code to confirm or `[more]`."""
        return self.chat(player, self._game.links[-1])

    def die(
        self, player: Player, cause: str = "generic", killer: Player | str | None = None
    ) -> list[str]:
        name = killer.name if isinstance(killer, Player) else killer
        message = f"{player.name} was slain by {name}" if name else f"{player.name} died"
        by_player = self._game.online.get(name or "")
        return self._emit(Death(player, cause, name, None, message, by_player))

    def advance(self, player: Player, title: str, kind: str = "task") -> list[str]:
        return self._emit(Advancement(player, title, kind))

    def log(self, message: str) -> list[str]:
        return self._emit(LogLine(message, is_announcement=False))

    def restart(self) -> list[str]:
        left = [shown for player in [*self._game.online.values()] for shown in self.leave(player)]
        return left + self._emit(ServerStopped()) + self._emit(ServerStarted())

    def run_schedules(self) -> list[str]:
        """Call each `every` handler once, now."""
        return self._act(lambda: asyncio.gather(*(run() for run in self._plugin.schedules)))[1]

    def wait(self, seconds: float) -> list[str]:
        """Let what the plugin has spawned go on. Between actions it stands still."""
        return self._act(lambda: asyncio.sleep(seconds))[1]

    def command(self, words: str) -> str:
        """Run `dbwapi <words>` as from a shell, and return the reply."""
        sender = Sender(Channel.SHELL)
        return self._act(lambda: self._host.commands.run(sender, f"{ROOT} {words}"))[0].text

    def use_tool(self, player: Player, name: str, /, **arguments: object) -> object:
        """Call a tool as the assistant's model would, and return what the model would read."""
        tool = self._plugin.tools[name](player, False)
        assert tool, "each is offered to a player in private"
        values = [tool.schema.read(json.dumps(arguments))] if tool.schema else []
        return self._act(lambda: tool.run(*values))[0]

    def category(self, name: str) -> Category:
        return self._host.store.category(name)

    async def _open(self) -> None:
        parts, loop = self._parts, asyncio.get_running_loop()
        paths = Paths(Path(parts.enter_context(tempfile.TemporaryDirectory())))
        game = await asyncio.start_server(self._game.serve, "127.0.0.1", 0)
        model = await loop.create_server(web.Server(self._model.respond), "127.0.0.1", 0)
        game_port, model_port = (server.sockets[0].getsockname()[1] for server in (game, model))
        parts.callback(game.close)
        parts.callback(model.close)
        key = {"apiUrl": f"http://127.0.0.1:{model_port}/v1", "models": [{"name": "mock"}]}
        for path, text in (
            (paths.properties, f"enable-rcon=true\nrcon.port={game_port}\nrcon.password=for-tests"),
            (paths.key_names, json.dumps({"keyNames": {"mock": key}})),
            (paths.settings, _SETTINGS + self._settings),
        ):
            write_atomic(path, text.encode())
        self._host = build_host(paths, is_daemon=True)
        loader = self._host.shared(PluginLoader)
        loader.finders[:] = [lambda: [as_source(self._path)]]
        await parts.enter_async_context(self._host.open())
        (self._plugin,) = loader.registry.in_force

    def _emit(self, event: object) -> list[str]:
        return self._act(lambda: self._host.events.emit_and_wait(event))[1]

    def _act(self, action: Callable[[], Awaitable[T]]) -> tuple[T, list[str]]:
        async def act() -> T:
            result = await action()
            await self._host.game.roster.refresh()
            await asyncio.sleep(_LOOK_SECONDS)
            while len(self._plugin.handlers) or len(self._host.shared(ChatDispatcher).in_progress):
                await asyncio.sleep(_LOOK_SECONDS)
            return result

        seen, guard = len(self.messages), self._plugin.guard
        result = self._run(act())
        if guard.failures > self._failures:
            self._failures = guard.failures
            raise guard.last_error or AssertionError(guard.last_failure)
        return result, [text for _reader, text in self.messages[seen:]]

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return self._thread.submit(self._runner.run, work).result()
