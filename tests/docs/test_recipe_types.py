"""The worked example of a recipe table does what its page says."""

import json

import pytest

from tests.harness import write
from tests.knowledge.recipe_reading import catalog_of, told
from tests.rigs.manual import DOCS, code_blocks

PAGE = DOCS / "reference" / "recipe-types.md"
TABLES = "config/aidbwapi_recipe_types"
(RECIPE,) = map(json.loads, code_blocks(PAGE, "json"))
(TABLE,) = code_blocks(PAGE, "toml")
(SENTENCE,) = code_blocks(PAGE, "text")
MOD_FILES = {
    "assets/tea/lang/en_us.json": {"item.tea.green": "Green Tea", "item.tea.leaf": "Dried Leaf"},
    "data/minecraft/tags/fluid/water.json": {"values": ["water", "flowing_water"]},
}


def test_without_the_table_the_recipe_is_not_understood(tmp_path):
    assert "tea:steeping, which is not interpreted" in told(tmp_path, RECIPE, MOD_FILES)


@pytest.mark.parametrize(
    "saved",
    [TABLE, "\ufeff" + TABLE.replace("\n", " \r\n").replace("machineI", "machine_i")],
    ids=["as shown", "as typed on Windows"],
)
def test_the_table_on_the_page_gives_the_sentence_on_the_page(tmp_path, saved):
    write(tmp_path / TABLES / "Tea.TOML", saved.encode())

    assert told(tmp_path, RECIPE, MOD_FILES) == SENTENCE.strip()


def test_the_table_is_refused_if_a_note_would_hide_an_input(tmp_path):
    write(tmp_path / TABLES / "a.toml", TABLE.replace('key = "time"', 'key = "strainer"'))

    with catalog_of(tmp_path, {}) as catalog:
        assert "strainer is also in notes" in catalog.summary.files[f"{TABLES}/a.toml"]
