"""Loading datapacks and running their functions."""

from typing import Any

import pytest

from .conftest import ANY_VERSION, Start

LOAD = "data/minecraft/tags/function/load.json"
TICK = "data/minecraft/tags/function/tick.json"


def functions(**bodies: str) -> dict[str, Any]:
    return {f"data/t/function/{name}.mcfunction": body for name, body in bodies.items()}


def note(word: str) -> str:
    return f"data modify storage t:s notes append value {word}"


def test_load_tick_and_scheduled_functions_run_in_order(start: Start) -> None:
    pack = functions(
        load=f"# Set up.\n{note('load')}\nschedule function \\\n  t:later 2t",
        tick=note("tick"),
        later=note("later"),
    )
    server = start(pack | {LOAD: {"values": ["t:load"]}, TICK: {"values": ["t:tick"]}})

    server.tick(2)

    assert server.storage("t:s")["notes"] == ["load", "tick", "tick", "later", "tick"]
    assert "[file/test (world)]" in server.run("datapack list")


def test_the_server_ticks_by_itself_while_a_pack_is_loaded(start: Start) -> None:
    server = start(functions(tick="say tick") | {TICK: {"values": ["t:tick"]}}, ticking=True)

    assert server.join("Steve").next_message().text == "[Server] tick"


def test_an_empty_server_pauses_and_holds_back_load_functions(start: Start) -> None:
    pack = functions(load=note("load")) | {LOAD: {"values": ["t:load"]}}
    server = start(pack, version="1.21.2", properties={"pause-when-empty-seconds": "1"})
    server.tick(20)

    server.run("reload")
    server.tick(5)
    assert server.storage("t:s")["notes"] == ["load"]

    server.join("Steve")
    server.tick()
    assert server.storage("t:s")["notes"] == ["load", "load"]


@pytest.mark.parametrize(
    ("body", "reply", "stored"),
    [
        ("return 5\nreturn 6", "Function t:f returned 5", {"ok": 1}),
        ("return fail", "Function t:f returned 0", {"ok": 0}),
        ("kill @e\nreturn run list", "Function t:f returned 0", {"ok": 1}),
        ("return run execute if entity @a run list", "Function t:f returned 0", {"ok": 0}),
        ("execute if function t:one run return 2", "Function t:f returned 2", {"ok": 1}),
        ("function t:one", "Running function t:f", {}),
    ],
)
def test_a_function_returns_a_value_a_failure_or_nothing(
    start: Start, body: str, reply: str, stored: dict[str, int]
) -> None:
    server = start(functions(f=body, one="return 1"))

    feedback = server.run("execute store success storage t:s ok byte 1 run function t:f")

    assert (feedback.split("\n")[-1], server.storage("t:s")) == (reply, stored)


def test_macros_paste_their_arguments_unescaped(start: Start) -> None:
    server = start(functions(m='$data merge storage t:s {text:"$(text)",n:$(n)}'))
    server.run("""data merge storage t:in {text:'a",injected:"b',n:2.5f}""")

    server.run("function t:m with storage t:in")
    server.run("""function t:m {text:'"',n:1}""")
    server.run("function t:m {n:1}")

    assert server.storage("t:s") == {"text": "a", "injected": "b", "n": 2.5}
    assert [why.split()[0] for _, why in server.rejected] == ["While", "Missing"]


def test_deep_recursion_works_and_endless_recursion_is_reported(start: Start) -> None:
    drain = "data remove storage t:s q[0]\nexecute if data storage t:s q[0] run function t:drain"
    server = start(functions(drain=drain, endless="function t:endless"))
    server.run(f"data merge storage t:s {{q:{[0] * 1000}}}")

    server.run("function t:drain")
    assert (server.storage("t:s"), server.rejected) == ({"q": []}, [])

    server.run("function t:endless")
    assert [command for command, _ in server.rejected] == ["function t:endless"]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (functions(f="say ok\nlocate biome plains"), "line 2"),
        (functions(f="$say no variables"), "macro"),
        ({"data/t/functions/f.mcfunction": "say hi"}, "singular"),
        ({TICK: {"values": ["t:f"]}}, "missing"),
        ({"pack.mcmeta": {"pack": {"description": "", "pack_format": 121}}}, "supported_formats"),
        ({"pack.mcmeta": {"pack": ANY_VERSION | {"max_format": 107}}}, "Made for formats"),
    ],
)
def test_what_does_not_load_is_reported(start: Start, files: dict[str, Any], why: str) -> None:
    server = start(files, version="26.3")

    assert why in server.rejected[0][1]
    assert server.run("function t:f") == "Unknown function t:f"


@pytest.mark.parametrize(("version", "result"), [("1.21.4", 1), ("1.21.5", 2), ("26.3", 2)])
def test_an_overlay_replaces_files_on_its_versions(start: Start, version: str, result: int) -> None:
    overlay = {"directory": "new", "formats": [71, 121], "min_format": 71, "max_format": 121}
    pack = functions(f="return 1") | {
        "new/data/t/function/f.mcfunction": "return 2",
        "pack.mcmeta": {"pack": ANY_VERSION, "overlays": {"entries": [overlay]}},
    }

    assert start(pack, version=version).run("function t:f").endswith(f"returned {result}")


def test_an_interaction_entity_remembers_who_clicked_it(start: Start) -> None:
    server = start()
    steve, alex = server.join("Steve"), server.join("Alex")
    server.run("summon interaction")

    alex.interact(*server.entities())
    server.run('execute as @e[type=interaction] on target run tellraw @s "You knocked"')

    assert (steve.messages, alex.next_message().text) == ([], "You knocked")


def test_clicking_the_right_entity_runs_an_advancement_reward(start: Start) -> None:
    criterion = {
        "trigger": "minecraft:player_interacted_with_entity",
        "conditions": {"entity": {"type": "minecraft:villager", "nbt": '{Tags:["npc"]}'}},
    }
    advancement = {"criteria": {"click": criterion}, "rewards": {"function": "t:talk"}}
    pack = functions(talk='advancement revoke @s only t:talk\ntellraw @s "Hello"')
    server = start(pack | {"data/t/advancement/talk.json": advancement})
    steve = server.join("Steve")
    server.run('summon villager ~ ~ ~ {Tags:["npc"]}')
    server.run("summon villager")
    npc, other = server.entities()

    for villager in (npc, other, npc):
        steve.interact(villager)

    assert [message.text for message in steve.messages] == ["Hello", "Hello"]
