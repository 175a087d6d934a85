import itertools
from collections import Counter

import pytest

from bridge.ai.routing.health import ModelState
from tests.harness import KEY
from tests.mock_provider import completion, dead_url, failure
from tests.rigs.ai_service import one_model


@pytest.fixture
async def first(rig, make_provider, provider):
    """The best model, with `provider` behind it."""
    first = make_provider()
    await rig.start(first=first.url, second=provider.url)
    return first


@pytest.mark.parametrize(
    ("reply", "points", "condition", "seconds"),
    [
        (failure(429), 1, ModelState.LIMITED, 60),
        (failure(429, retry_after=90), 1, ModelState.LIMITED, 90),
        (failure(402), 1, ModelState.LIMITED, 3600),
        (failure(429, "Too many requests per day"), 1, ModelState.LIMITED, 12 * 3600),
        (failure(503), 5, ModelState.OUTAGE, 120),
        ((403, {}, b"<html>Blocked</html>"), 5, ModelState.OUTAGE, 120),
        (failure(401), 0, ModelState.DISABLED, 0),
        (failure(404, "No such model"), 0, ModelState.DISABLED, 0),
        (failure(404, "Not Found"), 5, ModelState.OUTAGE, 120),
        (failure(400), 0, ModelState.READY, 0),
        (failure(413), 0, ModelState.READY, 0),
        (completion(""), 0, ModelState.READY, 0),
    ],
)
async def test_each_failure_costs_what_it_should_and_survives_a_restart(
    rig, first, reply, points, condition, seconds
):
    first.replies(reply)

    assert (await rig.ask()).model == "second.m"

    await rig.restart()
    standing = rig.status("first")
    assert (rig.points("first"), standing.state, standing.seconds_left) == (
        points,
        condition,
        seconds,
    )
    assert [error.subject for error in rig.errors.held["ai"]] == ["first.m"]


async def test_a_moderated_prompt_fails_at_once_and_harms_no_model(rig, first, provider):
    first.replies(failure(403, "Request blocked"))

    assert (await rig.failure()).kind == "REFUSED"
    assert provider.requests == []
    assert (rig.points("first"), rig.status("first").state) == (0, ModelState.READY)


@pytest.mark.usefixtures("real_sockets")
async def test_a_provider_that_cannot_be_reached_rests_five_minutes(rig, provider):
    await rig.start(dead=dead_url(), good=provider.url)

    assert (await rig.ask()).model == "good.m"
    assert (rig.points("dead"), rig.status("dead").seconds_left) == (7, 300)


async def test_a_dripped_reply_times_out_though_bytes_keep_coming(rig, make_provider, provider):
    dripping = make_provider()
    dripping.replies((200, {}, itertools.cycle([0.1, b" "])))
    await rig.start("requestTimeoutSeconds = 1", slow=dripping.url, good=provider.url)

    assert (await rig.ask()).model == "good.m"
    assert (rig.points("slow"), rig.status("slow")[:3]) == (7, (ModelState.OUTAGE, "timed out", 60))


async def test_a_rate_limited_model_is_left_alone_as_long_as_it_asks(rig, provider):
    provider.replies(failure(429, retry_after=90), "hello")
    await rig.start(only=provider.url)
    await rig.failure()

    rig.clock.advance(89)
    error = await rig.failure()
    assert (error.kind, error.retry_after, len(provider.requests)) == ("RATE_LIMITED", 1, 1)

    rig.clock.advance(1)
    assert (await rig.ask()).text == "hello"


async def test_success_halves_the_points_rounding_down(rig, first):
    first.replies(failure(500), "back")
    await rig.ask()
    rig.clock.advance(120)

    assert (await rig.ask()).model == "first.m"
    assert rig.points("first") == 2


async def test_a_lone_model_in_an_outage_is_tried_again_at_most_once_in_five_seconds(rig, provider):
    provider.replies(failure(500), failure(500), "back")
    await rig.start(only=provider.url)
    for _ in range(5):
        assert (await rig.failure()).kind == "ALL_FAILED"
    assert len(provider.requests) == 2

    rig.clock.advance(5)

    assert (await rig.ask()).text == "back"
    assert rig.status("only").state is ModelState.READY


async def test_a_model_that_stays_down_does_not_keep_the_next_from_its_try(rig, first, provider):
    first.replies(failure(500))
    provider.replies(failure(500), "back")
    await rig.failure()
    await rig.failure()
    assert (len(first.requests), len(provider.requests)) == (2, 1)

    rig.clock.advance(5)

    assert (await rig.ask()).model == "second.m"


async def test_equal_priorities_take_turns(rig, provider):
    models = [{"name": name, "priority": int(name == "d")} for name in "abcd"]
    await rig.start(key={"apiUrl": provider.url, "models": models})

    assert [(await rig.ask()).model[-1] for _ in range(6)] == list("abcabc")


async def test_penalty_points_pass_a_model_over_in_proportion(rig, provider):
    await rig.start("penaltyCurveFactor = 5", first=dead_url(), second=provider.url)
    await rig.ask()
    rig.clock.advance(300)
    chooser, models = rig.ai.routing.chooser, rig.config.models.values()

    picks = Counter(chooser.choose(models, (), 5).id for _ in range(3000))

    assert picks["second.m"] / 3000 == pytest.approx(7 / (7 + 5), abs=0.03)


async def test_however_unlucky_a_model_is_taken_if_it_is_the_only_one(rig, provider):
    provider.replies(failure(500), "back")
    await rig.start("penaltyCurveFactor = 1e-9\nretryWaitSeconds = 0", only=provider.url)
    await rig.failure()
    rig.clock.advance(120)

    assert (await rig.ask()).text == "back"


async def test_no_span_of_sixty_seconds_holds_more_than_the_minute_limit(rig, provider):
    sent = []
    provider.behaviour = lambda _: sent.append(rig.clock()) or completion("ok")
    spare = {"apiUrl": dead_url(), "models": []}
    await rig.start(key=one_model(provider.url, minuteLimit=3), spare=spare)
    for step in range(300):
        if rig.status("key").state is ModelState.READY:
            await rig.ask()
        else:
            assert (await rig.failure()).kind == "RATE_LIMITED"
        rig.clock.advance(0.7)
        if step % 50 == 0:
            await rig.restart()

    assert len(sent) == 12
    assert min(late - early for early, late in zip(sent, sent[3:], strict=False)) > 60


async def test_the_daily_limit_resets_at_midnight_in_the_keys_time_zone(rig, provider):
    await rig.start(key=one_model(provider.url, dailyLimit=1) | {"resetTimezone": "Asia/Tokyo"})
    await rig.ask()
    await rig.restart()

    assert (await rig.failure()).retry_after == 3 * 3600

    rig.clock.advance(3 * 3600)
    assert (await rig.ask()).model == "key.m"


async def test_with_nothing_to_try_the_error_says_what_to_do(rig, monkeypatch):
    await rig.start()
    assert "dbwapi model add" in str(await rig.failure())

    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    await rig.start(key=one_model(dead_url()) | {"apiKey": "env:NO_SUCH_KEY"})
    error = await rig.failure()
    assert error.kind == "NO_MODELS"
    assert "key should be in the environment variable NO_SUCH_KEY" in str(error)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions", "/chat/completions/"])
@pytest.mark.usefixtures("real_sockets")
async def test_the_request_has_the_path_key_and_params_it_should(rig, provider, ending):
    entry = one_model(provider.url + ending, params={"temperature": 0})
    await rig.start(key=entry | {"apiKey": f" Bearer {KEY}\n"})

    await rig.ask("hi")

    (request,) = provider.requests
    assert (request.path, request.headers["authorization"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
    )
    assert request.body == {
        "model": "m",
        "temperature": 0,
        "max_tokens": 2048,
        "stream": True,
        "stream_options": {"include_usage": True},
        "messages": [{"role": "user", "content": "hi"}],
    }


@pytest.mark.usefixtures("real_sockets")
async def test_a_local_server_gets_no_key_and_no_proxy(rig, provider, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", dead_url())
    await rig.start(key=one_model(provider.url) | {"apiKey": ""})

    await rig.ask()

    assert "authorization" not in provider.requests[0].headers


@pytest.mark.usefixtures("real_sockets")
async def test_a_redirect_is_not_followed(rig, first, make_provider):
    elsewhere = make_provider()
    first.replies((307, {"Location": f"{elsewhere.url}/chat/completions"}, b""))

    assert (await rig.ask()).model == "second.m"
    assert elsewhere.requests == []


@pytest.mark.usefixtures("real_sockets")
async def test_an_endless_reply_is_dropped(rig, first):
    first.replies((200, {}, itertools.repeat(b" " * 65536)))

    assert (await rig.ask()).model == "second.m"
    assert "over 2,097,152 bytes" in rig.errors.held["ai"][0].message


@pytest.mark.parametrize("echo", [KEY, KEY[3:20], f"{KEY[:6]}***{KEY[-6:]}", "x" * 280 + KEY])
async def test_a_key_that_the_provider_echoes_is_kept_nowhere(rig, provider, echo):
    provider.replies(failure(401, f"Wrong: {echo}"))
    await rig.start(only=provider.url)

    shown = f"{await rig.failure()} {rig.status('only')} {rig.errors.held}"

    assert "Wrong: " in shown
    assert not any(KEY[at : at + 6] in shown for at in range(len(KEY) - 5))


async def test_a_key_in_an_answer_is_starred_out(rig, provider):
    provider.replies(f"It is {KEY}.")
    await rig.start(only=provider.url)

    assert (await rig.ask()).text == "It is ****."


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "gemma does not support tools"),
        failure(404, "No endpoints found that support tool use"),
        failure(500, "tools param requires --jinja flag"),
    ],
)
async def test_a_model_that_cannot_call_tools_answers_without_them(rig, provider, refusal):
    provider.behaviour = lambda request: refusal if "tools" in request.body else completion("ok")
    await rig.start(only=provider.url)

    for _ in range(2):
        assert (await rig.ask(tools=[{"type": "function"}], tools_are_optional=True)).text == "ok"

    assert len(provider.requests) == 3
    assert (await rig.failure(tools=[{"type": "function"}])).kind == "BAD_REQUEST"
    assert rig.status("only").state is ModelState.READY


async def test_an_over_long_prompt_is_refused_before_it_is_sent(rig, first):
    error = await rig.failure("x" * 600_000)

    assert (error.kind, first.requests) == ("BAD_REQUEST", [])
    assert "Shorten it" in str(error)
