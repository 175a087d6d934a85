"""Budgets and allowances, as an admin sets and sees them."""

import json

import httpx

from tests.harness import NO_WAIT, keys_path, say, shell, shell_data, write_plugin
from tests.mock_provider import completion, failure, free_port

BARD = """
def setup(bridge):
    @bridge.trigger("!bard")
    async def sing(chat):
        await chat.reply(await bridge.request_ai(chat.text))
"""


def test_a_budget_asks_for_a_price_and_then_usage_shows_the_month(server, provider, start_bridge):
    provider.replies(completion("Hi", tokens=101))
    start_bridge()

    warned = shell(server.folder, "keyname", "budget", "main", "5").stdout
    assert "dbwapi model price main.m <input> <output>" in warned
    assert "not an amount" in shell(server.folder, "model", "price", "main.m", "0,5", "1").stdout
    shell(server.folder, "model", "price", "main.m", "$100", "2000")
    assert say(server.join("Steve"), "!ai hi") == "[AiDb] Hi"

    usage = shell_data(server.folder, "ai", "usage")
    assert usage["today"]["byPlayer"]["Steve"]["usd"] == usage["thisMonth"]["main"]["usd"] == 0.012
    assert 0.012 < usage["thisMonth"]["main"]["headingForUsd"] <= 0.012 * 32
    assert "$0.012/$5.00, forecast $" in shell(server.folder, "ai", "usage").stdout

    shell(server.folder, "keyname", "budget", "main", "-1")
    saved = json.loads(keys_path(server.folder).read_text())["keyNames"]["main"]
    assert "monthlyBudgetUsd" not in saved
    assert saved["models"][0]["price"] == {"input": 100, "output": 2000}


def test_a_plugin_has_a_daily_limit_that_no_outage_uses_up(server, provider, start_bridge):
    write_plugin(server.folder, "bard", BARD)
    provider.replies(failure(500), "La")
    start_bridge(NO_WAIT + "pluginDailyLimit = 1")
    steve = server.join("Steve")

    replies = [say(steve, "!bard sing")[7:25] for _ in range(3)]

    assert replies == ["The AI is not answ", "La", "The AI has reached"]
    assert say(steve, "!ai hi") == "[AiDb] La"


def test_each_gateway_token_has_its_own_limit(server, provider, start_bridge):
    port = free_port()
    start_bridge(f"[gateway]\nenabled = true\nport = {port}\nminuteLimit = 1")
    one, two = (shell_data(server.folder, "gateway", "add", name)["token"] for name in "ab")

    replies = [
        httpx.post(
            f"http://127.0.0.1:{port}/v1/chat/completions",
            json={"messages": [{"role": "user", "content": "Hi"}]},
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
        )
        for token in (one, one, two)
    ]

    assert [reply.status_code for reply in replies] == [200, 429, 200]
    assert "gateway.minuteLimit" in replies[1].text


def test_an_outage_after_a_tool_call_costs_the_player_no_question(server, provider, start_bridge):
    provider.replies(completion(calls=[("nothing", {})]), failure(500), "At last")
    start_bridge(NO_WAIT + '[[triggers]]\nprefix = "!ai"\nplayerDailyLimit = 1')
    steve = server.join("Steve")

    assert "not answering" in say(steve, "!ai hi")
    assert say(steve, "!ai hi") == "[AiDb] At last"


def test_a_players_token_limit_lowers_the_cap_and_then_refuses(server, provider, start_bridge):
    provider.replies(completion("Hi", tokens=1500))
    start_bridge('[[triggers]]\nprefix = "!ai"\ncooldownSeconds = 0\nplayerDailyTokens = 2000')
    steve, alex = server.join("Steve"), server.join("Alex")

    assert say(steve, "!ai hi") == "[AiDb] Hi"
    assert 500 < provider.requests[0].body["max_tokens"] < 1500
    assert "today's limit of tokens" in say(steve, "!ai hi")
    assert say(alex, "!ai hi") == "[AiDb] Hi"
