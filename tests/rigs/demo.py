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
from tests.harness import ROOT, Daemon, settings_path, shell, shell_data, write, write_keys
from tests.jars import install_tea_house, shapeless
from tests.mock_provider import dead_url
from tests.rigs import local_model
from tests.standin import Item, Message, Player, Server

_REPLY_SECONDS = 200
_USUAL_MODEL = "SmolLM2-360M-Instruct"
_FIRST_LINES = ("!ai How do I make a copper kettle?", "!ai What do I need for 3 tea sets?")
_INTRODUCTION = """\
You are Steve, an op on a simulated server that has one small mod.
You carry 8 copper ingots and 2 bricks. These answers come from the mod's jar, with no model:
"""
_GREETING = """
Type as you would in chat, and Ctrl-C to leave. Try:
  !ai uses brick
  !ai What can I make with what I have?
  !ai What is the punishment for griefing?  from the admin's notes
  !ai Name one animal that I can tame.      needs the model; and then: !ai What does it eat?
  !dbwapi model list                        the first model is down on purpose
  !dbwapi help
"""
_MORE_RECIPES = {
    "data/tea/recipe/cup.json": shapeless("tea:cup", "brick", "brick", count=3),
    "data/tea/recipe/set.json": shapeless("tea:tea_set", "tea:kettle", "tea:cup", "tea:cup"),
}


@click.command()
@click.option(
    "--model",
    help=f"A .gguf file, or one to download: {', '.join(local_model.DOWNLOADS)}. "
    f"Without this, the demo offers {_USUAL_MODEL}.",
)
@click.option("--no-model", is_flag=True, help="Start no model, and do not offer one.")
def demo(model: str | None, no_model: bool) -> None:
    """Try the bridge with no Minecraft server and no key."""
    with contextlib.ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        _copy_samples(folder)
        server = running.enter_context(
            Server(folder, properties={"broadcast-rcon-to-ops": "false"})
        )
        daemon = Daemon(folder)
        running.callback(daemon.stop)
        daemon.wait_for("is ready")
        shell(folder, "knowledge", "list")  # It waits until the jar has been read.
        steve = server.join("Steve", op=4)
        steve.inventory |= {0: Item("copper_ingot", 8), 1: Item("brick", 2)}
        server.on_message = lambda _, message: _show(message)
        click.echo(_INTRODUCTION)
        for line in _FIRST_LINES:
            click.echo(f"<Steve> {line}")
            _say(steve, line, folder)
        with contextlib.suppress(KeyboardInterrupt, EOFError, click.Abort):
            try:
                _start_model(_chosen_model(model, no_model=no_model), folder, running)
            except local_model.NoModelError as error:
                click.echo(
                    f"\nThere is no model, so only instant answers and commands work. {error}"
                )
            click.echo(_GREETING)
            _play(steve, folder)


def _chosen_model(model: str | None, *, no_model: bool) -> str:
    """Return the model to start. Nothing is downloaded that was not asked for."""
    if no_model:
        raise local_model.NoModelError("You asked for none.")
    if model or local_model.model_file(_USUAL_MODEL).exists():
        return model or _USUAL_MODEL
    size = local_model.DOWNLOADS[_USUAL_MODEL]
    if sys.stdin.isatty() and click.confirm(f"\nFor other questions, download a model ({size})?"):
        return _USUAL_MODEL
    raise local_model.NoModelError(f"To download one, add --model {_USUAL_MODEL}.")


def _copy_samples(folder: Path) -> None:
    # Not a real key file that someone keeps beside the samples.
    shutil.copytree(ROOT / "config", folder / "config", ignore=shutil.ignore_patterns("*.json"))
    install_tea_house(folder, _MORE_RECIPES)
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
    shell(folder, "reload")
    click.echo(f"\nAnswers come from {file.stem}, on this machine. Small models are often wrong.")


def _play(steve: Player, folder: Path) -> None:
    while True:
        line = input("<Steve> ").strip()
        if not sys.stdin.isatty():
            click.echo(line)
        try:
            _say(steve, line, folder)
        except ValueError:
            click.echo("The game takes up to 256 characters, with no § or control characters.")


def _say(steve: Player, line: str, folder: Path) -> None:
    """Type a line in chat, and wait until the replies to it have stopped."""
    steve.chat(line)
    is_for_bridge = re.match(r"(?i)(!(ai|bard|quest)|[!/]dbwapi)(\s|$)", line)
    with contextlib.suppress(AssertionError):
        steve.next_message(timeout=_REPLY_SECONDS if is_for_bridge else 0.2)
        while is_for_bridge and shell_data(folder, "ai", "status")["active"]:
            time.sleep(0.5)  # The answer is still being written.
        while steve.next_message(timeout=0.2):
            pass


def _show(message: Message) -> None:
    click.echo(message.ansi() if wants_color() else message.text)


if __name__ == "__main__":
    demo(prog_name="python scripts/demo.py")
