"""Our tables, each on made-up recipes in its mod's own form."""

import json

import pytest

from bridge.config.decoding import decode
from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.recipes.tables import Table
from bridge.minecraft.content.things import full_id
from bridge.minecraft.server_kind import ServerKind
from tests.harness import ROOT
from tests.knowledge.recipe_reading import told

CASES = ROOT / "tests" / "cases" / "recipes"
TABLES = sorted((ROOT / "bridge" / "minecraft" / "content" / "recipes" / "types").iterdir())


def cases_of(table):
    """Each line has a `recipe`, what is `told` of it, and any other `files` that it needs."""
    return list(map(json.loads, (CASES / f"{table.stem}.jsonl").read_bytes().splitlines()))


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.stem)
def test_a_table_gives_the_right_sentences(tmp_path, table):
    cases = cases_of(table)

    sentences = [told(tmp_path, case["recipe"], case.get("files")) for case in cases]

    assert cases
    assert sentences == [case["told"] for case in cases]


def test_no_two_tables_have_one_type_and_each_like_names_a_full_rule():
    tables = [decode(path, path.read_bytes(), Table) for path in TABLES]
    types = [{full_id(t) for rule in table.recipe for t in listed(rule.type)} for table in tables]
    rules = [rule for table in tables for rule in table.recipe]
    full = {full_id(name) for rule in rules if not rule.like for name in listed(rule.type)}

    assert sum(map(len, types)) == len(set().union(*types))
    assert {full_id(rule.like) for rule in rules if rule.like} <= full


def test_create_counts_fluids_in_droplets_only_on_fabric(tmp_path):
    water = {"type": "fluid_stack", "fluid": "water", "amount": 810}
    recipe = {"type": "create:filling", "ingredients": ["clay", water], "results": ["mud"]}

    assert "1 Clay + 10 mB of Water" in told(tmp_path, recipe, server=ServerKind("Fabric"))
    assert "1 Clay + 810 mB of Water" in told(tmp_path, recipe)


def test_a_smokers_time_is_left_out_on_versions_where_the_fuel_changes_it(tmp_path):
    recipe = {"type": "smoking", "ingredient": "clay", "result": "mud", "cookingtime": 200}

    assert "10 seconds" in told(tmp_path, recipe, server=ServerKind("Vanilla", (26, 2)))
    assert "seconds" not in told(tmp_path, recipe, server=ServerKind("Vanilla", (26, 3, 1)))
