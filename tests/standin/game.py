"""The state of a server that commands act on, and the comings and goings of its players."""

import itertools
import threading
from collections.abc import Callable
from pathlib import Path

from .advancements import on_click
from .datapacks import Datapacks
from .dispatcher import Dispatcher
from .entity import Entity
from .flavors import Flavor
from .folder import ServerFolder
from .functions import FunctionRunner
from .items import ItemRegistry
from .logfile import LogFile
from .message import Message, Span
from .nbt import Long
from .player import Player
from .source import CONSOLE, Source
from .ticker import Ticker
from .versions import Version
from .world import World


class Game:
    def __init__(
        self,
        folder: ServerFolder,
        flavor: Flavor,
        version: Version,
        on_message: Callable[[Player, Message], None],
        ticking: bool,
    ) -> None:
        self.folder = folder
        self.flavor = flavor
        self.version = version
        self.log = LogFile(folder.path / "logs" / "latest.log", flavor)
        self.lock = threading.RLock()  # Plays the server thread: one command or tick at a time.
        self.dispatcher = Dispatcher(self)
        self.properties = folder.read_properties()
        self.ops = folder.read_ops()
        self.items = ItemRegistry()
        self.players: dict[str, Player] = {}
        self.rejected: list[tuple[str, str]] = []
        self.world = World.load(self.world_folder)
        self.packs = Datapacks(self)
        self.functions = FunctionRunner(self)
        self.ticker = Ticker(self, is_automatic=ticking)
        self._on_message = on_message
        self._entity_ids = itertools.count(41)

    @property
    def world_folder(self) -> Path:
        return self.folder.universe / self.properties["level-name"]

    def is_on(self, key: str) -> bool:
        return self.properties[key].lower() == "true"

    def reject(self, command: str, why: str) -> None:
        self.rejected.append((command, why))

    def load_packs(self) -> None:
        with self.lock:
            self.packs = Datapacks(self)
            self.packs.load()
            self.ticker.on_packs_loaded()

    def save(self) -> None:
        with self.lock:
            for player in self.players.values():
                self.world.player_records[player.uuid] = player.record()
            self.world.save(self.world_folder)
            self.packs.save()

    def entity(self, uuid: str) -> Entity | None:
        return self.players.get(uuid) or self.world.entities.get(uuid)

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
            vars(player).update(self.world.player_records.pop(player.uuid, {}))
            self.players[player.uuid] = player
            if self.is_on("online-mode") or self.flavor.is_bukkit:
                self.log.write(
                    f"UUID of player {player.name} is {player.uuid}",
                    thread="User Authenticator #1",
                    logger="network.ServerLoginPacketListenerImpl",
                )
            joined = f"{player.display} joined the game"
            if self.flavor.is_paper:
                self.log_system_chat(joined)
                self._log_login(player)
            else:
                self._log_login(player)
                self.log_system_chat(joined)

    def disconnect(self, player: Player, reason: str) -> None:
        with self.lock:
            del self.players[player.uuid]
            self.world.player_records[player.uuid] = player.record()
            self.log.write(
                f"{player.name} lost connection: {reason}",
                logger="network.ServerGamePacketListenerImpl",
            )
            self.log_system_chat(f"{player.display} left the game")

    def click(self, player: Player, entity: Entity) -> None:
        with self.lock:
            if entity.kind == "minecraft:interaction":
                click = {"player": player.uuid_tag, "timestamp": Long(self.world.game_time)}
                entity.other_nbt["interaction"] = click
            on_click(Source(self, player.name).as_entity(player).at_entity(player), player, entity)

    def show(self, player: Player, spans: list[Span]) -> None:
        message = Message.received(spans)
        player.inbox.add(message)
        self._on_message(player, message)

    def log_system_chat(self, text: str) -> None:
        self.log.write(self.version.system_chat_prefix + text)

    def inform_ops(self, source: Source, feedback: str) -> None:
        text = f"[{source.name}: {feedback}]"
        if "send_command_feedback" not in self.world.rules_off:
            for player in self.players.values():
                if player.uuid in self.ops and player.uuid != source.sender:
                    self.show(player, [Span(text, color="gray", italic=True)])
        # The console's own feedback is in the log already.
        if source.sender != CONSOLE and "log_admin_commands" not in self.world.rules_off:
            self.log_system_chat(text)

    def _log_login(self, player: Player) -> None:
        world = f"[{self.properties['level-name']}]" if self.flavor.is_bukkit else ""
        place = ", ".join(str(float(axis)) for axis in player.position)
        self.log.write(
            f"{player.name}[/127.0.0.1:50123] logged in "
            f"with entity id {next(self._entity_ids)} at ({world}{place})",
            logger="players.PlayerList",
        )
