"""The main jobs, on each kind of server, with more players online than Paper's lists name."""

import json
import shutil

import pytest

from bridge.features.datapack.install import install
from tests.harness import (
    NO_COOLDOWN,
    ROOT,
    eventually,
    say,
    shell,
    shell_data,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.jars import shapeless, write_files
from tests.mock_provider import completion
from tests.rigs.pack_author import Author, add_test_pack
from tests.standin import Item
from tests.standin.flavors import FLAVORS

CROWD = 20
SERVERS = [(flavor, version) for flavor in FLAVORS for version in ("1.21.1", "26.3")]
NOT_FOLIA = [server for server in SERVERS if server[0] != "folia"]
ESSENTIALS = "give", "clear", "list", "time", "weather", "item", "kill", "tp", "me"
ASK_AS_A_PLAYER = """
data modify storage aidbwapi:io request set value {prompt:"hi",callback:"test:note"}
execute as @a[limit=1] run function aidbwapi:ask
"""
SETTINGS = f"""{NO_COOLDOWN}
[[triggers]]
prefix = "!vip"
ranks = ["vip"]

[[ranks]]
name = "vip"
tag = "vip"

[datapacks]
minuteLimit = -1
"""


@pytest.fixture
def start(make_server, provider, start_daemon):
    """Start a full server, as it is in the middle of a day, and then the bridge."""
    servers = []

    def start(kind, prepare=lambda server: None):
        server = make_server(*kind, start=False)
        write_keys(server.folder, main=provider.url)
        write_settings(server.folder, SETTINGS)
        prepare(server)
        server.start()
        if FLAVORS[server.flavor].is_bukkit:
            server.take_over(*ESSENTIALS)
        server.fill(CROWD)
        start_daemon(server).wait_for("Connected")
        servers.append(server)
        return server

    yield start
    for server in servers:
        assert shell_data(server.folder, "status")["problems"] == {}


def call_tools(provider, player, *tools):
    """Have the model call these tools, and return what it is told."""
    provider.replies(completion(calls=[(tool, {}) for tool in tools]), "Done.")
    assert say(player, "!ai look") == "[AiDb] Done."
    messages = provider.requests[-1].body["messages"]
    return [message["content"] for message in messages if message["role"] == "tool"]


@pytest.mark.parametrize("kind", SERVERS, ids="-".join)
def test_every_player_is_known_and_answered(start, provider, kind):
    server = start(kind)
    late, op = server.player(f"Bystander_{CROWD:03}"), server.join("Op", op=4)
    dbwapi = "/dbwapi" if FLAVORS[server.flavor].is_bukkit else "!dbwapi"
    late.tags.append("vip")

    assert say(late, "!ai hi") == "[AiDb] You said: hi"
    assert say(late, "!vip hi") == "[AiDb] You said: hi"
    assert "permission" in say(op, "!vip hi")
    assert f"{CROWD + 1} players online" in say(op, f"{dbwapi} status")
    online, sky = call_tools(provider, op, "get_online_players", "get_time_and_weather")
    assert len(json.loads(online)) == CROWD + 1
    assert json.loads(sky)["weather"] == "clear"
    assert json.loads(sky)["time"].endswith("(morning)")
    checks = json.loads(shell(server.folder, "doctor", "--json").stdout)["data"]["checks"]
    assert [check["verdict"] for check in checks if check["link"] == "Replies"] == ["ok"]


@pytest.mark.parametrize("kind", NOT_FOLIA, ids="-".join)
def test_the_last_player_has_a_team_prefix_and_a_full_inventory(start, provider, kind):
    steve = start(kind).join("Steve", display="red--Steve")
    steve.inventory = {slot: Item("bread" if slot % 2 else "stone", 2) for slot in range(36)}
    steve.inventory |= {100: Item("iron_boots"), 103: Item("iron_helmet")}

    items, status = call_tools(provider, steve, "get_my_inventory", "get_my_status")

    assert json.loads(items) == {"stone": 36, "bread": 36, "iron_boots": 1, "iron_helmet": 1}
    assert json.loads(status)["holding"] == "stone"


@pytest.mark.parametrize("kind", NOT_FOLIA, ids="-".join)
def test_datapacks_ask_and_store_for_many_players_at_once(start, kind):
    def prepare(server):
        install(server.world)
        add_test_pack(server.world, {}, ())

    server = start(kind, prepare)
    author, last = Author(server, None), server.player(f"Bystander_{CROWD:03}")
    keys = ",".join(f'k{number}:"it\'s <...> {number}..."' for number in range(40))
    value = f"{{big:5L,ids:[I;1,2],keys:{{{keys}}},numbers:{[*range(200)]}}}"

    for number in range(1, CROWD + 1):
        author.send("ask", f'prompt:["I am ","{number}"]', server.player(f"Bystander_{number:03}"))
    answers = {response["text"] for response in author.settled()}
    author.call("register", 'category:"shop"')
    author.call("set", f'category:"shop",key:"k",player:true,value:{value}', last)
    stored = author.call("get", 'category:"shop",key:"k",player:true', last)

    assert answers == {f"You said: I am {number}" for number in range(1, CROWD + 1)}
    assert author.holds(f"{{value:{value}}}")
    assert stored["value"]["numbers"] == [*range(200)]
    assert server.rejected == []


@pytest.mark.parametrize("kind", NOT_FOLIA, ids="-".join)
def test_the_last_of_many_enabled_datapacks_gives_the_recipe(start, provider, kind):
    def prepare(server):
        meta = json.loads((ROOT / "world/datapacks/shop/pack.mcmeta").read_bytes())
        for number, item in enumerate(["apple"] * 6 + ["bone", "coal"]):
            files = {"pack.mcmeta": meta, "data/tea/recipe/a.json": shapeless("tea:kettle", item)}
            write_files(server.world / "datapacks" / f"pack {number}", files)

    server = start(kind, prepare)
    shell(server.folder, "knowledge", "list")  # It waits for the first index.
    steve = server.join("Steve")

    say(steve, "!ai how do I make a kettle?")
    assert "1 Coal" in str(provider.requests[-1].body["messages"])

    server.save()
    server.run('datapack disable "file/pack 7"')
    say(steve, "!ai how do I make a kettle?")
    assert "1 Bone" in str(provider.requests[-1].body["messages"])


@pytest.mark.parametrize("kind", NOT_FOLIA, ids="-".join)
def test_the_sample_quest_pays_beside_essentialsx(start, provider, kind):
    source = (ROOT / "config" / "aidbwapi_plugins" / "quests.py").read_bytes()
    server = start(kind, lambda server: write_plugin(server.folder, "quests", source))
    steve = server.join("Steve")
    provider.replies('{"title": "Fish", "item": "cod"}')
    say(steve, "!quest")
    steve.held = Item("cod", 2)

    assert say(steve, "!quest") == "[AiDb] Well done! Quests finished: 1."

    held = {item.id: item.count for item in steve.inventory.values()}
    assert held == {"minecraft:cod": 1, "minecraft:emerald": 3}


def test_the_first_library_pack_upgrades_and_works_on_paper(start):
    def prepare(server):
        old = ROOT / "tests" / "upgrade" / "format1" / "world" / "datapacks"
        shutil.copytree(old, server.world / "datapacks", dirs_exist_ok=True)
        add_test_pack(server.world, {}, ())

    server = start(("paper", "1.21.1"), prepare)
    author, steve = Author(server, None), server.join("Steve")

    assert author.call("ask", 'prompt:"hi"', steve)["text"] == "You said: hi"
    assert shell_data(server.folder, "datapack", "install")["was"] == "current"


@pytest.mark.parametrize("kind", [("paper", "1.21.1"), ("spigot", "26.3")], ids="-".join)
@pytest.mark.parametrize("command", ["tellraw", "data", "execute", "function"])
def test_a_plugin_that_replaces_one_of_the_bridges_commands_loses_nothing(
    start, provider, kind, command
):
    def prepare(server):
        install(server.world)
        add_test_pack(server.world, {"ask": ASK_AS_A_PLAYER}, ())

    server = start(kind, prepare)
    server.take_over(*ESSENTIALS, command)
    steve = server.join("*Steve")  # Such a name is reached by its UUID, with the longest command.
    provider.replies(long_word := "x" * 3000)

    steve.command("/ai hi")
    assert steve.wait_for("xxx")
    server.run("minecraft:function test:ask")
    (response,) = eventually(lambda: Author(server, None).responses)
    assert "".join(response["parts"]) == long_word
    checks = json.loads(shell(server.folder, "doctor", "--json").stdout)["data"]["checks"]
    assert [check["verdict"] for check in checks if check["link"] == "Replies"] == ["ok"]
