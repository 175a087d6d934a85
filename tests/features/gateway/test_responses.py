import pytest

from bridge.features.gateway import kept_items
from tests.features.gateway.conftest import bearer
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
        {"input": [{"type": "item_reference", "id": []}]},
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


async def answer_id(sdk, text="Hi", **options):
    return (await sdk.responses.create(model="auto", input=text, **options)).output[0].id


async def refer_to(gateway, *ids, token=None):
    items = [{"type": "item_reference", "id": one} for one in ids]
    body = {"input": [*items, {"role": "user", "content": "More"}], "store": False}
    return await gateway.http.post("/responses", json=body, headers=bearer(token or gateway.token))


@pytest.mark.parametrize("kind", [{"type": "item_reference"}, {}])
async def test_a_reference_stands_for_an_earlier_answer_or_call(sdk, provider, kind):
    provider.replies(completion("Looking.", calls=[("sky", {"day": 1})]), "Rain.")
    async with sdk.responses.stream(model="auto", input="Sky?", tools=[WEATHER]) as stream:
        text, call = (await stream.get_final_response()).output
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "wet"}
    items = [{"role": "user", "content": "Sky?"}, kind | {"id": text.id}, kind | {"id": call.id}]

    await sdk.responses.create(model="auto", input=[*items, result], tools=[WEATHER])

    sent = provider.requests[1].body["messages"][1]
    assert sent["content"] == "Looking."
    assert sent["tool_calls"][0]["function"] == {"name": "sky", "arguments": '{"day": 1}'}


async def test_an_item_is_only_for_the_token_that_got_it(gateway, sdk):
    kept, unkept = await answer_id(sdk), await answer_id(sdk, store=False)
    assert (await refer_to(gateway, kept)).status_code == 200

    refused = [await refer_to(gateway, unkept)]
    refused.append(await refer_to(gateway, kept, token=await gateway.add("other")))
    await gateway.run("gateway remove mod")
    refused.append(await refer_to(gateway, kept, token=await gateway.add("mod")))

    for reply in refused:
        assert reply.status_code == 400
        assert "store: false" in reply.json()["error"]["message"]


async def test_the_least_recently_used_item_makes_room(gateway, sdk, monkeypatch):
    monkeypatch.setattr(kept_items, "MAX_KEPT_ITEM_BYTES", 5000)
    first, second = await answer_id(sdk, "a " * 1000), await answer_id(sdk, "b " * 1000)
    await refer_to(gateway, first)

    await answer_id(sdk, "c " * 1000)

    assert [(await refer_to(gateway, one)).status_code for one in (first, second)] == [200, 400]


async def test_references_cannot_make_a_small_body_huge(gateway, sdk, provider):
    item = await answer_id(sdk, "a " * 1000)

    reply = await refer_to(gateway, *[item] * 1000)

    assert (reply.status_code, len(provider.requests)) == (413, 1)
