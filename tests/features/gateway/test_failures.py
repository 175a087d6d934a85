"""What a client is told when no model answers, and what another bridge makes of it."""

import openai
import pytest

from bridge.ai.messages import Request
from bridge.ai.outcomes import Outcome
from bridge.ai.replies.classify import classify
from bridge.ai.routing import queue
from bridge.ai.routing.health import ModelState
from bridge.common.errors import AiError
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.ledger.records import Asker
from tests.features.gateway.conftest import HELLO
from tests.features.gateway.test_chat import WEATHER
from tests.harness import KEY, until, write_keys
from tests.mock_provider import completion, failure

PRIVATE = f"org-private {KEY}"


def reading(response):
    return classify(response.status_code, response.headers, response.content, now=0)


@pytest.mark.parametrize(
    ("reply", "status", "code", "outcome"),
    [
        (failure(429, PRIVATE, retry_after=90), 429, "rate_limit_exceeded", Outcome.RATE_LIMITED),
        (failure(402, PRIVATE), 429, "rate_limit_exceeded", Outcome.RATE_LIMITED),
        (failure(500, PRIVATE), 503, "all_failed", Outcome.SERVER_ERROR),
        (failure(401, f"Incorrect API key {PRIVATE}"), 503, "all_failed", Outcome.SERVER_ERROR),
        (failure(404, f"model_not_found {PRIVATE}"), 503, "all_failed", Outcome.SERVER_ERROR),
        (failure(400, PRIVATE), 400, "invalid_request", Outcome.BAD_REQUEST),
        (failure(403, f"Request blocked {PRIVATE}"), 400, "content_filter", Outcome.REFUSED),
        (failure(413, PRIVATE), 400, "context_length_exceeded", Outcome.TOO_LARGE),
        (failure(500, "input is not supported"), 400, "unsupported_input", Outcome.UNSUPPORTED),
    ],
)
async def test_a_failure_has_openais_shape_and_nothing_of_the_provider(
    gateway, provider, backup, reply, status, code, outcome
):
    provider.replies(reply)
    backup.replies(reply)

    response = await gateway.ask(stream=True)

    error = response.json()["error"]
    assert error.keys() == {"message", "type", "param", "code"}
    assert (response.status_code, error["code"]) == (status, code)
    assert ("retry-after" in response.headers) == (status in (429, 503))
    assert not any(word in response.text for word in ("org-private", KEY[:8], "127.0.0.1"))
    assert reading(response).fault is outcome


async def test_the_official_client_learns_how_long_to_wait(sdk, provider, backup):
    provider.replies(failure(429, retry_after=900))
    backup.replies(failure(429, retry_after=90))

    with pytest.raises(openai.RateLimitError) as raised:
        await sdk.chat.completions.create(model="auto", messages=HELLO)

    assert raised.value.code == "rate_limit_exceeded"
    assert 60 < int(raised.value.response.headers["retry-after"]) <= 90


async def test_having_no_models_is_an_outage_and_not_an_unknown_model(gateway):
    write_keys(gateway.host.paths.root)
    await gateway.run("reload")

    response = await gateway.ask()

    assert response.json()["error"]["code"] == "no_models"
    assert reading(response).outcome is Outcome.SERVER_ERROR


async def test_an_empty_answer_is_passed_on_as_one(gateway, provider, backup):
    provider.replies("")
    backup.replies(failure(500))

    assert reading(await gateway.ask()).outcome is Outcome.EMPTY


async def test_a_prompt_past_the_queues_size_limit_is_too_large(gateway):
    assert reading(await gateway.ask("x" * 600_000)).fault is Outcome.TOO_LARGE


async def ask(host, request):
    with host.ledger.reserve(Asker("!ai")) as reservation:
        return await host.ai.ask(request, reservation)


async def test_a_full_queue_is_a_short_rate_limit(gateway, provider, monkeypatch):
    monkeypatch.setattr(queue, "MAX_WAITING", 0)
    provider.hold()
    gateway.host.tasks.start(ask(gateway.host, Request(HELLO)))
    await until(lambda: provider.requests)

    result = reading(await gateway.ask("Me too"))

    assert (result.outcome, result.wait_seconds) == (Outcome.RATE_LIMITED, 5)


@pytest.fixture
async def second(gateway, make_server):
    """Another bridge, whose only provider is the first."""
    folder = make_server(start=False, folder="second").folder
    hub = {"apiUrl": gateway.url, "apiKey": gateway.token, "models": [{"name": "auto"}]}
    write_keys(folder, hub=hub)
    async with build_host(Paths(folder)).open() as host:
        yield host


@pytest.mark.parametrize("status", [400, 404])
async def test_a_second_bridge_drops_tools_that_the_firsts_models_lack(
    second, provider, backup, status
):
    words = {400: "Invalid function", 404: "No endpoints found that support tool use"}[status]
    provider.behaviour = backup.behaviour = lambda request: (
        failure(status, words) if "tools" in request.body else completion("Plain")
    )

    request = Request(HELLO, tools=[WEATHER], tools_are_optional=True)

    assert (await ask(second, request)).text == "Plain"


async def test_a_second_bridge_waits_as_long_as_the_firsts_providers_ask(second, provider, backup):
    provider.replies(failure(429, retry_after=900))
    backup.replies(failure(401))

    with pytest.raises(AiError, match="reached a limit"):
        await ask(second, Request(HELLO))

    status = second.ai.health.status(second.config.models["hub.auto"])
    assert status.state is ModelState.LIMITED
    assert 800 < status.seconds_left <= 900
