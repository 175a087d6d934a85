"""One value changes, and every other line of the file stays."""

import tomllib

import pytest

from bridge.config.toml_edits import with_value, without

TWO_BLOCKS = "[[a]]\nx = 1\n\n# About b.\n[b]\ny = 1\n\n# The second.\n[[a]]\nx = 2 # why\n"


@pytest.mark.parametrize(
    ("before", "place", "value", "after"),
    [
        ("Max_Files = 1  # why\n", ("maxFiles",), 2, "Max_Files = 2  # why\n"),
        ("a = 1", ("b",), 2, "a = 1\nb = 2\n"),
        ("a = 1\r\n# On s.\r\n[s]\r\n", ("b",), 2, "a = 1\r\nb = 2\r\n# On s.\r\n[s]\r\n"),
        ("[s]\n# On t.\n[t]\n", ("s", "a"), 1, "[s]\na = 1\n# On t.\n[t]\n"),
        ("a = 1\n", ("s", "b"), True, "a = 1\n\n[s]\nb = true\n"),
        ("S.a = 1\n", ("s", "b"), 2, "S.a = 1\nS.b = 2\n"),
        ("s = {a = 1} # why\n", ("s", "a"), 2, "s = {a = 2} # why\n"),
        ("[P.x]\n", ("p", "y z", "a"), 1, '[P.x]\n\n[P."y z"]\na = 1\n'),
        ('w = [\n  "a", # why\n]\n', ("w", 1), "b", 'w = [\n  "a", # why\n  "b",\n]\n'),
        ('t = """\n[s]\na = 1\n"""\n', ("a",), 2, 't = """\n[s]\na = 1\n"""\na = 2\n'),
        (TWO_BLOCKS, ("a", 1, "x"), 3, TWO_BLOCKS.replace("2", "3")),
        (TWO_BLOCKS, ("a", 0, "z"), 3, TWO_BLOCKS.replace("x = 1\n", "x = 1\nz = 3\n")),
        (TWO_BLOCKS, ("a", 2), {"x": 3}, TWO_BLOCKS + "\n[[a]]\nx = 3\n"),
        ("a = []\nb = 1\n", ("a", 0), {"x": 3}, "b = 1\n\n[[a]]\nx = 3\n"),
    ],
)
def test_a_value_is_written_in_the_files_own_style(before, place, value, after):
    assert with_value(before, place, value) == after


def test_a_removed_block_leaves_the_comments_of_the_next_section():
    assert without(TWO_BLOCKS, ("a", 0)) == TWO_BLOCKS.removeprefix("[[a]]\nx = 1\n")


def test_blocks_that_are_written_inline_are_changed_there():
    text = with_value("a = [{x = 1}, {x = 2}]\n", ("a", 2), {"x": 3, "p": {"q": [1]}})
    text = without(with_value(text, ("a", 1, "y"), "new"), ("a", 0))

    assert tomllib.loads(text) == {"a": [{"x": 2, "y": "new"}, {"x": 3, "p": {"q": [1]}}]}
