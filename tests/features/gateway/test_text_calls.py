"""What a client gets when the model writes its reasoning and its tool calls as text."""

import json

from tests.ai.samples import CALL, FOOD, TOOLS
from tests.features.gateway.conftest import HELLO
from tests.mock_provider import streamed

WRITTEN = f"<thinking>Hm.</thinking>One moment.\n<tool_call>{CALL}</tool_call><|im_end|>"


async def test_a_client_with_tools_is_streamed_a_real_call_and_no_markup(sdk, provider):
    provider.replies(streamed(*WRITTEN))

    stream = await sdk.chat.completions.create(
        model="auto", messages=HELLO, tools=TOOLS, stream=True
    )
    deltas = [chunk.choices[0].delta async for chunk in stream]

    (call,) = (call.function for delta in deltas for call in delta.tool_calls or ())
    assert "".join(delta.content or "" for delta in deltas) == "One moment."
    assert (call.name, json.loads(call.arguments)) == ("give_food", json.loads(FOOD))


async def test_a_client_with_no_tools_gets_the_call_as_it_was_written(sdk, provider):
    provider.replies(streamed(*WRITTEN))

    reply = await sdk.chat.completions.create(model="auto", messages=HELLO)

    assert reply.choices[0].message.content == f"One moment.\n<tool_call>{CALL}</tool_call>"
