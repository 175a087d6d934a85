import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.text.spans import Span, safe_to_show
from bridge.text.word_filter import check_words, find_blocked_word, star_out

WORDS = ("ass", "Grief*", "*hack*", "free op", "ёрш", "рот", "バカ", "a.b")


def starred(*texts):
    return [span.text for span in star_out([*map(Span, texts)], WORDS)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("You ASS!", "You ***!"),
        ("ａｓｓ áss аss a\u200bss", "*** *** *** ****"),
        ("a§css", "***"),
        ("my_ass", "my_***"),
        ("griefers came", "******** came"),
        ("lifehacks", "life*****"),
        ("free \n op", "**** \n **"),
        ("ЕРШ pот", "*** ***"),
        ("free-op", "*******"),
        ("おまえはばかだ ﾊﾞｶ", "おまえは**だ ***"),
        ("これはassです", "これは***です"),
    ],
)
def test_a_word_is_found_however_it_is_written(text, shown):
    assert find_blocked_word(text, WORDS)
    assert starred(text) == [shown]


@pytest.mark.parametrize(
    "text", ["grass class assist", "antigrief", "free options", "ハカ", "axb", "flower pot"]
)
def test_a_word_that_only_holds_one_passes(text):
    assert not find_blocked_word(text, WORDS)
    assert starred(text) == [text]


def test_a_word_may_run_across_styles():
    assert starred("an a", "ss here") == ["an *", "** here"]


@given(st.lists(st.text("asｓ ßﬁé\u0301\u200bバ§", max_size=8), max_size=4))
def test_starring_out_leaves_no_word_and_moves_no_text(texts):
    shown = starred(*texts)

    assert [*map(len, shown)] == [len(safe_to_show(text)) for text in texts]
    assert not find_blocked_word("".join(shown), WORDS)


@pytest.mark.parametrize("word", ["", "*", " * ", "one, two", "f*ck"])
def test_an_entry_that_would_block_all_or_nothing_is_an_error(word):
    with pytest.raises(ValueError, match="its own quotes"):
        check_words([word])


def test_a_blocked_word_does_not_come_back_by_translation_or_on_hover():
    spans = [Span("Ass ", translate="a"), Span("§aStick", translate="b", hover="an ass")]

    assert star_out(spans, WORDS) == [Span("*** "), Span("Stick", translate="b", hover="an ***")]
