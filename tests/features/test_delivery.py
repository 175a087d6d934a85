"""An answer reaches its player, whatever becomes of the server meanwhile."""

import asyncio
import json
import os
import time

import pytest

from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import build_host
from bridge.minecraft.rcon import RCON_TIMEOUT_SECONDS
from bridge.text.spans import Span
from tests.harness import NO_COOLDOWN, all_text_under, eventually, say, shell, until
from tests.outbox import outbox_path, wait_until_kept
from tests.standin import Fault

PUBLIC = NO_COOLDOWN + "public = true\n"


def ask_and_hold(provider, *players):
    provider.hold()
    before = len(provider.requests)
    for player in players:
        player.chat(f"!ai from {player.name}")
    eventually(lambda: len(provider.requests) == before + len(players))


def count_kept_for_players(server):
    kept = json.loads(outbox_path(server).read_bytes())
    return sum(bool(message["reader"]) and "You said" in str(message) for message in kept)


@pytest.mark.parametrize("settings", [NO_COOLDOWN, PUBLIC], ids=["private", "public"])
@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_answers_outlast_a_restart_of_the_server(server, provider, start_bridge, ending, settings):
    start_bridge(settings)
    names = ["Steve", "Alex", "*Bedrock"]
    ask_and_hold(provider, *map(server.join, names))

    getattr(server, ending)()
    provider.release()
    wait_until_kept(server, "You said")
    server.start()
    # Whoever joins in the middle of a public answer is sent it again, to be on the safe side.
    eventually(lambda: count_kept_for_players(server) == len(names))

    for player in map(server.join, names):
        player.wait_for(f"You said: from {player.name}")
        player.chat("!ai forget")
        player.wait_for("erased")
        assert sum(f"from {player.name}" in message.text for message in player.messages) == 1
    assert len(provider.requests) == 3


def ask_and_leave(server, provider):
    ask_and_hold(provider, steve := server.join("Steve"))
    steve.leave()
    provider.release()
    wait_until_kept(server, "You said")


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_an_answer_waits_for_a_player_who_left_even_if_the_bridge_restarts(
    server, provider, start_bridge, ending
):
    daemon = start_bridge()
    ask_and_leave(server, provider)

    getattr(daemon, ending)()
    start_bridge()

    assert server.join("Steve").next_message().text == "[AiDb] You said: from Steve"
    eventually(lambda: not outbox_path(server).exists())


@pytest.mark.parametrize("is_running", [True, False])
def test_forget_erases_an_answer_that_is_waiting_for_its_player(
    server, provider, start_bridge, is_running
):
    daemon = start_bridge()
    ask_and_leave(server, provider)
    if not is_running:
        daemon.stop()

    assert shell(server.folder, "ai", "forget", "Steve").returncode == 0

    assert "from Steve" not in all_text_under(server.folder, "latest.log")
    if not is_running:
        start_bridge()
    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"


def test_a_public_answer_outlasts_a_lag_spike_and_shows_once(server, provider, start_bridge):
    start_bridge(PUBLIC)
    steve, alex = server.join("Steve"), server.join("Alex")
    ask_and_hold(provider, steve)
    spike = [Fault(delay=RCON_TIMEOUT_SECONDS + 1)]
    server.rcon_fault = lambda command: spike.pop() if spike and "title" not in command else None

    provider.release()
    eventually(lambda: server.log_path.read_text().count("/127.0.0.1 started") > 1)

    for player in (steve, alex):
        assert player.next_message().text == "[AiDb] To Steve: You said: from Steve"
    assert "Key names" in say(server.join("Op", op=4), "!dbwapi status")
    assert len(alex.messages) == 1


def test_an_answer_outlasts_any_number_of_dropped_lines(server, start_bridge):
    start_bridge()
    drops = [Fault(drop_before_running=True)] * 5
    server.rcon_fault = lambda command: drops.pop() if drops and "tellraw" in command else None

    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"


async def test_a_message_is_kept_for_ten_minutes_and_no_longer(server, monkeypatch):
    now, error = 0, 0
    monkeypatch.setattr("bridge.minecraft.outbox.monotonic", lambda: now)
    host = build_host(Paths(server.folder), is_daemon=True, clock=lambda: time.time() + error)
    server.join("Steve").leave()
    async with running(host):
        away = await host.game.find_player("Steve")
        for text in ("too old", "in time"):
            await host.game.tell(away, [Span(text)])
            now += 301
        error = 40 * 86_400  # A wrong clock ends no wait.

        steve = server.join("Steve")

        assert (await asyncio.to_thread(steve.next_message)).text == "in time"


@pytest.mark.slow
async def test_a_kept_message_outlasts_a_command_and_a_start_under_a_fast_clock(server):
    def make_host(*, is_daemon):
        return build_host(Paths(server.folder), is_daemon=is_daemon, clock=lambda: now)

    now = time.time()
    server.join("Steve").leave()
    async with running(host := make_host(is_daemon=True)):
        await host.game.tell(await host.game.find_player("Steve"), [Span("kept")])

    now += 40 * 86_400
    async with make_host(is_daemon=False).open():
        pass
    async with running(make_host(is_daemon=True)):
        now -= 40 * 86_400

        assert (await asyncio.to_thread(server.join("Steve").next_message)).text == "kept"


@pytest.mark.slow
async def test_action_bars_take_only_what_a_lagging_server_has_left(server):
    players = [server.join(f"P{number}") for number in range(30)]
    async with build_host(Paths(server.folder)).open() as host:
        online = [*(await host.game.roster.refresh()).values()]
        server.tick_seconds = 0.05
        bars = [host.game.show_action_bar(player, [Span("Wait")]) for player in online * 3]
        showing = asyncio.gather(*bars)
        await until(lambda: players[0].action_bars)
        start = len(server.rcon_commands)

        for player in online[:10]:
            await host.game.tell(player, [Span("Answer")])
        between = server.rcon_commands[start:]
        await showing

    assert sum("actionbar" in command for command in between) < 5
    assert sum(len(player.action_bars) for player in players) < 60


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_a_question_that_is_cut_off_with_the_server_is_not_counted_and_says_so_later(
    server, provider, start_bridge
):
    settings = NO_COOLDOWN + "playerDailyLimit = 1\n"
    daemon = start_bridge(settings)
    ask_and_hold(provider, server.join("Steve"))
    server.stop()
    daemon.stop()
    provider.release()

    start_bridge(settings)
    server.start()

    steve = server.join("Steve")
    assert "not answering" in steve.next_message().text
    assert say(steve, "!ai again") == "[AiDb] You said: again"
