"""A player: an entity to commands, and to a test the hands on a keyboard."""

import copy
import hashlib
import re
from typing import TYPE_CHECKING, Any
from uuid import UUID

from .entity import PLAYER, Entity
from .inbox import Inbox
from .items import EQUIPMENT_SLOTS, MAIN_SLOTS, Item
from .logfile import MAIN_THREAD
from .message import Message
from .nbt import Byte, Compound, Float
from .versions import Version

if TYPE_CHECKING:
    from .game import Game

MAX_CHAT_LENGTH = 256
NOT_IN_CHAT = re.compile(r"[\x00-\x1f\x7f§]")

_SAVED = (
    "advancements",
    "dimension",
    "effects",
    "food_level",
    "health",
    "inventory",
    "position",
    "selected_slot",
    "tags",
    "xp_level",
)


def account_uuid(name: str, online_mode: bool) -> str:
    """The real offline UUID; online, one that is made up but the same on every run."""
    seed, version = ("Account", 4) if online_mode else ("OfflinePlayer", 3)
    digest = hashlib.md5(f"{seed}:{name}".encode(), usedforsecurity=False).digest()
    return str(UUID(bytes=digest, version=version))


class Player(Entity):
    def __init__(self, game: "Game", name: str, display: str | None = None) -> None:
        super().__init__(PLAYER, account_uuid(name, game.is_on("online-mode")))
        self.name = name
        self.display = display or name
        self.nickname = ""
        self.has_gradient = False
        self.translations: dict[str, str] = {}
        """The language file of this player's client. For any other key, the fallback shows."""
        self.health = 20.0
        self.food_level = 20
        self.xp_level = 0
        self.advancements: set[str] = set()
        self.inbox = Inbox(name)
        self.action_bars: list[Message] = []
        self.titles: list[Message] = []
        self._game = game

    def __repr__(self) -> str:
        return f"Player({self.name!r})"

    @property
    def display_name(self) -> str:
        return self.display

    @property
    def display_pieces(self) -> list[str]:
        """A team's prefix and suffix are pieces of their own, and a gradient has one a letter."""
        return [*self.display] if self.has_gradient else [*self.display.partition(self.name)]

    @property
    def score_holder(self) -> str:
        return self.name

    @property
    def held(self) -> Item | None:
        return self.inventory.get(self.selected_slot)

    @held.setter
    def held(self, item: Item | str | None) -> None:
        self.inventory.pop(self.selected_slot, None)
        if item:
            self.inventory[self.selected_slot] = Item(item) if isinstance(item, str) else item

    @property
    def online(self) -> bool:
        return self._game.players.get(self.uuid) is self

    @property
    def messages(self) -> list[Message]:
        """What others' commands have shown this player. Chat, joins and leaves are left out."""
        return self.inbox.messages

    def chat(self, text: str) -> None:
        self._check_online()
        if len(text.encode("utf-16-le")) // 2 > MAX_CHAT_LENGTH or NOT_IN_CHAT.search(text):
            raise ValueError(f"No client can send this as chat: {text!r}")
        game = self._game
        mark = "" if game.is_on("online-mode") else "[Not Secure] "
        thread = "Async Chat Thread - #0" if game.flavor.is_bukkit else MAIN_THREAD
        game.log.write(f"{mark}<{self.nickname or self.display}> {text}", thread)

    def command(self, command: str) -> str:
        """Type a slash command. Returns the server's own feedback, which `messages` leaves out."""
        self._check_online()
        if NOT_IN_CHAT.search(command):
            raise ValueError(f"No client can send this as a command: {command!r}")
        return self._game.dispatcher.from_player(self, command.removeprefix("/"))

    def interact(self, entity: Entity) -> None:
        """Right-click an entity."""
        self._check_online()
        self._game.click(self, entity)

    def leave(self, reason: str = "Disconnected") -> None:
        self._check_online()
        self._game.disconnect(self, reason)

    def wait_for(self, wanted: str | re.Pattern[str], timeout: float = 10) -> Message:
        """The next unconsumed message that matches. It and all before it are consumed."""
        __tracebackhide__ = True
        return self.inbox.wait_for(wanted, timeout)

    def next_message(self, timeout: float = 10) -> Message:
        __tracebackhide__ = True
        return self.inbox.wait_for("", timeout)

    def to_nbt(self, version: Version) -> Compound:
        nbt = super().to_nbt(version) | {
            "Dimension": self.dimension,
            "Health": Float(self.health),
            "foodLevel": self.food_level,
            "XpLevel": self.xp_level,
            "playerGameType": 0,
            "SelectedItemSlot": self.selected_slot,
        }
        if self._game.flavor.is_bukkit:
            nbt["bukkit"] = {"lastKnownName": self.name}
        if self.held:
            nbt["SelectedItem"] = self.held.to_nbt()
        stacks = {slot: item.to_nbt() for slot, item in sorted(self.inventory.items())}
        if version.since(1, 21, 5):  # Armour and the off hand left the inventory.
            if worn := {part: stacks[i] for part, i in EQUIPMENT_SLOTS.items() if i in stacks}:
                nbt["equipment"] = worn
            stacks = {slot: stack for slot, stack in stacks.items() if slot in MAIN_SLOTS}
        nbt["Inventory"] = [stack | {"Slot": Byte(slot)} for slot, stack in stacks.items()]
        return nbt

    def record(self) -> dict[str, Any]:
        """What the world keeps of a player between visits."""
        return {name: copy.deepcopy(getattr(self, name)) for name in _SAVED}

    def _check_online(self) -> None:
        if not self.online:
            raise RuntimeError(f"{self.name} is not online. Use the player that join() returns.")
