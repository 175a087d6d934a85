"""Loot, ores, trades, fuels, enchantments and advancements, from made-up packs."""

import contextlib

import pytest

from bridge.common.paths import Paths
from bridge.knowledge.catalog.builder import build
from bridge.knowledge.catalog.file import BuildJob, Catalog, CatalogInputs
from bridge.knowledge.describe import origins
from bridge.knowledge.intent import intent_of
from bridge.knowledge.world import find_world_facts
from bridge.minecraft.content.sources import scan_sources
from bridge.minecraft.server_kind import ServerKind
from tests.harness import write
from tests.jars import mod, write_files

NAMES = {
    "block.tea.jade_ore": "Jade Ore",
    "block.tea.bush": "Tea Bush",
    "block.tea.stool": "Stool",
    "item.tea.jade": "Jade",
    "item.tea.bead": "Bead",
    "item.tea.leaf": "Leaf",
    "entity.tea.moth": "Moth",
    "entity.tea.giant_moth": "Giant Moth",
    "enchantment.tea.power": "Power",
}
CHEST = "data/minecraft/loot_table/chests/bastion_treasure.json"
BUSH = "data/tea/loot_table/blocks/bush.json"
MOTH = "data/tea/loot_table/entities/moth.json"
SILK = {"enchantments": [{"enchantments": "silk_touch", "levels": {"min": 1}}]}


def between(low, high):
    return {"type": "minecraft:uniform", "min": low, "max": high}


def item(name, *conditions, **more):
    return {"type": "minecraft:item", "name": f"tea:{name}", "conditions": conditions, **more}


def table(*entries, rolls=1):
    return {"pools": [{"rolls": rolls, "entries": entries}]}


def chance(value):
    return {"condition": "minecraft:random_chance", "chance": value}


def enchantment(name, level, **more):
    return {"description": name, "max_level": level, "supported_items": "tea:bead", **more}


class Server:
    """Asks a catalog."""

    def __init__(self, catalog):
        self.catalog = catalog

    def origins(self, name):
        return "\n".join(origins.describe_origins(self.catalog, f"tea:{name}", "en_us", 2000))

    def drops(self, name):
        return "\n".join(origins.describe_drops(self.catalog, f"tea:{name}", "en_us", 2000))

    def ask(self, question):
        passages = find_world_facts(self.catalog, question, intent_of(question))
        return "\n".join(passage.text for passage in passages)


@pytest.fixture
def server(tmp_path):
    """Builds a catalog in this process, from a mod's files and maybe a datapack's."""
    with contextlib.ExitStack() as catalogs:

        def built(files, datapack=None, loader="NeoForge"):
            root = tmp_path / loader
            own = {
                "assets/tea/lang/en_us.json": NAMES,
                "data/minecraft/enchantment/fortune.json": enchantment("Fortune", 3),
                "data/minecraft/enchantment/looting.json": enchantment("Looting", 3),
            }
            write(root / "mods" / "tea.jar", mod("tea", "Tea", own | files))
            write_files(root / "pack", {"pack.mcmeta": {}, **(datapack or {})})
            kind = ServerKind(loader, (1, 21, 1))
            inputs = CatalogInputs(
                bytes(root), kind, scan_sources(Paths(root), kind, [root / "pack"])[0], "en"
            )
            build(BuildJob(inputs, 60), root / "catalog")
            return Server(catalogs.enter_context(contextlib.closing(Catalog(root / "catalog"))))

        yield built


def test_a_chests_chance_follows_weights_rolls_and_nested_tables(server):
    nested = {"type": "loot_table", "value": "tea:chests/inner"}
    tag = {"type": "tag", "name": "tea:small", "expand": True}
    found = server(
        {
            CHEST: table(nested, {"type": "empty"}, tag, rolls=between(1, 2)),
            "data/tea/loot_table/chests/inner.json": table(item("jade"), {"type": "empty"}),
            "data/tea/tags/item/small.json": {"values": ["tea:bead", "tea:leaf"]},
        }
    )

    # A roll gives jade 1 time in 8, so the chance is (1/8 + 15/64) / 2.
    assert found.origins("jade").splitlines()[1:] == [
        "- From a chest in a Bastion's treasure room: 18% chance of 1-2."
    ]
    assert "Bead: 34.4% chance of 1-2" in found.ask("what's in bastion chests?")
    assert not found.ask("can I build my base in a bastion?")


def test_an_entry_whose_condition_fails_leaves_its_weight_to_the_others(server):
    found = server({CHEST: table(item("jade", chance(0.5)), item("bead"))})

    assert "25% chance" in found.origins("jade")
    assert "75% chance" in found.origins("bead")


def test_a_blocks_drops_depend_on_the_tool_and_dropping_itself_is_no_origin(server):
    fortune = {"function": "apply_bonus", "enchantment": "fortune", "formula": "ore_drops"}
    silk = {"condition": "match_tool", "predicate": {"predicates": SILK}}
    children = [item("jade_ore", silk), item("jade", functions=[fortune])]
    found = server(
        {
            "data/tea/loot_table/blocks/jade_ore.json": table(
                {"type": "alternatives", "children": children}
            ),
            "data/tea/loot_table/blocks/stool.json": table(item("stool")),
        }
    )

    assert "1; with Fortune III: 1-4, average 2.2; none with Silk Touch." in found.origins("jade")
    assert "Jade Ore: with Silk Touch: 1" in found.drops("jade_ore")
    assert found.origins("jade_ore") == found.origins("stool") == found.drops("stool") == ""


def test_a_mobs_drops_are_found_by_its_whole_name_in_any_language(server):
    functions = [
        {"function": "set_count", "count": between(-1, 1)},
        {"function": "enchanted_count_increase", "enchantment": "looting", "count": between(0, 1)},
    ]
    found = server(
        {
            MOTH: table(item("leaf", {"condition": "killed_by_player"}, functions=functions)),
            "data/tea/loot_table/entities/giant_moth.json": table(item("jade")),
            "assets/tea/lang/ru_ru.json": {"entity.tea.moth": "Бабочка"},
        }
    )

    moth = found.ask("what do moths drop")
    assert "if killed by a player: 33.3% chance of 1;" in moth
    assert "with Looting III: 88.9% chance of 1-4" in moth
    assert found.ask("что падает с бабочки") == moth
    assert "Leaf" not in found.ask("what does the giant moth drop")
    assert not found.ask("a moth made me drop my sword")


@pytest.mark.parametrize(
    "loot",
    [
        table(item("jade", {"condition": "tea:full_moon"})),
        table(item("jade"), item("bead", {"condition": "tea:full_moon"})),
        table(item("jade", functions=[{"function": "tea:double"}])),
        table(item("jade"), {"type": "tea:surprise"}),
        table(item("jade"), rolls={"type": "score"}),
        table(item("jade"), rolls=between(1, 10**9)),
    ],
)
def test_what_is_not_understood_gets_no_figure(server, loot):
    assert (
        server({CHEST: loot}).origins("jade").endswith(": possible, but further conditions apply.")
    )


def test_loot_is_read_in_the_form_of_26_3(server):
    entry = {
        "type": "item",
        "name": "tea:jade",
        "condition": "tea:rarely",
        "modifier": {"type": "set_count", "count": 3},
    }
    rarely = {"type": "random_chance", "chance": 0.1}
    found = server({CHEST: table(entry), "data/tea/predicate/rarely.json": rarely})

    assert "10% chance of 3" in found.origins("jade")


def test_a_datapack_overrides_a_table_and_bad_tables_spoil_no_other(server):
    found = server(
        {
            CHEST: table(item("jade")),
            BUSH: table({"type": "loot_table", "value": "tea:blocks/bush"}),
            "data/tea/loot_table/blocks/stool.json": table(*[item("leaf", chance(0.5))] * 60),
            MOTH: {"pools": [7]},
            "data/tea/loot_table/chests/a.json": table(
                item("jade", functions=[{"function": "set_item", "item": "no such id"}])
            ),
        },
        {CHEST: table(item("bead"))},
    )

    assert not found.origins("jade")
    assert "treasure room: 1." in found.origins("bead")
    assert found.catalog.summary.files[f"mods/tea.jar/{MOTH}"]


def test_only_listed_loot_modifiers_of_known_types_add_items(server):
    on_bush = [{"condition": "block_state_property", "block": "tea:bush"}, chance(0.02)]
    in_chest = [{"condition": "neoforge:loot_table_id", "loot_table_id": "chests/bastion_treasure"}]
    modifiers = {
        "seeds": {"type": "occultism:add_item", "conditions": on_bush, "item": "tea:jade"},
        "unlisted": {"type": "occultism:add_item", "conditions": on_bush, "item": "tea:stool"},
        "extra": {"type": "neoforge:add_table", "conditions": in_chest, "table": "tea:chests/x"},
        "unknown": {"type": "tea:add_item", "conditions": in_chest, "item": "tea:stool"},
    }
    files = {f"data/tea/loot_modifiers/{name}.json": json for name, json in modifiers.items()} | {
        "data/neoforge/loot_modifiers/global_loot_modifiers.json": {
            "entries": ["tea:seeds", "tea:extra", "tea:unknown"]
        },
        BUSH: table(item("bush")),
        CHEST: table(item("leaf")),
        "data/tea/loot_table/chests/x.json": table(item("bead")),
    }
    found = server(files)

    assert "From breaking Tea Bush: 2% chance of 1." in found.origins("jade")
    assert "treasure room: 1 (a mod or a script may change this)." in found.origins("bead")
    assert not found.origins("stool")
    assert not server(files, loader="Fabric").origins("jade")


def test_loot_that_a_script_names_is_doubted(server, tmp_path):
    script = "LootJS.modifiers(e => e.addTableModifier(/.*/).removeLoot('tea:jade'))"
    write(tmp_path / "NeoForge" / "kubejs" / "server_scripts" / "a.js", script)
    found = server({CHEST: table(item("jade")), MOTH: table(item("leaf"))})

    assert "may change" in found.origins("jade")
    assert "may change" not in found.origins("leaf")


@pytest.mark.parametrize(
    "body",
    [
        "['moth'].forEach(mob => e.addTableModifier(`tea:entities/${mob}`).addLoot('tea:bead'))",
        "e.addTableModifier(/entities/).addLoot('tea:bead')",
        "e.addEntityModifier('tea:moth').removeLoot(Ingredient.all)",
    ],
)
def test_loot_is_doubted_however_a_script_picks_it_but_not_for_a_comment(server, tmp_path, body):
    script = f"LootJS.modifiers(e => {body})\n// e.removeLoot('tea:jade')"
    write(tmp_path / "NeoForge" / "kubejs" / "server_scripts" / "a.js", script)
    found = server({CHEST: table(item("jade")), MOTH: table(item("leaf"))})

    assert "may change" in found.ask("what does a moth drop?")
    assert "may change" not in found.origins("jade")


def test_a_change_to_one_table_is_doubted_where_it_is_included_and_nowhere_else(server, tmp_path):
    script = "LootJS.lootTables(e => e.getLootTable('tea:wings').removeItem('tea:jade'))"
    write(tmp_path / "NeoForge" / "kubejs" / "server_scripts" / "a.js", script)
    found = server(
        {
            "data/tea/loot_table/wings.json": table(item("jade"), item("leaf")),
            MOTH: table({"type": "loot_table", "value": "tea:wings"}),
            CHEST: table(item("jade"), item("bead")),
        }
    )

    assert "may change" in found.origins("leaf")
    assert "may change" not in found.origins("bead")


def jade_veins(**heights):
    target = {"state": {"Name": "tea:jade_ore"}}
    smelting = {
        "type": "minecraft:smelting",
        "ingredient": "tea:jade",
        "result": {"id": "tea:bead"},
    }
    files = {
        "data/tea/worldgen/configured_feature/j.json": {
            "type": "ore",
            "config": {"targets": [target]},
        },
        "data/tea/loot_table/blocks/jade_ore.json": table(item("jade")),
        "data/tea/recipe/bead.json": smelting,
        "data/minecraft/tags/worldgen/biome/is_nether.json": {"values": ["nether_wastes"]},
        "data/minecraft/dimension_type/the_nether.json": {"min_y": 0, "height": 256},
        "data/minecraft/worldgen/noise_settings/nether.json": {
            "noise": {"min_y": 0, "height": 128}
        },
    }
    for name, (kind, low, high) in heights.items():
        height = {"type": kind, "min_inclusive": low, "max_inclusive": high}
        placed = {"feature": "tea:j", "placement": [{"type": "height_range", "height": height}]}
        files[f"data/tea/worldgen/placed_feature/{name}.json"] = placed
    return files


def test_an_ores_heights_are_found_from_what_it_is_smelted_into(server):
    files = jade_veins(
        high=("trapezoid", {"absolute": 97}, {"below_top": 10}),
        low=("trapezoid", {"above_bottom": -20}, {"above_bottom": 20}),
        unplaced=("uniform", {"absolute": 55}, {"absolute": 66}),
    )
    files["data/minecraft/worldgen/biome/nether_wastes.json"] = {"features": [[], ["tea:high"]]}
    adding = {"type": "neoforge:add_features", "biomes": "#is_nether", "features": "tea:low"}
    files["data/tea/neoforge/biome_modifier/a.json"] = adding

    assert server(files).origins("bead").splitlines()[1:] == [
        "- Veins of Jade Ore generate in the Nether: from y=97 to y=117, most often at y=107; "
        "and from y=0 to y=20, more often the lower you go."
    ]


def test_on_fabric_an_ore_that_no_biome_lists_is_given_with_doubt(server):
    files = jade_veins(a=("uniform", {"absolute": 5}, {"absolute": 9}))

    assert "if at all: evenly from y=5 to y=9" in server(files, loader="Fabric").origins("bead")
    assert not server(files).origins("bead")


def test_fuel_merges_across_packs(server):
    path = "data/neoforge/data_maps/item/furnace_fuels.json"
    found = server(
        {
            path: {"values": {"#tea:dry": {"burn_time": 300}}},
            "data/tea/tags/item/dry.json": {"values": ["tea:leaf", "tea:stool"]},
        },
        {path: {"values": {}, "remove": ["tea:stool"]}},
    )

    assert "15 seconds, which smelts 1.5" in origins.describe_fuel(found.catalog, "tea:leaf")[0]
    assert not origins.describe_fuel(found.catalog, "tea:stool")


def test_trades_are_found_by_profession_and_by_item(server):
    emeralds = {"id": "emerald", "count": 4.0}
    enchant = {"function": "enchant_randomly", "include_additional_cost_component": True}
    offers = {
        "jade": {"wants": emeralds, "gives": {"id": "tea:jade", "count": 2}},
        "book": {"wants": emeralds, "gives": {"id": "book"}, "given_item_modifiers": [enchant]},
        "unused": {"wants": emeralds, "gives": {"id": "tea:bead"}},
    }
    found = server(
        {f"data/tea/villager_trade/{name}.json": json for name, json in offers.items()}
        | {
            "data/tea/tags/villager_trade/a.json": {"values": ["tea:jade", "tea:book"]},
            "data/minecraft/trade_set/mason/level_2.json": {"trades": "#tea:a"},
        }
    )

    assert "Apprentice Mason, if it has this offer: sells 2 Jade for 4" in found.origins("jade")
    assert "(randomly enchanted) for a varying number of Emerald" in found.ask("mason trades")
    assert not found.origins("bead")
    assert not found.ask("is Mason online?")


def test_an_enchantment_is_found_only_when_it_is_meant(server):
    name = {"translate": "enchantment.tea.power"}
    found = server(
        {
            "data/tea/enchantment/power.json": enchantment(name, 5, exclusive_set=["fortune"]),
            "data/minecraft/tags/enchantment/treasure.json": {"values": ["tea:power"]},
            "assets/tea/lang/ja_jp.json": {"enchantment.tea.power": "パワー"},
        }
    )

    power = found.ask("whats the max level of power")
    assert "max level 5.\nIt goes on: Bead.\nIt conflicts with: Fortune.\nIt is a treasure" in power
    assert found.ask("パワーのエンチャント") == power
    assert "conflicts with: Power" in found.ask("what does fortune do")
    assert "Power (5)" in origins.describe_enchantments_for(found.catalog, "tea:bead", 500)[0]
    for question in ("how do I get power", "power level of my reactor", "is looting allowed"):
        assert not found.ask(question)


def test_a_hidden_advancement_is_never_told_nor_is_one_after_it(server):
    def advancement(title, parent, **more):
        display = {"title": title, "description": f"Earn {title}", **more}
        return {"display": display, "parent": f"tea:{parent}"}

    found = server(
        {
            "data/tea/advancement/a.json": advancement("Secret Blend", "none", hidden=True),
            "data/tea/advancement/b.json": advancement("A Strong Brew", "none"),
            "data/tea/advancement/c.json": advancement("Tea Time", "b"),
            "data/tea/advancement/d.json": advancement("Second Steep", "a"),
        }
    )

    assert not found.ask("how do I get the secret blend advancement")
    assert not found.ask("how do I get the second steep advancement")
    assert found.ask("strong brew achievement?").endswith(": Earn A Strong Brew")
    assert 'after "A Strong Brew"' in found.ask("how do I get the tea time advancement")
    assert not found.ask("brb, tea time")


def test_an_enchantment_for_items_that_a_rule_picks_is_told_without_them(server):
    power = enchantment("Power", 4, supported_items={"type": "neoforge:any"})
    found = server({"data/tea/enchantment/power.json": power})

    answer = found.ask("what is the max level of the enchantment Power?")
    assert "max level 4" in answer
    assert "goes on" not in answer
