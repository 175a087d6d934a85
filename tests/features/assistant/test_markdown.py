import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge import Span
from bridge.conversations import pages
from bridge.text.markdown import to_spans


def shown(text):
    return "".join(span.text for span in to_spans(text))


def test_marks_become_styles():
    assert to_spans("**a *b*** ~~c~~ `/warp`") == [
        Span("a ", bold=True),
        Span("b", bold=True, italic=True),
        Span(" "),
        Span("c", strikethrough=True),
        Span(" "),
        Span("/warp", "aqua"),
    ]


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("# Title\n\nOne\ntwo", "Title\nOne\ntwo"),
        ("- a\n  * b\n\n3. c\n4) d", "• a\n  • b\n3. c\n4) d"),
        ("> a\n\n```mcfunction\nsay **hi**\n```", "│ a\nsay **hi**"),
        (
            "| Sword | Damage |\n|---|--:|\n| **Iron** | 6 |\n| Gold | |\nThat is all.",
            "Sword: Iron, Damage: 6\nGold\nThat is all.",
        ),
        ("| A | B | C |\n|---|---|\n| 1 | 2 | 3 |", "A: 1, B: 2, C: 3"),
        ("| A | B |\n|---|---|---|\n| 1 | 2 | 3 |", "A: 1, B: 2, 3"),
        ("```markdown\n# T\n| A | B |\n|---|---|\n| 1 | 2 |\nEnd\n```", "# T\nA: 1, B: 2\nEnd"),
        ("```\nA | B\n--|--\n1 | 2\n```", "A: 1, B: 2"),
        ("```sql\nA | B\n--|--\n```", "A | B\n--|--"),
        ("| | | |\n|-|-|-|\n| | A | |\n| B | B | B |", "-, A, -\nB, B, B"),
        (
            r"So \( 54 \times 64 = 3456 \), or $\frac{a + b}{2}$.",
            "So 54 × 64 = 3456, or (a + b)/2.",
        ),
        ("\\[\n2^{n+1} \\approx \\boxed{\\text{5% more}}\n\\]", "2^(n+1) ≈ 5% more"),
        (r"$$\left\lceil \dfrac{7}{2} \right\rceil$$ and $x$", "⌈7/2⌉ and x"),
        (r"9 \times 3 is \boxed{27}, but `\times` is code", r"9 × 3 is 27, but \times is code"),
        ("[wiki](https://example.com/a_b)", "wiki (https://example.com/a_b)"),
    ],
)
def test_blocks_and_links_read_well_in_chat(markdown, text):
    assert shown(markdown) == text


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2 * 3 * 4 and 2**3**4",
        "oak_log_top",
        r"C:\a\*b \\ &amp; <b>_</b>",
        "64.",
        "-59",
        "[a]: b_",
        "**",
        "$5 and $10, or $5-$10, or 5$ and 10$",
        "$say $(name) and $(other), in $HOME/$USER",
        r"C:\times \[AiDb\] a | b",
        r"\(\binom{5}{2}\) and \(\frac{1\)",
    ],
)
def test_what_only_looks_like_markdown_is_left_alone(text):
    assert shown(text) == text


MARKS = [
    "*",
    "**",
    "_",
    "`",
    "```",
    "~~",
    "# ",
    "> ",
    "- ",
    "1. ",
    "\n",
    "\n\n",
    " ",
    "    ",
    "[",
    "](",
    ")",
    "a",
    "語",
]


@given(st.lists(st.sampled_from(MARKS), max_size=60).map("".join))
def test_no_letter_is_lost_and_nothing_is_clickable(text):
    spans = to_spans(text)

    assert sorted(re.findall("[a語]", shown(text))) == sorted(re.findall("[a語]", text))
    assert not any(span.suggest for span in spans)


@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "語", "End. ", "\n", "x"]), st.integers(1, 400)),
        max_size=6,
    )
)
def test_pages_hold_the_whole_answer_in_order(runs):
    answer = [Span(text * times, bold=bool(times % 2)) for text, times in runs]

    def letters(spans):
        return [(letter, span.bold) for span in spans for letter in span.text if letter != "\n"]

    assert letters(span for page in pages.split(answer) for span in page) == letters(answer)


def test_text_full_of_brackets_is_shown_as_it_is():
    text = "**a** " + "[" * 501

    assert to_spans(text) == [Span(text)]


def test_the_lines_before_a_limit_is_passed_keep_their_look():
    assert shown("**a**\n\n**b** " + "[" * 501) == "a\n**b** " + "[" * 501


def test_an_answer_of_a_great_many_spans_is_cut_into_pages_that_keep_their_styles():
    spans = [Span("a", bold=True), Span(""), Span("b\n")] * 1_000_000

    first, second, *_ = pages.split(spans)

    assert first == second == [Span("a", bold=True), Span("b\n")] * 15 + [spans[0], Span("b")]
