"""mecha, a parser that others wrote, reads every function and every command that is sent."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.harness import ROOT, eventually, shell
from tests.mock_provider import completion
from tests.peers import peer
from tests.rigs.pack_author import EXAMPLES

VERSIONS = ["1.21.1", "26.3"]
MACRO_SAMPLES = {"id": "[I;1,2]", "stamp": "3", "callback": "mypack:on_answer"}
TOOLS = ["get_online_players", "get_time_and_weather", "get_my_status", "get_my_inventory"]
KINDS = [
    "list uuids",
    "tellraw Steve",
    "suggest_command",
    "title @s actionbar",
    "data get entity",
    "if predicate",
    "time query",
    "data get storage",
    " set value ",
    " append value ",
    "execute if entity",
    "with storage",
    "run function aidbwapi:bridge/deliver",
]


def refused(version, texts):
    script = Path(__file__).with_name("mecha_check.py")
    done = subprocess.run(
        [peer("mecha/bin/python"), script, version],
        input=json.dumps(texts),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return json.loads(done.stdout)


def with_macros_filled_in(text):
    """mecha does not look inside a macro line."""
    return re.sub(r"(?m)^\$", "", re.sub(r"\$\((\w+)\)", lambda v: MACRO_SAMPLES[v[1]], text))


def commands_of_a_busy_day(author, provider):
    steve = author.server.join("Steve", op=4)
    provider.replies('It\'s "short"  \\ 🐷 $(x)\nand on', "long " * 600, '{"n": 1, "x": 0.5}')
    author.call("ask", 'prompt:"short"', steve)
    author.call("ask", f'prompt:"{"??long " * 600}"')
    author.call("ask", 'prompt:"shaped",fields:{n:"int",x:"double"}')
    author.call("ask", "prompt:0")
    author.call("register", 'category:"c"')
    rows = [{"a key": ["x" * 900] * 2}]
    value = f"{{a:[B;1b],b:[L;2L],c:1.0E20d,d:1.0E-5f,e:-3s,f:true,rows:{rows}}}"
    author.call("set", f'category:"c",key:"k",value:{value}')
    author.call("get", 'category:"c",key:"k"')

    steve.chat("!dbwapi model")
    steve.wait_for("[AiDb]")
    provider.replies(completion(calls=[(tool, {}) for tool in TOOLS]), "**All**  done")
    provider.hold()
    steve.chat("!ai How am I doing?")
    eventually(lambda: steve.action_bars)
    provider.release()
    steve.wait_for("done")
    return list(dict.fromkeys(author.server.rcon_commands))


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_mecha_takes_the_commands_that_get_past_papers_cuts(make_server, version):
    server = make_server("paper", version)
    server.fill(20)
    shell(server.folder, "doctor")
    sent = [command.removeprefix("minecraft:") for command in server.rcon_commands]

    assert any("set string entity" in command for command in sent)
    assert refused(version, sent) == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_mecha_takes_every_function_and_command(make_author, provider, version):
    peer("mecha/bin/python")
    author = make_author("vanilla", version)
    commands = commands_of_a_busy_day(author, provider)
    assert [kind for kind in KINDS if not any(kind in command for command in commands)] == []
    files = [*(ROOT / "bridge").rglob("*.mcfunction"), *EXAMPLES.rglob("*.mcfunction")]
    functions = [with_macros_filled_in(file.read_text("utf-8")) for file in files]
    assert len(functions) > 20
    # A function's line cannot hold a newline, as an RCON command can, and mecha reads functions.
    lines = [command.replace("\n", "␤") for command in commands]
    mistake = "data modify storage a:b text put value 1"

    assert list(refused(version, [*functions, *lines, mistake])) == [mistake]
