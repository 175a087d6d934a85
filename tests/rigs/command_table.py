"""Rewrite the table in docs/commands.md from the command tree.

python scripts/make_command_doc.py
"""

import asyncio
import re
import tempfile
from pathlib import Path

from bridge.commands.command import Effect
from bridge.common.paths import Paths
from bridge.features import build_host
from tests.harness import ROOT

PAGE = ROOT / "docs" / "commands.md"

_HEAD = "| `/dbwapi ...` | Does | Kind |\n| --- | --- | --- |\n"
_KINDS = {Effect.SHOW: "", Effect.ADJUST: "change", Effect.SAVE: "saved", Effect.RISKY: "risky"}


async def page_as_it_should_be() -> str:
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths(Path(folder))
        paths.properties.touch()
        async with build_host(paths).open() as host:
            commands = host.commands.tree.root.commands()
    rows = [
        (f"`{command.usage}`", command.summary.replace("<", "&lt;"), _KINDS[command.effect])
        for command in commands
    ]
    table = "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in rows)
    return re.sub(rf"{re.escape(_HEAD)}(\|.*\n)*", lambda _: _HEAD + table, PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(asyncio.run(page_as_it_should_be()), "utf-8", newline="\n")
