"""The reference has an entry and an example for each public name, and every example works."""

import ast
import contextlib
import re
import shutil
import textwrap
import threading
import tomllib
from pathlib import Path
from types import CodeType

import pytest

import bridge
import bridge.testing
from bridge import BridgeError, Chat
from bridge.testing import MockServer
from tests.harness import ROOT, shell, write, write_keys, write_plugin
from tests.jars import jar, shapeless
from tests.rigs.manual import DOCS, GENERATED_PART, code_blocks
from tests.rigs.manual.plugin_api import doc_of, expand

PAGE = DOCS / "reference" / "plugin-api.md"
MARKS = [mark.split()[1:] for mark, _text in GENERATED_PART.findall(PAGE.read_text("utf-8"))]
WITH_EXAMPLES = [name for layout, *names in MARKS if layout != "fields" for name in expand(names)]
FIELDS = [f"{names[0]}.{each}" for layout, *names in MARKS if layout == "fields" for each in names]
OF_THE_MOCK = [name for name in WITH_EXAMPLES if name.startswith("MockServer.")]
OF_PLUGINS = [name for name in WITH_EXAMPLES if not name.startswith(("MockServer", "open_bridge"))]

# An example runs as the body of this trigger, with the variables that the page promises.
AROUND_EXAMPLE = """
import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from bridge import *

def setup(bridge):
    category = bridge.register_category("examples")
    db, player_db = category.global_db, category.player_db
    bridge.command("folder")(lambda sender: bridge.folder)

    @bridge.trigger("!example")
    async def example(chat):
        player = chat.player
{example}
        await chat.reply("The example has run.")
"""
# These lines take time, so they only go before an example that matches their pattern.
SLOW_LINES = {
    "answer|undo_forget": 'answer = await bridge.ask(Voice("!example"), chat)',
    "facts": "facts = await bridge.look_up(chat.text)",
}
FOR_THE_MOCK = """
def setup(bridge):
    bridge.on_join(lambda player: bridge.tell(player, "Welcome!"))
    bridge.trigger("!bard")(lambda chat: chat.reply("La la"))
    bridge.trigger("!gift")(lambda chat: bridge.confirm(chat.player, "A gift", lambda: None))
    bridge.command("ping")(lambda sender: "Pong")
    bridge.register_category("bank")

    @bridge.tool
    def get_balance(asker, coin: str):
        "Get how many coins the asking player has."
"""

# What an example needs from the model or the server, and what sets off the handler that it adds.
AI_ANSWERS = {
    "Bridge.request_ai": ["La la", ["Zombie", "Creeper", "Bee"]],
    "Field": [{"roll": 4}],
    "ShapeError": [["Zombie"]],
}
SERVER_REPLIES = {
    " Pos": "Steve has the following entity data: [0.5d, 64.0d, 0.5d]",
    " Inventory": 'Steve has the following entity data: [{id: "minecraft:stick", count: 1}]',
}
COMMAND_LINES = {
    "Bridge.command": "goal 5",
    "Boolean": "pvp true",
    "Effect": "ping",
    "Integer": "double 2",
    "Reply": "score",
    "Rest": "echo two words",
    "Sender": "me",
    "Token": "greet Alex",
}
NEED_RECIPES = ("Bridge.plan", "CraftingPlan", "CraftingStep")
STICK_RECIPE = {
    "data/minecraft/recipe/stick.json": shapeless("minecraft:stick", "minecraft:bamboo")
}


@pytest.fixture
def refusals(monkeypatch):
    """The errors that a trigger has raised. The bridge would only tell them to the player."""
    errors = []
    explain = Chat.explain

    async def record_and_explain(chat: Chat, error: BridgeError) -> None:
        if error.__traceback__:  # The example of `explain` passes an error that was not raised.
            errors.append(error)
        await explain(chat, error)

    monkeypatch.setattr(Chat, "explain", record_and_explain)
    return errors


@contextlib.contextmanager
def checking_calls(functions):
    """Fail unless each of these functions is called, in a thread that starts meanwhile."""
    called = set()
    threading.setprofile(lambda frame, _event, _argument: called.add(frame.f_code))
    try:
        yield
    finally:
        threading.setprofile(None)
    assert [code for code in functions if code not in called] == []


def functions_in(code):
    """Yield the code of each function that is defined in this code, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from functions_in(constant)


def play_every_event(server, player):
    server.chat(player, "!hello")
    server.chat(player, "Good morning")
    server.die(player)
    server.advance(player, "Stone Age")
    server.log("Can't keep up!")
    server.run_schedules()
    server.restart()
    server.join("Alex")


def run_example(folder, example, name=""):
    """Run an example in a plugin, and check that each function which it defines gets called."""
    is_whole_plugin = example.startswith("def setup")
    lines = [line for pattern, line in SLOW_LINES.items() if re.search(pattern, example)]
    source = AROUND_EXAMPLE.format(example=textwrap.indent("\n".join([*lines, example]), " " * 8))
    if is_whole_plugin:
        source = f"from bridge import *\n{example}"
    path = write_plugin(folder, "example", source)

    checking = contextlib.nullcontext()  # Watching the calls doubles the time of a test.
    if re.search(r"\b(def|lambda)\b", example):
        checking = checking_calls(functions_in(compile(source, path, "exec")))

    with checking, MockServer(path) as server:
        if not is_whole_plugin:
            run_trigger(server, example, name)


def run_trigger(server, example, name):
    """Run the trigger that holds an example, and then whatever the example has registered."""
    steve = server.join("Steve")
    server.replies.update(SERVER_REPLIES)
    server.ai_answers(*AI_ANSWERS.get(name, []))
    folder = Path(server.command("folder"))
    if name in NEED_RECIPES:
        write(folder / "versions" / "1.21.1" / "server.jar", jar(STICK_RECIPE))

    assert "The example has run." in server.chat(steve, "!example How do I tame a wolf?")

    if name in COMMAND_LINES:
        server.command(COMMAND_LINES[name])
    elif name == "Bridge.tool":
        server.use_tool(steve, "get_balance", coin="gold")
    elif name == "Bridge.confirm":
        server.click(steve)
    elif re.search(r"bridge\.(on_|every|trigger)", example):
        play_every_event(server, steve)


def test_each_public_name_has_exactly_one_entry():
    members = expand(["Bridge.*", "Chat.*", "Db.*", "PlayerDb.*", "MockServer.*"])
    public = {*bridge.__all__, *bridge.testing.__all__, *members}
    public.remove("Chat.heard_at")  # Only the bridge reads this, to time its answers.

    assert public - {*WITH_EXAMPLES, *FIELDS} == set()
    assert len(WITH_EXAMPLES) == len(set(WITH_EXAMPLES))


def test_each_entry_has_an_example():
    assert [name for name in WITH_EXAMPLES if not doc_of(name).example] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", OF_PLUGINS)
def test_each_example_runs_in_a_plugin(tmp_path, refusals, name):
    run_example(tmp_path, doc_of(name).example, name)

    assert refusals == []


def test_the_examples_that_only_the_page_has_run_in_a_plugin(tmp_path, refusals):
    from_docstrings = {doc_of(name).example for name in WITH_EXAMPLES}
    examples = {block.strip() for block in code_blocks(PAGE, "python")} - from_docstrings

    for example in examples:
        run_example(tmp_path, example)

    assert examples
    assert refusals == []


@pytest.mark.parametrize("name", OF_THE_MOCK)
def test_each_example_of_a_test_passes(tmp_path, name):
    with MockServer(write_plugin(tmp_path, "sample", FOR_THE_MOCK)) as server:
        exec(doc_of(name).example, {"server": server, "steve": server.join("Steve")})


def test_the_whole_example_of_a_test_passes(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "config" / "aidbwapi_plugins", tmp_path / "config" / "aidbwapi_plugins")
    monkeypatch.chdir(tmp_path)

    exec(doc_of("MockServer").example, {})


async def test_the_example_of_a_program_prints_an_answer(tmp_path, provider, monkeypatch, capsys):
    write_keys(tmp_path / "my-folder", main=provider.url)
    monkeypatch.chdir(tmp_path)
    example = doc_of("open_bridge").example
    code = compile(example, "example", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)

    await eval(code, {"open_bridge": bridge.open_bridge})

    assert capsys.readouterr().out == "You said: Hello\n"


@pytest.mark.slow
def test_a_package_with_the_pages_entry_point_is_loaded(server, tmp_path):
    (block,) = code_blocks(PAGE, "toml")
    ((group, entries),) = tomllib.loads(block)["project"]["entry-points"].items()
    ((name, module),) = entries.items()
    site = tmp_path / "site"
    write(site / f"{module}.py", "def setup(bridge):\n    pass")
    write(site / f"{module}-1.dist-info" / "METADATA", f"Name: {module}\nVersion: 1\n")
    write(site / f"{module}-1.dist-info" / "entry_points.txt", f"[{group}]\n{name} = {module}\n")

    listed = shell(server.folder, "plugin", "list", env={"PYTHONPATH": str(site)})

    assert f"{name} loaded" in listed.stdout
