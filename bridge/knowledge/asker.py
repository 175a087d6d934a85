"""Finds out what a question needs to know of the player who asks it."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bridge.common.errors import BridgeError, DeniedError, RconError
from bridge.common.player import Player
from bridge.host import Host
from bridge.knowledge.intent import intent_of
from bridge.knowledge.planning.inventory import Inventory
from bridge.knowledge.quests.search import find_progress
from bridge.minecraft.content.quests.model import Progress

_TIMEOUT_SECONDS = 2
# Until 1.21.4 these slots of `Inventory` are the armour. From 1.21.5 it is in `equipment`.
_ARMOR_SLOTS = range(100, 104)
_ARMOR_PARTS = ("feet", "legs", "chest", "head")
_INVENTORY_SIZE = 41
_TREASURED_COMPONENTS = (
    "minecraft:enchantments",
    "minecraft:custom_name",
    "minecraft:damage",
    "minecraft:container",
    "minecraft:bundle_contents",
)

_Stack = dict[str, Any]


@dataclass
class AskerState:
    """What is known of the player who asks. Each part is found only if the question needs it."""

    held: str | None = None
    """The id of the item in their hand."""
    progress: Progress | None = None
    """What their own team has done in the quest book."""
    inventory: Mapping[str, int] | None = None
    """How many of each item they carry, or None if that is not known."""
    player: Player | None = None
    """Who they are, if a model's tools may look at what they carry."""


async def find_asker(host: Host, question: str, player: Player | None) -> AskerState:
    """Return what the question needs to know of the player, as far as the server tells it."""
    asker = AskerState(player=player)
    if not player:
        return asker
    intent = intent_of(question)
    if intent.hand:
        with contextlib.suppress(BridgeError, TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                asker.held = await host.game.player_data(player, "SelectedItem.id")
    if intent.totals or intent.craftable:
        asker.inventory = await find_inventory(host, player)
    asker.progress = await find_progress(host, question, player)
    return asker


async def find_inventory(host: Host, player: Player) -> Inventory | None:
    """Return what a player carries, or None if the server does not tell it soon."""
    with contextlib.suppress(BridgeError, TimeoutError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return await read_inventory(host, player)
    return None


async def read_inventory(host: Host, player: Player, *, with_armor: bool = False) -> Inventory:
    """Count a player's items by id, without the armour that they wear or what is in containers.

    Raises DeniedError if they are not online, and RconError if the server cannot be reached.
    """
    try:
        stacks = await host.game.player_data(player, "Inventory")
        equipment = await host.game.player_data(player, "equipment") or {}
    except RconError:
        # Books and full shulker boxes can be too much for one reply. If the server is down,
        # this fails too.
        stacks, equipment = await _read_piecemeal(host, player)
    if stacks is None:
        raise DeniedError(
            "{name} is not online, so their inventory cannot be read. Try again when they are.",
            name=player.name,
        )
    if not with_armor:
        stacks = [stack for stack in stacks if stack.get("Slot") not in _ARMOR_SLOTS]
        equipment = {part: stack for part, stack in equipment.items() if part == "offhand"}
    counts: Counter[str] = Counter()
    treasured: Counter[str] = Counter()
    for stack in (*stacks, *equipment.values()):
        item, count = stack["id"], stack.get("count") or 1
        counts[item] += count
        if _is_treasured(stack):
            treasured[item] += count
    return Inventory(counts, treasured)


def _is_treasured(stack: _Stack) -> bool:
    """Return True for a stack that is enchanted, named, damaged or filled."""
    components = stack.get("components") or {}
    return any(components.get(name) for name in _TREASURED_COMPONENTS)


async def _read_piecemeal(host: Host, player: Player) -> tuple[list[_Stack], dict[str, _Stack]]:
    """Return a player's `Inventory` and `equipment`, a stack at a time."""

    async def read_stack(path: str, *keys: str) -> _Stack | None:
        with contextlib.suppress(RconError):
            whole: _Stack | None = await host.game.player_data(player, path)
            return whole
        values = {key: await host.game.player_data(player, f"{path}.{key}") for key in keys}
        # A stack that is too large by itself is filled with something.
        return values | {"components": {"minecraft:container": True}}

    stacks = []
    for index in range(_INVENTORY_SIZE):
        if not (stack := await read_stack(f"Inventory[{index}]", "id", "count", "Slot")):
            break
        stacks.append(stack)
    equipment = {}
    for part in (*_ARMOR_PARTS, "offhand"):
        if stack := await read_stack(f"equipment.{part}", "id", "count"):
            equipment[part] = stack
    return stacks, equipment
