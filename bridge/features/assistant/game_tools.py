"""The tools with which the model can look at the game.

No tool takes an argument, so none can be aimed at another player.
"""

import math
from functools import partial

from bridge import Bridge, DeniedError, Player, Tool, clock_time
from bridge.features.assistant.ranks import may_know_who_is_online


def tools(bridge: Bridge, asker: Player | None) -> list[Tool]:
    """Return the tools for one question. With no asker, they show only what all can see."""
    found = [
        Tool(
            "get_online_players",
            "List the players who are online.",
            partial(_online_players, bridge, asker),
        ),
        Tool(
            "get_time_and_weather",
            "Get the game's time and weather.",
            partial(_time_and_weather, bridge),
        ),
    ]
    if asker:
        status = "Get the asking player's position, dimension, health, food and held item."
        found += [
            Tool("get_my_status", status, partial(_status, bridge, asker)),
            Tool(
                "get_my_inventory",
                "List the asking player's items.",
                partial(_inventory, bridge, asker),
            ),
        ]
    return found


async def _online_players(bridge: Bridge, asker: Player | None) -> list[str] | str:
    """List who is online, for admins only: the server's list has vanished players too."""
    if not (asker and await may_know_who_is_online(bridge, asker)):
        return "Only admins may be told. The player can hold Tab to see who is online."
    return sorted(player.name for player in await bridge.online_players())


async def _time_and_weather(bridge: Bridge) -> dict[str, str]:
    return {"time": clock_time(await bridge.time_of_day()), "weather": await bridge.weather()}


async def _status(bridge: Bridge, player: Player) -> dict[str, object]:
    """Return the player's position, dimension, health, food and held item."""
    read = partial(bridge.player_data, player)
    position, held = await read("Pos"), await read("SelectedItem.id")
    if position is None:
        raise DeniedError("The player has left.")
    return {
        "position": dict(zip("xyz", map(math.floor, position), strict=True)),
        "dimension": _without_namespace(await read("Dimension")),
        "health (2 is one heart)": await read("Health"),
        "food (20 is full)": await read("foodLevel"),
        "holding": _without_namespace(held or "nothing"),
    }


async def _inventory(bridge: Bridge, player: Player) -> dict[str, int]:
    """Count the player's items by kind.

    Names and books are left out, because they may hold other players' words.
    """
    counts = await bridge.inventory(player, with_armor=True)
    return {_without_namespace(item): count for item, count in counts.items()}


def _without_namespace(name: object) -> str:
    return str(name).removeprefix("minecraft:")
