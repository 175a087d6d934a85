"""The conversations of a player who stays away expire, and a wrong clock erases nothing early."""

import asyncio
import time

import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.common.player import Player
from bridge.conversations.memory import Memory
from bridge.daemon import running
from bridge.events import PlayerJoined, PlayerLeft
from bridge.features import build_host
from tests.clocks import run_for_a_day
from tests.harness import all_text_under, say, shell_data, until, write, write_settings

STEVE = Player("Steve", "11111111-1111-4111-8111-111111111111")
PUBLIC = '[[triggers]]\nprefix = "!ai"\npublic = true\n'


def host_on_day(folder, day, **options):
    return build_host(Paths(folder), clock=lambda: time.time() + day * 86_400, **options)


@pytest.fixture
def folder(tmp_path):
    """A server folder with a conversation that an older version stored."""
    write(tmp_path / "server.properties", "")
    write_settings(tmp_path, "")
    path = tmp_path / ".aidbwapi" / "store" / "assistant" / "players" / f"{STEVE.uuid}.json"
    write(path, '{"!ai": [["swamp", "ok"]]}')
    return tmp_path


async def is_kept_on_day(folder, day, before_expiry=None):
    async with host_on_day(folder, day).open() as host:
        run_for_a_day(host.state, host.clock())
        if before_expiry:
            await before_expiry(host)
        await host.shared(Memory).expire()
    return "swamp" in all_text_under(folder)


async def test_they_go_after_180_idle_days_counted_from_the_upgrade(folder):
    kept = [await is_kept_on_day(folder, day) for day in (1000, 1179, 1181)]

    assert kept == [True, True, False]


async def test_a_clock_that_is_slow_for_a_while_starts_no_count(folder):
    async with host_on_day(folder, 0).open() as host:
        run_for_a_day(host.state, host.clock())
    async with host_on_day(folder, -1000).open() as host:
        await host.shared(Memory).expire()

    assert await is_kept_on_day(folder, 1)


async def join(host):
    host.events.emit(PlayerJoined(STEVE))


async def leave(host):
    host.events.emit(PlayerLeft(STEVE))


async def be_online(host):
    host.game.roster.online = {STEVE.name: STEVE}


async def be_asked_for(host):
    memory = host.shared(Memory)
    await memory.recall(memory.begin(STEVE.uuid, "datapack:npc"))


@pytest.mark.parametrize("sign_of_life", [join, leave, be_online, be_asked_for])
async def test_playing_or_asking_starts_the_count_again(folder, sign_of_life):
    await is_kept_on_day(folder, 0)

    assert await is_kept_on_day(folder, 200, sign_of_life)

    assert [await is_kept_on_day(folder, day) for day in (300, 500)] == [True, False]


async def test_a_shared_conversation_and_a_damaged_file_stay(folder):
    damaged = write(next(folder.rglob("players")) / f"{STEVE.uuid[:-1]}2.json", '{"!ai": [[')
    write(damaged.with_name("notes.json"), "{}")

    async def talk(host):
        memory = host.shared(Memory)
        await memory.recall(history := memory.begin("", "inn"))
        await memory.remember(history, "desert", "ok", waits_for_disk=True)

    await is_kept_on_day(folder, 0, talk)

    assert not await is_kept_on_day(folder, 200)
    assert "desert" in all_text_under(folder)
    assert damaged.read_text() == '{"!ai": [['


@pytest.mark.local_only
@pytest.mark.parametrize("has_run_a_day", [False, True])
def test_only_a_daemon_that_has_run_for_a_day_erases_by_age(server, start_bridge, has_run_a_day):
    daemon = start_bridge(PUBLIC)
    say(steve := server.join("Steve"), "!ai swamp")
    steve.leave()
    daemon.stop()
    (path,) = (server.folder / ".aidbwapi").rglob(f"{steve.uuid}.json")

    async def a_year_later():
        assert await is_kept_on_day(server.folder, 0)
        if has_run_a_day:
            async with host_on_day(server.folder, 365).open() as host:
                run_for_a_day(host.state, host.clock())
        host = host_on_day(server.folder, 365, is_daemon=True)
        async with running(host):
            for words in ("reload", "ai log", "ai unanswered", "status"):
                await host.commands.run(Sender(Channel.SHELL), f"dbwapi {words}")
            if has_run_a_day:
                await until(lambda: not host.state.keys("questions"))
                await until(lambda: path.read_text().strip() == "{}")

    asyncio.run(a_year_later())

    assert ("swamp" in path.read_text()) != has_run_a_day
    assert len(shell_data(server.folder, "ai", "log")) == (0 if has_run_a_day else 1)
