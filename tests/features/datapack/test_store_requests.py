"""The store, as functions use it."""

import json
import shutil

import pytest

from tests.harness import eventually, shell, write, write_plugin
from tests.rigs.pack_author import quoted

GOLD = 'category:"shop",key:"gold"'


@pytest.fixture
def shop(author):
    author.call("register", 'category:"shop"')
    return author


def global_file(author, category="pack.shop"):
    return author.server.world / "aidbwapi_core" / category / "global.json"


def in_world(author, category="pack.shop"):
    shell(author.server.folder, "db", "save")  # For a rented server.
    return json.loads(global_file(author, category).read_text())


def test_values_are_global_or_a_players_and_requests_keep_their_order(shop):
    steve, alex = shop.server.join("Steve"), shop.server.join("Alex")

    for amount in range(12):
        shop.send("set", f"{GOLD},value:{amount}", steve, callback=None)
    shop.send("set", f"{GOLD},value:99,player:true", steve, callback=None)
    shop.send("get", GOLD)
    shop.send("get", f"{GOLD},player:true", steve)
    shop.send("get", f"{GOLD},player:true", alex)
    shop.send("get", f"{GOLD},player:[I;{','.join(map(str, steve.uuid_tag))}]")
    shop.send("delete", f"{GOLD},player:true", steve)
    shop.send("get", f"{GOLD},player:true", steve)

    found = [(response["found"], response.get("value")) for response in shop.settled()[1:]]
    assert found == [(1, 11), (1, 99), (0, None), (1, 99), (1, None), (0, None)]
    assert in_world(shop) == {"gold": 11}


@pytest.mark.parametrize("version", ["1.21.1", "26.3"])
def test_a_value_comes_back_with_its_types_at_any_size(make_author, version):
    author = make_author("vanilla", version)
    author.call("register", 'category:"shop"')
    rows = ",".join(
        f'{{n:{n}s,"a key":[{quoted("語" * 300)},{quoted("x" * 900)}]}}' for n in (1, 2)
    )
    value = f"{{yes:true,b:5b,l:3L,f:0.1f,d:1.0E20d,id:[I;1,-2],none:[],rows:[{rows}]}}"
    long_text = "A long 'tale'.\n" * 400

    author.call("set", f"{GOLD},value:{value}")
    author.call("get", GOLD)
    author.server.run(f"data modify storage test:s copy set value {value}")
    compare = "data modify storage test:s copy set from storage aidbwapi:io response.value"
    assert author.server.run(compare).startswith("Nothing changed")
    stored = in_world(author)["gold"]
    assert (stored["yes"], stored["l"], stored["d"]) == (True, {"$nbt": "3L"}, 1e20)

    author.call("set", f"{GOLD},value:{quoted(long_text)}")
    assert "".join(author.call("get", GOLD)["parts"]) == long_text


def test_a_plugins_category_is_out_of_reach(make_author):
    author = make_author(bridge=False)
    source = 'def setup(bridge):\n    bridge.register_category("shop").global_db.set("gold", 5)\n'
    write_plugin(author.server.folder, "shop", source)
    author.start_bridge()

    assert "aidbwapi:register first" in author.call("get", GOLD)["message"]
    assert author.call("register", 'category:"x/../shop"')["error"] == "BAD_REQUEST"
    author.call("register", 'category:"shop"')
    assert author.call("get", GOLD)["found"] == 0
    author.call("set", f"{GOLD},value:1")

    assert in_world(author, "shop") == {"gold": 5}


def test_a_category_outlives_the_bridge(shop):
    shop.call("set", f'{GOLD},value:"plenty"')
    shop.daemon.kill()

    assert "plenty" in shell(shop.server.folder, "db", "get", "pack.shop", "global", "gold").stdout
    shop.start_bridge()
    assert shop.call("get", GOLD)["value"] == "plenty"


def test_what_cannot_be_stored_or_sent_is_refused_with_its_cause(shop):
    values = {"null": [None], "mixed": [1, "a"], "large": ["x" * 9] * 2000, "bytes": "x" * 2**17}
    write(global_file(shop), json.dumps(values | {"forged": {"$nbt": "1b} run op Steve"}}))

    for cause in values:
        assert cause in shop.call("get", f'category:"shop",key:"{cause}"')["message"]
    assert shop.call("get", 'category:"shop",key:"forged"')["value"] == {"$nbt": "1b} run op Steve"}
    assert "no value" in shop.call("set", GOLD)["message"]
    assert "not run as a player" in shop.call("get", f"{GOLD},player:true")["message"]
    assert "too long" in shop.call("set", f"{GOLD},value:{{{'k' * 2000}:1}}")["message"]
    assert "gold" not in in_world(shop)


def test_a_damaged_file_is_named_to_admins_and_not_to_the_pack(shop):
    write(global_file(shop), "{half")

    response = shop.call("set", f"{GOLD},value:1")

    assert (response["error"], "global.json" in response["message"]) == ("STORE_ERROR", False)
    assert "global.json is damaged" in shop.daemon.wait_for("aidbwapi:set failed")
    assert global_file(shop).read_text() == "{half"


ASK = """
data modify storage aidbwapi:io request set value {prompt:"hi",callback:"test:note"}
function aidbwapi:ask
"""
SET = """
data modify storage aidbwapi:io request set value {{category:"shop",key:"{}",value:{}}}
function aidbwapi:set
"""


def test_a_thousand_sets_in_one_tick_are_stored_in_order_behind_a_full_ai_queue(
    make_author, provider
):
    sets = "".join(SET.format(f"k{n}" if n % 4 else "last", n) for n in range(1000))
    author = make_author(functions={"asks": ASK * 101, "sets": sets})
    author.call("register", 'category:"shop"')
    provider.hold()

    author.server.run("function test:asks")
    author.server.run("function test:sets")
    author.send("get", 'category:"shop",key:"last"')

    assert eventually(lambda: author.responses[2:], timeout=120)[0]["value"] == 996
    assert author.responses[1]["error"] == "QUEUE_FULL"
    expected = {f"k{n}" if n % 4 else "last": n for n in range(1000)}
    assert [*in_world(author).items()] == [*expected.items()]


@pytest.mark.local_only
def test_a_category_outlives_the_state_file_even_while_it_is_empty(shop):
    shop.daemon.kill()
    shutil.rmtree(shop.server.folder / ".aidbwapi")
    shop.start_bridge()

    assert shop.call("set", f"{GOLD},value:1")["ok"]


@pytest.mark.parametrize(("is_restored", "expected"), [(False, 2), (True, 1)])
def test_a_set_that_a_crash_replays_undoes_no_later_one(shop, tmp_path, is_restored, expected):
    server = shop.server
    shop.daemon.kill()
    shop.send("set", f"{GOLD},value:1")
    server.save()
    backup = shutil.copytree(server.world, tmp_path / "backup")
    shop.start_bridge()
    shop.settled()
    shop.call("set", f"{GOLD},value:2")
    shop.wait_for_polls()

    server.crash()
    if is_restored:
        shutil.rmtree(server.world)
        shutil.copytree(backup, server.world)
    server.start()

    assert shop.settled()[-1]["ok"]
    assert shop.call("get", GOLD)["value"] == expected


def test_callbacks_that_wait_for_a_player_who_left_hold_up_no_other_request(shop):
    steve = shop.server.join("Steve")
    shop.daemon.kill()
    for number in range(300):
        shop.send("set", f'category:"shop",key:"k{number}",value:1', steve)
    steve.leave()
    shop.send("set", f"{GOLD},value:1", callback=None)

    shop.start_bridge()

    eventually(lambda: "gold" in global_file(shop).read_text(), timeout=60)
    assert len(in_world(shop)) == 301
