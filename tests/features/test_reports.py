import math

import pytest

from bridge.conversations.keywords import Keyword, read_keyword
from bridge.features.oversight.inbox import MAX_REPORTS_OF_PLAYER
from bridge.features.oversight.recorder import Recorder
from tests.clocks import run_for_a_day
from tests.features.test_oversight import PERSONAS, after_days, kept
from tests.harness import (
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

SAGE = """
from bridge import Voice

def setup(bridge):
    @bridge.trigger("!sage")
    async def sage(chat):
        answer = await bridge.ask(Voice("!sage"), chat)
        await chat.reply(answer.text, *chat.report_link(answer))
"""


def reports(server):
    return shell_data(server.folder, "ai", "reports")["reports"]


def ask(player, line):
    """Ask a question, and return the line that a click under its answer fills in."""
    player.chat(line)
    return player.next_message().report_link.click[1]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        *((word, (Keyword.WRONG, "")) for word in ("Wrong!", "wrong answer", "неверно", "間違い")),
        ("неверно #0123ABCD", (Keyword.WRONG, "0123abcd")),
        ("undo #0123abcd", (Keyword.UNDO, "0123abcd")),
        *((text, (None, "")) for text in ("wrong tool", "wrong #1", "colour #0123abcd")),
        ("wrong answer on the quiz", (None, "")),
    ],
)
def test_only_the_word_alone_or_with_a_code_is_a_report(text, read):
    assert read_keyword(text) == read


def test_a_report_is_free_has_the_model_and_the_facts_and_ends_as_corrected(
    server, provider, start_bridge
):
    write(server.folder / "config" / "aidbwapi_knowledge" / "a.md", "Claim land with /plot auto.")
    daemon = start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")
    assert "no recent answer" in say(steve, "!ai wrong")
    provider.replies("Type /plot auto.")
    say(steve, "!ai how do I claim land?")

    assert 'Staff will see the question "how do I claim land?"' in say(steve, "!ai wrong")
    assert "reported already" in say(steve, "!ai wrong")
    op.wait_for("A player has reported a wrong answer")
    daemon.kill()
    start_bridge(PERSONAS)

    (report,) = reports(server)
    assert (report["player"], report["answer"]) == ("Steve", "Type /plot auto.")
    assert report["model"] == shell_data(server.folder, "ai", "log")[0]["model"]
    assert report["model"].startswith("main.")
    assert report["facts"] == [
        {"place": "a.md", "text": "Claim land with /plot auto.", "isCited": True}
    ]
    assert (report["isCorrected"], len(provider.requests)) == (False, 1)
    shell(server.folder, "ai", "teach", report["question"], "Use a **golden** shovel.")
    assert reports(server)[0]["isCorrected"]


def test_a_reported_approved_answer_is_corrected_only_once_it_is_changed(server, start_bridge):
    start_bridge(PERSONAS)
    shell(server.folder, "ai", "teach", "where is the shop", "At **spawn**.")
    steve = server.join("Steve")
    say(steve, ask(steve, "!ai where is the shop"))

    assert [(one["kind"], one["isCorrected"]) for one in reports(server)] == [("approved", False)]
    assert "approved answer" in shell(server.folder, "ai", "log").stdout
    shell(server.folder, "ai", "teach", "where is the shop", "At the harbour.")
    assert reports(server)[0]["isCorrected"]


def test_a_click_reports_its_own_answer_and_nobody_elses_private_one(server, start_bridge):
    write_plugin(server.folder, "sage", SAGE)
    start_bridge(PERSONAS)
    steve, alex = server.join("Steve"), server.join("Alex")
    first, from_plugin = ask(steve, "!ai one"), ask(steve, "!sage two")
    say(steve, "!ai three")

    assert "too old" in say(alex, first)
    assert "no recent answer" in say(alex, "!ai wrong")
    for line in (first, from_plugin):
        assert "Reported" in say(steve, line)

    assert [report["question"] for report in reports(server)] == ["two", "one"]


def test_a_bystander_can_report_a_public_answer_which_its_asker_cannot_erase(server, start_bridge):
    start_bridge(PERSONAS)
    steve, alex = server.join("Steve"), server.join("Alex")
    say(steve, "!all zebrafrog")
    click = alex.next_message().report_link.click[1]
    say(steve, "!ai forget")

    undo = say(alex, click).partition("type ")[2]

    assert "already been deleted" in say(steve, undo)
    assert [(one["player"], one["reporter"]) for one in reports(server)] == [("Steve", "Alex")]
    shell(server.folder, "ai", "forget", "Steve")
    assert reports(server) == []


def test_a_report_that_may_be_faked_can_be_taken_back_before_an_op_reads_it(server, start_bridge):
    start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")
    say(steve, "!ai zebrafrog")
    say(steve, "!ai wrong")
    op.wait_for("A player has reported")

    listed = say(op, "!dbwapi ai reports")
    assert "its text is hidden here" in listed
    assert "zebrafrog" not in repr(op.messages[-1].spans)
    assert "has been cancelled" in confirm(steve)

    assert "no recent answer" in say(steve, "!ai wrong")
    assert "zebrafrog" not in kept(server)


def test_an_op_can_start_teaching_or_dismiss_with_a_click(server, start_bridge):
    start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")
    say(steve, ask(steve, '!ai a "zebrafrog"'))
    op.wait_for("A player has reported")

    say(op, "!dbwapi ai reports")
    listed = op.messages[-1]

    assert listed.span("[teach]").click[1].endswith(r'dbwapi ai teach "a \"zebrafrog\"" "')
    assert "Not done yet" in say(op, listed.span("[dismiss]").click[1])
    assert "Dismissed" in confirm(op)
    assert "zebrafrog" not in kept(server)
    assert "There is no report" in shell(server.folder, "ai", "reports", "dismiss", "x").stdout


def test_where_anyone_can_take_an_ops_name_the_game_shows_no_private_report(
    make_server, provider, start_daemon
):
    server = make_server(properties={"online-mode": "false"})
    write_settings(server.folder, PERSONAS)
    write_keys(server.folder, main=provider.url)
    start_daemon(server)
    op = server.join("Op", op=4)
    say(op, ask(op, "!ai zebrafrog"))
    op.wait_for("A player has reported")

    assert "This report is private" in say(op, "!dbwapi ai reports")
    assert reports(server)[0]["question"] == "zebrafrog"


def test_forget_erases_a_private_report_and_undo_restores_it(server, start_bridge):
    start_bridge(PERSONAS)
    steve = server.join("Steve")
    say(steve, ask(steve, "!ai zebrafrog"))
    unreported = ask(steve, "!ai two")

    say(steve, "!ai forget")

    assert "zebrafrog" not in kept(server)
    assert "too old" in say(steve, unreported)
    say(steve, "!ai undo")
    assert len(reports(server)) == 1


@pytest.mark.parametrize(
    "answer",
    ["word " * 400, "\n".join(["w" * 47] * 16), "あ" * 2000, "One line.\n\n"],
    ids=["paragraph", "full rows", "wide letters", "trailing blank"],
)
def test_the_link_ends_the_answers_last_line_within_the_chat_window(
    server, provider, start_bridge, answer
):
    start_bridge(PERSONAS)
    steve = server.join("Steve")
    provider.replies(answer)

    steve.chat("!ai go on")
    eventually(lambda: any(message.report_link for message in steve.messages))

    lines = "\n".join(message.whole_text for message in steve.messages).splitlines()
    widths = [len(line) + line.count("あ") for line in lines]
    assert sum(math.ceil(width / 54) for width in widths) <= 20
    assert lines[-1].removeprefix("[AiDb]").partition("[wrong?]")[0].strip()


def test_a_flood_is_stopped_alerts_once_and_is_paged(server, start_bridge):
    start_bridge(PERSONAS)
    op, steve = server.join("Op", op=4), server.join("Steve")

    replies = [say(steve, ask(steve, f"!ai {n}")) for n in range(MAX_REPORTS_OF_PLAYER + 1)]

    assert ["Too many" in reply for reply in replies[-2:]] == [False, True]
    op.wait_for("A player has reported")
    op.chat("!dbwapi ai reports 4")
    op.wait_for("Q: 0")
    assert sum("A player has reported" in message.text for message in op.messages) == 1
    assert shell_data(server.folder, "ai", "reports", "2")["page"] == 1


def test_a_mute_stops_a_report_but_a_pause_does_not(server, start_bridge):
    start_bridge(PERSONAS)
    steve = server.join("Steve")
    click = ask(steve, "!ai one")

    shell(server.folder, "ai", "mute", "Steve")
    assert "muted you" in say(steve, click)
    shell(server.folder, "ai", "unmute", "Steve")
    shell(server.folder, "ai", "pause")
    assert "Reported" in say(steve, click)


def test_with_0_days_there_is_no_link_and_no_report(server, start_bridge):
    start_bridge(f"{PERSONAS}[questionLog]\ndays = 0")
    steve = server.join("Steve")
    say(steve, "!ai zebrafrog")

    assert steve.messages[-1].report_link is None
    assert "Reports are turned off" in say(steve, "!ai wrong")


@pytest.mark.parametrize(("days", "is_kept"), [(6, True), (8, False)])
def test_a_report_ages_out(server, start_bridge, days, is_kept):
    daemon = start_bridge(PERSONAS)
    steve = server.join("Steve")
    say(steve, ask(steve, "!ai zebrafrog"))
    daemon.stop()

    def expire(host):
        run_for_a_day(host.state, host.clock())
        return Recorder(host).expire()

    after_days(server, days, expire)

    assert ("zebrafrog" in kept(server)) == is_kept
