"""FTB's dialect of SNBT, with the forms that FTB Library's `SNBTParser` accepts."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.minecraft import snbt
from bridge.minecraft.content.quests import ftb_snbt

LOOSE = [
    ('# It\'s "odd": {\n{\n\t// b: 2\n  a: 1\n#c: 3\n}', {"a": 1}),
    ('{a: [\n"x"\n#"y"\n  //"z"\n#w\n]}', {"a": ["x"]}),
    ("{a:\n# why\n1}", {"a": 1}),
    ("{\r# note\ra: 1\r}", {"a": 1}),
    ("{a: 1 #note\nb: [1 # one\n2 //two\n] // end\n}", {"a": 1, "b": [1, 2]}),
    ("{a = 1, 'b'=true}", {"a": 1, "b": 1}),
    ("{,a: 1,, b: [,1,,2,],}", {"a": 1, "b": [1, 2]}),
    ("{имя: Сад, 名前: 庭}", {"имя": "Сад", "名前": "庭"}),
    ("{color: #ff0000 all: [#a, @b]}", {"color": "#ff0000", "all": ["#a", "@b"]}),
    ("{a: [ i ; 1\n2] b: [l;3L]}", {"a": [1, 2], "b": [3]}),
    ("{a: -∞d b: NaN}", {"a": "-∞d", "b": "NaN"}),
    ("{a: null b: [END] c: 'end'}", {"b": [], "c": "end"}),
    ("{a:\x011}\n} left over", {"a": 1}),
]


@pytest.mark.parametrize(("text", "value"), LOOSE)
def test_a_quest_file_may_have_what_a_servers_reply_may_not(text, value):
    assert ftb_snbt.parse(text) == value
    with pytest.raises(ValueError, match="not SNBT"):
        snbt.parse(text)


def test_a_comments_mark_in_a_string_is_text():
    text = '{a: "# 1 // https://example.org", b: ["#x", "// y"]}'

    assert ftb_snbt.parse(text) == snbt.parse(text)
    assert ftb_snbt.parse(text) == {"a": "# 1 // https://example.org", "b": ["#x", "// y"]}


@pytest.mark.parametrize("text", ["", "# only", "[1]", "{a: 1", "{a 1}", '{a: "x}', "{a: }"])
def test_a_broken_file_is_refused(text):
    with pytest.raises(ValueError, match="it "):
        ftb_snbt.parse(text)


@given(st.text("{}[]\"'\\#/,:=;aI1 \n"))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(ValueError):
        assert isinstance(ftb_snbt.parse("{" + text), dict)
