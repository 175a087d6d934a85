"""`bridge.ask` and its Answer, as a plugin uses them."""

import json
import re
import threading

import pytest

from bridge import AiError, open_bridge
from bridge.testing import MockServer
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
from bridge import BridgeError, Voice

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

    @bridge.trigger("!later")
    async def later(chat):
        async def ask():
            try:
                await chat.reply(await bridge.ask("!ai", "hello"))
            except BridgeError as error:
                await chat.explain(error)

        bridge.spawn(ask())

    @bridge.trigger("!inn")
    async def inn(chat):
        voice = Voice("!inn", is_public=True)
        await chat.reply(await bridge.ask(voice, chat, conversation="inn", shared=True))

    @bridge.trigger("!hand")
    async def hand(chat):
        await chat.reply(await bridge.ask("!ai", chat))

    @bridge.trigger("!own")
    async def own_prompt(chat):
        with bridge.reserve() as reservation:
            facts = await bridge.look_up(chat.text, chat.player)
            text = await bridge.request_ai(chat.text, system=facts.prompt, reservation=reservation)
        chat.record(text, reservation, facts, is_public=True)
        await chat.reply(text, *facts.footer(text))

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
    daemon.wait_for(
        "There is no persona !aii. Name a persona by its prefix, such as !ai. Did you mean !ai?"
    )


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
        with pytest.raises(TypeError, match="needs a model"):
            await bridge.request_ai("hi", failover=False)

    assert str(caught.value) == (
        "library may only use main.n, but no such chat model is set up. Did you mean main.m?"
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


def test_a_spawned_task_asks_as_the_player_who_set_it_off(server, provider, start_bridge):
    start_bridge(f'{NO_COOLDOWN}players = ["Steve", "Bob"]\n')
    steve, alex, bob = map(server.join, ("Steve", "Alex", "Bob"))
    shell(server.folder, "ai", "mute", "Bob")

    assert say(steve, "!later") == "[AiDb] You said: hello"
    assert "permission" in say(alex, "!later")
    assert "muted you" in say(bob, "!later")
    assert len(provider.requests) == 1


def test_a_persona_that_is_named_by_its_prefix_does_not_see_the_players_hand(server, start_bridge):
    start_bridge()
    steve = server.join("Steve")

    say(steve, "!hand what is this item in my hand for?")
    assert not any("SelectedItem" in command for command in server.rcon_commands)
    say(steve, "!ai what is this item in my hand for?")
    assert any("SelectedItem" in command for command in server.rcon_commands)


def test_an_admin_can_keep_an_open_question_of_a_shared_conversation_out_of_the_log(
    server, provider, start_bridge
):
    start_bridge()
    steve = server.join("Steve")
    provider.hold()
    steve.chat("!inn my secret")
    eventually(lambda: provider.requests)

    shell(server.folder, "ai", "forget", "Steve")
    provider.release()

    steve.wait_for("You said: my secret")
    assert "Steve" not in json.dumps(shell_data(server.folder, "ai", "log"))


def test_a_plugin_can_build_the_prompt_and_record_the_question_itself(
    server, provider, start_bridge
):
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", "The border is at 9000.")
    provider.replies("At 9000.")
    start_bridge()

    assert "Sources checked: rules.md" in say(server.join("Steve"), "!own where is the border?")
    assert "The border is at 9000." in provider.requests[0].prompt
    (entry,) = shell_data(server.folder, "ai", "log")
    assert (entry["question"], entry["model"]) == ("where is the border?", "main.m")


def test_a_persona_can_be_named_while_the_plugins_load_or_be_added_later(server, start_bridge):
    early = """
from bridge import Voice

def setup(bridge):
    async def voice(player):
        return Voice("!late")

    first = bridge.ask("!ai", "from setup")

    @bridge.trigger("!first")
    async def ask_both(chat):
        bridge.trigger("!late", voice=voice)(lambda chat: None)
        await chat.reply(await first, " / ", await bridge.ask("!late", "from later"))
"""
    write_plugin(server.folder, "early", early)
    start_bridge()

    assert say(server.join("Steve"), "!first") == (
        "[AiDb] You said: from setup / You said: from later"
    )


def test_a_mistyped_model_does_not_use_up_the_cool_down(server, start_bridge):
    start_bridge('[[triggers]]\nprefix = "!ai"\nmodels = ["typo"]\nonlyModels = true\n')
    steve = server.join("Steve")

    assert ["was not found" in say(steve, "!ai hi") for _ in range(2)] == [True, True]


@pytest.mark.parametrize("action", ["forget", "mute"])
@pytest.mark.local_only
def test_an_answer_that_waits_for_a_lagging_server_is_still_stopped(
    server, provider, start_bridge, action
):
    is_lagging, lag_is_over = threading.Event(), threading.Event()

    def lag(command):
        if "The first line" in command:
            is_lagging.set()
            lag_is_over.wait(60)

    line = "The first line of the answer.\n"
    provider.replies(streamed(line, lambda: is_lagging.wait(60), "Secret."))
    start_bridge()
    server.rcon_fault = lag
    steve = server.join("Steve")
    steve.chat("!ai hello")

    eventually(lambda: "Steve" in json.dumps(shell_data(server.folder, "ai", "log")))
    shell(server.folder, "ai", action, "Steve")
    lag_is_over.set()
    steve.wait_for("The first line")

    assert "no more pages" in eventually(lambda: reply_to_more(steve))
    assert not any("Secret" in command for command in server.rcon_commands)


def reply_to_more(player):
    """Return the reply to `more`, or None while the answer still counts as being written."""
    player.chat("!ai more")
    text = player.wait_for(re.compile("no more|still being|Secret")).text
    return None if "still being" in text else text


MISTAKES = {
    "await bridge.ask(chat, VOICE)": "the persona first",
    "await bridge.ask(None, chat)": "the persona must be a prefix",
    "await bridge.ask(lambda player: 'x', chat)": "the persona must be a prefix",
    "await bridge.ask(Voice('!t', system=None), chat)": "system must be text",
    "await bridge.ask(Voice('!t', failover=False), chat)": "needs a model",
    "await bridge.ask(Voice('!t', memory='4'), chat)": "memory must be a whole number",
    "await bridge.ask(Voice('!t', limits=Limit(Account('a'), 1)), chat)": "limits must be a list",
    "await bridge.ask(VOICE, chat, tools=hang)": "tools must be a list",
    "await bridge.request_ai('hi', tools=hang)": "tools must be a list",
    "await bridge.ask(VOICE, chat, find_tools=hang)": "timed out",
    "await bridge.ask(hang, chat)": "timed out",
    "await leave_and_wait(bridge.ask(VOICE, chat))": "cancelled, for example by leaving",
    "await bridge.ask('!bad', chat)": "memory must be a whole number",
    "bridge.ask(VOICE, chat).text": "nothing has been asked yet",
}


@pytest.mark.parametrize(("line", "error"), MISTAKES.items())
def test_a_mistake_in_a_call_is_named(tmp_path, line, error):
    source = f"""
import asyncio
from bridge import Account, Limit, Voice

VOICE = Voice("!t")

async def hang(*_arguments):
    await asyncio.Event().wait()

async def leave_and_wait(answer):
    async for _text in answer:
        break
    await answer

async def bad_voice(player):
    return Voice("!bad", memory="4")

def setup(bridge):
    bridge.trigger("!bad", voice=bad_voice)(hang)

    @bridge.trigger("!t")
    async def handle(chat):
        {line}
"""
    seconds = 1 if error == "timed out" else 30
    with MockServer(write(tmp_path / "p.py", source), f"pluginTimeoutSeconds = {seconds}") as mock:
        with pytest.raises((TypeError, RuntimeError, AssertionError), match=error):
            mock.chat(mock.join("Steve"), "!t hello")

        assert mock.requests == [] or "leave" in line
