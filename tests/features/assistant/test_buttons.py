"""Every button in chat says on hover what it does, and an answer's buttons share one row."""

import ast

import pytest

from bridge.common.i18n import languages
from tests.harness import NO_COOLDOWN, ROOT, eventually, say, shell
from tests.jars import install_tea_house, shapeless


def buttons_shown_to(player):
    spans = (span for one in player.messages for span in (*one.spans, *one.closing_links))
    return [span for span in spans if span.click]


def test_the_code_makes_no_clickable_span_without_hover_text():
    """To fix a failure, use `button` or `command_button` from bridge/text/spans.py."""
    without_hover = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "bridge").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Span"
        if {keyword.arg for keyword in node.keywords} & {"suggest", "hover"} == {"suggest"}
    ]

    assert without_hover == []


def test_the_buttons_of_answers_help_and_commands_have_translated_hover_text(
    server, provider, start_bridge
):
    provider.replies("line\n" * 20)
    start_bridge(f'language = "ru"\n{NO_COOLDOWN}')
    op = server.join("Op", op=4)

    say(op, "!ai list")
    for line in ("!ai more", "!ai wrong", "!ai language", "!ai clear", "!ai help"):
        op.chat(line)
    op.chat("!dbwapi model list")
    awaited = {"main.m", "!ai язык", "[English]", "[ещё]"}
    eventually(lambda: awaited <= {span.text for span in buttons_shown_to(op)})

    hovers = {span.text: span.hover for span in buttons_shown_to(op)}
    assert all(hovers.values())
    assert hovers["[ещё]"] == "Следующая страница"
    assert hovers["[English]"] == "Use this language"
    assert hovers["main.m"].endswith("dbwapi model info main.m")


def test_a_follow_up_fills_in_the_prefix_unless_the_persona_has_no_memory(server, start_bridge):
    start_bridge(f'{NO_COOLDOWN}[[triggers]]\nprefix = "!once"\nmemory = 0')
    steve = server.join("Steve")

    say(steve, "!ai hi")
    say(steve, "!once hi")

    remembered, forgotten = steve.messages
    assert remembered.whole_text == "[AiDb] You said: hi [wrong?] [reply]"
    assert remembered.follow_up_link.click == ("suggest_command", "!ai ")
    assert forgotten.whole_text == "[AiDb] You said: hi [wrong?]"


@pytest.mark.not_on("paper", "folia")  # They load no mods.
@pytest.mark.parametrize("code", languages())
def test_an_instant_answers_buttons_fit_in_one_command(server, start_bridge, code):
    tea_set = shapeless("tea:tea_set", "tea:kettle", "brick")
    install_tea_house(server.folder, {"data/tea/recipe/set.json": tea_set})
    server.add_items("tea:kettle")
    start_bridge(f'language = "{code}"\n{NO_COOLDOWN}')
    shell(server.folder, "knowledge", "list")
    steve = server.join("Steve")

    steve.chat("!ai how do I make a copper kettle?")
    eventually(lambda: any(message.follow_up_link for message in steve.messages))

    in_green = [span for span in buttons_shown_to(steve) if span.color == "green"]
    last_line = steve.messages[-1].whole_text.splitlines()[-1]
    assert len(in_green) >= 3
    assert [span.text for span in in_green if span.text not in last_line] == []
    assert all(span.hover or span.item for span in buttons_shown_to(steve))
