"""Each callback runs once, whatever becomes of the bridge, the line, the server or the player."""

import asyncio
import random
import time

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.features.datapack.dispatcher import Dispatcher
from tests.harness import eventually
from tests.standin import Fault

LONG_ANSWER = " ".join(map(str, range(800)))


def is_delivery(command):
    return "function aidbwapi:bridge/deliver {" in command


def test_a_line_that_keeps_dropping_loses_and_doubles_nothing(author, provider):
    provider.replies(LONG_ANSWER)
    chance = random.Random(1)
    faults = [Fault(cut_at=0), Fault(cut_at=9), Fault(drop_before_running=True)]
    author.server.rcon_fault = lambda command: (
        chance.choice(faults) if chance.random() < (0.5 if is_delivery(command) else 0.04) else None
    )

    for number in range(6):
        author.send("ask", f'prompt:"{number}",context:{number}')

    responses = author.settled()
    assert sorted(response["context"] for response in responses) == list(range(6))
    assert {"".join(response["parts"]) for response in responses} == {LONG_ANSWER}
    assert len(provider.requests) == 6


def test_a_delivery_that_is_sent_again_does_nothing(author):
    author.call("ask", 'prompt:"hi"')
    sent = [c for c in author.server.rcon_commands if c.startswith("data modify") or is_delivery(c)]

    for command in sent:
        author.server.run(command)

    assert (len(sent), len(author.responses)) == (2, 1)


def test_a_bridge_killed_at_any_step_answers_once(make_author, provider):
    author = make_author(bridge=False)
    provider.replies(LONG_ANSWER)
    steps = ["wrapped.request", "append value", "bridge/deliver {"]
    author.send("ask", 'prompt:"hi"')

    def kill_at_next_step(command):
        if steps and steps[0] in command:
            eventually(lambda: author.daemon).process.kill()
            steps.pop(0)

    author.server.rcon_fault = kill_at_next_step
    for _ in range(len(steps)):
        author.start_bridge()
        author.daemon.wait()
        author.daemon = None
    author.start_bridge()
    author.wait_for_polls()

    assert ["".join(response["parts"]) for response in author.settled()] == [LONG_ANSWER]


def test_an_answer_waits_for_its_player_even_across_a_restart(author, provider):
    steve = author.server.join("Steve")
    author.call("register", 'category:"c"')
    author.daemon.kill()
    author.send("ask", 'prompt:"slow"', steve)
    author.send("set", 'category:"c",key:"k",value:"old"', steve)
    author.send("set", 'category:"c",key:"k",value:"new"', callback=None)
    steve.leave()
    author.start_bridge()
    eventually(lambda: provider.requests and len(author.tickets) == 2)
    author.send("ask", 'prompt:"behind it in the queue"')
    eventually(lambda: len(author.responses) == 2)

    author.restart_bridge()
    author.wait_for_polls()
    assert len(author.responses) == 2
    steve = author.server.join("Steve")

    assert [response["ran_as"] for response in author.settled()[2:]] == [steve.uuid_tag] * 2
    assert len(provider.requests) == 2
    assert author.call("get", 'category:"c",key:"k"')["value"] == "new"


@pytest.mark.local_only
async def test_the_callback_is_told_when_its_player_stays_away(make_author, monkeypatch):
    author = make_author(bridge=False)
    steve = author.server.join("Steve")
    author.send("ask", 'prompt:"hi",context:1', steve)
    steve.leave()
    now = time.time()

    async with build_host(Paths(author.server.folder), clock=lambda: now).open() as host:
        host.tasks.start(Dispatcher(host).run_while_installed())
        commands = author.server.rcon_commands
        await asyncio.to_thread(eventually, lambda: any("if entity" in c for c in commands))
        now += 40 * 86_400  # A wrong clock ends no wait.
        await asyncio.to_thread(author.wait_for_polls)
        assert author.responses == []
        monkeypatch.setattr("bridge.features.datapack.dispatcher.PLAYER_WAIT_SECONDS", 0)
        (response,) = await asyncio.to_thread(author.settled)

    assert (response["error"], response["context"]) == ("PLAYER_LEFT", 1)
    assert "ran_as" not in response


def test_after_a_crash_the_saved_world_decides_what_is_owed(author, provider):
    server = author.server
    provider.hold()
    author.send("ask", 'prompt:"saved"')
    server.save()
    provider.release()
    author.settled()
    provider.hold()
    author.send("ask", 'prompt:"undone"')
    eventually(lambda: len(provider.requests) == 2)

    server.crash()
    server.start()
    author.send("ask", 'prompt:"new"')  # A counter would give it the id of "undone".
    provider.release()

    texts = [response["text"] for response in author.settled()]
    assert sorted(texts) == ["You said: new", "You said: saved"]


def test_a_draft_that_loses_its_beginning_to_a_restart_is_written_again(author, provider):
    provider.replies(LONG_ANSWER)
    appends = []

    def restart_midway(command):
        if "parts append" in command:
            appends.append(command)
            if len(appends) == 2:
                author.server.run("data remove storage aidbwapi:bridge draft")
                return Fault(cut_at=10_000)  # The whole reply, and then the line is gone.
        return None

    author.server.rcon_fault = restart_midway

    assert "".join(author.call("ask", 'prompt:"hi"')["parts"]) == LONG_ANSWER


def test_a_paused_server_is_still_answered(make_author):
    properties = {"pause-when-empty-seconds": "1"}
    author = make_author("vanilla", "1.21.4", properties=properties, ticking=False)
    author.server.tick(25)
    assert "pausing" in author.server.log_path.read_text()

    assert author.call("ask", 'prompt:"hi"')["text"] == "You said: hi"
