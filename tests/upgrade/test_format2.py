"""A folder that the release of format 2 filled opens whole.

`format2/` was written by commit 3b9ee29; never write it again with a later one. That commit's
daemon ran against its own stand-in server and mocks, and was driven through the shell, its console,
chat, the gateway and a datapack. Its clock stood at noon on 2026-12-15 UTC, but for one request on
November 29. What does not go by that clock, such as the audit log, is dated 2027-01-02.

- `server/` is a NeoForge server's folder after `dbwapi init`. The daemon was killed while Steve's
  question was with `dear.m`, so part of the state is still in its journal, `state.sqlite3-wal`.
- `command-storage.snbt` is what the library pack had in `aidbwapi:bridge` once that server had
  crashed too. By context: 6 is an `add` that had taken effect, 7 an answer owed to Alex, who had
  left, and 8 to 11 were not yet read.
- `rented/home/` is the bridge's folder for a server behind SFTP, stopped while the link was down
  and a change was unsent. `rented/server/` is the store as that server had it.

The indexes and `control.json`, which names a port of that run, are left out. The folder's path was
replaced with /srv/minecraft as errors were logged. Every key and password is made up.
"""

import asyncio
import contextlib
import json
import re
import shutil
import sqlite3
import tomllib
from collections import Counter
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.harness import keys_path, settings_path, shell, shell_data, until, write
from tests.jars import mod
from tests.mock_provider import MockProvider, completion, free_port
from tests.rigs.pack_author import add_test_pack
from tests.rigs.terminal import UP, dbwapi_on_terminal
from tests.sftp import Wings
from tests.upgrade.upgraded import ALEX, STEVE, call_feed_and_report

FORMAT_2 = Path(__file__).with_name("format2")
LEFT_AT = datetime(2026, 12, 15, 12, 0, 10, tzinfo=UTC).timestamp()
TOKEN = "dbw_c56198cc7172a9759c8ca4406050142273f9d47e4de6a93a"
HOUR, DAY = 3600, 86_400

FILES, RECORDS = set(), set()
"""Patterns for the fixture's files, and for the sections of its state, that some test checks."""


def covers(*files, records=()):
    """Declare what a test checks. The last test fails if anything in the fixture is left over."""
    FILES.update(files)
    RECORDS.update(records)
    return lambda test: test


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def replace_in(path, pattern, new):
    text, count = re.subn(pattern, new, path.read_text("utf-8"))
    assert count == 1
    write(path, text)


def holds(found, wanted):
    """Whether it has all that is wanted. A later version may add keys."""
    if isinstance(wanted, dict):
        return all(key in found and holds(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return found == wanted


async def hear(player, text):
    """Return the next message that has this text."""
    return (await asyncio.to_thread(player.wait_for, text)).text


async def ask(player, line, text="You said"):
    player.chat(line)
    return await hear(player, text)


def questions_in(request):
    return [message["content"] for message in request.body["messages"] if message["role"] == "user"]


@pytest.fixture(scope="session")
def proxy():
    """One for all tests, since a process remembers which proxy a key name has."""
    with contextlib.closing(MockProvider()) as mock:
        yield mock


@pytest.fixture
def provider(proxy, monkeypatch):
    """What was learnt of a model is tied to its address, so the fixture's addresses must stay.
    The mock answers for them as the system's proxy."""
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    proxy.requests.clear()
    proxy.behaviour = lambda request: (
        completion(f"You said: {request.last_text}") if request.body else (404, {}, {})
    )
    return proxy


@pytest.fixture
def left_at():
    return LEFT_AT


@pytest.fixture
def old_server(make_server, provider, webhook, tmp_path):
    """Only its three ports are changed."""
    folder = shutil.copytree(FORMAT_2 / "server", tmp_path / "server")
    replace_in(keys_path(folder), r"(?<=127.0.0.1:)\d+", str(webhook.port))
    replace_in(settings_path(folder), r"(?<=\nport = )\d+", str(free_port()))
    replace_in(folder / "server.properties", r"(?<=rcon.port=)\d+", str(free_port()))
    write(folder / "mods" / "kubejs-neoforge-2101.7.2-build.1.jar", mod("kubejs", "KubeJS"))
    add_test_pack(folder / "world", {}, ())
    return make_server("neoforge")


@covers("server/.aidbwapi-opened", "server/.aidbwapi/lock", "server/.aidbwapi/state.sqlite3*")
async def test_opening_it_reports_no_loss_and_rewrites_none_of_the_users_files(not_started, caplog):
    before = files_in(not_started.server.folder)

    await not_started.restart()
    await not_started.stop()

    after = files_in(not_started.server.folder)
    may_change = ("*/state.sqlite3*", "*/outbox.json", "kubejs/*", "*/aidbwapi/*", "logs/*")
    changed = [name for name in before if after.get(name) != before[name]]
    assert [name for name in changed if not any(fnmatch(name, p) for p in may_change)] == []
    assert not re.search("damaged|missing", caplog.text)


@covers("server/config/aidbwapi_core-common.toml", "server/config/aidbwapi_core-keynames.json")
async def test_every_setting_and_key_is_in_force(upgraded, provider):
    folder = upgraded.server.folder
    settings = tomllib.loads(settings_path(folder).read_text("utf-8"))
    assert holds(await upgraded.data("config show"), settings)

    await upgraded.data("ai test good.m")
    assert provider.requests[-1].headers["authorization"] == "Bearer sk-made-up-good-0123456789"
    assert holds(provider.requests[-1].body, {"temperature": 0.5, "max_tokens": 1000})
    assert (await upgraded.data("keyname info good"))["resetTimezone"] == "Asia/Tokyo"
    assert "env:MADE_UP_KEY" in (await upgraded.reply("keyname info proxied")).text
    steve = upgraded.join("Steve", STEVE)
    await ask(steve, "!sage creepers?", "is not allowed here")

    keys = json.loads(keys_path(folder).read_bytes())
    keys["keyNames"]["good"]["models"][0]["dailyLimit"] = 600
    await upgraded.data("model limit good.m daily 600")  # Which writes the whole file again.
    assert holds(json.loads(keys_path(folder).read_bytes()), keys)


@covers(
    "server/world/aidbwapi_core/*/global.json",
    "server/world/aidbwapi_core/*/players/*.json",
    "server/.aidbwapi/store/diary/*",
    "server/usercache.json",
    records=["datapack categories"],
)
async def test_the_store_has_every_value(upgraded):
    bank = {"gold": 12, "rate": 0.5, "open": True, "motto": "Вперёд", "tags": ["a", None]}
    for place, value in {
        "guild global bank": bank,
        "guild player Steve rank": 3,
        "mail player Steve unread": 2,
        "diary player Steve mood": "happy",
        "shared global visits": 7,
        "pack.quest global gold": 5,
        "pack.quest player Steve title": "Hero",
    }.items():
        assert await upgraded.data(f"db get {place}") == {"value": value}
    assert "pack.unused" in (await upgraded.reply("db list")).text


@covers(records=["models"])
async def test_penalties_cool_downs_and_what_was_learnt_of_each_model_carry_on(upgraded, provider):
    shown = ("state", "penaltyPoints", "sentToday", "sentLastMinute", "secondsLeft")
    models = {m["model"]: [m[key] for key in shown] for m in await upgraded.data("model list")}
    assert holds(
        models,
        {
            "good.m": ["ready", 0, 15, 15, 0],
            "good.spare": ["disabled", 0, 0, 0, 0],
            "revoked.m": ["disabled", 0, 1, 1, 0],
            "busy.m": ["limited", 1, 1, 1, 7190],
            "down.m": ["cooling down", 5, 1, 1, 3590],
        },
    ), models

    await upgraded.data("ai test picky.m")
    await upgraded.data("ai test thinker.m")
    picky, thinker = (request.body for request in provider.requests if request.body)
    assert picky.keys() & {"temperature", "max_tokens"} == set()
    assert (picky["max_completion_tokens"], thinker["max_tokens"]) == (1000, 4000)

    upgraded.now += 3 * HOUR  # Past midnight in Tokyo.
    assert (await upgraded.data("model info good.m"))["sentToday"] == 0


async def test_the_old_history_is_in_the_overview_and_under_each_players_name(upgraded):
    usage, overview = await upgraded.data("ai usage 90"), await upgraded.data("ai overview 90")

    assert overview["total"]["tokens"] == sum(day["tokens"] for day in usage["byDay"]) >= 3170
    assert {top["name"] for top in overview["topPlayers"]} == usage["period"]["byPlayer"].keys()
    assert (await upgraded.data("ai usage yuki"))["today"]["usd"] == 0.00022


@covers(records=["meters", "usage *", "prices"])
async def test_usage_spending_and_prices_carry_on_and_the_killed_call_is_charged(upgraded):
    usage = await upgraded.data("ai usage")
    assert (usage["today"]["tokens"], usage["last30Days"]["tokens"]) == (3160, 3170)
    assert usage["today"]["byPlayer"]["Yuki"] == {"requests": 2, "tokens": 20, "usd": 0.00022}
    spent = {name: month["usd"] for name, month in usage["thisMonth"].items()}
    # Of that, $1.1392 was held for the call. November's request is not in it.
    assert spent == pytest.approx({"good": 0.03145, "dear": 1.1411, "broke": 0})
    assert holds(await upgraded.data("model info good.m"), {"price": {"input": 10, "output": 20}})


@covers(records=["meters"])
async def test_each_players_allowances_and_cool_downs_carry_on(upgraded, provider):
    provider.behaviour = call_feed_and_report
    steve, alex = upgraded.join("Steve", STEVE), upgraded.join("Alex", ALEX)

    await ask(steve, "!ai hi", "You have reached today's limit")
    await ask(steve, "!sage hi", "10 min")
    await ask(steve, "!wage", "7 days")
    await ask(alex, "!thrifty hi", "today's limit of tokens")
    upgraded.server.run("tag Steve add vip")  # That rank may ask more.
    await ask(steve, "!ai feed me", "a moment ago. Try again in 30 min")
    await ask(alex, "!ai feed me", "Result: Done.")
    upgraded.now += 1800
    await ask(steve, "!ai feed me", "That action is at today's limit")


@covers("server/.aidbwapi/store/assistant/*", "server/config/aidbwapi_knowledge/*")
async def test_own_named_and_shared_conversations_carry_on_and_notes_are_used(upgraded, provider):
    await asyncio.to_thread(shell, upgraded.server.folder, "knowledge", "list")  # The first index.
    upgraded.now += DAY
    steve, alex = upgraded.join("Steve", STEVE), upgraded.join("Alex", ALEX)

    for player, line, earlier in [
        (steve, "!ии more please", ["my dog is Rex", "Как дела? 元気?", "feed me"]),
        (steve, "!bard second verse", ["first verse"]),
        (alex, "!bard my own song", []),
        (steve, "!tavern cheers", ["a round for all"]),
        (steve, "!sage and folly?", ["what is wisdom?"]),
        (alex, "!ai is griefing bad?", ["where is the casino"]),
    ]:
        question = line.partition(" ")[2]
        await ask(player, line, f"You said: {question}")
        assert questions_in(provider.requests[-1]) == [*earlier, question]
    assert "banned for a week" in provider.requests[-1].body["messages"][0]["content"]

    request = 'prompt:"me again",conversation:"villager"'
    await asyncio.to_thread(upgraded.author.call, "ask", request, steve)
    assert questions_in(provider.requests[-1]) == ["hello, villager", "me again"]


@covers(records=["mutes", "languages", "display names", "occasions assistant welcome"])
async def test_mutes_languages_claimed_names_and_welcomes_are_remembered(upgraded):
    griefer = upgraded.server.join("Griefer")
    await ask(griefer, "!ai hi", "2 h")
    # Only now, since nobody is welcomed who was there before the bridge first looked.
    troll, yuki, kai, newcomer = map(upgraded.server.join, ("Troll", "Yuki", "Kai", "Newcomer"))
    kai.nickname = "\ua410Kai"

    await until(lambda: newcomer.inbox.aside)  # The welcome.
    await ask(kai, "!ai it is me")
    assert not kai.inbox.aside
    await ask(yuki, "!ai help", "質問")
    upgraded.now += 2 * HOUR
    await ask(griefer, "!ai hi")
    await ask(troll, "!ai hi", "muted")


@covers("server/.aidbwapi/outbox.json")
async def test_an_answer_that_was_held_for_a_player_is_delivered(upgraded):
    await hear(upgraded.server.join("Yuki"), "You said: held for me")


@covers(records=["questions", "search words"])
async def test_the_question_log_and_the_unanswered_words_are_kept(upgraded):
    counts = {"Steve": 4, "Alex": 3, "Yuki": 2, "Kai": 2}
    entries = [entry for name in counts for entry in await upgraded.data(f"ai log {name}")]

    assert Counter(entry["player"] for entry in entries) == counts
    assert {(e["player"], e["outcome"], e["question"], e["answer"]) for e in entries} >= {
        ("Steve", "answered", "what is wisdom?", "You said: what is wisdom?"),
        ("Steve", "answered", "Как дела? 元気?", "You said: Как дела? 元気?"),
        ("Alex", "blocked", "creepers?", None),
        ("Alex", "failed", "hi", None),
    }
    assert holds(await upgraded.data("ai unanswered"), [{"word": "casino", "players": 2}])


@covers("server/.aidbwapi/audit.log", "server/world/aidbwapi_core/log/*", records=["errors"])
async def test_the_errors_are_kept_and_the_audit_log_goes_on(upgraded):
    errors = [*await upgraded.data("ai errors"), *await upgraded.data("db errors")]
    (logged,) = (FORMAT_2 / "server/world/aidbwapi_core/log").iterdir()
    assert sorted(e["message"] for e in errors if e["type"] != "INTERRUPTED") == sorted(
        e["message"] for e in json.loads(logged.read_bytes())
    )

    await upgraded.data("ai unmute Troll")
    await upgraded.stop()

    audit = (upgraded.server.folder / ".aidbwapi/audit.log").read_bytes()
    assert audit.startswith((FORMAT_2 / "server/.aidbwapi/audit.log").read_bytes())
    assert b"ai unmute Troll" in audit


@covers(records=["webhook", "alerts"])
async def test_alerts_that_were_waiting_are_sent_and_none_is_raised_again(upgraded, webhook):
    await until(lambda: len(webhook.taken) >= 3)
    await ask(upgraded.join("Alex", ALEX), "!thrifty hi", "limit")
    await upgraded.stop()

    assert sorted(webhook.events) == ["budget_low", "budget_spent", "key_failed"]
    assert {alert["time"] for alert in webhook.taken} == {"2026-12-15T12:00:00Z"}


@covers(records=["gateway"])
async def test_a_gateway_token_keeps_its_grant_and_its_count(upgraded):
    port = (await upgraded.data("config show"))["gateway"]["port"]
    chat = {"model": "good.m", "messages": [{"role": "user", "content": "hi"}]}

    async with httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{port}/v1",
        headers={"Authorization": f"Bearer {TOKEN}"},
        trust_env=False,
    ) as http:
        assert (await http.get("/store/shared/global/visits")).json() == 7
        assert (await http.get("/store/guild/global/bank")).is_client_error
        assert (await http.post("/chat/completions", json=chat)).status_code == 200
        assert (await http.post("/chat/completions", json=chat)).status_code == 429


@covers(
    "server/config/aidbwapi_plugins/*",
    "server/.aidbwapi/plugins/guild/*",
    records=["occasions guild enlisted"],
)
async def test_a_plugin_keeps_its_settings_its_files_and_its_first_times(upgraded):
    steve, alex = upgraded.join("Steve", STEVE), upgraded.join("Alex", ALEX)

    await ask(steve, "!enlist", "Вперёд, veteran: Steve")
    await ask(alex, "!enlist", "Вперёд, novice: Steve Alex")
    assert "retired" not in (await upgraded.reply("db list")).text


@pytest.mark.slow
@covers(records=["schedules"])
async def test_a_plugins_daily_job_runs_a_day_after_it_was_scheduled(not_started):
    not_started.now += DAY
    await not_started.restart()

    async with asyncio.timeout(20):
        while (await not_started.reply("db get guild global taxes")).data != {"value": 1}:
            await asyncio.sleep(0.1)


@covers(
    "command-storage.snbt",
    "server/world/aidbwapi_core/datapack-writes.log",
    "server/world/datapacks/aidbwapi/*",
    records=["datapack answers"],
)
async def test_datapacks_get_each_waiting_request_done_once(not_started, provider):
    upgraded, author = not_started, not_started.author
    storage = (FORMAT_2 / "command-storage.snbt").read_text("utf-8").strip()
    upgraded.server.run(f"data merge storage aidbwapi:bridge {storage}")
    steve = upgraded.join("Steve", STEVE)
    upgraded.join("Alex", ALEX)

    await upgraded.restart()
    await hear(steve, "Bramble is listening")
    steve.chat("good day")

    responses = await asyncio.to_thread(author.settled)
    assert holds(
        sorted(responses, key=lambda response: response["context"]),
        [
            {"context": 6, "value": 5},
            {"context": 7, "text": "You said: owed"},
            {"context": 8, "text": "You said: waiting"},
            {"context": 9, "ok": True},
            {"context": 10, "value": 5},
            {"context": 11, "text": "good day"},
        ],
    ), responses
    assert [request.last_text for request in provider.requests if request.body] == ["waiting"]
    assert await upgraded.data("db get pack.quest global late") == {"value": 1}
    over_budget = await asyncio.to_thread(author.call, "ask", 'prompt:"one too many"')
    assert over_budget["error"] == "RATE_LIMITED"
    await asyncio.to_thread(author.call, "get", 'category:"quest",key:"state"')
    assert author.holds("{value:{stage:2b,seed:5L,speed:1.5f,ids:[I;1,2],done:true}}")
    assert "is already up to date" in (await upgraded.reply("datapack install")).text


@covers("server/kubejs/*")
async def test_the_kubejs_script_is_still_the_bridges_and_is_brought_up_to_date(not_started):
    await not_started.restart()

    async with asyncio.timeout(20):
        while "up to date" not in (await not_started.reply("script list")).text:
            await asyncio.sleep(0.05)


@covers("server/.aidbwapi/diagnosis.txt")
async def test_a_diagnosis_that_was_prepared_can_be_sent(not_started, provider):
    excerpt = not_started.server.folder / ".aidbwapi/diagnosis.txt"
    excerpt.touch()  # It is good for an hour, by the file's time.
    await not_started.restart()

    await not_started.data("ai diagnose send")

    assert provider.requests[-1].last_text == excerpt.read_text("utf-8").strip()


@pytest.mark.slow
@covers("server/.aidbwapi/history")
def test_the_console_recalls_what_was_typed(old_server, cleanup):
    console = dbwapi_on_terminal(cleanup, old_server.folder, "run")
    console.wait_for("is ready")
    console.wait_for_line(">")

    console.press(UP)

    console.wait_for_line("dbwapi config timeout 45")


@pytest.mark.slow
@covers("server/.aidbwapi/init-changes.json", "server/server.properties")
def test_uninstall_undoes_what_that_release_set_up(old_server):
    old_server.stop()

    assert shell(old_server.folder, "uninstall", "--yes").returncode == 0

    properties = (old_server.folder / "server.properties").read_text("utf-8").splitlines()
    assert {"enable-rcon=false", "rcon.password=", "broadcast-rcon-to-ops=true"} <= {*properties}
    assert not (old_server.world / "datapacks/aidbwapi").exists()
    assert not (old_server.folder / "kubejs/server_scripts/dbwapi.js").exists()


@covers(
    "rented/home/config/*",
    "rented/home/.aidbwapi-opened",
    *(f"rented/home/.aidbwapi/{name}" for name in ("lock", "state.sqlite3", "audit.log")),
    *(f"rented/home/.aidbwapi/{name}/*" for name in ("copy-of-server", "unsent")),
    "rented/server/worlds/world/aidbwapi_core/guild/global.json",
    records=["pause"],
)
def test_a_rented_server_gets_the_unsent_change_and_stays_paused(
    make_server, provider, start_daemon, tmp_path, cleanup
):
    rented = shutil.copytree(FORMAT_2 / "rented", tmp_path / "rented")
    server, home = make_server(folder="rented/server", universe="worlds"), rented / "home"
    host = cleanup.enter_context(contextlib.closing(Wings(server.folder, tmp_path / "wings")))
    login = home / "config/aidbwapi_core-remote.json"
    replace_in(login, r"(?<=127.0.0.1:)\d+", str(host.port))
    replace_in(login, r'ssh-ed25519 [^"]+', host.key.export_public_key().decode().strip())
    stored = server.world / "aidbwapi_core/guild/global.json"
    assert json.loads(stored.read_bytes()) == {"gold": 1}

    start_daemon(SimpleNamespace(folder=home))
    shell_data(home, "db", "save")

    assert files_in(stored.parent).keys() == {"global.json"}
    assert json.loads(stored.read_bytes()) == {"gold": 2}
    steve = server.join("Steve")
    steve.chat("!ai hi")
    steve.wait_for("приостанов")


def test_the_fixture_has_no_file_table_or_kind_of_record_that_no_test_covers(tmp_path):
    copy = shutil.copytree(FORMAT_2, tmp_path / "copy")  # Opening a database can change it.
    files, sections = files_in(copy), set()
    for path in [*copy.rglob("*.sqlite3")]:
        with contextlib.closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA user_version").fetchall() == [(2,)]
            assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("records",)]
            sections |= {name for (name,) in database.execute("SELECT section FROM records")}

    for names, patterns in ((files, FILES), (sections, RECORDS)):
        assert [name for name in names if not any(fnmatch(name, p) for p in patterns)] == []
        assert [p for p in patterns if not any(fnmatch(name, p) for name in names)] == []
