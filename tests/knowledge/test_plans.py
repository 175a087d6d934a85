"""Which recipe is the usual one, and the raw materials that follow from that."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.knowledge.planning.jobs import MAX_PLAN_STEPS
from bridge.knowledge.planning.plan import make_plan
from tests.harness import write
from tests.jars import mod, shapeless, tea_house
from tests.knowledge.made_up_recipes import PACKING, as_files, crafted, smelted
from tests.knowledge.recipe_reading import catalog_of


def test_unpacking_comes_after_the_way_that_a_thing_is_first_made(tmp_path):
    with catalog_of(tmp_path, as_files(*PACKING, smelted("ingot", "ore"))) as catalog:
        assert catalog.recipes.making("test:ingot")[0].type == "minecraft:smelting"
        assert make_plan(catalog, "test:block", 2).missing == {"test:ore": 18}


def test_of_things_that_are_only_made_from_each_other_the_one_in_use_is_gathered(tmp_path):
    with catalog_of(tmp_path, as_files(*PACKING, crafted("pot", 1, "ingot", "ingot"))) as catalog:
        assert make_plan(catalog, "test:pot", 1).missing == {"test:ingot": 2}


def test_an_ingot_is_gathered_though_more_recipes_take_its_nuggets(tmp_path):
    uses = (crafted(name, 1, "nugget") for name in ("pin", "nail", "ring"))

    with catalog_of(tmp_path, as_files(*PACKING, *uses)) as catalog:
        assert make_plan(catalog, "test:block", 1).missing == {"test:ingot": 9}


def test_of_a_block_and_its_dust_the_block_is_gathered(tmp_path):
    pressed = {"type": "create:pressing", "ingredients": ["test:dust"], "results": ["test:stone"]}
    files = as_files(pressed, smelted("dust", "stone"), crafted("pot", 1, "dust"))
    files["assets/test/lang/en_us.json"] = {"block.test.stone": "Stone"}

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:pot", 1).missing == {"test:stone": 1}


def test_a_block_that_only_unpacks_into_a_gem_is_not_gathered_in_its_place(tmp_path):
    packing = crafted("block", 1, *["gem"] * 4), smelted("smooth", "block")
    files = as_files(*packing, crafted("gem", 4, "smooth"), crafted("ring", 1, "gem"))
    files["assets/test/lang/en_us.json"] = {"block.test.smooth": "Smooth Block"}

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:ring", 1).missing == {"test:gem": 1}


def test_what_two_steps_need_is_rounded_up_to_whole_batches_once(tmp_path):
    files = as_files(
        crafted("plank", 4, "log"),
        crafted("stick", 4, "plank", "plank"),
        crafted("sword", 1, "plank", "plank", "stick"),
    )

    with catalog_of(tmp_path, files) as catalog:
        plan = make_plan(catalog, "test:sword", 1)

    assert plan.missing == {"test:log": 1}
    assert [step.thing for step in plan.steps] == ["test:plank", "test:stick", "test:sword"]


def test_a_mods_recipe_is_not_the_usual_way_to_the_games_item(tmp_path):
    with catalog_of(tmp_path, as_files(shapeless("minecraft:sand", "test:dust"))) as catalog:
        assert catalog.recipes.making("minecraft:sand")
        assert not catalog.recipes.usual_way("minecraft:sand")


def test_what_an_ore_drops_is_mined_though_it_has_a_recipe(tmp_path):
    pool = {"rolls": 1, "entries": [{"type": "minecraft:item", "name": "test:gem"}]}
    files = as_files(smelted("gem", "ore"), crafted("ring", 1, "gem")) | {
        "data/test/loot_table/blocks/ore.json": {"type": "minecraft:block", "pools": [pool]},
        "data/c/tags/item/ores.json": {"values": ["test:ore"]},
        "assets/test/lang/en_us.json": {"block.test.ore": "Ore"},
    }

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:ring", 1).missing == {"test:gem": 1}


def drops(block, item):
    pool = {"rolls": 1, "entries": [{"type": "minecraft:item", "name": item}]}
    namespace, _colon, path = block.partition(":")
    table = {"type": "minecraft:block", "pools": [pool]}
    return {
        f"data/{namespace}/loot_table/blocks/{path}.json": table,
        f"assets/{namespace}/lang/en_us.json": {f"block.{namespace}.{path}": "Block"},
    }


def test_a_mods_crops_and_clusters_are_gathered(tmp_path):
    recipes = crafted("bean", 9, "sack"), smelted("gem", "dust"), crafted("charm", 1, "bean", "gem")
    files = as_files(*recipes) | drops("test:cluster", "test:gem")
    files["data/c/tags/item/crops.json"] = {"values": ["test:bean"]}
    files["data/c/tags/item/clusters.json"] = {"values": ["test:cluster"]}
    files["assets/test/lang/en_us.json"] |= {"item.test.sack": "Sack"}

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:charm", 1).missing == {"test:bean": 1, "test:gem": 1}


def test_what_a_block_drops_is_still_made_if_that_is_far_easier(tmp_path):
    files = as_files(crafted("rod", 8, "big_log")) | drops("test:bush", "test:rod")
    files["data/c/tags/item/ores.json"] = {"values": ["test:bush"]}
    files["assets/test/lang/en_us.json"] |= {"block.test.big_log": "Big Log"}

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:rod", 8).missing == {"test:big_log": 1}


def test_a_plan_that_is_too_long_says_so(tmp_path):
    chain = (crafted(f"i{number}", 1, f"i{number + 1}") for number in range(MAX_PLAN_STEPS + 1))

    with catalog_of(tmp_path, as_files(*chain)) as catalog:
        plan = make_plan(catalog, "test:i0", 1)

    assert (plan.missing, plan.is_cut_short) == ({f"test:i{MAX_PLAN_STEPS}": 1}, True)


THINGS = st.sampled_from("abcdefg")
RECIPES = st.tuples(THINGS, st.integers(1, 9), st.lists(THINGS, min_size=1, max_size=4))


@settings(max_examples=20)
@given(st.lists(RECIPES, min_size=4, max_size=12), st.integers(1, 100))
def test_any_plan_can_be_carried_out_from_its_raw_materials(tmp_path_factory, recipes, count):
    files = as_files(*(crafted(result, made, *inputs) for result, made, inputs in recipes))

    with catalog_of(tmp_path_factory.mktemp("server"), files) as catalog:
        plans = {thing: make_plan(catalog, f"test:{thing}", count) for thing in "abcdefg"}

    for thing, plan in plans.items():
        stock = Counter(plan.missing)
        for step in plan.steps:
            result, made, inputs = recipes[int(step.recipe.id.partition(":")[2])]
            stock.subtract([f"test:{one}" for one in inputs] * step.times)
            assert min(stock.values()) >= 0
            stock[f"test:{result}"] += made * step.times
        assert stock[f"test:{thing}"] >= count


def test_a_question_on_totals_gets_the_plan(folder, prompt):
    cups = {"data/tea/recipe/c.json": shapeless("tea:set", "tea:kettle", "tea:kettle")}
    words = {"assets/set/lang/en_us.json": {"item.tea.set": "Tea Set"}}
    write(folder / "mods" / "tea.jar", tea_house(cups | words))

    found = prompt("what raw materials do I need for 3 tea sets")

    assert "3 Tea Set takes these raw materials: 6 Stick + 30 Copper Ingot." in found


def test_a_plan_does_not_break_down_what_scripts_change(folder, prompt):
    cups = {"data/tea/recipe/c.json": shapeless("tea:set", "tea:kettle")}
    words = {"assets/set/lang/en_us.json": {"item.tea.set": "Tea Set"}}
    write(folder / "mods" / "tea.jar", tea_house(cups | words))
    write(folder / "mods" / "kubejs.jar", mod("kubejs", "KubeJS"))
    script = "ServerEvents.recipes(event => event.remove({output: 'tea:kettle'}))"
    write(folder / "kubejs" / "server_scripts" / "a.js", script)

    found = prompt("total materials for 3 tea sets")

    assert "raw materials: 3 Copper Kettle." in found
    assert "not broken down: Copper Kettle" in found
