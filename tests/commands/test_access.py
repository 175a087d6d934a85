"""Who may do what."""

import json
import re

import pytest

from bridge.commands.confirmations import MAX_WRONG_CODES, Confirmations
from bridge.common.errors import BridgeError, DeniedError
from tests.harness import (
    KEY,
    all_text_under,
    confirm,
    eventually,
    keys_path,
    say,
    shell,
    shell_data,
    write,
    write_keys,
)

NEW_KEY = "sk-another-9876543210zyxwvu"


@pytest.fixture
def paper(make_server, provider, start_daemon):
    server = make_server("paper")
    write_keys(server.folder, main=provider.url)
    server.daemon = start_daemon(server)
    return server


def saved(server):
    return json.loads(keys_path(server.folder).read_bytes())["keyNames"]


def test_permission_follows_ops_json_as_it_stands_now(server, start_bridge):
    start_bridge()
    steve = server.join("Steve", op=1)
    assert "needs op level 2" in say(steve, "!dbwapi status")
    assert "needs op level 2" in say(steve, "!dbwapi model info")

    server.op(steve, 2)
    assert "models: 1" in say(steve, "!dbwapi status")

    ops = server.folder / "ops.json"
    write(ops, json.dumps([{"uuid": "0" * 32, "name": "Steve", "level": 4}]))
    assert "needs op level 2" in say(steve, "!dbwapi status")

    write(ops, f'\ufeff[\r\n{{"UUID": " {steve.uuid.upper()}", "Level": 4}}]')
    assert "models: 1" in say(steve, "!dbwapi status")

    write(ops, '[{"uuid": ')
    assert "Cannot load" in say(steve, "!dbwapi status")


def test_a_line_in_the_name_of_an_op_who_is_offline_does_nothing(server, start_bridge):
    daemon = start_bridge("confirmRiskyCommands = false")
    server.join("Op", op=4).leave()

    server.log("<Op> !dbwapi keyname remove main true")

    daemon.wait_for("'Op' is no online player's name")
    assert "main" in saved(server)


@pytest.mark.not_on("paper", "folia", "spigot")
def test_from_chat_a_saved_setting_needs_the_code_that_only_the_sender_sees(server, start_bridge):
    daemon = start_bridge()
    op, other = server.join("Op", op=4), server.join("Other", op=4)

    code = re.search(r"confirm (\d+)", say(op, "!dbwapi model disable main.m"))[1]
    assert "Nothing is waiting" in say(other, f"!dbwapi confirm {code}")
    assert "enabled" not in saved(server)["main"]["models"][0]

    assert say(op, f"!dbwapi confirm {code}") == "[AiDb] Disabled main.m."
    assert saved(server)["main"]["models"][0]["enabled"] is False
    assert "Nothing is waiting" in say(op, f"!dbwapi confirm {code}")
    daemon.wait_for("From Op (chat): dbwapi model disable main.m")


def test_three_wrong_codes_cancel_and_so_does_a_deop(server, start_bridge):
    start_bridge()
    op = server.join("Op", op=4)
    code = re.search(r"confirm (\d+)", say(op, "!dbwapi keyname remove main true"))[1]

    replies = [say(op, f"!dbwapi confirm {guess}") for guess in ("1", "é", "3", code)]
    assert "cancelled" in replies[2]
    assert "Nothing is waiting" in replies[3]

    say(op, "!dbwapi keyname remove main true")
    server.deop(op)
    assert "do not have permission" in confirm(op)
    assert "main" in saved(server)


def test_a_code_runs_out():
    now = [0]
    confirmations = Confirmations(lambda: now[0])
    code = confirmations.hold("op", print)

    now[0] = 60

    with pytest.raises(BridgeError, match="Nothing is waiting"):
        confirmations.release("op", code)


def test_on_paper_only_the_slash_command_counts_and_each_saved_change_needs_a_code(paper):
    op = paper.join("Op", op=4)

    assert "type /dbwapi" in say(op, "!dbwapi status")
    assert "Reloaded" in say(op, "/dbwapi reload")
    assert "/dbwapi confirm" in say(op, "/dbwapi config timeout 30")
    assert confirm(op) == "[AiDb] Set requestTimeoutSeconds to 30."
    assert "/dbwapi confirm" in say(op, "/dbwapi model limit main.m daily 5")
    assert confirm(op) == "[AiDb] Set the daily limit of main.m to 5."


@pytest.mark.parametrize(
    ("settings", "words"), [("", "online-mode=false"), ("trustOfflineOps = true", "Cleared")]
)
def test_without_account_checks_the_game_can_look_but_not_change(
    make_server, start_daemon, settings, words
):
    server = make_server(properties={"online-mode": "false"})
    write(server.folder / "config" / "aidbwapi_core-common.toml", settings)
    start_daemon(server)
    op = server.join("Op", op=4)

    assert "models: 0" in say(op, "!dbwapi status")
    assert words in say(op, "!dbwapi model resetall")


@pytest.mark.parametrize(
    "words",
    [
        f"keyname setkey main {NEW_KEY}",
        f"keyname ad x http://a {NEW_KEY}",
        f"keyname add x {NEW_KEY}",
        f"keyname add x https://example.com/v1?key={NEW_KEY}",
    ],
)
@pytest.mark.not_on("paper", "folia", "spigot")
def test_a_key_in_public_chat_is_refused_with_advice(server, start_bridge, words):
    daemon = start_bridge("debugLogging = true")

    assert "Revoke it" in say(server.join("Op", op=4), f"!dbwapi {words}")
    assert NEW_KEY not in keys_path(server.folder).read_text() + daemon.output


def test_a_key_in_a_slash_command_is_taken_with_a_warning_and_never_shown(paper):
    op = paper.join("Op", op=4)

    assert "The server has logged that key" in say(op, f"/dbwapi keyname setkey main {NEW_KEY}")
    assert confirm(op) == "[AiDb] Set the key of main to sk-a****."
    for slip in (f"setkey main {NEW_KEY} x", f"setkey {NEW_KEY} main", f"remove main {NEW_KEY}"):
        say(op, f"/dbwapi keyname {slip.replace('another', 'athird')}")

    assert saved(paper)["main"]["apiKey"] == NEW_KEY
    assert "9876543210" not in str(paper.rcon_commands) + paper.daemon.output


@pytest.mark.parametrize(
    "words",
    [
        "setkey main env:HOME",
        'add x https://example.com "Bearer ENV:HOME"',
        'add x https://example.com "Bearer Bearer  bearer env:HOME"',
        "seturl main https://example.com/v1",
        "seturl main http://127.0.0.1:1/v1",
    ],
)
def test_through_the_log_nobody_can_read_a_key_out(paper, words):
    before = saved(paper)

    assert "in a terminal" in say(paper.join("Op", op=4), f"/dbwapi keyname {words}")
    assert saved(paper) == before
    assert shell(paper.folder, "keyname", "seturl", "main", "https://example.com").returncode == 0


@pytest.mark.slow
def test_a_url_is_shown_without_credentials_or_query(server):
    write_keys(server.folder, main=f"https://me:{NEW_KEY}@example.com/v1?key=hunter2")

    (entry,) = shell_data(server.folder, "keyname", "list")

    assert (entry["apiUrl"], entry["apiKey"]) == ("https://example.com/v1", KEY[:4] + "****")


@pytest.mark.parametrize(("flavor", "version"), [("vanilla", "1.21.1"), ("paper", "26.3")])
def test_the_servers_console_is_answered_in_the_daemons_output(
    make_server, start_daemon, flavor, version
):
    server = make_server(flavor, version)
    daemon = start_daemon(server)

    server.console(f"dbwapi keyname add main https://example.com {NEW_KEY}")
    code = daemon.wait_for("dbwapi confirm").split()[-1]
    daemon.wait_for("The server has logged that key")
    server.console(f"aidb confirm {code}")

    daemon.wait_for("[AiDb] Added main with key sk-a****")
    assert saved(server)["main"]["apiKey"] == NEW_KEY


@pytest.mark.parametrize("words", ["get", "set", "delete"])
def test_an_op_cannot_touch_a_players_private_values_from_the_game(server, start_bridge, words):
    start_bridge()
    op, steve = server.join("Op", op=4), server.join("Steve")
    say(steve, "!ai my secret")

    reply = say(op, f"!dbwapi db {words} assistant player Steve !ai" + " []" * (words == "set"))

    assert "category is private" in reply
    assert (
        "my secret"
        in shell(server.folder, "db", "get", "assistant", "player", "Steve", "!ai").stdout
    )


@pytest.mark.parametrize(
    "command", ["model disable main.m", "config timeout 1", "datapack install"]
)
@pytest.mark.parametrize(
    "forgery",
    [
        "Unknown or incomplete command, see below for error\ndbwapi {}<--[HERE]",
        "Op issued server command: /dbwapi {}",
    ],
)
def test_no_line_forged_through_a_plugins_log_changes_a_saved_setting(
    server, start_bridge, forgery, command
):
    daemon = start_bridge()
    op = server.join("Op", op=4)
    before = all_text_under(server.folder / "config")

    server.log("[Notes] Saved: x\n[12:00:00] [Server thread/INFO]: " + forgery.format(command))

    eventually(lambda: "Not done yet" in daemon.output + str(op.messages))
    assert all_text_under(server.folder / "config") == before


def test_forged_lines_cannot_guess_a_code_by_asking_again_and_again():
    now = 0
    confirmations = Confirmations(lambda: now)
    for _ in range(MAX_WRONG_CODES):
        confirmations.hold("console", "work")
        with pytest.raises(DeniedError, match="code is wrong"):
            confirmations.release("console", "0")

    with pytest.raises(DeniedError, match="Too many wrong codes"):
        confirmations.release("console", confirmations.hold("console", "work"))
    now += 601
    assert confirmations.release("console", confirmations.hold("console", "work")) == "work"


@pytest.mark.not_on("spigot")
def test_forged_lines_cannot_use_up_a_models_day_with_tests(server, provider, start_bridge):
    daemon = start_bridge()

    for _ in range(10):
        server.console("dbwapi ai test")
        daemon.wait_for("answered in")
    server.console("dbwapi ai test")

    daemon.wait_for("today's limit of tests")
    assert len(provider.requests) == 10
