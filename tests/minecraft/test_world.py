"""The store is in the world, wherever the server keeps that."""

import json
import os
import shutil
import sys

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.features.datapack.install import install, is_installed
from bridge.minecraft.world import remember_flags
from tests.harness import ROOT, eventually, shell, shell_data, write

GLOBAL = "aidbwapi_core/assistant/global.json"


def store_era(server):
    assert shell(server.folder, "db", "set", "assistant", "global", "era", "1").returncode == 0


def stored(world):
    return json.loads((world / GLOBAL).read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"# caf\xe9\n"])
@pytest.mark.parametrize("container", ["worlds", "../elsewhere/deep"])
def test_bukkits_world_container_is_followed(make_server, container, start):
    server = make_server("paper", universe=container)
    write(
        server.folder / "bukkit.yml",
        start + f"settings:\r\n  world-container: {container} \r\n".encode(),
    )

    store_era(server)

    assert stored(server.world) == {"era": 1}
    assert not (server.folder / "world").exists()


@pytest.mark.slow
def test_a_container_that_paper_left_behind_is_not_followed_by_another_server(make_server):
    make_server("paper", universe="worlds").stop()
    server = make_server("vanilla")
    write(server.folder / "bukkit.yml", "settings:\n  world-container: worlds\n")

    store_era(server)

    assert stored(server.world) == {"era": 1}


@pytest.mark.slow
def test_what_was_stored_outside_the_world_is_moved_into_it(make_server):
    server = make_server("paper", universe="worlds")
    write(server.folder / "bukkit.yml", "settings:\n  world-container: worlds\n")
    stray = server.folder / "world"
    install(stray)
    write(stray / "aidbwapi_core" / "guild" / "players" / "a.json", "{}")
    write(stray / GLOBAL, '{"era": "newer"}')
    os.utime(write(server.world / GLOBAL, '{"era": "older"}'), (1, 1))

    assert shell_data(server.folder, "db", "get", "assistant", "global", "era")["value"] == "newer"

    assert (server.world / "aidbwapi_core" / "guild" / "players" / "a.json").exists()
    assert "older" in next(server.world.rglob("global.json.*.old")).read_text()
    assert is_installed(server.world)
    assert not stray.exists()


@pytest.mark.slow
def test_another_real_world_keeps_its_own_store(make_server):
    first = make_server("paper")
    store_era(first)
    first.stop()
    server = make_server("paper", universe="worlds")
    write(server.folder / "bukkit.yml", "settings:\n  world-container: worlds\n")

    assert shell_data(server.folder, "db", "get", "assistant", "global") == {"keys": []}
    assert stored(first.world) == {"era": 1}
    assert "has no store (" in shell(server.folder, "status").stdout


@pytest.mark.slow
def test_the_one_world_under_the_folder_is_found_though_no_file_names_it(make_server):
    server = make_server(universe="saves")
    write(server.folder / "Backups" / "world" / "level.dat", "")
    os.utime(write(server.folder / "season1" / "world" / "level.dat", ""), (1, 1))

    store_era(server)

    assert stored(server.world) == {"era": 1}
    moved_back = shutil.copytree(server.world, server.folder / "world")
    shell(server.folder, "db", "set", "assistant", "global", "era", "2")
    assert stored(moved_back) == {"era": 2}


def test_an_archive_is_not_taken_for_a_world_that_has_been_reset(make_server, start_daemon):
    server = make_server(start=False)
    store_era(server)
    archive = shutil.copytree(server.world, server.folder / "season1" / "world")
    (server.world / "level.dat").unlink()

    start_daemon(server)
    server.start()
    shell(server.folder, "db", "set", "assistant", "global", "era", "2")

    assert (stored(server.world), stored(archive)) == ({"era": 2}, {"era": 1})


def test_a_world_that_appears_elsewhere_when_the_server_starts_gets_the_store(
    make_server, start_daemon
):
    server = make_server(start=False, universe="saves")
    start_daemon(server)
    store_era(server)

    server.start()

    eventually((server.world / GLOBAL).exists)


@pytest.mark.slow
@pytest.mark.parametrize("universes", [["a", "b"], ["data/worlds"]])
def test_where_it_cannot_tell_it_does_not_guess_and_says_how_to_name_it(make_server, universes):
    server = make_server(universe=universes[0])
    write(server.folder / universes[-1] / "world" / "level.dat", "")
    store_era(server)

    for words in ("status", "doctor"):
        assert "--universe" in shell(server.folder, words).stdout


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_the_servers_flag_is_followed_and_remembered_for_the_shell(
    make_server, start_daemon, is_wrapped
):
    server = make_server(start=False, universe="../far")
    wrapper = ["--", sys.executable, "-m", "tests.standin", "."] if is_wrapped else []
    daemon = start_daemon(server, *wrapper, "--universe", "../far", env={"PYTHONPATH": str(ROOT)})
    daemon.stop()
    shutil.rmtree(server.folder / ".aidbwapi")

    store_era(server)

    assert stored(server.world) == {"era": 1}


@pytest.mark.parametrize(
    ("flags", "world"),
    [
        (["-W", "a"], "a/world"),
        (["--world-dir=a", "nogui"], "a/world"),
        (["--world", "b", "--world-container", "a"], "a/b"),
        (["-w", "b"], "b"),
        (["--universe"], "world"),
        ([], "world"),
    ],
)
def test_each_spelling_of_the_flags_counts_until_the_server_starts_without(server, flags, world):
    paths = Paths(server.folder)
    write(paths.server_flags, "{damaged")
    remember_flags(paths, ["--universe", "old"])

    remember_flags(paths, ["java", "-Xmx1G", "-jar", "paper.jar", *flags])

    assert build_host(paths).game.properties.world == server.folder / world
