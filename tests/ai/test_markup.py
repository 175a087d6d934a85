"""Reasoning, special tokens and tool calls that arrive in a reply's text."""

import json

import pytest

from bridge.ai.replies.expected import Expected
from bridge.ai.replies.model_text import MAX_CALL_CANDIDATES, read_whole
from bridge.ai.replies.text_calls import closing_end
from tests.ai import samples
from tests.ai.samples import ANSWER, CALL, FOOD, TOOLS
from tests.mock_provider import completion, event, streamed


def each(texts):
    return pytest.mark.parametrize("text", texts.values(), ids=texts.keys())


def both_ways(text):
    """Return the text as a plain reply, and as a stream of single characters."""
    return completion(text), streamed(*text)


def calls_of(answer):
    functions = [call["function"] for call in answer.tool_calls]
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


@pytest.fixture
async def ask(rig, provider):
    """Get this reply to a question like the assistant's, with tools."""
    await rig.start(main=provider.url)

    async def ask(reply, **options):
        provider.replies(reply)
        return await rig.ask(**{"tools": TOOLS, "tools_are_optional": True} | options)

    return ask


@each(samples.MARKED_ANSWERS)
async def test_only_the_answer_is_left_of_a_text_with_marks(ask, text):
    for reply in both_ways(text):
        answer = await ask(reply)

        assert (answer.text, calls_of(answer)) == (ANSWER, [])


@pytest.mark.parametrize(("text", "left"), samples.OTHER_MARKED_ANSWERS.items())
async def test_a_mark_is_found_before_any_answer_and_inside_code(ask, text, left):
    for reply in both_ways(text):
        assert (await ask(reply)).text == left


@pytest.mark.parametrize("text", ["analysiswe need a", "analysis\nwe need a", "analysis We need a"])
def test_reasoning_that_never_reaches_its_final_channel_is_no_answer(text):
    assert read_whole(text, Expected()).answer == ""


@pytest.mark.parametrize(
    "unit", ['"\\', "\\'", " ", "a<arg_key><tool_call>", "```\n{```\n", "get_time(\n"], ids=ascii
)
@pytest.mark.parametrize("start", ["<tool_call>{", "<tool_call>", "<function=", "```\n{", ""])
def test_a_long_broken_call_runs_nothing(start, unit):
    text = start + unit * (60_000 // len(unit)) + "("

    assert read_whole(text, Expected({"get_time": {}})).calls == []


def test_a_string_that_is_not_closed_is_read_once_to_the_end():
    with pytest.raises(ValueError, match="not closed"):
        closing_end('{"a}', 0)


def test_fences_count_against_the_candidates_for_a_call():
    def calls_after(fences):
        text = "```\nsay hi\n```\n" * fences + samples.TEXT_CALLS["fenced JSON"]
        return len(read_whole(text, Expected({"give_food": {}})).calls)

    assert (calls_after(MAX_CALL_CANDIDATES - 1), calls_after(MAX_CALL_CANDIDATES)) == (1, 0)


@each(samples.TEXT_CALLS)
async def test_a_call_written_as_text_becomes_a_real_call(ask, text):
    for reply in both_ways(text):
        answer = await ask(reply)

        assert (answer.text, calls_of(answer)) == ("", [("give_food", json.loads(FOOD))])


@pytest.mark.parametrize("form", ["hermes", "dsml", "bare JSON", "fenced JSON", "llama's Python"])
async def test_a_sentence_before_a_call_is_kept(ask, form):
    answer = await ask(f"One moment.\n{samples.TEXT_CALLS[form]}")

    assert (answer.text, len(answer.tool_calls)) == ("One moment.", 1)


async def test_several_calls_in_one_text_are_all_made(ask):
    answer = await ask(f"<tool_call>{CALL}</tool_call> and <tool_call>get_time</tool_call>")

    assert [name for name, _arguments in calls_of(answer)] == ["give_food", "get_time"]


async def test_an_unquoted_argument_gets_the_type_in_the_tools_schema(ask):
    answer = await ask(samples.TEXT_CALLS["qwen's XML"].replace("bread", "42"))

    assert calls_of(answer) == [("give_food", {"food": "42", "count": 3})]


@each(samples.BAD_CALLS)
async def test_a_call_that_cannot_be_run_fails_over_with_no_cool_down(rig, make_provider, text):
    first, second = make_provider(), make_provider()
    await rig.start(first=first.url, second=second.url)
    first.replies(text)

    answer = await rig.ask(tools=TOOLS, tools_are_optional=True)

    assert (answer.model, rig.status("first").state) == ("second.m", "ready")


@pytest.mark.parametrize("text", samples.ORDINARY_TEXTS)
async def test_text_that_only_resembles_a_mark_comes_through_whole(ask, text):
    for reply in both_ways(text):
        assert (await ask(reply)).text == text


@pytest.mark.parametrize(
    "options", [{"wants_json": True}, {"params": {"response_format": {"type": "json_object"}}}]
)
async def test_json_that_was_asked_for_is_no_call_unless_it_names_an_offered_tool(ask, options):
    wanted = '{"name": "fireball", "parameters": {"power": 2}}'

    assert (await ask(f"<thinking>Hm.</thinking>{wanted}<|eot_id|>", **options)).text == wanted
    assert (await ask(CALL, **options)).tool_calls


@pytest.mark.parametrize("options", [{"tools": []}, {"params": {"tool_choice": "none"}}])
@pytest.mark.parametrize("form", ["hermes", "kimi", "bare JSON", "fenced JSON"])
async def test_a_gateway_client_that_allows_no_calls_keeps_its_own_markup(ask, form, options):
    text = samples.TEXT_CALLS[form]

    answer = await ask(f"<think>Hm.</think>{text}<|im_end|>", tools_are_optional=False, **options)

    assert (answer.text, calls_of(answer)) == (text, [])


async def test_a_mark_is_found_when_the_network_splits_its_characters(ask):
    chunk = {"choices": [{"delta": {"content": "犬\u2028です。<｜end▁of▁sentence｜>"}}]}
    body = f"data: {json.dumps(chunk, ensure_ascii=False)}\n\ndata: [DONE]\n\n".encode()

    answer = await ask((200, {}, (bytes([byte]) for byte in body)))

    assert answer.text == "犬\u2028です。"


async def test_a_model_that_spends_its_cap_on_thinking_parts_is_given_more_room(rig, provider):
    await rig.start(main=provider.url)
    thought = event(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}])
    provider.replies(streamed(thought, finish="length"), streamed(thought, ANSWER))

    assert (await rig.ask()).text == ANSWER
    assert [request.body["max_tokens"] for request in provider.requests] == [2048, 8192]
