"""Embeddings go through the same metering, health and gate as chat."""

import asyncio

import pytest

from bridge.ai.billing.prices import budget_of
from bridge.common.errors import AiError
from bridge.common.player import Player
from bridge.events import ModelDisabled
from bridge.ledger.records import Account, Asker
from tests.harness import KEY, NO_WAIT, until
from tests.mock_provider import completion, failure

STEVE = Player(name="Steve", uuid="8667ba71-b85a-4004-af54-457a9734eed7")
VECTOR = 200, {}, {"data": [{"embedding": [1.0]}], "usage": {"prompt_tokens": 5}}


@pytest.fixture(autouse=True)
async def _start(rig, provider):
    provider.behaviour = lambda request: VECTOR if "input" in request.body else completion("ok")
    models = [
        {"name": "m", "price": {"input": 0, "output": 1000}},
        {"name": "embedder", "price": {"input": 1000, "output": 0}, "dailyLimit": 2},
    ]
    await rig.start(
        NO_WAIT + '[knowledge]\nembeddingModel = "main.embedder"\n',
        main={"apiUrl": provider.url, "apiKey": KEY, "models": models, "monthlyBudgetUsd": 1},
    )


async def embed(rig, player_uuid=""):
    with rig.ledger.reserve(Asker("test", player_uuid)) as reservation:
        return await rig.ai.embeddings.ask(["wolves"], reservation)


async def failure_kind(asking):
    with pytest.raises(AiError) as caught:
        await asking
    return caught.value.kind


async def test_a_muted_players_text_is_not_sent(rig, provider):
    rig.ai.gate.mute(STEVE, None)

    assert (await failure_kind(embed(rig, STEVE.uuid)), provider.requests) == ("MUTED", [])
    assert await embed(rig) == [[1.0]]


async def test_embeddings_are_charged_and_stop_at_the_models_limit(rig, provider):
    await embed(rig)
    await embed(rig)

    assert (await failure_kind(embed(rig)), len(provider.requests)) == ("RATE_LIMITED", 2)
    assert rig.ledger.today(Account("test")) == (2, 10)
    assert rig.ledger.used(budget_of(rig.config.providers["main"])) == pytest.approx(0.01)


async def test_an_embedding_does_not_wait_for_room_that_a_question_holds(rig, provider):
    provider.hold()
    asking = asyncio.create_task(rig.ask())
    await until(lambda: provider.requests)

    async with asyncio.timeout(0.01):
        assert await failure_kind(embed(rig)) == "RATE_LIMITED"

    provider.release()
    await asking
    assert await embed(rig) == [[1.0]]


async def test_a_bad_key_disables_the_embedding_model_and_is_reported(rig, provider):
    provider.replies(failure(401))
    notices = []
    rig.events.on(ModelDisabled, notices.append)

    assert [await rig.ai.embeddings.of(["wolves"]) for _ in range(2)] == [[], []]

    assert (len(provider.requests), len(notices)) == (1, 1)
    assert [error.subject for error in rig.errors.held["ai"]] == ["main.embedder"]
