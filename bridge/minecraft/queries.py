"""Questions to the server that can take more than one command."""

from typing import Literal

from bridge.common.errors import RconError
from bridge.minecraft import server_commands
from bridge.minecraft.command_runner import CommandRunner
from bridge.minecraft.connection import MAX_RCON_REPLY_BYTES
from bridge.minecraft.server_commands import Nbt, NoNbt

DAY_TICKS = 24_000

# The tick at which each part of the day ends.
_PARTS_OF_DAY = {
    6000: "morning",
    12_000: "afternoon",
    13_000: "sunset",
    23_000: "night",
    DAY_TICKS: "sunrise",
}

Weather = Literal["clear", "rain", "thunderstorm"]


async def read_nbt(
    runner: CommandRunner, holder: str, path: str, max_bytes: int = MAX_RCON_REPLY_BYTES
) -> Nbt | None:
    """Return the whole value at a path, or None if there is none.

    Raises `snbt.OverLimitError` for a value that is too large or too deeply nested.
    """
    found = await runner.run(server_commands.get_data(holder, path, max_bytes), urgent=True)
    if found is NoNbt.BAD_PATH:
        raise RconError(
            "{path} is not an NBT path to one value. Use a path such as Pos or Inventory[0].",
            path=path,
        )
    if found is NoNbt.CUT:
        uncut = server_commands.get_uncut_data(holder, path, max_bytes)
        return await runner.run(uncut, urgent=True)
    return None if found is NoNbt.MISSING else found


async def time_of_day(runner: CommandRunner, namespace: str) -> int:
    """Return the ticks since sunrise in the overworld."""
    ticks = await runner.run(server_commands.time_on_timeline(namespace))
    if ticks is None:
        ticks = await runner.run(server_commands.daytime(namespace))
    return ticks % DAY_TICKS


def clock_time(ticks: int) -> str:
    """Format the ticks since sunrise as a time of day, such as `07:30 (morning)`.

    Example:
        assert clock_time(1500) == "07:30 (morning)"
    """
    hours, minutes = divmod((ticks + 6000) % DAY_TICKS * 60 // 1000, 60)
    part = next(name for end, name in _PARTS_OF_DAY.items() if ticks % DAY_TICKS < end)
    return f"{hours:02}:{minutes:02} ({part})"


async def weather(runner: CommandRunner) -> Weather:
    """Ask the server for the current weather."""
    if not await runner.run(server_commands.has_weather("raining")):
        return "clear"
    if await runner.run(server_commands.has_weather("thundering")):
        return "thunderstorm"
    return "rain"
