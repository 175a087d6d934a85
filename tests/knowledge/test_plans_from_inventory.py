"""What a plan takes from an inventory and what it leaves, and what an inventory can make."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.common.errors import DeniedError
from bridge.knowledge.planning import exact
from bridge.knowledge.planning.craftable import find_craftable
from bridge.knowledge.planning.inventory import Inventory, left_after
from bridge.knowledge.planning.plan import MAX_PLAN_COUNT, Machine, make_plan
from tests.knowledge.made_up_recipes import PACKING, as_files, crafted, full, smelted
from tests.knowledge.recipe_reading import catalog_of

TAGS = {"planks": ["oak_plank", "birch_plank"], "oak_logs": ["oak_log", "oak_wood"]}
WORLD = (
    *PACKING,
    smelted("ingot", "ore"),
    smelted("nugget", "pick"),
    crafted("oak_plank", 4, "#oak_logs"),
    crafted("oak_wood", 3, *["oak_log"] * 4),
    crafted("birch_plank", 4, "birch_log"),
    crafted("stick", 4, "#planks", "#planks"),
    crafted("chest", 1, *["#planks"] * 8),
    crafted("pick", 1, "ingot", "ingot", "ingot", "stick", "stick"),
    crafted("sign", 1, "oak_plank", "oak_plank", "stick"),
    crafted("mold", 2, "mold", "clay"),
    crafted("statue", 1, "mold", "ingot"),
)


def things(**counts):
    return {full(name): count for name, count in counts.items()}


def with_tags(*recipes):
    tags = {f"data/test/tags/item/{tag}.json": {"values": [*map(full, TAGS[tag])]} for tag in TAGS}
    return as_files(*recipes) | tags


def check_can_be_done(plan, inventory):
    """Replay a plan, and check that its totals are those of its steps."""
    assert plan.carried <= Counter(inventory)
    assert plan.target not in plan.carried
    stock = plan.carried + plan.missing
    for step in plan.steps:
        assert step.inputs <= stock
        stock = stock - step.inputs + step.outputs + step.returned
    assert stock == plan.leftovers + Counter({plan.target: plan.count})


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with catalog_of(tmp_path_factory.mktemp("server"), with_tags(*WORLD)) as catalog:
        yield catalog


@pytest.fixture
def plan_for(world):
    def checked_plan(target, count=1, **carried):
        plan = make_plan(world, full(target), count, things(**carried))
        check_can_be_done(plan, things(**carried))
        return plan

    return checked_plan


def test_members_of_a_tag_are_mixed(plan_for):
    plan = plan_for("chest", oak_plank=5, birch_log=1)

    assert not plan.missing
    assert plan.steps[-1].inputs == things(oak_plank=5, birch_plank=3)
    assert plan.leftovers == things(birch_plank=1)


def test_what_is_not_enough_still_helps_but_no_tool_is_melted(plan_for):
    plan = plan_for("block", 2, nugget=17, ore=3, ingot=2, pick=1)

    assert plan.missing == things(ore=12)
    assert plan.carried == things(nugget=9, ore=3, ingot=2)


@pytest.mark.parametrize("picks", [1, 2])
def test_no_tool_is_melted_to_top_up_some_nuggets(plan_for, picks):
    assert plan_for("ingot", nugget=8, pick=picks).missing == things(ore=1)


def test_a_tool_is_melted_if_it_is_one_of_a_pile_or_gives_just_what_is_asked_for(plan_for):
    assert plan_for("ingot", pick=9).carried == things(pick=9)
    assert plan_for("nugget", pick=1).carried == things(pick=1)


def test_what_is_treasured_is_only_used_as_a_tool_or_upgraded(tmp_path):
    upgrade = {"template": "test:mold", "base": "test:bow", "addition": "test:gem"}
    files = as_files(
        crafted("trap", 1, "bow"),
        {"type": "smithing_transform", **upgrade, "result": {"id": "test:great_bow"}},
        {
            "type": "create:deploying",
            "keep_held_item": True,
            "ingredients": [{"item": "test:wood"}, {"item": "test:bow"}],
            "results": [{"id": "test:ember"}],
        },
    )
    inventory = Inventory(things(bow=1, mold=1, gem=1), treasured=things(bow=1))

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:trap", 1, inventory).missing == things(bow=1)
        assert not make_plan(catalog, "test:great_bow", 1, inventory).missing
        assert not make_plan(catalog, "test:ember", 1, inventory).tools
        assert not find_craftable(catalog, inventory).items
        left = left_after(inventory, things(gem=1))
        assert make_plan(catalog, "test:trap", 1, left).missing == things(bow=1)


def test_a_machine_that_has_a_name_still_counts_as_carried(tmp_path):
    recipes = crafted("sugar", 1, "cane"), milled("sugar", "beet"), crafted("sweet", 1, "sugar")
    inventory = Inventory(things(beet=1) | {"create:millstone": 1}, {"create:millstone": 1})

    with catalog_of(tmp_path, as_files(*recipes)) as catalog:
        assert not make_plan(catalog, "test:sweet", 1, inventory).missing


def milled(result, ingredient):
    results = [{"id": full(result)}]
    return {"type": "create:milling", "ingredients": [full(ingredient)], "results": results}


def test_a_mods_machine_is_used_only_if_it_is_carried_or_needed_or_makes_the_target(tmp_path):
    files = as_files(
        crafted("sugar", 1, "cane"),
        milled("sugar", "beet"),
        milled("flour", "grain"),
        crafted("sweet", 1, "sugar"),
        crafted("bun", 1, "sugar", "flour"),
    )

    with catalog_of(tmp_path, files) as catalog:

        def missing(target, **more):
            return make_plan(catalog, full(target), 1, things(beet=1, grain=1) | more).missing

        assert missing("sweet") == things(cane=1)
        assert not missing("sweet", **{"create:millstone": 1})
        assert not missing("bun")
        assert not missing("sugar")


def test_carried_copies_of_the_target_are_neither_counted_nor_used(plan_for):
    assert plan_for("ingot", 9, ingot=64).missing == things(ore=9)


def test_what_only_one_branch_can_use_is_left_for_it(plan_for):
    assert not plan_for("sign", 2, oak_log=1, birch_log=1).missing


def test_a_thing_that_copies_itself_needs_a_first_one(plan_for):
    assert not plan_for("statue", 5, mold=1, clay=4, ingot=5).missing
    assert plan_for("statue", 5, clay=64, ingot=5).missing == things(mold=5)


def test_the_largest_count_is_planned_exactly_and_a_larger_is_refused(plan_for):
    assert plan_for("chest", MAX_PLAN_COUNT, birch_log=64).missing == things(oak_log=1_999_936)
    with pytest.raises(DeniedError, match="A plan is for 1 to"):
        plan_for("chest", MAX_PLAN_COUNT + 1)


def test_fuel_and_machines_are_listed_apart(plan_for):
    plan = plan_for("pick", 2)

    assert plan.missing == things(ore=6, oak_log=1)
    assert plan.fuel_ticks == 6 * 200
    assert set(plan.machines) == {
        Machine("Furnace", "minecraft:furnace"),
        Machine("Crafting Table", "minecraft:crafting_table"),
    }


def test_a_search_that_runs_out_of_work_says_so(plan_for, monkeypatch):
    monkeypatch.setattr(exact, "MAX_SEARCH_WORK", 1)

    plan = plan_for("ingot", pick=9)

    assert (plan.missing, plan.is_cut_short) == (things(ore=1), True)


def test_a_sure_by_product_is_used_and_one_by_chance_is_not_counted_on(tmp_path):
    results = [{"id": "test:flour"}, {"id": "test:bran"}, {"id": "test:seed", "chance": 0.5}]
    milling = {"type": "create:milling", "ingredients": ["test:grain"], "results": results}
    files = as_files(milling, crafted("loaf", 1, "flour", "flour", "bran"))

    with catalog_of(tmp_path, files) as catalog:
        plan = make_plan(catalog, "test:loaf", 1)

    assert (plan.missing, plan.leftovers) == (things(grain=2), things(bran=1))


def test_a_cake_gives_its_buckets_back(tmp_path):
    files = as_files(crafted("cake", 1, *["minecraft:milk_bucket"] * 3))

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:cake", 2).leftovers == {"minecraft:bucket": 6}


def test_a_chance_is_averaged_and_a_tool_is_listed_unless_it_is_carried(tmp_path):
    recipe = {
        "type": "create:deploying",
        "keep_held_item": True,
        "ingredients": [{"item": "test:ore"}, {"item": "test:hammer"}],
        "results": [{"id": "test:gem", "chance": 0.25}],
    }

    with catalog_of(tmp_path, as_files(recipe)) as catalog:
        without = make_plan(catalog, "test:gem", 3)
        with_tool = make_plan(catalog, "test:gem", 1, things(hammer=1, ore=9))

    assert without.missing == things(ore=12)
    assert (without.tools, without.has_chance) == (["test:hammer"], True)
    assert (with_tool.tools, with_tool.carried) == ([], things(ore=4))


def test_a_recipe_that_may_be_turned_off_is_marked_and_is_no_shortcut(tmp_path):
    unsure = {"neoforge:conditions": [{"type": "test:setting"}]}
    recipes = crafted("pot", 1, "clay"), crafted("pot", 1, "mud") | unsure
    files = as_files(*recipes, crafted("vase", 1, "mud") | unsure)

    with catalog_of(tmp_path, files) as catalog:
        assert make_plan(catalog, "test:pot", 1, things(mud=1)).missing == things(clay=1)
        assert not make_plan(catalog, "test:vase", 1, things(mud=1)).is_certain
        assert not find_craftable(catalog, things(mud=1)).items


NAMES = st.sampled_from(["a", "b", "c", "d", "e", "oak_plank", "birch_plank"])
INGREDIENTS = st.lists(NAMES | st.just("#planks"), min_size=1, max_size=3)
RECIPES = st.lists(st.tuples(NAMES, st.integers(1, 4), INGREDIENTS), min_size=4, max_size=12)


@settings(max_examples=30)
@given(RECIPES, st.dictionaries(NAMES, st.integers(1, 12), min_size=1), st.randoms())
def test_whatever_random_crafting_reaches_is_planned_with_nothing_missing(
    tmp_path_factory, recipes, inventory, random
):
    files = with_tags(*(crafted(result, made, *inputs) for result, made, inputs in recipes))

    with catalog_of(tmp_path_factory.mktemp("server"), files) as catalog:
        for target in sorted({result for result, _made, _inputs in recipes}):
            stock = Counter({**inventory, target: 0})
            for result, made, inputs in random.choices(recipes, k=20):
                used = Counter(random.choice(TAGS.get(one[1:], [one])) for one in inputs)
                if target not in used and used <= stock:
                    stock = stock - used + Counter({result: made})
            plan = make_plan(catalog, full(target), stock[target] or 1, things(**inventory))

            check_can_be_done(plan, things(**inventory))
            assert not (stock[target] and plan.missing) or plan.is_cut_short


def test_logs_suggest_what_a_few_steps_make_and_how_many(world):
    craftable = find_craftable(world, things(oak_log=5, pick=1))

    assert dict(craftable.items) == things(oak_plank=20, stick=40, chest=2, sign=8, oak_wood=3)
    assert not craftable.is_cut_short


def test_look_alikes_come_last(tmp_path):
    beds = (crafted(f"{color}_bed", 1, "wool") for color in ("red", "blue", "green"))

    with catalog_of(tmp_path, as_files(*beds, crafted("rug", 1, "wool"))) as catalog:
        found = [thing for thing, _count in find_craftable(catalog, things(wool=1)).items]

    assert len(found) == 4
    assert "test:rug" in found[:2]
