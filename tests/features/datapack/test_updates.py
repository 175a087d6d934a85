"""`add`, and `set` with an expected value."""

import json
from collections import Counter

import pytest

from tests.harness import eventually, shell, write, write_plugin

GOLD = 'category:"c",key:"gold"'
# Ends the bridge before or after its nth write, to the disk or to the world.
KILLS = """
import os
from bridge.minecraft.connection import Connection

def setup(bridge):
    fuse, steps = bridge.folder / "fuse", []

    def step():
        if fuse.exists():
            steps.append(1)
            if len(steps) == int(fuse.read_text()):
                os._exit(9)

    def fused(work, counts=lambda *_: True):
        def run(*arguments):
            counts(*arguments) and step()
            result = work(*arguments)
            counts(*arguments) and step()
            return result

        return run

    os.fsync = fused(os.fsync)
    Connection.command = fused(Connection.command, lambda _, text: "deliver {" in text)
"""


@pytest.fixture
def bank(author):
    author.call("register", 'category:"c"')
    return author


def outcome(response):
    return response.get("error"), response.get("value")


def test_add_keeps_within_its_bounds_and_keeps_the_type(bank):
    steps = ["", ",amount:4,max:5", ",max:5", ",amount:-6,min:0", ",amount:0.5"]

    found = [outcome(bank.call("add", GOLD + step)) for step in steps]

    assert found == [(None, 1), (None, 5), ("OUT_OF_RANGE", 5), ("OUT_OF_RANGE", 5), (None, 5.5)]
    bank.call("set", f"{GOLD},value:5L")
    bank.call("add", GOLD)
    assert bank.holds("{value:6L}")
    assert "failed" not in bank.daemon.output
    for value in ('"5"', "true", "[1]"):
        bank.call("set", f"{GOLD},value:{value}")
        assert bank.call("add", GOLD)["error"] == "BAD_REQUEST"


def test_set_writes_only_over_what_is_expected(bank):
    steps = ["value:1,expected:0", "value:1,if_missing:true", "value:2,if_missing:true"]
    steps += ["value:2,expected:true", "value:{a:1,b:2L},expected:1", "value:3,expected:{b:2L,a:1}"]

    found = [outcome(bank.call("set", f"{GOLD},{step}")) for step in steps]

    no, yes = "NOT_AS_EXPECTED", (None, None)
    assert found == [(no, None), yes, (no, 1), (no, 1), yes, yes]
    assert bank.call("get", GOLD)["value"] == 3


def test_a_sum_past_an_int_can_be_expected_as_the_long_that_it_comes_as(bank):
    for _ in range(2):
        bank.call("add", f"{GOLD},amount:{2**30}")

    assert bank.call("set", f"{GOLD},value:1,expected:{2**31}L")["ok"]


def test_a_world_that_is_rolled_back_repeats_no_update(bank):
    bank.daemon.stop()
    for function, more in (
        ("set", ",value:1"),
        ("add", ",amount:9"),
        ("set", ",value:0,expected:10"),
    ):
        bank.send(function, GOLD + more)
    bank.send("add", GOLD)
    bank.server.save()
    bank.start_bridge()
    before = [*map(outcome, bank.settled())]

    bank.server.crash()
    bank.server.start()

    assert Counter(map(outcome, bank.settled())) == Counter(before)
    assert [value for _error, value in before[1:]] == [None, 10, None, 1]
    assert bank.call("get", GOLD)["value"] == 1


@pytest.mark.local_only
@pytest.mark.parametrize("first", [1, 2])
def test_two_buyers_of_the_last_item_get_one_wherever_the_bridge_is_killed(make_author, first):
    author = make_author(packs=["shop"], ticking=False, bridge=False)
    server, fuse = author.server, author.server.folder / "fuse"
    write_plugin(server.folder, "kills", KILLS)
    author.start_bridge()
    buyers = [server.join("Steve"), server.join("Alex")]
    author.settled()
    stock = server.world / "aidbwapi_core" / "pack.shop" / "global.json"

    def count(item):
        return sum(i.count for p in buyers for i in p.inventory.values() if i.id.endswith(item))

    for step in range(first, 99, 2):
        write(stock, '{"diamonds": 1}')
        for command in ("clear @a", "give @a emerald 5"):
            server.run(command)
        server.tick()
        write(fuse, str(step))
        for buyer in buyers:
            buyer.command("/trigger shop.buy")
        server.tick()
        eventually(lambda: author.daemon.process.poll() or not author.tickets)
        is_alive = shell(server.folder, "version") and author.daemon.process.poll() is None
        fuse.unlink()
        author.restart_bridge()
        author.settled()

        assert (count("diamond"), count("emerald"), json.loads(stock.read_bytes())) == (
            1,
            5,
            {"diamonds": 0},
        )
        if is_alive:
            break
    assert 10 < step < 90


@pytest.mark.local_only
def test_an_add_that_a_kill_cut_off_is_settled_before_an_admin_writes(make_author):
    author = make_author(bridge=False)
    write_plugin(author.server.folder, "kills", KILLS)
    author.start_bridge()
    author.call("register", 'category:"c"')
    author.call("add", GOLD)
    write(author.server.folder / "fuse", "6")  # Once the store's file has been replaced.
    author.send("add", GOLD)
    author.daemon.wait()
    (author.server.folder / "fuse").unlink()

    assert "2" in shell(author.server.folder, "db", "get", "pack.c", "global", "gold").stdout
    shell(author.server.folder, "db", "set", "pack.c", "global", "gold", "50")
    author.start_bridge()

    assert (author.settled()[-1]["value"], author.call("get", GOLD)["value"]) == (2, 50)
