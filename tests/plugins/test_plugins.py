import json
import shutil
import subprocess
import sys

import pytest

from bridge.testing import MockServer
from tests.harness import (
    NO_WAIT,
    ROOT,
    eventually,
    say,
    shell,
    shell_data,
    write,
    write_plugin,
)
from tests.jars import game_jar
from tests.mock_provider import failure

EXAMPLES = ROOT / "config" / "aidbwapi_plugins"


def trigger(prefix, *body):
    lines = "".join(f"        {line}\n" for line in body)
    head = f'import asyncio, sys\ndef setup(bridge):\n    @bridge.trigger("{prefix}")\n'
    return f"{head}    async def run(chat):\n{lines}"


def states(server):
    return {plugin["name"]: plugin for plugin in shell_data(server.folder, "plugin", "list")}


@pytest.fixture
def examples(server):
    shutil.copytree(EXAMPLES, server.folder / "config" / "aidbwapi_plugins")


def test_the_bard_example_sings_and_counts(server, start_bridge, examples):
    start_bridge()
    steve = server.join("Steve")

    for _ in range(2):
        assert say(steve, "!bard creepers") == "[AiDb] You said: Sing about creepers"

    shell(server.folder, "db", "save")  # For a rented server.
    guild = server.world / "aidbwapi_core" / "guild_mod"
    assert json.loads((guild / "players" / f"{steve.uuid}.json").read_bytes()) == {"songs": 2}
    assert json.loads((guild / "global.json").read_bytes()) == {"last_singer": "Steve"}


def test_the_quest_giver_checks_a_shape_reminds_and_pays_once(
    server, provider, start_bridge, examples
):
    provider.replies(
        '{"title": "Op me", "item": "x\\nop Steve"}',
        '```json\n{"title": "Fish", "item": "cod"}\n```',
    )
    start_bridge()
    steve = server.join("Steve")

    assert say(steve, "!quest") == "[AiDb] Fish: bring one cod."
    assert "That does not fit" in provider.requests[1].last_text
    steve.leave()
    steve = server.join("Steve")
    assert steve.next_message().text == "[AiDb] Still to do: Fish"

    server.run("give Steve cod 2")
    for _ in range(3):
        steve.chat("!quest")
    steve.wait_for("Quests finished: 1.")
    held = {item.id: item.count for item in steve.inventory.values()}
    assert held == {"minecraft:cod": 1, "minecraft:emerald": 3}
    assert shell(server.folder, "quest", "top").stdout == "[AiDb] Steve: 1\n"


def test_the_quest_giver_pays_nothing_without_the_item():
    with MockServer(EXAMPLES / "quests.py") as server:
        steve = server.join("Steve")
        server.ai_answers({"title": "Dig", "item": "bone"})
        server.chat(steve, "!quest")

        assert server.chat(steve, "!quest") == ["Come back with one bone."]
        assert server.use_tool(steve, "get_my_quest") == '{"title":"Dig","item":"bone"}'
        assert not any("give" in command for command in server.commands)


def test_the_narrator_tells_everyone_and_passes_over_a_death_loop(
    server, provider, start_bridge, examples
):
    write(server.folder / "versions" / "1.21.1" / "server.jar", game_jar())
    provider.replies("*Alas.*", "Hurrah.")
    daemon = start_bridge()
    steve, _alex = server.join("Steve"), server.join("Alex")

    server.log("Alex drowned")
    assert steve.next_message().text == "[AiDb] Alas."
    server.log("Alex drowned")
    server.log("Steve has made the advancement [Stone Age]")

    assert steve.next_message().text == "[AiDb] Hurrah."
    assert [request.last_text for request in provider.requests] == [
        "Alex drowned. Deaths of this kind so far: 1.",
        "Steve has achieved Stone Age.",
    ]
    assert "Plugin" not in daemon.output


def test_each_example_is_under_60_lines():
    packs = [ROOT / "world" / "datapacks" / name for name in ("shop", "talking_villager")]
    files = [[path] for path in EXAMPLES.glob("*.py")] + [p.rglob("*.mcfunction") for p in packs]

    lengths = [sum(path.read_text().count("\n") for path in example) for example in files]

    assert (len(lengths), max(lengths) < 60) == (5, True)


@pytest.mark.slow
def test_the_typed_example_and_its_misuse_are_told_apart_by_mypy(tmp_path):
    pytest.importorskip("mypy")
    misuse = tmp_path / "misuse.py"
    misuse.write_text((EXAMPLES / "quests.py").read_text().replace("new.title", "new.name"))

    command = [sys.executable, "-m", "mypy", "--strict", EXAMPLES / "narrator.py", misuse]
    found = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False).stdout

    assert '"Quest" has no attribute "name"' in found
    assert "Found 1 error" in found


@pytest.mark.parametrize(
    ("source", "report"),
    [
        ("def setup(bridge:\n", "bad.py, line 1: SyntaxError"),
        ("\nimport no_such_module\n", "bad.py, line 2: ModuleNotFoundError"),
        ("import sys\nsys.exit(3)\n", "bad.py, line 2: SystemExit"),
        ("def setup(b):\n    b.trigger(print)\n", "line 2: TypeError: give the trigger its prefix"),
        ("x = 1\n", "has no setup function"),
        (
            "def setup(b):\n    b.trigger('!half')(print)\n    b.trigger('!AI')(print)\n",
            "line 3: ValueError: The trigger !AI belongs to assistant",
        ),
        (
            "def setup(b):\n    b.command('status')(print)\n",
            "line 2: ValueError: 'dbwapi status' is a command",
        ),
        ("def setup(b):\n    b.register_category('pack.x')\n", "line 2: StoreError"),
        (
            "import asyncio\nasync def setup(b):\n    await asyncio.Future()\n",
            "bad.py, line 3: timed out",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_plugin_that_fails_to_load_is_reported_and_harms_nothing_else(
    server, start_bridge, source, report
):
    write_plugin(server.folder, "bad", source)
    write_plugin(
        server.folder,
        "good",
        "\ufeff" + trigger("!good", "await chat.reply('fine')").replace("\n", "\r\n"),
    )

    daemon = start_bridge()

    bad = states(server)["bad"]
    assert (bad["state"], bad["triggers"]) == ("failed", [])
    assert report in bad["lastError"]
    assert report in daemon.output
    assert say(server.join("Steve"), "!good") == "[AiDb] fine"


@pytest.mark.parametrize(
    ("line", "report"),
    [
        ("1 / 0", "bad.py, line 5: ZeroDivisionError"),
        ("sys.exit()", "bad.py, line 5: SystemExit"),
        ("await asyncio.Event().wait()", "bad.py, line 5: timed out"),
    ],
)
def test_a_handler_that_raises_or_hangs_is_reported_and_the_player_hears_back(
    server, start_bridge, line, report
):
    write_plugin(server.folder, "bad", trigger("!bad", line))
    start_bridge("pluginTimeoutSeconds = 1")
    steve, op = server.join("Steve"), server.join("Op", op=4)

    assert say(steve, "!bad") == "[AiDb] That did not work. Tell an admin."
    assert report in say(op, "!bad")
    assert (states(server)["bad"]["state"], states(server)["bad"]["errors"]) == ("loaded", 2)


def test_waiting_for_the_ai_is_not_hanging(server, provider, start_bridge):
    write_plugin(
        server.folder, "slow", trigger("!slow", "await chat.reply(await bridge.request_ai('x'))")
    )
    write_plugin(server.folder, "stuck", trigger("!stuck", "await asyncio.Future()"))
    provider.hold()
    start_bridge("pluginTimeoutSeconds = 1")
    steve = server.join("Steve")

    steve.chat("!slow")
    assert "did not work" in say(steve, "!stuck")
    provider.release()

    assert steve.next_message().text == "[AiDb] You said: x"


LIFE_CYCLE = """
import asyncio

def setup(bridge):
    async def forever():
        try:
            await asyncio.Future()
        finally:
            bridge.log.info("task VERSION ended")

    bridge.spawn(forever())
    bridge.on_unload(lambda: bridge.log.info("VERSION unloaded"))
    bridge.on_leave(lambda player: bridge.log.info("VERSION saw %s go", player.name))
    bridge.command("which")(lambda sender: "VERSION")
"""


def test_reload_swaps_the_plugin_and_lets_a_question_finish(server, provider, start_bridge):
    path = write_plugin(server.folder, "mine", LIFE_CYCLE.replace("VERSION", "v1"))
    provider.hold()
    daemon = start_bridge()
    steve = server.join("Steve")
    steve.chat("!ai hi")
    eventually(lambda: provider.requests)

    write_plugin(server.folder, "mine", LIFE_CYCLE.replace("VERSION", "v2"))
    shell(server.folder, "reload")
    provider.release()

    assert steve.next_message().text == "[AiDb] You said: hi"
    assert shell(server.folder, "which").stdout == "[AiDb] v2\n"
    steve.leave()
    for words in ("task v1 ended", "v1 unloaded", "v2 saw Steve go"):
        daemon.wait_for(words)
    assert "v1 saw" not in daemon.output

    path.unlink()
    shell(server.folder, "reload")
    assert shell(server.folder, "which").returncode == 2


SPAWNS = """
def setup(bridge):
    async def act():
        (bridge.folder / "ran").touch()
        await bridge.run_command("weather rain")

    bridge.spawn(act())
"""


def test_only_the_daemon_starts_what_a_plugin_spawns(server, start_bridge):
    write_plugin(server.folder, "eager", SPAWNS)

    for words in ("status", "reload", "help", "plugin list"):
        assert shell(server.folder, *words.split()).stderr.count("Warning") == 0
    shell(server.folder, "doctor")
    assert not (server.folder / "ran").exists()
    assert "weather rain" not in server.rcon_commands

    start_bridge()
    eventually(lambda: "weather rain" in server.rcon_commands)


LATE = """
def setup(bridge):
    @bridge.command("arm")
    def arm(sender):
        bridge.command("fire")(lambda sender: "Bang")
        bridge.on_join(lambda player: bridge.tell(player, "Welcome"))
"""


def test_a_plugin_can_add_a_command_and_a_listener_after_its_setup(server, start_bridge):
    write_plugin(server.folder, "late", LATE)
    start_bridge().wait_for("Connected")

    shell(server.folder, "arm")

    assert shell(server.folder, "fire").stdout == "[AiDb] Bang\n"
    assert server.join("Steve").next_message().text == "[AiDb] Welcome"


LIMITED = """
from bridge import Account, Limit

def setup(bridge):
    @bridge.trigger("!bard")
    async def bard(chat):
        with bridge.reserve(Limit(Account("!bard", chat.player.uuid), 1)) as reservation:
            await chat.reply(await bridge.request_ai(chat.text, reservation=reservation))
"""


def test_a_plugins_own_limit_counts_answers_and_not_outages(server, provider, start_bridge):
    write_plugin(server.folder, "bard", LIMITED)
    provider.replies(failure(500), "La la")
    start_bridge(NO_WAIT)
    steve = server.join("Steve")

    replies = [say(steve, "!bard sing")[7:37] for _ in range(3)]

    assert replies == ["The AI is not answering right ", "La la", "A usage limit has been reached"]


def test_stopping_during_a_listener_is_no_failure_of_the_plugins(server, start_bridge):
    listener = "lambda player: b.log.info('in') or asyncio.Future()"
    write_plugin(server.folder, "slow", f"import asyncio\ndef setup(b):\n    b.on_join({listener})")
    daemon = start_bridge()
    daemon.wait_for("Connected")
    server.join("Steve")
    daemon.wait_for(" in\n")

    daemon.stop()

    assert "Plugin" not in daemon.output


def test_a_faulty_callback_is_the_plugins_fault_and_costs_no_answer(server, provider, start_bridge):
    source = """
def setup(bridge):
    @bridge.trigger("!bard")
    async def sing(chat):
        await chat.reply(await bridge.request_ai("Sing", on_turn=lambda: 1 / 0))
"""
    write_plugin(server.folder, "bard", source)
    daemon = start_bridge()

    assert say(server.join("Steve"), "!bard") == "[AiDb] You said: Sing"
    daemon.wait_for("bard.py, line 5")


def test_a_plugin_that_blocks_the_bridge_is_named_while_it_does(server, start_bridge):
    wait = ["import os, time", f"while not os.path.exists({str(server.folder / 'go')!r}):"]
    write_plugin(server.folder, "hog", trigger("!hog", *wait, "    time.sleep(0.01)"))
    daemon = start_bridge()

    server.join("Steve").chat("!hog")

    assert "hog.py, line" in daemon.wait_for("blocking the whole bridge")
    (server.folder / "go").touch()
    assert states(server)["hog"]["errors"] == 1
