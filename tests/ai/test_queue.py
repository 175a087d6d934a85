import asyncio

import pytest

from bridge.ai.routing.queue import MAX_WAITING
from bridge.common.errors import AiError
from bridge.ledger.records import Account
from tests.clocks import run_for_a_day
from tests.harness import NO_WAIT, until


@pytest.fixture(autouse=True)
async def held_provider(rig, provider):
    provider.hold()
    await rig.start("maxConcurrentRequests = 1", only=provider.url)


async def start(rig, *texts, by="test"):
    tasks = [asyncio.create_task(rig.ask(text, by)) for text in texts]
    for _ in range(3):  # Enough turns of the loop for each to reach the queue.
        await asyncio.sleep(0)
    return tasks


async def test_requesters_take_turns(rig, provider):
    tasks = await start(rig, "a1", "a2", "a3", "a4", by="a") + await start(rig, "b1", "b2", by="b")
    assert (rig.ai.queue.active, rig.ai.queue.waiting) == (1, 5)

    provider.release()
    await asyncio.gather(*tasks)

    assert [request.last_text for request in provider.requests] == [
        "a1",
        "a2",
        "b1",
        "a3",
        "b2",
        "a4",
    ]


async def test_identical_requests_are_sent_once_and_their_tokens_counted_once(rig, provider):
    tasks = await start(rig, "same", "other", by="a") + await start(rig, "same", "other", by="b")

    provider.release()
    answers = await asyncio.gather(*tasks)

    assert [answer.text for answer in answers] == ["You said: same", "You said: other"] * 2
    assert len(provider.requests) == 2
    assert (rig.ledger.today(Account("a")), rig.ledger.today(Account("b"))) == ((2, 20), (2, 0))


async def test_one_caller_giving_up_does_not_cost_the_other_the_answer(rig, provider):
    quitter, stayer = await start(rig, "same", "same")

    quitter.cancel()
    provider.release()

    assert (await stayer).text == "You said: same"


async def test_a_request_that_nobody_waits_for_is_never_sent(rig, provider):
    first, abandoned, last = await start(rig, "first", "abandoned", "last")

    abandoned.cancel()
    await until(lambda: rig.ai.queue.waiting == 1)
    provider.release()
    await asyncio.gather(first, last)

    assert [request.last_text for request in provider.requests] == ["first", "last"]
    assert (rig.ai.queue.active, rig.ai.queue.waiting) == (0, 0)


async def test_in_a_full_queue_the_flooder_loses_a_place_and_the_newcomer_gets_it(rig, provider):
    flood = await start(rig, *map(str, range(MAX_WAITING + 2)), by="flooder")
    (newcomer,) = await start(rig, "me too", by="newcomer")

    for refused in flood[-2:]:
        with pytest.raises(AiError) as caught:
            await refused
        assert caught.value.kind == "QUEUE_FULL"
    provider.release()
    await newcomer

    assert provider.requests[2].last_text == "me too"
    for task in flood:
        task.cancel()


async def test_eight_are_in_flight_at_first_but_never_all_for_one_asker(rig, provider):
    await rig.start("", only=provider.url)

    tasks = await start(rig, *"abcdefghij", by="flooder")
    assert (rig.ai.queue.active, rig.ai.queue.waiting) == (7, 3)
    tasks += await start(rig, "k", by="second") + await start(rig, "l", by="third")
    await until(lambda: len(provider.requests) == 8)

    assert "k" in [request.last_text for request in provider.requests]
    assert (rig.ai.queue.active, rig.ai.queue.waiting) == (8, 4)
    provider.release()
    await asyncio.gather(*tasks)


async def test_each_time_out_takes_a_slot_from_its_askers_share(rig, provider):
    await rig.start(NO_WAIT + "requestTimeoutSeconds = 1", only=provider.url)
    await asyncio.gather(*await start(rig, *"abc", by="slow"), return_exceptions=True)
    rig.ai.health.reset(rig.config.models["only.m"])

    tasks = await start(rig, *"defghij", by="slow")

    assert (rig.ai.queue.active, rig.ai.queue.waiting) == (4, 3)
    provider.release()
    await asyncio.gather(*tasks)


async def test_usage_starts_afresh_each_day_and_is_kept_for_ninety(rig, provider):
    provider.release()
    await rig.ask()
    await rig.restart()
    assert rig.ledger.today(Account("test")) == (1, 10)

    rig.clock.advance(89 * 86_400)
    assert rig.ledger.today(Account("test")) == (0, 0)
    assert [row.tally for row in rig.ledger.usage(days_ago=89)] == [(1, 10)]

    rig.clock.advance(86_400)
    run_for_a_day(rig.state, rig.clock())
    rig.ledger.today(Account("test"))
    assert rig.ledger.usage(days_ago=90) == []
