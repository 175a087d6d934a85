"""The folder, the log and the process."""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest

from . import Server
from .conftest import Start


def logged(server: Server) -> list[str]:
    """The log's lines, each without its header."""
    lines = server.log_path.read_text("utf-8").splitlines()
    return [line.split("]: ", 1)[-1] for line in lines]


def test_files_that_exist_are_kept_and_properties_are_unescaped(tmp_path: Path) -> None:
    (tmp_path / "server.properties").write_text("rcon.password = a\\:b\\\\c\r\nlevel-name=w2\r\n")

    with Server(tmp_path) as server:
        assert (server.rcon_password, server.world) == ("a:b\\c", tmp_path / "w2")
        assert not any("RCON running" in line for line in logged(server))


def test_an_offline_op_gets_the_real_offline_uuid_and_unsigned_chat(start: Start) -> None:
    server = start(properties={"online-mode": "false"})

    server.join("Notch", op=3).chat("hi")

    (op,) = json.loads((server.folder / "ops.json").read_text())
    assert (op["uuid"], op["level"]) == ("b50ad385-829d-3141-a216-7e7d7539ba7f", 3)
    assert logged(server)[-1] == "[Not Secure] <Notch> hi"


@pytest.mark.parametrize("flavor", ["vanilla", "fabric", "neoforge", "paper", "spigot"])
def test_only_bukkit_logs_slash_commands_and_takes_the_prefix(start: Start, flavor: str) -> None:
    server, is_bukkit = start(flavor=flavor), flavor in ("paper", "spigot")

    feedback = server.join("Steve").command("dbwapi status")

    assert feedback.startswith("Unknown")
    assert ("Steve issued server command: /dbwapi status" in logged(server)) == is_bukkit
    assert server.run("minecraft:list").startswith("There are 1") == is_bukkit


@pytest.mark.parametrize(
    ("flavor", "version", "expected"),
    [
        ("vanilla", "1.21.1", ["Unknown or incomplete command, see", "a b<--[HERE]"]),
        ("vanilla", "26.3", ["System chat: Unknown or incomplete command. See", "System chat: a"]),
        ("paper", "26.3", ["System chat: Unknown", "a b<--[HERE]"]),
        ("spigot", "1.21.1", ["Unknown command. Type"]),
    ],
)
def test_the_console_logs_an_unknown_command(
    start: Start, flavor: str, version: str, expected: list[str]
) -> None:
    server = start(flavor=flavor, version=version)
    before = len(logged(server))

    server.console("a b")

    lines = logged(server)[before:]
    assert all(line.startswith(opening) for line, opening in zip(lines, expected, strict=True))


@pytest.mark.parametrize("how", ["rename", "truncate"])
def test_rotation_leaves_a_gzip_and_a_fresh_log(
    start: Start, how: Literal["rename", "truncate"]
) -> None:
    server = start()
    server.log("before")

    server.rotate_log(how)
    server.log("after")

    (archive,) = set(server.log_path.parent.iterdir()) - {server.log_path}
    assert archive.name.endswith("-1.log.gz")
    assert b"before" in gzip.decompress(archive.read_bytes())
    assert logged(server) == ["after"]


def test_a_stop_saves_and_a_crash_does_not(start: Start) -> None:
    server = start()
    server.join("Steve").held = "stick"
    server.run("data merge storage a:b {saved:1.5f}")
    server.stop()
    server.start()
    server.run("data merge storage a:b {lost:2}")

    server.crash()
    server.start()

    assert server.run("data get storage a:b").endswith("{saved: 1.5f}")
    assert server.join("Steve").held is not None


@pytest.mark.slow
@pytest.mark.parametrize(("last_line", "code"), [("stop", 0), ("standin exit 7", 7)])
def test_it_runs_as_a_process(tmp_path: Path, last_line: str, code: int) -> None:
    console = f'standin join Steve 4\nstandin chat Steve hé there\ntellraw @a "yo"\n{last_line}\n'

    process = subprocess.run(
        [sys.executable, "-m", "tests.standin", "--flavor", "paper", str(tmp_path)],
        input=console,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        check=False,
    )

    assert process.returncode == code
    assert "<Steve> hé there\n[to Steve] yo\n" in process.stdout
