"""What plugins hear of the game, each written to the daemon's output."""

import re

import pytest

from tests.harness import eventually, say, shell, shell_data, write, write_plugin, write_settings
from tests.jars import game_jar, mod
from tests.mock_provider import failure

HEARS_ALL = """
def setup(bridge):
    def note(*what):
        bridge.log.info("Heard %s", "|".join(map(str, what)))

    @bridge.on_death
    def died(death):
        killer = death.killer_player.name if death.killer_player else death.killer
        note(death.player.name, death.cause, killer, death.item)

    bridge.on_advancement(lambda a: note(a.player.name, a.kind, a.title))
    bridge.on_chat(lambda chat: note(chat.player.name, "said", chat.text))
    bridge.on_log(r"(\\d+) ticks behind")(lambda found: note("lag", found[1]))
    bridge.on_server_start(lambda: note("start"))
    bridge.on_server_stop(lambda: note("stop"))
"""
MODS_OWN = {
    "death.attack.tea.scald": "A kettle scalded %s",
    "death.attack.tea.duel": "%2$s out-brewed %1$s",
    "death.attack.tea.any": "%1$s %2$s",
}


def heard(daemon, count):
    return eventually(
        lambda: (found := re.findall("Heard (.*)", daemon.output))[count - 1 :] and found
    )


@pytest.fixture
def listen_to(start_daemon):
    def start(server, version="1.21.1"):
        write(server.folder / "versions" / version / "server.jar", game_jar())
        write(
            server.folder / "mods" / "tea.jar",
            mod("tea", "Tea", {"assets/tea/lang/en_us.json": MODS_OWN}),
        )
        write_plugin(server.folder, "ears", HEARS_ALL)
        (daemon := start_daemon(server)).wait_for("Connected")
        return daemon

    return start


@pytest.mark.parametrize(("version", "lead"), [("1.21.1", ""), ("26.3", "System chat: ")])
def test_deaths_and_advancements_are_read_by_the_servers_own_templates(
    make_server, listen_to, version, lead
):
    daemon = listen_to(server := make_server("fabric", version), version)
    server.join("Steve")
    server.join("Alex", display="[VIP] Alex")
    lines = {
        "Steve drowned": "Steve|drown|None|None",
        "Steve fell off a ladder": "Steve|fall|None|None",
        "Steve was slain by Zombie": "Steve|mob|Zombie|None",
        "Steve was slain by [VIP] Alex": "Steve|player|Alex|None",
        "[VIP] Alex was shot by Skeleton using [Old Bow]": "Alex|arrow|Skeleton|Old Bow",
        "A kettle scalded Steve": "Steve|tea.scald|None|None",
        "Steve out-brewed [VIP] Alex": "Alex|tea.duel|Steve|None",
        "Steve has made the advancement [Stone Age]": "Steve|task|Stone Age",
        "[VIP] Alex has reached the goal [Sky's the Limit]": "Alex|goal|Sky's the Limit",
    }

    for line in lines:
        server.log(lead + line)

    assert heard(daemon, len(lines)) == [*lines.values()]


@pytest.mark.parametrize("flavor", ["fabric", "paper"])
def test_nothing_that_a_player_can_type_or_name_is_a_death(make_server, listen_to, flavor):
    daemon = listen_to(server := make_server(flavor))
    steve, _alex = server.join("Steve", op=4), server.join("Alex")

    for text in ("drowned", "Alex drowned", "out-brewed Alex", "9 ticks behind"):
        steve.command(f"/me {text}")
        steve.command(f"/say {text}")
        server.log(f"Steve {text}", thread="Async Chat Thread - #0")
    server.log("[Server] Alex drowned")
    server.log("[[VIP] Alex] 9 ticks behind")
    server.log("Named entity Wolf['Alex'/7, l='ServerLevel[world]'] died: Alex drowned")
    server.log("Herobrine drowned")
    server.log("Alex drowned today")
    steve.chat("Alex drowned")
    heard(daemon, 1)
    server.log("Alex died")

    assert heard(daemon, 2) == ["Steve|said|Alex drowned", "Alex|generic|None|None"]


def test_chat_is_heard_in_order_but_no_command_or_question(server, listen_to):
    daemon = listen_to(server)
    steve, alex = server.join("Steve"), server.join("Alex", display="[VIP] Alex")

    say(steve, "!dbwapi keyname setkey main sk-secret")
    say(steve, "!ai a private matter")
    for player, text in ((alex, "one"), (steve, "9 ticks behind"), (alex, "three")):
        player.chat(text)
    heard(daemon, 3)
    server.log("Can't keep up! Running 2917ms or 58 ticks behind", level="WARN")

    said = ["Alex|said|one", "Steve|said|9 ticks behind", "Alex|said|three"]
    assert heard(daemon, 4) == [*said, "lag|58"]
    assert [p["readsChat"] for p in shell_data(server.folder, "plugin", "list")] == [False, True]
    assert "reads all chat" in shell(server.folder, "plugin", "list").stdout


@pytest.mark.local_only
def test_each_start_and_stop_is_heard_once_even_after_a_kill(server, listen_to):
    daemon = listen_to(server)

    for count, end in enumerate((server.stop, server.crash, server.stop), 1):
        end()
        server.start()
        heard(daemon, count * 2)

    assert heard(daemon, 6) == ["stop", "start"] * 3


def test_a_server_with_no_jar_is_warned_of(server, start_bridge):
    write_plugin(server.folder, "ears", HEARS_ALL)
    start_bridge()

    eventually(lambda: "will miss deaths" in shell(server.folder, "status").stdout)


def jar_warnings(server):
    """Return the plugins that `plugin list`, and then `doctor`, name in a warning about the jar."""
    outputs = [shell(server.folder, *words).stdout for words in (["plugin", "list"], ["doctor"])]
    return [
        re.findall(r"jar file was not found: (.+?)\. .*dbwapi reload", text) for text in outputs
    ]


@pytest.mark.slow
@pytest.mark.parametrize("is_running", [False, True], ids=["stopped", "running"])
def test_plugin_list_and_doctor_name_the_plugins_that_need_the_missing_jar(
    server, start_bridge, is_running
):
    write_plugin(server.folder, "cheer", "def setup(bridge):\n    bridge.on_advancement(print)")
    write_plugin(server.folder, "greet", "def setup(bridge):\n    bridge.on_join(print)")
    write_plugin(server.folder, "mourn", "def setup(bridge):\n    bridge.on_death(print)")
    if is_running:
        start_bridge()
    assert jar_warnings(server) == [["cheer, mourn"], ["cheer, mourn"]]

    write(server.folder / "versions" / "1.21.1" / "server.jar", game_jar())
    shell(server.folder, "reload")

    assert jar_warnings(server) == [[], []]


@pytest.mark.slow
def test_a_missing_jar_is_not_mentioned_when_no_plugin_needs_it(server):
    write_plugin(server.folder, "greet", "def setup(bridge):\n    bridge.on_join(print)")

    assert jar_warnings(server) == [[], []]


@pytest.mark.local_only
def test_a_plugin_that_needs_the_server_loads_when_it_comes_and_meets_who_is_there(
    make_server, start_daemon
):
    source = """
async def setup(bridge):
    await bridge.run_command("weather clear")
    bridge.on_join(already_online=True)(lambda player: bridge.tell(player, "Hello"))
"""
    server = make_server(start=False)
    write_plugin(server.folder, "eager", source)
    start_daemon(server)
    assert shell_data(server.folder, "plugin", "list")[1]["state"] == "waiting"

    server.start()
    steve = server.join("Steve")
    assert steve.next_message().text == "[AiDb] Hello"
    shell(server.folder, "reload")

    assert steve.next_message().text == "[AiDb] Hello"
    say(steve, "!dbwapi status")
    assert [message.text for message in steve.messages].count("[AiDb] Hello") == 2


def test_a_schedule_outlives_its_errors_and_a_spawned_task_does_not_end_in_silence(
    server, provider, start_bridge
):
    source = """
def setup(bridge):
    turns = []

    @bridge.every(seconds=0.05)
    def tick():
        turns.append(1)
        bridge.log.info("Heard %s", 1 / (len(turns) - 1))

    async def muse():
        await bridge.request_ai("Muse")

    bridge.spawn(muse())
"""
    write_plugin(server.folder, "clock", source)
    provider.replies(failure(401))

    daemon = start_bridge()

    assert heard(daemon, 2)[:2] == ["1.0", "0.5"]
    eventually(lambda: "clock.py, line 11: AiError" in daemon.output)
    assert shell_data(server.folder, "plugin", "list")[1]["errors"] == 2


def test_a_long_schedule_goes_on_across_a_restart(server, start_daemon):
    source = """
import time

def setup(bridge):
    if (bridge.config_folder / "tomorrow").exists():
        bridge._host.clock = lambda: time.time() + 86_400
    bridge.every(seconds=86_400)(lambda: bridge.log.info("Heard the bell"))
"""
    write_plugin(server.folder, "daily", source)
    write_settings(server.folder, "")
    (first := start_daemon(server)).wait_for("Connected")
    first.stop()
    (server.folder / "config" / "tomorrow").touch()

    assert heard(start_daemon(server), 1) == ["the bell"]
    assert "bell" not in first.output


def test_a_reload_lets_a_scheduled_run_finish(server, start_bridge):
    source = """
import asyncio
def setup(bridge):
    reloaded = bridge.keep("reloaded", asyncio.Event)
    bridge.on_unload(lambda: asyncio.get_running_loop().call_later(0.1, reloaded.set))

    @bridge.every(seconds=0.05)
    async def pay():
        if not reloaded.is_set() and not bridge.keep("begun", list):
            bridge.keep("begun", list).append(bridge.log.info("Begun"))
            await reloaded.wait()
            bridge.log.info("Ended")
"""
    write_plugin(server.folder, "wages", source)
    daemon = start_bridge()
    eventually(lambda: "Begun" in daemon.output)

    shell(server.folder, "reload")

    assert daemon.wait_for("Ended")


def test_a_setup_that_a_running_server_refuses_has_failed(server, start_bridge):
    source = "async def setup(b):\n  await b.online_players()\n  await b.run_command('x' * 5000)"
    write_plugin(server.folder, "wordy", source)
    start_bridge()

    assert shell_data(server.folder, "plugin", "list")[-1]["state"] == "failed"
