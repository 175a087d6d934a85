"""Windows' own CPython runs the bridge under Wine, against a stand-in on the Linux side."""

import re
import subprocess
import sys
import tomllib

import httpx
import pytest

from tests.harness import (
    KEY,
    NO_COOLDOWN,
    PINS,
    ROOT,
    eventually,
    keys_path,
    say,
    settings_path,
    shell,
    write,
    write_plugin,
)
from tests.jars import tea_house
from tests.outbox import wait_until_kept
from tests.peers import peer
from tests.ports import free_port
from tests.rigs.browser import VIEWS
from tests.rigs.pack_author import Author, add_test_pack
from tests.rigs.terminal import Terminal

pytestmark = pytest.mark.timeout(900)

PLUGIN = """
import sys
def setup(bridge):
    @bridge.trigger("!where")
    async def where(chat):
        db = bridge.register_category("visits").global_db
        await db.in_thread(db.set, "last", chat.text)
        await chat.reply(sys.platform, " ", db.get("last"))
"""


# Windows calls `CtrlRoutine` on a new thread when a console closes. Wine has no window to close.
CLOSING_PLUGIN = """
import ctypes, threading
def setup(bridge):
    @bridge.trigger("!close")
    async def close(chat):
        threading.Thread(target=ctypes.windll.kernel32.CtrlRoutine, args=[2], daemon=True).start()
"""
SAVING_SERVER = """
import pathlib, sys
print("Started", flush=True)
command = sys.stdin.readline()
pathlib.Path("saved.txt").write_text(command)
"""
COLOR_CHECK = """
import ctypes, runpy, sys
kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
kernel.SetConsoleMode(kernel.GetStdHandle(-11), 3)  # A classic console starts like this.
has_color = runpy.run_path(sys.argv[1])["turn_on_color"]()
kernel.GetConsoleMode(kernel.GetStdHandle(-11), ctypes.byref(mode))
print(has_color, mode.value)
"""


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", *map(str, words), "--quiet"], check=True)


@pytest.fixture
def program(tmp_path):
    """Return a script that runs `dbwapi` on Windows."""
    windows, wheels, packages = (
        peer("windows/python.exe").parent,
        tmp_path / "wheels",
        tmp_path / "lib",
    )
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    # pip reads markers for this machine, so what Windows alone needs is named here.
    for_windows = [line.partition(";")[0] for line in needed if "win32" in line] + ["colorama"]
    pip(
        "wheel",
        "--no-deps",
        "--wheel-dir",
        wheels,
        ROOT,
        *filter(re.compile("mcrcon").match, needed),
    )
    pins = PINS.read_text().replace(" ; sys_platform == 'win32'", "")
    target = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
    pip(
        "install",
        *target,
        "--constraint",
        write(tmp_path / "pins.txt", pins),
        "--find-links",
        wheels,
        "--target",
        packages,
        *wheels.iterdir(),
        *for_windows,
    )
    start = f"import site; site.addsitedir(r'Z:{packages}'); from bridge.cli import main; main()"
    script = f"""#!/bin/sh
export WINEDEBUG=-all WINEPREFIX='{windows}/prefix' WINEPATH='Z:{windows}/Library/bin'
exec wine '{windows}/python.exe' -c "{start}" "$@"
"""
    (path := write(tmp_path / "dbwapi", script)).chmod(0o755)
    return path


def test_the_bridge_works_on_windows(make_server, provider, start_daemon, program):
    server = make_server("paper", start=False, properties={"enable-rcon": "false"})
    private = server.folder / ".aidbwapi"
    write_plugin(server.folder, "where", PLUGIN)
    write(settings_path(server.folder), NO_COOLDOWN)
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", "No lava.")

    def run(*words, **options):
        return shell(server.folder, *words, program=program, **options)

    assert run("init", "--yes", "--url", provider.url, "--model", "m", "--datapack").returncode == 0
    assert run("keyname", "setkey", "local", stdin=KEY).returncode == 0
    add_test_pack(server.world, {}, ())
    server.start()
    daemon = start_daemon(server, program=program)
    steve, pack = server.join("Steve"), Author(server, None)
    # This waits for the first catalog. Until then, a note is put before each question.
    assert run("knowledge", "list").returncode == 0

    assert "You said: lava? Привет" in say(steve, "!ai lava? Привет")
    # Each new catalog takes the place of one that is open.
    for name in ("plugins/tea.jar", "versions/1.21.1/paper-1.21.1.jar"):
        write(server.folder / name, tea_house())
        assert name in run("knowledge", "list").stdout.splitlines()
    assert "1 Copper Kettle" in say(steve, "!ai how to make a copper kettle")
    steve.wait_for("[Ask the AI]")
    assert any("[B][B][B]" in message.text for message in steve.messages)
    for how in ("rename", "truncate"):
        server.rotate_log(how)
        assert say(steve, f"!where {how}") == f"[AiDb] win32 {how}"
    pack.call("register", 'category:"shop"')
    assert pack.call("set", 'category:"shop",key:"gold",value:5')["ok"]
    assert "gold = 5" in run("db", "get", "pack.shop", "global", "gold").stdout
    assert "already running" in run("run").stdout

    link = httpx.URL(re.findall(r"http://\S+", run("web", str(free_port())).stdout)[0])
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=30) as browser:
        assert "Questions are being answered." in browser.get(link).text
        assert {browser.get(link.join(path)).status_code for path in VIEWS.values()} == {200}
        assert "No lava." in browser.get(link.join("/knowledge?note=rules.md")).text
    assert run("web", "stop").returncode == 0

    # Wine turns an access list into a mode.
    assert [path.stat().st_mode & 0o007 for path in (keys_path(server.folder), private)] == [0, 0]
    checked = run("doctor")
    assert (checked.returncode, "Windows" in checked.stdout) == (0, True), checked.stdout
    keys_path(server.folder).chmod(0o644)
    assert "Other accounts on this computer can read the keys" in run("doctor").stdout

    provider.hold()
    steve.chat("!ai later")
    eventually(lambda: provider.requests[-1].last_text == "later")
    steve.leave()
    provider.release()
    wait_until_kept(server, "You said: later")
    daemon.kill()
    write(private / "state.sqlite3-wal", "")
    write(private / "state.sqlite3", "damaged" * 999)
    daemon = start_daemon(server, program=program)

    assert "was damaged" in daemon.output
    assert "You said: later" in server.join("Steve").next_message().text
    assert keys_path(server.folder).stat().st_mode & 0o007 == 0


def test_closing_the_window_stops_the_server_in_order(server, start_daemon, program):
    write_plugin(server.folder, "close", CLOSING_PLUGIN)
    write(server.folder / "server.py", SAVING_SERVER)
    python = f"Z:{peer('windows/python.exe')}"
    daemon = start_daemon(server, "--", python, "server.py", program=program)
    daemon.wait_for("Started")

    server.join("Steve").chat("!close")

    daemon.wait_for("Stopped.")
    assert (server.folder / "saved.txt").read_text() == "stop\n"


@pytest.mark.slow
def test_the_console_is_told_to_obey_color_codes(tmp_path, cleanup):
    python = peer("windows/python.exe")
    check = write(tmp_path / "check.py", COLOR_CHECK)
    module = ROOT / "bridge" / "terminal" / "window.py"
    wine = {
        "WINEDEBUG": "-all",
        "WINEPREFIX": str(python.parent / "prefix"),
        "WINEPATH": f"Z:{python.parent}/Library/bin",
    }

    console = Terminal("wine", python, f"Z:{check}", f"Z:{module}", env=wine)
    cleanup.callback(console.close)

    console.wait_for("True 7")
