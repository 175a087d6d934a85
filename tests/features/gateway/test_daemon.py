"""The gateway of a real `dbwapi run`."""

import json
import shutil
import socket
import subprocess

import httpx
import pytest

from tests.features.gateway.conftest import bearer, turn_on
from tests.harness import ROOT, environment, shell, write_keys


def add_token(folder, name):
    return shell(folder, "gateway", "add", name).stdout.split()[-1]


def status(url, token):
    return httpx.get(url, headers=bearer(token), trust_env=False).status_code


def test_tokens_from_any_way_in_survive_a_kill_and_are_in_no_file(server, start_daemon):
    url, folder = turn_on(server.folder), server.folder
    alone = add_token(folder, "alone")
    daemon = start_daemon(server)
    assert status(f"{url}/models", alone) == 200  # It is listening once it is ready.
    removed = add_token(folder, "removed")
    daemon.type("gateway add console")
    console = daemon.wait_for("shown only once").split()[-1]
    shell(folder, "gateway", "grant", "console", "guild")
    shell(folder, "gateway", "remove", "removed")

    daemon.kill()
    restarted = start_daemon(server)

    tokens = (alone, console, removed)
    assert [status(f"{url}/store/guild/global", token) for token in tokens] == [403, 200, 401]
    restarted.stop()
    assert shell(folder, "db", "info", "guild").returncode == 0
    files = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert not any(token.encode() in files for token in tokens)
    assert removed not in daemon.output


def test_aiohttp_is_not_imported_until_a_reload_turns_the_gateway_on(server, start_daemon):
    daemon = start_daemon(server, env={"PYTHONPROFILEIMPORTTIME": "1"})
    token = add_token(server.folder, "mod")
    assert "aiohttp.web" not in daemon.output

    url = turn_on(server.folder)
    shell(server.folder, "reload")

    assert status(f"{url}/models", token) == 200
    daemon.wait_for("aiohttp.web")


def test_a_port_in_use_harms_nothing_else(server, start_daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        url = turn_on(server.folder, taken.getsockname()[1])
        daemon = start_daemon(server)
    steve = server.join("Steve", op=4)

    steve.chat("!dbwapi gateway list")

    steve.wait_for("cannot listen")
    assert f"cannot listen on {url}" in daemon.output


def test_a_second_bridge_shares_the_firsts_keys(make_server, provider, start_daemon):
    hub, lobby = make_server(folder="hub"), make_server(folder="lobby")
    write_keys(hub.folder, main=provider.url)
    url = turn_on(hub.folder)
    start_daemon(hub)
    token = add_token(hub.folder, "lobby")
    write_keys(lobby.folder, hub={"apiUrl": url, "apiKey": token, "models": [{"name": "auto"}]})
    start_daemon(lobby)
    steve = lobby.join("Steve")

    steve.chat("!ai Hello from the lobby")

    steve.wait_for("Hello from the lobby")
    assert "gateway:lobby 1 request" in shell(hub.folder, "ai", "usage").stdout


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK: run scripts/install_peers.sh")
def test_the_java_example_asks_and_stores(server, provider, start_daemon):
    write_keys(server.folder, main=provider.url)
    url, question = turn_on(server.folder), "Name a village \\ town"
    start_daemon(server)
    token = add_token(server.folder, "my_mod")
    shell(server.folder, "gateway", "grant", "my_mod", "my_mod")

    done = subprocess.run(
        ["java", ROOT / "examples" / "gateway" / "AskTheBridge.java", url, question],
        env=environment(DBWAPI_TOKEN=token),
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stderr
    answer, stored = map(json.loads, done.stdout.splitlines())
    assert answer["choices"][0]["message"]["content"] == f"You said: {question}"
    assert stored == question
