"""An answer that appears while it is being written."""

import threading
import time

from tests.harness import eventually, say
from tests.mock_provider import completion, failure, streamed


def chat_of(player, until):
    lines = []
    while until not in "".join(lines):
        lines.append(player.wait_for("").text.replace("[AiDb] ", ""))
    return lines


def test_a_line_is_in_chat_before_the_next_is_written(server, provider, start_bridge):
    seen = threading.Event()
    provider.replies(streamed("1. Find **bo", "nes**\n2. Fe", seen.wait, "ed it\n", "Done."))
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!ai how?")
    first = chat_of(steve, "Find")
    seen.set()

    assert "\n".join(first + chat_of(steve, "Done.")) == "1. Find bones\n2. Feed it\nDone."
    assert first == ["1. Find bones"]


def test_a_paragraph_comes_by_sentences_and_none_is_split_inside_bold(
    server, provider, start_bridge
):
    seen, opening = threading.Event(), "Wolves live in forests and taigas, mostly in packs of four."
    bold = "**Never hit one. The whole pack will turn on you at once, and "
    provider.replies(streamed(f"{opening} {bold}", seen.wait, "chase you.** Bring bones."))
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!ai wolves?")
    assert chat_of(steve, "Wolves") == [opening]
    seen.set()

    assert " ".join(chat_of(steve, "bones")) == f"{bold[2:]}chase you. Bring bones."


def test_only_the_first_page_is_streamed_and_more_goes_on_from_it(server, provider, start_bridge):
    seen, lines = threading.Event(), [f"Line {number}\n" for number in range(25)]
    provider.replies(streamed("".join(lines[:10]), seen.wait, *lines[10:]))
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!ai list")
    shown = chat_of(steve, "Line 9")
    seen.set()
    shown += chat_of(steve, "[more]")
    steve.chat("!ai more")

    whole = "\n".join(shown + chat_of(steve, "Line 24")).replace("1/2 [more]", "")
    assert whole.split() == [*"".join(lines).split(), "2/2"]
    assert "Line 16" not in "".join(shown)


def test_an_answer_that_breaks_off_or_runs_out_says_so(server, provider, start_bridge):
    seen, (_status, _headers, ran_out) = threading.Event(), completion("Too lo")
    ran_out["choices"][0]["finish_reason"] = "length"
    provider.replies(streamed("One\nTw", seen.wait, finish=None), (200, {}, ran_out))
    start_bridge()
    steve, alex = server.join("Steve"), server.join("Alex")

    steve.chat("!ai count")
    assert chat_of(steve, "One") == ["One"]
    seen.set()
    assert chat_of(steve, "cut") == ["Tw [The answer was cut off.]"]

    alex.chat("!ai go on")
    assert chat_of(alex, "cut") == ["Too lo [The answer was cut off.]"]


def test_the_action_bar_shows_a_wait_for_the_model(server, provider, start_bridge):
    provider.replies(failure(429, retry_after=2), "At last")
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!ai hi")

    eventually(lambda: any("busy" in bar.text for bar in steve.action_bars))
    assert chat_of(steve, "last") == ["At last"]


def test_a_line_waits_while_its_emphasis_is_open_and_more_says_to_wait(
    server, provider, start_bridge
):
    seen = threading.Event()
    steps = "Hello\n", seen.wait, "Use *this\n", lambda: time.sleep(0.6), "way* now.\nEnd"
    provider.replies(streamed(*steps))
    start_bridge()
    steve = server.join("Steve")

    steve.chat("!ai how?")
    chat_of(steve, "Hello")
    assert "still being written" in say(steve, "!ai more")
    seen.set()

    assert "\n".join(chat_of(steve, "End")) == "Use this\nway now.\nEnd"
