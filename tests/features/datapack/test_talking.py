"""`listen`, and what `ask` takes for a conversation."""

import json

import pytest

from tests.features.datapack.conftest import NO_BUDGET
from tests.harness import eventually, say, shell, write

PAGE = ("Жили-были дед да баба. " * 50)[:1024]
PERSONAS = f"""{NO_BUDGET}
[[triggers]]
prefix = "!sage"
system = "You advise {{player}}."
players = ["Steve"]
playerDailyLimit = 2
"""


def test_listen_takes_only_that_players_next_plain_line(make_author):
    author = make_author(settings='blockedWords = ["grief"]')
    shell(author.server.folder, "knowledge", "list")  # It waits for the first index.
    steve, alex = author.server.join("Steve"), author.server.join("Alex")

    author.send("listen", 'name:"Bramble",context:7', steve)
    assert "Bramble is listening" in steve.next_message().text
    alex.chat("not mine")
    assert say(steve, "!ai hello") == "[AiDb] You said: hello"
    assert "not allowed" in say(steve, "grief them")
    steve.chat('Hi "} $(x) \\')
    steve.chat("and more")

    (response,) = author.settled()
    assert (response["text"], response["context"]) == ('Hi "} $(x) \\', 7)


def test_listening_ends_in_time_or_for_a_newer_request_or_with_a_leave(author):
    steve = author.server.join("Steve")

    author.send("listen", "seconds:300", steve)
    author.send("listen", "seconds:1", steve)
    author.settled()
    author.send("listen", "seconds:300", steve)
    eventually(lambda: any("5 min" in last.text for last in steve.messages[-1:]))
    author.restart_bridge()
    steve.leave()
    author.send("listen", "seconds:1")

    errors = [response["error"] for response in author.settled()]
    assert (errors[:2], {*errors[2:]}) == (
        ["REPLACED", "TIMED_OUT"],
        {"PLAYER_LEFT", "BAD_REQUEST"},
    )


def test_a_conversation_is_each_players_unless_it_is_shared(author, provider):
    steve, alex = author.server.join("Steve"), author.server.join("Alex")

    for player, more in (
        (steve, ""),
        (alex, ""),
        (steve, ""),
        (steve, ",shared:true"),
        (alex, ",shared:true"),
    ):
        author.call("ask", f'prompt:"Hi",conversation:"inn"{more}', player)

    assert [len(request.body["messages"]) for request in provider.requests] == [1, 1, 3, 1, 3]


def test_fresh_questions_are_each_sent(author, provider):
    provider.hold()
    for _ in range(2):
        author.send("ask", 'prompt:"Hi",fresh:true')

    eventually(lambda: len(provider.requests) == 2)
    provider.release()
    assert len(author.settled()) == 2


def test_a_persona_brings_its_prompt_knowledge_access_and_limits(make_author, provider):
    author = make_author(settings=PERSONAS)
    write(author.server.folder / "config" / "aidbwapi_knowledge" / "a.md", "The inn is at 9, 9.")
    steve, alex = author.server.join("Steve"), author.server.join("Alex")
    asks = [(steve, ""), (steve, ",knowledge:false"), (steve, ""), (alex, "")]

    errors = [
        author.call("ask", f'prompt:"Inn?",system:"Rhyme.",persona:"!SAGE"{more}', player).get(
            "error"
        )
        for player, more in asks
    ]

    assert errors == [None, None, "RATE_LIMITED", "DENIED"]
    knowing, plain = (request.body["messages"][0]["content"] for request in provider.requests)
    assert (plain, "9, 9" in knowing) == ("You advise Steve.\n\nRhyme.", True)
    assert "Did you mean !sage?" in author.call("ask", 'prompt:"x",persona:"!sag"')["message"]


@pytest.mark.parametrize("kind", [("vanilla", "1.21.1"), ("paper", "1.21.1"), ("vanilla", "26.3")])
def test_a_page_of_russian_fits_a_field_and_a_stored_book(make_author, provider, kind):
    author = make_author(*kind)
    provider.replies(json.dumps({"page": PAGE, "title": "Да"}))
    book = f'{{pages:["{PAGE}","Конец"],first:{{raw:"{PAGE}"}}}}'

    answer = author.call("ask", f'prompt:"{PAGE}",fields:{{page:"string",title:"string"}}')
    author.call("register", 'category:"c"')
    author.call("set", f'category:"c",key:"k",value:{book}')
    stored = author.call("get", 'category:"c",key:"k"')

    assert [request.last_text for request in provider.requests] == [PAGE]
    assert "".join(answer["field_parts"]["page"]) == PAGE
    assert PAGE.startswith(answer["fields"]["page"]) and answer["cut_short"]
    assert ["".join(page) for page in stored["value"]["pages"]] == [PAGE, "Конец"]
    assert ("".join(stored["value"]["first"]["raw"]), stored["split"]) == (PAGE, 1)
