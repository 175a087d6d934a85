"""Whatever the bridge writes into storage, the stand-in reads back the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.features.datapack.mailbox import repair_split
from bridge.features.datapack.writer import Writer
from bridge.minecraft.connection import MAX_COMMAND_BYTES

SERVERS = [
    ("vanilla", "1.21.1", Writer(is_modern=False)),
    ("paper", "1.21.1", Writer(is_modern=False, collapses_spaces=True)),
    ("spigot", "26.3", Writer(is_modern=True)),
]
CHARACTERS = st.sampled_from(" \"'\\\n§$({}]🐷") | st.characters(min_codepoint=1, codec="utf-8")
TEXT = st.text(CHARACTERS, max_size=30)
LONG_TEXT = st.builds(lambda text, times: text * times, TEXT, st.integers(1, 120))
VALUES = st.recursive(
    st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT.map(lambda text: text * 8),
    lambda inner: (
        st.lists(inner, max_size=6)
        | st.dictionaries(st.text("ab1.\"'\\[語", min_size=1, max_size=4), inner, max_size=6)
    ),
    max_leaves=40,
)


def written(server, writer, value):
    for command in writer.commands("a:b", "it", value):
        assert len(command.text.encode()) <= MAX_COMMAND_BYTES
        server.run(command.text)
    assert server.rejected == []
    return server.storage("a:b")["it"]


@pytest.mark.parametrize(("flavor", "version", "writer"), SERVERS)
def test_any_text_arrives_whole_in_its_parts(make_server, flavor, version, writer):
    server = make_server(flavor, version)

    @settings(max_examples=60)
    @given(LONG_TEXT)
    def check(text):
        assert "".join(written(server, writer, list(writer.parts(text)))) == text

    check()


def test_any_value_arrives_whole(make_server):
    server = make_server("spigot", "26.3")

    @given(VALUES)
    def check(value):
        assert written(server, Writer(is_modern=True), [value] * 5) == [value] * 5

    check()


def test_where_spaces_collapse_a_string_inside_a_value_keeps_its_width(make_server):
    flavor, version, writer = SERVERS[1]

    assert written(make_server(flavor, version), writer, ["a   b"]) == ["a \xa0\xa0b"]


@given(st.text("a?é語🐷", max_size=300), st.integers(0, 63))
def test_two_readings_that_were_split_apart_give_the_text(text, offset):
    def as_read(padding):
        data = b"." * padding + text.encode()
        pieces = (data[at : at + 64].decode(errors="replace") for at in range(0, len(data), 64))
        return "".join(pieces)[padding:]

    assert repair_split(as_read(offset), as_read(offset + 10)) == text
