"""Lets a real client play on the stand-in. As a program, it is a server in the current folder."""

import contextlib
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

from tests.harness import environment
from tests.peers import peer
from tests.standin import Server


def node(*arguments, **options):
    return subprocess.Popen(
        [peer("node/bin/node"), *map(str, arguments)],
        env=environment(NODE_PATH=str(peer("node/packages/node_modules"))),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        **options,
    )


@contextlib.contextmanager
def open_to_players(server, port):
    """Chat goes into the stand-in's log, and a component comes back as the bridge wrote it."""
    script = Path(__file__).with_suffix(".js")
    with node(script, port, server.version, stdin=subprocess.PIPE) as glue:

        def pass_back(player, _):
            # The stand-in has just accepted this command. Its reading of it is not used.
            if sent := re.search(r"\btellraw \S+ (.*)", server.rcon_commands[-1]):
                glue.stdin.write(f"[{json.dumps(player.name)}, {sent[1]}]\n")
                glue.stdin.flush()

        def pass_on():
            for line in glue.stdout:
                match json.loads(line):
                    case ["join", name]:
                        server.join(name)
                    case ["chat", name, text]:
                        server.player(name).chat(text)
                    case ["leave", name] if server.running:
                        server.player(name).leave()

        assert json.loads(glue.stdout.readline()) == ["listening"]
        server.on_message = pass_back
        listening = threading.Thread(target=pass_on)
        listening.start()
        try:
            yield
        finally:
            server.on_message = None
            glue.stdin.close()
            listening.join()


def main(version):
    port = re.search(r"server-port=(\d+)", Path("server.properties").read_text())[1]
    server = Server(Path.cwd(), version=version)
    with open_to_players(server, port), server:
        for line in iter(input, "stop"):
            server.console(line)


if __name__ == "__main__":
    main(sys.argv[1])
