import os
import shutil
import signal

import pytest

from tests.harness import DBWAPI, KEY, eventually, shell, shell_data, write_keys
from tests.mock_provider import dead_url
from tests.rigs.terminal import CTRL_C, CTRL_D, TAB, UP, Terminal, dbwapi_on_terminal

pytestmark = pytest.mark.slow


@pytest.fixture
def open_console(cleanup, server, provider):
    write_keys(server.folder, groq=provider.url)

    def open_(**options):
        console = dbwapi_on_terminal(cleanup, server.folder, "run", **options)
        console.wait_for("Connected to the server")
        console.wait_for_line(">")
        return console

    return open_


def test_tab_completes_words_and_models_and_a_mistake_is_pointed_at(open_console):
    console = open_console()

    for keys, line in (("mod", "> model"), (" inf", "> model info"), (" g", "> model info groq.m")):
        console.press(keys + TAB)
        console.wait_for_line(line)
    console.type("")
    console.wait_for("State: ready")
    console.type("/dbwapi model lsit")

    console.wait_for("lsit<--[HERE]")
    assert "\x1b[92m[AiDb]" in console.written


def test_history_outlasts_a_restart_and_keeps_no_key(open_console, server):
    console = open_console()
    console.type("ai status")
    for line in (f"keyname add b {dead_url()} {KEY}2", "keyname setkey b short", "sk-" + "z" * 30):
        console.type(line)
    console.wait_for("<--[HERE]")
    assert KEY not in console.screen
    console.press(UP)
    console.wait_for_line("> ai status")
    console.press(CTRL_C)
    assert console.exit_code() == 0

    again = open_console()
    again.press(UP)

    again.wait_for_line("> ai status")
    history = server.folder / ".aidbwapi" / "history"
    assert history.read_text().count("\n+") == 1
    assert history.stat().st_mode & 0o077 == 0


def test_a_slow_command_neither_blocks_nor_tramples_what_is_typed(open_console, provider):
    console = open_console(env={"NO_COLOR": "1"})
    provider.hold()
    console.type("ai test")
    eventually(lambda: provider.requests)
    console.press(CTRL_D)
    console.type("ai status")
    console.wait_for("Active requests: 1")
    console.press("model li")
    console.wait_for_line("> model li")

    provider.release()

    console.wait_for("\n[AiDb] groq.m answered")
    console.wait_for_line("> model li")
    assert console.screen.count("model li") == 1
    assert "\x1b[9" not in console.written


def test_a_panels_terminal_gets_no_prompt_but_takes_commands(cleanup, server):
    panel = dbwapi_on_terminal(cleanup, server.folder, "run", size=(0, 0))
    panel.press("dbwapi ai status\n")

    panel.wait_for("Active requests: 0")
    assert "\x1b[?" not in panel.written


def test_piped_changes_run_in_order_and_the_end_of_input_stops_nothing(server, start_daemon):
    daemon = start_daemon(server)

    daemon.type(f"\ufeffkeyname add a {dead_url()}\r\n\n  DBWAPI model add a.m \nmodel info a.m")
    daemon.process.stdin.close()

    daemon.wait_for("State: ready")
    assert shell_data(server.folder, "status")["models"] == 1
    assert daemon.process.poll() is None
    assert "\x1b" not in daemon.output
    assert daemon.stop() == 0


def test_no_piece_of_an_endless_piped_line_is_run(server, start_daemon):
    daemon = start_daemon(server)

    daemon.type(" " * 300_000 + "config debug true\nversion")

    daemon.wait_for("too long")
    daemon.wait_for("[AiDb] AI DataBase")
    assert shell_data(server.folder, "config", "show")["debugLogging"] is False


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_a_background_job_is_not_frozen_by_its_terminal(cleanup, server):
    bash = Terminal("bash", "--norc", cwd=server.folder)
    cleanup.callback(bash.close)
    bash.type(f"{DBWAPI} run & echo $! > pid")
    bash.wait_for("Connected to the server")
    cleanup.callback(os.kill, int((server.folder / "pid").read_text()), signal.SIGKILL)

    assert shell(server.folder, "config", "debug", "false").returncode == 0
    bash.wait_for("From a terminal")


def test_run_and_uninstall_say_why_they_do_not_work_here(server, start_daemon):
    daemon = start_daemon(server)

    daemon.type("dbwapi run\ndbwapi uninstall --purge")

    daemon.wait_for("The bridge is already running in this window.")
    daemon.wait_for("Stop the bridge first.")
