"""`.aidbwapi/`: its state file may be damaged or deleted, and one process has it at a time."""

import contextlib
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import eventually, say, shell, shell_data, write, write_keys

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows keeps open files in place")


def state_of(server):
    return server.folder / ".aidbwapi" / "state.sqlite3"


def overwrite_pages(path):
    data = path.read_bytes()
    write(path, data[:4096] + b"\xff" * (len(data) - 4096))


def run_sql(statement):
    def damage(path):
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: write(path, "not a database" * 100),
        lambda path: write(path, path.read_bytes()[:5000]),
        overwrite_pages,
        run_sql("DROP TABLE records"),
        lambda path: write(path, path.read_bytes().replace(b"CREATE TABLE", b"CREATE \x99ABLE")),
        run_sql("UPDATE records SET key = CAST(x'ff' || key AS TEXT)"),
    ],
    ids=["other file", "cut short", "pages", "no table", "schema", "keys"],
)
def test_a_damaged_state_file_is_set_aside_and_the_bridge_carries_on(
    server, provider, start_bridge, damage
):
    write_keys(server.folder, main=provider.url)
    shell(server.folder, "ai", "test")
    damage(state_of(server))
    damaged = state_of(server).read_bytes()

    daemon = start_bridge()

    assert say(server.join("Steve"), "!ai hi") == "[AiDb] You said: hi"
    (kept,) = state_of(server).parent.glob("damaged-*.sqlite3")
    assert kept.read_bytes() == damaged
    for told in (daemon.output, shell(server.folder, "status").stdout):
        assert kept.name in told
        assert "gateway tokens" in told


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", ["value = CAST('[]' AS BLOB)", "value = x'7bff'", "value = 5", "key = 'x' || key"]
)
def test_a_record_that_makes_no_sense_stops_nothing(server, provider, change):
    write_keys(server.folder, main=provider.url)
    shell(server.folder, "ai", "test")
    run_sql(f"UPDATE records SET {change}")(state_of(server))

    assert shell(server.folder, "ai", "test").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "lose", [os.unlink, lambda path: shutil.rmtree(path.parent), lambda path: write(path, "")]
)
def test_a_state_file_that_has_gone_is_reported_once(server, lose):
    assert "gateway tokens" not in shell(server.folder, "status").stdout
    lose(state_of(server))

    assert "gateway tokens" in shell(server.folder, "status").stdout
    assert "gateway tokens" not in shell(server.folder, "status").stdout


def test_deleting_the_folder_lets_no_second_daemon_start_and_loses_no_count(
    server, start_bridge, start_daemon
):
    first = start_bridge()
    say(server.join("Steve"), "!ai hi")
    shutil.rmtree(server.folder / ".aidbwapi")

    second = start_daemon(server, wait=False)

    assert second.wait() == 1
    assert "already running" in second.output
    assert shell(server.folder, "db", "save").returncode == 0
    assert (server.folder / ".aidbwapi").stat().st_mode & 0o777 == 0o700
    first.kill()
    assert shell_data(server.folder, "ai", "usage")["today"]["requests"] == 1


@pytest.mark.parametrize("is_stopped", [False, True])
def test_the_daemon_waits_for_a_slow_shell_command(server, provider, start_daemon, is_stopped):
    write_keys(server.folder, main=provider.url)
    provider.hold()
    with ThreadPoolExecutor() as threads:
        command = threads.submit(shell, server.folder, "ai", "test")
        eventually(lambda: provider.requests)
        try:
            daemon = start_daemon(server, wait=False)
            daemon.wait_for("Waiting for another dbwapi command")
            assert not is_stopped or daemon.stop() == 0
        finally:
            provider.release()

    assert command.result().returncode == 0
    assert is_stopped or daemon.wait_for("is ready")


def test_running_once_as_root_leaves_every_file_to_the_owner(server, start_bridge):
    if os.geteuid():
        pytest.skip("only root can play another account")
    write(server.folder / "config" / "aidbwapi_knowledge" / "rules.md", "No lava.")
    for path in (server.folder, *server.folder.rglob("*")):
        os.chown(path, 1234, 1234)
    daemon = start_bridge()
    say(server.join("Steve"), "!ai lava?")
    daemon.kill()

    ours = [*server.folder.glob(".aidbwapi/**/*"), *server.world.glob("aidbwapi_core/**/*")]
    assert any(path.name.startswith("knowledge") for path in ours)
    assert [path for path in ours if path.stat().st_uid != 1234] == []
