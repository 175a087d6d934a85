import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.commands.parser.arguments import Integer
from bridge.commands.parser.tree import Tree
from bridge.common.paths import Paths
from bridge.features import build_host
from tests.harness import ROOT

TREE = build_host(Paths(ROOT)).commands.tree
WORDS = "dbwapi model keyname add limit daily db set global ai errors help 5 -1 true \" ' \\"
LINES = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4)).map(" ".join)


@given(LINES.map("dbwapi {}".format))
def test_any_line_ends_in_a_command_or_an_error_within_it(line):
    parse = TREE.parse(line)

    assert (parse.command is None) != (parse.error is None)
    assert parse.error is None or 0 <= parse.error.cursor <= len(line)


@given(st.lists(st.text(min_size=1), min_size=3, max_size=3))
def test_a_shells_arguments_arrive_as_they_were(words):
    assert TREE.parse(TREE.join(["dbwapi", "keyname", "add", *words])).values == words


def test_the_rest_of_a_line_is_not_quoted_again():
    line = TREE.join(["dbwapi", "db", "set", "guild", "global", "a key", '{"a": 1}'])

    assert TREE.parse(line).values == ["guild", "a key", '{"a": 1}']


def test_a_number_of_any_length_is_a_mistake_and_no_crash():
    assert TREE.parse("dbwapi ai errors " + "9" * 10_000).error.kind.name == "INVALID_INT"


@pytest.mark.parametrize(
    "usage", ["rank <name>", "rank <other> up", "rank [a] <b>", "rank <na me>"]
)
def test_a_usage_line_that_clashes_or_cannot_be_read_is_refused(usage):
    tree = Tree()
    tree.add("rank <name> [level]", "first", {"level": Integer()})

    with pytest.raises(ValueError, match="rank"):
        tree.add(usage, "second", {})
