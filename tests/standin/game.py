"""The state of a server that commands act on, and the comings and goings of its players."""

import itertools
import threading
from collections.abc import Callable

from .dispatcher import Dispatcher
from .flavors import Flavor
from .folder import ServerFolder
from .logfile import LogFile
from .message import Message, Span
from .player import Player
from .source import CONSOLE, Source
from .versions import Version


class Game:
    def __init__(
        self,
        folder: ServerFolder,
        flavor: Flavor,
        version: Version,
        on_message: Callable[[Player, Message], None],
    ) -> None:
        self.folder = folder
        self.flavor = flavor
        self.version = version
        self.log = LogFile(folder.path / "logs" / "latest.log", flavor)
        self.lock = threading.RLock()  # Plays the server thread: one command or tick at a time.
        self.dispatcher = Dispatcher(self)
        self.properties = folder.read_properties()
        self.ops = folder.read_ops()
        self.players: dict[str, Player] = {}
        self.rejected: list[tuple[str, str]] = []
        self._on_message = on_message
        self._entity_ids = itertools.count(41)

    def is_on(self, key: str) -> bool:
        return self.properties[key].lower() == "true"

    def reject(self, command: str, why: str) -> None:
        self.rejected.append((command, why))

    def player_named(self, name: str) -> Player | None:
        wanted = name.lower()
        return next((p for p in self.players.values() if p.name.lower() == wanted), None)

    def op_level(self, player: Player) -> int:
        return int(self.ops[player.uuid]["level"]) if player.uuid in self.ops else 0

    def set_op_level(self, player: Player, level: int) -> None:
        with self.lock:
            self.ops.pop(player.uuid, None)
            if level:
                self.ops[player.uuid] = {
                    "uuid": player.uuid,
                    "name": player.name,
                    "level": level,
                    "bypassesPlayerLimit": False,
                }
            self.folder.write_ops(self.ops)

    def connect(self, player: Player) -> None:
        with self.lock:
            if twin := self.players.get(player.uuid):
                self.disconnect(twin, "You logged in from another location")
            self.folder.remember_user(player.name, player.uuid)
            self.players[player.uuid] = player
            if self.is_on("online-mode") or self.flavor.is_bukkit:
                self.log.write(
                    f"UUID of player {player.name} is {player.uuid}",
                    thread="User Authenticator #1",
                    logger="network.ServerLoginPacketListenerImpl",
                )
            joined = f"{player.display} joined the game"
            if self.flavor.name == "paper":
                self.log_system_chat(joined)
                self._log_login(player)
            else:
                self._log_login(player)
                self.log_system_chat(joined)

    def disconnect(self, player: Player, reason: str) -> None:
        with self.lock:
            del self.players[player.uuid]
            self.log.write(
                f"{player.name} lost connection: {reason}",
                logger="network.ServerGamePacketListenerImpl",
            )
            self.log_system_chat(f"{player.display} left the game")

    def show(self, player: Player, spans: list[Span]) -> None:
        message = Message(spans)
        player.inbox.add(message)
        self._on_message(player, message)

    def log_system_chat(self, text: str) -> None:
        self.log.write(self.version.system_chat_prefix + text)

    def inform_ops(self, source: Source, feedback: str) -> None:
        text = f"[{source.name}: {feedback}]"
        for player in self.players.values():
            if player.uuid in self.ops and player is not source.entity:
                self.show(player, [Span(text, color="gray", italic=True)])
        if source.name != CONSOLE:  # Its own feedback is in the log already.
            self.log_system_chat(text)

    def _log_login(self, player: Player) -> None:
        world = f"[{self.properties['level-name']}]" if self.flavor.is_bukkit else ""
        place = ", ".join(str(float(axis)) for axis in player.position)
        self.log.write(
            f"{player.name}[/127.0.0.1:50123] logged in "
            f"with entity id {next(self._entity_ids)} at ({world}{place})",
            logger="players.PlayerList",
        )
