"""`bridge.ask` and its Answer, as a plugin uses them."""

import json
import threading

import pytest

from bridge import AiError, open_bridge
from tests.harness import (
    NO_COOLDOWN,
    NO_WAIT,
    eventually,
    say,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import completion, failure, streamed

SAGE = """
import json
from bridge import Voice

def setup(bridge):
    own = Voice("!sage", "You are a sage who speaks to {player}.", knowledge=True, memory=2)

    @bridge.trigger("!sage")
    async def sage(chat):
        answer = await bridge.ask(own, chat)
        told = [answer.text, answer.model, answer.usage.tokens, answer.sources, answer.is_cut]
        await chat.reply(json.dumps(told))

    @bridge.trigger("!as")
    async def as_persona(chat):
        await chat.reply((await bridge.ask(chat.text, "hello", system="Rhyme.")).text)

    @bridge.trigger("!count")
    async def count(chat):
        answer = await bridge.ask(Voice("!count"), chat.text, shape=list[int])
        await chat.reply(f"The sum is {sum(answer.value)}.")

    @bridge.trigger("!live")
    async def live(chat):
        answer = bridge.ask(Voice("!live"), chat.text)
        async for text in answer:
            if text and not answer.is_done:
                if chat.text == "shown":
                    answer.mark_shown()
                await chat.reply(f"So far: {text.strip()}")
                if chat.text == "leave":
                    return
        await chat.reply(f"Whole: {text} (cut: {answer.is_cut})")
"""


@pytest.fixture(autouse=True)
def sage(server):
    write_plugin(server.folder, "sage", SAGE)


def told(player, line):
    return json.loads(say(player, line).removeprefix("[AiDb] "))


def test_an_answer_has_its_text_model_usage_and_sources(server, provider, start_bridge):
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", "The border is at 9000.")
    provider.replies(streamed("The border is at 9000", finish="length", tokens=42))
    start_bridge()

    answer = told(server.join("Steve"), "!sage how far can I go?")

    assert answer == ["The border is at 9000", "main.m", 42, ["rules.md"], True]
    assert "You are a sage who speaks to Steve." in provider.requests[0].prompt


def test_a_chat_line_is_remembered_logged_and_muted_as_the_assistants_are(
    server, provider, start_bridge
):
    start_bridge()
    steve = server.join("Steve")
    say(steve, "!sage one")
    say(steve, "!sage two")
    shell(server.folder, "ai", "mute", "Steve")

    assert "muted you" in say(steve, "!sage three")
    assert [m["content"] for m in provider.requests[-1].body["messages"][1:]] == [
        "one",
        "You said: one",
        "two",
    ]
    assert json.dumps(shell_data(server.folder, "ai", "log")).count('"!sage"') == 2


def test_a_persona_keeps_its_prompt_its_permission_and_its_limits(server, provider, start_bridge):
    daemon = start_bridge(
        f'{NO_COOLDOWN}system = "Be kind."\nplayers = ["Steve"]\nplayerDailyLimit = 1\n'
    )
    steve = server.join("Steve")

    assert say(steve, "!as !ai") == "[AiDb] You said: hello"
    assert provider.requests[0].body["messages"][0]["content"] == "Be kind.\n\nRhyme."
    assert "today's limit" in say(steve, "!as !ai")
    assert "permission" in say(server.join("Alex"), "!as !ai")
    assert "did not work" in say(steve, "!as !aii")
    daemon.wait_for("There is no persona !aii. Give the prefix of a trigger. Did you mean !ai?")


def test_an_answer_in_a_shape_has_its_value(server, provider, start_bridge):
    provider.replies("several", "[1, 2]")
    start_bridge()

    assert say(server.join("Steve"), "!count sheep") == "[AiDb] The sum is 3."


@pytest.mark.parametrize(
    ("question", "ending"),
    [("shown", "Whole: Half (cut: True)"), ("unseen", "Whole: From the second (cut: False)")],
)
def test_another_model_takes_over_unless_the_text_was_shown(
    server, provider, make_provider, start_daemon, question, ending
):
    second, go_on = make_provider(), threading.Event()
    provider.replies(streamed("Half ", lambda: go_on.wait(10), finish=None))
    second.replies(completion("From the second"))
    write_keys(server.folder, first=provider.url, second=second.url)
    start_daemon(server)
    steve = server.join("Steve")

    assert say(steve, f"!live {question}") == "[AiDb] So far: Half"
    go_on.set()

    assert steve.wait_for("Whole").text == f"[AiDb] {ending}"


def test_leaving_the_loop_cancels_the_question(server, provider, start_bridge, cleanup):
    never = threading.Event()
    cleanup.callback(never.set)
    provider.replies(streamed("Half ", never.wait))
    start_bridge()

    say(server.join("Steve"), "!live leave")

    eventually(lambda: shell_data(server.folder, "ai", "status")["active"] == 0)


async def test_a_request_held_to_a_mistyped_model_names_it(tmp_path, provider):
    write_keys(tmp_path / "own", main=provider.url)

    async with open_bridge(tmp_path / "own") as bridge:
        with pytest.raises(AiError) as caught:
            await bridge.request_ai("hi", model="main.n", failover=False)
        with pytest.raises(TypeError, match="needs model="):
            await bridge.request_ai("hi", failover=False)

    assert str(caught.value) == (
        "library may only use main.n, and there is no such chat model. Did you mean main.m?"
    )
    assert (caught.value.kind, provider.requests) == ("NO_MODELS", [])
    assert "not set up" not in caught.value.plain_words


async def test_request_ai_tells_of_the_turn_the_wait_and_the_text(tmp_path, provider):
    has_read, calls = threading.Event(), []
    provider.replies(failure(503), streamed("One ", lambda: has_read.wait(10), "two", finish=None))
    write_keys(tmp_path / "own", main=provider.url)

    def show(text):
        calls.append(text)
        has_read.set()
        return True

    async with open_bridge(tmp_path / "own") as bridge:
        text = await bridge.request_ai(
            "hi",
            on_turn=lambda: calls.append("turn"),
            on_wait=calls.append,
            on_text=show,
            on_cut=lambda: calls.append("cut"),
        )

    assert (text, calls[:4], calls[-1]) == ("One two", ["turn", True, False, "One "], "cut")


async def test_a_request_that_fails_at_once_still_tells_of_its_turn(tmp_path, provider):
    write_settings(tmp_path / "own", NO_WAIT)
    calls = []

    async with open_bridge(tmp_path / "own") as bridge:
        with pytest.raises(AiError):
            await bridge.request_ai("hi", on_turn=lambda: calls.append("turn"))

    assert calls == ["turn"]
