"""The commands that show usage and the models' figures."""

from datetime import date, timedelta

import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import build_host
from bridge.ledger.records import EMBEDDER, Asker
from tests.harness import NO_WAIT, shell, shell_data, write_keys, write_settings
from tests.mock_provider import failure
from tests.rigs.paid_provider import paid_key
from tests.rigs.usage_history import fill_history, player, record_question


@pytest.fixture
async def host(server, provider):
    write_settings(server.folder, NO_WAIT)
    write_keys(server.folder, main=paid_key(provider.url, 50), free=provider.url)
    host = build_host(Paths(server.folder), is_daemon=True)
    async with running(host):
        yield host


async def run(host, words):
    return await host.commands.run(Sender(Channel.SHELL), f"dbwapi {words}")


def ask(host, number, name, usd=0, times=1, source="!ai"):
    for _ in range(times):
        record_question(host.ledger, Asker(source, player(number).uuid, name), usd=usd)


async def test_players_are_sorted_by_cost_and_then_by_requests(host):
    ask(host, 1, "Quiet")
    ask(host, 2, "Busy", times=9)
    ask(host, 3, "Dear", usd=0.5)

    usage = await run(host, "ai usage 7")

    assert [*usage.data["period"]["byPlayer"]] == ["Dear", "Busy", "Quiet"]
    assert usage.text.index("██████████ Dear") < usage.text.index("░░░░░░░░░░ Busy")
    assert f"{date.today()} 11 requests, 110 tokens, $0.50" in usage.text


@pytest.mark.parametrize(
    "typed",
    ["123", "oLdNaMe", player(1).uuid.upper(), player(1).uuid.replace("-", "")],
)
async def test_a_player_of_another_server_is_found_by_any_name_or_uuid(host, typed):
    ask(host, 1, "OldName", usd=1, source="gateway:lobby")
    ask(host, 1, "123", usd=2, source="gateway:mines")
    ask(host, 2, "Other", usd=4)

    usage = (await run(host, f"ai usage {typed}")).data

    assert usage["player"] == {"name": "123", "uuid": player(1).uuid}
    assert usage["period"]["usd"] == 3
    assert [*usage["period"]["byServer"]] == ["mines", "lobby"]


async def test_a_hub_shows_usage_by_server_and_by_player(host):
    ask(host, 1, "Steve", source="gateway:lobby", times=2)
    ask(host, 1, "Steve")

    text = (await run(host, "ai usage")).text

    for line in ("Steve 3 requests", "gateway:lobby 2 requests", "this server 1 request"):
        assert line in text


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("ai usage 0", "from 1 to 90"),
        ("ai usage 91", "from 1 to 90"),
        ("ai usage -5", "from 1 to 90"),
        ("ai usage Nobody", "No player Nobody"),
        ("ai overview 8", "7, 30 or 90"),
    ],
)
async def test_what_cannot_be_shown_is_refused_with_advice(host, words, advice):
    reply = await run(host, words)

    assert reply.status
    assert advice in reply.text


def test_in_chat_a_click_turns_the_page_until_every_player_and_day_has_been_shown(
    server, start_bridge
):
    fill_history(server.folder, players=40, days=20)
    start_bridge()
    op = server.join("Op", op=4)

    line, pages = "!dbwapi ai usage 14", []
    while line:
        seen = len(op.messages)
        op.command(line) if line.startswith("/") else op.chat(line)
        footer = op.wait_for(f"Page {len(pages) + 1} of")
        pages.append("\n".join(message.text for message in op.messages[seen:]))
        links = [span.click[1] for span in footer.spans if span.text == "[more]"]
        line = links[0] if links else None

    assert all(page.count("\n") < 18 for page in pages)
    assert all("request" in page.splitlines()[-2] for page in pages)  # No page ends in a heading.
    assert "by player, top 5 of 40" in pages[0]
    text = "\n".join(pages)
    assert all(text.count(f" Player{number} ") == 1 for number in range(40))
    days = [str(date.today() - timedelta(days_ago)) in text for days_ago in range(15)]
    assert days == [True] * 14 + [False]


@pytest.mark.slow
def test_with_no_bridge_running_the_overview_agrees_with_usage(server, provider):
    write_keys(server.folder, main=provider.url)
    fill_history(server.folder, players=100, days=95, active=10)

    for days in ("7", "30", "90"):
        overview = shell_data(server.folder, "ai", "overview", days)
        period = shell_data(server.folder, "ai", "usage", days)["period"]

        assert [day["requests"] for day in overview["byDay"]] == [10] * int(days)
        assert overview["total"]["usd"] == period["usd"]
        assert [top["name"] for top in overview["topPlayers"]] == [*period["byPlayer"]][:10]
    assert "Last 90 days: 1,800 requests" in shell(server.folder, "model", "info", "main.m").stdout


async def test_the_overview_has_the_status_the_budgets_and_both_kinds_of_answer(host):
    ask(host, 1, "Steve", usd=2)
    record_question(host.ledger, EMBEDDER)
    host.ledger.daily.count_instant_answer()
    await run(host, "ai pause")

    overview = (await run(host, "ai overview")).data

    today = {"requests": 2, "tokens": 20, "usd": 2, "modelAnswers": 1, "instantAnswers": 1}
    assert overview["total"] == today
    assert overview["byDay"][-1] == today | {"day": str(date.today())}
    assert overview["thisMonth"]["main"]["budgetUsd"] == 50
    status = (await run(host, "status")).text
    assert status.startswith(overview["status"]["headline"])
    assert "paused" in " ".join(overview["status"]["problems"].values())


async def test_a_gateway_clients_embeddings_are_no_answers(host):
    write_settings(host.paths.root, '[knowledge]\nembeddingModel = "free.m"\n')
    await run(host, "reload")
    record_question(host.ledger, Asker("gateway:lobby"), "free.m")
    ask(host, 1, "Steve", source="gateway:lobby")

    total = (await run(host, "ai overview")).data["total"]

    assert (total["requests"], total["modelAnswers"]) == (2, 1)


async def test_an_approved_answer_counts_as_instant_and_its_preview_does_not(host):
    await run(host, 'ai teach "Where is spawn?" "At 0 0"')

    for command in ("knowledge preview", "ai ask"):
        assert "At 0 0" in (await run(host, f"{command} where is spawn")).text

    total = (await run(host, "ai overview")).data["total"]
    assert (total["instantAnswers"], total["modelAnswers"]) == (1, 0)


async def test_model_list_shows_failures_and_latency(host, provider):
    await run(host, "ai test free.m")
    provider.replies(failure(500))
    await run(host, "ai test free.m")

    listing = await run(host, "model list")

    recent = {model["model"]: model["last7Days"] for model in listing.data}
    assert (recent["free.m"]["failureRate"], recent["main.m"]["failureRate"]) == (0.5, None)
    assert recent["free.m"]["slowSeconds"] >= recent["free.m"]["usualSeconds"] > 0
    assert "Last 7 days: 2 requests, 1 failed (50%). A typical answer takes " in listing.text
