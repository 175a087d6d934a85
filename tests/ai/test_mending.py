"""Requests that a model rejects for their form."""

import json

import pytest

from tests.mock_provider import completion, failure
from tests.rigs.ai_service import one_model

TOOLS = [{"type": "function", "function": {"name": "locate", "parameters": {"type": "object"}}}]
SIGNATURE = {"google": {"thought_signature": "abc"}}


@pytest.fixture
async def first(rig, make_provider, provider):
    first = make_provider()
    await rig.start(first=first.url, second=provider.url)
    return first


def rejects(provider, is_wrong, message, status=400):
    provider.behaviour = lambda r: (
        failure(status, message) if is_wrong(r.body) else completion("ok")
    )


def tool_history(call=(), message=()):
    function = {"name": "locate", "arguments": "{}"}
    made = {"id": "call_0123456789", "type": "function", "function": function, **dict(call)}
    return [
        {"role": "user", "content": "Where?"},
        {"role": "assistant", "content": None, "tool_calls": [made], **dict(message)},
        {"role": "tool", "tool_call_id": made["id"], "content": "North"},
    ]


@pytest.mark.parametrize(
    ("message", "highest"),
    [
        (
            "max_tokens is too large: 2048. This model supports at most 1,024 completion tokens",
            1024,
        ),
        ("`max_tokens` must be less than or equal to `1024`, less than the `context_window`", 1024),
        ("Range of max_tokens should be [1, 2000]", 2000),
        ("maxOutputTokens is 2048 but the range is from 1 (inclusive) to 1025 (exclusive)", 1024),
        ("max_tokens is too high for model-900b", 512),
    ],
)
async def test_a_cap_that_is_too_high_is_lowered(rig, first, message, highest):
    rejects(first, lambda body: body["max_tokens"] > highest, message)

    assert (await rig.ask()).model == "first.m"
    assert first.requests[-1].body["max_tokens"] == highest


async def test_several_faults_are_mended_in_turn_and_the_lessons_outlive_a_restart(rig, first):
    def respond(request):
        for name in ("max_tokens", "stream_options", "stream", "temperature"):
            if name in request.body:
                return failure(400, f"Unsupported parameter: '{name}'")
        return completion("ok")

    first.behaviour = respond
    await rig.ask(params={"temperature": 0, "seed": 1})
    await rig.restart()
    await rig.ask("again", params={"temperature": 0, "seed": 1})

    assert len(first.requests) == 6
    assert first.requests[-1].body.keys() == {"model", "messages", "seed", "max_completion_tokens"}


async def test_a_mend_that_does_not_help_is_no_lesson(rig, first):
    first.replies(*[failure(400, "Cannot parse: what temperature is lava?")] * 2, "ok")

    assert (await rig.ask(params={"temperature": 0})).model == "second.m"
    await rig.ask(params={"temperature": 0})

    assert first.requests[-1].body["temperature"] == 0


async def test_one_clients_bad_schema_does_not_cost_the_others_their_format(rig, first):
    first.replies(failure(400, "Invalid schema for response_format: 'oneOf' is not permitted"))

    await rig.ask(params={"response_format": {"type": "json_object"}})

    assert len(first.requests) == 1


async def test_when_two_providers_reject_a_request_it_ends(rig, make_provider):
    one, two, three = (make_provider() for _ in range(3))
    await rig.start(one=one.url, again=one.url, two=two.url, three=three.url)
    one.replies(failure(400))
    two.replies(failure(422))

    assert (await rig.failure()).kind == "BAD_REQUEST"
    assert [len(mock.requests) for mock in (one, two, three)] == [2, 1, 0]


async def test_each_provider_gets_back_its_own_extras_and_nobody_elses(rig, first, provider):
    _status, _headers, reply = completion(calls=[("locate", {})])
    made = reply["choices"][0]["message"]
    made["reasoning_content"], made["tool_calls"][0]["extra_content"] = "Hmm.", SIGNATURE
    first.replies((200, {}, reply), failure(500))
    answer = await rig.ask(tools=TOOLS)

    question, _call, result = tool_history()
    await rig.ask([question, answer.as_message(), result], tools=TOOLS)

    assert first.requests[1].body["messages"][1] == made
    sent_on = json.dumps(provider.requests[0].body)
    assert [word in sent_on for word in ("Hmm", "abc", "tool_calls")] == [False, False, True]


@pytest.mark.parametrize(
    ("history", "is_wrong", "message"),
    [
        (
            tool_history(),
            lambda call, _: "skip_thought_signature_validator" not in str(call),
            "Function call is missing a thought_signature in functionCall parts.",
        ),
        (
            tool_history(call={"extra_content": SIGNATURE}),
            lambda call, _: "extra_content" in call["tool_calls"][0],
            "'messages.1.tool_calls.0' : property 'extra_content' is unsupported",
        ),
        (
            tool_history(message={"reasoning_content": "Hmm."}),
            lambda call, _: "reasoning_content" in call,
            "'messages.1' : property 'reasoning_content' is unsupported",
        ),
        (
            tool_history(),
            lambda call, _: not call.get("reasoning_content"),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        ),
        (
            tool_history(),
            lambda call, result: (
                len(result["tool_call_id"]) != 9
                or call["tool_calls"][0]["id"] != result["tool_call_id"]
            ),
            "Tool call id was call_0123456789 but must be a-z, A-Z, 0-9, with a length of 9.",
        ),
    ],
)
async def test_another_models_tool_history_is_mended_and_the_tools_stay(
    rig, first, history, is_wrong, message
):
    rejects(first, lambda body: is_wrong(*body["messages"][1:]), message)

    assert (await rig.ask(history, tools=TOOLS, tools_are_optional=True)).model == "first.m"
    assert [request.body["tools"] for request in first.requests] == [TOOLS, TOOLS]


async def test_tools_that_a_model_cannot_take_are_dropped_aloud_and_only_those(rig, first):
    odd = [{"type": "function", "function": {"name": "odd"}}]
    rejects(first, lambda body: body.get("tools") == odd, "This kind of tool is not supported")

    for tools in (odd, odd, TOOLS):
        assert (await rig.ask(tools=tools, tools_are_optional=True)).model == "first.m"

    assert [request.body.get("tools") for request in first.requests] == [odd, None, None, TOOLS]
    assert len(rig.errors.held["ai"]) == 1
    assert "TOOLS_DROPPED" in str(rig.errors.held["ai"][0])


async def test_a_botched_call_loses_the_tools_only_as_the_last_resort(rig, provider):
    await rig.start(only=provider.url)
    botched = "Tool call validation failed: tool 'not supported' was not in request.tools"
    provider.replies(failure(400, botched), "ok")

    for _ in range(2):
        await rig.ask(tools=TOOLS, tools_are_optional=True)

    assert ["tools" in request.body for request in provider.requests] == [True, False, True]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "context_length_exceeded"),
        (400, "This model's maximum prompt length is 131072"),
        (400, "Range of input length should be [1, 30720]"),
        (413, ""),
    ],
)
async def test_a_history_that_does_not_fit_loses_its_oldest_turns(rig, first, status, message):
    turns = [{"role": role, "content": f"{n}"} for n in range(6) for role in ("user", "assistant")]
    messages = [{"role": "system", "content": "s"}, *turns, {"role": "user", "content": "q"}]
    rejects(first, lambda body: len(body["messages"]) > 5, message, status)

    assert (await rig.ask(messages, history=12)).model == "first.m"
    assert [m["content"] for m in first.requests[-1].body["messages"]] == ["s", "5", "5", "q"]
    assert (await rig.ask(messages)).model == "second.m"


@pytest.mark.parametrize(
    ("status", "message", "room"),
    [
        (400, "maximum context length is 2048 tokens. (300 in the messages, 2048 in the", 1748),
        (400, "input length and `max_tokens` exceed context limit: 199759 + 2048 > 200000", 241),
        (413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 7048", 1000),
    ],
)
async def test_a_cap_that_alone_does_not_fit_is_lowered_this_once(
    rig, first, status, message, room
):
    first.replies(failure(status, message), "ok")

    for _ in range(2):
        await rig.ask()

    assert [request.body["max_tokens"] for request in first.requests] == [2048, room, 2048]


async def test_a_model_that_thinks_its_cap_away_gets_room_unless_the_admin_set_it(rig, provider):
    _status, _headers, reply = completion("<think>Hmm")
    reply["choices"][0]["finish_reason"] = "length"
    provider.replies((200, {}, reply), "<think>Hmm</think>ok", "ok", (200, {}, reply))
    await rig.start(only=provider.url)
    assert [(await rig.ask()).text for _ in range(2)] == ["ok", "ok"]

    await rig.start(only=one_model(provider.url, params={"max_tokens": 50}))
    await rig.failure()

    assert [request.body["max_tokens"] for request in provider.requests] == [2048, 8192, 8192, 50]


async def test_only_the_kind_of_format_that_a_model_lacks_is_left_out(rig, first):
    def is_schema(body):
        return body.get("response_format") == {"type": "json_schema"}

    rejects(first, is_schema, "This model does not support that response_format")

    for kind in ("json_schema", "json_object", "json_schema"):
        await rig.ask(params={"response_format": {"type": kind}})

    assert ["response_format" in r.body for r in first.requests] == [True, False, True, False]


async def test_a_mend_that_is_rejected_too_gives_way_to_the_next(rig, first):
    rejects(first, lambda body: "reasoning_effort" in body, "No such parameter: reasoningEffort")

    answer = await rig.ask(tools=TOOLS, params={"reasoning_effort": "low"})

    assert (answer.model, first.requests[-1].body["tools"]) == ("first.m", TOOLS)
