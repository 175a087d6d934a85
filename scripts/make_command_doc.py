"""Rewrite the table in docs/commands.md from the command tree.

python -m scripts.make_command_doc
"""

import asyncio
import re
import tempfile
from pathlib import Path

from bridge.app import open_app
from bridge.commands.call import Effect
from bridge.common.paths import Paths

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"

_HEAD = "| `/dbwapi ...` | Does | Kind |\n| --- | --- | --- |\n"
_KINDS = {Effect.SHOW: "", Effect.ADJUST: "change", Effect.SAVE: "saved", Effect.RISKY: "risky"}


async def page_as_it_should_be() -> str:
    with tempfile.TemporaryDirectory() as folder:
        paths = Paths(Path(folder))
        paths.properties.touch()
        async with open_app(paths) as app:
            commands = dict.fromkeys(app.runner.tree.root.commands())
    rows = [
        (f"`{command.usage}`", command.summary.replace("<", "&lt;"), _KINDS[command.effect])
        for command in commands
    ]
    table = "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in rows)
    return re.sub(rf"{re.escape(_HEAD)}(\|.*\n)*", lambda _: _HEAD + table, PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(asyncio.run(page_as_it_should_be()), "utf-8", newline="\n")
