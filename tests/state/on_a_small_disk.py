"""The bridge on a disk that is really full. `test_full_disk.py` runs these tests."""

import contextlib
import json
import os
import subprocess
import threading

import httpx
import pytest

from bridge.common.errors import BridgeError
from bridge.state.database import State
from tests.harness import (
    KEY,
    NO_COOLDOWN,
    all_text_under,
    eventually,
    say,
    shell,
    shell_data,
    write_keys,
    write_settings,
)
from tests.mock_provider import completion
from tests.ports import free_port

pytestmark = pytest.mark.slow


class Disk:
    """A small disk. While it is `full`, a writer takes any room at once, as a server's log does."""

    def __init__(self, folder):
        self.folder = folder

    @contextlib.contextmanager
    def full(self):
        ballast, is_over = self.folder / "ballast", threading.Event()

        def fill():
            with contextlib.suppress(OSError):
                while file.write(bytes(4096)):
                    pass

        def keep_filling():
            while not is_over.wait(0.001):
                fill()

        with ballast.open("wb", buffering=0) as file:
            fill()
            writer = threading.Thread(target=keep_filling)
            writer.start()
            try:
                yield
            finally:
                is_over.set()
                writer.join()
                ballast.unlink()


def mount(folder, size, cleanup):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    cleanup.callback(subprocess.run, ["umount", "--lazy", folder], check=True)


@pytest.fixture
def disk(tmp_path, cleanup):
    """The server's folder. Its log is on another disk, so that players can still be heard."""
    mount(folder := tmp_path / "server", "16m", cleanup)
    (tmp_path / "logs").mkdir()
    (folder / "logs").symlink_to(tmp_path / "logs")
    return Disk(folder)


@pytest.fixture
def server(disk, make_server, provider):
    """Each answer costs $0.25."""
    server = make_server()
    model = {"name": "m", "price": {"input": 0, "output": 2500}}
    entry = {"apiUrl": provider.url, "apiKey": KEY, "monthlyBudgetUsd": 999, "models": [model]}
    write_keys(server.folder, main=entry)
    write_settings(server.folder, NO_COOLDOWN)
    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 100}}
    provider.behaviour = lambda _request: (200, {}, completion("Paid for")[2] | usage)
    return server


def status(server):
    return json.loads(shell(server.folder, "status", "--json").stdout)


def test_status_and_healthz_say_that_the_disk_is_full_until_it_has_room(disk, server, start_daemon):
    port = free_port()
    write_settings(server.folder, f"[gateway]\nenabled = true\nport = {port}\n")
    start_daemon(server)
    eventually(lambda: status(server)["ok"])
    token = shell_data(server.folder, "gateway", "add", "monitor")["token"]

    with disk.full():
        told = status(server)
        assert "is full" in shell(server.folder, "doctor").stdout
        health = httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False)
        headers = {"Authorization": f"Bearer {token}"}
        metrics = httpx.get(f"http://127.0.0.1:{port}/metrics", headers=headers, trust_env=False)

    assert told["message"].startswith("Questions are being answered, but the disk is full.")
    assert told["data"]["answering"]
    assert "aidbwapi_answering 1.0" in metrics.text
    assert "Delete old logs or backups" in told["data"]["problems"]["disk"]
    assert (health.status_code, health.json()["problems"]) == (503, ["disk"])
    assert status(server)["ok"]


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_no_spending_is_lost_and_the_bridge_starts_again(disk, server, start_daemon, ending):
    steve = server.join("Steve")
    assert shell(server.folder, "db", "save").returncode == 0
    daemon = start_daemon(server)

    with disk.full():
        for usd in (1, 2):
            for _ in range(4):
                assert say(steve, "!ai hi") == "[AiDb] Paid for"
            assert shell(server.folder, "ai", "mute", "Steve").returncode == 0  # It flushes.
            getattr(daemon, ending)()

            assert status(server)["data"]["usdThisMonth"] == usd
            assert shell(server.folder, "ai", "unmute", "Steve").returncode == 0
            daemon = start_daemon(server)
            assert "is full" in daemon.output
            assert "bridge" not in status(server)["data"]["problems"]


@pytest.mark.parametrize("is_running", [True, False])
def test_forget_erases_everything(disk, server, provider, start_daemon, is_running):
    write_settings(server.folder, f"{NO_COOLDOWN}public = true\n")
    write_keys(server.folder, main=provider.url)  # The budget would allow one call at a time.
    provider.behaviour = lambda request: completion(request.body["messages"][-1]["content"][-20:])
    daemon = start_daemon(server)
    alex, steve = server.join("Alex"), server.join("Steve")
    steve.chat("!ai zebrafrog")
    eventually(lambda: shell_data(server.folder, "ai", "log"))
    provider.hold()
    steve.chat("!ai zebrafrog again")
    alex.chat("!ai other")
    eventually(lambda: len(provider.requests) == 3)
    steve.leave()
    alex.leave()
    provider.release()
    outbox = server.folder / ".aidbwapi" / "outbox.json"
    eventually(lambda: outbox.exists() and {"Alex", "Steve"} <= readers_in(outbox))
    if not is_running:
        daemon.stop()

    with disk.full():
        assert shell(server.folder, "ai", "forget", "Steve").returncode == 0

        assert "zebrafrog" not in all_text_under(server.folder, "latest.log", "ballast")
        assert readers_in(outbox) == {"Alex"}


def readers_in(outbox):
    messages = json.loads(outbox.read_bytes())
    return {message["reader"]["name"] for message in messages if message["reader"]}


def test_a_bridge_with_nothing_reserved_starts_and_recovers(disk, server, start_daemon):
    start_daemon(server).stop()
    for name in ("state.sqlite3-wal", "control.spare"):
        (server.folder / ".aidbwapi" / name).unlink()

    with disk.full():
        assert "disk" in status(server)["data"]["problems"]
        start_daemon(server)

    eventually((server.folder / ".aidbwapi" / "control.json").exists)
    eventually(lambda: status(server)["ok"])


@pytest.mark.parametrize("word", ["help", "version"])
def test_help_and_version_need_no_temporary_files(disk, server, tmp_path, cleanup, word):
    shell(server.folder, "status")
    mount(temporary := tmp_path / "temporary", "4k", cleanup)

    with disk.full():
        assert shell(server.folder, word, env={"TMPDIR": str(temporary)}).returncode == 0


async def test_once_the_reserve_is_used_up_flush_fails_but_counts_and_deletions_are_written(disk):
    path = disk.folder / "state"
    with contextlib.closing(State(path)) as state:
        state.put("meters", "usd", 1)
        for number in range(3000):  # Deleting these takes a longer journal than there is.
            state.put("secrets", str(number), "zebrafrog" * 80)
            if number % 100 == 0:
                await state.flush()
    state = State(path)

    with contextlib.closing(state):
        with disk.full():
            state.put("large", "a", os.urandom(4 * 2**20))
            state.put("meters", "usd", 25)
            with pytest.raises(BridgeError, match="free space"):
                await state.flush()
            for key in state.keys("secrets"):
                state.delete("secrets", key)
            state.put("large", "b", os.urandom(4 * 2**20))
            await state.purge()
            assert "zebrafrog" not in all_text_under(disk.folder, "ballast")
            assert state.problem

        await state.flush()
        assert not state.problem
    with contextlib.closing(State(path)) as state:
        assert (state.get("meters", "usd", int), state.keys("large")) == (25, ["a", "b"])
