"""A call that never ends is charged its worst case. That must not drain a budget."""

import asyncio
import contextlib
import itertools
import shutil

import pytest

from bridge.ai.billing.prices import budget_of
from bridge.ai.messages import HEALTH_CHECK
from bridge.common.errors import AiError
from bridge.common.paths import Paths
from bridge.ledger.records import Account, Asker
from tests.harness import until
from tests.mock_provider import completion, event, failure, streamed
from tests.rigs.ai_service import NO_LUCK, Rig
from tests.rigs.paid_provider import PaidModel, paid_key

QUESTION = "How do I tame a wolf? " * 45
HOUR = 3600


def spent(rig):
    return rig.ledger.used(budget_of(rig.config.providers["paid"]))


def caps(provider):
    return [request.body["max_tokens"] for request in provider.requests]


def start_asking(rig, players):
    return [asyncio.create_task(rig.ask(f"{QUESTION}{n}", by=f"p{n}")) for n in range(players)]


async def hang(_request):
    await asyncio.Event().wait()


def hang_unless_small(request):
    return completion("Hello") if request.body["max_tokens"] <= 32 else hang(request)


OUTAGES = {
    "it hangs": hang,
    "it hangs after its headers": lambda _: (200, {}, iter([event(role="ai"), asyncio.Event()])),
    "its streams break at once": lambda _: streamed(finish=None),
    "its streams break after a word": lambda _: streamed("Well", finish=None),
    "it answers only health checks": hang_unless_small,
}


@pytest.mark.parametrize("behaviour", OUTAGES.values(), ids=OUTAGES.keys())
async def test_hours_of_outage_cost_little_and_the_model_comes_back(live, provider, behaviour):
    await live.start("retryWaitSeconds = 1", paid=paid_key(provider.url, 5))
    provider.behaviour = behaviour

    errors = await asyncio.gather(*start_asking(live, 12), return_exceptions=True)
    assert {type(error) for error in errors} == {AiError}
    for _round in range(48):
        await asyncio.sleep(HOUR / 12)
        await asyncio.gather(*start_asking(live, 2), return_exceptions=True)

    assert 0 < spent(live) <= 0.15 * 5
    provider.behaviour = PaidModel()
    await asyncio.sleep(4 * HOUR)
    assert len(await asyncio.gather(*start_asking(live, 12))) == 12


async def test_the_models_of_one_key_name_do_not_each_take_their_share(live, provider):
    await live.start(NO_LUCK, paid=paid_key(provider.url, 2, models="abcd"))
    provider.behaviour = hang

    for _round in range(3):
        await asyncio.gather(*start_asking(live, 10), return_exceptions=True)
    await live.ai.close()

    assert spent(live) <= 0.12 * 2


@pytest.mark.parametrize(("budget", "in_flight"), [(0.25, 1), (1, 2), (2, 5)])
async def test_calls_with_no_output_hold_a_tenth_of_a_budget_or_one_call(
    rig, provider, budget, in_flight
):
    await rig.start(paid=paid_key(provider.url, budget))
    provider.behaviour = PaidModel()
    provider.hold()

    asking = start_asking(rig, 8)
    await asyncio.sleep(5)

    assert len(provider.requests) == in_flight
    provider.release()
    await asyncio.gather(*asking)
    assert caps(provider) == [2048] * 8


async def test_after_a_time_out_a_model_gets_small_tests_at_doubling_intervals(live, provider):
    await live.start(NO_LUCK + "requestTimeoutSeconds = 1", paid=paid_key(provider.url, 5))
    loop, sent_at = asyncio.get_running_loop(), []
    provider.behaviour = lambda request: sent_at.append(loop.time()) or hang(request)

    while len(sent_at) < 8:
        await live.failure(QUESTION)
        await asyncio.sleep(1)

    assert caps(provider) == [2048] + [32] * 7
    waits = [later - earlier - 1 for earlier, later in itertools.pairwise(sent_at[1:])]
    assert waits == pytest.approx([5, 10, 20, 40, 80, 160], abs=1.5)


async def test_the_wait_survives_a_restart(rig, provider):
    await rig.start(paid=paid_key(provider.url, 5))
    provider.behaviour = hang
    for _try in range(4):
        rig.clock.advance(15)
        await rig.failure()

    await rig.restart()
    rig.clock.advance(9)
    error = await rig.failure()
    assert (error.retry_after, "dbwapi ai test" in str(error)) == (11, True)
    rig.clock.advance(10)
    await rig.failure()
    assert caps(provider) == [2048, 32, 32, 32]

    provider.behaviour = PaidModel()
    rig.clock.advance(1)
    await rig.ask()
    await rig.ask()
    assert caps(provider)[4:] == [32, 2048, 2048]


@pytest.mark.parametrize(
    "reply",
    [
        streamed(event(reasoning_content="Hmm"), finish="length"),
        failure(400, "The budget for thinking is too high"),
    ],
    ids=["it only reasons", "it rejects so small a cap"],
)
async def test_a_model_that_cannot_answer_a_health_check_still_comes_back(rig, provider, reply):
    await rig.start(paid=paid_key(provider.url, 5, params={"max_tokens": 999, "n": 2}))
    provider.behaviour = hang
    await rig.failure()
    provider.replies(reply, "Back")

    assert (await rig.ask()).text == "Back"
    assert [request.body.get("n") for request in provider.requests] == [2, None, 2]
    assert caps(provider) == [999, 32, 999]
    assert (rig.ledger.today(Account("test")).tokens, rig.ai.outage(0)) == (10, None)


async def test_a_health_check_is_small_and_counts_as_answered_if_the_model_only_reasons(
    rig, provider
):
    await rig.start(only=provider.url)
    provider.replies(streamed(event(reasoning_content="Hmm"), finish="length"))

    with rig.ledger.reserve(Asker("check")) as reservation:
        answer = await rig.ai.ask(HEALTH_CHECK, reservation)

    assert (answer.model, caps(provider)) == ("only.m", [32])


async def test_kills_in_an_outage_cost_a_tenth_once(rig, provider, tmp_path, simulated_network):
    provider.behaviour = hang
    for kill in range(5):
        await rig.start("", paid=paid_key(provider.url, 2))
        asking = start_asking(rig, 10)
        await asyncio.sleep(5)
        killed = tmp_path / f"kill {kill}"
        shutil.copytree(Paths(rig.folder).private, Paths(killed).private)
        await rig.close()
        await asyncio.gather(*asking, return_exceptions=True)
        rig = Rig(killed, simulated_network)

    await rig.start(paid=paid_key(provider.url, 2))
    assert 0.08 * 2 < spent(rig) <= 0.1 * 2
    await rig.close()


@pytest.mark.parametrize("leaves_after", [0.1, 2], ids=["before a word", "in mid-answer"])
async def test_a_call_whose_asker_left_runs_on_and_costs_what_it_used(rig, provider, leaves_after):
    await rig.start(paid=paid_key(provider.url, 1))
    model = provider.behaviour = PaidModel(seconds=8)

    for _round in range(10):
        asking = start_asking(rig, 3)
        await asyncio.sleep(leaves_after)
        for task in asking:
            task.cancel()
        await asyncio.wait(asking)
    await until(lambda: not rig.ai.queue.active)

    assert spent(rig) == pytest.approx(model.usd)
    assert 0 < model.usd < 0.1


async def test_a_call_that_runs_on_keeps_its_turn_in_a_serial_queue(rig, provider):
    await rig.start("maxConcurrentRequests = 1", paid=paid_key(provider.url, 5))
    provider.hold()
    first, second = start_asking(rig, 2)
    await until(lambda: provider.requests)

    first.cancel()
    await asyncio.sleep(5)

    assert len(provider.requests) == 1
    provider.release()
    await second


async def test_a_free_call_whose_asker_left_is_ended(rig, provider):
    await rig.start(only=provider.url)
    provider.hold()
    (asking,) = start_asking(rig, 1)
    await until(lambda: provider.requests)

    asking.cancel()
    await asyncio.sleep(1)

    assert rig.ai.queue.active == 0


async def test_a_pause_ends_the_wait_at_once_and_costs_only_what_was_used(rig, provider):
    await rig.start(paid=paid_key(provider.url, 5))
    model = provider.behaviour = PaidModel(seconds=8)
    (asking,) = start_asking(rig, 1)
    await asyncio.sleep(2)

    rig.ai.gate.set_paused(True)
    with contextlib.suppress(AiError):
        async with asyncio.timeout(1):
            await asking

    await until(lambda: spent(rig))
    assert (asking.exception().kind, spent(rig)) == ("PAUSED", pytest.approx(model.usd))


async def test_a_stop_lets_the_answers_that_are_nearly_written_finish(rig, provider):
    await rig.start(paid=paid_key(provider.url, 5))
    model = provider.behaviour = PaidModel(seconds=8)
    asking = start_asking(rig, 20)
    await asyncio.sleep(5)

    await rig.close()

    await asyncio.gather(*asking, return_exceptions=True)
    assert spent(rig) == pytest.approx(model.usd)


@pytest.mark.parametrize(
    "ending", [b'data: {"error": {"code": 500}}\n\n', event("error")], ids=["event", "reason"]
)
async def test_a_stream_that_the_provider_ends_in_error_costs_what_was_seen(rig, provider, ending):
    await rig.start(paid=paid_key(provider.url, 5))
    provider.replies(streamed("Well", ending, finish=None), "Fine")
    await rig.failure()

    await rig.ask()

    assert (0 < spent(rig) < 0.001, caps(provider)) == (True, [2048, 2048])


async def test_a_prompt_that_is_rejected_in_mid_stream_puts_no_model_on_probation(rig, provider):
    await rig.start(paid=paid_key(provider.url, 5))
    rejection = b'data: {"error": {"code": "tool_use_failed", "status_code": 400}}\n\n'
    provider.behaviour = lambda _: streamed(event(reasoning="Hmm"), rejection, finish=None)

    for _question in range(3):
        await rig.failure()

    assert (caps(provider), rig.status("paid").state) == ([2048] * 3, "ready")


async def test_a_reset_does_not_put_a_model_back_on_probation(rig, provider):
    await rig.start(paid=paid_key(provider.url, 5))
    provider.replies(streamed(finish=None), "Fine")
    await rig.failure()
    await rig.ask()

    rig.ai.health.reset(rig.config.models["paid.m"])
    await rig.ask()

    assert caps(provider) == [2048, 32, 2048, 2048]


async def test_small_requests_do_not_keep_passing_a_large_one(rig, provider):
    await rig.start(paid=paid_key(provider.url, 1))
    provider.behaviour = PaidModel(10, 8)
    small = start_asking(rig, 1)
    await asyncio.sleep(1)

    large = asyncio.create_task(rig.ask("word " * 32_000))
    for number in range(4):
        await asyncio.sleep(5)
        small.append(asyncio.create_task(rig.ask(f"{number}", by=f"later{number}")))

    assert large.done()
    await asyncio.gather(large, *small)


async def test_a_slow_model_that_loses_a_race_costs_what_it_used(rig, provider, make_provider):
    free = make_provider()
    await rig.start(paid=paid_key(provider.url, 5), free=free.url)
    model = provider.behaviour = PaidModel(seconds=100)

    assert (await rig.ask()).model == "free.m"
    await asyncio.sleep(100)

    assert spent(rig) == pytest.approx(model.usd)
    assert caps(provider) == [2048]
