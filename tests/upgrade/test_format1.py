"""A folder that the release of format 1 filled opens whole.

`format1/` is as that release left it, at noon on 2026-12-31 UTC; never write it again with a later
one. `command-storage.snbt` is what its library pack had in `aidbwapi:bridge`: one answer owed to
Alex, who had left, and one question not yet read.
"""

import asyncio
import contextlib
import json
import re
import shutil
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from bridge.common.paths import Paths
from bridge.features.datapack import install
from bridge.minecraft.world import remember_flags
from bridge.state.database import State
from tests.harness import (
    all_text_under,
    eventually,
    keys_path,
    say,
    settings_path,
    shell_data,
    write,
)
from tests.mock_provider import free_port
from tests.rigs.pack_author import add_test_pack
from tests.upgrade.upgraded import ALEX, STEVE, Upgraded, call_feed_and_report

FORMAT_1 = Path(__file__).with_name("format1")
LEFT_AT = datetime(2026, 12, 31, 12, 0, 10, tzinfo=UTC).timestamp()
TOKEN = "dbw_fbfc63ac499c7462c4818781d2abe4e03c115b237466be94"


@pytest.fixture
def left_at():
    return LEFT_AT


@pytest.fixture
def old_server(make_server, provider, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "server")
    keys = keys_path(folder)
    write(keys, re.sub(r"http://127.0.0.1:\d+/v1", provider.url, keys.read_text("utf-8")))
    add_test_pack(folder / "world", {}, ())
    return make_server()


async def test_settings_keys_and_values_are_as_they_were(upgraded):
    settings = await upgraded.data("config show")
    assert (settings["requestTimeoutSeconds"], settings["datapacks"]["dailyLimit"]) == (45, 3)
    assert [trigger["prefix"] for trigger in settings["triggers"]] == ["!ai", "!sage"]
    assert (await upgraded.data("keyname info good"))["resetTimezone"] == "Asia/Tokyo"
    assert upgraded.host.config.models["good.m"].entry.params == {"temperature": 0.5}

    bank = {"gold": 12, "rate": 0.5, "open": True, "motto": "Вперёд", "tags": ["a", None]}
    for place, value in {
        "guild global bank": bank,
        "guild player Steve rank": 3,
        "shared global visits": 7,
        "pack.quest player Steve title": "Hero",
    }.items():
        assert await upgraded.data(f"db get {place}") == {"value": value}
    for old in (settings_path(FORMAT_1), *(FORMAT_1 / "world").rglob("*.json")):
        place = old.relative_to(FORMAT_1).as_posix()
        place = place.replace("world/aidbwapi_core/assistant/p", ".aidbwapi/store/assistant/p")
        assert (upgraded.server.folder / place).read_bytes() == old.read_bytes()
    assert "my dog is Rex" not in all_text_under(upgraded.server.world)


async def test_counts_penalties_and_cool_downs_carry_on(upgraded):
    shown = ("state", "penaltyPoints", "sentToday", "sentLastMinute", "secondsLeft")
    models = {m["model"]: [m[key] for key in shown] for m in await upgraded.data("model list")}
    assert models == {
        "revoked.m": ["disabled", 0, 1, 1, 0],
        "busy.m": ["limited", 1, 1, 1, 7191],
        "down.m": ["cooling down", 5, 1, 1, 3591],
        "good.m": ["ready", 0, 8, 8, 0],
        "good.spare": ["disabled", 0, 0, 0, 0],
    }
    usage = await upgraded.data("ai usage")
    assert (usage["today"]["tokens"], usage["last30Days"]["tokens"]) == (80, 90)
    assert usage["today"]["byPlayer"]["Steve"] == {"requests": 3, "tokens": 40, "usd": 0}

    upgraded.now += 3 * 3600  # Past midnight in Tokyo.
    assert (await upgraded.data("model info good.m"))["sentToday"] == 0


async def test_conversations_and_allowances_carry_on(upgraded, provider):
    steve, alex = upgraded.join("Steve", STEVE), upgraded.join("Alex", ALEX)

    assert "You have reached today's limit" in await asyncio.to_thread(say, steve, "!ai hi")
    await asyncio.to_thread(say, alex, "!ai is griefing bad?")
    assert "Griefing)]" in provider.requests[-1].body["messages"][0]["content"]
    await asyncio.to_thread(say, steve, "!sage and you?")
    upgraded.now += 86_400
    await upgraded.data("model disable down.m")
    await asyncio.to_thread(say, steve, "!ai again")

    asked = [[m["content"] for m in r.body["messages"][1::2]] for r in provider.requests]
    assert asked == [
        ["what about griefing?", "is griefing bad?"],
        ["and you?"],
        ["my dog is Rex", "Как дела? 元気?", "feed me", "again"],
    ]


async def test_an_actions_cool_down_and_daily_count_carry_on(upgraded, provider):
    provider.behaviour = call_feed_and_report
    steve, alex = upgraded.join("Steve", STEVE), upgraded.join("Alex", ALEX)

    def ask(player, prefix):
        player.chat(f"{prefix} feed me")
        return player.wait_for("Result: ").text

    assert "a moment ago. Try again in 30 min" in await asyncio.to_thread(ask, steve, "!sage")
    await asyncio.to_thread(alex.wait_for, "Result: ")  # That persona answers in public.
    assert "Result: Done." in await asyncio.to_thread(ask, alex, "!ai")
    upgraded.now += 1800
    assert "at today's limit" in await asyncio.to_thread(ask, steve, "!sage")


async def test_a_gateway_token_keeps_its_grant(upgraded):
    path, port = settings_path(upgraded.server.folder), free_port()
    turned_on = path.read_text("utf-8").replace("enabled = false", "enabled = true")
    write(path, turned_on.replace("8765", str(port)))
    await upgraded.data("reload")

    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with httpx.AsyncClient(headers=headers, trust_env=False) as http:
        assert (
            await http.get(f"http://127.0.0.1:{port}/v1/store/shared/global/visits")
        ).json() == 7


async def test_datapacks_get_what_was_owed_once_and_keep_their_budget(old_server, provider):
    storage = (FORMAT_1 / "command-storage.snbt").read_text("utf-8").strip()
    old_server.run(f"data merge storage aidbwapi:bridge {storage}")
    upgraded = Upgraded(old_server, LEFT_AT)
    author = upgraded.author
    await upgraded.restart()
    try:
        await asyncio.to_thread(eventually, lambda: author.responses)
        upgraded.join("Alex", ALEX)
        upgraded.now += 2  # When the bridge next looks for him.
        answers = {r["context"]: r["text"] for r in await asyncio.to_thread(author.settled)}
        over_budget = await asyncio.to_thread(author.call, "ask", 'prompt:"one too many"')
        await asyncio.to_thread(author.call, "get", 'category:"quest",key:"state"')
    finally:
        await upgraded.stop()

    assert answers == {7: "You said: owed", 8: "You said: waiting"}
    assert [request.last_text for request in provider.requests] == ["waiting"]
    assert over_budget["error"] == "RATE_LIMITED"
    assert author.holds("{value:{stage:2b,seed:5L,speed:1.5f,ids:[I;1,2],done:true}}")
    assert install.state(old_server.world) == "current"


async def test_a_migration_that_was_cut_short_is_finished_and_counts_nothing_twice(old_server):
    upgraded = Upgraded(old_server, LEFT_AT)
    await upgraded.restart()
    await upgraded.data("ai test good.m")
    await upgraded.stop()
    path = Paths(old_server.folder).state
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA user_version = 1")
        database.execute("DELETE FROM records WHERE key = ?", [json.dumps(["model:busy.m", ""])])

    await upgraded.restart()
    sent = {model["model"]: model["sentToday"] for model in await upgraded.data("model list")}
    await upgraded.stop()

    assert (sent["good.m"], sent["busy.m"]) == (9, 1)
    with contextlib.closing(State(path)) as state:
        assert state.format == 2


@pytest.mark.slow
def test_a_store_beside_a_world_container_is_moved_into_the_world(old_server):
    write(old_server.folder / "worlds" / "world" / "level.dat", "")
    remember_flags(Paths(old_server.folder), ["--universe", "worlds"])

    assert shell_data(old_server.folder, "db", "get", "shared", "global", "visits")["value"] == 7
    assert (old_server.folder / "worlds/world/aidbwapi_core/shared/global.json").exists()
    assert not (old_server.world / "aidbwapi_core").exists()


def test_a_library_pack_that_was_edited_is_not_replaced(old_server):
    write(install.pack_folder(old_server.world) / "data/aidbwapi/function/mine.mcfunction", "")

    assert not install.upgrade(old_server.world)
    assert install.state(old_server.world) == "outdated"
