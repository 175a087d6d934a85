import asyncio
import json
import re
import sys
import threading

import pytest

from bridge.ai.stats import ANSWERED, RequestEnded
from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.events import RconLost
from bridge.features import build_host
from bridge.features.alerts import outages
from bridge.features.alerts.webhook import Webhook
from bridge.features.datapack.settings import DATAPACKS
from bridge.features.gateway.settings import GATEWAY
from bridge.ledger.records import Account, Limit
from bridge.minecraft.loglines import CrashLine
from tests.harness import (
    KEY,
    NO_COOLDOWN,
    NO_WAIT,
    ROOT,
    all_text_under,
    eventually,
    keys_path,
    say,
    shell,
    until,
    write,
    write_keys,
    write_settings,
)
from tests.mock_provider import completion, dead_url, failure

pytestmark = pytest.mark.slow

QUICK = f"serverErrorSeconds = 0\n{NO_WAIT}{NO_COOLDOWN}"
CRASH = "This crash report has been saved to: ./crash-reports/crash-server.txt"


@pytest.fixture
def start(server, provider, webhook, start_daemon):
    def start(settings=QUICK, *arguments, **entry):
        write_settings(server.folder, settings)
        write_keys(server.folder, main={"apiUrl": provider.url, "models": [{"name": "m"}], **entry})
        assert shell(server.folder, "webhook", "set", stdin=webhook.url).returncode == 0
        daemon = start_daemon(server, *arguments, env={"PYTHONPATH": str(ROOT)})
        daemon.wait_for("Connected")
        return daemon

    return start


def wait_for(webhook, event, times=1):
    eventually(lambda: webhook.events.count(event) >= times)


def test_an_outage_is_told_once_to_admins_alone_even_across_a_restart(
    server, provider, webhook, start, start_daemon
):
    daemon, op, steve = start(), server.join("Op", op=4), server.join("Steve")
    provider.replies(failure(503))
    for number in range(3):
        say(steve, f"!ai {number}")
    op.wait_for("All models are down. No model answered. main.m: server error")
    wait_for(webhook, "models_down")
    daemon.stop()
    daemon = start_daemon(server)
    say(steve, "!ai still")

    provider.replies("Hello")
    for number in range(2):
        say(steve, f"!ai {number}")

    op.wait_for("answering again")
    daemon.stop()
    assert webhook.events == ["models_down", "models_back"]
    assert (len(op.messages), len(steve.messages)) == (2, 6)


@pytest.mark.parametrize("reply", [failure(429, retry_after=60), failure(400), completion("")])
def test_a_brief_limit_or_a_bad_question_is_no_outage(server, provider, webhook, start, reply):
    daemon = start()
    provider.replies(reply)

    say(server.join("Steve"), "!ai 1")

    daemon.stop()
    assert webhook.events == []


async def test_the_models_are_seen_to_be_back_though_nobody_asks(
    server, provider, webhook, monkeypatch
):
    monkeypatch.setattr(outages, "FIRST_CHECK_SECONDS", 0.01)
    write_settings(server.folder, QUICK)
    write_keys(server.folder, main=provider.url)
    shell(server.folder, "webhook", "set", webhook.url)
    provider.replies(*[failure(503)] * 3, "Hello")

    async with running(build_host(Paths(server.folder), is_daemon=True)):
        await asyncio.to_thread(say, server.join("Steve"), "!ai 1")
        await until(lambda: len(webhook.events) == 2)

    assert (webhook.events, len(provider.requests)) == (["models_down", "models_back"], 4)


def test_a_dead_key_is_one_alert_that_can_ping_nobody_and_holds_no_secret(
    server, provider, webhook, start
):
    daemon = start(apiKey=KEY, models=[{"name": "a"}, {"name": "b"}])
    words = f"Incorrect API key {KEY} @everyone <@&1> <!channel> [x](http://y) {'*' * 2000}"
    provider.replies(failure(401, words))

    say(server.join("Steve"), "!ai 1")

    wait_for(webhook, "models_down")
    daemon.stop()
    assert webhook.events == ["key_failed", "models_down"]
    alert = webhook.taken[0]
    assert "everyone" in alert["text"]
    assert alert["allowed_mentions"] == {"parse": []}
    assert not re.search(r"[@<]|planted", json.dumps(webhook.taken, ensure_ascii=False))
    assert r"\[x\]" in alert["content"]


def test_a_key_that_is_out_of_credit_is_told_of(server, provider, webhook, start):
    start()
    provider.replies(failure(402, "Insufficient credit balance"))

    say(server.join("Steve"), "!ai 1")

    wait_for(webhook, "models_down")
    assert webhook.events == ["key_out_of_quota", "models_down"]


def test_a_key_that_runs_out_again_is_told_of_again(server, provider, webhook, start):
    daemon, steve = (
        start(models=[{"name": "a"}, {"name": "b", "priority": 1}]),
        server.join("Steve"),
    )
    for number in range(2):
        provider.replies(failure(402, "Insufficient credit balance"))
        say(steve, f"!ai {number}")
        provider.replies("Hello")
        shell(server.folder, "model", "reset", "main.a")
        say(steve, "!ai hello")

    daemon.stop()
    assert webhook.events.count("key_out_of_quota") == 2


def test_the_models_that_a_persona_is_held_to_are_told_of_and_to_an_admin_who_comes_later(
    server, provider, webhook, start
):
    settings = f'{QUICK}models = ["main.free"]\nonlyModels = true'
    daemon, steve = (
        start(settings, models=[{"name": "dear"}, {"name": "free"}]),
        server.join("Steve"),
    )
    provider.replies(failure(503), failure(503), "Hello")

    say(steve, "!ai 1")
    server.join("Op", op=4).wait_for("may only use models that are down: main.free.")
    for number in (2, 3):
        say(steve, f"!ai {number}")

    daemon.stop()
    assert webhook.events == ["only_models_down", "models_back"]


def test_models_that_keep_coming_and_going_are_not_told_of_each_time(
    server, provider, webhook, start
):
    daemon, steve = start(), server.join("Steve")
    provider.replies(*[failure(503), "Hello"] * 8)

    for number in range(16):
        say(steve, f"!ai {number}")

    daemon.stop()
    assert webhook.events == ["models_down", "models_back"] * 2 + ["models_down"]


def test_a_budget_is_not_spent_while_a_cheaper_model_still_fits(server, provider, webhook, start):
    dear, cheap = ({"input": usd, "output": usd} for usd in (100, 1))
    models = [{"name": "dear", "price": dear}, {"name": "cheap", "price": cheap, "priority": 1}]
    daemon, steve = (
        start(f"{QUICK}memory = 0", models=models, monthlyBudgetUsd=0.25),
        server.join("Steve"),
    )
    provider.replies(completion("Hello", tokens=1000))

    assert all("Hello" in say(steve, f"!ai {number}") for number in range(5))

    daemon.stop()
    assert (provider.requests[-1].body["model"], webhook.events) == ("cheap", ["budget_low"])


def test_an_alert_that_is_out_when_the_bridge_stops_comes_once(server, provider, webhook, start):
    daemon = start()
    webhook.hold()
    provider.replies(failure(503))
    say(server.join("Steve"), "!ai 1")
    eventually(lambda: webhook.requests)

    daemon.process.terminate()
    threading.Timer(1, webhook.release).start()

    daemon.wait()
    assert len(webhook.requests) == 1


def test_a_days_limit_is_told_of_at_80_percent_and_when_spent(server, webhook, start):
    daemon, steve = start(f"{QUICK}serverDailyLimit = 5"), server.join("Steve")

    for number in range(7):
        say(steve, f"!ai {number}")

    daemon.stop()
    assert webhook.events == ["budget_low", "budget_spent"]
    assert "!ai: 4 of today's 5 requests are used" in webhook.taken[0]["text"]
    assert "raise the setting triggers.!ai.serverDailyLimit" in webhook.taken[1]["text"]


@pytest.mark.parametrize(
    ("section", "owner", "setting"),
    [
        ("datapacks", "All datapacks", "datapacks.dailyLimit"),
        ("gateway", "Gateway token shop", "gateway.dailyLimit"),
    ],
)
async def test_a_spent_limit_is_named_as_an_admin_knows_it(
    server, webhook, section, owner, setting
):
    write_settings(server.folder, f"[{section}]\ndailyLimit = 1")
    write(keys_path(server.folder), json.dumps({"keyNames": {}, "webhook": webhook.url}))
    async with running(host := build_host(Paths(server.folder), is_daemon=True)):
        settings = host.config.settings
        limits = {
            "datapacks": DATAPACKS.of(settings).limits(),
            "gateway": GATEWAY.of(settings).limits("shop"),
        }[section]
        host.ledger.spend(limits)

        host.events.emit(RequestEnded(ANSWERED, limits, None))
        await until(lambda: "budget_spent" in webhook.events)

    assert webhook.taken[-1]["text"].startswith(f"{owner}: all of today's")
    assert webhook.taken[-1]["text"].endswith(f"raise the setting {setting}.")


async def test_the_alert_for_a_plugins_own_limit_names_no_setting_of_the_bridge(server, webhook):
    write(keys_path(server.folder), json.dumps({"keyNames": {}, "webhook": webhook.url}))
    async with running(host := build_host(Paths(server.folder), is_daemon=True)):
        limits = [Limit(Account("!bard"), 1)]
        host.ledger.spend(limits)

        host.events.emit(RequestEnded(ANSWERED, limits, None))
        await until(lambda: "budget_spent" in webhook.events)

    assert webhook.taken[-1]["text"].startswith("!bard: today's limit of 1 is reached.")
    assert "serverDailyLimit" not in webhook.taken[-1]["text"]


@pytest.mark.parametrize("restarts_at_once", [False, True])
@pytest.mark.parametrize("says_so", [False, True])
def test_a_crash_is_told_once_and_to_an_admin_who_comes_back(
    server, webhook, start, says_so, restarts_at_once
):
    daemon = start()
    if says_so:
        server.log(CRASH, level="ERROR")
    server.stop() if says_so else server.crash()
    if not restarts_at_once:
        wait_for(webhook, "server_crashed")

    server.start()

    notice = server.join("Op", op=4).wait_for("has crashed")
    assert ("was killed" in notice.text) != says_so
    daemon.stop()
    assert webhook.events == ["server_crashed"]


@pytest.mark.local_only
def test_a_stop_a_dropped_line_and_a_faked_line_are_no_crash(server, webhook, start):
    daemon = start()
    server.stop()
    server.start()
    daemon.wait_for("Connected")
    server.drop_rcon()
    daemon.wait_for("Connected")
    server.log(CRASH, level="ERROR")

    with pytest.raises(AssertionError):
        daemon.wait_for("crashed", timeout=5)
    assert webhook.events == []


@pytest.mark.local_only
@pytest.mark.parametrize(
    ("ending", "events"), [("import os; os._exit(3)", ["server_crashed"]), ("", [])]
)
def test_a_server_that_the_bridge_started_is_told_of_before_the_bridge_ends(
    server, webhook, start, ending, events
):
    daemon = start(QUICK, "--", sys.executable, "-c", f"input(); {ending}")

    daemon.type("go")

    daemon.wait()
    assert webhook.events == events


def test_an_alert_waits_out_a_busy_webhook_and_a_kill(
    server, provider, webhook, start, start_daemon
):
    daemon = start()
    webhook.replies(failure(429, retry_after=0.1), failure(502))
    provider.replies(failure(503))
    say(server.join("Steve"), "!ai 1")
    daemon.wait_for("HTTP 502")
    assert "Could not send an alert" in shell(server.folder, "status").stdout
    daemon.kill()

    webhook.behaviour = webhook.take
    start_daemon(server)

    wait_for(webhook, "models_down")
    assert len({request.body["id"] for request in webhook.requests}) == 1


async def test_an_alert_that_has_waited_says_when_it_was_made(server, webhook):
    shell(server.folder, "webhook", "set", webhook.url)
    now = 1_900_000_000

    async with (host := build_host(Paths(server.folder), clock=lambda: now)).open():
        Webhook(host).add("test", "Old")
        now += 30 * 86_400
        await until(lambda: webhook.taken)

    assert webhook.taken[0]["text"] == "2030-03-17 17:46 UTC: Old"


async def test_the_wait_for_the_webhook_starts_again_after_each_alert_that_it_takes(
    server, webhook, monkeypatch
):
    waits = []

    async def note_wait(_event, seconds):
        waits.append(seconds)

    monkeypatch.setattr("bridge.features.alerts.webhook.wait_for_event", note_wait)
    shell(server.folder, "webhook", "set", webhook.url)
    taken = 204, {}, b""
    webhook.replies(*[failure(502)] * 3, taken, failure(502), taken)

    async with (host := build_host(Paths(server.folder))).open():
        poster = Webhook(host)
        poster.add("test", "First")
        poster.add("test", "Second")
        await until(lambda: len(webhook.requests) == 6)

    assert waits == [1, 2, 4, 1]


@pytest.mark.not_on("paper", "folia", "spigot")
def test_the_address_is_a_secret(server, webhook, start):
    daemon, op = start(), server.join("Op", op=4)
    shown = [
        shell(server.folder, *words.split())
        for words in (
            *("webhook test", "config show", "status", "doctor", "keyname add k http://a"),
            f"webhook sett {webhook.url}x",
            f"webhook set {dead_url()}/{webhook.TOKEN}",
            "webhook test",
        )
    ]

    assert [done.returncode for done in (shown[0], shown[-1])] == [0, 1]
    assert "did not save it" in say(op, f"!dbwapi webhook set {webhook.url}")
    assert "did not save it" in say(op, "!dbwapi webhok set https://discord.com/api/webhooks/1/abc")
    daemon.stop()
    kept = all_text_under(server.folder, keys_path(server.folder).name, "latest.log")
    assert "planted-webhook" not in "".join([kept, daemon.output, *(d.stdout for d in shown)])
    assert webhook.TOKEN in keys_path(server.folder).read_text()


def test_it_may_come_from_the_environment_and_can_be_removed(server, webhook):
    assert "HOOK is not set" in shell(server.folder, "webhook", "set", "env:HOOK").stdout
    assert shell(server.folder, "webhook", "test", env={"HOOK": webhook.url}).returncode == 0
    assert "not a valid URL" in shell(server.folder, "webhook", "set", "discord").stdout

    shell(server.folder, "webhook", "remove")

    assert "no webhook" in shell(server.folder, "webhook", "test").stdout
    assert webhook.events == ["test"]


@pytest.mark.slow
async def test_a_crash_is_noticed_even_if_the_log_is_read_long_after_rcon_is_back(server):
    host = build_host(Paths(server.folder), is_daemon=True)
    has_lost_rcon = asyncio.Event()

    async def hold_up_the_log(_line):  # As a slow link does.
        await has_lost_rcon.wait()
        await asyncio.sleep(3)

    host.on(RconLost, lambda _event: has_lost_rcon.set())
    host.on(CrashLine, hold_up_the_log)

    async with running(host):
        await host.game.online_when_reached()
        server.log(CRASH, level="ERROR")
        server.stop()
        server.start()
        op = server.join("Op", op=4)

        assert await asyncio.to_thread(op.wait_for, "has crashed", timeout=20)
