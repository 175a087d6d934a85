import asyncio

import httpx
import pytest

from tests.features.gateway.conftest import bearer
from tests.rigs.dialect_cases import CASES, fault


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_each_dialect_is_mended_passed_on_or_refused(gateway, provider, backup, case):
    def ask(body):
        url, headers = f"{gateway.url}/chat/completions", bearer(gateway.token)
        reply = httpx.post(url, json=body, headers=headers, trust_env=False, timeout=30)
        return reply.json()["choices"][0]["message"]["content"] if reply.is_success else None

    assert await asyncio.to_thread(fault, case, ask, provider, backup) is None

    state = (await gateway.run("model info main.m")).data["state"]
    assert state == ("cooling down" if case["status"] in (403, 404) else "ready")
    if case["expect"] != "same_model":
        assert len(provider.requests) == 1
        return
    sent, named = provider.requests[-1].body, str(case["rejects"]) + case["body"]
    assert all(
        sent[key] == value
        for key, value in case["request"].items()
        if key not in named and key != "messages"
    )
    assert {"max_tokens", "max_completion_tokens"} & sent.keys()
    for message in case["request"].get("messages", ()):
        assert message["content"] in str(sent["messages"])
