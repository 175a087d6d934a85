"""`scripts/check_real_server.py`, with the stand-in where an admin would put a jar."""

import subprocess
import sys

import pytest

from tests.harness import ROOT, environment, write
from tests.peers import peer

pytestmark = pytest.mark.slow

STANDIN = ("--accept-eula", "--", sys.executable, "-m", "tests.standin", ".")


@pytest.fixture
def check(tmp_path):
    def run(*arguments, **env):
        done = subprocess.run(
            [sys.executable, ROOT / "scripts" / "check_real_server.py", *arguments],
            env=environment(PYTHONPATH=str(ROOT), TMPDIR=str(tmp_path), **env),
            input="",
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        print(done.stdout)  # If the test fails, pytest then shows each check's whole line.
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


def test_every_check_passes_on_a_server_that_takes_players(check, tmp_path):
    peer("node/bin/node")

    done = check("--accept-eula", "--", sys.executable, "-m", "tests.outside.glue", "1.21.5")

    assert "9 passed, 0 failed, 0 not run" in done.stdout
    assert done.returncode == 0
    assert not list(tmp_path.glob("dbwapi-check-*"))


def test_a_server_that_does_not_run_the_script_fails_its_check(check, tmp_path):
    peer("node/bin/node")
    jar = write(tmp_path / "fabric-carpet-1.21.jar", b"")
    server = sys.executable, "-m", "tests.outside.glue", "1.21.5"

    done = check("--accept-eula", "--mod", jar, "--", *server)

    assert "FAILED  With the script for KubeJS or Carpet" in done.stdout
    assert "9 passed, 1 failed" in done.stdout


def test_it_says_which_check_it_could_not_run(check):
    done = check(*STANDIN, "--flavor", "paper")

    assert "8 passed, 0 failed, 1 not run" in done.stdout
    assert "NOT RUN A mineflayer player" in done.stdout
    assert done.returncode == 0


def test_it_says_what_spigot_and_a_lack_of_node_leave_out(check, tmp_path):
    done = check(*STANDIN, "--flavor", "spigot", "--version", "26.3", DBWAPI_PEERS=str(tmp_path))

    assert "7 passed, 0 failed, 2 not run" in done.stdout
    assert "Spigot does not log" in done.stdout
    assert "needs Node" in done.stdout


def test_a_server_that_dies_is_a_failure_and_its_output_is_kept(check, tmp_path):
    done = check(*STANDIN, "--version", "1.8")

    assert "FAILED  The server starts: the server exited with 1" in done.stdout
    assert "0 passed, 1 failed, 8 not run" in done.stdout
    assert done.returncode == 1
    (output,) = tmp_path.glob("dbwapi-check-*/server-output.txt")
    assert "not 1.8" in output.read_text()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(STANDIN[1:], "add --accept-eula"), (["--accept-eula", "none.jar"], "no file none.jar")],
)
def test_nothing_starts_without_the_eula_and_a_jar(check, tmp_path, arguments, advice):
    done = check(*arguments)

    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert advice in done.stderr
