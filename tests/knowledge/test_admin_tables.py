import pytest

from tests.harness import eventually, shell, shell_data, write
from tests.jars import shapeless
from tests.knowledge.recipe_reading import catalog_of, told

TABLES = "config/aidbwapi_recipe_types"
RECIPE = {"type": "jam:boiling", "fruit": {"item": "apple"}, "jar": {"id": "jam:jam"}}
FILES = {"data/jam/recipe/a.json": RECIPE}
TABLE = """
[[recipe]]
type = "jam:boiling"
machine = "Pan"
inputs = [{ key = "fruit" }]
outputs = [{ key = "jar" }]
"""


def test_each_file_with_a_mistake_is_left_out_with_the_next_step(tmp_path):
    mistakes = {
        "a.toml.txt": (TABLE, "does not end in .toml. Rename it"),
        "b.toml": ("# Nothing yet\n", "it has no rules"),
        "c.toml": (TABLE + 'like = "smeltin"', "Did you mean minecraft:smelting?"),
        "d.toml": (TABLE.replace('{ key = "fruit" }', '"fruit"'), "like this: inputs = [{ key"),
        "e.toml": (TABLE.replace('"jar"', '"jar", chance = 25'), "Write 25% as 0.25"),
        "f.toml": (TABLE + 'notes = [{ key = "time", text = "{time}" }]', "write {value}"),
        "g.toml": (TABLE.encode("utf-16"), "Save as, set Encoding to UTF-8"),
    }
    for name, (text, _step) in mistakes.items():
        write(tmp_path / TABLES / name, text)
    write(tmp_path / TABLES / "a.toml.bak", TABLE)

    with catalog_of(tmp_path, FILES) as catalog:
        summary = catalog.summary

    assert list(summary.tables) == [f"{TABLES}/{name}" for name in mistakes]
    for name, (_text, step) in mistakes.items():
        assert step in summary.files[f"{TABLES}/{name}"]
    assert summary.uninterpreted[0].example == "mods/test.jar/data/jam/recipe/a.json"


def test_a_rule_that_does_nothing_or_undoes_another_gets_a_warning(tmp_path):
    write(tmp_path / TABLES / "a.toml", TABLE + TABLE.replace("boiling", "boil"))
    write(tmp_path / TABLES / "more" / "b.toml", TABLE.replace("jam:boiling", "Jam:BOILING"))

    with catalog_of(tmp_path, FILES) as catalog:
        (misspelt,), (twice,) = catalog.summary.tables.values()
        assert not catalog.summary.uninterpreted

    assert misspelt.endswith("has the type jam:boil. Did you mean jam:boiling?")
    assert f"replace the rules in {TABLES}/a.toml" in twice


@pytest.mark.parametrize("recipe_type", ["crafting_shapeless", "jam:mixing"])
def test_a_rule_can_add_to_ours_for_its_own_type_or_another(tmp_path, recipe_type):
    rule = f'type = "{recipe_type}"\nlike = "Crafting_Shapeless"\nignore = ["sound"]'
    write(tmp_path / TABLES / "a.toml", f"[[recipe]]\n{rule}")
    recipe = shapeless("test:cup", "clay", sound="pop") | {"type": recipe_type}

    assert told(tmp_path, recipe).endswith("you need 1 Clay.")


def test_a_rule_that_is_like_another_keeps_to_its_own_ids(tmp_path):
    rule = 'type = "jam:mixing"\nlike = "crafting_shapeless"\nids = ["test:other"]'
    write(tmp_path / TABLES / "a.toml", f"[[recipe]]\n{rule}")

    assert "not interpreted" in told(
        tmp_path, shapeless("test:cup", "clay") | {"type": "jam:mixing"}
    )


def test_status_and_doctor_name_a_table_with_a_mistake_until_it_is_fixed(server, start_bridge):
    table = write(server.folder / TABLES / "jam.toml", TABLE.replace("inputs", "imputs"))
    start_bridge()

    eventually(lambda: "jam.toml. To see it" in shell(server.folder, "status").stdout)
    doctor = shell(server.folder, "doctor")
    assert "Did you mean inputs?\n" in doctor.stdout
    assert doctor.returncode == 1

    table.unlink()
    assert not any(file["isTable"] for file in shell_data(server.folder, "knowledge", "list"))
    assert "jam.toml" not in shell(server.folder, "status").stdout
