"""`{player}`, `{dimension}` and `{time}` in the prompts of datapacks."""

import re

from tests.harness import eventually

ALL = "{player} in {dimension} at {time}"


def sent(provider):
    """Return the last request's messages, with the time of day as `HH:MM`."""
    contents = (message["content"] for message in provider.requests[-1].body["messages"])
    return [re.sub(r"\d\d:\d\d \(\w+\)", "HH:MM", content) for content in contents]


def test_the_system_prompt_gets_all_three_and_the_prompt_only_the_name(author, provider):
    steve = author.server.join("Steve")

    author.call("ask", f'system:"Help {ALL}",prompt:["Greet ","{ALL}"]', steve)

    assert sent(provider) == [
        "Help Steve in overworld at HH:MM",
        "Greet Steve in {dimension} at {time}",
    ]


def test_with_no_player_the_name_and_the_dimension_are_unknown(author, provider):
    author.server.join("Steve")

    author.call("ask", f'system:"{ALL}",prompt:"{ALL}"')

    assert sent(provider) == ["unknown in unknown at HH:MM", "unknown in {dimension} at {time}"]


def test_a_player_who_has_left_is_unknown(make_author, provider):
    author = make_author(bridge=False)
    steve = author.server.join("Steve")
    author.send("ask", f'system:"{ALL}",prompt:"Greet {{player}}"', steve)
    steve.leave()

    author.start_bridge()
    eventually(lambda: provider.requests)

    assert sent(provider) == ["unknown in unknown at HH:MM", "Greet unknown"]


def test_other_braces_stay_and_nothing_names_another_player(author, provider):
    steve, _alex = author.server.join("Steve"), author.server.join("Alex")
    words = "{} {0} {name} {player.uuid} {player!r} {dimension:Alex} {Alex} {player"

    author.call("ask", f'system:"{words}",prompt:"{words}"', steve)

    assert sent(provider) == [words, words]


def test_an_earlier_answer_in_a_shared_conversation_is_not_filled_in(author, provider):
    steve, alex = author.server.join("Steve"), author.server.join("Alex")
    shared = 'conversation:"inn",shared:true'
    provider.replies("Where is {dimension}?")

    author.call("ask", f'prompt:"{{player}} enters",{shared}', steve)
    author.call("ask", f'prompt:"{{player}} enters",{shared}', alex)

    assert sent(provider) == ["Steve enters", "Where is {dimension}?", "Alex enters"]
