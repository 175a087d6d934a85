"""What counts as a model's call, its failure and its latency."""

import asyncio

import pytest

from bridge.ai.messages import HEALTH_CHECK
from bridge.ai.routing.attempts import HEALTH_CHECKER
from bridge.ai.routing.traffic import FIRST_PATIENCE_SECONDS
from tests.harness import until
from tests.mock_provider import completion, failure


def counts(rig, name="main"):
    calls = rig.ledger.daily.calls(f"{name}.m", days=1)
    return calls.count, calls.failures


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (failure(500), (1, 1)),
        (failure(429), (1, 1)),
        (failure(401), (1, 1)),
        (completion(""), (1, 1)),
        (failure(400), (0, 0)),
        (failure(413), (0, 0)),
        (failure(403, "Violates usage guidelines"), (0, 0)),
    ],
)
async def test_a_model_fails_by_its_own_faults_and_not_by_the_askers(
    rig, provider, reply, expected
):
    await rig.start(main=provider.url)
    provider.replies(reply)

    await rig.failure()

    assert counts(rig) == expected
    assert rig.ledger.daily.calls("main.m", days=1).usual_seconds is None


async def test_latency_is_the_providers_own_time_and_survives_a_restart(rig, provider):
    await rig.start("maxConcurrentRequests = 1", main=provider.url)
    provider.answers_after(2.5, "Hi")

    await asyncio.gather(*(rig.ask(text) for text in "abc"))
    await rig.restart()

    assert counts(rig) == (3, 0)
    assert rig.ledger.daily.calls("main.m", days=1).slow_seconds == pytest.approx(2.5, abs=0.05)


async def test_a_call_that_its_asker_gives_up_on_is_not_counted(rig, provider):
    await rig.start(main=provider.url)
    provider.hold()
    asking = asyncio.create_task(rig.ask())
    await until(lambda: provider.requests)

    asking.cancel()
    await asyncio.wait([asking])
    await rig.restart()

    assert counts(rig) == (0, 0)


async def test_losing_a_race_is_no_failure(rig, make_provider, provider):
    slow = make_provider()
    await rig.start(slow=slow.url, main=provider.url)
    slow.answers_after(2 * FIRST_PATIENCE_SECONDS, "Late")

    assert (await rig.ask()).model == "main.m"
    await until(lambda: len(rig.ledger.usage(days_ago=0)) == 2)

    assert (counts(rig, "slow"), counts(rig)) == ((1, 0), (1, 0))


async def test_a_health_check_is_counted_but_not_timed(rig, provider):
    await rig.start(main=provider.url)

    with rig.ledger.reserve(HEALTH_CHECKER) as reservation:
        await rig.ai.ask(HEALTH_CHECK, reservation)

    assert counts(rig) == (1, 0)
    assert rig.ledger.daily.calls("main.m", days=1).usual_seconds is None
