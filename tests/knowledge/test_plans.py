"""Which recipe is the usual one, and the raw materials that follow from that."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.knowledge.planning import plan as planning
from bridge.knowledge.planning.plan import make_plan
from tests.harness import write
from tests.jars import mod, shapeless, tea_house
from tests.knowledge.recipe_reading import catalog_of


def crafted(result, count, *ingredients):
    recipe = shapeless(f"test:{result}", *(f"test:{one}" for one in ingredients))
    recipe["result"]["count"] = count
    return recipe


def smelted(result, ingredient):
    return {"type": "smelting", "ingredient": f"test:{ingredient}", "result": f"test:{result}"}


def as_files(*recipes):
    return {f"data/test/recipe/{number}.json": one for number, one in enumerate(recipes)}


PACKING = (
    crafted("ingot", 9, "block"),
    crafted("ingot", 1, *["nugget"] * 9),
    crafted("block", 1, *["ingot"] * 9),
    crafted("nugget", 9, "ingot"),
)


def test_unpacking_comes_after_the_way_that_a_thing_is_first_made(tmp_path):
    with catalog_of(tmp_path, as_files(*PACKING, smelted("ingot", "ore"))) as catalog:
        assert catalog.recipes.making("test:ingot")[0].type == "minecraft:smelting"
        assert make_plan(catalog, "test:block", 2).missing == {"test:ore": 18}


def test_of_things_that_are_only_made_from_each_other_the_one_in_use_is_gathered(tmp_path):
    with catalog_of(tmp_path, as_files(*PACKING, crafted("pot", 1, "ingot", "ingot"))) as catalog:
        assert make_plan(catalog, "test:pot", 1).missing == {"test:ingot": 2}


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


def test_a_kept_tool_is_no_material_and_a_chance_is_averaged(tmp_path):
    recipe = {
        "type": "create:deploying",
        "keep_held_item": True,
        "ingredients": [{"item": "test:ore"}, {"item": "test:hammer"}],
        "results": [{"id": "test:gem", "chance": 0.25}],
    }

    with catalog_of(tmp_path, as_files(recipe)) as catalog:
        assert make_plan(catalog, "test:gem", 3).missing == {"test:ore": 12}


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


def test_a_plan_that_is_too_long_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "MAX_PLAN_STEPS", 2)
    files = as_files(crafted("a", 1, "b"), crafted("b", 1, "c"), crafted("c", 1, "d"))

    with catalog_of(tmp_path, files) as catalog:
        plan = make_plan(catalog, "test:a", 1)

    assert (plan.missing, plan.is_cut_short) == ({"test:c": 1}, True)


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
