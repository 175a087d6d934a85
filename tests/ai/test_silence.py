"""The time-out counts silence. Each stream here is paced to outlast a time-out of one second."""

import asyncio
import itertools

import pytest

from tests.harness import NO_WAIT, until
from tests.mock_provider import completion, event, streamed
from tests.rigs.ai_service import NO_LUCK, one_model
from tests.rigs.simulation import play

SIGNS_OF_LIFE = {
    "text": event(content="la "),
    "reasoning": event(reasoning_content="hm "),
    "encrypted reasoning": event(reasoning_details=[{"type": "reasoning.encrypted", "data": "x"}]),
    "thinking parts": event(content=[{"type": "thinking", "thinking": "hm "}]),
    "a tool call": event(tool_calls=[{"index": 0, "function": {"arguments": " "}}]),
}


def for_two_seconds(piece):
    return streamed(*[piece, 0.05] * 40, "Done.")


@pytest.fixture(autouse=True)
async def _start(rig, provider):
    await rig.start(f"{NO_LUCK}{NO_WAIT}requestTimeoutSeconds = 1", main=one_model(provider.url))


@pytest.mark.parametrize("piece", SIGNS_OF_LIFE.values(), ids=SIGNS_OF_LIFE.keys())
async def test_a_model_that_is_still_writing_is_not_down(rig, provider, piece):
    provider.replies(for_two_seconds(piece))

    assert (await rig.ask()).text.endswith("Done.")
    assert rig.points("main") == 0


@pytest.mark.parametrize(
    ("piece", "message"),
    [
        (b": keep-alive\n\n", "The model sent no text for 1 s"),
        (event(content=""), "The model sent no text for 1 s"),
        (event(content="la "), "The answer was not finished within 5 s"),
    ],
)
async def test_a_stream_that_never_ends_times_out(rig, provider, piece, message):
    provider.replies((200, {}, itertools.cycle([0.05, piece])))

    assert message in str(await rig.failure())


async def test_waiting_behind_an_answer_at_a_one_slot_server_is_not_silence(rig, provider):
    slot = asyncio.Lock()

    async def in_turn(request):
        _status, _headers, events = for_two_seconds("la ")
        async with slot:
            async for piece in play(
                events if request.last_text == "first" else streamed("Mine.")[2]
            ):
                yield piece

    provider.behaviour = lambda request: (200, {}, in_turn(request))
    ahead = asyncio.create_task(rig.ask("first"))
    await until(slot.locked)

    assert (await rig.ask("second", by="another")).text == "Mine."
    assert (await ahead).text.endswith("Done.")


async def test_each_answer_restarts_the_overall_time_out_of_those_behind_it(rig, provider):
    slot = asyncio.Lock()

    async def in_turn(_request):
        async with slot:
            return await asyncio.sleep(0.9, completion("ok"))

    provider.behaviour = in_turn

    answers = await asyncio.gather(*(rig.ask(f"q{n}", by=f"p{n}") for n in range(8)))

    assert ([answer.text for answer in answers], rig.points("main")) == (["ok"] * 8, 0)
