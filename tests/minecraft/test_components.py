import json

from hypothesis import given
from hypothesis import strategies as st

from bridge.minecraft.components import split
from bridge.text.spans import Span, safe_to_show

HEAD = "execute as 8667ba71-b85a-4004-af54-457a9734eed7 run tellraw @s"


def commands(head, spans):
    return [f"{head} {component}" for component in split(spans, len(head))]


def messages(*spans):
    return [json.loads(command.removeprefix(HEAD)) for command in commands(HEAD, spans)]


def text_of(message):
    return "".join(part if isinstance(part, str) else part["text"] for part in message)


RUNS = st.tuples(st.text(min_size=1, max_size=5) | st.sampled_from(' \n"\\語'), st.integers(1, 700))
TEXTS = st.lists(RUNS, max_size=5).map(lambda runs: "".join(text * n for text, n in runs))
SPANS = st.builds(
    Span, TEXTS, st.sampled_from([None, "red"]), st.booleans(), suggest=st.none() | TEXTS
)


@given(st.lists(SPANS, max_size=4))
def test_any_text_fits_packets_with_nothing_lost(spans):
    for command in commands(HEAD, spans):
        assert len(command.encode()) <= 1446
        assert "  " not in command

    left = "".join(safe_to_show(span.text) for span in spans)
    for shown in map(text_of, messages(*spans)):
        assert left.startswith(shown)
        left = left.removeprefix(shown).removeprefix("\n")  # A new message is a new line.
    assert left == ""


def test_a_long_line_breaks_between_words():
    shown = [text_of(message) for message in messages(Span("слово " * 400))]

    assert len(shown) > 1
    assert all(text.endswith("слово ") for text in shown)


def test_accents_and_emoji_are_not_parted():
    for cluster in ("e\u0301", "👩\u200d👩\u200d👧", "👍🏽"):
        shown = [text_of(message) for message in messages(Span("x"), Span(cluster * 900))]

        assert {text.lstrip("x").replace(cluster, "") for text in shown} == {""}


def test_text_that_looks_like_a_component_or_a_colour_code_is_only_text():
    typed = '"},{"selector":"@a"} $(x)'

    assert messages(Span(f"§k{typed}\x1b[31m")) == [["", {"text": typed}]]
