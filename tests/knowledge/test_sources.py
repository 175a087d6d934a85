import asyncio
import zipfile

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge import server_files
from bridge.knowledge.service import Knowledge
from tests.harness import shell, shell_data, write, write_settings
from tests.jars import jar, mod, shapeless, tea_house, write_files

CHAPTER = """{
    id: "C1"
    quests: [
        {
            id: "Q1"
            tasks: [{ count: 5L, id: "T1", item: { count: 1, id: "tea:leaf" }, type: "item" }]
            rewards: [{ auto: "invisible", item: "elytra" }, { type: "xp", xp: 10 }]
            x: 1.0d
        }
        { id: "Q2", invisible: true }
        { id: "Q3", dependencies: ["Q1"], hide_until_deps_complete: true }
    ]
}"""
WORDS = r"""{
    chapter.C1.title: "&aGardens"
    quest.Q1.quest_desc: [
        "Pick them at &6dawn&r."
        "{@pagebreak}"
        "{\"text\": \"Ask the gardener.\"}"
    ]
    quest.Q2.quest_desc: ["The gardener is the dragon."]
    quest.Q3.quest_desc: ["The gardener is a spy."]
}"""


def test_quests_are_read_but_not_hidden_ones(folder, prompt):
    quests = {"chapters/a.snbt": CHAPTER, "lang/en_us.snbt": "\ufeff" + WORDS.replace("\n", "\r\n")}
    write_files(folder / "config" / "ftbquests" / "quests", quests)

    assert prompt("who is the gardener").endswith(
        "them.\n\n[Quests: Gardens (Dried Leaf)]\nPick them at dawn.\nAsk the gardener.\n"
        "The quest needs: Dried Leaf x5.\nReward: 10 XP."
    )


def test_a_comment_costs_no_quest(folder, prompt):
    chapter = "# Made by Ann\n" + CHAPTER.replace("x: 1.0d", "// invisible: true")
    words = WORDS.replace("    quest.Q2", "    # The rest are spoilers.\n    quest.Q2")
    quests = {"chapters/a.snbt": chapter, "lang/en_us.snbt": words}
    write_files(folder / "config" / "ftbquests" / "quests", quests)

    found = prompt("who is the gardener")

    assert "Ask the gardener." in found
    assert "dragon" not in found


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-16-le"])
def test_a_quest_file_that_is_not_utf8_is_left_out_by_name(folder, encoding):
    chapter = '{ quests: [{ title: "Сад", description: ["Полей цветы."] }] }'.encode(encoding)
    write(folder / "config" / "ftbquests" / "quests" / "chapters" / "a.snbt", chapter)

    assert "chapters/a.snbt is left out" in shell(folder, "knowledge", "list").stdout


@pytest.mark.parametrize(
    ("game", "formats", "applies"),
    [
        ({"data": 48}, {"formats": 48}, True),
        ({"data": 48}, {"formats": [57, 61]}, False),
        ({"data": 61}, {"formats": {"min_inclusive": 57, "max_inclusive": 99}}, True),
        ({"data": 61}, {"min_format": 88, "max_format": 99}, False),
        ({"data_major": 94, "data_minor": 1}, {"min_format": 88, "max_format": 94}, True),
        ({"data_major": 94, "data_minor": 1}, {"min_format": 88, "max_format": [94, 0]}, False),
    ],
)
def test_an_overlay_replaces_a_recipe_in_its_versions_alone(folder, prompt, game, formats, applies):
    write(folder / "versions" / "1" / "server.jar", jar({"version.json": {"pack_version": game}}))
    pack = {
        "pack.mcmeta": {"overlays": {"entries": [{"directory": "new", **formats}]}},
        "data/tea/recipe/a.json": shapeless("tea:kettle", "bone"),
        "new/data/tea/recipe/a.json": shapeless("tea:kettle", "feather"),
    }
    write_files(folder / "world" / "datapacks" / "pack", pack)

    found = prompt("copper kettle recipe")

    assert ("Feather" in found, "Bone" in found) == (applies, not applies)


def test_books_are_read_but_not_their_spoilers(folder, prompt):
    english = "assets/tea/patchouli_books/guide/en_us"
    pages = ["$(item)Monks$() brew.$(br)Slowly.", {"text": "Monks lie.", "advancement": "a:b"}]
    book = {
        "data/tea/patchouli_books/guide/book.json": {"name": "item.tea.green"},
        f"{english}/entries/a.json": {"name": "Temple", "pages": pages},
        f"{english}/categories/top.json": {"secret": True},
        f"{english}/categories/sub.json": {"parent": "tea:top"},
        f"{english}/entries/c.json": {
            "name": "Cell",
            "category": "tea:sub",
            "pages": ["Monks sleep."],
        },
        f"{english}/entries/b.json": {"name": "Crypt", "secret": True, "pages": ["Monks hide."]},
    }
    write(folder / "mods" / "tea.jar", tea_house(book))

    assert prompt("monks?").endswith("them.\n\n[Green Tea (Temple)]\nMonks brew.\nSlowly.")


def test_only_the_names_of_public_warps_are_told(folder, prompt):
    essentials = folder / "plugins" / "Essentials"
    write(essentials / "warps" / "shop.yml", "\ufeffname: Shop\r\nx: 4242.5\r\nworld: vault")
    found = prompt("which warps are there")
    assert found.count("Shop") == 1
    assert "4242" not in found
    assert "vault" not in found

    write(essentials / "config.yml", "per-warp-permission: True")
    assert "Shop" not in prompt("which warps are there")


def test_mods_and_plugins_are_listed_unless_that_is_turned_off(folder, prompt):
    plugin = "name: Homes\nversion: 1.10\ndescription: Go home.\ncommands:\n  sethome: {}"
    write(folder / "plugins" / "Homes.JAR", jar({"plugin.yml": plugin}))
    write(
        folder / "mods" / "map.jar",
        jar({"fabric.mod.json": {"id": "map", "environment": "client"}}),
    )
    write(folder / "mods" / "off.jar.disabled", mod("off", "Off"))
    assert "Mods (1): Tea House.\nPlugins (1): Homes.\n\nDatapacks (0): none." in prompt(
        "какие моды?"
    )
    assert "Homes 1.10 is installed. Go home. /sethome" in prompt("what is homes")

    write_settings(folder, "[knowledge]\nlistMods = false")
    found = prompt("are the mods tea house and homes here? how to make a copper kettle")
    assert "Copper Ingot" in found
    assert "Tea House" not in found
    assert "Homes" not in found


def test_a_nested_jar_gives_its_tags(folder, prompt):
    inner = jar({"data/c/tags/item/ingots/copper.json": {"values": ["raw_copper"]}})
    outer = {"fabric.mod.json": {"id": "api", "jars": [{"file": "in.jar"}]}, "in.jar": inner}
    write(folder / "mods" / "api.jar", jar(outer))

    assert "(Raw Copper, Copper Ingot)" in prompt("copper kettle recipe")


def nested(depth):
    manifest = {"id": "deep", "jars": [{"file": "in.jar"}]}
    return jar({"fabric.mod.json": manifest, "in.jar": nested(depth - 1)} if depth else {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: b"PK not a zip", "it is damaged"),
        (lambda: tea_house()[:-300], "it is damaged"),
        (lambda: jar({"META-INF/neoforge.mods.toml": "[[mods"}), "it is damaged"),
        (lambda: mod("x", "X", {"data/x/recipe/a.json": b" " * 9 * 2**20}), "is over 8 MiB"),
        (lambda: jar({"fabric.mod.json": {"id": "x"}}, zipfile.ZIP_BZIP2), "Java cannot read"),
        (lambda: nested(6), "over 4 levels deep"),
    ],
)
def test_a_bad_jar_is_skipped_by_name_and_nothing_of_it_is_used(folder, prompt, make, problem):
    write(folder / "mods" / "bad.jar", make())

    files = {file["name"]: file["problem"] for file in shell_data(folder, "knowledge", "list")}

    assert problem in files.pop("mods/bad.jar")
    tables = "config/aidbwapi_recipe_types"
    assert files == dict.fromkeys(["mods/tea.jar", tables, f"{tables}/tea.toml"])
    assert "Mods (1): Tea House." in prompt("mods?")


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "[" * 100_000, '{"type":"a:b","ingredient":"x","result":"\\ud800","\\ud800":"a:b"}',
     '{"type":"a:b","input":"x","result":{"id":"x","count":NaN}}', '{"pattern":[1],"key":2}'],
    ids=range(6),
)  # fmt: skip
def test_a_bad_file_costs_no_other(folder, prompt, text):
    files = {
        "data/tea/recipe/bad.json": text,
        "assets/tea/lang/de_de.json": '{"item.tea.leaf": "\\ud800"}',
    }
    write(folder / "mods" / "tea.jar", tea_house(files))

    assert "Copper Ingot" in prompt("how to make x, and a copper kettle")


@pytest.mark.slow
def test_a_bad_file_is_named(folder):
    write(folder / "mods" / "tea.jar", tea_house({"data/tea/recipe/bad.json": "{"}))

    assert (
        "tea.jar/data/tea/recipe/bad.json is left out" in shell(folder, "knowledge", "list").stdout
    )


def test_the_catalog_is_kept_until_a_file_changes_or_it_is_damaged(folder, prompt):
    catalog = folder / ".aidbwapi" / "knowledge" / "catalog.sqlite3"
    prompt("mods?")
    made = catalog.stat().st_mtime_ns
    prompt("mods?")
    assert catalog.stat().st_mtime_ns == made

    write(catalog, b"not a database" * 100)
    assert "Tea House" in prompt("mods?")

    (folder / "mods" / "tea.jar").unlink()
    assert "Mods (0): none" in prompt("mods?")


@pytest.mark.slow
def test_a_jar_that_would_never_be_read_to_its_end_costs_no_other(folder, prompt, monkeypatch):
    monkeypatch.setattr(server_files, "MAX_JAR_SECONDS", 2)
    endless = {"filter": {"block": [{"path": "((.*)*)*!"}]}}
    write(folder / "mods" / "z.jar", mod("z", "Z", {"pack.mcmeta": endless}))

    assert "Mods (1): Tea House." in prompt("mods?")
    assert (
        "z.jar is left out: reading it took too long" in shell(folder, "knowledge", "list").stdout
    )


def test_a_note_is_sent_with_every_heading_that_it_is_under(folder, prompt):
    notes = "# Survival\n## PvP\nNo.\n# Arena\n## PvP\nYes."
    write(folder / "config" / "aidbwapi_knowledge" / "a.md", notes)

    assert prompt("pvp?").endswith("[a.md (Survival > PvP)]\nNo.\n\n[a.md (Arena > PvP)]\nYes.")


async def test_another_questions_check_of_the_files_is_not_taken_for_unread_mods(server):
    async with build_host(Paths(server.folder), is_daemon=True).open() as host:
        knowledge = host.shared(Knowledge)

        question = asyncio.create_task(knowledge.look_up("hello"))
        while not question.done():  # As each new question does.
            knowledge.files.updater.start()
            await asyncio.sleep(0)

    assert question.result().overview == []
