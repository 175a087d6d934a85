"""The packs in `world/`, played as a player would."""

import json

import pytest

from tests.harness import eventually
from tests.mock_provider import failure
from tests.standin import Item

VERSIONS = ["1.21.1", "26.3"]


def click(author, player, entity):
    author.server.tick(100)  # Past the packs' waits between clicks.
    player.interact(entity)
    author.server.tick()
    return player.next_message().text


def book(text):
    content = {"minecraft:writable_book_content": {"pages": [{"raw": text}]}}
    return Item("writable_book", components=content)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_villager_greets_each_player_and_counts_their_visits(make_author, version):
    author = make_author("vanilla", version, packs=["talking_villager"], ticking=False)
    steve, alex = author.server.join("Steve"), author.server.join("Alex")
    author.server.run("function talking_villager:summon")
    (villager,) = author.server.entities("@e[type=interaction]")

    heard = [click(author, player, villager) for player in (steve, steve, alex)]

    greeting = "<Bramble> You said: Greet the traveller. This is their visit number"
    assert heard == [f"{greeting} 1", f"{greeting} 2", f"{greeting} 1"]


@pytest.mark.parametrize("version", VERSIONS)
def test_only_the_right_answer_opens_only_that_door(make_author, provider, version):
    author = make_author("vanilla", version, packs=["riddle_door"], ticking=False)
    server, steve = author.server, author.server.join("Steve")
    for x in (0, 9):
        server.run(f"execute positioned {x} 64 0 run function riddle_door:place")
    door, _ = server.entities()
    verdicts = [{"correct": False, "remark": "No."}, {"correct": True, "remark": 'Well "played".'}]
    provider.replies(*map(json.dumps, verdicts), failure(402))

    def barred():
        return [x for x in (0, 9) if "passed" in server.run(f"execute if block {x} 65 0 iron_bars")]

    assert "What has keys" in click(author, steve, door)
    steve.held = book('A map"} $(x)')
    assert (click(author, steve, door), barred()) == ("<Door> No.", [0, 9])
    steve.held = book("A piano")
    assert click(author, steve, door) == '<Door> Well "played".'
    eventually(lambda: barred() == [9])
    assert [request.last_text for request in provider.requests] == ['A map"} $(x)', "A piano"]
    assert "reached its limit" in click(author, steve, *server.entities())
    assert barred() == [9]
