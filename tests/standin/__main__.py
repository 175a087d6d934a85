"""Runs the stand-in as `java -jar server.jar nogui` runs: log on stdout, console on stdin.

The console has extra words, to play a player:

    standin join NAME [OP_LEVEL]    standin chat NAME TEXT       standin exit CODE
    standin leave NAME              standin command NAME TEXT
"""

import argparse
import contextlib
import io
import signal
import sys
import time

from .flavors import FLAVORS
from .message import Message
from .player import Player
from .server import Server


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tests.standin",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--flavor", choices=FLAVORS, default="vanilla")
    parser.add_argument("--version", default="1.21.1")
    parser.add_argument("--universe", default=".")
    parser.add_argument("folder")
    options = parser.parse_args()

    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # The JVM stops the server cleanly on these, and exits with 128 plus the signal's number.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))

    server = Server(
        options.folder, options.flavor, options.version, universe=options.universe, echo=_print_line
    )
    server.on_message = _print_message
    with server:
        for line in sys.stdin:
            _obey(server, line.strip())
            if not server.running:
                return
        _wait_for_signal()  # A real server outlives its console.


def _obey(server: Server, line: str) -> None:
    if not line.startswith("standin "):
        server.console(line)
        return
    try:
        _play(server, line.split(" ", 3)[1:])
    except (LookupError, ValueError) as error:
        _print_line(f"standin: {error}")


def _play(server: Server, words: list[str]) -> None:
    match words:
        case ["join", name]:
            server.join(name)
        case ["join", name, level]:
            server.join(name, op=int(level))
        case ["leave", name]:
            server.player(name).leave()
        case ["chat", name, text]:
            server.player(name).chat(text)
        case ["command", name, text]:
            for line in filter(None, server.player(name).command(text).split("\n")):
                _print_line(f"[to {name}] {line}")
        case ["exit", code]:
            sys.exit(int(code))
        case _:
            raise ValueError("expected join, leave, chat, command or exit; see --help")


def _print_message(player: Player, message: Message) -> None:
    _print_line(f"[to {player.name}] {message.ansi() if sys.stdout.isatty() else message.text}")


def _print_line(line: str) -> None:
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.write(line + "\n")  # One write, so that threads cannot mix their lines.
        sys.stdout.flush()


def _wait_for_signal() -> None:
    while True:
        time.sleep(3600)  # Unlike a lock, this yields to Ctrl-C on Windows too.


if __name__ == "__main__":
    main()
