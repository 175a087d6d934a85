import json

import openai
import pytest

from tests.features.gateway.conftest import HELLO
from tests.harness import KEY, write_keys
from tests.mock_provider import completion, failure

PLAIN = {"model": "m", "messages": HELLO, "stream": True, "stream_options": {"include_usage": True}}
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


async def test_the_official_client_gets_a_whole_completion(sdk, provider):
    answer = await sdk.chat.completions.create(model="auto", messages=HELLO)

    (choice,) = answer.choices
    assert (choice.message.content, choice.finish_reason) == ("You said: Hello", "stop")
    assert (answer.model, answer.usage.total_tokens) == ("main.m", 10)
    assert provider.requests[0].body == PLAIN | {"max_tokens": 2048}
    assert provider.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("asked", "answering"), [("gpt-4o", "main.m"), ("backup.m", "backup.m"), ("m", "main.m")]
)
async def test_a_known_model_goes_first_and_any_other_name_is_auto(gateway, asked, answering):
    assert (await gateway.ask(model=asked)).json()["model"] == answering


async def test_a_named_model_that_fails_still_fails_over(gateway, backup):
    backup.replies(failure(500))

    assert (await gateway.ask(model="backup.m")).json()["model"] == "main.m"
    assert len(backup.requests) == 1


async def test_the_models_are_listed_and_described(sdk):
    assert [model.id async for model in sdk.models.list()] == ["auto", "main.m", "backup.m"]
    assert (await sdk.models.retrieve("main.m")).id == "main.m"
    with pytest.raises(openai.NotFoundError):
        await sdk.models.retrieve("other/model")


async def test_a_tool_call_goes_out_and_its_result_comes_back(sdk, provider):
    status, headers, body = completion(calls=[("weather", {"town": "Zürich"})])
    body["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {"signature": "abc"}
    provider.replies((status, headers, body), "Rain")
    options = {"model": "auto", "tools": [WEATHER]}

    first = await sdk.chat.completions.create(messages=HELLO, tool_choice="required", **options)
    (call,) = first.choices[0].message.tool_calls
    result = {"role": "tool", "tool_call_id": call.id, "content": "wet"}
    messages = [*HELLO, first.choices[0].message, result]
    second = await sdk.chat.completions.create(messages=messages, **options)

    assert first.choices[0].finish_reason == "tool_calls"
    assert json.loads(call.function.arguments) == {"town": "Zürich"}
    assert second.choices[0].message.content == "Rain"
    asked, followed_up = (request.body for request in provider.requests)
    assert (asked["tools"], asked["tool_choice"]) == ([WEATHER], "required")
    assert followed_up["messages"][1]["tool_calls"] == body["choices"][0]["message"]["tool_calls"]
    assert followed_up["messages"][2] == result


async def test_a_stream_has_the_text_then_the_ending_then_the_usage(sdk, provider):
    stream = await sdk.chat.completions.create(
        model="auto", messages=HELLO, stream=True, stream_options={"include_usage": True}
    )
    text, ending, usage = [chunk async for chunk in stream]

    assert text.choices[0].delta.content == "You said: Hello"
    assert ending.choices[0].finish_reason == "stop"
    assert (usage.choices, usage.usage.total_tokens) == ([], 10)


async def test_a_stream_has_no_usage_unless_asked_and_ends_in_done(gateway):
    response = await gateway.ask(stream=True)

    assert response.headers["content-type"].startswith("text/event-stream")
    assert "usage" not in response.text
    assert response.text.endswith("\n\ndata: [DONE]\n\n")


async def test_the_official_client_puts_streamed_tool_calls_together(sdk, provider):
    provider.replies(completion(calls=[("weather", {"day": 1}), ("weather", {"day": 2})]))

    options = {"extra_body": {"tools": [WEATHER]}}
    async with sdk.chat.completions.stream(model="auto", messages=HELLO, **options) as stream:
        calls = (await stream.get_final_completion()).choices[0].message.tool_calls

    assert [call.function.arguments for call in calls] == ['{"day": 1}', '{"day": 2}']


async def test_an_answer_that_was_cut_short_says_so(gateway, provider):
    provider.replies(
        (200, {}, {"choices": [{"message": {"content": "On"}, "finish_reason": "length"}]})
    )

    assert (await gateway.ask()).json()["choices"][0]["finish_reason"] == "length"


async def test_messages_are_sent_in_the_form_that_most_models_take(gateway, provider):
    parts = [{"type": "text", "text": "One"}, {"type": "text", "text": "Two"}]
    with_image = {"role": "user", "content": [parts[0], IMAGE]}

    await gateway.ask(messages=[{"role": "developer", "content": parts, "own": 1}, with_image])

    assert provider.requests[0].body["messages"] == [
        {"role": "system", "content": "One\nTwo"},
        with_image,
    ]


async def test_parameters_are_passed_on_but_none_that_spends_or_redirects(gateway, provider):
    schema = {"name": "town", "schema": {"$ref": "#/$defs/town", "$defs": {"town": {}}}}
    passed = {
        "temperature": 0,
        "top_p": 0.5,
        "seed": 7,
        "stop": ["\n"],
        "max_tokens": 50,
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    dropped = {"n": 100, "models": ["dear"], "route": "fallback", "provider": {"only": ["x"]}}
    dropped |= {"plugins": [{"id": "web"}], "service_tier": "priority", "n_predict": -1}

    await gateway.ask(**passed, **dropped)

    assert provider.requests[0].body == PLAIN | passed


@pytest.mark.parametrize(("asked", "sent"), [(10**9, 8192), (-1, None)])
async def test_a_token_limit_is_capped(gateway, provider, asked, sent):
    await gateway.ask(max_completion_tokens=asked)

    assert provider.requests[0].body.get("max_completion_tokens") == sent


async def test_the_admins_token_limit_holds_under_either_name(gateway, provider):
    model = {"name": "m", "params": {"max_tokens": 100}}
    write_keys(gateway.host.paths.root, main={"apiUrl": provider.url, "models": [model]})
    await gateway.run("reload")

    await gateway.ask(max_tokens=5000, max_completion_tokens=5000)

    assert provider.requests[0].body == PLAIN | {"max_tokens": 100}


async def test_what_could_upset_a_provider_never_reaches_one(gateway, provider):
    def said(content, role="user", **more):
        return {"messages": [{"role": role, "content": content, **more}]}

    link = {"type": "image_url", "image_url": {"url": f"{provider.url}/picture.png"}}
    call = {"id": "1", "function": {"name": "f", "arguments": "{"}}
    linked = {"name": "f", "parameters": {"anyOf": [{"$ref": f"{provider.url}/schema"}]}}
    for body, named in [
        ([], "object"),
        ({}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": ["Hello"]}, "messages[0]"),
        (said("Hi", role="king"), "role"),
        (said(None), "content"),
        (said(7), "content"),
        (said("half \ud83d"), "lone surrogate"),
        (said([{"type": "file", "file": {}}]), "content[0]"),
        (said([link]), "Links to images"),
        (said("done", role="tool"), "tool_call_id"),
        (said(None, role="assistant", tool_calls=[call]), "arguments"),
        ({"messages": HELLO, "temperature": 99}, "temperature"),
        ({"messages": HELLO, "temperature": float("nan")}, "nan"),
        ({"messages": HELLO, "tools": [{"type": "web_search"}]}, "tools[0]"),
        ({"messages": HELLO, "tools": [{"type": "function", "function": linked}]}, "$ref"),
        ({"messages": HELLO, "functions": [{"name": "f"}]}, "Send `tools`"),
        ({"messages": HELLO, "response_format": {"type": "json_schema"}}, "json_schema"),
    ]:
        response = await gateway.http.post("/chat/completions", content=json.dumps(body))

        assert response.status_code == 400, body
        assert named in response.json()["error"]["message"]
    assert provider.requests == []


async def test_a_key_that_a_provider_echoes_in_an_answer_is_masked(gateway, provider):
    provider.replies(completion(f"It is {KEY}", calls=[("weather", {"key": KEY})]))

    for stream in (False, True):
        response = await gateway.ask(tools=[WEATHER], stream=stream)

        assert response.text.count("****") == 2
        assert KEY not in response.text


async def test_each_token_shows_in_ai_usage(gateway):
    await gateway.ask("One")
    await gateway.ask("Two", token=await gateway.add("lobby"))

    usage = await gateway.run("ai usage")

    assert "gateway:mod 1 request, 10 tokens" in usage.text
    assert "gateway:lobby 1 request, 10 tokens" in usage.text
