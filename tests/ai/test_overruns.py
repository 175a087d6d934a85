"""A budget holds when a model writes more than one cap's worth."""

import asyncio

import pytest

from bridge.ai.billing.prices import budget_of
from tests.mock_provider import event, streamed
from tests.rigs.paid_provider import PaidModel, paid_key


def spent(rig):
    return rig.ledger.used(budget_of(rig.config.providers["paid"]))


async def ask_in_waves(rig, waves=3, players=8):
    """Return the answers that came."""
    results = []
    for wave in range(waves):
        asks = (rig.ask(f"q{wave} {n}", by=f"p{n}") for n in range(players))
        results += await asyncio.gather(*asks, return_exceptions=True)
    return [result for result in results if not isinstance(result, Exception)]


@pytest.mark.parametrize("streams", [True, False])
async def test_every_choice_is_counted_and_only_the_first_is_the_answer(rig, provider, streams):
    await rig.start(paid=paid_key(provider.url, 0.25, params={"n": 8}))
    model = provider.behaviour = PaidModel(5000, streams=streams, tokens_per_event=50)

    answers = await ask_in_waves(rig)

    assert 0.1 < model.usd <= spent(rig) + 1e-9 <= 0.25 + 2e-9
    assert set(answers[0].text.split()) == {"Fine"}


@pytest.mark.parametrize("budget", [0.03, 0.25, 1])
@pytest.mark.parametrize(
    ("token", "tokens_per_event"), [("Fine ", 1), ("7", 3), ("語", 20), ("Fine ", 200)]
)
async def test_a_stream_that_ignores_its_cap_never_passes_the_budget(
    rig, provider, budget, token, tokens_per_event
):
    await rig.start("maxOutputTokens = 500", paid=paid_key(provider.url, budget))
    model = provider.behaviour = PaidModel(
        100_000, 10, keeps_to_cap=False, token=token, tokens_per_event=tokens_per_event
    )

    answers = await ask_in_waves(rig)

    assert model.usd <= min(budget, spent(rig) + 1e-9)
    assert {answer.is_cut_short for answer in answers} == {True}


async def test_a_stream_is_ended_soon_after_its_cap_with_no_budget_too(rig, provider):
    await rig.start("maxOutputTokens = 500", only=provider.url)
    provider.behaviour = PaidModel(100_000, keeps_to_cap=False)

    answer = await rig.ask()

    assert (500 <= len(answer.text.split()) < 600, answer.is_cut_short) == (True, True)


@pytest.mark.parametrize(
    "steps",
    [["Fine "] * 500, ["здравствуйте "[:7]] * 500, [*("Fine " * 400)], ["Fine " * 500]],
    ids=["tokens", "long tokens", "letters", "one event"],
)
async def test_an_answer_within_its_cap_is_never_cut(rig, provider, steps):
    await rig.start("maxOutputTokens = 500", paid=paid_key(provider.url, 1))
    provider.behaviour = lambda _request: streamed(*steps, " End.")

    answers = await ask_in_waves(rig, waves=1)

    assert [answer.text[-4:] for answer in answers if not answer.is_cut_short] == ["End."] * 8


async def test_a_crowds_longest_answers_are_whole_until_a_small_budget_is_nearly_spent(
    rig, provider
):
    await rig.start(paid=paid_key(provider.url, 0.5))
    model = provider.behaviour = PaidModel(2000, 8, tokens_per_event=10)

    answers = await ask_in_waves(rig, waves=1, players=20)

    assert sum(not answer.is_cut_short for answer in answers) >= 15  # Sixteen would cost $0.48.
    assert 0.47 < model.usd <= 0.5


async def test_reasoning_outside_the_cap_is_let_be_when_no_limit_applies(rig, provider):
    await rig.start("maxOutputTokens = 20", only=provider.url)
    provider.replies(streamed(*[event(reasoning_content="Hmm, ")] * 500, "Yes."))

    assert ((await rig.ask()).text, len(provider.requests)) == ("Yes.", 1)


@pytest.mark.parametrize("budget", [0.25, 2])
async def test_what_a_model_really_writes_is_remembered(rig, provider, budget):
    await rig.start(paid=paid_key(provider.url, budget))
    model = provider.behaviour = PaidModel(14_000, 1, streams=False, keeps_to_cap=False)

    await ask_in_waves(rig, waves=1)
    await rig.restart()
    await ask_in_waves(rig)

    assert budget - 0.5 < model.usd == pytest.approx(spent(rig))
    assert model.usd <= budget
    assert "ignores maxOutputTokens" in str(await rig.failure())
    assert "ignores maxOutputTokens" in rig.ai.outage(30)
    assert rig.errors.held["ai"][0].type == "CAP_IGNORED"
