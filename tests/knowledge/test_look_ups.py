"""Which questions are answered with no model, and what their cards say, on one made-up pack."""

import asyncio

import pytest

from bridge.common.errors import DeniedError
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge.asker import AskerState
from bridge.knowledge.instant.service import InstantAnswers
from tests.harness import write
from tests.jars import mod, shapeless
from tests.knowledge.test_origins import chance, enchantment, item, jade_veins, table

NAMES = {
    "block.tea.jade_ore": "Jade Ore",
    "block.tea.moss": "Moss",
    "block.tea.stool": "Stool",
    "item.tea.jade": "Jade",
    "item.tea.bead": "Bead",
    "item.tea.silk": "Silk",
    "item.tea.relic": "Relic",
    "item.tea.boat": "Boat",
    "item.tea.rice": "Rice",
    "item.tea.porridge": "Porridge",
    "item.tea.wooden_hoe": "Wooden Hoe",
    "item.tea.jade_horse_armor": "Jade Horse Armor",
    "item.tea.wind_generator": "Wind Generator",
    "item.tea.necklace": "Necklace",
    "item.tea.tin_dust": "Tin Dust",
    "item.tea.tin_ingot": "Tin Ingot",
    "item.tea.tin_block": "Block of Tin",
    "item.tea.lamp": "Lamp",
    "item.tea.cake": "Cake",
    "item.tea.pie": "Gardener's Pie",
    "item.tea.dough": "Dough",
    "entity.tea.moth": "Moth",
    "entity.tea.giant_moth": "Giant Moth",
    "enchantment.tea.power": "Power",
    "tea.first": "A First Sip",
    "tea.first.text": "Drink some tea",
}


def smelting(result, ingredient):
    return {"type": "minecraft:smelting", "ingredient": ingredient, "result": {"id": result}}


RECIPES = {
    "bead": shapeless("tea:bead", "tea:jade", count=4),
    "stool": shapeless("tea:stool", "tea:bead", "stick"),
    "necklace": shapeless("tea:necklace", "tea:bead", "tea:silk"),
    "boat": shapeless("tea:boat", "#tea:woods"),
    "rice": shapeless("tea:rice", "wheat"),
    "porridge": smelting("tea:porridge", "tea:rice"),
    "hoe": shapeless("tea:wooden_hoe", "stick"),
    "armor": shapeless("tea:jade_horse_armor", "tea:jade"),
    "generator": shapeless("tea:wind_generator", "feather"),
    "dust": shapeless("tea:tin_dust", "gravel"),
    "tin": smelting("tea:tin_ingot", "tea:tin_dust"),
    "block": shapeless("tea:tin_block", *["tea:tin_ingot"] * 9),
    "unpack": shapeless("tea:tin_ingot", "tea:tin_block", count=9),
    "melt": shapeless("tea:tin_ingot", "bell", "flint", "bone"),
    "lamp": shapeless("tea:lamp", "torch"),
    "cake": shapeless("tea:cake", "wheat", "egg", "sugar"),
    "pie": shapeless("tea:pie", "wheat", "carrot"),
    "dough": shapeless("tea:dough", "wheat", "egg", "clay"),
    "bread": smelting("minecraft:bread", "tea:dough"),
}
SADDLE = {"type": "minecraft:item", "name": "minecraft:saddle"}
TITLES = {"title": {"translate": "tea.first"}, "description": {"translate": "tea.first.text"}}
FILES = {
    **jade_veins(low=("trapezoid", {"absolute": 0}, {"absolute": 40})),
    "data/minecraft/worldgen/biome/nether_wastes.json": {"features": [["tea:low"]]},
    "assets/tea/lang/en_us.json": NAMES,
    "assets/tea/lang/ru_ru.json": {"item.tea.bead": "Бусина", "item.tea.jade": "Нефрит"},
    "assets/tea/lang/ja_jp.json": {"item.tea.bead": "ビーズ"},
    **{f"data/tea/recipe/{name}.json": recipe for name, recipe in RECIPES.items()},
    "data/tea/tags/item/woods.json": {"values": ["oak_log", "birch_log", "cherry_log", "pale_log"]},
    "data/tea/loot_table/entities/moth.json": table(item("silk", chance(0.25))),
    "data/tea/loot_table/entities/giant_moth.json": table(item("silk", chance(0.25))),
    "data/minecraft/loot_table/chests/igloo_chest.json": table(item("moss"), item("relic")),
    "data/minecraft/loot_table/chests/simple_dungeon.json": table(SADDLE),
    "data/tea/enchantment/power.json": enchantment(
        {"translate": "enchantment.tea.power"}, 5, supported_items="bow"
    ),
    "data/tea/advancement/first.json": {"display": TITLES},
    "data/tea/villager_trade/a.json": {"wants": {"id": "emerald"}, "gives": {"id": "tea:boat"}},
    "data/minecraft/trade_set/mason/level_1.json": {"trades": ["tea:a"]},
    "data/minecraft/trade_set/cleric/level_1.json": {"trades": ["tea:a"]},
}
SCRIPT = "ServerEvents.recipes(e => { e.remove({output: 'tea:lamp'}) })"


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """Return the text of a question's instant answer, or None if it would go to a model."""
    folder = tmp_path_factory.mktemp("server")
    write(folder / "server.properties", "")
    write(folder / "mods" / "tea.jar", mod("tea", "Tea House", FILES))
    write(folder / "kubejs" / "server_scripts" / "a.js", SCRIPT)
    write(folder / "config" / "aidbwapi_knowledge" / "rules.md", "Masons are turned off here.")

    async def answer(*questions, **asker):
        *earlier, text = questions
        async with build_host(Paths(folder)).open() as host:
            found = await InstantAnswers(host, text, earlier, AskerState(**asker), "!ai").look_up()
        return found and found.text

    return lambda *questions, **asker: asyncio.run(answer(*questions, **asker))


@pytest.mark.parametrize(
    "question",
    [
        "How do I make a bead?",
        "hey, how 2 craft beads pls",
        "whats the recipe for beads in tea house",
        "can you tell me the bead recipe",
        "need beads, what goes in them",
        "recipe: tea:bead",
        "RECIPE  for a Bead",
        "how do i get beads",
        "как скрафтить бусину",
        "как сделать bead",
        "ビーズってどうやって作るの？",
        "beadの作り方",
    ],
)
def test_many_wordings_get_the_recipe(card, question):
    heading, ingredient = card(question).splitlines()[:2]

    assert heading.startswith(("4 Bead:", "4 × Бусина:", "ビーズ×4:"))
    assert ingredient in ("- 1 Jade", "- 1 × Нефрит", "- Jade×1")


@pytest.mark.parametrize(
    "question",
    [
        "hello",
        "how do I get in a boat",
        "how do I make a boat go faster",
        "why can't I craft a boat",
        "how does the wind generator work",
        "how do I use a wind generator",
        "how do I make a boat and a stool",
        "how do I make a boat without logs",
        "can you make me a boat",
        "how do I make a boat 2",
        "where is the boat?",
        "where is my boat",
        "почему не крафтится бусина",
        "ビーズが作れないのはなぜ",
        "how do I make a boat " + "please " * 40,
    ],
)
def test_a_question_that_asks_more_goes_to_the_model(card, question):
    assert card(question) is None


@pytest.mark.parametrize(
    ("name", "is_sure"),
    [
        ("neckalce", True),
        ("gardaners pie", True),
        ("wind gen", True),
        ("jade horse amor", True),
        ("horse armor", True),
        ("wooden home", False),
        ("jade armor", False),
        ("generator", False),
    ],
)
def test_a_name_that_is_not_whole_counts_only_if_it_can_mean_nothing_else(card, name, is_sure):
    assert bool(card(f"how do I make a {name}")) == is_sure


@pytest.mark.parametrize(
    "question",
    [
        "how do I make jade",  # It is mined.
        "where do I find a saddle",  # Code gives many of the game's items too.
        "where do I find moths",
        "where do I find a necklace",
        "how do I mine jade",  # That is about the tool.
        "how do I summon a boat",
        "how do I upgrade to tin",
        "what does the mason buy",  # The notes name the mason.
        "where do I find moss",  # A block may be part of the terrain.
        "how do I cook rice",  # Its own recipe is no cooking.
        "how do I bake dough",  # It is what goes into the furnace.
        "how do I smelt a cake",
        "what is silk for",  # It has one use.
        "what is a stool for",
        "what is a stick for",
        "how do I make a lamp",  # A script changes it.
        "how much silk for a stool",
        "what does power do",
    ],
)
def test_a_look_up_that_the_files_may_not_settle_goes_to_the_model(card, question):
    assert card(question) is None


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("recipe lamp", "The modpack's scripts may have changed this. Check in JEI, EMI or REI."),
        ("recipe generator", "- 1 Feather"),
        ("where moss", "- The chest in an Igloo's basement: 1 (50% chance)"),
        ("uses stool", "No known recipe uses Stool."),
        ("plan jade", "There is no plan for 1 Jade: this item is not usually crafted."),
    ],
)
def test_a_command_is_answered_even_then(card, question, line):
    assert line in card(question).splitlines()


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("how do I cook porridge", "1 Porridge: Furnace"),
        ("how do I smelt tin", "1 Tin Ingot: Furnace"),
        ("how do I bake a cake", "- 1 Egg"),
        ("how do I make a boat", "- 1 Oak Log or the like"),
        ("what y level is jade", "- Jade Ore in the Nether: y=0 to 40, most common at y=20"),
        ("how do I get silk", "- Killing Moth, Giant Moth: 1 (25% chance)"),
        ("where do I find a relic", "- The chest in an Igloo's basement: 1 (50% chance)"),
        ("what do giant moths drop?", "Giant Moth drops:"),
        ("what are beads for", "- Crafting Table: Necklace, Stool"),
        ("i have beads and silk, what can i make", "- Crafting Table: Necklace"),
        ("how much jade for 5 stools", "To gather: 5 Stick, 2 Jade"),
        ("what's the max level of power", "Power: up to level 5"),
        ("how do I get the first sip advancement", "Drink some tea"),
        ("what does the cleric sell", "Novice: 1 Emerald → 1 Boat"),
    ],
)
def test_each_kind_of_look_up_has_its_card(card, question, line):
    assert line in card(question).splitlines()


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("plan 12 beads", 12),
        ("plan beads 12", 12),
        ("plan tea:bead x12", 12),
        ("plan 1,200 beads", 1200),
        ("plan 2 stacks of beads", 128),
        ("plan two stacks of tea:bead", 128),
        ("plan 1,200 tea:bead", 1200),
        ("plan 12 tea house beads", 12),
        ("how do I make twelve beads", 12),
        ("how do I make beads x12", 12),
    ],
)
def test_a_count_is_read_in_many_forms(card, question, count):
    assert card(question).startswith(f"The plan for {count} Bead:")


@pytest.mark.parametrize("count", [0, 2_000_000])
def test_a_count_out_of_range_is_refused(card, count):
    with pytest.raises(DeniedError, match="A plan is for 1 to"):
        card(f"plan {count} beads")


def test_a_card_has_the_step_before_and_other_ways_but_no_unpacking(card):
    assert card("how do I make tin").splitlines() == [
        "1 Tin Ingot: Furnace",
        "- 1 Tin Dust",
        "It takes 10 seconds, and fuel.",
        "To make that ingredient:",
        "- Crafting Table, in any arrangement: 1 Gravel → 1 Tin Dust",
        "Other ways include:",
        "- Crafting Table, in any arrangement: 1 Bell + 1 Flint + 1 Bone → 1 Tin Ingot",
    ]


def test_this_is_the_item_in_the_hand(card):
    assert card("what can I make with this?", held="tea:bead").startswith("Made with Bead:")
    assert card("what can I make with this?") is None


def test_a_follow_up_is_instant_only_after_another_look_up(card):
    assert card("how do I make a bead", "and a stool?").startswith("1 Stool:")
    assert card("plan 3 beads", "and stools?").startswith("The plan for 3 Stool:")
    assert card("uses bead", "how do I make it").startswith("4 Bead:")
    assert card("how fast is a boat", "and a stool?") is None
    assert card("what breaks a stool fastest", "how do I make that") is None


@pytest.mark.parametrize(
    ("first", "follow_up", "start"),
    [
        ("plan 64 beads", "and a stool?", "The plan for 1 Stool:"),
        ("plan 64 beads", "and 2 stools?", "The plan for 2 Stool:"),
        ("how do I make 64 beads", "and the stool?", "1 Stool:"),
        ("recipe 4 beads", "and stools?", "1 Stool:"),
    ],
)
def test_a_follow_up_takes_no_count_that_it_did_not_mean(card, first, follow_up, start):
    assert card(first, follow_up).startswith(start)


@pytest.mark.parametrize("question", ["12個のビーズの材料", "ビーズ12個の材料"])
def test_a_japanese_count_is_read_on_either_side(card, question):
    assert "ビーズ×12" in card(question).splitlines()[0]


def test_only_a_question_on_the_inventory_gets_what_it_can_make(card):
    inventory = {"tea:jade": 1}

    assert "Bead" in card("what can I craft right now?", inventory=inventory)
    assert card("what can I craft on this server?", inventory=inventory) is None
    assert card("what can I craft right now in Tea House?", inventory=inventory) is None
