"""A stand-in server, two mock providers and `dbwapi run`, with each way in."""

import contextlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from bridge.common.paths import Paths
from bridge.features.datapack.install import install
from bridge.terminal.control_client import ask_daemon
from tests.harness import Daemon, write_keys, write_settings
from tests.mock_provider import MockProvider, free_port
from tests.rigs.faults.trial import Trial, check
from tests.rigs.pack_author import Author, add_test_pack
from tests.standin import Server

UNLIMITED = """
retryWaitSeconds = 0
pluginMinuteLimit = -1
pluginDailyLimit = -1
[[triggers]]
prefix = "!ai"
cooldownSeconds = 0
playerDailyLimit = -1
serverDailyLimit = -1

[datapacks]
minuteLimit = -1
dailyLimit = -1
"""


class Reply(NamedTuple):
    ok: bool
    message: str
    data: Any


class Rig:
    """The models are `main.m` and then `backup.m`. Add any files, then `start`."""

    daemon: Daemon

    def __init__(
        self,
        trial: Trial,
        settings: str = UNLIMITED,
        folder: Path | None = None,
        home: Path | None = None,
    ) -> None:
        """`home` is the bridge's folder, if that is not the server's."""
        self._cleanup = trial.cleanup
        folder = folder or trial.folder / "server"
        self.folder = home or folder
        self.paths = Paths(self.folder)
        self.main, self.backup = (
            self._cleanup.enter_context(contextlib.closing(MockProvider())) for _ in range(2)
        )
        properties = {"broadcast-rcon-to-ops": "false", "max-players": "100"}
        self.server = Server(folder, properties=properties)
        self.pack = Author(self.server, start_daemon=None)
        write_keys(self.folder, main=self.main.url, backup=self.backup.url)
        write_settings(self.folder, settings)

    @property
    def pid(self) -> int:
        return self.daemon.process.pid

    def add_datapack(self, **functions: str) -> None:
        install(self.server.world)
        add_test_pack(self.server.world, functions, examples=())

    def start_server(self) -> None:
        self._cleanup.enter_context(self.server)

    def start(self) -> None:
        if not self.server.running:
            self.start_server()
        self.daemon = Daemon(self.folder)
        self._cleanup.callback(self.daemon.kill)
        self.daemon.wait_for("is ready")

    def open_gateway(self) -> httpx.Client:
        """Return a client whose token may use the category `mod`."""
        port = free_port()
        with self.paths.settings.open("a") as settings:
            settings.write(f"\n[gateway]\nenabled = true\nport = {port}\n")
            settings.write("minuteLimit = -1\ndailyLimit = -1\n")
        self.must("reload")
        token = self.must("gateway", "add", "mod").data["token"]
        self.must("gateway", "grant", "mod", "mod")
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
            trust_env=False,
        )
        return self._cleanup.enter_context(client)

    def command(self, *words: str) -> Reply:
        """Run a command as a shell does, but without a process for each."""
        response = ask_daemon(self.paths, {"words": words, "style": "json"})
        if response is None:
            raise ConnectionError("the daemon is not there")
        return Reply(**json.loads(response["output"]))

    def must(self, *words: str) -> Reply:
        reply = self.command(*words)
        check(reply.ok, f"{' '.join(words):.80} failed: {reply.message}")
        return reply

    def finish(self) -> None:
        """The daemon must still answer, stop when told to, and have met no bug."""
        self.must("ai", "status")
        check(self.daemon.stop() == 0, "the daemon did not stop cleanly")
        _, found, rest = self.daemon.output.partition("Traceback")
        check(not found, f"the daemon printed a traceback{rest[:3000]}")


def question(text: str) -> dict[str, Any]:
    """Return the body of a chat request to the gateway."""
    return {"messages": [{"role": "user", "content": text}]}
