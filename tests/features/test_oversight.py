import asyncio
import time

import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.features.oversight.recorder import Recorder
from tests.clocks import run_for_a_day
from tests.harness import (
    NO_WAIT,
    all_text_under,
    confirm,
    eventually,
    say,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import failure

PERSONAS = f"""{NO_WAIT}blockedWords = ["grief*"]
[[triggers]]
prefix = "!ai"
cooldownSeconds = 0
memory = 0
[[triggers]]
prefix = "!all"
cooldownSeconds = 0
memory = 0
public = true
"""
WITH_TEXT = f"{PERSONAS}[questionLog]\nprivateText = true\n"
BARD = """
def setup(bridge):
    @bridge.trigger("!bard")
    async def bard(chat):
        await chat.reply_to_all(await bridge.request_ai("Sing"))
"""


def logged(server, *player):
    return [
        (entry["player"], entry["outcome"], entry["question"], entry["answer"])
        for entry in shell_data(server.folder, "ai", "log", *player)
    ]


def unanswered(server):
    return [
        (one["topic"], one["times"], one["players"])
        for one in shell_data(server.folder, "ai", "unanswered")
    ]


def kept(server):
    return all_text_under(server.folder / ".aidbwapi")


def test_the_log_has_public_text_but_of_private_questions_only_who_when_and_how_much(
    server, provider, start_bridge
):
    start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")
    say(steve, "!ai zebrafrog")
    provider.replies("One\n01-01 00:00 Op !all", failure(400))
    say(steve, "!all hello")
    say(steve, "!ai zebrafrog?")
    for _ in range(3):
        say(op, "!ai griefing")
    steve.chat("!all griefing")
    steve.wait_for('"griefing" is not allowed')

    assert logged(server) == [
        ("Steve", "answered", None, None),
        ("Steve", "answered", "hello", "One 01-01 00:00 Op !all"),
        ("Steve", "failed", None, None),
        ("Op", "blocked", None, None),
        ("Steve", "blocked", "griefing", None),
    ]
    assert len(logged(server, "op")) == 1
    op.chat("!dbwapi ai log Steve")
    op.wait_for("Steve !ai private, 10 tokens")
    assert "zebrafrog" not in kept(server)


def test_private_text_is_kept_only_once_players_are_told_and_goes_when_it_is_turned_off(
    server, provider, start_bridge
):
    start_bridge(PERSONAS)
    provider.hold()
    (steve := server.join("Steve")).chat("!ai before")
    eventually(lambda: provider.requests)

    write_settings(server.folder, WITH_TEXT)
    shell(server.folder, "reload")
    assert "Admins can read" in steve.next_message().text
    provider.release()
    steve.wait_for("You said: before")
    assert "Admins can read" in server.join("Alex").next_message().text
    say(steve, "!ai zebrafrog")

    assert [entry[2] for entry in logged(server)] == [None, "zebrafrog"]
    write_settings(server.folder, PERSONAS)
    shell(server.folder, "reload")
    assert [entry[2] for entry in logged(server)] == [None, None]
    assert "zebrafrog" not in kept(server)


def test_where_anyone_can_take_an_ops_name_the_game_shows_no_private_text(
    make_server, provider, start_daemon
):
    server = make_server(properties={"online-mode": "false"})
    write_settings(server.folder, WITH_TEXT)
    write_keys(server.folder, main=provider.url)
    start_daemon(server)
    (op := server.join("Op", op=4)).wait_for("Admins can read")
    say(op, "!ai zebrafrog")

    assert "zebrafrog" not in say(op, "!dbwapi ai log")
    assert logged(server)[0][2] == "zebrafrog"


def test_unanswered_has_the_words_of_two_players_that_no_note_has_most_asked_first(
    server, provider, start_bridge
):
    write(server.folder / "config" / "aidbwapi_knowledge" / "a.md", "The shop is at spawn.")
    start_bridge(PERSONAS)
    provider.replies("No idea.")
    steve, alex = server.join("Steve"), server.join("Alex_99")
    for player, question in [
        *[(steve, "where is the casino"), (alex, "Casinos?"), (alex, "casino near the shop")],
        *[(steve, "where is the shop"), (steve, "zebrafrog"), (steve, "zebrafrog again")],
        *[(steve, "is Alex_99 in the カジノ"), (alex, "カジノはどこ alex 99")],
    ]:
        say(player, f"!ai {question}")

    assert unanswered(server) == [("casinos", 3, 2), ("カジノ", 2, 2)]
    assert "zebrafrog" not in kept(server)


@pytest.mark.parametrize("by_note", [False, True])
def test_a_topic_goes_once_a_note_or_an_approved_answer_covers_it(server, start_bridge, by_note):
    start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")
    say(steve, "!ai how do I claim land for zebrafrogs")
    say(op, "!ai land claim")
    assert unanswered(server) == [("claim land", 2, 2)]
    say(op, "!dbwapi ai unanswered")
    assert op.messages[-1].span("[teach]").click[1].endswith('dbwapi ai teach "claim land" "')

    if by_note:
        write(server.folder / "config" / "aidbwapi_knowledge" / "a.md", "Claims need a shovel.")
    else:
        shell(server.folder, "ai", "teach", "How do I claim land?", "With a shovel.")

    assert unanswered(server) == []


def test_the_log_is_paged_for_everyone_and_for_one_player(server, start_bridge):
    start_bridge(PERSONAS)
    op = server.join("Op", op=4)
    for number in range(11):
        say(op, f"!all number {number}")

    for command, next_page in (("ai log", "ai log page 2"), ("ai log Op", "ai log Op 2")):
        op.chat(f"!dbwapi {command}")
        assert op.wait_for("Page 1 of 2").span("[more]").click[1].endswith(f"dbwapi {next_page}")
        page = confirm(op)
        assert (page.count("Q: "), "Q: number 0" in page, "[more]" in page) == (1, True, False)
        assert page.endswith("Page 2 of 2")
    assert "no page 2" in shell(server.folder, "ai", "log", "page", "2").stdout
    assert "dbwapi ai log page 2" in shell(server.folder, "ai", "log", "2").stdout


@pytest.mark.parametrize("by_admin", [False, True])
def test_forget_erases_a_players_records_from_the_disk(server, start_bridge, by_admin):
    daemon = start_bridge(PERSONAS)
    steve, alex = server.join("Steve"), server.join("Alex")
    say(alex, "!ai zebrafrog")
    say(steve, "!all zebrafrog" if by_admin else "!ai zebrafrog")
    assert len(unanswered(server)) == 1

    if by_admin:
        daemon.kill()
        shell(server.folder, "ai", "forget", "Steve")
    else:
        say(steve, "!ai forget")

    assert "zebrafrog" not in kept(server)
    assert (logged(server), unanswered(server)) == ([("Alex", "answered", None, None)], [])


@pytest.fixture
def with_two_questions(server, start_bridge):
    daemon = start_bridge(PERSONAS)
    for name in ("Steve", "Alex"):
        server.join(name).chat("!all zebrafrog")
    eventually(lambda: unanswered(server))
    daemon.stop()


def after_days(server, days, work):
    """Open the folder under a clock that is this far off, and return the result of the work."""

    async def run():
        host = build_host(Paths(server.folder), clock=lambda: time.time() + days * 86_400)
        async with host.open():
            return await work(host)

    return asyncio.run(run())


@pytest.mark.parametrize(("days", "left"), [(6, 2), (8, 0), (-2, 0)])
def test_records_age_out(server, with_two_questions, days, left):
    def expire(host):
        run_for_a_day(host.state, host.clock())
        return Recorder(host).expire()

    after_days(server, days, expire)

    assert len(logged(server)) == left
    assert ("zebrafrog" in kept(server)) == bool(left)


@pytest.mark.parametrize("days", [40, 365, -40])
@pytest.mark.parametrize("words", ["ai log", "ai unanswered"])
def test_a_command_hides_old_records_but_under_a_wrong_clock_erases_none(
    server, with_two_questions, days, words
):
    def run(host):
        return host.commands.run(Sender(Channel.SHELL), f"dbwapi {words}")

    assert after_days(server, days, run).data == []

    assert (len(logged(server)), len(unanswered(server))) == (2, 1)


def test_with_0_days_nothing_is_kept(server, start_bridge):
    start_bridge(f"{PERSONAS}[questionLog]\ndays = 0")
    say(server.join("Steve"), "!all zebrafrog")

    assert "zebrafrog" not in kept(server)
    assert "question log is turned off" in shell(server.folder, "ai", "log").stdout


def test_a_mute_ends_a_question_that_is_out_covers_plugins_and_outlasts_a_kill(
    server, provider, start_bridge
):
    write_plugin(server.folder, "bard", BARD)
    daemon = start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")
    provider.hold()
    steve.chat("!all something rude")
    eventually(lambda: provider.requests)

    assert "Not done yet" in say(op, "!dbwapi ai mute steve 1h 30m")
    assert "Muted Steve for 1 h 30 min" in confirm(op)
    assert "muted you" in steve.next_message().text
    provider.release()
    daemon.kill()
    start_bridge(PERSONAS)

    for line in ("!ai 1", "!bard"):
        assert "muted you from the AI. Try again in 1 h 30 min" in say(steve, line)
    assert "erased" in say(steve, "!ai forget")
    assert (say(op, "!ai 2"), len(provider.requests)) == ("[AiDb] You said: 2", 2)
    assert shell_data(server.folder, "status")["muted"] == ["Steve"]
    shell(server.folder, "ai", "unmute", "STEVE")
    assert "You said" in say(steve, "!ai 3")


def test_a_mute_ends_by_itself(server, start_bridge):
    start_bridge(PERSONAS)
    steve = server.join("Steve")

    assert "for 1 s" in shell(server.folder, "ai", "mute", "Steve", "1s").stdout

    eventually(lambda: "You said" in say(steve, "!ai 1"))
    assert "not muted" in shell(server.folder, "ai", "unmute", "Steve").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        ("2 Hours", "2 h"),
        ("3д", "3 days"),
        ("10分", "10 min"),
        *((t, None) for t in ("10", "1mo", "0m", "-5m", "400d", "1.5h")),
    ],
)
def test_a_time_is_read_or_refused_but_never_guessed(server, typed, understood):
    server.join("Steve")

    done = shell(server.folder, "ai", "mute", "Steve", typed)

    assert (f"for {understood}." if understood else "Write the time like 30m") in done.stdout


def test_a_pause_stops_all_but_an_admins_test_and_costs_nobody_a_question(
    server, provider, start_bridge
):
    daemon = start_bridge(f"maxConcurrentRequests = 1\n{PERSONAS}")
    steve, alex = server.join("Steve"), server.join("Alex")
    provider.hold()
    steve.chat("!ai 1")
    alex.chat("!ai 2")
    eventually(lambda: shell_data(server.folder, "ai", "status")["queued"])

    shell(server.folder, "ai", "pause")

    assert all("paused" in player.next_message().text for player in (steve, alex))
    provider.release()
    daemon.kill()
    start_bridge(PERSONAS)
    assert "paused" in say(alex, "!ai 3")
    assert "dbwapi ai resume" in shell(server.folder, "status").stdout
    assert [shell(server.folder, "ai", *w).returncode for w in (["ask", "4"], ["test"])] == [1, 0]
    assert len(provider.requests) == 2
    shell(server.folder, "ai", "resume")
    assert "You said" in say(alex, "!ai 5")
    assert "left today: 49" in say(alex, "!ai help")
    assert "left today: 50" in say(steve, "!ai help")


def test_a_blocked_word_is_never_sent_and_never_shown_in_public(server, provider, start_bridge):
    write_plugin(server.folder, "bard", BARD)
    start_bridge(PERSONAS)
    steve = server.join("Steve")
    for line in ("!ai GRIEFING?", "!bard ｇｒｉｅｆ"):
        assert "not allowed" in say(steve, line)
    assert provider.requests == []

    provider.replies("**Gri**efers" + "\nline" * 20 + " griefed", "Grief!")
    alex = server.join("Alex")

    assert "Alex: ********\n" in say(alex, "!all 1")
    alex.wait_for("[more]")
    assert say(alex, "!all more").endswith("line ******* 2/2")
    assert say(alex, "!bard") == "[AiDb] *****!"
    assert say(alex, "!ai 2") == "[AiDb] Grief!"
