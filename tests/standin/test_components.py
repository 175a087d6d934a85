"""What `tellraw` accepts, and what a player then reads."""

import re

import pytest

from . import Span
from .conftest import Start

BOTH_CLICKS = (
    '"clickEvent":{"action":"suggest_command","value":"old"},'
    '"click_event":{"action":"suggest_command","command":"new"}'
)


@pytest.mark.parametrize(("version", "click"), [("1.21.4", "old"), ("1.21.5", "new")])
def test_a_list_inherits_from_its_first_part_and_reads_its_own_era(
    start: Start, version: str, click: str
) -> None:
    server = start(version=version)
    steve = server.join("Steve")

    server.run(f'tellraw Steve [{{"text":"a","color":"red",{BOTH_CLICKS}}},"\\u0020b"]')

    style = Span(color="red", click=("suggest_command", click))
    assert steve.next_message().spans == [style._replace(text="a"), style._replace(text=" b")]


@pytest.mark.parametrize(
    ("version", "component"),
    [
        ("1.21.1", '{text:"hi"}'),
        ("1.21.1", '{"text":"hi","color":"pink"}'),
        ("1.21.1", '{"text":"hi","color":null}'),
        ("1.21.1", '{"text":"hi","clickEvent":{"action":"open_file","value":"x"}}'),
        ("1.21.1", "[]"),
        ("1.21.5", '{"text":"hi","bold":null}'),
        ("1.21.5", '{"text":"hi","click_event":{"action":"suggest_command","value":"x"}}'),
        ("1.21.5", '"a\\/b"'),
    ],
)
def test_a_bad_component_is_rejected(start: Start, version: str, component: str) -> None:
    server = start(version=version)
    steve = server.join("Steve")

    server.run(f"tellraw Steve {component}")

    assert (steve.messages, len(server.rejected)) == ([], 1)


def test_a_uuid_needs_execute_which_is_silent_when_nobody_is_there(start: Start) -> None:
    server = start()
    steve = server.join("Steve")
    by_execute = f'execute as {steve.uuid} run tellraw @s "hi"'

    assert server.run(f'tellraw {steve.uuid} "hi"').startswith("Only players may be affected")
    assert server.run(by_execute) == ""
    steve.leave()
    assert server.run(by_execute) == ""
    assert [message.text for message in steve.messages] == ["hi"]


@pytest.mark.parametrize(("version", "shown"), [("1.21.5", "a b"), ("1.21.6", "a   b")])
def test_older_paper_collapses_spaces(start: Start, version: str, shown: str) -> None:
    server = start(flavor="paper", version=version)
    steve = server.join("Steve")

    server.run('tellraw Steve "a   b"')

    assert steve.next_message().text == shown


@pytest.mark.parametrize(
    ("version", "options", "shown"),
    [
        ("1.21.1", "", "it is"),
        ("1.21.1", ',"interpret":true', ""),
        ("1.21.5", ',"interpret":true', "it is"),
        ("26.1", ',"plain":true', '"it is"'),
        ("26.1", ',"interpret":true', "it is"),
    ],
)
def test_stored_text_shows_as_each_era_shows_it(
    start: Start, version: str, options: str, shown: str
) -> None:
    server = start(version=version)
    steve = server.join("Steve")
    server.run('data merge storage a:b {text:"it is"}')

    server.run(f'tellraw Steve {{"storage":"a:b","nbt":"text"{options}}}')

    assert steve.next_message().text == shown


def test_selectors_and_scores_are_resolved(start: Start) -> None:
    server = start()
    steve = server.join("Steve", display="[VIP] Steve")
    server.run("scoreboard objectives add n dummy")
    server.run("scoreboard players set Steve n 7")

    server.run('tellraw @a [{"selector":"@p"},": ",{"score":{"name":"@p","objective":"n"}}]')
    server.run("say hi @a, mail me @home")

    assert steve.next_message().text == "[VIP] Steve: 7"
    assert steve.next_message().text == "[Server] hi [VIP] Steve, mail me @home"


def test_waiting_consumes_up_to_the_match_and_a_miss_lists_what_came(start: Start) -> None:
    server = start()
    steve = server.join("Steve")
    for word in ("one", "two", "three"):
        server.run(f'tellraw Steve "{word}"')

    assert steve.wait_for(re.compile("^t")).text == "two"
    with pytest.raises(AssertionError, match=r"(?s)'one' \(already consumed\).*'three'$"):
        steve.wait_for("one", timeout=0)


def tooltip(version: str, item: str) -> str:
    old = f'"hoverEvent":{{"action":"show_item","contents":"{item}"}}'
    new = f'"hover_event":{{"action":"show_item","id":"{item}"}}'
    return f'tellraw Steve ["",{{"text":"x",{old if version == "1.21.4" else new}}}]'


@pytest.mark.parametrize("version", ["1.21.4", "1.21.5"])
def test_a_tooltip_needs_an_item_that_exists(start: Start, version: str) -> None:
    server = start(version=version)
    steve = server.join("Steve")
    server.add_items("tea:cup")
    server.remove_items("mace")

    for item in ("tea:pot", "minecraft:water", "minecraft:mace"):
        reply = server.run(tooltip(version, item))
        assert reply.startswith("Invalid chat component: ")
        assert (
            f"Unknown registry key in ResourceKey[minecraft:root / minecraft:item]: {item}" in reply
        )
    assert "Item must not be minecraft:air" in server.run(tooltip(version, "air"))
    for item in ("stick", "tea:cup"):
        server.run(tooltip(version, item))

    assert [message.items for message in steve.messages] == [["minecraft:stick"], ["tea:cup"]]


@pytest.mark.parametrize(
    ("key", "fallback", "shown"),
    [("known", "x", "Палка"), ("other", "5%%", "5%"), ("other", "%s 5%%", "%s 5%%")],
)
def test_a_key_shows_in_the_players_language_or_as_its_fallback(
    start: Start, key: str, fallback: str, shown: str
) -> None:
    server = start()
    steve = server.join("Steve")
    steve.translations["known"] = "Палка"

    server.run(f'tellraw Steve {{"translate":"{key}","fallback":"{fallback}"}}')

    assert steve.next_message().spans == [Span(shown, translate=key)]
