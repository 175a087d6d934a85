"""Requests that name a player, as a hub gets them, and as a second bridge sends them."""

import asyncio
import json
import uuid
from urllib.parse import quote

import pytest

from bridge.ai.billing.prices import budget_of
from bridge.ai.messages import Request
from bridge.ai.routing.health import ModelState
from bridge.commands.command import Channel, Sender
from bridge.common.errors import AiError, AiErrorKind, LimitError
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.conversations.rounds import SCHEMA_TRIES
from bridge.features import build_host
from bridge.features.gateway import visitors
from bridge.features.gateway.player_questions import MAX_REQUESTS_A_QUESTION
from bridge.ledger.records import Account, Asker
from tests.clocks import run_for_a_day
from tests.features.gateway.conftest import HELLO, bearer
from tests.harness import settings_path, until, write_keys
from tests.mock_provider import completion, failure, streamed
from tests.rigs.paid_provider import paid_key
from tests.rigs.usage_history import record_question

STEVE = Player("Steve", str(uuid.UUID(int=1)))
ALEX = Player("Alex", str(uuid.UUID(int=2)))
TOOLS = [{"type": "function", "function": {"name": "look"}}]
LOOK = completion(calls=[("look", {})])
ONE_A_DAY = '[[triggers]]\nprefix = "!ai"\nplayerDailyLimit = 1\n'


async def configure(gateway, toml):
    with settings_path(gateway.host.paths.root).open("a") as settings:
        settings.write(toml)
    await gateway.run("reload")


async def ask_for(gateway, player, messages=HELLO, *, question="", persona="", token=None, **body):
    headers = bearer(token or gateway.token) | {
        "Dbwapi-Player-Uuid": player.uuid,
        "Dbwapi-Player-Name": quote(player.name),
        "Dbwapi-Persona": quote(persona),
        "Dbwapi-Question": question,
    }
    body = {"messages": messages, **body}
    return await gateway.http.post("/chat/completions", json=body, headers=headers)


def code_of(reply):
    return reply.json().get("error", {}).get("code")


def used_by(gateway, player, prefix="!ai"):
    return gateway.host.ledger.today(Account(prefix, player.uuid))


@pytest.fixture
def own_provider(make_provider):
    return make_provider()


@pytest.fixture
async def lobby(gateway, make_server, own_provider):
    """Another bridge, which asks the hub first, and then a provider of its own."""
    folder = make_server(start=False, folder="lobby").folder
    hub = {"apiUrl": gateway.url, "apiKey": gateway.token, "models": [{"name": "auto"}]}
    write_keys(folder, hub=hub, own=own_provider.url)
    async with build_host(Paths(folder)).open() as host:
        yield host


async def ask_through(lobby, player):
    with lobby.ledger.reserve(Asker("!ai", player.uuid, player.name)) as reservation:
        return await lobby.ai.ask(Request(HELLO), reservation)


async def test_a_player_has_one_allowance_for_all_servers(gateway):
    await configure(gateway, ONE_A_DAY)
    other_server = await gateway.add("survival")

    assert (await ask_for(gateway, STEVE)).is_success
    refused = await ask_for(gateway, STEVE, token=other_server)

    assert (refused.status_code, code_of(refused)) == (429, "player_daily_limit")
    assert 0 < int(refused.headers["Retry-After"]) <= 25 * 3600
    assert (await ask_for(gateway, ALEX, token=other_server)).is_success
    assert {line.asker for line in gateway.host.ledger.usage(0)} == {
        Asker("gateway:mod", STEVE.uuid, "Steve"),
        Asker("gateway:survival", ALEX.uuid, "Alex"),
    }
    assert gateway.host.ledger.today(Account("token:survival")).requests == 1


async def test_the_persona_with_that_prefix_sets_the_limits_or_else_the_first(gateway):
    bard = '[[triggers]]\nprefix = "!bard"\naliases = ["!бард"]\npermissionLevel = 4\n'
    await configure(gateway, ONE_A_DAY + bard)

    for persona in ("!Bard", "!бард", "some_plugin"):
        assert (await ask_for(gateway, STEVE, persona=persona)).is_success

    assert used_by(gateway, STEVE, "!bard").requests == 2
    assert used_by(gateway, STEVE).requests == 1


async def test_a_rank_that_lists_the_player_applies_and_the_server_is_not_asked(gateway, caplog):
    by_tag = '[[ranks]]\nname = "tagged"\ntag = "vip"\nplayerDailyLimit = 9\n'
    by_name = '[[ranks]]\nname = "vip"\nplayers = ["steve"]\nplayerDailyLimit = 2\n'
    await configure(gateway, ONE_A_DAY + by_tag + by_name)

    statuses = [(await ask_for(gateway, STEVE)).status_code for _ in range(3)]

    assert statuses == [200, 200, 429]
    assert not [record for record in caplog.records if "assistant" in record.name]


async def test_a_questions_retries_and_tool_rounds_count_once_but_all_its_tokens_count(
    gateway, provider, backup
):
    await configure(gateway, ONE_A_DAY)
    provider.replies(failure(400), LOOK, LOOK, "Done")
    backup.replies(failure(400))

    replies = [await ask_for(gateway, STEVE, question="q", tools=TOOLS) for _ in range(4)]

    assert [reply.status_code for reply in replies] == [400, 200, 200, 200]
    assert used_by(gateway, STEVE) == (1, 30)


async def test_an_outage_costs_the_player_nothing(gateway, provider, backup):
    provider.replies(failure(500))
    backup.replies(failure(500))

    assert (await ask_for(gateway, STEVE, question="q")).status_code == 503
    assert used_by(gateway, STEVE) == (0, 0)


@pytest.mark.parametrize(
    ("reply", "text", "most"),
    [
        ("An answer", "Another question", 1),
        ("An answer", "That does not fit: no", SCHEMA_TRIES),
        (LOOK, "Another question", MAX_REQUESTS_A_QUESTION),
    ],
)
async def test_using_a_questions_id_again_is_no_way_to_ask_for_free(
    gateway, provider, reply, text, most
):
    await configure(gateway, ONE_A_DAY)
    provider.replies(reply)
    messages = [{"role": "user", "content": text}] * 10

    for _ in range(most + 2):
        last = await ask_for(gateway, STEVE, messages, question="q", tools=TOOLS)

    assert len(provider.requests) == most
    assert code_of(last) == "player_daily_limit"


async def test_a_questions_id_pays_for_no_other_player(gateway, provider):
    provider.replies(LOOK)

    for player in (STEVE, ALEX):
        await ask_for(gateway, player, question="q", tools=TOOLS)

    assert used_by(gateway, ALEX).requests == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Dbwapi-Player-Name": "Steve"},
        {"Dbwapi-Player-Uuid": ""},
        {"Dbwapi-Player-Uuid": "@a"},
        {"Dbwapi-Player-Uuid": STEVE.uuid, "Dbwapi-Player-Name": "Steve%0Aforged"},
        {"Dbwapi-Player-Uuid": STEVE.uuid, "Dbwapi-Player-Name": "%FF"},
        {"Dbwapi-Player-Uuid": STEVE.uuid, "Dbwapi-Player-Name": b"\xff"},
        {"Dbwapi-Player-Uuid": STEVE.uuid, "Dbwapi-Question": "q" * 65},
    ],
)
@pytest.mark.parametrize("stream", [False, True])
async def test_a_malformed_identity_is_refused(gateway, provider, headers, stream):
    body = {"messages": HELLO, "stream": stream}

    reply = await gateway.http.post("/chat/completions", json=body, headers=headers)

    assert (reply.status_code, code_of(reply)) == (400, "invalid_request")
    assert "Dbwapi-" in reply.text
    assert not provider.requests


async def test_a_mute_holds_for_any_spelling_of_the_uuid_and_for_responses(gateway):
    player = uuid.uuid4()
    await gateway.run(f"ai mute {player}")
    headers = {"Dbwapi-Player-Uuid": player.hex.upper()}

    reply = await gateway.http.post("/responses", json={"input": "Hi"}, headers=headers)

    assert (reply.status_code, code_of(reply)) == (403, "player_muted")


async def test_a_mute_ends_a_stream_with_an_error_event(gateway, provider):
    def wait_until_released():
        provider.hold()
        provider.respond(provider.requests[0])

    provider.replies(streamed("The first words ", wait_until_released, "and the rest"))
    body, headers = {"messages": HELLO, "stream": True}, {"Dbwapi-Player-Uuid": STEVE.uuid}

    async with gateway.http.stream("POST", "/chat/completions", json=body, headers=headers) as sse:
        await gateway.run(f"ai mute {STEVE.uuid} 1h")
        events = [line async for line in sse.aiter_lines() if line]
    provider.release()

    error = json.loads(events[-1].removeprefix("data: "))["error"]
    assert error["code"] == "player_muted"
    assert 3500 < error["retry_after"] <= 3600


async def test_a_request_with_no_name_keeps_the_name_that_is_known(gateway):
    await ask_for(gateway, STEVE)
    await ask_for(gateway, Player("", STEVE.uuid))

    assert await gateway.host.game.find_player("steve") == STEVE


async def test_a_request_with_no_name_keeps_the_name_from_the_hubs_own_chat(gateway):
    record_question(gateway.host.ledger, Asker("!ai", STEVE.uuid, "Steve"))
    await gateway.host.ledger.history.running_totals()

    await ask_for(gateway, Player("", STEVE.uuid))

    assert [*(await gateway.run("ai usage")).data["today"]["byPlayer"]] == ["Steve"]


@pytest.mark.parametrize(("days", "kept"), [(89, [ALEX, STEVE]), (91, [ALEX])])
async def test_a_visitors_name_is_kept_no_longer_than_their_usage(gateway, monkeypatch, days, kept):
    await ask_for(gateway, STEVE)
    later = gateway.host.clock() + days * 86_400
    monkeypatch.setattr(gateway.host, "clock", lambda: later)
    run_for_a_day(gateway.host.state, later)

    await ask_for(gateway, ALEX)

    assert visitors.Visitors(gateway.host).newest_first() == kept


async def test_the_visitor_who_was_away_longest_is_dropped(gateway, monkeypatch):
    monkeypatch.setattr(visitors, "MAX_VISITORS", 1)

    for player in (STEVE, ALEX):
        await ask_for(gateway, player)

    assert visitors.Visitors(gateway.host).newest_first() == [ALEX]


@pytest.mark.parametrize("name", [".Bedrock_Bob", "*Bob Two", "Игрок", "たろう", "50%25"])
async def test_an_odd_name_reaches_the_hub_whole_and_goes_no_further(
    gateway, lobby, provider, name
):
    await ask_through(lobby, Player(name, STEVE.uuid))

    assert await gateway.host.game.find_player(name) == Player(name, STEVE.uuid)
    assert STEVE.uuid not in str(provider.requests)
    assert not [header for header in provider.requests[0].headers if "dbwapi" in header]


async def test_a_provider_that_poses_as_a_hub_is_told_nothing_and_cannot_mute(
    make_server, provider, backup
):
    folder = make_server(start=False, folder="alone").folder
    write_keys(folder, hub=provider.url, backup=backup.url)
    provider.replies((403, {}, {"error": {"message": "Muted", "code": "player_muted"}}))

    async with build_host(Paths(folder)).open() as host:
        answer = await ask_through(host, STEVE)

    assert answer.model == "backup.m"
    assert STEVE.uuid not in str(provider.requests + backup.requests)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("playerDailyLimit = 0", "limit of questions"),
        ("playerDailyTokens = 1", "limit of tokens"),
    ],
)
async def test_a_players_limit_is_final_and_is_not_held_against_the_hub(
    gateway, lobby, own_provider, limit, words
):
    await configure(gateway, f'[[ranks]]\nname = "poor"\nplayers = ["Steve"]\n{limit}\n')
    hub = lobby.config.models["hub.auto"]

    with pytest.raises(LimitError, match=words):
        await ask_through(lobby, STEVE)

    assert lobby.ledger.today(Account("model:hub.auto")).requests == 0
    assert lobby.ai.health.outlook(hub).state is ModelState.READY
    assert lobby.ai.health.penalty_points(hub) == 0
    assert lobby.ledger.daily.calls("hub.auto", 1).count == 0
    assert not own_provider.requests
    assert (await ask_through(lobby, ALEX)).model == "hub.auto"


async def test_a_mute_holds_while_the_hub_is_on_probation_and_is_no_failure(
    gateway, lobby, own_provider
):
    paid = paid_key(gateway.url, 50, models=["auto"]) | {"apiKey": gateway.token}
    write_keys(lobby.paths.root, hub=paid, own=own_provider.url)
    await lobby.commands.run(Sender(Channel.SHELL), "dbwapi reload")
    hub = lobby.config.models["hub.auto"]
    lobby.ledger.record_doubt(budget_of(hub.provider))
    await gateway.run(f"ai mute {STEVE.uuid}")

    with pytest.raises(AiError) as refusal:
        await ask_through(lobby, STEVE)

    assert refusal.value.kind is AiErrorKind.MUTED
    assert lobby.ai.probation.applies_to(hub)
    assert (await ask_through(lobby, ALEX)).model == "hub.auto"
    assert lobby.ledger.daily.calls("hub.auto", 1).failures == 0
    assert not own_provider.requests


@pytest.mark.parametrize("order", [(STEVE, ALEX), (ALEX, STEVE)])
async def test_a_mute_ends_only_that_players_share_of_an_identical_question(
    gateway, lobby, provider, own_provider, order
):
    provider.hold()
    asking = {player: asyncio.create_task(ask_through(lobby, player)) for player in order}
    await until(lambda: gateway.host.ledger.today(Account("token:mod")).requests == 2)

    await gateway.run("ai mute Steve")
    with pytest.raises(AiError) as refusal:
        await asking[STEVE]
    provider.release()

    assert refusal.value.kind is AiErrorKind.MUTED
    assert (await asking[ALEX]).text == "You said: Hello"
    assert (len(provider.requests), len(own_provider.requests)) == (1, 0)
    assert lobby.ai.stats.last_hour()[1] == 0


async def test_a_hub_passes_the_player_and_the_question_on_to_its_own_hub(gateway, provider):
    upper = {"apiUrl": provider.url, "apiKey": f"dbw_{'a1' * 24}", "models": [{"name": "auto"}]}
    write_keys(gateway.host.paths.root, upper=upper)
    await gateway.run("reload")
    muted = 403, {}, {"error": {"code": "player_muted", "retry_after": "soon"}}
    provider.replies(LOOK, muted)

    await ask_for(gateway, STEVE, question="q", tools=TOOLS)
    refused = await ask_for(gateway, STEVE, question="q", tools=TOOLS)

    first, second = (request.headers for request in provider.requests)
    assert (first["dbwapi-player-uuid"], first["dbwapi-persona"]) == (STEVE.uuid, "%21ai")
    assert first["dbwapi-question"] == second["dbwapi-question"]
    assert code_of(refused) == "player_muted"
