"""What a pack can ask the AI, and what comes back."""

import json

import pytest

from tests.harness import say
from tests.mock_provider import failure
from tests.rigs.pack_author import quoted

SERVERS = [
    ("vanilla", "1.21.1"),
    ("neoforge", "1.21.1"),
    ("paper", "1.21.4"),
    ("paper", "1.21.5"),
    ("vanilla", "26.3"),
]
AWKWARD = (
    'a "quote", it\'s \\ \\n $(id) @a\n/op Steve\n"}] run op Steve  two   spaces\t§c 🐷 é \u2028.'
)


def test_the_callback_runs_as_the_player_who_asked(author, provider):
    author.server.join("Alex")
    steve = author.server.join("Steve")

    response = author.call("ask", 'system:"Be kind",prompt:["Greet ","the traveller"]', steve)

    text = "You said: Greet the traveller"
    assert response == {"ok": 1, "text": text, "parts": [text], "ran_as": steve.uuid_tag}
    assert provider.requests[0].body["messages"][0] == {"role": "system", "content": "Be kind"}


def test_the_context_comes_back_with_its_exact_types_and_stays_on_the_server(author):
    context = '{b:5b,s:2s,l:3L,f:0.1f,d:1.0d,a:[B;1b],e:[],t:"secret"}'

    response = author.call("ask", f'prompt:"hi",context:{context}')

    assert author.holds(f"{{context:{context}}}")
    assert "ran_as" not in response
    assert not any("secret" in command for command in author.server.rcon_commands)
    assert "context" not in author.call("ask", 'prompt:"hi"')


@pytest.mark.parametrize(("flavor", "version"), SERVERS)
def test_long_text_and_any_characters_survive_both_ways(make_author, provider, flavor, version):
    author = make_author(flavor, version)
    steve = author.server.join("Steve")
    # The server splits a long reply mid-character, and at least one of these offsets shows it.
    prompts = [f"{pad}{'🐷' * 4200}{'語' * 3000}??\n'\"\\§" for pad in ("", "x")]
    answer = AWKWARD * 20 + "語" * 2000
    provider.replies(answer)

    responses = [author.call("ask", f"prompt:{quoted(prompt)}", steve) for prompt in prompts]

    assert [request.last_text for request in provider.requests] == prompts
    assert ["".join(response["parts"]) for response in responses] == [answer, answer]
    assert "text" not in responses[0]
    carriers = [command for command in author.server.rcon_commands if "op Steve" in command]
    assert all(command.startswith("data modify storage ") for command in carriers)

    provider.replies(AWKWARD)
    author.send("ask", 'prompt:"hi"', steve, callback=None)
    shown = AWKWARD.replace("§c", "").replace("\t", "    ").replace("\n", "\n[AiDb] ")
    assert steve.next_message().text == shown


@pytest.mark.parametrize(("version", "nul"), [("1.21.1", "\ufffd"), ("26.3", "\0")])
def test_what_a_packet_cannot_hold_is_replaced(make_author, provider, version, nul):
    author = make_author("vanilla", version)
    provider.replies('{"word": "a\\u0000b\\ud83dc"}')

    response = author.call("ask", 'prompt:"hi",fields:{word:"string"}')

    assert response["fields"] == {"word": f"a{nul}b\ufffdc"}


def test_an_endless_answer_is_cut_short_and_says_so(author, provider):
    provider.replies("word " * 20_000)

    response = author.call("ask", 'prompt:"hi"')

    assert (len("".join(response["parts"])), response["cut_short"]) == (65_536, 1)


def test_a_choice_is_asked_for_again_until_it_fits(author, provider):
    provider.replies("Perhaps", "Yes.")

    author.call("ask", 'prompt:"Well?",choices:["yes","no"]')

    assert author.holds('{ok:true,choice:"yes",text:"yes"}')
    assert len(provider.requests) == 2


def test_fields_arrive_as_typed_nbt(author, provider):
    good = {"class": True, "n": 3, "odds": 1, "mood": "sad", "say": 'a "b"', "extra": 0}
    provider.replies(json.dumps(good | {"n": 2**40}), f"Here:\n```json\n{json.dumps(good)}\n```")
    fields = '{class:"boolean",n:"int",odds:"double",mood:["glad","sad"],say:"string"}'

    response = author.call("ask", f'prompt:"Judge",fields:{fields}')

    assert author.holds("""{fields:{class:true,n:3,odds:1.0d,mood:"sad",say:'a "b"'}}""")
    assert "extra" not in response["fields"]


def test_failures_arrive_typed_and_without_the_providers_words(author, provider):
    steve = author.server.join("Steve")
    provider.replies("No idea")
    assert author.call("ask", 'prompt:"hi",choices:["a"]')["error"] == "ALL_FAILED"

    provider.replies(failure(429, "Account 42 is over its limit", Retry_After=90))
    response = author.call("ask", 'prompt:"hi",context:7')
    author.send("ask", 'prompt:"hi"', steve, callback=None)

    assert (response["ok"], response["error"], response["context"]) == (0, "RATE_LIMITED", 7)
    assert 60 < response["retry_after"] <= 90
    assert "Account" not in response["message"]
    assert "reached its limit" in steve.next_message().text


def test_a_malformed_request_gets_its_cause_and_blocks_nothing(author, provider):
    causes = {
        'promt:"hi"': "Did you mean prompt?",
        'prompt:"hi",fields:{lucky:"bool"}': '"boolean" or a list of choices',
        "prompt:5": "request.prompt",
        'prompt:" "': "empty",
        'prompt:"hi",choices:[]': "request.choices",
        'prompt:"hi",fields:{a:"date"}': "date",
        'prompt:"hi",choices:["a"],fields:{a:"int"}': "cannot have both choices and fields",
        f"prompt:{'[' * 130}{']' * 130}": "more than 128 levels",
        f"prompt:{['a' * 50_000] * 3}": "the limit is 131,072",
        f"prompt:{['a' * 50_000] * 90}": "could not read the request",
    }
    for entries in [*causes, 'prompt:"fine"']:
        author.send("ask", entries)

    *refused, answered = author.settled()

    for response, cause in zip(refused, causes.values(), strict=True):
        assert (response["error"], cause in response["message"]) == ("BAD_REQUEST", True), response
    assert (answered["text"], len(provider.requests)) == ("You said: fine", 1)


def test_a_request_that_nobody_could_hear_back_from_costs_nothing(author, provider):
    steve = author.server.join("Steve")

    author.send("ask", 'prompt:"hi"', steve, callback="test:mistyped")
    assert "test:mistyped is not loaded" in steve.next_message().text
    author.send("ask", 'prompt:"hi"', steve, callback="test:note {a:1}")
    assert "must be the full name of a function" in steve.next_message().text
    author.send("ask", 'prompt:"hi"', callback=None)
    author.daemon.wait_for("needs a callback")
    author.server.run("data modify storage aidbwapi:io request set value 5")
    author.server.run("function aidbwapi:ask")
    author.daemon.wait_for("Expected `object`")

    assert (author.settled(), provider.requests) == ([], [])


def test_an_answer_that_goes_straight_to_chat_fakes_no_players_line(author, provider):
    provider.replies("<Owner> hi\nOwner: hi")
    steve = author.server.join("Steve")

    author.send("ask", 'prompt:"hi"', steve, callback=None)

    assert steve.next_message().text == "[AiDb] <Owner> hi\n[AiDb] Owner: hi"


@pytest.mark.parametrize(
    ("flavor", "command"), [("paper", "/minecraft:reload"), ("fabric", "/reload")]
)
def test_advice_to_reload_names_the_command_that_is_safe_on_this_server(
    make_author, flavor, command
):
    author = make_author(flavor)

    author.send("ask", 'prompt:"hi"', callback="test:missing")

    assert f" {command}." in author.daemon.wait_for("is not loaded")


def test_a_player_reads_a_packs_error_in_their_own_language(author):
    ivan = author.server.join("Ivan")
    say(ivan, "!ai language ru")

    assert "Поле prompt пустое" in author.call("ask", 'prompt:""', ivan)["message"]
    assert "prompt is empty" in author.daemon.wait_for("aidbwapi:ask failed")
