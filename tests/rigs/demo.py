"""The demo: the real bridge between a stand-in server and a local model, with you as a player."""

import contextlib
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click

from bridge.terminal.control_client import wants_color
from tests.harness import ROOT, Daemon, settings_path, shell_data, write, write_keys
from tests.jars import install_tea_house
from tests.mock_provider import dead_url
from tests.rigs import local_model
from tests.standin import Message, Player, Server

_REPLY_SECONDS = 200
_GREETING = """
You are Steve, an op on a stand-in server. Type as you would in chat, and Ctrl-C to leave. Try:
  !ai What is the punishment for griefing?
  !ai How do I make a copper kettle?        from a small mod's jar
  !ai Name one animal that I can tame.      and then: !ai What does it eat?
  !dbwapi model list                        the first model is down on purpose
  !dbwapi help
"""


@click.command()
@click.option(
    "--model",
    default="SmolLM2-360M-Instruct",
    show_default=True,
    help=f"A .gguf file, or one to download: {', '.join(local_model.DOWNLOADS)}.",
)
@click.option("--no-model", is_flag=True, help="Download nothing, and try only the commands.")
def demo(model: str, no_model: bool) -> None:
    """Try the bridge with no Minecraft server and no key."""
    with contextlib.ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        _copy_samples(folder)
        try:
            if no_model:
                raise local_model.NoModelError("You asked for none.")
            _start_model(model, folder, running)
        except local_model.NoModelError as error:
            click.echo(f"There is no model, so !ai cannot answer; the commands work. {error}")

        server = running.enter_context(
            Server(folder, properties={"broadcast-rcon-to-ops": "false"})
        )
        daemon = Daemon(folder)
        running.callback(daemon.stop)
        daemon.wait_for("is ready")
        server.on_message = lambda _, message: _show(message)
        click.echo(_GREETING)
        with contextlib.suppress(KeyboardInterrupt, EOFError):
            _play(server.join("Steve", op=4), folder)


def _copy_samples(folder: Path) -> None:
    # Not a real key file that someone keeps beside the samples.
    shutil.copytree(ROOT / "config", folder / "config", ignore=shutil.ignore_patterns("*.json"))
    install_tea_house(folder)
    settings = settings_path(folder).read_text("utf-8")
    for key, value in {"cooldownSeconds": 0, "requestTimeoutSeconds": 180}.items():
        settings = re.sub(rf"(?m)^{key} = \d+", f"{key} = {value}", settings)
    write(settings_path(folder), settings)


def _start_model(model: str, folder: Path, running: contextlib.ExitStack) -> None:
    if model not in local_model.DOWNLOADS and not Path(model).is_file():
        raise local_model.NoModelError(f"{model} is neither a file nor a name in --help.")
    program = local_model.get_server()
    file = local_model.get_model(model) if model in local_model.DOWNLOADS else Path(model)
    url, key = running.enter_context(local_model.serving(program, file))
    entry = {"name": file.stem, "priority": 1, "params": {"max_tokens": 120, "temperature": 0}}
    write_keys(folder, down=dead_url(), local={"apiUrl": url, "apiKey": key, "models": [entry]})
    click.echo(f"Answers come from {file.stem}, on this machine. Small models are often wrong.")


def _play(steve: Player, folder: Path) -> None:
    while True:
        line = input("<Steve> ").strip()
        if not sys.stdin.isatty():
            click.echo(line)
        try:
            steve.chat(line)
        except ValueError:
            click.echo("The game takes up to 256 characters, with no § or control characters.")
            continue
        is_for_bridge = re.match(r"(?i)(!(ai|bard|quest)|[!/]dbwapi)(\s|$)", line)
        with contextlib.suppress(AssertionError):  # The replies have stopped.
            steve.next_message(timeout=_REPLY_SECONDS if is_for_bridge else 0.2)
            while is_for_bridge and shell_data(folder, "ai", "status")["active"]:
                time.sleep(0.5)  # The answer is still being written.
            while steve.next_message(timeout=0.2):
                pass


def _show(message: Message) -> None:
    click.echo(message.ansi() if wants_color() else message.text)


if __name__ == "__main__":
    demo(prog_name="python scripts/demo.py")
