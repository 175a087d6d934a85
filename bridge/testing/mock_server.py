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

_POLL_SECONDS = 0.002
_SETTINGS = """
triggers = []
retryWaitSeconds = 0
serverErrorSeconds = 0
"""


class MockServer:
    """Runs one plugin in a real bridge, with a simulated server and a mock provider.

    It uses a temporary folder, and needs no API key. Each action waits for the plugin's handlers,
    raises what they raised, and returns the messages that were shown meanwhile, unless its entry
    says otherwise. There is no persona `!ai`, so use a Voice, or let a setting name the persona.

    Args:
        plugin: The plugin's file or folder.
        settings: TOML to add to the settings file.

    Example:
        from bridge.testing import MockServer

        with MockServer("config/aidbwapi_plugins/bard.py") as server:
            steve = server.join("Steve")
            server.ai_answers("La la")
            assert server.chat(steve, "!bard creepers") == ["La la"]
    """

    def __init__(self, plugin: str | PathLike[str], settings: str = "") -> None:
        """Take the plugin's file or folder, and any TOML to add to the settings file."""
        self._path = Path(plugin).resolve(strict=True)
        self._settings = settings
        self._game = MockGame()
        self._model = MockModel()
        self.commands = self._game.commands
        """The server commands that the plugin has run.

        Example:
            assert server.commands == []
        """
        self.replies = self._game.replies
        """What the server replies to a command that contains these words.

        No command is really run, and most get an empty reply.

        Example:
            server.replies["clear"] = "Removed 1 item(s)"
        """
        self.messages = self._game.messages
        """Each message so far, as a pair of its reader's name (or `@a`) and its text.

        Example:
            assert ("Steve", "Welcome!") in server.messages
        """
        self.requests = self._model.requests
        """The body of each request that was sent to the AI.

        Example:
            assert server.requests == []
        """
        self._failures = 0
        self._user_cache: dict[str, dict[str, str]] = {}
        self._exit_stack = contextlib.AsyncExitStack()
        # The bridge's loop runs on its own thread, so that a test can be `async` itself.
        self._runner = asyncio.Runner()
        self._thread = ThreadPoolExecutor(1)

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
            self._run(self._exit_stack.aclose())
            self._thread.submit(self._runner.close).result()

    def ai_answers(self, *answers: object) -> None:
        """Queue the model's next answers: text, JSON values for a shape, or None for an outage.

        When they are used up, the model repeats each question.

        Example:
            server.ai_answers("La la", {"roll": 4}, None)
        """
        self._model.answers += answers

    def join(self, name: str) -> Player:
        """Have a player join, and return that Player.

        Example:
            alex = server.join("Alex")
        """
        player = Player(name, str(uuid.uuid5(uuid.NAMESPACE_OID, name)))
        self._game.online[name] = player
        self._user_cache[name] = {"name": name, "uuid": player.uuid}
        write_atomic(self._host.paths.user_cache, json.dumps([*self._user_cache.values()]).encode())
        self._emit(Presence(name, has_joined=True))
        return player

    def leave(self, player: Player) -> list[str]:
        """Have a player leave.

        Example:
            server.leave(steve)
        """
        del self._game.online[player.name]
        return self._emit(Presence(player.name, has_joined=False))

    def chat(self, player: Player, text: str) -> list[str]:
        """Have a player send a line of chat.

        Example:
            server.chat(steve, "!bard creepers")
        """
        return self._emit(ChatLine([Reading(player.name, text)], is_on_chat_thread=False))

    def click(self, player: Player) -> list[str]:
        """Send the last link that was shown, such as a code to confirm or `[more]`.

        Example:
            server.chat(steve, "!gift"); server.click(steve)
        """
        return self.chat(player, self._game.links[-1])

    def die(
        self, player: Player, cause: str = "generic", killer: Player | str | None = None
    ) -> list[str]:
        """Have a player die. The killer is another player, or the name of a mob.

        Example:
            server.die(steve, "mob", "Zombie")
        """
        name = killer.name if isinstance(killer, Player) else killer
        message = f"{player.name} was slain by {name}" if name else f"{player.name} died"
        by_player = self._game.online.get(name or "")
        return self._emit(Death(player, cause, name, None, message, by_player))

    def advance(self, player: Player, title: str, kind: str = "task") -> list[str]:
        """Have a player make an advancement. `kind` is `task`, `goal` or `challenge`.

        Example:
            server.advance(steve, "Stone Age")
        """
        return self._emit(Advancement(player, title, kind))

    def log(self, message: str) -> list[str]:
        """Have the server log a line.

        Example:
            server.log("Can't keep up!")
        """
        return self._emit(LogLine(message, is_announcement=False))

    def restart(self) -> list[str]:
        """Have every player leave, and the server stop and start again.

        Example:
            server.restart()
        """
        shown = []
        for player in list(self._game.online.values()):
            shown += self.leave(player)
        shown += self._emit(ServerStopped())
        shown += self._emit(ServerStarted())
        return shown

    def run_schedules(self) -> list[str]:
        """Call each `every` handler once, now.

        Example:
            server.run_schedules()
        """
        return self._act(lambda: asyncio.gather(*(run() for run in self._plugin.schedules)))[1]

    def wait(self, seconds: float) -> list[str]:
        """Let the plugin's background tasks run for this long. Between actions they are paused.

        Example:
            server.wait(0.1)
        """
        return self._act(lambda: asyncio.sleep(seconds))[1]

    def command(self, words: str) -> str:
        """Run `dbwapi <words>` as from a terminal, and return the reply.

        Example:
            assert server.command("ping") == "Pong"
        """
        sender = Sender(Channel.SHELL)
        return self._act(lambda: self._host.commands.run(sender, f"{ROOT} {words}"))[0].text

    def use_tool(self, player: Player, name: str, /, **arguments: object) -> object:
        """Call a tool as the assistant's model would, and return what the model would read.

        Example:
            server.use_tool(steve, "get_balance", coin="gold")
        """
        tool = self._plugin.tools[name](player, False)
        assert tool, "every tool is offered to a player who asks in private"
        values = [tool.schema.read(json.dumps(arguments))] if tool.schema else []
        return self._act(lambda: tool.run(*values))[0]

    def category(self, name: str) -> Category:
        """Return a Category of the store, so that the test can read or fill it.

        Example:
            server.category("bank").global_db.set("gold", 5)
        """
        return self._host.store.category(name)

    async def _open(self) -> None:
        """Start the mocks, set up a temporary server folder, and open a host with the plugin."""
        stack = self._exit_stack
        loop = asyncio.get_running_loop()
        paths = Paths(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        game = await asyncio.start_server(self._game.serve, "127.0.0.1", 0)
        model = await loop.create_server(web.Server(self._model.respond), "127.0.0.1", 0)
        game_port, model_port = (server.sockets[0].getsockname()[1] for server in (game, model))
        stack.callback(game.close)
        stack.callback(model.close)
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
        await stack.enter_async_context(self._host.open())
        (self._plugin,) = loader.registry.in_force

    def _emit(self, event: object) -> list[str]:
        """Emit an event as an action, and return the messages that it caused."""
        return self._act(lambda: self._host.events.emit_and_wait(event))[1]

    def _act(self, action: Callable[[], Awaitable[T]]) -> tuple[T, list[str]]:
        """Run an action until the plugin is idle, and return its result and the new messages.

        If one of the plugin's handlers failed meanwhile, raise its error.
        """

        async def act() -> T:
            result = await action()
            await self._host.game.roster.refresh()
            await asyncio.sleep(_POLL_SECONDS)
            while len(self._plugin.handlers) or len(self._host.shared(ChatDispatcher).in_progress):
                await asyncio.sleep(_POLL_SECONDS)
            if guard.turn:  # A spawned task may be in the middle of a store call.
                await guard.turn.wait_until_free()
            return result

        earlier_messages = len(self.messages)
        guard = self._plugin.guard
        result = self._run(act())
        if guard.failures > self._failures:
            self._failures = guard.failures
            raise guard.last_error or AssertionError(guard.last_failure)
        return result, [text for _reader, text in self.messages[earlier_messages:]]

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine on the bridge's thread, and wait for its result."""
        return self._thread.submit(self._runner.run, work).result()
