"""Streams whose pieces repeat, move or end in unusual ways."""

import json

import pytest

from tests.ai.samples import FOOD, TOOLS
from tests.mock_provider import event, streamed

DONE = b"data: [DONE]\n\n"
GIVE, TIME = ("give_food", FOOD), ("get_time", "{}")
HEAD, TAIL = FOOD[:9], FOOD[9:]
APPLE = FOOD.replace("bread", "apple")


def part(index=0, call_id=None, name=None, arguments=None):
    function = {"name": name, "arguments": arguments}
    return event(tool_calls=[{"index": index, "id": call_id, "function": function}])


def last_chunk(**message):
    choice = {"delta": {}, "message": message, "finish_reason": "stop"}
    return b"data: %b\n\n" % json.dumps({"choices": [choice]}).encode()


@pytest.fixture
async def first(rig, make_provider, provider):
    first = make_provider()
    await rig.start(first=first.url, second=provider.url)
    return first


CALLS = {
    "a moving index": ([part(0, "a", "give_food", HEAD), part(1, None, None, TAIL)], [GIVE]),
    "a new id and the name on each piece": (
        [part(0, "a", "give_food", HEAD), part(0, "b", "give_food", TAIL)],
        [GIVE],
    ),
    "a name in pieces, with new ids": (
        [part(0, "a", "give_"), part(0, "b", "food"), part(0, "c", None, FOOD)],
        [GIVE],
    ),
    "a new index, a new id and the name on each piece": (
        [part(n, f"id{n}", "give_food", text) for n, text in enumerate(["", HEAD, TAIL])],
        [GIVE],
    ),
    "the same, with an object as a value": (
        [part(0, "a", "give_food", HEAD), part(1, "b", "give_food", '{"id": 1}}')],
        [("give_food", HEAD + '{"id": 1}}')],
    ),
    "the rest of a name after some arguments": (
        [part(0, "a", "give_", HEAD), part(0, None, "food", TAIL)],
        [GIVE],
    ),
    "a growing name": ([part(0, "a", "give"), part(0, None, "give_food", FOOD)], [GIVE]),
    "a name after its arguments": ([part(0, "a", None, FOOD), part(0, None, "give_food")], [GIVE]),
    "a channel mark": ([part(0, "a", "give_food<|channel|>commentary", FOOD)], [GIVE]),
    "a namespace": ([part(0, "a", "functions.give_food", FOOD)], [GIVE]),
    "growing arguments": ([part(0, "a", "give_food", HEAD), part(0, None, None, FOOD)], [GIVE]),
    "the arguments again": (
        [part(0, "a", "give_food", HEAD), part(0, None, None, TAIL), part(0, "a", *GIVE)],
        [GIVE],
    ),
    "a placeholder": ([part(0, "a", "give_food", "{}"), part(0, None, None, FOOD)], [GIVE]),
    "two at one index": ([part(0, "a", "get_time"), part(0, "b", *GIVE)], [TIME, GIVE]),
    "two with no index or id": ([part(None, None, *TIME), part(None, None, *GIVE)], [TIME, GIVE]),
    "two with one id": (
        [part(0, "a", *GIVE), part(1, "a", "give_food"), part(1, "a", None, APPLE)],
        [GIVE, ("give_food", APPLE)],
    ),
    "two of one tool, interleaved": (
        [
            *(part(index, f"id{index}", "give_food", HEAD) for index in (0, 1)),
            part(0, None, None, TAIL),
            part(1, None, None, APPLE[9:]),
        ],
        [GIVE, ("give_food", APPLE)],
    ),
    "the whole message again": (
        [
            part(0, "a", *GIVE),
            last_chunk(tool_calls=[{"function": {"name": "give_food", "arguments": FOOD}}]),
        ],
        [GIVE],
    ),
}


@pytest.mark.parametrize(("parts", "calls"), CALLS.values(), ids=CALLS.keys())
async def test_calls_are_put_together_from_their_pieces(rig, first, parts, calls):
    first.replies(streamed(*parts, finish="tool_calls"))

    made = (await rig.ask(tools=TOOLS)).tool_calls

    assert [tuple(call["function"].values()) for call in made] == calls
    assert len({call["id"] for call in made}) == len(calls)


LONG = "Feed it bones until hearts appear, and then it is yours."


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ([LONG[:end] for end in range(1, len(LONG) + 1)], LONG),
        (["Feed", "Feed it", "Feed it", "Feed it bones."], "Feed it bones."),
        (["Yes", "Yes."], "Yes."),
        (["Feed ", "it.", "Feed it."], "Feed it."),
        ([LONG, LONG], LONG + LONG),
        (["<think>Hm.</think>", LONG, LONG], LONG + LONG),
        (["<think>Hm.</th", "ink>\n", "Feed ", "it.", "Feed it."], "Feed it."),
        (["Feed ", "it.", "Feed it.", "\n"], "Feed it."),
        (["Feed", "Feed it", "Feed it.", "\n"], "Feed it."),
        (["Yes", ".", "Yes."], "Yes."),
        (["ha", "ha!"], "haha!"),
        (["1", "00", "100"], "100100"),
        (["Row, ", "row.", "Row, row.", " ", "Done."], "Row, row.Row, row. Done."),
        (["Feed ", "it.", last_chunk(content="Feed it.")], "Feed it."),
        (["Feed ", last_chunk(content="Feed it.")], "Feed it."),
        (["Wolf \ud83d", "\udc3a!"], "Wolf 🐺!"),
        (["1", "10"], "110"),
        (["*", "**Yes***"], "***Yes***"),
        (["Hip hip! ", "Hip hip! "], "Hip hip! Hip hip!"),
        (["Row, ", "row. ", "Row, row. ", "Done."], "Row, row. Row, row. Done."),
        (["- 1 Stick\n", "- 1 Stick\n", "- 1 Coal"], "- 1 Stick\n- 1 Stick\n- 1 Coal"),
    ],
    ids=ascii,
)
async def test_text_is_kept_as_often_as_the_model_wrote_it(rig, first, pieces, text):
    first.replies(streamed(*pieces))

    assert (await rig.ask()).text == text


@pytest.mark.parametrize("separator", [b"\n\n", b"\n"])
async def test_a_stream_that_ends_with_done_is_whole(rig, first, separator):
    events = [event(content="Hel"), event(content="lo"), DONE]
    first.replies(streamed(*(one.rstrip() + separator for one in events), finish=None))

    answer = await rig.ask()

    assert (answer.model, answer.text, answer.is_cut_short) == ("first.m", "Hello", False)


async def test_done_in_the_middle_of_a_call_is_a_broken_stream(rig, first):
    first.replies(streamed(part(0, "a", "give_food", HEAD), DONE, finish=None))

    assert (await rig.ask(tools=TOOLS)).model == "second.m"


@pytest.mark.parametrize("reason", ["network_error", "abort", "MALFORMED_FUNCTION_CALL"])
async def test_a_finish_reason_that_means_failure_fails_over(rig, first, reason):
    first.replies(streamed("To tame a", event(reason)))

    assert (await rig.ask()).model == "second.m"


@pytest.mark.parametrize("reason", ["sensitive", "SAFETY"])
async def test_a_finish_reason_that_means_a_filter_is_a_refusal(rig, first, reason):
    first.replies(streamed("To tame a", finish=reason))

    assert (await rig.failure()).kind == "REFUSED"
