"""Plans as an admin, a model and a plugin get them, from a player's real inventory."""

import shlex

import pytest

from tests.harness import NO_COOLDOWN, say, shell, shell_data, write_plugin
from tests.jars import write_files
from tests.knowledge.made_up_recipes import as_files, crafted, smelted
from tests.mock_provider import completion
from tests.standin import Item

NAMES = {
    "item.test.kettle": "Copper Kettle",
    "item.test.ingot": "Copper Ingot",
    "item.test.ore": "Raw Copper",
    "item.test.helmet": "Helmet",
    "item.test.red_cup": "Red Cup",
    "item.test.blue_cup": "Blue Cup",
    "item.test.kettle_13": "Old Pot",
    "item.test.drill": "Tier 2 Drill",
}
RECIPES = crafted("kettle", 1, *["ingot"] * 3), smelted("ingot", "ore"), smelted("ingot", "helmet")
HEAD, OFF_HAND = 103, -106


def install(server):
    files = as_files(*RECIPES, smelted("helmet", "kettle")) | {"assets/test/lang/en_us.json": NAMES}
    formats = {"supported_formats": [48, 121], "min_format": 48, "max_format": 121}
    files["pack.mcmeta"] = {"pack": {"pack_format": 48, "description": "Test", **formats}}
    write_files(server.world / "datapacks" / "test", files)
    server.run("minecraft:reload" if server.flavor == "paper" else "reload")
    steve = server.join("Steve")
    steve.inventory = {0: Item("test:ingot", 2)}
    return steve


def plan(server, *words):
    return shell_data(server.folder, "knowledge", "plan", *words)


@pytest.mark.slow
def test_the_command_gives_steps_and_what_is_missing_with_no_daemon(server):
    install(server)

    data = plan(server, "test:kettle", "2", "Steve")

    assert data["steps"] == [
        {"recipe": "test:1", "times": 4, "inputs": {"test:ore": 4}, "outputs": {"test:ingot": 4}},
        {
            "recipe": "test:0",
            "times": 2,
            "inputs": {"test:ingot": 6},
            "outputs": {"test:kettle": 2},
        },
    ]
    assert (data["missing"], data["carried"]) == ({"test:ore": 4}, {"test:ingot": 2})
    assert (data["fuelTicks"], data["cutShort"]) == (800, False)


def test_the_command_takes_an_id_or_a_name_and_explains_each_refusal(server, start_bridge):
    steve = install(server)
    start_bridge()

    def refusal(*words):
        done = shell(server.folder, "knowledge", "plan", *words)
        assert done.returncode
        return done.stdout + done.stderr

    assert {plan(server, name)["item"] for name in ("kettle", "Copper Kettle")} == {"test:kettle"}
    assert plan(server, "red_cup", "3")["missing"] == {"test:red_cup": 3}
    assert all(cup in refusal("cup") for cup in ("test:red_cup", "test:blue_cup"))
    assert "No item is called test:spoon" in refusal("test:spoon")
    assert "1000000" in refusal("kettle", "1000001")
    assert "Invalid integer '1.5'" in refusal("copper", "kettle", "1.5")
    assert "A plan is for 1 to" in refusal("0", "copper", "kettles")
    steve.leave()
    assert "Steve is not online" in refusal("kettle", "1", "Steve")
    server.stop()
    assert "RCON" in refusal("kettle", "1", "Steve")


def test_a_name_of_several_words_needs_no_quotes(server, start_bridge):
    install(server)
    start_bridge()
    op = server.join("Op", op=4)

    def order(line):
        data = plan(server, *line.split())
        return data["item"], data["count"], data["carried"]

    assert order("copper kettle") == ("test:kettle", 1, {})
    assert order("copper kettle 2") == ("test:kettle", 2, {})
    assert order("copper kettle 2 Steve") == ("test:kettle", 2, {"test:ingot": 2})
    assert order("tier 2 drill 5") == ("test:drill", 5, {})
    # Players put the count first, so admins will too.
    assert order("4 copper kettles") == order("copper kettle x4") == ("test:kettle", 4, {})
    assert order("kettle_13") == ("test:kettle_13", 1, {})
    assert order("3 red_cup") == ("test:red_cup", 3, {})
    assert order("4 test:kettle") == ("test:kettle", 4, {})
    assert "The plan for 2 Copper Kettle" in say(op, "!dbwapi knowledge plan copper kettle 2")


def test_a_plan_command_that_is_misread_shows_a_command_that_works(server, start_bridge):
    install(server)
    start_bridge()

    def follow_hint(line):
        done = shell(server.folder, "knowledge", "plan", *line.split())
        assert done.returncode == 1
        hint = (done.stdout + done.stderr).rpartition("knowledge plan")[2]
        return plan(server, *shlex.split(hint))

    assert follow_hint("copper kettle Steve")["carried"] == {"test:ingot": 2}
    assert follow_hint("tier 2 drill")["item"] == "test:drill"
    assert follow_hint("4 copper kettle Steve")["count"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("flavor", ["vanilla", "paper"])
@pytest.mark.parametrize("version", ["1.21.1", "26.1"])
def test_the_off_hand_counts_and_worn_armor_does_not(make_server, flavor, version):
    server = make_server(flavor, version)
    steve = install(server)
    steve.inventory = {slot: Item("stone", 64) for slot in range(36)}
    steve.inventory |= {OFF_HAND: Item("test:ingot", 2), HEAD: Item("test:helmet")}

    assert plan(server, "kettle", "1", "Steve")["missing"] == {"test:ore": 1}


@pytest.mark.slow
def test_what_is_named_enchanted_or_damaged_is_not_used_up(server):
    steve = install(server)
    marks = {"custom_name": "Lucky", "enchantments": {"minecraft:mending": 1}, "damage": 3}
    for slot, (name, value) in enumerate(marks.items(), 1):
        steve.inventory[slot] = Item("test:ingot", components={f"minecraft:{name}": value})

    assert plan(server, "kettle", "1", "Steve")["missing"] == {"test:ore": 1}


@pytest.mark.slow
def test_an_inventory_that_is_too_large_for_one_reply_is_still_read(server):
    steve = install(server)
    book = Item("written_book", components={"minecraft:custom_data": {"text": "x" * 2**20}})
    steve.inventory |= dict.fromkeys(range(1, 6), book) | {HEAD: Item("test:helmet")}
    steve.inventory[6] = Item("test:ingot", components={"minecraft:custom_name": "Lucky"})

    assert plan(server, "kettle", "1", "Steve")["missing"] == {"test:ore": 1}


def test_the_model_gets_plans_and_what_can_be_made(server, provider, start_bridge):
    steve = install(server)
    start_bridge(f"{NO_COOLDOWN}instant = false")
    plan(server, "kettle")  # This waits for the index.

    provider.replies("Copper.")
    say(steve, "!ai what do I need for 2 copper kettles?")
    assert "They must still gather: 4 Raw Copper." in provider.requests[-1].prompt

    order = "plan_crafting", {"item": "Copper Kettle", "count": 5}
    provider.replies(completion(calls=[order]), "So.")
    say(steve, "!ai help me with tea for everyone")
    assert "still gather: 13 Raw Copper." in provider.requests[-1].body["messages"][-1]["content"]

    steve.inventory = {0: Item("test:ore", 7)}
    say(steve, "!ai what can I make with what I have?")
    assert "2 Copper Kettle" in provider.requests[-1].last_text


def test_a_persona_without_tools_is_not_told_the_inventory(server, provider, start_bridge):
    steve = install(server)
    start_bridge(f'{NO_COOLDOWN}\n[[triggers]]\nprefix = "!guide"\ntools = false\ninstant = false')
    plan(server, "kettle")

    say(steve, "!guide what do I need for 2 copper kettles?")

    assert "raw materials: 6 Raw Copper." in provider.requests[-1].prompt


def test_a_plugin_gets_a_plan(server, start_bridge):
    source = """
def setup(bridge):
    @bridge.trigger("!cost")
    async def cost(chat):
        plan = await bridge.plan(chat.text, 2, chat.player)
        await chat.reply(f"{plan.missing} {plan.steps[-1].recipe}")
"""
    steve = install(server)
    write_plugin(server.folder, "cost", source)
    start_bridge()

    assert "{'test:ore': 4} test:0" in say(steve, "!cost copper kettle")
