import json
import re
from pathlib import Path

import pytest

from bridge.text.redaction import redact_for_public
from tests.harness import KEY, keys_path, shell, write, write_keys, write_plugin, write_settings
from tests.mock_provider import dead_url, failure


def examine(server, *options, **more):
    """Return the exit code, and the words about each link that is broken."""
    done = shell(server.folder, "doctor", "--json", *options, **more)
    faults = {}
    for check in json.loads(done.stdout)["data"]["checks"]:
        if check["verdict"] == "broken":
            faults[check["link"]] = (
                f"{faults.get(check['link'], '')}{check['text']} {check['mend']}"
            )
    return done.returncode, faults


def write_private_keys(server, **key_names):
    write_keys(server.folder, **key_names)
    keys_path(server.folder).chmod(0o600)


@pytest.mark.slow
def test_a_sound_set_up_passes_and_is_left_as_it_was(server, provider, snapshot):
    write_private_keys(server, a=provider.url, b=provider.url)
    before = snapshot(server.folder)

    done = shell(server.folder, "doctor")

    assert done.returncode == 0, done.stdout
    assert "b.m answered" in done.stdout
    assert len(provider.requests) == 2
    assert snapshot(server.folder) == before


@pytest.mark.slow
def test_it_finds_what_would_otherwise_fail_in_silence(server, provider):
    write_private_keys(server, a=provider.url)
    write_settings(server.folder, '[[triggers]]\nprefix = "/ask"')
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.txt", "é".encode("cp1252"))
    write(server.world / "aidbwapi_core" / "guild" / "global.json", '{"hand":')

    code, faults = examine(server)

    assert code == 1
    assert "change the prefix to !ask" in faults["Settings"]
    assert "rules.txt is left out: the file is not UTF-8" in faults["Knowledge"]
    assert "global.json is damaged" in faults["Store"]


@pytest.mark.slow
def test_it_goes_on_past_each_broken_link(new_server, snapshot):
    server = new_server("paper")
    server.log_path.unlink()
    write_keys(server.folder, down=dead_url())
    keys_path(server.folder).chmod(0o644)
    write_settings(server.folder, "debugLoging = true")
    write(server.folder / "ops.json", "[{")
    write(server.folder / "spigot.yml", "commands:\r\n  log: false\r\n")
    write(server.world / "datapacks" / "aidbwapi" / "pack.mcmeta", "{}")
    write_plugin(server.folder, "oops", "print('hello')\n1 / 0")
    before = snapshot(server.folder)

    code, faults = examine(server)

    assert code == 1
    expected = {
        "Log": "Start the server",
        "RCON": "dbwapi init",
        "Commands": "log: true",
        "Ops": "ops.json",
        "Settings": "Did you mean debugLogging?",
        "Permissions": "chmod 600",
        "Models": "dbwapi keyname seturl down",
        "Datapack": "dbwapi datapack install",
        "Plugins": "oops.py, line 2",
    }
    assert faults.keys() == expected.keys()
    for link, words in expected.items():
        assert words in faults[link]
    assert snapshot(server.folder) == before


def test_a_key_that_only_the_running_bridge_has_is_tried_through_it(
    server, strict_provider, start_daemon
):
    entry = {"apiUrl": strict_provider.url, "apiKey": "env:ITS_KEY", "models": [{"name": "m"}]}
    write_private_keys(server, a=entry)
    assert "ITS_KEY" in examine(server)[1]["Models"]

    start_daemon(server, env={"ITS_KEY": KEY})

    assert examine(server) == (0, {})


@pytest.mark.slow
def test_a_model_that_works_again_but_is_still_disabled_is_pointed_out(server, provider):
    write_private_keys(server, a=provider.url)
    provider.replies(failure(401), "Hello")
    shell(server.folder, "ai", "test")

    assert "dbwapi model enable a.m" in examine(server)[1]["Models"]


@pytest.mark.slow
def test_rcon_and_the_log_can_be_named_by_option_variable_and_file(server, provider, tmp_path):
    write_private_keys(server, a=provider.url)
    write(server.folder / "server.properties", "enable-rcon=false\nrcon.port=1\n")
    password = write(tmp_path / "password", f"\ufeff{server.rcon_password}\r\n")
    moved = server.log_path.rename(tmp_path / "elsewhere.log")
    env = {"DBWAPI_RCON_PASSWORD_FILE": str(password), "DBWAPI_RCON_PORT": "2"}

    options = ["--rcon-port", str(server.rcon_port), "--log", str(moved)]
    assert examine(server, *options, env=env) == (0, {})


@pytest.mark.slow
def test_nothing_secret_is_shown_whatever_is_echoed(server, provider):
    write_private_keys(server, a=provider.url.replace("//", "//me:hunter2pass@") + "?k=querysecret")
    echo = f"{KEY} {KEY[:5]}***{KEY[-4:]} {server.rcon_password} hunter2pass querysecret 8.8.4.4"
    provider.replies(failure(401, echo))

    output = shell(server.folder, "doctor").stdout

    assert "bad key" in output
    for secret in (*echo.split(), KEY[:4], str(server.folder)):
        assert secret not in output


@pytest.mark.slow
def test_a_key_in_a_file_that_does_not_load_is_not_shown(server):
    write(keys_path(server.folder), f'{{"keyNames": {{"a": {{"{KEY}": 1, "apiKey": "{KEY}"}}}}}}')

    assert KEY[:4] not in examine(server)[1]["Keys"]


@pytest.mark.slow
def test_a_damaged_state_file_is_named_where_it_is(server):
    write(server.folder / ".aidbwapi" / "state.sqlite3", "not a database, " * 100)

    assert "<server>/.aidbwapi/state.sqlite3 is damaged" in examine(server)[1]["State"]


@pytest.mark.slow
def test_a_file_that_stops_several_checks_is_reported_once(server):
    write(server.folder / "server.properties", r"motd=C:\users")

    assert shell(server.folder, "doctor").stdout.count("backslash before the letter u") == 1


@pytest.mark.slow
def test_a_folder_with_no_server_is_the_one_finding(tmp_path):
    done = shell(tmp_path, "doctor")

    assert done.returncode == 1
    assert done.stdout.count("FAIL") == 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/srv/mc/ops.json, /srv/mc2", "<server>/ops.json, /srv/mc2"),
        ("/home/ann/x /Users/bo/y", "/home/<account>/x /Users/<account>/y"),
        (r"C:\Users\Ann Lee\mc", r"C:\Users\<account>\mc"),
        ("at 8.8.8.8:25575: no", "at <address>:25575: no"),
        ("at [2606:4700::1111]:1", "at [<address>]:1"),
        ("at MC.example.org:1", "at <host>:1"),
        ("http://u:p@h/v1?key=x no", "http://h/v1 no"),
        ("127.0.0.1, 192.168.1.5, 1.21.1, 12:00:01", "127.0.0.1, 192.168.1.5, 1.21.1, 12:00:01"),
    ],
)
def test_what_says_whose_server_it_is_is_hidden(text, shown):
    assert redact_for_public(text, Path("/srv/mc"), {"mc.example.org"}) == shown


@pytest.mark.slow
def test_a_serial_queue_and_a_budget_get_a_note_and_the_budget_is_not_touched(server, provider):
    model = {"name": "m", "price": {"input": 1, "output": 1}}
    write_keys(
        server.folder, paid={"apiUrl": provider.url, "monthlyBudgetUsd": 1, "models": [model]}
    )
    write_settings(server.folder, "maxConcurrentRequests = 8")

    report = " ".join(shell(server.folder, "doctor").stdout.split())

    assert "dbwapi config set maxConcurrentRequests 64" in report
    assert ("dbwapi ai test paid.m" in report, provider.requests) == (True, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"LunaChat.jar": ""}, "LunaChat"),
        (
            {"EssentialsXChat-2.21.jar": "", "Essentials/config.yml": "chat: {radius: 9}"},
            "EssentialsX",
        ),
        ({"EssentialsXChat-2.21.jar": "", "Essentials/config.yml": "chat: {radius: 0}"}, None),
    ],
)
def test_it_names_a_chat_plugin_that_strips_the_mark(make_server, files, named):
    server = make_server("paper")
    for name, text in files.items():
        write(server.folder / "plugins" / name, text)

    found = re.findall(
        r"(\w+) treats a ! at the start.*\n.*/ai", shell(server.folder, "doctor").stdout
    )

    assert found == ([named] if named else [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "mend"),
    [("<Steve> 你好".encode("gbk"), "-Dfile.encoding=UTF-8"), (b"Steve ~ !ai hi", "chatPatterns")],
)
def test_it_and_init_see_chat_that_cannot_be_read(server, line, mend):
    server.join("Steve")
    assert "Chat" not in examine(server)[1]

    server.write_log(b"[12:00:00] [Server thread/INFO]: " + line + b"\n")

    assert mend in examine(server)[1]["Chat"]
    assert mend in shell(server.folder, "init", "--yes").stdout


@pytest.mark.slow
def test_its_count_is_of_all_that_it_found_and_of_each_cause_once(server, provider):
    models = [{"name": "a"}, {"name": "b"}]
    write_private_keys(server, a={"apiUrl": provider.url, "apiKey": "env:UNSET", "models": models})
    for number in range(12):
        write(server.world / "aidbwapi_core" / f"c{number}" / "global.json", "{")

    shown = shell(server.folder, "doctor").stdout

    lines = [line.split()[0] for line in shown.splitlines()]
    assert (lines.count("FAIL"), shown.count("UNSET"), shown.count("global.json")) == (13, 1, 12)
    assert f"13 problems to fix, and {lines.count('note')} note" in shown


@pytest.mark.slow
def test_one_failed_model_of_six_is_reported_as_that(server, provider):
    working = {"apiUrl": provider.url, "models": [{"name": name} for name in "abcde"]}
    write_private_keys(server, good=working, down=dead_url())

    report = shell(server.folder, "doctor").stdout

    assert report.count("FAIL") == 1
    assert "down.m did not answer" in report
    assert "Models that work: 5 of 6." in report


@pytest.mark.slow
def test_a_problem_that_several_models_share_is_given_once(server, provider):
    models = [{"name": "a"}, {"name": "b"}, *({"name": n, "enabled": False} for n in "cd")]
    write_private_keys(server, one={"apiUrl": provider.url, "apiKey": KEY, "models": models})
    provider.behaviour = lambda _request: failure(401)

    report = shell(server.folder, "doctor").stdout

    assert "one.a, one.b did not answer: bad key" in report
    assert report.count("dbwapi keyname setkey one") == 1
    assert "An admin has disabled one.c, one.d." in report
    assert "dbwapi model enable <model>" in report


@pytest.mark.slow
def test_a_missing_game_jar_is_noted_only_if_instant_answers_need_it(make_server):
    server = make_server("paper")

    def is_noted():
        return "there are no instant answers" in shell(server.folder, "doctor").stdout

    assert is_noted()
    write_settings(server.folder, '[[triggers]]\nprefix = "!ai"\ninstant = false')
    assert not is_noted()
    write_settings(server.folder, "")
    write(server.folder / "versions" / "1.21.1" / "paper-1.21.1.jar", b"")
    assert not is_noted()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["maxConcurentRequests", "max_parallel_questions"])
def test_a_misspelt_setting_is_named_in_full(server, name):
    for words in (["config", "set", name, "8"], ["config", "sett", name, "8"]):
        assert name in shell(server.folder, *words).stdout
    write_settings(server.folder, f"{name} = 8")

    assert name in examine(server)[1]["Settings"]
