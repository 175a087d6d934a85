"""Commands and their replies, as transcripts: a line of `>` and a command, then its reply."""

import textwrap

import pytest

from . import Item, Server
from .conftest import Start

CONTENTS = "Storage a:b has the following contents:"
MODIFIED = "Modified storage a:b"
UNCHANGED = "Nothing changed. The specified properties already have these values"


def assert_transcript(server: Server, transcript: str) -> None:
    """A command with no reply written under it is only set-up, and must merely parse."""
    for exchange in textwrap.dedent(transcript).split("\n> ")[1:]:
        command, _, reply = exchange.strip().partition("\n")
        actual = server.run(command)
        assert server.rejected == []
        assert actual == (reply or actual), command


@pytest.mark.parametrize(
    ("version", "written", "printed"),
    [
        ("1.21.1", "[true,2b]", "[1b, 2b]"),
        ("1.21.1", "{id:hi,count:1}", '{count: 1, id: "hi"}'),
        ("1.21.1", "{'a b':[I;1,2]}", '{"a b": [I; 1, 2]}'),
        ("1.21.1", "[0.1f,1e7f]", "[0.1f, 1.0E7f]"),
        ("1.21.1", "3000000000", '"3000000000"'),
        ("1.21.1", '"say \\"it\'s\\""', "'say \"it\\'s\"'"),
        ("1.21.5", '[1L,2.5,"a\\n\\x01\\ud83d\\udc37"]', '[1L, 2.5d, "a\\n\\x01🐷"]'),
        ("1.21.1", str([0] * 129), "[" + "0, " * 128 + "<...>]"),
        ("1.21.1", "{a:" * 65 + "1" + "}" * 65, "{a: " * 64 + "{<...>}" + "}" * 64),
    ],
)
def test_snbt_is_read_and_printed(start: Start, version: str, written: str, printed: str) -> None:
    server = start(version=version)

    server.run(f"data modify storage a:b v set value {written}")

    assert server.run("data get storage a:b v") == f"{CONTENTS} {printed}"


@pytest.mark.parametrize(
    ("version", "written"),
    [("1.21.4", '"a\\n"'), ("1.21.4", "[1,2b]"), ("1.21.5", "3000000000"), ("1.21.5", "{a:}")],
)
def test_bad_snbt_is_rejected(start: Start, version: str, written: str) -> None:
    server = start(version=version)

    server.run(f"data modify storage a:b v set value {written}")

    assert (server.storage("a:b"), len(server.rejected)) == ({}, 1)


def test_paths_find_create_and_remove(start: Start) -> None:
    server = start()
    assert_transcript(
        server,
        f"""
        > data get storage a:b queue[0]
        Found no elements matching queue
        > data modify storage a:b queue append value {{id:2}}
        {MODIFIED}
        > data modify storage a:b queue prepend value {{id:1}}
        > data modify storage a:b queue append value 3
        {UNCHANGED}
        > data modify storage a:b queue[{{id:3}}].text set value "hello"
        > data modify storage a:b queue[-1].text set value "hello"
        {UNCHANGED}
        > data modify storage a:b "x.y".part set string storage a:b queue[2].text 1 -1
        > data modify storage a:b ids insert 0 from storage a:b queue[].id
        > data modify storage a:b queue[0] merge value {{seen:true}}
        > data get storage a:b queue[].id
        This argument accepts a single NBT value
        > execute if data storage a:b {{queue:[{{seen:1b}}]}}
        Test passed, count: 1
        > execute if data storage a:b "x.y"{{part:"no"}}
        Test failed
        > data remove storage a:b queue[]
        > data get storage a:b queue[0]
        Found no elements matching queue[0]
        > data remove storage a:b queue[0]
        {UNCHANGED}
        """,
    )
    assert server.storage("a:b") == {"queue": [], "x.y": {"part": "ell"}, "ids": [1, 2, 3]}


def test_scores_are_computed_and_stored(start: Start) -> None:
    server = start()
    assert_transcript(
        server,
        """
        > scoreboard objectives add n dummy
        > scoreboard players set #a n -7
        > scoreboard players add #b n 2
        > scoreboard players operation #a n /= #b n
        Set [n] for #a to -4
        > execute if score #a n < #b n if score #b n matches 1.. run scoreboard players get #b n
        #b has 2 [n]
        > execute store result storage a:b half float 0.5 run scoreboard players get #a n
        > execute store success storage a:b failed byte 1 run data get storage a:b missing
        > execute store success storage a:b unset byte 1 if score #a n matches 0 run list
        > scoreboard players reset #a
        > scoreboard players get #a n
        Can't get value of n for #a; none is set
        """,
    )
    assert server.storage("a:b") == {"half": -2.0, "failed": 0}


def test_a_trigger_works_once_for_each_enable(start: Start) -> None:
    server = start()
    alex = server.join("Alex")
    server.run("scoreboard objectives add ask trigger")
    server.run("scoreboard players enable @a ask")

    assert alex.command("trigger ask set 3") == "Triggered [ask] (set value to 3)"
    assert alex.command("trigger ask") == "You cannot trigger this objective yet"
    assert server.entities("@a[scores={ask=3}]") == [alex]


def test_entities_and_blocks_are_made_selected_and_moved(start: Start) -> None:
    server = start()
    steve = server.join("Steve")
    assert_transcript(
        server,
        """
        > summon villager 3 64 0 {Tags:["npc"],CustomName:'"Old Bob"',NoAI:1b}
        Summoned new Old Bob
        > summon marker ~10 ~ ~ {Tags:["npc"],data:{n:1}}
        > execute if entity @e[tag=npc,distance=..5,nbt={NoAI:1b}]
        Test passed, count: 1
        > data modify entity @n[type=marker] data.n set value 2
        Modified entity data of Marker
        > tag @e[tag=npc,sort=furthest,limit=1] add far
        > tp Steve @n[tag=far]
        > execute at Steve run setblock ~ ~1 ~ iron_door[open=true]
        Changed the block at 10, 65, 0
        > execute if block 10 65 0 iron_door[open=true]
        Test passed
        > fill 10 64 0 10 66 0 air
        Successfully filled 1 block(s)
        > effect give Steve speed 10 1 true
        > playsound entity.villager.yes neutral @a ~ ~ ~ 1 1
        > particle happy_villager ~ ~1 ~ 0.2 0.2 0.2 0 5
        > data merge entity Steve {Health:1f}
        Unable to modify player data
        > kill @e[tag=npc]
        Killed 2 entities
        """,
    )
    assert (steve.position, steve.effects) == ((10.5, 64, 0.5), {"minecraft:speed": 1})


@pytest.mark.parametrize(
    ("version", "helmet"), [("1.21.4", "Inventory[{Slot:103b}]"), ("1.21.5", "equipment.head")]
)
def test_a_player_has_items_and_entity_data(start: Start, version: str, helmet: str) -> None:
    server = start(version=version)
    steve = server.join("Steve", display="[VIP] Steve")
    steve.position, steve.health, steve.held = (1, 2, -3.5), 7.5, Item("bread", 60)
    data = "[VIP] Steve has the following entity data:"
    assert_transcript(
        server,
        f"""
        > data get entity {steve.uuid} Pos
        {data} [1.0d, 2.0d, -3.5d]
        > data get entity Steve Health
        {data} 7.5f
        > give Steve bread 10
        > clear Steve bread 1
        > data get entity Steve SelectedItem
        {data} {{count: 63, id: "minecraft:bread"}}
        > item replace entity Steve armor.head with iron_helmet[custom_data={{a:1,b:2}}]
        > execute if items entity Steve armor.* *[custom_data~{{a:1}}]
        Test passed, count: 1
        > data get entity Steve {helmet}.id
        {data} "minecraft:iron_helmet"
        """,
    )
    assert steve.inventory[1] == Item("bread", 6)


@pytest.mark.parametrize(
    ("version", "query", "reply"),
    [
        ("1.21.11", "daytime", "The time is 6000"),
        ("1.21.11", "day", "The time is 1"),
        ("26.1", "day", "Timeline minecraft:day is at 6000 tick(s)"),
        ("26.1", "day repetition", "Timeline minecraft:day has passed 1 repetition(s)"),
        ("26.1", "daytime", "Can't find element 'minecraft:daytime' of type 'minecraft:timeline'"),
    ],
)
def test_time_is_told_as_each_era_tells_it(
    start: Start, version: str, query: str, reply: str
) -> None:
    server = start(version=version)
    server.run("time set 30000")

    assert server.run(f"time query {query}").split("\n")[0] == reply


@pytest.mark.parametrize(
    ("version", "key", "other"), [("26.2", "condition", "type"), ("26.3", "type", "condition")]
)
def test_weather_is_read_by_a_predicate_whose_key_changed(
    start: Start, version: str, key: str, other: str
) -> None:
    server = start(version=version)
    is_raining = 'execute if predicate {%s:"weather_check",raining:true}'

    assert server.run(is_raining % key) == "Test failed"
    server.run("weather thunder")
    assert server.run(is_raining % key) == "Test passed"
    assert server.run(is_raining % other).startswith("Failed to parse structure")


def test_a_random_value_lies_in_a_range_of_a_size_that_the_game_allows(start: Start) -> None:
    server = start()

    replies = {server.run("random value 1..2") for _ in range(64)}

    assert replies == {"Randomized value: 1", "Randomized value: 2"}
    assert server.run("random value 3").endswith("at least 2")
    assert server.run("random value 0..").endswith("at most 2147483646")


@pytest.mark.parametrize(
    ("command", "whole_up_to", "ending"),
    [("list uuids", 5, "Bystander_006 ({uuid}..."), ("list", 14, "Bystander_014, ...")],
)
def test_paper_cuts_a_list_of_players_after_33_pieces(
    start: Start, command: str, whole_up_to: int, ending: str
) -> None:
    server = start(flavor="paper")
    server.fill(whole_up_to)
    assert not server.run(command).endswith("...")

    (last,) = server.fill(1)

    assert server.run(command).endswith(ending.format(uuid=last.uuid))


@pytest.mark.parametrize(("version", "end"), [("1.21.1", "14, 15..."), ("26.3", "9, 10,...")])
def test_paper_cuts_data_but_not_the_error_that_quotes_it(
    start: Start, version: str, end: str
) -> None:
    server, numbers = start(flavor="paper", version=version), ",".join(map(str, range(1, 21)))
    server.run(f"data modify storage a:b list set value [{numbers}]")

    cut = server.run("data get storage a:b list")
    quoted = server.run("data modify storage a:b c set string storage a:b list 1 0")

    assert cut.endswith(end)
    assert quoted.endswith(f" [{numbers}]")
    assert [*server.storage("a:b")] == ["list"]


def test_a_paper_plugin_takes_over_a_command_even_inside_execute(start: Start) -> None:
    server = start(flavor="paper")
    steve = server.join("Steve")
    server.take_over("give")

    server.run("execute as Steve run give @s stick")
    server.run("execute as Steve run minecraft:give @s bone")

    assert [item.id for item in steve.inventory.values()] == ["minecraft:bone"]
