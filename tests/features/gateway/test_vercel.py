"""The Vercel AI SDK itself, as a client of the gateway."""

import asyncio
import subprocess
from pathlib import Path

import pytest

from tests.harness import environment
from tests.mock_provider import completion
from tests.peers import peer


@pytest.mark.slow
@pytest.mark.parametrize("method", ["generateText", "streamText"])
async def test_its_default_model_has_a_tool_call_and_a_second_turn(gateway, provider, method):
    node, packages = peer("node/bin/node"), peer("vercel/node_modules")
    provider.replies(completion("Looking.", calls=[("sky", {})]), "Rain.", "Yes.")

    done = await asyncio.to_thread(
        subprocess.run,
        [node, Path(__file__).with_name("on_vercel.js"), gateway.url, gateway.token, method],
        env=environment(NODE_PATH=str(packages)),
        capture_output=True,
        encoding="utf-8",
    )

    assert done.stdout.splitlines() == ["Rain.", "Yes."], done.stderr
    sent = [message["content"] for message in provider.requests[-1].body["messages"]]
    assert sent == ["Sky?", "Looking.", "wet", "Rain.", "Sure?"]
