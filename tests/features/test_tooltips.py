"""Translated names, tooltips and clicks reach players, and never cost them the message."""

import contextlib

import pytest

from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import build_host
from bridge.text.spans import Span
from tests.harness import until

SERVERS = [
    ("vanilla", "1.21.1"),
    ("neoforge", "1.21.4"),
    ("paper", "1.21.1"),
    ("paper", "1.21.5"),
    ("spigot", "1.21.8"),
    ("fabric", "26.1"),
]
STICK = Span("Stick", suggest="!ai stick", translate="item.minecraft.stick", item="minecraft:stick")
CLICK = "suggest_command", "!ai stick"


@contextlib.asynccontextmanager
async def game_of(server):
    async with running(host := build_host(Paths(server.folder), is_daemon=True)):
        yield host.game


@pytest.mark.parametrize(("flavor", "version"), SERVERS)
@pytest.mark.parametrize("is_version_logged", [True, False])
async def test_each_player_gets_their_language_and_the_tooltips(
    make_server, flavor, version, is_version_logged
):
    server = make_server(flavor, version)
    server.add_items("tea:cup")
    if not is_version_logged:
        server.rotate_log()
    steve, yuki = server.join("Steve"), server.join("Yuki")
    yuki.translations["item.minecraft.stick"] = "棒"
    cup = Span(" 100% %s %% Tea", translate="item.tea.cup", item="tea:cup", hover="unused")

    async with game_of(server) as game:
        for _ in range(2):
            await game.tell(None, [STICK, cup, Span(" or", hover="Any  plank")])

    assert steve.next_message().text == "Stick 100% %s %% Tea or"
    message = yuki.next_message()
    assert message.text == "棒 100% %s %% Tea or"
    assert message.items == ["minecraft:stick", "tea:cup"]
    assert (message.span("棒").click, message.span("or").hover) == (CLICK, "Any  plank")
    assert sum('"hover_event":0' in command for command in server.rcon_commands) <= 1


@pytest.mark.parametrize(("flavor", "version"), SERVERS)
@pytest.mark.parametrize("name", [None, "Steve", "*Bedrock"])
async def test_a_rejected_item_costs_only_the_tooltips_beside_it(
    make_server, flavor, version, name
):
    server = make_server(flavor, version)
    player = server.join(name or "Alex")
    bad_items = ["gone:thing", "minecraft:air", "minecraft:water"]
    filler = Span("\n" + "-" * 1300 + "\n")  # So that each line is a command of its own.
    lines = [[STICK, Span(item, item=item), Span("?", hover="text"), filler] for item in bad_items]

    async with game_of(server) as game:
        reader = name and await game.find_player(name)
        await game.tell(reader, [*(span for line in lines for span in line), STICK])

        assert game.reply_problem() is None

    *rejected, last = player.messages[::2]
    assert [message.text for message in rejected] == [f"Stick{item}?" for item in bad_items]
    for message in rejected:
        stick = message.span("Stick")
        assert (message.items, message.span("?").hover) == ([], "text")
        assert (stick.click, stick.translate) == (CLICK, STICK.translate)
    assert last.items == ["minecraft:stick"]
    assert len(server.rejected) == len(bad_items)


async def test_a_server_that_has_no_working_tellraw_is_still_a_problem(make_server):
    server = make_server("paper")
    server.change_commands("tellraw")
    server.join("Steve")

    async with game_of(server) as game:
        await game.tell(None, [STICK])

        assert "`tellraw` was not understood" in game.reply_problem()


@pytest.mark.parametrize(("before", "after"), [("1.21.1", "26.1"), ("1.21.5", "1.21.4")])
async def test_a_kept_message_suits_the_server_that_it_finally_reaches(make_server, before, after):
    server = make_server("neoforge", before)
    server.add_items("gone:thing")
    server.join("Steve").leave()
    async with game_of(server) as game:
        away = await game.find_player("Steve")
        await game.tell(away, [Span("Gone", item="gone:thing")])
        await game.tell(away, [STICK])
    server.stop()

    server = make_server("neoforge", after)
    steve = server.join("Steve")
    async with game_of(server):
        await until(lambda: len(steve.messages) == 2)

    gone, stick = steve.messages
    assert (gone.text, gone.items) == ("Gone", [])
    assert (stick.items, stick.span("Stick").click) == (["minecraft:stick"], CLICK)
