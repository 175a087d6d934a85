"""A hint in a terminal can be pasted as it is, and acts on the same server."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bridge.cli import invocation, passthrough
from bridge.cli.init import start_command
from bridge.cli.program import program
from bridge.common import hints
from bridge.common.i18n import _, speaking
from bridge.common.paths import Paths
from bridge.minecraft.server_kind import ServerKind
from bridge.one_shot import dry_run
from tests.harness import DBWAPI, ROOT, environment, shell, write, write_keys, write_plugin

UNAIDED = {"DBWAPI_COMMAND": "", "PATH": os.defpath}
NOT_RUNNING = "Start the bridge with: dbwapi run"


def in_terminal(line, folder, **variables):
    """Run a line in sh, with no `dbwapi` on PATH unless the variables put it there."""
    env = environment(**UNAIDED | variables)
    done = subprocess.run(line, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    return done.stdout + done.stderr


def hint_in(text, words):
    """Return the first command in the text that ends in these words."""
    return re.search(rf"(?m)(?:: |^  |See )((?:(?!: ).)* {words})\b", text)[1]


def test_hints_know_the_first_word_of_every_command(tmp_path):
    listed = dry_run(Paths(tmp_path), {"words": [""], "style": "complete"})["output"].split()

    assert set(hints.FIRST_WORDS) == {*listed, *program.commands, "--help"}


@pytest.mark.parametrize(
    "text", ["Use dbwapi in a terminal.", "Type /dbwapi status or !dbwapi help.", "aidbwapi run"]
)
def test_other_mentions_of_the_program_are_left_alone(text):
    assert hints.rewrite_all(text, "py start.py") == text


@pytest.mark.parametrize("code", ["en", "ru", "ja"])
def test_a_message_is_rewritten_and_the_values_in_it_are_not(code):
    with speaking(code):
        message = _(
            "Fix the plugin, or remove it from config/aidbwapi_plugins. Then run: dbwapi reload"
        )
    text = f"Steve said dbwapi reload. {message}"

    rewritten = hints.rewrite_noted(text, "docker exec x dbwapi", since=hints.now() - 2)

    assert rewritten.startswith("Steve said dbwapi reload. ")
    assert rewritten.endswith(": docker exec x dbwapi reload")
    assert "exec x docker" not in hints.rewrite_all(rewritten, "docker exec x dbwapi")


def test_a_path_with_spaces_is_quoted_for_both_powershell_and_cmd(monkeypatch):
    monkeypatch.setattr("bridge.common.quoting._IS_WINDOWS", True)
    monkeypatch.delenv("DBWAPI_COMMAND", raising=False)
    started = invocation.Invocation([r"C:\My Tools\Scripts\dbwapi"], Path(r"D:\My Server"))

    assert started.from_anywhere() == r'C:\"My Tools"\Scripts\dbwapi --server "D:\My Server"'


@pytest.mark.slow
@pytest.mark.parametrize("start", [shlex.quote(DBWAPI), f"{shlex.quote(sys.executable)} -m bridge"])
@pytest.mark.parametrize("is_running", [False, True])
def test_a_hint_can_be_pasted(make_server, provider, start_daemon, tmp_path, start, is_running):
    server = make_server(folder="Steve's server")
    write_keys(server.folder, only=provider.url)
    if is_running:
        start_daemon(server)
    typed = f'{start} --server "Steve\'s server"'

    usage = in_terminal(f"{typed} help model list", tmp_path).splitlines()[-1]
    error = in_terminal(f"{typed} model info zzzzzzzzz", tmp_path)
    examples = in_terminal(f"{typed} --help", tmp_path)

    for hint in (usage.partition(" - ")[0], *(hint_in(t, "model list") for t in (error, examples))):
        assert "only.m" in in_terminal(hint, tmp_path), hint


@pytest.mark.slow
def test_on_path_and_in_the_servers_folder_a_hint_is_plain(server):
    path = f"{Path(DBWAPI).parent}{os.pathsep}{os.defpath}"

    assert NOT_RUNNING in in_terminal("dbwapi doctor", server.folder, PATH=path)


@pytest.mark.slow
def test_the_start_script_names_itself(server, tmp_path):
    write(tmp_path / "scripts" / "start.py", (ROOT / "scripts" / "start.py").read_text())
    without_installing = (
        "import os, sys\n"
        "def run_module(*words): os.execv(sys.executable, [sys.executable, '-m', *words])"
    )
    write(tmp_path / "scripts" / "environment.py", without_installing)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    typed = "python scripts/start.py --server server"

    assert f"Start the bridge: {typed} run\n" in in_terminal(
        f"{typed} init -y", tmp_path, PATH=path
    )
    assert f"Usage: {typed} run [" in in_terminal(f"{typed} run --help", tmp_path, PATH=path)
    assert f"See {typed} init --help" in in_terminal(f"{typed} init --x", tmp_path, PATH=path)


@pytest.mark.slow
def test_doctor_hides_the_account_and_the_servers_path_in_its_hints(server, tmp_path):
    program = tmp_path / "home" / "alice" / "dbwapi"
    program.parent.mkdir(parents=True)
    program.symlink_to(DBWAPI)

    report = shell(server.folder, "doctor", program=program, env=UNAIDED).stdout

    assert "PROGRAM_FOLDER/dbwapi --server SERVER_FOLDER run" in report
    assert "Replace SERVER_FOLDER with" in report
    assert "Replace PROGRAM_FOLDER with" in report
    assert "alice" not in report
    assert tmp_path.name not in report


@pytest.mark.slow
def test_doctors_hint_for_a_program_in_the_home_folder_can_be_pasted(server, tmp_path):
    home = tmp_path / "home" / "alice"
    (home / "my tools").mkdir(parents=True)
    (home / "my tools" / "dbwapi").symlink_to(DBWAPI)

    report = in_terminal("~/'my tools'/dbwapi doctor", server.folder, HOME=str(home))
    pasted = in_terminal(hint_in(report, "run") + " --help", server.folder, HOME=str(home))

    assert "Start the bridge." in pasted
    assert "alice" not in report
    assert "PROGRAM_FOLDER" not in report


def test_on_windows_neoforge_is_started_without_the_pause_of_its_script(tmp_path, monkeypatch):
    monkeypatch.setattr(start_command, "_IS_WINDOWS", True)
    kind = ServerKind("NeoForge")
    java = "java @user_jvm_args.txt @libraries/net/neoforged/neoforge/21.1.9/win_args.txt"
    assert start_command.start_command(tmp_path, kind) == ["cmd", "/c", "run.bat", "nogui"]

    write(tmp_path / "run.bat", f"@echo off\nREM See user_jvm_args.txt\n{java} %*\npause\n")

    assert start_command.start_command(tmp_path, kind) == [*java.split(), "nogui"]


def test_a_prefix_loses_the_single_quotes_that_cmd_leaves_on_it(monkeypatch):
    sent = []

    def respond(_options, request):
        sent.extend(request["words"])
        return {"output": "", "status": 0}

    monkeypatch.setattr(passthrough, "_IS_WINDOWS", True)
    monkeypatch.setattr(passthrough, "_respond", respond)
    monkeypatch.setattr(hints, "_command", hints.command())

    CliRunner().invoke(program, ["config", "persona", "add", "'!sage'", "Say", "'hi'"])

    assert sent == ["config", "persona", "add", "!sage", "Say", "'hi'"]


@pytest.mark.slow
def test_json_always_says_dbwapi(server):
    done = shell(server.folder, "model", "info", "zzzzzzzzz", "--json", env=UNAIDED)

    assert " dbwapi model list" in json.loads(done.stdout)["message"]


@pytest.mark.slow
def test_answers_stored_values_and_plugins_logs_are_never_rewritten(server, provider, start_daemon):
    env = {"DBWAPI_COMMAND": "elsewhere"}
    write_keys(server.folder, only=provider.url)
    daemon = start_daemon(server, env=env)
    message = json.loads(shell(server.folder, "model", "info", "zzzzzzzzz", "--json").stdout)
    text = message["message"]
    plugin = (
        "def setup(bridge):\n"
        f"    bridge.register_category('c').global_db.set('k', {text!r})\n"
        f"    bridge.log.warning({text!r})\n"
    )
    write_plugin(server.folder, "keeper", plugin)
    shell(server.folder, "reload")
    provider.replies(text)

    assert "elsewhere model list" in shell(server.folder, "model", "info", "zzzz", env=env).stdout
    assert text in shell(server.folder, "ai", "ask", "why", env=env).stdout
    assert text in shell(server.folder, "db", "get", "c", "global", "k", env=env).stdout
    daemon.wait_for(text)


@pytest.mark.slow
def test_a_start_up_hint_works_in_any_folder_and_in_the_bridge_console(server, start_daemon):
    daemon = start_daemon(server, env=UNAIDED)
    command = f"{DBWAPI} --server {server.folder}"
    assert f"{command} init" in daemon.output

    daemon.type(f"{command} model info zzzzzzzzz")

    daemon.wait_for(" dbwapi model list")
