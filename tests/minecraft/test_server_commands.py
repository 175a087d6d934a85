"""The one place for commands holds them all, and its parsers take nothing that is not a reply."""

import re

import pytest

from bridge.common.player import Player
from bridge.minecraft import server_commands as commands
from bridge.minecraft.server_commands import Effect, NoNbt
from tests.harness import ROOT
from tests.rigs.manual.servers import COMMAND_MAKERS, sample_command

STEVE = Player("Steve", "00000001-0000-0002-0000-000300000004")


def test_only_the_runner_and_a_plugins_own_command_reach_rcon():
    files = (ROOT / "bridge").rglob("*.py")

    senders = [path.name for path in files if re.search(r"rcon\.run", path.read_text("utf-8"))]

    assert sorted(senders) == ["api.py", "command_runner.py"]


def test_doctor_sends_every_command_that_only_reads():
    source = (ROOT / "bridge" / "cli" / "doctor" / "reply_checks.py").read_text("utf-8")

    reads = {name for name in COMMAND_MAKERS if sample_command(name).effect is Effect.NONE}

    assert reads == {*re.findall(r"server_commands\.(\w+)\(", source)} & COMMAND_MAKERS.keys()


@pytest.mark.parametrize("name", COMMAND_MAKERS)
@pytest.mark.parametrize(
    "reply",
    ["Error: Player not found.", "An unexpected error occurred trying to execute that command"],
)
def test_no_parser_takes_another_reply_for_its_own(name, reply):
    with pytest.raises(ValueError, match=r"expected forms|no entity data"):
        sample_command(name).parse(reply)


@pytest.mark.parametrize(
    "reply",
    [
        'Invalid chat component: Item must not be minecraft:air...aw Steve ["",{}]<--[HERE]',
        'Invalid chat component: Unknown registry key\n...aw Steve ["",{}]<--[HERE]\n',
        'Componente de chat no válido: x...aw Steve ["",{}]<--[HERE]',
        "An unexpected error occurred trying to execute that command",
    ],
)
def test_each_way_to_refuse_a_message_is_known(reply):
    assert commands.refusable(commands.tellraw("Steve", '""')).parse(reply) is None


@pytest.mark.parametrize(
    "reply", ["[Logger] Sent.", "Unknown or incomplete command, see below for errortell<--[HERE]"]
)
def test_a_reply_that_is_not_about_the_message_is_no_refusal(reply):
    with pytest.raises(ValueError, match="expected forms"):
        commands.refusable(commands.tellraw("Steve", '""')).parse(reply)


@pytest.mark.parametrize("line_end", ["", "\n"])
def test_messages_are_told_apart_whatever_joins_them(line_end):
    messages = [
        "[VIP] Steve has the following entity data: [I; 1, 2, 3, 4]",
        "[Gradient] Alex has the following entity data: [I; 5, 6...",
        "Bob has the following entity data: [I; 9, 9, 9, 9]",
        "§cEve has the following entity data: [I; -1, -1, -1, -1]",
    ]

    found = commands.player_uuids().parse("".join(message + line_end for message in messages))

    assert found["[VIP] Steve"] == STEVE.uuid
    assert found["Eve"] == "ffffffff-ffff-ffff-ffff-ffffffffffff"
    assert not {"[Gradient] Alex", "Bob"} & found.keys()


@pytest.mark.parametrize(
    ("entries", "ids"),
    [
        ("[vanilla (built-in)], [mod_data], [file/a (b) (world)]", 3),
        ("[vanilla (built-in)], [mod_data], [file/a (b) (world)], ...", 3),
        ("[vanilla (built-in)], [mod_data], [file/a (b) (world)]...", 3),
        ("[vanilla (built-in)], [mod_data], [file/a (b) (world)...", 2),
        ("[vanilla (built-in)], [mod_data], [...", 2),
        ("[vanilla (built-in)], [mod_data], [file/a [1.21]...", 2),
    ],
)
def test_only_the_packs_that_are_named_whole_are_taken(entries, ids):
    reply = f"There are 9 data pack(s) enabled: {entries}"

    found = commands.list_datapacks("enabled").parse(reply)

    assert found == (9, ["vanilla", "mod_data", "file/a (b)"][:ids])


@pytest.mark.parametrize(
    ("text", "is_cut"), [('{a: "b...', True), ("[1, <...>]", True), ('"wait..."', False)]
)
def test_a_cut_is_told_from_dots_in_a_string(text, is_cut):
    reply = f"Storage a:b has the following contents: {text}\n"

    assert (sample_command("get_data").parse(reply) is NoNbt.CUT) == is_cut


@pytest.mark.parametrize(
    ("command", "on_paper"),
    [
        ("give Steve stick", "minecraft:give Steve stick"),
        ("minecraft:give Steve stick", "minecraft:give Steve stick"),
        ("say run give", "minecraft:say run give"),
        ("execute if entity Steve", "minecraft:execute if entity Steve"),
        ("execute as run run clear", "minecraft:execute as run run minecraft:clear"),
        (
            'execute as @e[name="a run b"] run execute at @s run say go run away',
            'minecraft:execute as @e[name="a run b"] run minecraft:execute at @s run '
            "minecraft:say go run away",
        ),
    ],
)
def test_the_namespace_goes_before_each_command_and_into_no_text(command, on_paper):
    assert commands.with_namespace(command, is_paper=True) == on_paper
    assert commands.with_namespace(command, is_paper=False).count("minecraft:") == 1
