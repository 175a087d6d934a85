"""Makes small jars and packs for a server folder."""

import io
import json
import zipfile

from tests.harness import HOMES, write


def encoded(content):
    if isinstance(content, bytes | str):
        return content if isinstance(content, bytes) else content.encode()
    return json.dumps(content, ensure_ascii=False).encode()


def jar(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return data.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        write(folder / name, encoded(content))


def mod(mod_id, name, files=None):
    manifest = f'[[mods]]\nmodId="{mod_id}"\ndisplayName="{name}"\nversion="1.0"'
    return jar({"META-INF/neoforge.mods.toml": manifest, **(files or {})})


def shapeless(result, *ingredients, count=1, **more):
    kind = "minecraft:crafting_shapeless"
    made = {"id": result, "count": count}
    return {"type": kind, "ingredients": ingredients, "result": made, **more}


def tea_house(files=None):
    """A made-up mod, with a shaped recipe, a tag, and a recipe type of its own."""
    kettle = {
        "type": "minecraft:crafting_shaped",
        "pattern": [" s ", "c c", "ccc"],
        "key": {"s": {"item": "minecraft:stick"}, "c": {"tag": "c:ingots/copper"}},
        "result": {"id": "tea:kettle", "count": 1},
    }
    green = {
        "type": "tea:steeping",
        "ingredients": [{"item": "tea:leaf"}, {"item": "tea:leaf"}, {"item": "minecraft:sugar"}],
        "container": {"id": "minecraft:glass_bottle"},
        "result": {"id": "tea:green"},
    }
    own = {
        "assets/tea/lang/en_us.json": {
            "block.tea.kettle": "Copper Kettle",
            "item.tea.leaf": "Dried Leaf",
            "block.tea.leaf": "Leaf Bush",
            "item.tea.green": "Green Tea",
            "tea.jei.steeping": "Teapot",
        },
        "assets/tea/lang/ru_ru.json": '{"block.tea.kettle": "Медный чайник", // so far\n}',
        "assets/tea/lang/ja_jp.json": {"block.tea.kettle": "銅のヤカン", "item.tea.green": "緑茶"},
        "data/tea/recipe/a.json": kettle,
        "data/tea/recipe/b.json": green,
        "data/c/tags/item/ingots/copper.json": {"values": ["minecraft:copper_ingot"]},
    }
    return mod("tea", "Tea House", own | (files or {}))


_TEA_TABLE = """
[[recipe]]
type = "tea:steeping"
machine = "Teapot"
machineItems = ["tea:pot"]
inputs = [{ key = "ingredients[]" }, { key = "container", note = "container" }]
outputs = [{ key = "result" }]
"""


def install_tea_house(folder, files=None):
    """Put the mod on a server, and a table for its recipe type with the bridge's settings."""
    write(folder / "mods" / "tea.jar", tea_house(files))
    write(HOMES.get(folder, folder) / "config" / "aidbwapi_recipe_types" / "tea.toml", _TEA_TABLE)


def game_jar():
    """With a few of the game's templates for deaths and advancements."""
    templates = {
        "death.attack.generic": "%1$s died",
        "death.attack.drown": "%1$s drowned",
        "death.attack.mob": "%1$s was slain by %2$s",
        "death.attack.player": "%1$s was slain by %2$s",
        "death.attack.arrow": "%1$s was shot by %2$s",
        "death.attack.arrow.item": "%1$s was shot by %2$s using %3$s",
        "death.fell.accident.ladder": "%1$s fell off a ladder",
        "death.attack.badRespawnPoint.link": "Intentional Game Design",
        "chat.type.advancement.task": "%s has made the advancement %s",
        "chat.type.advancement.goal": "%s has reached the goal %s",
    }
    return jar({"assets/minecraft/lang/en_us.json": templates})
