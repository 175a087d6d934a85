import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.minecraft.components import split, with_old_keys, without_item_tooltips
from bridge.text.spans import Span, safe_to_show

HEAD = "minecraft:execute as 8667ba71-b85a-4004-af54-457a9734eed7 run minecraft:tellraw @s"


def commands(head, spans):
    return [f"{head} {component}" for component in split(spans, len(head))]


def messages(*spans):
    return [json.loads(command.removeprefix(HEAD)) for command in commands(HEAD, spans)]


def text_of(message):
    return "".join(map(text_of_part, message))


def text_of_part(part):
    if isinstance(part, str):
        return part
    return part["text"] if "text" in part else part["fallback"] % ()


def named(text, item="mod:thing"):
    key = f"item.{item.replace(':', '.')}"
    return Span(text, "light_purple", suggest=f"!ai recipe {item}", translate=key, item=item)


RUNS = st.tuples(
    st.text(min_size=1, max_size=5) | st.sampled_from(' \n"\\語%'), st.integers(1, 700)
)
TEXTS = st.lists(RUNS, max_size=5).map(lambda runs: "".join(text * n for text, n in runs))
SPANS = st.builds(
    Span,
    TEXTS,
    st.sampled_from([None, "red"]),
    st.booleans(),
    suggest=st.none() | TEXTS,
    translate=st.none() | st.just("item.mod.thing") | TEXTS,
    item=st.none() | st.integers(1, 300).map(lambda length: "mod:" + "x" * length) | TEXTS,
    hover=st.none() | TEXTS,
)


@given(st.lists(SPANS, max_size=4))
def test_any_text_fits_packets_with_nothing_lost(spans):
    for component in split(spans, len(HEAD)):
        for form in (component, with_old_keys(component), without_item_tooltips(component)):
            assert len(f"{HEAD} {form}".encode()) <= 1446
            assert "  " not in form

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


def test_a_grid_row_and_a_name_with_long_ids_fit_one_command():
    item = "sophisticatedbackpacks:advanced_compacting_upgrade"
    cell = named("[A]", item)._replace(translate=None)
    row = [cell, cell, cell, Span("  A = ", "gray"), named("Advanced Compacting Upgrade", item)]

    assert len([*split(row, len(HEAD), Span("[AiDb] ", "green"))]) == 1


@pytest.mark.parametrize("lead", range(0, 300, 23))
def test_a_long_line_breaks_between_names(lead):
    names = [named(f"Thing number {n}") if n % 2 else Span(f"Plain name {n}") for n in range(40)]

    parts = [part for message in messages(Span("x" * lead), *names) for part in message[1:]]

    assert [(text_of_part(part), part.get("translate")) for part in parts[-40:]] == [
        (name.text, name.translate) for name in names
    ]


@pytest.mark.parametrize("text", ["two\nlines", "long " * 400])
def test_text_that_has_to_be_cut_is_not_translated(text):
    assert "translate" not in json.dumps(messages(named(text)))


def test_a_span_with_every_part_at_its_limit_still_shows_its_text():
    span = Span("語" * 900, "light_purple", True, True, True, True, "s" * 254, "k" * 198)

    shown = messages(span._replace(hover='" ' * 900))

    assert "".join(map(text_of, shown)) == span.text
    assert shown[0][1]["hover_event"]["value"].endswith("…")


@pytest.mark.parametrize("item", ["Mod:Thing", "#c:ingots", 'a"},{"b', "a:b:c", "a:" + "b" * 200])
def test_what_cannot_be_an_id_gives_way_to_the_hover_text(item):
    [[_, part]] = messages(Span("x", item=item, hover="§ksome\ntext"))

    assert part["hover_event"] == {"action": "show_text", "value": "some\ntext"}


@pytest.mark.parametrize("key", ["a\nb", "§ka", "\ud800", "k" * 200])
def test_an_unsafe_key_is_left_out(key):
    assert messages(Span("5%", translate=key)) == [["", {"text": "5%"}]]


def test_a_long_list_breaks_only_between_its_entries():
    name = Span("Copper Ingot", translate="item.minecraft.copper_ingot", item="minecraft:stick")
    spans = [span for count in range(40) for span in (Span(f"{count} "), name, Span(", "))]

    shown = [text_of(message) for message in messages(*spans)]

    assert len(shown) > 1
    assert all(line[0].isdigit() and line.endswith(", ") for line in shown)
