"""Each command, typed in a shell."""

import json
from pathlib import Path

import pytest

from bridge.common.version import VERSION
from tests.harness import (
    keys_path,
    say,
    settings_path,
    shell,
    shell_data,
    write,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import dead_url, failure, streamed
from tests.rigs.paid_provider import paid_key

GUILD = "def setup(bridge):\n    bridge.register_category('guild')\n"


class Admin:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, line, *more, code=0):
        done = shell(self.folder, *line.split(), *more)
        assert done.returncode == code, done.stdout
        return done.stdout.strip()

    def data(self, line):
        return shell_data(self.folder, *line.split())

    def order(self):
        return [(model["model"], model["priority"]) for model in self.data("model list")]


@pytest.fixture
def admin(server, start_bridge):
    write_plugin(server.folder, "guild", GUILD)
    start_bridge()
    return Admin(server.folder)


@pytest.mark.slow
def test_with_no_daemon_commands_still_work_and_exit_as_they_should(server, provider):
    admin = Admin(server.folder)

    admin("keyname add local", provider.url)
    admin("model add local.a:8b -1 5")

    assert "local.a:8b answered in" in admin("ai test")
    assert admin.data("model info local.a:8b")["sentLastMinute"] == 1
    assert "Did you mean local?" in admin("keyname info locl", code=1)
    assert "Expected integer" in admin("config timeout soon", code=2)
    assert admin("version").endswith(VERSION)


def test_key_names_are_added_changed_and_removed(admin, provider):
    assert "already in use" in admin("keyname add main", provider.url, code=1)
    assert "not a valid URL" in admin("keyname add x api.groq.com", code=1)
    assert "cannot contain a dot" in admin("keyname add a.b", provider.url, code=1)
    assert "NO_SUCH_KEY" in admin("keyname add", "my key", provider.url, "env:NO_SUCH_KEY")
    admin("keyname setkey", "my key", "abcd")
    admin("keyname seturl", "my key", "https://example.com/v2")
    assert "URL: https://example.com/v2\nKey: ****" in admin("keyname info", "my key")

    for warning_only in ("keyname remove main", "keyname remove main false"):
        assert "would remove main, its key and its 1 model" in admin(warning_only, code=1)
    admin("keyname remove main true")

    assert list(json.loads(keys_path(admin.folder).read_bytes())["keyNames"]) == ["my key"]
    assert [entry["name"] for entry in admin.data("keyname list")] == ["my key"]


def test_models_are_ordered_by_add_move_and_priority(admin):
    admin("model add main.b")
    admin("model add main.c.1")
    assert "already added" in admin("model add main.b", code=1)
    assert "no key name nope" in admin("model add nope.b", code=1)

    admin("model move main.c.1 up")
    assert admin.order() == [("main.m", 0), ("main.c.1", 1), ("main.b", 2)]

    admin("model priority main.b 1")
    admin("model move main.m down")
    assert admin.order() == [("main.b", 0), ("main.c.1", 0), ("main.m", 1)]
    assert "already has the last priority" in admin("model move main.m down", code=1)

    admin("model remove main.b", code=1)
    admin("model remove main.c.1 true")
    assert admin.order() == [("main.b", 0), ("main.m", 1)]


def test_limits_disabling_and_resets_are_in_force_at_once(admin, provider):
    provider.replies("hello", failure(429), "again")
    admin("ai test main.m")

    admin("model limit main.m minute 1")
    assert "RATE_LIMITED" in admin("ai test", code=1)
    admin("model limit main.m minute -1")
    admin("model limit main.m daily 4")
    admin("model disable main.m")
    assert "NO_MODELS" in admin("ai test", code=1)
    admin("model enable main.m")
    admin("ai test", code=1)
    admin("reload")
    assert "█████░░░░░ 2/4 today  limited: rate limited" in admin("model list")

    admin("model reset main.m")
    assert admin("ai test").endswith("again")


def test_status_is_not_healthy_after_a_reset_until_the_model_answers(admin, provider):
    provider.replies(failure(401), "Hello")
    admin("ai test", code=1)

    assert "dbwapi ai test main.m" in admin("model reset main.m")

    assert "bad key" in admin("status", code=1)
    assert "ready: its last request failed: bad key" in admin("model list")
    admin("ai test")
    assert "bad key" not in admin("status")


def test_a_test_is_sent_at_once_to_a_model_that_waits_on_probation(admin, provider):
    write_keys(admin.folder, main=paid_key(provider.url, 5))
    admin("reload")
    provider.behaviour = lambda _request: streamed(finish=None)
    for _ in range(3):
        admin("ai test", code=1)
    provider.replies("Hello")

    assert '"interrupted" means' in admin("ai usage")
    month = admin.data("ai usage")["thisMonth"]["main"]
    assert month["headingForUsd"] == month["usd"] > 0
    assert admin("ai test").endswith("Hello")
    assert [request.body["max_tokens"] for request in provider.requests] == [2048, 32, 32, 32, 2048]


def test_a_new_price_keeps_the_rate_for_cached_input(admin, provider):
    price = {"input": 3, "output": 15, "cachedInput": 0.3}
    write_keys(admin.folder, main=paid_key(provider.url, 5, price=price))
    admin("reload")

    admin("model price main.m 4 20")

    assert admin.data("model info main.m")["price"] == price | {"input": 4, "output": 20}


def test_errors_are_listed_newest_last_and_cleared(admin, provider):
    provider.replies(*(failure(400, f"Fault {number}") for number in range(3)))
    for _ in range(3):
        admin("ai test", code=1)

    assert [error["message"] for error in admin.data("ai errors 2")] == [
        "HTTP 400: Fault 1",
        "HTTP 400: Fault 2",
    ]
    assert "3 errors went to the error log" in admin("db save")
    admin("ai errors clear")
    assert (admin.data("ai errors"), admin.data("ai status")) == ([], {"active": 0, "queued": 0})


def test_reload_takes_hand_edits_and_keeps_the_last_good_values(admin):
    write_settings(admin.folder, "# Mine\nmaxLogFiles = 3\n")
    write_keys(admin.folder, other=dead_url())
    assert "Run dbwapi reload" in admin("model disable main.m", code=1)

    admin("reload")
    admin("config timeout 9")
    assert (
        settings_path(admin.folder).read_text()
        == "# Mine\nmaxLogFiles = 3\nrequestTimeoutSeconds = 9\n"
    )

    write_settings(admin.folder, "maxLogFile = 4")
    assert "Did you mean maxLogFiles?" in admin("reload", code=1)
    assert "maxLogFiles: 3" in admin("config show")
    assert admin.order() == [("other.m", 0)]


def test_values_are_set_got_and_deleted(admin, server):
    steve = server.join("Steve")
    steve.leave()

    for typed, stored in [
        ("5", 5),
        ('"5"', "5"),
        ("two words", "two words"),
        ('{"a": [1.0]}', {"a": [1.0]}),
    ]:
        admin("db set guild global key", typed)
        assert repr(admin.data("db get guild global key")["value"]) == repr(stored)
    admin("db set guild player steve rank 2")

    assert admin(f"db get guild player {steve.uuid} rank") == "[AiDb] rank = 2"
    assert admin.data("db info guild")["globalKeys"] == ["key"]
    assert "looks like JSON" in admin("db set guild global key {oops", code=1)
    assert "looks like JSON" in admin("db set guild global key", "9" * 5000, code=1)
    assert "No category nope" in admin("db set nope global key 1", code=1)
    admin("db delete guild player Steve rank")
    assert "no key rank" in admin("db get guild player Steve rank", code=1)
    assert "guild" in admin.data("db list")["categories"]


def test_a_damaged_store_file_is_named_and_counted(admin, server):
    path = write(server.world / "aidbwapi_core" / "guild" / "global.json", "{")

    assert "global.json is damaged" in admin("db set guild global a 1", code=1)
    assert Path(admin.data("db errors")[0]["subject"]).parts[-5:] == path.parts[-5:]
    assert path.read_text() == "{"


def test_help_comes_from_the_tree(admin):
    assert "dbwapi model limit <model> (daily|minute) <value>" in admin("help")
    assert [entry["usage"] for entry in admin.data("help config debug")] == [
        "config debug <enabled>"
    ]
    assert "no such command" in admin("help nope", code=1)


@pytest.mark.parametrize("version", ["1.21.1", "1.21.5"])
@pytest.mark.not_on("paper", "folia", "spigot")
def test_in_the_game_replies_are_coloured_and_what_can_follow_is_clickable(
    make_server, start_daemon, version
):
    server = make_server(version=version)
    write_keys(server.folder, groq=dead_url())
    start_daemon(server)
    op = server.join("Op", op=4)

    say(op, "!dbwapi model reset groq.m")
    assert [span.color for span in op.messages[-1].spans] == ["green", None, "yellow", None]

    say(op, "!dbwapi model info")
    assert ("suggest_command", "!dbwapi model info groq.m") in [
        s.click for s in op.messages[-1].spans
    ]

    say(op, "!dbwapi config timeout 601")
    assert [
        (s.text, s.color, s.underlined, s.italic) for s in op.messages[-1].spans if s.text != "\n"
    ][1:5] == [
        ("Integer must not be more than 600, found 601", "red", False, False),
        ("...g timeout ", "gray", False, False),
        ("601", "red", True, False),
        ("<--[HERE]", "red", False, True),
    ]


@pytest.mark.parametrize("is_running", [True, False])
@pytest.mark.not_on("folia")
def test_a_damaged_usercache_hides_nobody_who_is_online(server, start_bridge, is_running):
    if is_running:
        start_bridge()
    steve = server.join("Steve")
    write(server.folder / "usercache.json", '[{"name": "Ste')

    for who in ("steve", steve.uuid, "8667ba71-b85a-4004-af54-457a9734eed7"):
        assert shell(server.folder, "ai", "forget", who).returncode == 0
    refusal = shell(server.folder, "ai", "forget", "Alex").stdout
    assert "usercache.json" in refusal
    assert "UUID" in refusal
