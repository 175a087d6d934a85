import asyncio
import itertools
import json
from functools import partial

import pytest

from tests.harness import KEY, eventually, until
from tests.mock_provider import event, streamed
from tests.rigs.ai_service import NO_LUCK, one_model

PAUSE = 0.1  # This is long enough for a reader to get the text so far.


@pytest.fixture
async def first(rig, make_provider, provider):
    first = make_provider()
    await rig.start(NO_LUCK + "requestTimeoutSeconds = 2", first=first.url, second=provider.url)
    return first


class Reader:
    """Shows all that it is given."""

    def __init__(self):
        self.texts = []
        self.has_joined = False

    def show(self, progress):
        self.has_joined = True
        if progress.text:
            self.texts.append(progress.text)
            progress.mark_shown()


def error_event(**error):
    return b"event: error\ndata: %b\n\n" % json.dumps({"error": error}).encode()


@pytest.mark.usefixtures("real_sockets")
async def test_text_is_told_as_it_comes_and_the_usage_is_the_providers(rig, first):
    await rig.start(first=first.url)
    reader = Reader()
    until_shown = partial(eventually, lambda: reader.texts)
    first.replies(
        streamed(b": keep-alive\n\ndata: ping\n\n", "One. ", until_shown, "Two.", tokens=77)
    )

    answer = await rig.ask(on_change=reader.show)

    assert (reader.texts[0], answer.text, answer.tokens.total) == ("One. ", "One. Two.", 77)
    assert not answer.is_cut_short


@pytest.mark.parametrize("tag", ["think", "THOUGHT"])
async def test_no_thought_and_no_key_is_told_wherever_the_chunks_end(rig, first, tag):
    reader, text = Reader(), f"Hi <{tag}>secret</{tag}>key {KEY} end"
    await rig.start(first=first.url)
    first.replies(streamed(*(step for letter in text for step in (letter, PAUSE))))

    answer = await rig.ask(on_change=reader.show)

    assert answer.text == "Hi key **** end"
    assert [t for t in reader.texts if "secret" in t or "<" in t or KEY[:4] in t] == []


async def test_a_model_seen_to_begin_in_thought_is_not_shown_until_that_ends(rig, first):
    reader = Reader()
    first.replies("Hmm</think>Hi", streamed("Hmm ", "</think>Hi ", PAUSE, "there"))
    await rig.ask()

    await rig.ask(on_change=reader.show)

    assert reader.texts[0] == "Hi "


@pytest.mark.parametrize(
    "reasoning", ["So, wolves.\n</think>", event(reasoning_content="So, wolves.")]
)
async def test_a_model_named_as_a_thinker_shows_no_reasoning_in_its_first_answer(
    rig, provider, reasoning
):
    reader = Reader()
    await rig.start(main=one_model(provider.url, name="deepseek-r1:8b"))
    steps = [*reasoning] if isinstance(reasoning, str) else [reasoning]
    slowly = [step for one in steps for step in (one, PAUSE)]
    provider.replies(streamed(*slowly, "Hi ", PAUSE, "there"))

    await rig.ask(on_change=reader.show)

    assert "Hi ".startswith(reader.texts[0])


@pytest.mark.parametrize(
    "end", [b"", event("error"), b'data: {"choi', error_event(message="Oops", status_code=500)]
)
async def test_a_broken_stream_fails_over_only_if_nothing_was_shown(rig, first, end):
    reader = Reader()
    first.replies(streamed("Half", end, finish=None), streamed("Half", PAUSE, end, finish=None))

    assert (await rig.ask()).model == "second.m"
    assert rig.status("first").state == "cooling down"
    rig.clock.advance(120)
    answer = await rig.ask(on_change=reader.show)

    assert (answer.model, answer.text, answer.is_cut_short) == ("first.m", "Half", True)


async def test_a_stream_that_stalls_after_it_was_shown_is_cut_at_the_time_out(rig, first):
    reader, never = Reader(), asyncio.Event()
    first.replies(streamed("Half", never))

    answer = await rig.ask(on_change=reader.show)

    assert (answer.text, answer.is_cut_short) == ("Half", True)


async def test_an_error_after_the_200_is_read_like_any_other(rig, first):
    first.replies(streamed(error_event(message="Try again in 9s", status_code=429)))

    await rig.ask()

    assert rig.status("first")[::2] == ("limited", 9)


async def test_tool_calls_are_put_together_with_or_without_an_index(rig, first):
    def part(arguments, name=None, **call):
        return event(tool_calls=[{"function": {"name": name, "arguments": arguments}, **call}])

    parts = [
        part('{"a"', "f", id="1", index=0),
        part("", "g", id="2", index=1),
        part(":1}", index=0),
    ]
    parts += [part("{}", "h", id="3", extra_content={"k": 1}), part("{}", "i", id="4")]
    first.replies(streamed(*parts, finish="tool_calls"))

    calls = (await rig.ask(tools=[{"type": "function"}])).tool_calls

    assert [(call["id"], *call["function"].values()) for call in calls] == [
        ("1", "f", '{"a":1}'),
        ("2", "g", "{}"),
        ("3", "h", "{}"),
        ("4", "i", "{}"),
    ]
    assert calls[2]["extra_content"] == {"k": 1}


async def test_one_who_joins_a_request_late_gets_the_text_from_its_start(rig, first):
    early, late = Reader(), Reader()
    go_on = asyncio.Event()
    first.replies(streamed("One ", go_on, "two", PAUSE))
    asking = asyncio.create_task(rig.ask(on_change=early.show))
    await until(lambda: early.texts)

    joining = asyncio.create_task(rig.ask(on_change=late.show))
    await until(lambda: late.has_joined)
    go_on.set()
    await asyncio.gather(asking, joining)

    assert (late.texts, len(first.requests)) == (["One two"], 1)


@pytest.mark.parametrize(
    "piece", [event(content="x" * 2**16), b"data: " + b"x" * 2**16], ids=["events", "one line"]
)
@pytest.mark.usefixtures("real_sockets")
async def test_a_stream_that_never_ends_is_left_at_the_limit(rig, first, provider, piece):
    await rig.start("maxOutputTokens = 1000000", first=first.url, second=provider.url)
    first.replies((200, {}, itertools.repeat(piece)))

    assert (await rig.ask()).model == "second.m"
    assert "over 2,097,152 bytes" in rig.errors.held["ai"][0].message


@pytest.mark.parametrize("text", ["Wrap it in `<think>` and `</think>`.", 'It ends at "</think>".'])
async def test_a_thinking_tag_in_quotes_is_text(rig, first, text):
    first.replies(f"<think>`x`</think>{text}")

    assert (await rig.ask()).text == text


async def test_the_unseen_text_of_a_failed_call_is_withdrawn(rig, first, provider):
    seen = []
    first.replies(streamed("Half", PAUSE, finish=None))
    provider.hold()
    asking = asyncio.create_task(rig.ask(on_change=lambda now: seen.append((now, now.text))))
    await until(lambda: provider.requests)

    progress, last_text = seen[-1]
    assert (last_text, progress.text) == ("Half", "")
    provider.release()
    await asking
