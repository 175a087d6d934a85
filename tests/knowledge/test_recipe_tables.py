"""How recipes are read by tables, and what happens to those that no table explains."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.knowledge.describe.recipes import RecipeFormatter
from bridge.knowledge.describe.things import Namer
from tests.harness import shell, write
from tests.jars import shapeless, tea_house
from tests.knowledge.recipe_reading import catalog_of, told

TABLES = "config/aidbwapi_recipe_types"
TAGS = {
    "data/c/tags/item/x.json": {"values": ["clay", "mud", "sand"]},
    "data/c/tags/item/y.json": {"values": ["mud", "sand", "flint"]},
}


@pytest.mark.parametrize(
    ("ingredient", "words"),
    [
        ("clay", "1 Clay"),
        ([{"item": "sand"}, {"item": "gravel"}], "1 Sand or Gravel"),
        ({"tag": "c:x"}, "1 of any x (Clay, Mud, Sand)"),
        (
            {"type": "neoforge:difference", "base": {"tag": "c:x"}, "subtracted": {"item": "mud"}},
            "1 of any x (Clay, Mud, Sand) (but not Mud)",
        ),
        ({"fabric:type": "fabric:all", "ingredients": ["#c:x", "#c:y"]}, "1 Mud or Sand"),
        (
            {
                "neoforge:ingredient_type": "neoforge:compound",
                "children": [
                    "bone",
                    {"type": "neoforge:difference", "base": "#c:x", "subtracted": "#c:y"},
                ],
            },
            "1 Bone or Clay",
        ),
        (
            {
                "type": "neoforge:components",
                "items": "potion",
                "components": {"potion_contents": {"potion": "long_swiftness"}},
            },
            "1 Potion (Swiftness) (extended)",
        ),
        (
            {"type": "neoforge:components", "items": "bow", "components": {"damage": 0}},
            "1 Bow (with damage 0)",
        ),
    ],
)
def test_each_form_of_ingredient_is_read(tmp_path, ingredient, words):
    assert told(tmp_path, shapeless("test:cup", ingredient), TAGS).endswith(f"you need {words}.")


@pytest.mark.parametrize(
    "recipe",
    [
        shapeless("test:cup", "clay", heat=900),
        shapeless("test:cup", {"item": "clay", "only_if": "wet"}),
        shapeless("test:cup", {"type": "test:fuzzy", "item": "clay"}),
        shapeless("test:cup", {"item": "clay", "count": {"min": 1, "max": 3}}),
        shapeless("test:cup", [{"item": "clay", "count": 2}, {"item": "mud"}]),
        {"type": "ae2:inscriber", "mode": "new", "ingredients": {"top": "clay"}, "result": "a:b"},
    ],
)
def test_a_recipe_with_anything_that_its_table_does_not_explain_is_not_interpreted(
    tmp_path, recipe
):
    text = told(tmp_path, recipe)

    assert "not interpreted" in text
    assert "To make" not in text


def test_an_unknown_type_is_given_as_its_structure_with_names_and_no_grid(folder, look_up):
    recipe = {
        "type": "tea:kiln",
        "pattern": ["ll"],
        "key": {"l": {"item": "tea:leaf"}},
        "slag": {"tag": "c:ingots/copper", "amount": 1000},
        "result": {"id": "tea:kettle"},
    }
    write(folder / "mods" / "tea.jar", tea_house({"data/tea/recipe/a.json": recipe}))

    facts = look_up("how do I make a copper kettle")

    assert "tea:kiln, which is not interpreted" in facts.prompt
    assert (
        '{pattern: ["ll"], key: {l: {item: Dried Leaf}}, slag: {tag: #c:ingots/copper (such as '
        "Copper Ingot), amount: 1000}, result: {id: Copper Kettle}}"
    ) in facts.prompt
    assert not facts.grid


def test_an_item_a_fluid_and_a_chemical_with_one_id_are_told_apart(tmp_path):
    words = {
        "item.test.gas": "Gas Can",
        "block.test.gas": "Liquid Gas",
        "chemical.test.gas": "Gas",
    }
    recipe = {
        "type": "mekanism:reaction",
        "item_input": {"item": "test:gas", "count": 2},
        "fluid_input": {"fluid": "test:gas", "amount": 10},
        "chemical_input": {"chemical": "test:gas", "amount": 1000000},
        "item_output": {"id": "clay"},
    }

    text = told(tmp_path, recipe, {"assets/test/lang/en_us.json": words})

    assert "2 Gas Can + 10 mB of Liquid Gas + 1000000 mB of Gas (a chemical)." in text


def test_an_item_is_made_by_a_recipe_whose_output_is_its_tag(tmp_path):
    result = {"type": "occultism:tag", "tag": "c:x", "count": 2}
    recipe = {"type": "occultism:crushing", "ingredient": "bone", "result": result}

    with catalog_of(tmp_path, {"data/test/recipe/a.json": recipe, **TAGS}) as catalog:
        assert [recipe.id for recipe in catalog.recipes.making("minecraft:mud")] == ["test:a"]
    assert "(the server decides which)" in told(tmp_path, recipe, TAGS)


def test_a_result_with_a_name_of_its_own_says_so(tmp_path):
    recipe = shapeless("poisonous_potato", "clay")
    recipe["result"]["components"] = {"item_name": '{"text": "Ruby"}', "rarity": "epic"}

    assert 'To make 1 Poisonous Potato (named "Ruby") (' in told(tmp_path, recipe)


def test_an_admins_rule_replaces_ours(tmp_path):
    rule = 'type = "stonecutting"\nlike = "crafting_shapeless"\nmachine = "Chisel"'
    write(tmp_path / TABLES / "a.toml", f"[[recipe]]\n{rule}")

    assert "(Chisel)" in told(tmp_path, shapeless("test:cup", "clay") | {"type": "stonecutting"})


@pytest.mark.slow
def test_the_list_names_a_mistake_in_a_table_and_what_is_left_unexplained(folder):
    table = (folder / TABLES / "tea.toml").read_text()
    write(folder / TABLES / "tea.toml", table.replace('"container", note', '"contaner", note'))
    write(folder / TABLES / "jam.toml", table.replace("inputs", "imputs"))

    listed = shell(folder, "knowledge", "list").stdout

    assert "tea:steeping: 1 (the recipe table does not explain container.id: check" in listed
    assert re.search(r"jam.toml is left out: unknown key imputs .*inputs", listed)


def test_a_comment_in_a_recipe_changes_nothing(tmp_path):
    recipe = shapeless("test:cup", {"item": "clay", "_comment": "a"}, __credit="b", comment="c")

    assert told(tmp_path, recipe).endswith("you need 1 Clay.")


KEYS = st.sampled_from(
    ["type", "results", "ingredients", "item", "tag", "key", "pattern", "count", "components"]
)
JSON = st.recursive(
    st.sampled_from(["a:b", "#c", "x", "", "neoforge:compound", 0, 1, -1.5, 1e300, None, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(max_examples=10)
@given(st.lists(st.dictionaries(KEYS, JSON), min_size=30, max_size=30))
def test_any_json_is_a_recipe_or_is_passed_over(tmp_path_factory, changes):
    good = {"type": "create:mixing", "ingredients": ["clay"], "results": [{"id": "mud"}]}
    files = {f"data/a/recipe/{n}.json": good | one for n, one in enumerate([{}, *changes])}

    with catalog_of(tmp_path_factory.mktemp("server"), files) as catalog:
        recipes = catalog.recipes.making("minecraft:mud")
        formatter = RecipeFormatter(Namer(catalog.names, "en_us"))

        assert "a:0" in [recipe.id for recipe in recipes]
        assert all(map(formatter.describe, recipes))
