"""A daemon with every way in open, and a method to send something through each."""

import contextlib
import json
import select
import socket
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tests.harness import write, write_plugin
from tests.mock_provider import completion
from tests.rigs.faults.rig import Rig, question
from tests.rigs.faults.trial import Trial, wait_until

_SETTINGS = """
pluginMinuteLimit = -1
pluginDailyLimit = -1
retryWaitSeconds = 0
[[triggers]]
prefix = "!ai"
cooldownSeconds = 0
playerDailyLimit = -1
serverDailyLimit = -1

[[triggers]]
prefix = "!rested"
cooldownSeconds = 600

[[triggers]]
prefix = "!daily"
cooldownSeconds = 0
playerDailyLimit = 1

[datapacks]
minuteLimit = 30
"""
_PLUGIN = """
import asyncio
import gc

def setup(bridge):
    db = bridge.register_category("limits").global_db

    @bridge.command("store <count> <length>")
    def store(sender, count, length):
        db.set("key", ["x" * int(length)] * int(count))

    @bridge.command("run <length>")
    async def run(sender, length):
        await bridge.run_command("x" * int(length))

    @bridge.command("broadcast <length>")
    async def broadcast(sender, length):
        await bridge.broadcast("x" * int(length))

    @bridge.command("collect")
    def collect(sender):
        gc.collect()

    @bridge.command("ask <count> <length>")
    async def ask(sender, count, length):
        prompts = (str(number).ljust(int(length), "x") for number in range(int(count)))
        asked = [asyncio.create_task(bridge.request_ai(prompt)) for prompt in prompts]
        try:
            await asyncio.gather(*asked)
        finally:
            for task in asked:
                task.cancel()
"""


class Target:
    """Each method returns what the sender, or else the admin, is shown."""

    def __init__(self, trial: Trial) -> None:
        self.rig = rig = Rig(trial, _SETTINGS)
        rig.add_datapack()
        write_plugin(rig.folder, "limits", _PLUGIN)
        rig.start()
        self.gateway = rig.open_gateway()
        self._player = rig.server.join("Steve", op=4)
        rig.pack.call("register", 'category:"shop"')

    def shell(self, *words: object) -> str:
        return self.rig.command(*map(str, words)).message

    def chat(self, *lines: str) -> str:
        """Straight into the log, as a mod could: a client sends only 256 characters."""
        shown = []
        for line in lines:
            self._player.chat("!dbwapi version")  # Which comes after the rest of a long answer.
            self._player.wait_for("wAPI bridge")
            self.rig.server.log(f"<Steve> {line}")
            shown.append(self._player.wait_for("[AiDb]", timeout=60).text)
        return "\n".join(shown)

    def log(self, line: str) -> str:
        return self.output_after(lambda: self.rig.server.log(line))

    def console(self, line: str) -> str:
        before = len(self.rig.daemon.output)
        self.rig.daemon.type(line)
        self.rig.daemon.type("version")
        wait_until(lambda: "wAPI bridge" in self.rig.daemon.output[before:], "the console")
        return str(self.rig.daemon.output[before:])

    def output_after(self, act: Callable[[], object]) -> str:
        before = len(self.rig.daemon.output)
        act()
        wait_until(lambda: self.rig.daemon.output[before:], "the daemon's output")
        return str(self.rig.daemon.output[before:])

    def pack(self, function: str, entries: str) -> str:
        return str(self.rig.pack.call(function, entries))

    def pack_flood(self, requests: Iterable[tuple[str, str]]) -> str:
        before = len(self.rig.pack.responses)
        for function, entries in requests:
            self.rig.pack.send(function, entries)
        return str(self.rig.pack.settled()[before:])

    def ask_gateway(self, **fields: object) -> str:
        return self.gateway.post("/chat/completions", json=question("Hello") | fields).text

    def put(self, body: bytes, **headers: str) -> str:
        return self.gateway.put("/store/mod/global/key", content=body, headers=headers).text

    def begin_requests(self, count: int, length: int, sent: int) -> str:
        """Begin many requests, end none, and return the first answer."""
        head = (
            f"PUT /v1/store/mod/global/key HTTP/1.1\r\nHost: gateway\r\nContent-Length: {length}"
            f"\r\nAuthorization: {self.gateway.headers['Authorization']}\r\n\r\n"
        )
        return _first_answer(self.gateway.base_url.port or 0, count, head.encode() + b" " * sent)

    def connect_to_gateway(self, count: int, data: bytes = b"") -> str:
        return _first_answer(self.gateway.base_url.port or 0, count, data)

    def send_to_control_channel(self, data: bytes) -> str:
        channel = json.loads(self.rig.paths.control.read_bytes())
        with socket.create_connection(("127.0.0.1", channel["port"]), 60) as connection:
            connection.recv(100)  # The greeting.
            return _answer(connection, data)

    def load_player_file(self, data: bytes) -> str:
        player = uuid.uuid4()  # One that is not in the cache.
        write(self.rig.server.world / f"aidbwapi_core/limits/players/{player}.json", data)
        return self.shell("db", "get", "limits", "player", player)

    def reload_with(self, path: Path, data: bytes) -> str:
        before = path.read_bytes()
        write(path, data)
        try:
            return self.shell("reload")
        finally:
            write(path, before)
            self.rig.must("reload")

    @contextlib.contextmanager
    def answering(self, reply: object) -> Iterator[None]:
        usual = self.rig.main.behaviour
        self.rig.main.replies(completion(reply) if isinstance(reply, str) else reply)
        try:
            yield
        finally:
            self.rig.main.behaviour = usual
            self.rig.must("model", "resetall")


def _first_answer(port: int, count: int, data: bytes) -> str:
    with contextlib.ExitStack() as stack:
        connections = []
        for _ in range(count):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            connections.append(connection)
            with contextlib.suppress(ConnectionError):
                connection.sendall(data)
        answered, _, _ = select.select(connections, [], [], 60)
        return _answer(answered[0], b"") if answered else "no answer"


def _answer(connection: socket.socket, data: bytes) -> str:
    try:
        connection.sendall(data)
        return connection.recv(4096).decode() or "hung up"
    except ConnectionError:
        return "hung up"
