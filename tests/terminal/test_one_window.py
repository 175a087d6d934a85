import signal
import sys

import pytest

from tests.harness import (
    KEY,
    ROOT,
    eventually,
    settings_path,
    shell,
    write_keys,
    write_settings,
)
from tests.mock_provider import dead_url
from tests.rigs.terminal import CTRL_C, TAB, dbwapi_on_terminal

pytestmark = pytest.mark.slow

STAND_IN = ("--", sys.executable, "-m", "tests.standin", ".")
FINDS_STAND_IN = {"PYTHONPATH": str(ROOT)}


def script(source):
    return "--", sys.executable, "-uc", source


@pytest.fixture
def server(make_server):
    return make_server(start=False)


@pytest.fixture
def start_both(start_daemon, cleanup):
    def start(server, command=STAND_IN, until="Done ("):
        daemon = start_daemon(server, *command, wait=False, env=FINDS_STAND_IN)
        cleanup.callback(daemon.stop)  # A kill would leave the server running.
        daemon.wait_for(until)
        return daemon

    return start


def test_one_window_serves_both_and_keeps_a_key_from_the_server(server, provider, start_both):
    daemon = start_both(server)

    daemon.type(f"dbwapi keyname add a {provider.url} {KEY}\n/DBWAPI model add a.m")
    daemon.wait_for("Added a.m")
    for slip in ("keyname setkey a", "dbwpai keyname add b http://localhost"):
        daemon.type(f"{slip} {KEY}")
        daemon.wait_for("Start the line with dbwapi")
    daemon.type("standin join Steve\nstandin chat Steve !ai ping")
    daemon.wait_for("You said:")
    daemon.process.send_signal(signal.SIGTERM)

    assert daemon.wait() == 0
    assert "All dimensions are saved" in daemon.output
    assert "Cannot reach RCON" not in daemon.output
    assert "dbwapi" not in server.log_path.read_text().lower()
    assert KEY not in daemon.output + server.log_path.read_text()


def test_on_a_terminal_output_spares_the_line_and_ctrl_c_sends_stop(cleanup, server, provider):
    write_keys(server.folder, a=provider.url)
    window = dbwapi_on_terminal(cleanup, server.folder, "run", *STAND_IN, env=FINDS_STAND_IN)
    window.wait_for("Done (")
    window.wait_for_line(">")

    window.press("say hello\rdbwapi sta" + TAB)
    window.wait_for("[Server] hello")
    window.wait_for_line("> dbwapi status")
    window.press(CTRL_C)

    assert window.exit_code() == 0  # A server that got the signal itself would give 130.
    assert "All dimensions are saved" in window.screen


def test_without_a_prompt_the_terminals_ctrl_c_still_reaches_only_the_bridge(cleanup, server):
    words = ["run", "--plain", *STAND_IN]
    window = dbwapi_on_terminal(cleanup, server.folder, *words, env=FINDS_STAND_IN)
    window.wait_for("Done (")

    window.press(CTRL_C)

    assert window.exit_code() == 0


def test_closing_the_window_stops_the_server_cleanly(cleanup, server):
    window = dbwapi_on_terminal(cleanup, server.folder, "run", *STAND_IN, env=FINDS_STAND_IN)
    window.wait_for("Done (")
    window.wait_for_line(">")

    window.process.ptyproc.fileobj.close()

    eventually(lambda: not window.process.isalive())
    assert "All dimensions are saved" in server.log_path.read_text()


def test_it_exits_with_the_servers_code_after_its_last_words(server):
    last_words = r"import os; os.write(2, b'caf\xe9 crashed'); os._exit(7)"

    done = shell(server.folder, "run", *script(last_words))

    assert done.returncode == 7
    assert "caf\ufffd crashed" in done.stdout


def test_only_a_third_ctrl_c_kills_a_server_that_will_not_stop(server, start_both):
    daemon = start_both(
        server, script("print('alive')\nwhile True: print('got', input())"), "alive"
    )

    for number, words in (
        (signal.SIGINT, "got stop"),
        (signal.SIGTERM, None),
        (signal.SIGINT, "press Ctrl-C again"),
        (signal.SIGINT, "Stopped"),
    ):
        daemon.process.send_signal(number)
        if words:
            daemon.wait_for(words)

    assert daemon.wait() == 128 + signal.SIGKILL
    assert daemon.output.count("got stop") == 1


@pytest.mark.parametrize(
    ("program", "complaint"),
    [("jaba", "no program jaba"), ("java -jar x.jar", "quotes"), ("eula.txt", "not a program")],
)
def test_what_cannot_be_started_is_named(server, program, complaint):
    done = shell(server.folder, "run", "--", program)

    assert done.returncode == 1
    assert complaint in done.stdout


def test_the_bridge_joins_a_brand_new_server(server, start_both):
    (server.folder / "server.properties").unlink()

    daemon = start_both(server, until="This server is new")

    daemon.wait_for("Connected to the server")


def test_a_panel_user_can_set_up_from_the_console(make_server, start_both):
    server = make_server(start=False, properties={"enable-rcon": "false"})
    daemon = start_both(server)
    daemon.wait_for("RCON is off")

    daemon.type(f"dbwapi init --yes --url {dead_url()} --model m")
    daemon.wait_for("If the server is running, restart it")
    daemon.type("stop")

    assert daemon.wait() == 0
    again = start_both(server, until="Connected to the server")
    again.type("dbwapi doctor")
    again.wait_for("Connected to 127.0.0.1:")


def test_a_broken_settings_file_stops_the_bridge_but_not_the_server(server, start_both):
    write_settings(server.folder, "debugLogging = maybe")
    daemon = start_both(server)
    assert "runs without the bridge" in daemon.output
    daemon.type(f"dbwapi keyname add a {dead_url()} {KEY}")
    daemon.wait_for("runs without the bridge")

    settings_path(server.folder).unlink()
    daemon.type("dbwapi reload")

    daemon.wait_for("Reloaded 0 key names")
    assert "keyname" not in server.log_path.read_text()


@pytest.mark.parametrize(
    "start", [r"py C:\aidbwapi\scripts\start.py", "python3 ~/aidbwapi/scripts/start.py"]
)
def test_the_guides_long_command_goes_to_the_bridge(server, provider, start_both, start):
    daemon = start_both(server)

    daemon.type(f"{start} keyname add a {provider.url} {KEY}")

    daemon.wait_for("Added a")
    assert KEY not in (server.folder / "logs" / "latest.log").read_text()
