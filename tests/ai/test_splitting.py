"""However an answer is split, the player reads the same text, and no line twice."""

import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bridge import Markdown, Span
from bridge.ai.messages import Request
from bridge.ai.replies.completions import read_completion
from bridge.ai.replies.expected import Expected
from bridge.ai.replies.stream import Stream
from bridge.conversations import pages
from bridge.features.assistant.live import LiveAnswer
from tests.ai import samples

EXPECTED = Expected.of(Request([], tools=samples.TOOLS, tools_are_optional=True), has_tools=True)
LONG = "Wolves live in forests and taigas, mostly in packs of four or so, and they like bones. "
BLOCKS = [
    "Sure.",
    "You need:",
    "  Indented, with spaces after.  ",
    "- 2 Brick",
    "* 1 **Iron** Ingot\n  - from *ore*",
    "1. Dig\n2. Smelt",
    "64.",
    "# Wolves",
    "> A quote",
    "---",
    "Use *this\nway* now, or ~~that\nway~~.",
    "```mcfunction\nsay **hi**\n\nsay bye\n```",
    "| Sword | Damage |\n|---|--:|\n| Iron | 6 |\n| **Gold** | 4 |",
    "| Bow | Range | Uses |\n|---|---|\n| Long | 60 | 384 |",
    "```markdown\nPicks:\n| Pick | Speed |\n|---|---|\n| Iron | 6 |\nNo more.\n```",
    "Tool | Uses\n--- | ---\nAxe | 250",
    "\\[\n54 \\times 64\n= 3456\n\\]",
    "$$\n\\frac{a + b}{2}\n$$",
    LONG + "It holds \\( 9 \\times 3 \\) or $2 + 2$ items, for $5 and $10.",
    LONG + "**Never hit one. The pack turns on you.** See [the wiki page](https://example.com).",
    LONG + "Run `/give @s bone 2`, as 2*3 is 6 and _one more_ is 7.",
    "狼は森に住んでいます。骨をあげると、なつきます。" * 3,
    *samples.ORDINARY_TEXTS,
]
ANSWERS = st.lists(
    st.tuples(st.sampled_from(BLOCKS), st.sampled_from(["\n", "\n\n", "\n\n\n", " \n"])),
    min_size=1,
    max_size=5,
    unique_by=lambda block: block[0],
).map(lambda blocks: "".join(itertools.chain(*blocks)))
MARKS = st.sampled_from([samples.ANSWER, *samples.MARKED_ANSWERS.values()])
SIZES = st.lists(st.integers(1, 40), min_size=1, max_size=8)


def split(text, sizes):
    ends = itertools.takewhile(len(text).__gt__, itertools.accumulate(itertools.cycle(sizes)))
    return [text[start:end] for start, end in itertools.pairwise([0, *ends, len(text)])]


def render(text):
    return [Span("Sage: "), *Markdown(text)]


def chat_for(deltas):
    """Return the messages for a player whose chat is updated after every delta."""
    stream, live, messages = Stream(expected=EXPECTED), LiveAnswer(None, render), []
    for delta in deltas:
        stream.add({"choices": [{"delta": {"content": delta}}]})
        if text := stream.text(begins_in_thought=False):
            live.update(text)
            messages.append(live.take_unshown())
    whole = render(read_completion(stream.as_completion(), EXPECTED).text)
    return [*messages, pages.after(whole, live.shown_length(whole))]


def unstreamed(written):
    return read_completion({"choices": [{"message": {"content": written}}]}, EXPECTED).text


def as_read(messages):
    """Return each visible character with its style, and whether a word ends before it.

    A new message counts as a space. Japanese has none, and may be split after its punctuation.
    """
    read = []
    for message in messages:
        is_after_gap = True
        for letter, style in ((letter, span[1:]) for span in message for letter in span.text):
            if not letter.isspace():
                read.append((letter, style, is_after_gap))
            is_after_gap = letter.isspace() or letter in "。！？、，"
    return read


def test_a_lost_space_or_a_split_word_is_not_read_as_the_same_text():
    whole = as_read([[Span("Feed it")]])

    assert as_read([[Span("Feed")], [Span("it")]]) == whole
    assert as_read([[Span("Feed"), Span("it")]]) != whole
    assert as_read([[Span("Fe")], [Span("ed it")]]) != whole


@settings(max_examples=300)
@given(ANSWERS, MARKS, SIZES, st.booleans())
@example("Sure.\n\nYou need:\n- 2 Brick\n", samples.ANSWER, [7, 10, 10], False)
def test_the_player_reads_the_same_however_the_answer_is_split(answer, marks, sizes, is_cumulative):
    written = marks.replace(samples.ANSWER, answer)
    deltas = split(written, sizes)
    if is_cumulative and len(written) > 50:  # A few characters cannot be told from a true repeat.
        deltas = itertools.accumulate(deltas)

    assert as_read(chat_for(deltas)) == as_read([render(unstreamed(written))])


WITH_MARKS = samples.MARKED_ANSWERS | {f"call: {k}": v for k, v in samples.TEXT_CALLS.items()}


@pytest.mark.parametrize("written", WITH_MARKS.values(), ids=WITH_MARKS.keys())
def test_no_part_of_a_mark_is_passed_on_wherever_the_text_pauses(written):
    stream, passed_on = Stream(expected=EXPECTED), set()
    for letter in written:
        stream.add({"choices": [{"delta": {"content": letter}}]})
        passed_on.add(stream.text(begins_in_thought=False).strip())

    assert [text for text in passed_on if not samples.ANSWER.startswith(text)] == []
