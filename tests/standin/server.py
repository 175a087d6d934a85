"""The stand-in server, as a test sees it."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from .entity import Entity
from .flavors import FLAVORS
from .folder import ServerFolder
from .game import Game
from .logfile import MAIN_THREAD
from .message import Message
from .nbt import plain
from .player import Player
from .rcon import LOOPBACK, Fault, RconListener
from .reader import Reader, namespaced
from .source import CONSOLE, Source
from .targets import read_entities
from .versions import Version
from .world import World


class Server:
    """A Minecraft server in `folder`. Creating one only lays out its files."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        flavor: str = "vanilla",
        version: str = "1.21.1",
        properties: Mapping[str, str] | None = None,
        *,
        ticking: bool = True,
        universe: str = ".",
        echo: Callable[[str], None] | None = None,
    ) -> None:
        self.folder = Path(folder)
        self.flavor = flavor
        self.version = version
        self.running = False
        self.rcon_commands: list[str] = []
        self.rcon_fault: Callable[[str], Fault | None] | None = None
        self.tick_seconds = 0.0
        """Above 0 the server lags: a tick takes this long, and runs one RCON command."""
        self.on_message: Callable[[Player, Message], None] | None = None
        kind, release = FLAVORS[flavor], Version.parse(version)
        self._files = ServerFolder(self.folder, kind, release, universe)
        self._files.lay_out(properties or {})
        self._game = Game(self._files, kind, release, self._report, ticking)
        self._game.log.echo = echo
        self._rcon: RconListener | None = None
        self._lagging = threading.Lock()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def world(self) -> Path:
        return self._game.world_folder

    @property
    def log_path(self) -> Path:
        return self._game.log.path

    @property
    def rcon_port(self) -> int:
        return int(self._game.properties["rcon.port"])

    @property
    def rcon_password(self) -> str:
        return self._game.properties["rcon.password"]

    @property
    def rejected(self) -> list[tuple[str, str]]:
        """Each malformed packet, command, component or datapack file, and what was wrong."""
        return self._game.rejected

    # Starting and stopping

    def start(self) -> None:
        if self.running:
            raise RuntimeError("The server is running already.")
        game = self._game
        game.properties = self._files.read_properties()
        game.ops = self._files.read_ops()
        self._files.write_properties(game.properties)
        self._files.create_world(game.properties)
        game.dispatcher.load_aliases()
        game.log.open()
        self.running = True
        self._log_start_up()
        game.world = World.load(self.world)
        game.load_packs()
        if game.packs.names:
            game.ticker.tick()  # The first tick, with its load functions, precedes any command.
        if game.flavor.is_paper:
            self._start_rcon()
            self._log_done()
        else:
            self._log_done()  # So RCON is not yet listening when this line appears.
            self._start_rcon()

    def stop(self) -> None:
        if not self.running:
            return
        game = self._game
        self._halt()
        with game.lock:
            game.log_system_chat("Stopping the server")
            self.log("Stopping server")
            self.log("Saving players")
            for player in list(game.players.values()):
                game.disconnect(player, "Server closed")
            self.log("Saving worlds")
            game.save()
            self.log("ThreadedAnvilChunkStorage: All dimensions are saved")
            game.log.close()

    def crash(self) -> None:
        """Die without a word in the log, losing all since the last save."""
        self._halt()
        self._game.players.clear()
        self._game.world = World.load(self.world)
        self._game.log.close()

    # The world

    def add_items(self, *ids: str) -> None:
        """Play mods that have these items. A tooltip of any other modded item is rejected."""
        self._game.items.modded.update(ids)

    def remove_items(self, *ids: str) -> None:
        """Play a server that lacks these items. It starts with nearly every `minecraft:` id."""
        self._game.items.missing.update(map(namespaced, ids))

    def save(self) -> None:
        self._game.save()

    def tick(self, count: int = 1) -> None:
        self._check_running()
        for _ in range(count):
            self._game.ticker.tick()

    def storage(self, name: str) -> dict[str, Any]:
        """A copy of one command storage, in plain Python values."""
        with self._game.lock:
            return dict(plain(self._game.world.storage.get(namespaced(name), {})))

    def entities(self, selector: str = "@e[type=!player]") -> list[Entity]:
        game = self._game
        with game.lock:
            return read_entities(Reader(selector, game.version)).find(Source(game, CONSOLE))

    # Players

    def fill(self, count: int) -> list[Player]:
        """Bring that many more players online."""
        first = len(self._game.players) + 1
        return [self.join(f"Bystander_{number:03}") for number in range(first, first + count)]

    def join(self, name: str, op: int = 0, display: str | None = None) -> Player:
        """Bring a player online. One who is an op already stays one.

        `display` is in chat and in `list`, as a team's prefix is. For a plugin's name, which is in
        chat alone, set the player's `nickname`.
        """
        self._check_running()
        player = Player(self._game, name, display)
        if op:
            self.op(player, op)
        self._game.connect(player)
        return player

    def player(self, name: str) -> Player:
        if player := self._game.player_named(name):
            return player
        raise LookupError(f"{name} is not online.")

    def op(self, player: Player, level: int = 4) -> None:
        self._game.set_op_level(player, level)

    def deop(self, player: Player) -> None:
        self._game.set_op_level(player, 0)

    # Commands

    def take_over(self, *commands: str) -> None:
        """Play a Bukkit plugin that has commands of these names, and answers them its own way."""
        self._game.dispatcher.plugin_commands = set(commands)

    def change_commands(self, *commands: str) -> None:
        """Play a fork of Paper whose own commands of these names answer in another way."""
        self._game.dispatcher.changed_commands = set(commands)

    def console(self, command: str) -> None:
        """Type at the server's console. The feedback goes to the log."""
        if command == "stop":
            self.stop()
        else:
            self._game.dispatcher.from_console(command)

    def run(self, command: str) -> str:
        """Run a command with the console's rights, and return its feedback without logging it."""
        self._check_running()
        return self._game.dispatcher.from_test(command)

    def drop_rcon(self) -> None:
        """Hang up on every RCON client, and keep listening."""
        if self._rcon:
            self._rcon.drop_clients()

    # The log

    def log(self, message: str, thread: str = MAIN_THREAD, level: str = "INFO") -> None:
        self._game.log.write(message, thread, level)

    def write_log(self, raw: bytes) -> None:
        self._game.log.write_bytes(raw)

    def rotate_log(self, how: Literal["rename", "truncate"] = "rename") -> None:
        self._game.log.rotate(how)

    def _log_start_up(self) -> None:
        game = self._game
        self._log_setup(f"Starting minecraft server version {self.version}")
        self._log_setup("Loading properties")
        if game.flavor.banner:
            self._log_setup(game.flavor.banner.format(version=self.version))
        self._log_setup("Default game type: SURVIVAL")
        address = f"{game.properties['server-ip'] or '*'}:{game.properties['server-port']}"
        self._log_setup(f"Starting Minecraft server on {address}")
        if not game.is_on("online-mode"):
            self._log_setup("**** SERVER IS RUNNING IN OFFLINE/INSECURE MODE!", "WARN")
        self._log_setup(f'Preparing level "{game.properties["level-name"]}"')

    def _log_done(self) -> None:
        self._log_setup('Done (1.234s)! For help, type "help"')

    def _log_setup(self, message: str, level: str = "INFO") -> None:
        self._game.log.write(message, level=level, logger="dedicated.DedicatedServer")

    def _start_rcon(self) -> None:
        if not self._game.is_on("enable-rcon"):
            return
        self._log_setup("Starting remote control listener")
        if not self.rcon_password:
            self._log_setup("No rcon password set in server.properties, rcon disabled!", "WARN")
            return
        self._rcon = RconListener(self._game, self._run_for_rcon, self._receive)
        self._log_setup("Thread RCON Listener started")
        self._log_setup(f"RCON running on {LOOPBACK}:{self.rcon_port}")

    def _halt(self) -> None:
        self.running = False
        if self._rcon:
            self._rcon.close()
            self._rcon = None
        self._game.ticker.stop()

    def _check_running(self) -> None:
        if not self.running:
            raise RuntimeError("The server is not running.")

    def _run_for_rcon(self, command: str) -> str:
        if self.tick_seconds:
            with self._lagging:
                time.sleep(self.tick_seconds - time.monotonic() % self.tick_seconds)
        return self._game.dispatcher.from_rcon(command)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """A lag spike: commands that come meanwhile run afterwards."""
        with self._game.lock:
            yield

    def _receive(self, command: str) -> Fault | None:
        self.rcon_commands.append(command)
        return self.rcon_fault(command) if self.rcon_fault else None

    def _report(self, player: Player, message: Message) -> None:
        if self.on_message:
            self.on_message(player, message)
