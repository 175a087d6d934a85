"""A pack author's side of things: a small pack, and the commands that they would write."""

import json
import shutil

from tests.harness import ROOT, eventually, write

EXAMPLES = ROOT / "world" / "datapacks"

_NOTE = """
data modify storage test:seen responses append from storage aidbwapi:io response
data modify storage test:seen responses[-1].ran_as set from entity @s UUID
"""


def add_test_pack(world, functions, examples):
    """`test:note` keeps each response that it is called with."""
    pack = world / "datapacks" / "test"
    write(pack / "pack.mcmeta", (EXAMPLES / "riddle_door" / "pack.mcmeta").read_text())
    for name, text in {"note": _NOTE, **functions}.items():
        write(pack / "data" / "test" / "function" / f"{name}.mcfunction", text)
    if "tick" in functions:
        tag = json.dumps({"values": ["test:tick"]})
        write(pack / "data" / "minecraft" / "tags" / "function" / "tick.json", tag)
    for name in examples:
        shutil.copytree(EXAMPLES / name, world / "datapacks" / name)


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Author:
    def __init__(self, server, start_daemon):
        self.server = server
        self.daemon = None
        self._start_daemon = start_daemon

    def start_bridge(self):
        self.daemon = self._start_daemon()

    def restart_bridge(self):
        self.daemon.kill()
        self.start_bridge()

    @property
    def responses(self):
        return self.server.storage("test:seen").get("responses", [])

    @property
    def tickets(self):
        return self.server.storage("aidbwapi:bridge").get("tickets", [])

    def send(self, function, entries, player=None, callback="test:note"):
        """Return the server's feedback. `entries` is the inside of the request, as SNBT."""
        entries += f',callback:"{callback}"' if callback else ""
        self.server.run(f"data modify storage aidbwapi:io request set value {{{entries}}}")
        run_as = f"execute as {player.uuid} run " if player else ""
        return self.server.run(f"{run_as}function aidbwapi:{function}")

    def call(self, function, entries, player=None):
        """Return the response, which must come exactly once."""
        before = len(self.responses)
        self.send(function, entries, player)
        (response,) = self.settled()[before:]
        return response

    def settled(self):
        """Wait for the queue to empty, and return every response so far."""
        eventually(lambda: not self.tickets)
        return self.responses

    def wait_for_polls(self, count=3):
        """Let the bridge go round a few times, to show that nothing more happens."""
        seen = len(self.server.rcon_commands)
        eventually(
            lambda: sum(c.endswith(" tickets") for c in self.server.rcon_commands[seen:]) >= count
        )

    def holds(self, pattern):
        """Whether the last response matches, by the game's rule: 1b is not 1."""
        test = f"execute if data storage aidbwapi:io response{pattern}"
        return self.server.run(test).startswith("Test passed")
