"""Personas, memory, limits, paging and the action bar."""

import re
import sys
from pathlib import Path

import pytest

from tests.harness import (
    NO_WAIT,
    all_text_under,
    confirm,
    eventually,
    say,
    shell,
    shell_data,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import completion, failure


def persona(prefix="!ai", *lines):
    return "\n".join(["[[triggers]]", f'prefix = "{prefix}"', "cooldownSeconds = 0", *lines, ""])


def sent(provider):
    """The last request, after its system prompt."""
    return [message["content"] for message in provider.requests[-1].body["messages"][1:]]


@pytest.mark.not_on("folia")
def test_a_persona_has_its_own_name_colour_prompt_and_model(
    server, provider, make_provider, start_daemon
):
    wise = make_provider()
    wise.replies("Hmm.", failure(500))
    write_keys(server.folder, main=provider.url, wise=wise.url)
    system = 'system = "Advise {player} in {dimension} at {time}. Say {this}."'
    write_settings(
        server.folder,
        persona("!sage", 'name = "Sage"', 'color = "gold"', 'models = ["wise.m"]', system),
    )
    start_daemon(server)
    steve = server.join("Steve")
    steve.dimension = "minecraft:the_nether"
    server.run("time set 18000")

    assert say(steve, "!sage hi") == "[AiDb] Sage: Hmm."
    assert steve.messages[-1].spans[1].color == "gold"
    prompt = wise.requests[0].body["messages"][0]["content"]
    assert prompt == "Advise Steve in the_nether at 00:00 (night). Say {this}."
    assert say(steve, "!sage again") == "[AiDb] Sage: You said: again"


def test_a_persona_can_be_kept_for_ops_or_named_players(server, start_bridge):
    start_bridge(
        persona("!staff", "permissionLevel = 3", 'players = ["alex"]')
        + persona("!own", 'players = ["Alex"]')
    )
    players = server.join("Steve", op=2), server.join("Alex"), server.join("Op", op=3)

    assert ["permission" in say(player, "!staff hi") for player in players] == [True, False, False]
    assert ["permission" in say(player, "!own hi") for player in players] == [True, False, True]


def test_history_is_bounded_kept_apart_and_survives_a_restart(server, provider, start_bridge):
    settings = persona("!ai", "memory = 2") + persona("!other")
    provider.behaviour = lambda request: completion(request.last_text.upper())
    daemon = start_bridge(settings)
    steve, alex = server.join("Steve"), server.join("Alex")
    for question in "abc":
        say(steve, f"!ai {question}")

    say(alex, "!ai x")
    assert sent(provider) == ["x"]
    say(steve, "!other y")
    assert sent(provider) == ["y"]

    shell(server.folder, "reload")  # Which waits for the last write.
    daemon.kill()
    start_bridge(settings)
    say(steve, "!ai d")
    assert sent(provider) == ["b", "B", "c", "C", "d"]


def test_forget_erases_from_disk_even_an_answer_on_its_way(server, provider, start_bridge):
    start_bridge()
    steve = server.join("Steve")
    say(steve, "!ai my base is at swamp")
    provider.hold()
    steve.chat("!ai by the swamp hut")
    eventually(lambda: len(provider.requests) == 2)

    shell(server.folder, "reload")
    assert "erased" in say(steve, "！ai,Forget.")
    provider.release()
    steve.wait_for("swamp hut")

    say(steve, "!ai where?")
    assert sent(provider) == ["where?"]
    assert "swamp" not in all_text_under(server.folder, "latest.log")


def test_an_admin_can_erase_anyones_history_but_not_read_it_in_the_game(server, start_bridge):
    start_bridge()
    steve, op = server.join("Steve"), server.join("Op", op=4)
    say(steve, "!ai swamp")
    steve.leave()
    assert "category is private" in say(op, "!dbwapi db get assistant player Steve !ai")

    say(op, "!dbwapi ai forget steve")

    assert confirm(op) == "[AiDb] Erased the conversations of Steve."
    assert "swamp" not in all_text_under(server.world)


def test_a_public_answer_reaches_everyone_and_uses_nothing_private(server, provider, start_bridge):
    start_bridge()
    steve, alex = server.join("Steve"), server.join("Alex")
    say(steve, "!ai my base is at swamp")
    write_settings(server.folder, persona("!ai", "public = true"))
    shell(server.folder, "reload")

    steve.chat("!ai where?")

    assert (
        alex.next_message().text == steve.next_message().text == "[AiDb] To Steve: You said: where?"
    )
    assert sent(provider) == ["where?"]
    tools = [tool["function"]["name"] for tool in provider.requests[-1].body["tools"]]
    assert tools == ["get_online_players", "get_time_and_weather"]


def test_the_cool_down_is_each_players_own(server, start_bridge):
    start_bridge('[[triggers]]\nprefix = "!ai"\ncooldownSeconds = 100')
    steve, alex = server.join("Steve"), server.join("Alex")
    say(steve, "!ai one")
    shell(server.folder, "reload")

    assert re.search(r"Try again in \d+ s", say(steve, "!ai two"))
    assert say(alex, "!ai three") == "[AiDb] You said: three"


def test_daily_limits_survive_a_kill_and_an_outage_costs_nothing(server, provider, start_bridge):
    provider.replies(failure(500), "ok")
    settings = NO_WAIT + persona("!ai", "playerDailyLimit = 2", "serverDailyLimit = 3")
    daemon = start_bridge(settings)
    steve, alex = server.join("Steve"), server.join("Alex")
    assert [say(steve, "!ai hi")[7:17] for _ in range(3)] == ["The AI is ", "ok", "ok"]

    daemon.kill()
    start_bridge(settings)

    assert "You have reached today's limit of questions. Try again in" in say(steve, "!ai hi")
    assert say(alex, "!ai hi") == "[AiDb] ok"
    assert "The server has reached" in say(alex, "!ai hi")
    today = shell_data(server.folder, "ai", "usage")["today"]
    assert today["byPlayer"] == {
        "Steve": {"requests": 2, "tokens": 20, "usd": 0},
        "Alex": {"requests": 1, "tokens": 10, "usd": 0},
    }
    assert (
        today["byModel"]["main.m"]
        == today["byTrigger"]["!ai"]
        == {"requests": 3, "tokens": 30, "usd": 0}
    )
    assert "███████░░░ Steve 2 requests, 20 tokens" in shell(server.folder, "ai", "usage").stdout


def test_a_burst_of_questions_cannot_outrun_the_limit(server, provider, start_bridge):
    provider.hold()
    start_bridge(persona("!ai", "playerDailyLimit = 2"))
    steve = server.join("Steve")

    for number in range(6):
        steve.chat(f"!ai {number}")
    eventually(lambda: len(steve.messages) == 4)
    provider.release()

    eventually(lambda: len(steve.messages) == 6)
    assert len(provider.requests) == 2


def test_a_long_answer_is_paged_with_a_clickable_more(server, provider, start_bridge):
    answer = " ".join(f"Sentence {number}." for number in range(200))
    provider.replies(answer)
    start_bridge()
    steve, alex = server.join("Steve"), server.join("Alex")

    pages = [say(steve, "!ai talk")]
    shell(server.folder, "reload")
    assert "no more" in say(alex, "!ai more")
    while pages[-1].endswith("[more]"):
        pages.append(confirm(steve))

    assert len(pages) > 2
    texts = [
        page.removeprefix("[AiDb] ").removesuffix(" [more]").removesuffix(f" {number}/{len(pages)}")
        for number, page in enumerate(pages, 1)
    ]
    assert "".join(texts) == answer
    assert len(provider.requests) == 1


def test_the_action_bar_shows_waiting_then_answering_then_nothing(server, provider, start_bridge):
    provider.hold()
    start_bridge("maxConcurrentRequests = 1")
    steve, alex = server.join("Steve"), server.join("Alex")

    steve.chat("!ai first")
    assert "Answering" in eventually(lambda: steve.action_bars)[-1].text
    alex.chat("!ai second")
    assert "waiting" in eventually(lambda: alex.action_bars)[-1].text
    provider.release()

    eventually(lambda: alex.action_bars[-1].text == steve.action_bars[-1].text == "")


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_reloads_leave_no_threads_behind(server, start_bridge):
    # With the garbage collector off, only what is let go of on purpose is freed.
    write_plugin(server.folder, "hoard", "import gc\ndef setup(bridge): gc.disable()")
    daemon, steve = start_bridge(), server.join("Steve", op=4)

    process, threads = Path(f"/proc/{daemon.process.pid}"), []
    for _ in range(20):
        say(steve, "!ai Hello")
        say(steve, "!dbwapi reload")
        threads.append(len(list(process.glob("task/*"))))

    assert threads[-1] - threads[0] < 10  # The pools may have grown by a few.


STUCK_DISK = """
import os, threading

def setup(bridge):
    os.fsync = lambda _: threading.Event().wait()
"""


def test_a_disk_that_is_stuck_delays_no_follow_up_and_loses_none_of_its_history(
    server, provider, start_bridge
):
    daemon = start_bridge()
    write_plugin(server.folder, "stuck", STUCK_DISK)
    shell(server.folder, "reload")
    steve = server.join("Steve")

    assert [say(steve, f"!ai {n}")[-1] for n in range(3)] == ["0", "1", "2"]
    assert [m["content"] for m in provider.requests[-1].body["messages"][1::2]] == ["0", "1", "2"]
    daemon.kill()
