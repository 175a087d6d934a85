"""Which facts reach a prompt, when a question could draw on recipes, origins and guides alike."""

import pytest

from bridge.knowledge.facts import Facts, format_passages
from bridge.knowledge.gather import gather
from bridge.knowledge.question.understanding import understand
from tests.harness import write
from tests.jars import mod, shapeless
from tests.knowledge.recipe_reading import catalog_of

NAMES = {
    "block.grove.rift": "Shimmering Rift",
    "block.grove.stove": "Clay Stove",
    "item.grove.amber": "Amber",
    "item.grove.bead": "Bead",
    "item.grove.casket": "Casket",
    "item.grove.core": "Glowing Core",
    "item.grove.fang": "Fang",
    "item.grove.hide": "Thick Hide",
    "item.grove.lamp": "Reading Lamp",
    "item.grove.mix": "D-T Fuel",
    "item.grove.peat": "Peat",
    "item.grove.weather_crystal": "Weather Crystal",
    "item.minecraft.potion.effect.healing": "Potion of Healing",
    "item.minecraft.splash_potion.effect.healing": "Splash Potion of Healing",
    "entity.grove.direwolf": "Direwolf",
    "entity.grove.moth": "Moth",
    "entity.minecraft.villager": "Villager",
}
SPLASH = {
    "id": "minecraft:splash_potion",
    "components": {"minecraft:potion_contents": {"potion": "minecraft:healing"}},
}
RECIPES = {
    "lamp": shapeless("grove:lamp", "grove:core", "minecraft:stick"),
    "stove": shapeless("grove:stove", "minecraft:clay", "minecraft:flint"),
    "bead": shapeless("grove:bead", "grove:amber", "minecraft:flint"),
    "hide": shapeless("grove:hide", "minecraft:string", "minecraft:feather"),
    "mix": shapeless("grove:mix", "minecraft:coal", "minecraft:sugar"),
    "crystal": shapeless("grove:weather_crystal", "minecraft:quartz", "minecraft:sugar"),
    "splash": shapeless("", "minecraft:apple") | {"result": SPLASH},
    "core": {"type": "grove:infusing", "input": "grove:amber", "output": "grove:core"},
    "tanning": {"type": "grove:tanning", "input": "grove:peat", "output": "grove:hide"},
    "special/casket_large": {"type": "grove:special", "key": {"F": {"item": "grove:fang"}}},
    "calling": {"type": "grove:calling", "ingredients": ["grove:fang"], "entity": "grove:moth"},
}
SCRIPT = """LootJS.lootTables(e => e.getLootTable('grove:entities/direwolf')
    .createPool(pool => pool.addEntry(LootEntry.of('grove:fang'))))"""
TINKER = """# The Wandering Tinker

The Wandering Tinker is a villager.

## Trades

Three emeralds for a whistle.
"""


def loot(*items):
    entries = ({"type": "minecraft:item", "name": f"grove:{item}"} for item in items)
    return {"pools": [{"rolls": 1, "entries": [entry]} for entry in entries]}


FILES = {
    "assets/grove/lang/en_us.json": NAMES,
    "assets/grove/guides/grove/book/tinker.md": TINKER,
    "assets/grove/guides/grove/book/mist.md": "# Mist\n\nGreen Mist hangs over swamps.",
    "assets/grove/guides/grove/book/vapor.md": "# Vapor\n\nSee Mist",
    "data/c/tags/item/gems/weather.json": {"values": ["grove:weather_crystal"]},
    "data/grove/loot_table/blocks/rift.json": {"type": "minecraft:block"},
    "data/grove/loot_table/entities/direwolf.json": loot("fang", "hide"),
    "data/minecraft/loot_table/chests/bastion_treasure.json": loot("amber", "bead", "peat"),
    "data/neoforge/data_maps/item/furnace_fuels.json": {
        "values": {"grove:peat": {"burn_time": 400}}
    },
    "data/grove/enchantment/gleam.json": {
        "description": "Gleam",
        "max_level": 2,
        "supported_items": "grove:lamp",
    },
    "data/grove/villager_trade/peat.json": {
        "wants": {"id": "grove:peat", "count": 12},
        "gives": {"id": "minecraft:emerald"},
    },
    "data/grove/tags/villager_trade/a.json": {"values": ["grove:peat"]},
    "data/minecraft/trade_set/mason/level_1.json": {"trades": "#grove:a"},
    **{f"data/grove/recipe/{name}.json": recipe for name, recipe in RECIPES.items()},
}


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    """Return what a model is told for a question, on a server with one made-up mod."""
    folder = tmp_path_factory.mktemp("gather")
    write(folder / "mods" / "grove.jar", mod("grove", "GreenMist", FILES))
    write(folder / "kubejs" / "server_scripts" / "loot.js", SCRIPT)
    with catalog_of(folder, {}) as catalog:

        def told(text, *earlier):
            return format_passages(gather(catalog, understand(catalog, text, earlier), Facts()))

        yield told


def test_a_recipe_whose_result_is_in_code_is_found_by_its_id(told):
    casket = told("how do i make a casket")

    assert "Its id is grove:special/casket_large" in casket
    assert "not interpreted" in casket
    assert "No recipe" not in casket


def test_a_structure_is_no_way_to_make_what_it_only_takes(told):
    assert "grove:calling" not in told("fang recipe")
    assert "grove:calling" in told("what is a fang used for")
    assert "grove:calling" in told("how do i summon a moth")


def test_a_plan_doubts_a_material_that_only_a_structure_makes(told):
    assert "seem to make them: Glowing Core." in told("raw materials for 2 reading lamps")
    assert "may not be raw" not in told("raw materials for 2 clay stoves")


def test_turning_one_thing_into_another_gets_only_the_recipes_that_do_so(told):
    for question in ("can i turn peat into thick hide", "how do i make thick hide from peat"):
        assert "grove:tanning" in told(question)
        assert "Feather" not in told(question)
    assert "Feather" in told("how do i make thick hide and peat")


def test_string_is_not_taken_for_a_verb(told):
    assert "Feather" in told("can i turn string into thick hide")
    assert "grove:tanning" not in told("can i turn string into thick hide")


def test_a_potion_is_not_taken_for_one_with_a_longer_name(told):
    assert "(Potion of Healing)" in told("how do i make a potion of healing")
    assert "Splash" not in told("how do i make a potion of healing")
    assert "Apple" in told("how do i make a splash potion of healing")


def test_an_everyday_word_is_not_a_whole_name(told):
    assert not told("what's the weather like")
    assert "Quartz" in told("weather crystal recipe")
    assert "D-T" not in told("what fuel does a clay stove take")
    assert "Coal" in told("how do i make d-t fuel")


def test_that_no_recipe_makes_an_item_is_said_only_if_one_is_asked_for(told):
    assert "No recipe in the server's files" in told("how do i make amber")
    for question in ("where do i get amber", "what is amber for", "how to make a shimmering rift"):
        assert "No recipe in the server's files" not in told(question)


def test_origins_come_first_for_where_and_recipes_for_how(told):
    where = told("where do i find beads")
    how = told("how do i make thick hide")

    assert where.index("Bastion") < where.index("Flint")
    assert how.index("Feather") < how.index("killing Direwolf")
    assert "Flint" not in told("which chests have beads")
    assert not told("what y level is a glowing core")


def test_a_question_on_who_buys_an_item_gets_only_trades(told):
    assert "Mason, if it has this offer: buys 12 Peat" in told("which villager buys peat")
    assert "Bastion" not in told("which villager buys peat")
    assert not told("who sells amber")


def test_a_mobs_drops_are_found_by_an_irregular_plural(told):
    assert "Thick Hide" in told("what do direwolves drop")


def test_fuel_and_enchantments_are_told_when_they_are_asked_for(told):
    assert "burns for 20 seconds" in told("how long does peat burn")
    assert "burns" not in told("where do i find peat")
    assert "Gleam (2)" in told("what enchantments go on a reading lamp")
    assert "Gleam" not in told("reading lamp recipe")


def test_loot_that_a_script_changes_comes_with_a_note(told):
    assert "scripts change loot" in told("where do i find fangs")
    assert "scripts change loot" in told("what does a direwolf drop")
    assert "scripts change loot" not in told("where do i find amber")


def test_a_guides_section_on_trades_answers_what_someone_sells(told):
    assert "whistle" in told("what does the wandering tinker villager sell")


def test_a_mods_name_is_no_topic_for_its_guide(told):
    assert "swamps" in told("what is mist")
    assert "swamps" not in told("how do i get quartz in green mist")


def test_a_passage_that_is_only_a_link_is_not_sent(told):
    assert "See Mist" not in told("what is vapor")


def test_a_follow_up_asks_the_same_of_another_mob(told):
    assert "Fang" in told("and a direwolf?", "what does a moth drop")
    assert not told("and a direwolf?", "how do i make a bead")


def test_small_talk_beside_a_question_does_not_cost_its_facts(told):
    assert "Amber" in told("how do i make a bead, and what's your favourite colour?")
