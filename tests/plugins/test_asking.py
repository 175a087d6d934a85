"""`request_ai`'s options, tools, and replies in Markdown."""

import json

import pytest

from bridge.testing import MockServer
from tests.harness import NO_COOLDOWN, all_text_under, eventually, say, write_keys, write_plugin
from tests.mock_provider import completion

NPC = """
from bridge import DeniedError, Markdown

def setup(bridge):
    def pay(asker, coins: int):
        "Pay the asker."
        bridge.log.info("Paid %s %d", asker.name, coins)

    @bridge.trigger("!npc")
    async def talk(chat):
        if chat.text == "bye":
            return await bridge.end_conversation("inn")
        words = chat.text.split()
        options = {
            "own": {"conversation": "inn"},
            "shared": {"conversation": "inn", "shared": True},
            "fresh": {"fresh": True, "max_tokens": 40, "temperature": 0},
            "shape": {"shape": list[int], "tools": [pay]},
        }.get(words[0], {})
        answer = Markdown(str(await bridge.request_ai(chat.text, **options)))
        await (chat.reply_to_all if words[0] == "public" else chat.reply)(answer)
"""
TOOLS = """
from typing import Literal
from bridge import DeniedError, Player

def setup(bridge):
    @bridge.tool
    async def balance(asker: Player, coin: Literal["gold", "tin"], times: int = 1):
        "Get the asker's balance."
        if coin == "tin":
            raise DeniedError("The bank has no tin.")
        return {asker.name: 5 * times}

    @bridge.tool(is_public=True)
    def motto():
        "Get the motto."
        return 1 / 0
"""


@pytest.fixture
def npc(server):
    write_plugin(server.folder, "npc", NPC)


def asked(request):
    return [message["content"] for message in request.body["messages"] if message["role"] == "user"]


def test_a_conversation_is_each_players_own_outlives_a_kill_and_is_forgotten(
    server, provider, start_bridge, npc
):
    daemon = start_bridge()
    steve, alex = server.join("Steve"), server.join("Alex")
    say(steve, "!npc own secret")
    say(steve, "!npc shared news")
    daemon.kill()
    start_bridge()

    for player, text in ((alex, "own 1"), (steve, "own 2"), (alex, "shared 3")):
        say(player, f"!npc {text}")
    assert "secret" not in all_text_under(server.world)
    say(steve, "!ai forget")
    alex.chat("!npc bye")
    eventually(lambda: "own 1" not in all_text_under(server.folder / ".aidbwapi" / "store"))
    say(steve, "!npc own 4")

    assert [*map(asked, provider.requests[2:])] == [
        ["own 1"],
        ["own secret", "own 2"],
        ["shared news", "shared 3"],
        ["own 4"],
    ]


def test_fresh_requests_share_no_answer_and_take_their_parameters(
    server, provider, start_bridge, npc
):
    provider.hold()
    start_bridge()
    steve, alex = server.join("Steve"), server.join("Alex")

    for text in ("!npc same", "!npc fresh"):
        steve.chat(text)
        alex.chat(text)
    eventually(lambda: sum(request.last_text == "fresh" for request in provider.requests) == 2)
    provider.release()

    *fresh, _same = sorted(provider.requests, key=lambda request: request.last_text)
    assert [(r.body["max_tokens"], r.body["temperature"]) for r in fresh] == [(40, 0), (40, 0)]


def test_a_wrong_shape_runs_no_tool_again_and_is_named_as_such(server, provider, start_bridge, npc):
    provider.behaviour = lambda request: (
        completion(calls=[("pay", {"coins": 3})])
        if request.body.get("tools") and request.body["messages"][-1]["role"] != "tool"
        else completion("No list")
    )
    daemon = start_bridge()

    assert "not in the required format" in say(server.join("Steve"), "!npc shape")

    daemon.stop()
    assert daemon.output.count("Paid Steve 3") == 1
    assert "pay: Done." in json.dumps(provider.requests[-1].body)


def test_a_long_reply_in_markdown_is_paged(server, provider, start_bridge, npc):
    provider.replies("\n".join(f"- **line** {number} grief" for number in range(20)), "Go on")
    start_bridge(f'blockedWords = ["grief"]\n{NO_COOLDOWN}')
    steve, alex = server.join("Steve"), server.join("Alex")

    steve.chat("!npc public")
    first = alex.wait_for("[more]")
    alex.chat(next(span.click[1] for span in first.spans if span.click))

    assert alex.wait_for("line 19").text.endswith("• line 19 ***** 2/2")
    assert "line 19" not in "".join(message.text for message in steve.messages)
    assert say(alex, "!npc more") == "[AiDb] Go on"


def test_the_assistant_calls_a_plugins_tool_and_hears_its_refusal(server, provider, start_bridge):
    write_plugin(server.folder, "bank", TOOLS)
    calls = [("balance", {"coin": coin, "times": 2}) for coin in ("gold", "tin", "lead")]
    provider.replies(completion(calls=[*calls, ("motto", {})]), "Done")
    daemon = start_bridge(f'{NO_COOLDOWN}[[triggers]]\nprefix = "!all"\npublic = true\n')
    steve = server.join("Steve")

    say(steve, "!ai how rich am I?")
    say(steve, "!all and now?")

    private, answered, public = (request.body for request in provider.requests)
    offered = {tool["function"]["name"]: tool["function"] for tool in private["tools"]}
    assert offered["balance"]["description"] == "Get the asker's balance."
    assert offered["balance"]["parameters"]["required"] == ["coin"]
    assert [*offered["balance"]["parameters"]["properties"]] == ["coin", "times"]
    results = [message["content"][:30] for message in answered["messages"][-4:]]
    assert results[:2] == ['{"Steve":10}', "Not done. The bank has no tin."]
    assert results[2:] == ["Not done. The arguments do not", "That is not available right no"]
    assert {"balance", "motto"} & {t["function"]["name"] for t in public["tools"]} == {"motto"}
    daemon.wait_for("bank.py, line 16: ZeroDivisionError")


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        ("f(): pass", "docstring"),
        ("f(asker, count): 'Doc'", "annotate count"),
        ("f(*counts: int): 'Doc'", "named parameters"),
        ("f(thing: type): 'Doc'", "JSON"),
    ],
)
def test_a_tool_that_providers_would_reject_fails_at_once(tmp_path, function, problem):
    path = write_plugin(tmp_path, "bad", f"def setup(b):\n    @b.tool\n    def {function}")

    with pytest.raises(Exception, match=problem), MockServer(path):
        pass


WHOSE = """
import asyncio

def setup(bridge):
    ask = lambda chat, **more: bridge.request_ai(chat.text, conversation="inn", **more)
    bridge.trigger("!sure")(lambda chat: bridge.confirm(chat.player, "Ask", lambda: ask(chat)))
    bridge.trigger("!later")(lambda chat: bridge.spawn(ask(chat, player=chat.player)))
    bridge.trigger("!unsaid")(lambda chat: bridge.spawn(ask(chat)))

    @bridge.on_leave
    async def farewell(player):
        await bridge.request_ai("A secret", conversation="inn")
"""


def questions(server):
    return [m["content"] for m in server.requests[-1]["messages"] if m["role"] == "user"]


def test_confirmed_and_spawned_work_never_mixes_players_conversations(tmp_path):
    with MockServer(write_plugin(tmp_path, "whose", WHOSE)) as server:
        for name in ("Steve", "Alex"):
            server.chat(player := server.join(name), f"!sure {name} one")
            server.click(player)
            server.chat(player, f"!later {name} two")

        assert questions(server) == ["Alex one", "Alex two"]
        with pytest.raises(TypeError, match="whose conversation"):
            server.chat(player, "!unsaid Hello")


def test_what_is_asked_after_an_unchecked_name_left_is_not_kept_for_the_next(
    make_server, provider, start_daemon
):
    server = make_server(properties={"online-mode": "false"})
    write_keys(server.folder, main=provider.url)
    write_plugin(server.folder, "whose", WHOSE)
    start_daemon(server).wait_for("Connected")
    say(steve := server.join("Steve"), "!ai help")
    steve.leave()
    eventually(lambda: provider.requests)

    server.join("Steve").chat("!later Hello")

    assert asked(eventually(lambda: provider.requests[1:])[0]) == ["Hello"]
