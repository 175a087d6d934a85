"""Each provider gets as many requests at once as it keeps up with."""

import asyncio
import itertools
import math

import pytest

from tests.mock_provider import completion, event, failure
from tests.rigs.ai_service import NO_LUCK, one_model
from tests.rigs.paid_provider import PaidModel, paid_key
from tests.rigs.simulation import play

ANSWER_SECONDS = 8
QUESTION = "How do I tame a wolf? " * 100


class Slots:
    """A server that writes a few answers at a time, and queues or refuses the other requests."""

    def __init__(self, slots, refusal=None):
        self._slots, self._refusal = asyncio.Semaphore(slots), refusal
        self._model = PaidModel(10, ANSWER_SECONDS)
        self._present = self.most_present = 0

    def __call__(self, request):
        if self._refusal and self._slots.locked():
            return self._refusal
        return 200, {}, self._in_turn(request)

    async def _in_turn(self, request):
        self._present += 1
        self.most_present = max(self.most_present, self._present)
        async with self._slots:
            async for piece in play(self._model(request)[2]):
                yield piece
        self._present -= 1


async def longest_wait(rig, players=40):
    """Return how long a crowd waits for its last answer, in answers' time."""
    loop = asyncio.get_running_loop()
    start = loop.time()
    await asyncio.gather(*(rig.ask(f"{QUESTION}{n}", by=f"p{n}") for n in range(players)))
    return (loop.time() - start) / ANSWER_SECONDS


@pytest.mark.parametrize("budget", [None, 5])
async def test_forty_players_wait_little_longer_than_one(live, provider, budget):
    await live.start("", only=paid_key(provider.url, budget) if budget else provider.url)
    provider.behaviour = PaidModel(10, ANSWER_SECONDS)

    assert await longest_wait(live) <= 1.45


async def test_providers_of_equal_priority_are_widened_together(live, provider, make_provider):
    other = make_provider()
    await live.start("", a=one_model(provider.url, priority=0), b=one_model(other.url, priority=0))
    provider.behaviour = other.behaviour = PaidModel(10, ANSWER_SECONDS)

    assert await longest_wait(live) <= 1.45


async def test_a_provider_that_does_not_stream_is_widened_by_its_answers(live, provider):
    await live.start("", only=provider.url)
    provider.answers_after(ANSWER_SECONDS, "Fine")

    assert await longest_wait(live) <= 3.1


@pytest.mark.parametrize(("settings", "most"), [("", 64), ("maxConcurrentRequests = 12", 12)])
async def test_the_setting_is_a_ceiling(live, provider, settings, most):
    await live.start(settings, only=provider.url)
    server = provider.behaviour = Slots(1000)

    await longest_wait(live, players=100)

    assert server.most_present == most


@pytest.mark.parametrize("slots", [1, 2, 4])
async def test_a_server_with_few_slots_gets_no_more_than_eight(live, provider, slots):
    await live.start("", only=provider.url)
    server = provider.behaviour = Slots(slots)

    assert await longest_wait(live) <= math.ceil(40 / slots) + 0.1
    assert (server.most_present, len(provider.requests)) == (8, 40)


async def test_a_flood_at_a_one_slot_server_is_not_all_ahead_of_a_player(live, provider):
    await live.start("", only=provider.url)
    provider.behaviour = Slots(1)
    flood = [asyncio.create_task(live.ask(f"f{n}", by="flooder")) for n in range(60)]
    await asyncio.sleep(20)

    assert await longest_wait(live, players=1) <= 9
    for task in flood:
        task.cancel()


async def test_a_crowd_that_fails_over_meets_the_next_provider_eight_at_a_time(
    live, provider, make_provider
):
    local = make_provider()
    await live.start(NO_LUCK, hosted=one_model(provider.url, dailyLimit=16), local=local.url)
    provider.behaviour = PaidModel(10, ANSWER_SECONDS)
    server = local.behaviour = Slots(1)

    await longest_wait(live)

    assert (server.most_present, len(local.requests)) == (8, 24)


async def test_a_model_that_hangs_does_not_block_its_providers_other_model(live, provider):
    await live.start(NO_LUCK, only=paid_key(provider.url, 1000, models=["hung", "good"]))
    provider.behaviour = lambda request: asyncio.sleep(
        600 if request.body["model"] == "hung" else 0, completion("Fine")
    )

    assert await longest_wait(live, players=8) < 1


@pytest.mark.parametrize("slots", [2, 8, 10, 20])
@pytest.mark.parametrize("refusal", [failure(429), failure(429, retry_after=2)])
async def test_a_provider_that_refuses_more_at_once_answers_everyone(
    live, provider, slots, refusal
):
    await live.start("", only=provider.url)
    provider.behaviour = Slots(slots, refusal)

    assert await longest_wait(live) <= 40 / min(slots, 8) + 0.5


@pytest.mark.parametrize(
    ("refusal", "most"), [(failure(503), 4.5), (failure(429, retry_after=120), 19)]
)
async def test_nobody_fails_because_a_wider_limit_was_tried(live, provider, refusal, most):
    await live.start("", only=provider.url)
    provider.behaviour = Slots(10, refusal)

    assert await longest_wait(live) <= most


@pytest.mark.parametrize("first_word_share", [0.001, 0.1])
async def test_a_server_that_shares_its_speed_times_nobody_out(live, provider, first_word_share):
    await live.start("", only=provider.url)
    present = []

    async def write(request):
        present.append(request)
        for share in [first_word_share] + [0.1] * 10:
            await asyncio.sleep(0.01)
            await asyncio.sleep(share * ANSWER_SECONDS * len(present))
            yield event(content="Fine ")
        present.remove(request)
        yield event("stop")

    provider.behaviour = lambda request: (200, {}, write(request))

    assert await longest_wait(live) <= 45
    assert len(provider.requests) == 40


async def test_a_provider_that_refused_a_wider_crowd_is_not_tried_with_one_again(live, provider):
    await live.start("", only=provider.url)
    provider.behaviour = Slots(10, failure(429, retry_after=20))
    await longest_wait(live)
    await asyncio.sleep(600)
    provider.requests.clear()

    assert await longest_wait(live) <= 4.2
    assert len(provider.requests) == 40


@pytest.mark.parametrize("is_declared", [True, False])
async def test_a_minutes_limit_that_a_wide_burst_uses_up_is_waited_for(live, provider, is_declared):
    await live.start("", only=one_model(provider.url, minuteLimit=25 if is_declared else -1))
    loop, model = asyncio.get_running_loop(), PaidModel(10, 2 * ANSWER_SECONDS)
    minute_ends, request_numbers = loop.time() + 60, itertools.count(1)

    def respond(request):
        if next(request_numbers) > 25 and loop.time() < minute_ends:
            return failure(429, retry_after=math.ceil(minute_ends - loop.time()))
        return model(request)

    provider.behaviour = respond

    assert await longest_wait(live) <= 10  # Eight at a time, forty such answers take that long.
