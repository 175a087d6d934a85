"""`next`, `stop` and `clear`, which control the assistant and are never paid questions."""

import threading

import pytest

from bridge.conversations.keywords import Keyword, read_keyword
from tests.harness import (
    NO_COOLDOWN,
    confirm,
    eventually,
    say,
    shell,
    shell_data,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import completion, failure, streamed

LONG_ANSWER = "".join(f"Line {number}\n" for number in range(40))
SAGE = '[[triggers]]\nprefix = "!sage"\ncooldownSeconds = 0\n'
ONE_A_DAY = f"{NO_COOLDOWN}playerDailyLimit = 1\n"
STOPPED = "[AiDb] Stopped your answer."
QUIZ = """
from bridge import Markdown

def setup(bridge):
    @bridge.trigger("!quiz")
    async def quiz(chat):
        await chat.reply(Markdown("line\\n" * 20) if chat.text == "rules" else f"Quiz: {chat.text}")
"""
SLOW_TOOL = """
import asyncio

def setup(bridge):
    @bridge.tool
    async def dig(player):
        "Dig a hole."
        await bridge.tell(player, "Digging")
        await asyncio.Event().wait()
"""


def sent_questions(provider):
    """Return the questions in the latest request: those of the history, and then the new one."""
    messages = provider.requests[-1].body["messages"]
    return [message["content"] for message in messages if message["role"] == "user"]


def is_being_answered(player):
    return any("Answering" in bar.text for bar in player.action_bars)


@pytest.mark.parametrize(
    ("keyword", "lines"),
    [
        (
            Keyword.NEXT,
            ["next", "NEXT!", "Next page…", "Следующая", "вперед", "次へ。", "ｎｅｘｔ"],
        ),
        (Keyword.STOP, ["stop", "Stop!!!", "stop ,", "СТОП", "хватит)", "やめて！", "ストップ〜"]),
        (Keyword.CLEAR, ["clear", "Reset.", "reset?", "Сброс", "очистить;", "リセット", "ｸﾘｱ"]),
        (Keyword.STOP, ["Please stop", "キャンセル"]),
        (Keyword.CLEAR, ["clear chat", "очистить чат"]),
        (None, ["stop the creeper from exploding", "next boss", "clear inventory", "/clear"]),
    ],
)
def test_a_word_counts_only_when_it_is_the_whole_line(keyword, lines):
    assert [line for line in lines if read_keyword(line)[0] is not keyword] == []


def test_with_nothing_to_act_on_the_words_still_cost_nothing(server, provider, start_bridge):
    start_bridge('[[triggers]]\nprefix = "!ai"\ncooldownSeconds = 600\nplayerDailyLimit = 1')
    steve = server.join("Steve")

    assert [say(steve, f"!ai {word}") for word in ("next", "stop", "clear", "reset")] == [
        "[AiDb] There are no more pages to show. Ask a new question.",
        "[AiDb] There is no answer to stop.",
        "[AiDb] Started a new conversation.",
        "[AiDb] Started a new conversation.",
    ]
    assert not provider.requests
    assert say(steve, "!ai stop the creeper") == "[AiDb] You said: stop the creeper"
    assert "Started a new conversation" in say(steve, "!ai clear")


def test_next_turns_numbered_pages_and_the_last_offers_a_follow_up(server, provider, start_bridge):
    provider.replies(LONG_ANSWER)
    start_bridge(f'{NO_COOLDOWN}aliases = ["!ии"]')
    steve = server.join("Steve")

    assert say(steve, "!ai list").endswith("Line 15 1/3 [more]")
    assert say(steve, "!ai next").endswith("Line 31 2/3 [more]")
    assert say(steve, "!ии next").endswith("Line 39 3/3")

    follow_ups = [message.follow_up_link for message in steve.messages]
    assert [link and link.click[1] for link in follow_ups] == [None, None, "!ии "]


def test_stop_drops_only_the_players_own_unread_pages(server, provider, start_bridge):
    provider.replies(LONG_ANSWER)
    start_bridge(f"{NO_COOLDOWN}public = true")
    steve, alex = server.join("Steve"), server.join("Alex")
    steve.chat("!ai list")
    for player in (steve, alex):
        player.wait_for("[more]")

    assert say(steve, "!ai stop") == STOPPED

    assert "no more pages" in say(steve, "!ai next")
    alex.chat("!ai next")
    alex.wait_for("2/3 [more]")


def test_only_the_asker_is_offered_a_follow_up_to_a_public_answer(server, provider, start_bridge):
    provider.replies("line\n" * 20)
    start_bridge(f"{NO_COOLDOWN}public = true")
    steve, alex = server.join("Steve"), server.join("Alex")
    steve.chat("!ai list")

    for player in (steve, alex):
        player.wait_for("[more]")
        assert say(player, "!ai next").endswith("line 2/2")

    assert steve.messages[-1].follow_up_link
    assert not alex.messages[-1].follow_up_link
    colors = {span.text.strip(): span.color for span in alex.messages[-1].spans}
    assert colors["2/2"] != colors["line"]


def test_a_stopped_stream_is_counted_and_logged_but_not_remembered(server, provider, start_bridge):
    stopped = threading.Event()
    provider.replies(streamed("First\n", stopped.wait, "Second\n"), "Next answer")
    start_bridge(f"{NO_COOLDOWN}playerDailyLimit = 2")
    steve = server.join("Steve")
    assert say(steve, "!ai one") == "[AiDb] First"
    shell(server.folder, "reload")

    assert say(steve, "!ai stop") == STOPPED
    stopped.set()

    assert say(steve, "!ai two") == "[AiDb] Next answer"
    assert sent_questions(provider) == ["two"]
    assert "today's limit" in say(steve, "!ai three")
    log = shell_data(server.folder, "ai", "log")
    assert [entry["outcome"] for entry in log] == ["failed", "answered"]


def test_a_question_that_is_stopped_in_the_queue_is_free(server, provider, start_bridge):
    provider.hold()
    start_bridge(f"maxConcurrentRequests = 1\n{ONE_A_DAY}")
    steve, alex = server.join("Steve"), server.join("Alex")
    alex.chat("!ai first")
    eventually(lambda: provider.requests)
    steve.chat("!ai second")
    eventually(lambda: shell_data(server.folder, "ai", "status")["queued"])

    assert say(steve, "!ai stop") == STOPPED
    provider.release()

    assert say(steve, "!ai third") == "[AiDb] You said: third"
    assert [request.last_text for request in provider.requests] == ["first", "third"]


def test_stopping_between_two_tool_rounds_does_not_avoid_the_limit(server, provider, start_bridge):
    provider.replies(completion(calls=[("dig", {})]))
    write_plugin(server.folder, "digger", SLOW_TOOL)
    start_bridge(ONE_A_DAY)
    steve = server.join("Steve")
    assert say(steve, "!ai dig") == "[AiDb] Digging"

    assert say(steve, "!ai stop") == STOPPED

    assert "today's limit" in say(steve, "!ai dig again")


def test_stopping_while_a_later_round_waits_does_not_avoid_the_cooldown(
    server, provider, start_bridge
):
    provider.replies(completion(calls=[("dig", {})]), failure(429, retry_after=50))
    write_plugin(server.folder, "digger", SLOW_TOOL.replace("await asyncio.Event().wait()", ""))
    start_bridge('retryWaitSeconds = 60\n[[triggers]]\nprefix = "!ai"\ncooldownSeconds = 600')
    steve = server.join("Steve")
    assert say(steve, "!ai dig") == "[AiDb] Digging"
    eventually(lambda: any("The AI is busy" in bar.text for bar in steve.action_bars))

    assert say(steve, "!ai stop") == STOPPED

    assert "Wait a little between questions" in say(steve, "!ai dig again")


def test_a_paid_request_runs_to_its_end_and_is_charged_what_it_cost(server, provider, start_bridge):
    provider.hold()
    provider.replies(completion("Unseen", tokens=101))
    start_bridge()
    shell(server.folder, "model", "price", "main.m", "100", "2000")
    shell(server.folder, "keyname", "budget", "main", "5")
    steve = server.join("Steve")
    steve.chat("!ai hi")
    eventually(lambda: provider.requests)

    assert say(steve, "!ai stop") == STOPPED
    provider.release()

    def spent():
        return shell_data(server.folder, "ai", "usage")["thisMonth"]["main"]["usd"]

    assert eventually(spent) == 0.012
    assert [message.text for message in steve.messages] == [STOPPED]


def test_a_player_who_shares_the_request_still_gets_the_answer(server, provider, start_bridge):
    stopped = threading.Event()
    provider.replies(streamed("First\n", stopped.wait, "Second"))
    provider.hold()
    start_bridge()
    steve, alex = server.join("Steve"), server.join("Alex")
    for player in (steve, alex):
        player.chat("!ai same")
    eventually(lambda: is_being_answered(steve) and is_being_answered(alex))
    provider.release()
    assert steve.next_message().text == alex.next_message().text == "[AiDb] First"

    assert say(steve, "!ai stop") == STOPPED
    stopped.set()

    assert alex.next_message().text == "[AiDb] Second"
    assert say(steve, "!ai stop") == "[AiDb] There is no answer to stop."
    assert len(provider.requests) == 1


@pytest.mark.parametrize("online_mode", ["true", "false"])
@pytest.mark.parametrize("is_public", ["true", "false"])
def test_clear_ends_one_conversation_and_can_be_undone(
    make_server, provider, start_daemon, online_mode, is_public
):
    server = make_server(properties={"online-mode": online_mode})
    write_settings(server.folder, f"{NO_COOLDOWN}public = {is_public}\n{SAGE}")
    write_keys(server.folder, main=provider.url)
    start_daemon(server)
    steve = server.join("Steve")
    say(steve, "!ai one")
    say(steve, "!sage wise")

    assert say(steve, "!ai clear").startswith("[AiDb] Started a new conversation. If you did not")
    assert len(shell_data(server.folder, "ai", "log")) == 2
    say(steve, "!ai two")
    assert sent_questions(provider) == ["two"]
    say(steve, "!sage wiser")
    assert sent_questions(provider) == ["wise", "wiser"]

    say(steve, "!ai reset")  # A second faked line must not destroy the copy.
    assert "are back" in confirm(steve)
    say(steve, "!ai three")
    assert sent_questions(provider) == ["one", "two", "three"]


def test_clear_also_stops_the_answer_in_progress(server, provider, start_bridge):
    provider.hold()
    start_bridge()
    steve = server.join("Steve")
    steve.chat("!ai one")
    eventually(lambda: provider.requests)

    assert say(steve, "!ai clear") == "[AiDb] Started a new conversation."
    provider.release()

    assert say(steve, "!ai two") == "[AiDb] You said: two"
    assert sent_questions(provider) == ["two"]


def test_a_plugin_still_gets_these_words_even_with_unread_pages(server, start_bridge):
    write_plugin(server.folder, "quiz", QUIZ)
    start_bridge()
    steve = server.join("Steve")
    assert say(steve, "!quiz rules").endswith("1/2 [more]")

    for word in ("next", "stop", "clear", "reset"):
        assert say(steve, f"!quiz {word}") == f"[AiDb] Quiz: {word}"

    assert say(steve, "!quiz more").endswith("line 2/2")
