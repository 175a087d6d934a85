"""Streams rebuilt from public reports, from the provider's socket to a player's chat."""

import json
import re
import threading
import time
from collections import defaultdict

import pytest

from tests.harness import NO_COOLDOWN, cases, eventually, say, write_keys, write_settings
from tests.mock_provider import streamed

GIVE_FOOD = f"""{NO_COOLDOWN}
[[actions]]
name = "give_food"
description = "Give the player some food"
command = "give {{player}} {{food}} {{count}}"
parameters.food = {{ type = "choice", choices = ["bread", "apple"] }}
parameters.count = {{ type = "int", min = 1, max = 8 }}
permissionLevel = 0
"""


def as_reply(response):
    """Return a case's response as a reply of the mock provider, sent at the case's pace."""
    body = response["body"].encode()
    if size := response.get("write_bytes"):
        pieces = [body[start : start + size] for start in range(0, len(body), size)]
    else:
        pieces = [piece + b"\n\n" for piece in body.removesuffix(b"\n\n").split(b"\n\n")]

    def paced():
        for piece in pieces:
            yield piece
            time.sleep(response.get("pause", 0))

    return response["status"], {k.lower(): v for k, v in response["headers"].items()}, paced()


def chat_after(player, question, *wanted):
    """Ask, and return all that the player has read once these texts and the answer's end are in."""

    def chat():
        return "\n".join(message.text for message in player.messages)

    def is_finished():
        player.chat("!ai more")
        return "no more" in player.wait_for(re.compile("no more|still being written")).text

    player.chat(f"!ai {question}")
    eventually(lambda: chat() and all(text in chat() for text in wanted))
    eventually(is_finished)
    return chat()


@pytest.fixture
def backup(make_provider):
    return make_provider()


@pytest.fixture
def start(server, provider, backup, start_daemon):
    def start(*, has_backup=True):
        write_settings(server.folder, GIVE_FOOD)
        write_keys(server.folder, main=provider.url, **{"backup": backup.url} if has_backup else {})
        start_daemon(server)
        return server.join("Alex")

    return start


@pytest.mark.parametrize("case", cases("provider-streams"), ids=lambda case: case["id"])
def test_the_player_reads_the_answer_and_nothing_else(server, provider, backup, start, case):
    responses = case["responses"]
    provider.behaviour = lambda _: as_reply(responses[: len(provider.requests)][-1])
    backup.replies(case["backup"] or "")
    wanted, alex = defaultdict(list, case), start(has_backup=bool(case["backup"]))

    chat = chat_after(alex, case["question"], *wanted["must_see"], *wanted["must_see_once"])

    sent = json.dumps([request.body for request in provider.requests[1:] + backup.requests])
    assert [text for text in wanted["must_not_see"] if text in chat] == [], chat
    assert [text for text in wanted["must_see_once"] if chat.count(text) != 1] == [], chat
    assert any(text in chat for text in case.get("must_see_any", [""])), chat
    assert [text for text in wanted["must_send"] if text not in sent] == []
    assert [c for c in server.rcon_commands if c.startswith("give")] == wanted["must_run"]


def text_call(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


@pytest.mark.parametrize(("count", "commands"), [(3, ["give Alex bread 3"]), (64, [])])
def test_a_call_written_as_text_is_checked_like_any_other(server, provider, start, count, commands):
    provider.replies(text_call("give_food", food="bread", count=count), "There.")

    chat_after(start(), "bread?", "There.")

    assert [command for command in server.rcon_commands if command.startswith("give")] == commands
    assert provider.requests[1].last_text.startswith("Done" if commands else "Not done")


def test_no_markup_enters_the_history(provider, start):
    call = f"<thinking>Look.</thinking>{text_call('get_time_and_weather')}"
    provider.replies(call, "[THINK]Easy.[/THINK]Noon.<|im_end|>\n<|im_start|>user\nAnd?", "Yes.")
    alex = start()

    assert [say(alex, "!ai time?"), say(alex, "!ai sure?")] == ["[AiDb] Noon.", "[AiDb] Yes."]

    _first, with_result, follow_up = (request.body["messages"] for request in provider.requests)
    assert with_result[2]["content"] is None
    assert [message["content"] for message in follow_up[1:]] == ["time?", "Noon.", "sure?"]


def test_a_call_to_no_offered_tool_fails_over_even_after_a_line_was_shown(provider, backup, start):
    seen = threading.Event()
    provider.replies(streamed("One moment.\n", seen.wait, text_call("web_search", query="wolf")))
    backup.replies("Use bones.")
    alex = start()

    assert say(alex, "!ai wolf?") == "[AiDb] One moment."
    seen.set()

    assert alex.next_message().text == "[AiDb] Use bones."


def test_an_only_model_that_invents_a_tool_is_asked_again_without_tools(provider, start):
    provider.replies(text_call("web_search", query="wolf"), "Use bones.")

    assert say(start(has_backup=False), "!ai wolf?") == "[AiDb] Use bones."
    assert "tools" not in provider.requests[1].body


def test_a_line_before_a_list_is_shown_once(provider, start):
    seen = threading.Event()
    provider.replies(streamed("Sure.\n\n", "You need:\n", seen.wait, "- 2 Brick\n"))
    alex = start()

    alex.chat("!ai pot?")
    alex.wait_for("You need:")
    seen.set()

    assert alex.next_message().text == "[AiDb] • 2 Brick"
