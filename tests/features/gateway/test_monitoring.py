import asyncio

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.features.gateway.conftest import bearer
from tests.harness import until
from tests.mock_provider import failure


@pytest.fixture
async def outsider(gateway):
    async with httpx.AsyncClient(base_url=gateway.url.removesuffix("/v1"), trust_env=False) as http:
        yield http


async def test_healthz_needs_no_token_and_follows_status(
    gateway, outsider, make_server, provider, backup
):
    await until(lambda: gateway.host.game.problem)
    assert (await outsider.get("/healthz")).json() == {"ok": False, "problems": ["rcon", "log"]}
    await asyncio.to_thread(make_server)
    await until(lambda: not gateway.host.game.problem)
    assert (await outsider.head("/healthz")).status_code == 200

    provider.replies(failure(503))
    backup.replies(failure(503))
    await gateway.ask()

    reply = await outsider.get("/healthz")
    assert (reply.status_code, reply.json()["problems"]) == (503, ["models"])


async def test_metrics_need_a_token_and_count_requests(gateway, outsider, provider):
    provider.replies(failure(503))
    await gateway.ask()

    reply = await outsider.get("/metrics", headers=bearer(gateway.token))

    assert (await outsider.get("/metrics")).status_code == 401
    found = {
        (sample.name.removeprefix("aidbwapi_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }
    wanted = {
        ("requests_total", "answered"): 1,
        ("requests_total", "all_failed"): 0,
        ("wait_seconds_bucket", "+Inf"): 1,
        ("model_up", "main.m"): 0,
        ("model_up", "backup.m"): 1,
        ("model_requests_today", "main.m"): 1,
        ("model_calls_total", "main.m"): 1,
        ("model_failures_total", "main.m"): 1,
        ("model_failures_total", "backup.m"): 0,
        ("model_latency_seconds_count", "main.m"): 0,
        ("model_latency_seconds_bucket", "+Inf", "backup.m"): 1,
        ("month_spent_dollars", "main"): 0,
    }
    assert {key: found.get(key) for key in wanted} == wanted


async def test_a_pause_is_a_503_in_english_whatever_the_language(gateway, provider):
    await gateway.run("config language ru")
    await gateway.run("ai pause")

    reply = await gateway.ask()

    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "paused")
    assert ("has paused" in reply.text, provider.requests) == (True, [])
