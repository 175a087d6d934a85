"""Ids and file names that the game would reject."""

from tests.harness import write
from tests.jars import shapeless
from tests.knowledge.recipe_reading import catalog_of

RECIPE = {"data/test/recipe/saw.json": shapeless("test:saw", {"tag": "test:blades"})}


def test_a_tag_file_with_a_stray_space_is_left_out_and_the_rest_is_read(tmp_path):
    tag = "data/test/tags/item/blades.json"

    with catalog_of(tmp_path, RECIPE | {tag: {"values": ["test:blade "]}}) as catalog:
        assert catalog.recipes.making("test:saw")
        assert catalog.summary.files[f"mods/test.jar/{tag}"]


def test_a_malformed_id_in_a_script_does_not_stop_its_other_changes_to_tags(tmp_path):
    script = (
        "<tag:item:test:old blades>.add(<item:test:blade>);"
        "<tag:item:test:blades>.add(<item:test:Blade>, <item:test:blade>);"
    )
    write(tmp_path / "scripts" / "a.zs", script)

    with catalog_of(tmp_path, RECIPE) as catalog:
        assert catalog.recipes.using("test:blade")


def test_a_recipe_whose_file_name_the_game_rejects_is_not_told(tmp_path):
    copy = {"data/test/recipe/saw - Copy.json": shapeless("test:saw", "test:flint")}

    with catalog_of(tmp_path, RECIPE | copy) as catalog:
        assert [recipe.id for recipe in catalog.recipes.making("test:saw")] == ["test:saw"]
