"""Runs the installed `dbwapi` as a user would, and writes the files that a user would."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
DBWAPI = shutil.which("dbwapi", path=sysconfig.get_path("scripts"))
PINS = ROOT / ".ci" / "constraints.txt"
IS_MEASURING_COVERAGE = "COVERAGE_RUN" in os.environ
KEY = "sk-planted-0123456789abcdefghij"
HOMES = {}
"""With `--over-sftp`, the bridge's own folder for each server's."""
NO_WAIT = "retryWaitSeconds = 0\n"

NO_COOLDOWN = '[[triggers]]\nprefix = "!ai"\ncooldownSeconds = 0\n'

_MEASURED_DBWAPI = [sys.executable, "-P", ROOT / "tests" / "rigs" / "measured_dbwapi.py"]


def cases(name):
    lines = (ROOT / "tests" / "cases" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


async def until(check):
    async with asyncio.timeout(20):
        while not check():
            await asyncio.sleep(0.005)


def eventually(check, timeout=20):
    """Return the first true value of `check()`.

    A missing file counts as false: over SFTP, one that is being replaced is gone for a moment.
    """
    deadline = time.monotonic() + timeout
    while True:
        with contextlib.suppress(FileNotFoundError):
            if found := check():
                return found
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


def settings_path(folder):
    return folder / "config" / "aidbwapi_core-common.toml"


def keys_path(folder):
    return folder / "config" / "aidbwapi_core-keynames.json"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_settings(folder, toml):
    write(settings_path(folder), toml)


def write_keys(folder, **key_names):
    """Each is a whole entry, or a URL, which gets `KEY` and one model `m` in this order."""
    entries = {
        name: {"apiUrl": entry, "apiKey": KEY, "models": [{"name": "m", "priority": priority}]}
        if isinstance(entry, str)
        else entry
        for priority, (name, entry) in enumerate(key_names.items())
    }
    write(keys_path(folder), json.dumps({"keyNames": entries}))


def write_plugin(folder, name, source):
    return write(folder / "config" / "aidbwapi_plugins" / f"{name}.py", source)


def environment(**more):
    """Hints say plain `dbwapi`, wherever the tests' program and folders are."""
    return {**os.environ, "PYTHONUTF8": "1", "LANGUAGE": "en", "DBWAPI_COMMAND": "dbwapi", **more}


def shell(folder, *words, stdin="", env=None, program=DBWAPI):
    """Run one `dbwapi` command. Whatever happens, it must show no traceback."""
    done = subprocess.run(
        [program, "--server", str(HOMES.get(folder, folder)), *words],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=environment(**env or {}),
        timeout=90,
        check=False,
    )
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done


def shell_data(folder, *words):
    """Run a command that must succeed, and return what `--json` gives as its data."""
    done = shell(folder, *words, "--json")
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)["data"]


class Daemon:
    """`dbwapi run` as a process. `output` is all that it has printed."""

    def __init__(self, folder, *arguments, env=None, program=DBWAPI):
        # Windows has no SIGUSR1, so there a killed daemon's coverage is lost.
        self._is_measured = IS_MEASURING_COVERAGE and program == DBWAPI and os.name != "nt"
        launcher = _MEASURED_DBWAPI if self._is_measured else [program]
        self.process = subprocess.Popen(
            [*launcher, "--server", str(HOMES.get(folder, folder)), "run", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=environment(**env or {}),
        )
        self._lines = []
        self._lines_seen = 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def output(self):
        return "".join(self._lines)

    def wait_for(self, text, timeout=30):
        """Return the next line that holds the text, passing over those before it."""

        def next_match():
            has_ended = not self._reader.is_alive()
            while self._lines_seen < len(self._lines):
                self._lines_seen += 1
                if text in (line := self._lines[self._lines_seen - 1]):
                    return line
            assert not has_ended
            return None

        try:
            return eventually(next_match, timeout)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in the output:\n{self.output}") from None

    def type(self, line):
        self.process.stdin.write(f"{line}\n")
        self.process.stdin.flush()

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        if self._is_measured:
            self.process.send_signal(signal.SIGUSR1)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        self.process.kill()
        self.wait()

    def wait(self):
        code = self.process.wait(30)
        self._reader.join()
        self.process.stdin.close()
        return code

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self._lines.append(line)


def say(player, text):
    """Type in chat, or run a slash command, and return the text of the next message."""
    player.command(text) if text.startswith("/") else player.chat(text)
    return player.next_message().text


def confirm(player):
    """Click the last link that the player was shown, send it, and return the reply."""
    links = [span.click[1] for message in player.messages for span in message.spans if span.click]
    return say(player, links[-1])


def all_text_under(folder, *left_out):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in left_out)
    return "".join(path.read_bytes().decode(errors="replace") for path in files)
