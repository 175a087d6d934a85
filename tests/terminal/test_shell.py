import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.common.version import VERSION
from tests.harness import (
    DBWAPI,
    KEY,
    environment,
    keys_path,
    shell,
    shell_data,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import dead_url
from tests.rigs.terminal import TAB, Terminal, dbwapi_on_terminal

pytestmark = pytest.mark.slow


def test_help_and_the_version_work_in_any_folder_and_leave_nothing(tmp_path):
    assert "dbwapi init" in shell(tmp_path).stdout
    assert VERSION in shell(tmp_path, "--version").stdout
    assert "dbwapi model move <model>" in shell(tmp_path, "model", "--help").stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["--json", "status"], 1, "Key names: 1"),
        (["model", "--json", "limit", "a.m", "daily", "-1"], 0, "unlimited"),
        (["model", "info", "b.m", "--json"], 1, "There is no model"),
        (["model", "lsit", "--json"], 2, "<--[HERE]"),
        (["--rcon-port", "x", "status", "--json"], 2, "--rcon-port"),
        (["status", "--rcon-password-file", "none", "--json"], 1, "missing or empty"),
    ],
)
def test_json_goes_anywhere_and_covers_errors(server, words, code, message):
    write_keys(server.folder, a=dead_url())

    done = shell(server.folder, *words)

    answer = json.loads(done.stdout)
    assert (done.returncode, answer["ok"]) == (code, code == 0)
    assert message in answer["message"]


def test_a_misspelt_command_of_the_programs_own_is_recognised(server):
    assert "Did you mean dbwapi doctor?" in shell(server.folder, "docter").stdout


@pytest.mark.skipif(not shutil.which("sh"), reason="needs sh")
def test_closed_input_is_the_same_as_none(server):
    command = ["sh", "-c", '"$0" init <&-', DBWAPI]

    done = subprocess.run(command, cwd=server.folder, capture_output=True, text=True, check=False)

    assert (done.returncode, done.stderr) == (130, "")


def test_a_broken_file_is_an_error_in_json_too(server):
    write_settings(server.folder, "[")

    assert "common.toml" in json.loads(shell(server.folder, "status", "--json").stdout)["message"]


def test_what_a_plugin_logs_or_prints_is_scrubbed_and_kept_out_of_the_answer(server):
    write_keys(server.folder, a=dead_url())
    source = f"import logging\ndef setup(_):\n  print('p {KEY}')\n  logging.warning('w {KEY}')"
    write_plugin(server.folder, "loud", source)

    done = shell(server.folder, "ai", "status", "--json")

    assert json.loads(done.stdout)["ok"]
    assert "w ****" in done.stderr
    assert "p ****" in done.stderr


def test_a_key_is_asked_for_unseen_or_read_from_a_pipe(cleanup, server):
    def saved_key():
        return json.loads(keys_path(server.folder).read_bytes())["keyNames"]["a"]["apiKey"]

    terminal = dbwapi_on_terminal(cleanup, server.folder, "keyname", "add", "a", dead_url())
    terminal.answer("API key", f"Bearer {KEY}")

    assert terminal.exit_code() == 0
    assert KEY not in terminal.written
    assert saved_key() == KEY
    shell(server.folder, "keyname", "setkey", "a", stdin="sk-second\r\n")
    assert saved_key() == "sk-second"


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_tab_in_bash_completes_the_programs_words_the_trees_and_models(cleanup, server):
    write_keys(server.folder, groq=dead_url())
    path = f"{Path(DBWAPI).parent}{os.pathsep}{os.environ['PATH']}"
    bash = Terminal("bash", "--norc", env={"PATH": path})
    cleanup.callback(bash.close)
    bash.type('eval "$(dbwapi completion bash)"')

    bash.press(f"dbwapi doc{TAB}")
    bash.wait_for_line("dbwapi doctor")
    bash.press(f"\x15dbwapi --server {server.folder} mo{TAB}inf{TAB}g{TAB}")

    bash.wait_for_line("model info groq.m")


def test_the_daemon_follows_the_log_and_rcon_that_it_is_given(make_server, start_daemon, provider):
    server, mirror = make_server(), make_server(start=False, folder="mirror")
    write_keys(mirror.folder, a=provider.url)
    env = {"DBWAPI_RCON_PASSWORD": server.rcon_password, "DBWAPI_LOG": str(server.log_path)}
    start_daemon(mirror, "--rcon-host", "localhost", "--rcon-port", str(server.rcon_port), env=env)
    steve = server.join("Steve")

    steve.chat("!ai ping")

    steve.wait_for("You said:")


def test_a_command_to_a_running_daemon_loads_none_of_the_bridge(server, start_daemon):
    start_daemon(server)
    command = [sys.executable, "-X", "importtime", DBWAPI, "--server", server.folder, "version"]

    done = subprocess.run(command, capture_output=True, text=True, env=environment(), check=True)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bridge.terminal.control_client" in imported
    assert not imported & {"asyncio", "msgspec", "httpx", "logging", "bridge.host"}


def test_the_control_channel_ignores_a_caller_without_the_token(server, start_daemon):
    start_daemon(server)
    channel = json.loads((server.folder / ".aidbwapi" / "control.json").read_bytes())

    with socket.create_connection(("127.0.0.1", channel["port"])) as caller:
        caller.sendall(b'{"token": "guess", "words": ["config", "timeout", "5"]}\n')
        heard = caller.makefile().read()

    assert heard.strip() == channel["greeting"]
    assert shell_data(server.folder, "config", "show")["requestTimeoutSeconds"] == 60


def test_a_control_file_left_by_a_kill_is_passed_over(server, start_daemon):
    start_daemon(server).kill()

    assert shell(server.folder, "ai", "status").returncode == 0


def test_a_second_daemon_is_refused(server, start_daemon):
    start_daemon(server)

    done = shell(server.folder, "run")

    assert done.returncode == 1
    assert "already running" in done.stdout
