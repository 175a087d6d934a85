"""What KubeJS and CraftTweaker scripts do to the recipes in the jars."""

import os

import pytest

from bridge.minecraft.content.scripts import effects
from bridge.minecraft.content.scripts.changes import EVERY_THING, Change
from bridge.minecraft.content.scripts.tracing import tracer
from tests.harness import shell, write
from tests.jars import mod, shapeless, write_files
from tests.knowledge.scripted import scripted

RECIPES = {
    "minecraft:stick": shapeless("minecraft:stick", {"item": "minecraft:bamboo"}),
    "shop:red_lamp": shapeless("shop:red_lamp", {"item": "minecraft:stick"}),
    "shop:blue_lamp": shapeless("shop:blue_lamp", {"tag": "c:rods"}),
    "shop:tools/saw": shapeless("shop:saw", {"item": "minecraft:flint"}),
    "shop:tin": {
        "type": "minecraft:smelting",
        "ingredient": {"item": "shop:ore"},
        "result": {"id": "shop:tin"},
    },
}
LAMPS = {"shop:red_lamp", "shop:blue_lamp"}
SAW = {"shop:tools/saw"}
EXPORT = "local/kubejs/export"


@pytest.fixture
def folder(tmp_path):
    files = {f"data/{key.replace(':', '/recipe/')}.json": json for key, json in RECIPES.items()}
    files["data/c/tags/item/rods.json"] = {"values": ["minecraft:stick", "minecraft:bone"]}
    files["data/c/tags/item/lamps.json"] = {"values": sorted(LAMPS)}
    write(tmp_path / "server.properties", "")
    write(tmp_path / "mods" / "shop.jar", mod("shop", "Shop", files))
    return tmp_path


def kubejs(folder, body, name="a.js"):
    text = f"ServerEvents.recipes(e => {{\n{body}\n}})"
    return write(folder / "kubejs" / "server_scripts" / name, text)


@pytest.mark.parametrize(
    ("body", "withheld"),
    [
        ("e.remove('shop:tools/saw')", SAW),
        ("e.remove({output: '2x shop:saw'})", SAW),
        ("e.remove({output: Item.of('shop:saw')})", SAW),
        ("e.remove({output: '#c:lamps'})", LAMPS),
        ("e.remove({input: 'stick'})", LAMPS),
        ("e.remove({type: 'smelting'})", {"shop:tin"}),
        ("e.remove({id: /_lamp$/})", LAMPS),
        ("e.remove({mod: 'shop', not: [{output: /lamp/}, {type: 'smelting'}]})", SAW),
        ("e.remove([{mod: 'other'}, {output: 'shop:saw', type: 'smelting'}])", set()),
        ("// e.remove({})\n/* e.remove({}) */ console.log('e.remove({})')", set()),
        ("e.replaceInput({}, 'minecraft:bone', 'shop:saw')", {"shop:blue_lamp"}),
        ("e.replaceOutput({mod: 'shop'}, 'shop:saw', 'stick')", SAW),
        ("e.shaped('shop:saw', ['A'], {A: 'stick'}).id('shop:tools/saw')", SAW),
        ("e.shaped('shop:saw', ['A'], {A: 'stick'}).id('stick')", set()),
        ("e.custom({type: 'a:b', result: {id: 'shop:saw'}}).id(Other.name())", SAW),
        ("for (const c of ['red', 'blue']) e.remove({id: `shop:${c}_lamp`})", LAMPS),
        ("Color.DYE.forEach(c => e.remove({output: `shop:${c}_lamp`}))", LAMPS),
        ("let a = ['x', 'tools/saw']; for (let i = 0; i < 2; i++) e.remove('shop:' + a[i])", SAW),
        ("for (let i = 0; i < Mod.count; i++) e.remove('shop:' + ['x', 'tools/saw'][i])", SAW),
        (
            "Object.entries({saw: 1, tin: 0}).forEach(([k, v]) => "
            "v && e.remove({output: 'shop:' + k}))",
            SAW,
        ),
        (
            "redo({out: 'shop:saw'}, 'stick'); function redo({out}, x) { "
            "e.remove({output: out}) }",
            SAW,
        ),
        ("let c = 'red'; if (Mod.isOn()) c = 'blue'; e.remove(`shop:${c}_lamp`)", LAMPS),
        (
            "let keep = []; if (Mod.isOn()) keep.push('a'); "
            "if (!keep.includes('a')) e.remove(/saw/)",
            SAW,
        ),
        (
            "switch ('b') { case 'a': e.remove({}); case 'b': e.remove(/saw/); break; "
            "default: e.remove({}) }",
            SAW,
        ),
        ("Ingredient.of('#c:lamps').itemIds.forEach(id => e.remove({output: id}))", LAMPS),
        ("e.forEachRecipe({output: 'shop:saw'}, r => r.set('x', 1))", SAW),
        ("e.forEachRecipe({mod: 'shop'}, r => console.log(r.getId().replace('a', 'b')))", set()),
        ("e.findRecipeIds({output: /lamp/}).forEach(id => e.remove({id: id}))", LAMPS),
        (
            "e.forEachRecipe({type: 'crafting_shapeless'}, r => {"
            "if (JSON.parse(r.json).result.id == 'shop:saw') r.remove() })",
            SAW,
        ),
    ],
)  # fmt: skip
def test_kubejs_withholds_the_recipes_that_it_changes_and_no_others(folder, body, withheld):
    kubejs(folder, body)

    assert scripted(folder).withheld == withheld


@pytest.mark.parametrize(
    ("script", "withheld"),
    [
        ("craftingTable.remove(<item:shop:saw>);", SAW),
        ("craftingTable.remove(<item:shop:tin>); furnace.remove(<item:shop:saw>);", set()),
        ("<recipetype:minecraft:smelting>.removeAll();", {"shop:tin"}),
        ("recipes.remove(<tag:item:c:lamps>);", LAMPS),
        ("recipes.removeByInput(<item:minecraft:flint>);", SAW),
        ('recipes.removeByRegex("shop:.*saw"); recipes.removeByRegex("lamp");', SAW),
        ('recipes.removeByModid("minecraft"); # recipes.removeAll();', {"minecraft:stick"}),
        (
            'val cs as string[] = ["red", "blue"]; for c in cs { '
            'recipes.removeByName("shop:" ~ c ~ "_lamp"); }',
            LAMPS,
        ),
        (
            'for c in ["red", "blue"] { if c != "x" { '
            'recipes.remove(<item:shop:${c}_lamp>); } }',
            LAMPS,
        ),
        (
            "var m = {<item:shop:saw>: <item:shop:tin> * 2}; for k, v in m { "
            "recipes.remove(k); }",
            SAW,
        ),
        (
            "public function f(i as IItemStack) as void { recipes.remove(i); "
            "} f(<item:shop:saw>);",
            SAW,
        ),
        (
            "import a.Replacer; Replacer.create().replace<IIngredient>(<recipecomponent:"
            "crafttweaker:input/ingredients>, <item:minecraft:flint>, <item:shop:tin>).execute();",
            SAW,
        ),
    ],
)  # fmt: skip
def test_crafttweaker_withholds_the_recipes_that_it_changes_and_no_others(folder, script, withheld):
    write(folder / "scripts" / "a.zs", script)

    assert scripted(folder).withheld == withheld


def test_constants_come_from_other_files_and_an_ignored_file_does_nothing(folder):
    files = {
        "startup_scripts/a.js": "global.gone = ['shop:red_lamp']",
        "server_scripts/z.js": "\ufeff// priority: 5\r\nconst more = ['shop:blue_lamp']\r\n",
        "server_scripts/a.js": "const all = [...global.gone].concat(more)\n"
        "ServerEvents.recipes(e => all.forEach(output => e.remove({output})))",
        "server_scripts/b.js": "// ignored: true\nServerEvents.recipes(e => e.remove({}))",
    }
    write_files(folder / "kubejs", files)

    assert scripted(folder).withheld == LAMPS


def test_crafttweaker_scripts_share_their_functions_but_not_their_variables(folder):
    files = {
        "a.zs": "var furnace = <item:minecraft:furnace>; ban(<item:shop:saw>);",
        "b.zs": 'furnace.removeByName("shop:tin"); public function ban(i) { recipes.remove(i); }',
    }
    write_files(folder / "scripts", files)

    assert scripted(folder).withheld == {"shop:tin", *SAW}


def test_a_generated_file_replaces_the_recipe_at_its_path(folder):
    script = "ServerEvents.generateData('last', e => e.json('shop:recipe/tools/saw.json', {}))"
    write(folder / "kubejs" / "server_scripts" / "a.js", script)

    assert scripted(folder).withheld == SAW


def test_an_ingredient_keeps_its_recipes_and_only_its_uses_change(folder):
    kubejs(folder, "e.remove('shop:red_lamp'); e.shapeless('shop:gem', ['stick', 'shop:tin'])")

    changes = scripted(folder).changes

    assert changes["shop:red_lamp"] == Change.RECIPES
    assert Change.ADDED in changes["shop:gem"]
    assert changes["minecraft:stick"] == changes["shop:tin"] == Change.USES | Change.PERHAPS_USES
    assert not changes["shop:saw"]
    assert not changes[EVERY_THING]


@pytest.mark.parametrize(
    "body",
    [
        "JsonIO.read('list.json').ids.forEach(id => e.remove(id))",
        "SomeMod.tweak(e)",
        "e.remove(((",
        "while (true) {}",
        "function f() { f() } f()",
        "let a = [1]; while (true) a = a.concat(a)",
        "let o = {}; o.not = o; e.remove(o)",
        "let s = 'x'; while (true) s += s",
    ],
)
def test_a_script_that_cannot_be_followed_leaves_recipes_in_doubt(folder, monkeypatch, body):
    monkeypatch.setattr(effects, "MOST_WITHHELD_ON_SUSPICION", 3)
    monkeypatch.setattr(tracer, "MAX_SCRIPT_STEPS", 5000)
    kubejs(folder, body)
    kubejs(folder, "e.remove(/saw/)", "b.js")

    result = scripted(folder)

    assert result.withheld == SAW
    assert Change.IN_DOUBT in result.changes["shop:tin"]
    assert result.summary.unclear_scripts == ["kubejs/server_scripts/a.js"]


def test_scripts_that_cannot_be_read_leave_recipes_in_doubt(folder, monkeypatch):
    monkeypatch.setattr(effects, "MOST_WITHHELD_ON_SUSPICION", 3)
    kubejs(folder, " " * 9 * 2**20)

    assert Change.IN_DOUBT in scripted(folder).changes["shop:tin"]


def test_tags_are_changed_before_recipes_are_selected_by_them(folder):
    script = """
        ServerEvents.recipes(e => e.remove({output: '#c:lamps'}))
        ServerEvents.tags('item', e => {
          e.get('c:rods').add('shop:tin').remove('minecraft:bone')
          e.remove('c:lamps', 'shop:red_lamp')
          if (Mod.isOn()) e.add('c:lamps', 'shop:saw')
        })"""
    write(folder / "kubejs" / "server_scripts" / "a.js", script)

    result = scripted(folder)

    assert result.tags.members("#c:rods") == ["minecraft:stick", "shop:tin"]
    assert result.tags.members("#c:lamps") == ["shop:blue_lamp"]
    assert result.withheld == {"shop:blue_lamp", *SAW}


def test_changes_to_loot_mark_the_mob_and_the_item_but_withhold_no_recipe(folder):
    script = """LootJS.lootTables(e => e.getLootTable('minecraft:entities/cow')
        .createPool(pool => pool.addEntry(LootEntry.of('shop:tin'))))"""
    write(folder / "kubejs" / "server_scripts" / "a.js", script)

    result = scripted(folder)

    assert result.changes["minecraft:cow"] == result.changes["shop:tin"] == Change.LOOT
    assert not result.withheld


def our_export(folder, recipes, run="1"):
    write(folder / "kubejs" / "server_scripts" / "dbwapi.js", "")
    files = {
        "dbwapi_0.json": {"run": run, "recipes": recipes},
        "dbwapi.json": {"run": "1", "parts": 1},
    }
    write_files(folder / EXPORT, files)


def test_our_export_needs_no_guessing_but_for_recipes_that_it_could_not_write(folder):
    kubejs(folder, "e.remove({output: /lamp/})")
    final = {"shop:red_lamp": shapeless("shop:red_lamp", "bone"), "shop:blue_lamp": {}}
    our_export(folder, final | {"shop:tin": {}})
    os.utime(folder / "kubejs" / "server_scripts" / "dbwapi.js", (4e9, 4e9))

    result = scripted(folder)

    assert result.kept == {"shop:red_lamp", "shop:tin"}
    assert not result.changes["shop:red_lamp"]


@pytest.mark.parametrize("fault", ["newer script", "newer mod", "other run", "cut", "no script"])
def test_our_export_is_not_used_unless_it_is_whole_and_current(folder, fault):
    script = kubejs(folder, "e.remove({output: /lamp/})")
    our_export(folder, {"a:b": shapeless("a:b", "bone")}, "2" if fault == "other run" else "1")
    if fault.startswith("newer"):
        os.utime(script if fault == "newer script" else folder / "mods" / "shop.jar", (4e9, 4e9))
    elif fault == "cut":
        write(folder / EXPORT / "dbwapi_0.json", '{"run": "1", "recip')
    elif fault == "no script":
        script.with_name("dbwapi.js").unlink()

    assert scripted(folder).kept == RECIPES.keys() - LAMPS


def test_an_admins_export_counts_until_a_script_is_newer(folder):
    script = kubejs(folder, "e.remove({output: /lamp/})")
    export = {"recipes/shop/red_lamp.json": shapeless("shop:red_lamp", "bone"), "index.json": []}
    write_files(folder / EXPORT, export)
    assert scripted(folder).kept == {"shop:red_lamp"}

    os.utime(script, (4e9, 4e9))

    result = scripted(folder)
    assert result.withheld == LAMPS
    assert "is newer" in result.summary.files[EXPORT]


def test_an_admins_export_no_longer_counts_once_a_script_is_deleted(folder):
    script = kubejs(folder, "e.remove({output: /lamp/})")
    write_files(folder / EXPORT, {"recipes/shop/tin.json": RECIPES["shop:tin"], "index.json": []})
    assert scripted(folder).kept == {"shop:tin"}

    script.unlink()
    os.utime(script.parent, (4e9, 4e9))

    assert scripted(folder).kept == set(RECIPES)


@pytest.mark.slow
def test_the_list_of_sources_names_an_export_with_no_recipes(folder):
    kubejs(folder, "e.remove({output: /lamp/})")
    write_files(folder / EXPORT, {"index.json": ["mods.json"], "mods.json": []})

    done = shell(folder, "knowledge", "list")

    listed = " ".join(done.stdout.split())
    assert f"{EXPORT} is left out: this KubeJS export has no recipes. To export them" in listed
    assert "Recipes left out because the modpack's scripts change them: 2." in listed
    assert f"cannot use these files: {EXPORT}" in done.stderr
