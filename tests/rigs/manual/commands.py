"""The table of commands, from the command tree."""

import asyncio
import tempfile
from pathlib import Path

from bridge.commands.command import Command, Effect
from bridge.common.paths import Paths
from bridge.features import build_host
from tests.rigs.manual import table

_KINDS = {Effect.SHOW: "", Effect.ADJUST: "change", Effect.SAVE: "saved", Effect.RISKY: "risky"}


def render() -> str:
    rows = [
        (f"`{command.usage}`", command.summary, _KINDS[command.effect])
        for command in asyncio.run(_all_commands())
    ]
    return table(("`/dbwapi ...`", "What it does", "Kind"), rows)


async def _all_commands() -> list[Command]:
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths(Path(folder))
        paths.properties.touch()
        async with build_host(paths).open() as host:
            return list(host.commands.tree.root.commands())
