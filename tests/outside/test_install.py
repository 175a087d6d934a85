"""The project as users get it: installed into a fresh environment, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.harness import ROOT, say, shell, write
from tests.jars import tea_house
from tests.ports import free_port

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("DBWAPI_TESTS_MUST_RUN"),
        reason="installs from the network: set DBWAPI_TESTS_MUST_RUN=1, as CI does",
    ),
    pytest.mark.timeout(900),
]


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(params=["wheel", "git URL"])
def program(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        run(scripts / "python", "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        (source,) = (tmp_path / "dist").glob("*.whl")
    run(scripts / "python", "-m", "pip", "install", source)
    return shutil.which("dbwapi", path=scripts)


def test_two_commands_after_installing_a_player_is_answered(
    make_server, provider, start_daemon, program
):
    server = make_server(start=False, properties={"enable-rcon": "false", "rcon.password": ""})
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", "Lava is banned.")
    write(server.folder / "mods" / "tea.jar", tea_house())
    provider.replies("It is **banned**.")

    init = ["init", "--yes", "--url", provider.url, "--model", "m", "--datapack"]
    assert shell(server.folder, *init, program=program).returncode == 0
    start_daemon(server, program=program)
    server.start()

    steve = server.join("Steve")
    assert say(steve, "!ai lava?") == "[AiDb] It is banned.\n[AiDb] Sources checked: rules.md"
    assert "mods/tea.jar" in shell(server.folder, "knowledge", "list", program=program).stdout
    server.run('data modify storage aidbwapi:io request set value {prompt:"lava?"}')
    server.run("execute as Steve run function aidbwapi:ask")
    assert "banned" in steve.next_message().text

    opened = shell(server.folder, "web", str(free_port()), "--json", program=program)
    link = httpx.URL(json.loads(opened.stdout)["data"]["url"])
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        assert "Top spenders" in browser.get(link).text
        assert browser.get(link.join("/style.css")).is_success
