"""The packs in `world/`, played as a player would."""

import json

import pytest

from tests.harness import eventually, say
from tests.mock_provider import failure
from tests.standin import Item

VERSIONS = ["1.21.1", "26.3"]


def click(author, player, entity):
    author.server.tick(100)  # Past the packs' waits between clicks.
    player.interact(entity)
    author.server.tick()
    return player.next_message().text


def book(*pages):
    content = {"minecraft:writable_book_content": {"pages": [{"raw": text} for text in pages]}}
    return Item("writable_book", components=content)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_villager_holds_a_conversation_with_whoever_stays_near(make_author, provider, version):
    author = make_author("vanilla", version, packs=["talking_villager"], ticking=False)
    steve, alex = author.server.join("Steve"), author.server.join("Alex")
    author.server.run("execute at Steve run function talking_villager:summon")
    (villager,) = author.server.entities("@e[type=interaction]")
    greeting = "The traveller walks up, on visit number"

    for player, visit in ((steve, 1), (steve, 2), (alex, 1)):
        assert click(author, player, villager) == f"<Bramble> You said: {greeting} {visit}"
        player.wait_for("Bramble is listening")
    assert say(steve, "Any news?") == "<Bramble> You said: Any news?"
    steve.wait_for("Bramble is listening")
    for player in (steve, alex):
        player.position = (500.0, 64.0, 0.0)
        player.chat("Off we go")
    author.settled()

    said = [m["content"] for m in provider.requests[-1].body["messages"] if m["role"] == "user"]
    assert said == [f"{greeting} 1", f"{greeting} 2", "Any news?"]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_shop_puts_back_what_is_not_paid_for_and_sells_out(make_author, version):
    author = make_author("vanilla", version, packs=["shop"], ticking=False)
    server, steve = author.server, author.server.join("Steve")

    def buy(meanwhile="say hello"):
        server.tick()
        steve.command("/trigger shop.buy")
        author.daemon.stop()
        server.tick()
        server.run(meanwhile)
        author.start_bridge()
        author.settled()
        return steve.wait_for("<Shop>").text

    server.run("give Steve emerald 5")
    assert "costs 5" in buy(meanwhile="clear Steve")
    server.run("give Steve emerald 20")
    assert [buy() for _ in range(4)] == ["<Shop> Thank you!"] * 3 + ["<Shop> Sold out."]
    held = {item.id: item.count for item in steve.inventory.values()}
    assert held == {"minecraft:emerald": 5, "minecraft:diamond": 3}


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
    steve.held = book("", "A piano")
    assert click(author, steve, door) == '<Door> Well "played".'
    eventually(lambda: barred() == [9])
    guesses = [request.last_text for request in provider.requests]
    assert guesses == ['My guess: A map"} $(x)', "My guess: A piano"]
    steve.held = book("")
    assert "reached its limit" in click(author, steve, *server.entities())
    assert barred() == [9]
