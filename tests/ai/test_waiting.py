"""Hedges, waits and crowds. The pauses have their true lengths, in simulated time."""

import asyncio

import pytest

from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.progress import Progress, Stage
from bridge.ai.routing.model_record import DISABLED_RETRY_SECONDS
from bridge.ai.routing.traffic import FIRST_PATIENCE_SECONDS
from bridge.events import ModelDisabled
from bridge.ledger.records import Account, Asker, Limit
from tests.harness import KEY, until
from tests.mock_provider import completion, failure
from tests.rigs.ai_service import NO_LUCK, one_model

SLOW_SECONDS = 2 * FIRST_PATIENCE_SECONDS


@pytest.fixture
def first(make_provider):
    return make_provider()


def crowd(rig, size):
    return asyncio.gather(*(rig.ask(f"q{n}", by=f"p{n}") for n in range(size)))


async def test_a_silent_model_is_overtaken_and_the_next_asker_passes_it_over(rig, first, provider):
    await rig.start(first=first.url, second=provider.url)
    first.hold()

    async with asyncio.timeout(3 * FIRST_PATIENCE_SECONDS):
        assert [(await rig.ask(text)).model for text in "ab"] == ["second.m", "second.m"]
    assert len(first.requests) == 1
    assert [error.subject for error in rig.errors.held["ai"]] == ["first.m"]


async def test_a_slow_models_pace_is_learnt_from_the_race_that_it_loses(rig, first, provider):
    await rig.start(first=first.url, second=provider.url)
    first.answers_after(SLOW_SECONDS, "slow")

    assert (await rig.ask()).model == "second.m"
    await until(lambda: len(rig.ledger.usage(days_ago=0)) == 2)

    assert {row.model: row.tally for row in rig.ledger.usage(0)}["first.m"] == (0, 10)
    assert (await rig.ask()).model == "first.m"
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("settings", "entry"), [("maxConcurrentRequests = 1", {}), ("", {"hedge": False})]
)
async def test_no_second_model_starts_in_a_serial_queue_or_beside_one_that_opts_out(
    rig, first, provider, settings, entry
):
    await rig.start(settings, first=one_model(first.url, **entry), second=provider.url)
    first.answers_after(SLOW_SECONDS, "slow")

    assert ((await rig.ask()).text, provider.requests) == ("slow", [])


@pytest.mark.parametrize("blip", [[failure(429, retry_after=1)] * 8, [failure(503)] * 2])
async def test_every_question_waits_through_a_blip(live, provider, blip):
    await live.start(NO_LUCK, only=provider.url)
    provider.replies(*blip, "ok")

    assert [answer.text for answer in await crowd(live, 12)] == ["ok"] * 12


async def test_a_429_that_names_no_wait_is_retried_when_there_is_no_other_model(live, provider):
    await live.start("", only=provider.url)
    provider.replies(failure(429), failure(429), "ok")

    async with asyncio.timeout(7):
        assert [(await live.ask(text)).text for text in "ab"] == ["ok", "ok"]
    assert live.status("only").state == "ready"


async def test_a_lasting_429_is_probed_once_in_five_seconds_until_the_wait_is_over(live, provider):
    await live.start("", only=provider.url)
    provider.replies(failure(429))
    await live.failure(is_test=True)

    async with asyncio.timeout(31):
        errors = await asyncio.gather(*(live.failure(f"q{n}", by=f"p{n}") for n in range(5)))

    assert {error.kind for error in errors} == {"RATE_LIMITED"}
    assert 6 <= len(provider.requests) <= 8


async def test_a_429_that_names_no_wait_is_left_alone_beside_another_model(live, first, provider):
    await live.start(NO_LUCK, first=first.url, second=provider.url)
    first.replies(failure(429), "ok")

    for _question in range(5):
        assert (await live.ask()).model == "second.m"
        await asyncio.sleep(10)


async def test_a_named_wait_is_honoured_after_one_that_was_not(live, provider):
    await live.start("", only=provider.url)
    provider.replies(failure(429), failure(429, retry_after=45), "ok")
    await live.failure()

    await asyncio.sleep(10)
    await live.failure()

    assert len(provider.requests) == 2


@pytest.mark.parametrize("clear", ["reset", "enable"])
async def test_a_model_that_an_admin_clears_is_not_called_healthy_until_it_answers(
    rig, provider, clear
):
    await rig.start(only=provider.url)
    provider.replies(failure(401), "ok")
    await rig.failure()

    for _twice in range(2):
        getattr(rig.ai.health, clear)(rig.config.models["only.m"])
    await rig.restart()

    assert "bad key" in rig.ai.outage(30)
    assert ((await rig.ask()).text, rig.ai.outage(30)) == ("ok", None)


async def test_the_asker_hears_when_a_wait_starts_and_ends(live, provider):
    await live.start(NO_LUCK, only=provider.url)
    provider.replies(failure(503), "ok")
    heard = []

    await live.ask(on_change=lambda progress: heard.append(progress.stage))

    assert heard[:3] == [Stage.ANSWERING, Stage.WAITING_FOR_MODEL, Stage.ANSWERING]
    assert Stage.WAITING_FOR_MODEL not in heard[3:]


async def test_a_wait_too_long_to_sit_out_is_not_begun(rig, provider):
    await rig.start(NO_LUCK, only=provider.url)
    provider.replies(failure(429, retry_after=31))
    heard = []

    error = await rig.failure(on_change=lambda progress: heard.append(progress.stage))

    assert (error.kind, error.retry_after, heard) == ("RATE_LIMITED", 31, [Stage.ANSWERING])


async def test_in_an_outage_that_is_no_blip_a_question_gets_one_try(live, provider):
    await live.start(NO_LUCK + "retryWaitSeconds = 30", only=provider.url)
    provider.replies(failure(503))
    await live.failure()
    await asyncio.sleep(30)
    before = len(provider.requests)

    await live.failure()

    assert (before > 1, len(provider.requests)) == (True, before + 1)


async def test_a_burst_of_failures_is_one_penalty(rig, first, provider):
    await rig.start(first=first.url, second=provider.url)
    first.replies(failure(500))
    first.hold()
    asking = crowd(rig, 8)
    await until(lambda: len(first.requests) == 8)

    first.release()
    await asking

    assert rig.points("first") == 5


async def test_an_endpoint_that_refuses_a_second_request_at_once_gets_one_at_a_time(live, provider):
    slot, refused = asyncio.Lock(), []

    async def respond(request):
        if slot.locked():
            refused.append(request)
            return failure(429)
        async with slot:
            await asyncio.sleep(0.3)
        return completion("ok")

    await live.start(NO_LUCK, only=provider.url)
    provider.behaviour = respond

    assert len(await crowd(live, 10)) == 10
    assert len(refused) < 10


async def test_a_one_slot_model_times_nobody_out_and_gets_fewer_at_once(live, provider):
    slot, turns, lengths = asyncio.Lock(), [], []

    async def respond(request):
        turns.append(request)
        lengths.append(len(turns))
        async with slot:
            await asyncio.sleep(0.4)
        turns.pop(0)
        return completion("ok")

    await live.start(NO_LUCK + "requestTimeoutSeconds = 2", only=provider.url)
    provider.behaviour = respond

    await crowd(live, 16)

    assert (len(provider.requests), live.points("only")) == (16, 0)
    assert lengths[-1] < max(lengths)


async def test_a_disabled_model_is_tried_again_now_and_then_and_ops_hear_once(rig, first, provider):
    await rig.start(first=first.url, second=provider.url)
    first.replies(failure(401), failure(401), "back")
    notices, answered_by = [], []
    rig.events.on(ModelDisabled, notices.append)

    for seconds in (0, 60, DISABLED_RETRY_SECONDS, 60, DISABLED_RETRY_SECONDS, 0):
        rig.clock.advance(seconds)
        answered_by.append((await rig.ask()).model)

    assert answered_by == ["second.m"] * 4 + ["first.m"] * 2
    assert (len(first.requests), len(notices)) == (4, 1)


async def test_a_key_changed_by_hand_gets_a_fresh_start(rig, provider):
    await rig.start(only=provider.url)
    provider.replies(failure(401), "ok")
    await rig.failure()

    await rig.start(only=one_model(provider.url) | {"apiKey": KEY + "new"})

    assert (await rig.ask()).text == "ok"


@pytest.mark.parametrize("most", [2300, 3000, 9000])
async def test_a_hung_model_holds_no_tokens_that_the_next_needs(rig, first, provider, most):
    await rig.start(NO_LUCK + "requestTimeoutSeconds = 600", first=first.url, second=provider.url)
    first.hold()
    limits = [Limit(Account("own"), most, unit="tokens")]

    async with asyncio.timeout(3 * FIRST_PATIENCE_SECONDS):
        assert [(await rig.ask(text, limits=limits)).model for text in "ab"] == ["second.m"] * 2
    await rig.ai.close()
    assert rig.ledger.used(limits[0]) == 20


async def test_a_question_that_is_given_up_in_an_outage_costs_nothing(live, provider):
    await live.start(NO_LUCK, only=provider.url)
    provider.replies(failure(429, retry_after=20))
    limit = Limit(Account("own"), 1)
    with live.ledger.reserve(Asker("mod")) as reservation:
        request, progress = Request(TEST_PROMPT), Progress()
        asking = asyncio.create_task(live.ai.ask(request, reservation, progress, [limit]))
        await until(lambda: progress.stage is Stage.WAITING_FOR_MODEL)

        asking.cancel()
        await asyncio.wait([asking])

    assert live.ledger.used(limit) == 0


async def test_a_slow_model_that_gave_its_tokens_up_is_unharmed_and_asked_again(
    rig, first, provider
):
    await rig.start(first=first.url, second=provider.url)
    first.answers_after(SLOW_SECONDS, "slow")
    provider.replies(failure(401))

    answer = await rig.ask(limits=[Limit(Account("own"), 2300, unit="tokens")])

    assert (answer.text, rig.points("first"), len(provider.requests)) == ("slow", 0, 1)


async def test_a_hung_call_does_not_shorten_answers_that_need_only_wait(rig, first, provider):
    await rig.start(first=first.url, second=provider.url)
    first.hold()
    limits = [Limit(Account("all"), 9000, unit="tokens")]
    await rig.ask(limits=limits)

    await asyncio.gather(*(rig.ask(f"{n}", by=f"p{n}", limits=limits) for n in range(8)))

    assert {request.body["max_tokens"] for request in provider.requests} == {2048}


async def test_those_who_wait_together_for_a_long_outage_are_all_answered_at_its_end(rig, provider):
    await rig.start("", main=provider.url)
    provider.replies(failure(503))
    await rig.failure(is_test=True)
    rig.clock.advance(60)
    provider.replies("Back")

    answers = await asyncio.gather(*(rig.ask(f"{n}", by=f"{n}") for n in range(5)))

    assert [answer.text for answer in answers] == ["Back"] * 5
