"""Names where a loot table is used. The game's code and structures decide that, by its id.

A mod's chest is named after the id of its loot table.
"""

import re

from bridge.common.i18n import N_
from bridge.minecraft.content.origins.fields import is_ore, short_id
from bridge.minecraft.content.origins.model import Place, Topic
from bridge.minecraft.content.reader import Content
from bridge.minecraft.content.summary import plain_line, plain_name
from bridge.minecraft.content.things import Registry, make_thing

_BASTION = "bastion|бастион"
_CITY = "ancient city|deep dark|древний город|古代都市"
_PYRAMID = "desert pyramid|desert temple"
_JUNGLE = "jungle temple|jungle pyramid"
_RUINS = "ocean ruins|underwater ruins"
_SHIP = "shipwreck|難破船"
_STRONGHOLD = "stronghold"
_TRIALS = "trial chambers"

# Each of the game's tables has its words, and the names that a question may use.
_CONTAINERS = {
    "abandoned_mineshaft": (N_("a chest minecart in a Mineshaft"), "mineshaft|廃坑"),
    "ancient_city": (N_("a chest in an Ancient City"), _CITY),
    "ancient_city_ice_box": (N_("the ice box chest in an Ancient City"), "ancient city ice box"),
    "bastion_bridge": (N_("a chest on a Bastion's bridge"), f"{_BASTION}|bastion bridge"),
    "bastion_hoglin_stable": (N_("a chest in a Bastion's stables"), f"{_BASTION}|bastion stable"),
    "bastion_other": (N_("an ordinary chest in a Bastion"), _BASTION),
    "bastion_treasure": (
        N_("a chest in a Bastion's treasure room"),
        f"{_BASTION}|bastion treasure",
    ),
    "buried_treasure": (N_("a Buried Treasure chest"), "buried treasure|клад"),
    "desert_pyramid": (N_("a chest in a Desert Pyramid"), _PYRAMID),
    "end_city_treasure": (N_("a chest in an End City"), "end city|город края|エンドシティ"),
    "igloo_chest": (N_("the chest in an Igloo's basement"), "igloo|иглу|イグルー"),
    "jungle_temple": (N_("a chest in a Jungle Temple"), _JUNGLE),
    "jungle_temple_dispenser": (N_("a dispenser in a Jungle Temple"), _JUNGLE),
    "nether_bridge": (N_("a chest in a Nether Fortress"), "fortress|ネザー要塞"),
    "pillager_outpost": (N_("a chest in a Pillager Outpost"), "outpost|аванпост|前哨基地"),
    "ruined_portal": (N_("the chest at a Ruined Portal"), "ruined portal|разрушенный портал"),
    "shipwreck_map": (N_("a Shipwreck's map chest"), _SHIP),
    "shipwreck_supply": (N_("a Shipwreck's supply chest"), _SHIP),
    "shipwreck_treasure": (N_("a Shipwreck's treasure chest"), _SHIP),
    "simple_dungeon": (N_("a chest in a Dungeon (monster room)"), "dungeon|monster room"),
    "spawn_bonus_chest": (N_("the bonus chest, if the world has one"), "bonus chest"),
    "stronghold_corridor": (N_("a chest in a Stronghold's corridor"), _STRONGHOLD),
    "stronghold_crossing": (N_("a chest in a Stronghold's storeroom"), _STRONGHOLD),
    "stronghold_library": (N_("a chest in a Stronghold's library"), _STRONGHOLD),
    "trial_chambers/reward": (N_("a vault in Trial Chambers"), f"vault|{_TRIALS}"),
    "trial_chambers/reward_ominous": (
        N_("an ominous vault in Trial Chambers"),
        f"ominous vault|{_TRIALS}",
    ),
    "underwater_ruin_big": (N_("a chest in big Ocean Ruins"), _RUINS),
    "underwater_ruin_small": (N_("a chest in small Ocean Ruins"), _RUINS),
    "woodland_mansion": (N_("a chest in a Woodland Mansion"), "mansion|особняк|森の洋館"),
}
_BRUSHED = {
    "desert_pyramid": ("suspicious sand in a Desert Pyramid", _PYRAMID),
    "desert_well": ("suspicious sand in a Desert Well", "desert well"),
    "ocean_ruin_cold": ("suspicious gravel in cold Ocean Ruins", _RUINS),
    "ocean_ruin_warm": ("suspicious sand in warm Ocean Ruins", _RUINS),
    "trail_ruins_common": ("the common kind of suspicious gravel in Trail Ruins", "trail ruins"),
    "trail_ruins_rare": ("the rare kind of suspicious gravel in Trail Ruins", "trail ruins"),
}
_ACTIVITIES = {
    "brush/armadillo": Place("brushing an Armadillo"),
    "carve/pumpkin": Place("carving a Pumpkin with shears"),
    "charged_creeper/root": Place(
        "a mob that a charged Creeper blows up", Topic.MOB, ("charged creeper",)
    ),
    "gameplay/armadillo_shed": Place("an Armadillo, when it sheds", Topic.MOB, ("armadillo",)),
    "gameplay/cat_morning_gift": Place(
        "a tame Cat's morning gift", Topic.GIFT, ("cat", "кошка", "ネコ")
    ),
    "gameplay/chicken_lay": Place("a Chicken, when it lays"),
    "gameplay/fishing": Place(
        N_("a catch when fishing, with no Luck or Luck of the Sea"),
        Topic.FISHING,
        ("fish", "рыбалка", "выловить", "удочка", "釣"),
    ),
    "gameplay/panda_sneeze": Place("a baby Panda's sneeze"),
    "gameplay/piglin_bartering": Place(
        N_("bartering with a Piglin"), Topic.BARTERING, ("piglin", "barter", "пиглин", "ピグリン")
    ),
    "gameplay/sniffer_digging": Place(
        "a Sniffer's digging", Topic.DIGGING, ("sniffer", "нюхач", "スニッファー")
    ),
    "gameplay/turtle_grow": Place("a baby Turtle, when it grows up", Topic.MOB, ("turtle",)),
    "harvest/beehive": Place("shearing a full Beehive or Bee Nest"),
    "harvest/cave_vine": Place("picking Cave Vines"),
    "harvest/sweet_berry_bush": Place(
        "picking a Sweet Berry Bush", subject="block minecraft:sweet_berry_bush"
    ),
}
_PLURALS = {"minecraft:enderman": ("endermen",), "minecraft:ender_dragon": ("dragon",)}
# What these blocks drop was put into them by a player.
_FILLED_BLOCK = re.compile(r"potted_|.*candle_cake$")
_FOLDERS_OF_MODS = ("chests", "chest", "archaeology", "structures", "entities", "gameplay")


def place_of(content: Content, table: str, *, is_nested: bool, is_chest: bool) -> Place | None:
    """Return where a table is used, or None if it is not worth telling.

    A table `is_nested` if another includes it. Its chances are then only a part of that one's.
    It `is_chest` if its own `type` says so.
    """
    namespace, _colon, path = table.partition(":")
    folder, _slash, rest = path.partition("/")
    if folder == "blocks":
        block = make_thing(f"{namespace}:{rest}", Registry.BLOCK)
        if not (content.names.has(block) or is_ore(block)) or _FILLED_BLOCK.match(rest):
            return None
        return Place(f"breaking {content.names.english(block)}", subject=block)
    mob = make_thing(f"{namespace}:{rest}", Registry.ENTITY)
    if folder in ("entities", "shearing") and content.names.has(mob):
        name = content.names.english(mob)
        names = (*content.names.of(mob).values(), *_PLURALS.get(f"{namespace}:{rest}", ()))
        if folder == "shearing":
            return Place(f"shearing {name}", Topic.SHEARING, names, mob)
        return Place(f"killing {name}", Topic.MOB, names, mob)
    if place := _fixed_place(short_id(table)):
        return place
    if is_nested:
        return None
    if place := _patterned_place(short_id(table)):
        return place
    if not is_chest and folder not in _FOLDERS_OF_MODS:
        return None
    if is_chest and namespace == "minecraft" and folder != "chests":
        return None  # The game gives that type to a Trial Spawner's projectiles too.
    words = f'the loot table "{plain_line(table, 100)}" (only its name says where it is used)'
    return Place(words, Topic.PLACE, (plain_name(rest or path),), is_known=False)


def _fixed_place(table: str) -> Place | None:
    """Return the place of one of the game's tables that are listed above."""
    folder, _slash, rest = table.partition("/")
    if folder == "chests" and rest in _CONTAINERS:
        words, names = _CONTAINERS[rest]
        return Place(words, Topic.PLACE, tuple(names.split("|")))
    if folder == "archaeology" and rest in _BRUSHED:
        words, names = _BRUSHED[rest]
        block = re.findall(r"suspicious \w+", words)
        return Place(f"brushing {words}", Topic.PLACE, (*names.split("|"), *block, "archaeology"))
    return _ACTIVITIES.get(table)


def _patterned_place(table: str) -> Place | None:
    """Return the place of a table that is one of a family of the game's."""
    *folders, last = table.split("/")
    detail = plain_line(last, 60).replace("_", " ")
    match folders:
        case ["chests", "village"]:
            building = detail.removeprefix("village ")
            names = ("village", f"village {building}", f"{building} chest")
            return Place(f"a chest in a Village ({building})", Topic.PLACE, names)
        case ["chests", "trial_chambers"]:
            words = f"a chest or barrel in Trial Chambers ({detail})"
            return Place(words, Topic.PLACE, (_TRIALS, f"{_TRIALS} {detail}"))
        case ["dispensers" | "pots" as holders, "trial_chambers"]:
            holder = holders.removesuffix("s")
            words = f"a {holder} in Trial Chambers ({detail})"
            return Place(words, Topic.PLACE, (f"{_TRIALS} {holder}",))
        case ["spawners", *ominous, "trial_chamber"] if last in ("key", "consumables"):
            spawner = "an ominous Trial Spawner" if ominous else "a Trial Spawner"
            words = f"beating {spawner}, when its reward is of the kind '{detail}'"
            return Place(words, Topic.PLACE, (spawner,))
        case ["entities", "sheep"]:
            name = "sheep" if last == "white" else f"{detail} sheep"
            return Place(f"killing an unsheared {detail} Sheep", Topic.MOB, (name,))
        case ["gameplay", "hero_of_the_village"]:
            giver = detail.removesuffix(" gift")
            words = f"a villager's gift to a Hero of the Village ({giver})"
            return Place(words, Topic.GIFT, (giver, "hero village"))
    return None
