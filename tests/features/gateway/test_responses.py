import pytest

from tests.mock_provider import completion, streamed

WEATHER = {"type": "function", "name": "sky", "parameters": {"type": "object"}, "strict": False}


async def test_text_goes_with_its_instructions_cap_and_schema(sdk, provider):
    form = {"type": "json_schema", "name": "x", "schema": {"type": "object"}}

    response = await sdk.responses.create(
        model="auto",
        instructions="Be brief.",
        input="Hi",
        max_output_tokens=50,
        text={"format": form},
    )

    assert (response.output_text, response.status) == ("You said: Hi", "completed")
    assert (response.model, response.usage.total_tokens) == ("main.m", 10)
    sent = provider.requests[0].body
    assert (sent["messages"][0], sent["max_tokens"]) == (
        {"role": "system", "content": "Be brief."},
        50,
    )
    assert sent["response_format"]["json_schema"] == {"name": "x", "schema": {"type": "object"}}


async def test_tool_calls_go_out_and_their_results_come_back(sdk, provider):
    provider.replies(completion("Looking.", calls=[("sky", {"day": 1}), ("sky", {})]), "Rain.")
    items = [{"role": "user", "content": [{"type": "input_text", "text": "Weather?"}]}]

    first = await sdk.responses.create(model="auto", input=items, tools=[WEATHER])
    results = [
        {"type": "function_call_output", "call_id": call.call_id, "output": "wet"}
        for call in first.output[1:]
    ]
    second = await sdk.responses.create(
        model="auto", input=[*items, *first.output, *results], tools=[WEATHER]
    )

    assert (first.output[1].arguments, second.output_text) == ('{"day": 1}', "Rain.")
    sent = provider.requests[1].body["messages"]
    assert [message["role"] for message in sent] == ["user", "assistant", "tool", "tool"]
    assert (sent[1]["content"], len(sent[1]["tool_calls"])) == ("Looking.", 2)


async def test_a_stream_adds_up_to_the_response(sdk, provider):
    provider.replies(streamed("One ", "two"), completion(calls=[("sky", {"day": 1})]))

    async with sdk.responses.stream(model="auto", input="Count") as stream:
        deltas = [event.delta async for event in stream if event.type.endswith("text.delta")]
        assert "".join(deltas) == (await stream.get_final_response()).output_text == "One two"
    async with sdk.responses.stream(model="auto", input="Sky?", tools=[WEATHER]) as stream:
        (call,) = (await stream.get_final_response()).output
        assert (call.name, call.arguments) == ("sky", '{"day": 1}')


async def test_a_cut_answer_is_incomplete(sdk, provider):
    provider.replies(streamed("One", finish="length"))

    response = await sdk.responses.create(model="auto", input="Count")

    assert (response.status, response.incomplete_details.reason) == (
        "incomplete",
        "max_output_tokens",
    )


@pytest.mark.parametrize(
    "body",
    [
        {"previous_response_id": "resp_1"},
        {"tools": [{"type": "web_search"}]},
        {"input": [{"type": "item_reference", "id": "x"}]},
        {"input": [{"type": []}]},
        {
            "input": [
                {"role": "user", "content": [{"type": "input_image", "image_url": "file:///x"}]}
            ]
        },
        {"input": []},
        {"temperature": "hot"},
    ],
)
async def test_what_is_not_served_is_refused_unsent(gateway, provider, body):
    reply = await gateway.http.post("/responses", json={"input": "Hi", **body})

    assert (reply.status_code, provider.requests) == (400, [])
