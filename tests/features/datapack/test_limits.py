"""A pack that asks without end drains neither the keys nor the server's memory."""

import contextlib
from datetime import datetime

import pytest

from bridge.common.errors import LimitError
from bridge.features.datapack.settings import DatapackSettings
from bridge.ledger.ledger import Ledger
from bridge.state.database import State
from tests.harness import eventually

ASK = """
data modify storage aidbwapi:io request set value {prompt:["hi "],callback:"test:note"}
execute store result storage test:s n int 1 run random value 1..1000000000
data modify storage aidbwapi:io request.prompt append string storage test:s n
function aidbwapi:ask
"""


def test_asking_every_tick_stops_at_the_budget_even_across_a_restart(make_author, provider):
    author = make_author(settings="[datapacks]\ndailyLimit = 3\n", functions={"tick": ASK})
    eventually(lambda: sum(response["ok"] for response in author.responses) == 3)

    author.restart_bridge()
    seen = len(author.responses)
    eventually(lambda: len(author.responses) > seen + 20)

    assert len(provider.requests) == 3
    assert author.responses[-1]["error"] == "RATE_LIMITED"
    assert author.daemon.output.count("datapacks.dailyLimit") == 1


def test_each_try_for_a_shape_is_paid_for(make_author, provider):
    author = make_author(settings="[datapacks]\nminuteLimit = 2\n")

    response = author.call("ask", 'prompt:"hi",choices:["never"]')

    assert (response["error"], len(provider.requests)) == ("RATE_LIMITED", 2)


def test_a_full_queue_is_an_error_that_the_pack_sees_at_once(make_author):
    retry = "function test:note\nfunction aidbwapi:ask"
    author = make_author(functions={"retry": retry}, bridge=False)
    steve = author.server.join("Steve")
    feedback = [author.send("ask", 'prompt:"hi"', callback=None) for _ in range(101)]
    assert [line[-1] for line in feedback] == ["1"] * 100 + ["0"]

    author.send("ask", 'prompt:"hi",context:4', callback="test:retry")
    author.send("ask", 'prompt:"hi"', steve, callback=None)

    assert [(seen["error"], seen["context"]) for seen in author.responses] == [("QUEUE_FULL", 4)]
    assert "Too many requests" in steve.next_message().text
    assert len(author.server.storage("aidbwapi:bridge")["letters"]) == 100
    author.start_bridge()
    author.settled()
    assert author.server.storage("aidbwapi:bridge")["letters"] == []


def test_the_admin_is_told_of_a_set_that_found_the_queue_full(make_author):
    author = make_author(bridge=False)
    for _ in range(127):
        author.send("register", 'category:"c"', callback=None)
    author.server.run(f"data modify storage aidbwapi:bridge backlog set value [{'{},' * 3999}{{}}]")

    assert author.send("set", 'category:"c",key:"k",value:1', callback=None).endswith("0")

    author.server.run("data remove storage aidbwapi:bridge backlog")
    author.start_bridge()
    author.daemon.wait_for("the rest were refused")


def test_the_budget_comes_back_by_the_minute_and_at_midnight(tmp_path):
    now = datetime(2030, 1, 1, 23, 0).timestamp()
    limits = DatapackSettings(minute_limit=2, daily_limit=3)

    def wait_needed():
        with pytest.raises(LimitError) as refusal:
            ledger.spend(limits.limits())
        return refusal.value.retry_after

    with contextlib.closing(State(tmp_path / "state")) as state:
        ledger = Ledger(state, lambda: now)
        ledger.spend(limits.limits())
        now += 10
        ledger.spend(limits.limits())
        assert wait_needed() == 50
        now += 50
        ledger.spend(limits.limits())
        assert wait_needed() == 3540
        now += 3540
        ledger.spend(limits.limits())
        limits = DatapackSettings(minute_limit=0)
        assert wait_needed() == 60
