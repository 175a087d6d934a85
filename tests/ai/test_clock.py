"""No wait outlasts what was asked for, whatever the clock does."""

import pytest

from tests.mock_provider import failure
from tests.rigs.ai_service import one_model

FAILURES = [failure(429, retry_after=600), failure(500), failure(401, "Incorrect API key")]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("seconds", [91 * 86_400, 3600])
@pytest.mark.parametrize("reply", FAILURES, ids=["limited", "down", "disabled"])
async def test_a_wait_that_began_on_a_fast_clock_ends_in_time(
    rig, provider, reply, seconds, restarts
):
    provider.replies(reply, "back")
    await rig.start(a=provider.url)
    rig.clock.advance(seconds)
    await rig.failure()

    rig.clock.advance(-seconds)
    if restarts:
        await rig.restart()

    assert rig.status("a").seconds_left <= 600
    rig.clock.advance(15 * 60)
    assert (await rig.ask()).text == "back"


async def test_a_daily_limit_reached_on_a_fast_clock_lasts_a_day_at_most(rig, provider):
    await rig.start(a=one_model(provider.url, dailyLimit=1))
    rig.clock.advance(91 * 86_400)
    await rig.ask()

    rig.clock.advance(-90 * 86_400)

    assert (await rig.ask()).text == "You said: hi"


async def test_a_small_correction_of_the_clock_ends_no_wait(rig, provider):
    provider.replies(FAILURES[0])
    await rig.start(a=provider.url)
    await rig.failure()

    rig.clock.advance(-1)

    assert rig.status("a").seconds_left >= 600


@pytest.mark.parametrize("days", [40, -40])
async def test_a_wait_outlasts_a_clock_that_was_wrong_for_a_while(rig, provider, days):
    provider.replies(FAILURES[0])
    await rig.start(a=provider.url)
    await rig.failure()

    rig.clock.advance(days * 86_400)
    rig.status("a")
    rig.clock.advance(-days * 86_400)

    assert rig.status("a").seconds_left >= 600
