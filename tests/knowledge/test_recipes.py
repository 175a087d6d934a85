import gzip
import struct

import pytest

from bridge.knowledge.intent import intent_of
from bridge.text.spans import text_of
from tests.harness import write
from tests.jars import jar, mod, shapeless, tea_house, write_files

KETTLE = "To make 1 Copper Kettle (Crafting Table), you need 1 Stick + 5 Copper Ingot."
MAKE = "how do I make a copper kettle"


@pytest.mark.parametrize(
    "question",
    [
        MAKE,
        "coper kettles recipe",
        "copper ketle?",
        "how to craft a kettle",
        "ＣＯＰＰＥＲ ＫＥＴＴＬＥ",
    ],
)
def test_an_item_is_found_as_players_spell_it(prompt, question):
    assert KETTLE in prompt(question)


@pytest.mark.parametrize(
    ("question", "name"),
    [("крафт медного чайника", "Медный чайник"), ("銅のやかんの作り方", "銅のヤカン")],
)
def test_it_is_found_and_named_in_any_language_that_the_jar_has(prompt, question, name):
    assert f"To make 1 Copper Kettle / {name} (" in prompt(question)


def test_a_question_about_no_item_gets_no_recipe(prompt):
    assert prompt("why is my screen green") == (
        "This server runs Minecraft Java Edition.\nMods (1): Tea House."
    )


def test_uses_are_found_by_name_and_through_a_tag(prompt):
    assert "(Teapot), you need 2 Dried Leaf + 1 Sugar + 1 Glass Bottle (container)" in prompt(
        "what is dried leaf for?"
    )
    assert "used to make: Copper Kettle" in prompt("what can I do with a copper ingot")


def test_a_follow_up_is_about_the_item_before(prompt):
    assert KETTLE in prompt("and how do I craft it?", "what is a copper kettle")


def test_no_grid_is_drawn_for_a_guess(folder, look_up):
    write(
        folder / "mods" / "z.jar",
        mod("z", "Z", {"assets/tea/lang/en_us.json": {"block.tea.kettle": "Stove"}}),
    )

    assert look_up("how do I make a stove").footer("Like so.")
    assert not look_up("how do I make a store").footer("Put up a sign.")
    assert "Rows, from the top" in look_up("stoev recipe").prompt
    assert "[A]" in str(look_up("stoev recipe").footer("A stick and 5 copper ingots."))


def test_any_recipe_is_drawn_if_the_model_confirms_a_name_that_was_in_doubt(look_up):
    answer = "Steep 2 dried leaves and sugar in a teapot, with a glass bottle."

    assert "Dried Leaf" in text_of(look_up("how do I make grean tea").footer(answer))
    assert not look_up("how do I make grean tea").footer("I do not know that.")
    assert "Dried Leaf" not in text_of(look_up("how do I make green tea").footer(answer))


def test_what_is_subtracted_is_no_use_of_it(folder, prompt):
    but = {
        "type": "neoforge:difference",
        "base": {"tag": "c:ingots/copper"},
        "subtracted": {"item": "copper_ingot"},
    }
    write(
        folder / "mods" / "tea.jar",
        tea_house({"data/tea/recipe/c.json": shapeless("tea:cup", but)}),
    )

    assert "Cup" not in prompt("what is a copper ingot for")


def loaded(mod_id):
    return {"type": "neoforge:mod_loaded", "modid": mod_id}


@pytest.mark.parametrize(
    ("condition", "told"),
    [
        (loaded("tea"), "need 1 Clay.\n"),
        (loaded("absent"), None),
        ({"type": "neoforge:not", "value": loaded("absent")}, "need 1 Clay.\n"),
        (
            {"type": "neoforge:or", "values": [loaded("absent"), {"type": "tea:on"}]},
            "may be turned off",
        ),
        ({"type": "neoforge:and", "values": [loaded("absent"), {"type": "tea:on"}]}, None),
        ({"type": "neoforge:tag_empty", "tag": "c:ingots/copper"}, None),
        ({"type": "neoforge:item_exists", "item": "absent:thing"}, None),
        ({"condition": "fabric:any_mods_loaded", "values": ["absent", "tea"]}, "need 1 Clay.\n"),
        ({"condition": "fabric:all_mods_loaded", "values": ["absent", "tea"]}, None),
    ],
)
def test_load_conditions_are_judged(folder, prompt, condition, told, caplog):
    key = "neoforge:conditions" if "type" in condition else "fabric:load_conditions"
    recipe = shapeless("tea:cup", "clay", **{key: [condition]})
    write(folder / "mods" / "tea.jar", tea_house({"data/tea/recipe/c.json": recipe}))

    found = prompt("how to make a cup") + "\n"

    assert told in found if told else "Clay" not in found
    assert "cannot use these files" not in caplog.text


def datapack(folder, name, files):
    write_files(folder / "world" / "datapacks" / name, {"pack.mcmeta": {}, **files})


def kettle_of(item):
    return {"data/tea/recipe/a.json": shapeless("tea:kettle", item)}


@pytest.mark.parametrize(
    "files",
    [
        {"data/tea/recipe/a.json": ""},
        {"data/tea/recipe/a.json": {"neoforge:conditions": [{"type": "neoforge:false"}]}},
        {"pack.mcmeta": {"filter": {"block": [{"namespace": "tea", "path": "recipe/a"}]}}},
    ],
)
def test_a_datapack_can_remove_a_recipe(folder, prompt, files, caplog):
    datapack(folder, "p", files)

    assert "No recipe in the server's files makes it" in prompt(MAKE)
    assert "cannot use these files" not in caplog.text


def test_the_last_enabled_datapack_wins(folder, prompt):
    def strings(key, *names):
        texts = b"".join(struct.pack(">H", len(name)) + name for name in names)
        return struct.pack(">bH", 9, len(key)) + key + struct.pack(">bi", 8, len(names)) + texts

    write(folder / "world" / "datapacks" / "a.zip", jar({"pack.mcmeta": {}, **kettle_of("apple")}))
    datapack(folder, "b", kettle_of("bone"))
    datapack(folder, "c", kettle_of("coal"))
    saved = strings(b"Enabled", b"vanilla", b"file/b", b"file/a.zip") + strings(
        b"Disabled", b"file/c"
    )
    write(folder / "world" / "level.dat", gzip.compress(b"DataPacks" + saved))

    assert "you need 1 Apple." in prompt(MAKE)


def test_tags_merge_and_may_hold_themselves(folder, prompt):
    values = ["raw_copper", "#c:ingots/copper", {"id": "absent:ingot", "required": False}]
    datapack(folder, "a", {"data/c/tags/item/ingots/copper.json": {"values": values}})
    assert "(Copper Ingot, Raw Copper)" in prompt(MAKE)

    replaced = {"replace": True, "values": ["coal", "bone"], "remove": ["bone"]}
    datapack(folder, "b", {"data/c/tags/item/ingots/copper.json": replaced})
    assert "5 Coal." in prompt(MAKE)


def test_the_game_jar_is_that_of_the_running_version(folder, prompt):
    line = "[12:00:00] [Server thread/INFO]: Starting minecraft server version 1.21.1\n"
    write(folder / "logs" / "latest.log", line)
    for version, item in (("1.21.1", "bone"), ("1.20.4", "coal")):
        files = {
            "data/minecraft/recipe/x.json": shapeless("minecraft:lead", item),
            "data/minecraft/recipes/y.json": shapeless("minecraft:lead", "apple"),
            "assets/minecraft/lang/en_us.json": {"item.minecraft.lead": "Leash"},
        }
        write(folder / "versions" / version / f"server-{version}.jar", jar(files))

    found = prompt("leash recipe")

    assert "1.21.1" in found
    assert found.endswith(
        "(Leash)]\nTo make 1 Leash (Crafting Table, in any arrangement), you need 1 Bone."
    )


def test_a_workstation_is_good_for_what_is_made_at_it(folder, prompt):
    words = {"assets/pot/lang/en_us.json": {"block.tea.pot": "Teapot"}}
    write(folder / "mods" / "tea.jar", tea_house(words))

    assert "It is where you make: Green Tea." in prompt("what is a teapot for")


def test_a_verb_is_no_part_of_a_name(folder, prompt):
    words = {"assets/pot/lang/en_us.json": {"item.tea.sweet": "Cooked Sugar"}}
    write(folder / "mods" / "tea.jar", tea_house(words))

    assert "used to make: Green Tea" in prompt("what can I cook with sugar")


@pytest.mark.parametrize(
    ("question", "is_about_hand"),
    [("can I eat this?", True), ("что это такое", True), ("これは何", True),
     ("what is this sword for", True), ("как скрафтить эту кирку", True),
     ("who built this?", False), ("what is this lag", False),
     ("что на этом сервере", False), ("is this instance safe", False)],
)  # fmt: skip
def test_not_every_this_is_the_item_in_the_hand(question, is_about_hand):
    assert intent_of(question).hand == is_about_hand
