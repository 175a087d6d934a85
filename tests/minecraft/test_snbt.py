"""The SNBT reader, against the stand-in's printer and against noise."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.features.datapack.writer import Writer
from bridge.minecraft import snbt
from tests.standin import nbt
from tests.standin.reader import Reader
from tests.standin.snbt_printer import compact, pretty
from tests.standin.snbt_reader import read_tag
from tests.standin.versions import Version

VERSIONS = st.sampled_from([Version.parse("1.21.1"), Version.parse("26.3")])
TEXT = st.text(st.sampled_from("\"'\\\n\t\x01 <.>{[,:§🐷") | st.characters(codec="utf-8"))


def integers(kind):
    half = 2 ** (nbt.BITS[kind] - 1)
    return st.integers(-half, half - 1).map(kind)


def floats(width):
    return st.floats(allow_nan=False, allow_infinity=False, width=width)


ARRAYS = [nbt.ByteArray, nbt.IntArray, nbt.LongArray]
TAGS = st.recursive(
    st.one_of(
        TEXT,
        floats(64),
        floats(32).map(nbt.Float),
        *map(integers, nbt.BITS),
        *(st.lists(integers(array.element), max_size=4).map(array) for array in ARRAYS),
    ),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT.filter(bool), inner),
    max_leaves=12,
)


def as_printed(tag):
    """A float is printed with only the digits that its 32 bits need."""
    if isinstance(tag, dict):
        return {key: as_printed(item) for key, item in tag.items()}
    if isinstance(tag, list):
        return [as_printed(item) for item in tag]
    return pytest.approx(tag, rel=1e-6, abs=1e-44) if isinstance(tag, nbt.Float) else tag


@given(TAGS, VERSIONS, st.sampled_from([pretty, compact]))
def test_what_a_server_prints_is_read_back(tag, version, printer):
    assert snbt.parse(printer(tag, version)) == as_printed(tag)


@given(TAGS)
def test_kept_types_make_the_same_tag_again(tag):
    version = Version.parse("26.3")
    value = snbt.parse(pretty(tag, version), keep_types=True)

    again = read_tag(Reader(Writer(is_modern=True).literal(value), version))

    assert nbt.same(again, tag)


@settings(max_examples=500)
@given(st.text("{}[]:,;\"'\\ xuIB01.-eEbLf<>\n") | st.text(), st.booleans())
def test_noise_is_read_or_refused_and_nothing_else(text, keep_types):
    try:
        value = snbt.parse(text, keep_types=keep_types)
    except ValueError as error:
        assert "SNBT" in str(error) or "cut it short" in str(error)
    else:
        assert isinstance(value, int | float | str | list | dict)


@given(TAGS, VERSIONS, st.data())
def test_a_reply_that_stops_early_is_never_taken_for_whole(tag, version, data):
    text = pretty({"it": tag}, version)

    with pytest.raises(ValueError, match="not SNBT"):
        snbt.parse(text[: data.draw(st.integers(0, len(text) - 1))])


@pytest.mark.parametrize("text", ["[1, <...>]", "{a: {<...>}}", "[I; 1, <...>]", "[<...>]"])
def test_what_the_server_left_out_is_noticed(text):
    with pytest.raises(snbt.CutShortError):
        snbt.parse(text)


@pytest.mark.parametrize("opening", ["[", "{a:"])
def test_deep_nesting_is_refused(opening):
    with pytest.raises(ValueError, match="nested over 128"):
        snbt.parse(opening * 1_000_000)


@pytest.mark.parametrize("text", ["1b}", "[I;1]]", "1b run op a", "1.0f\n", '"a"', 5, None])
def test_only_a_number_or_an_array_passes_as_a_typed_literal(text):
    assert snbt.typed_literal({snbt.TYPED: text}) is None
