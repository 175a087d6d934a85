"""Puts the bridge's end-to-end checks to a real Minecraft server.

    python scripts/check_real_server.py server.jar
    python scripts/check_real_server.py -- java -Xmx2G -jar /srv/paper.jar nogui

The server runs in a scratch folder and listens only on this machine. A mock plays the AI, so no
key is needed. To check the slash commands, give --mod for KubeJS or Carpet, and for each jar that
it needs. The player's check needs Node and mineflayer: see scripts/install_peers.sh.
Exits with 1 if a check fails. A check that cannot be run is named, and fails nothing.
"""

import contextlib
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import click

from bridge.common.errors import BridgeError
from bridge.common.paths import Paths
from bridge.features.datapack.install import pack_folder
from bridge.minecraft import components, server_commands
from bridge.minecraft.connection import MAX_RCON_REPLY_BYTES, Connection
from bridge.minecraft.properties import Overrides, Properties
from bridge.minecraft.rcon import RCON_TIMEOUT_SECONDS, log_in
from bridge.text.spans import Span
from tests.harness import Daemon, shell, write, write_keys, write_settings
from tests.mock_provider import MockProvider, completion, free_port

EULA = "https://aka.ms/MinecraftEULA"
PEERS = Path(os.environ.get("DBWAPI_PEERS") or Path.home() / ".cache" / "aidbwapi-bridge")
START_SECONDS, STEP_SECONDS = 600, 30
AWKWARD = "\"double\" 'single' back\\slash  é 日本 $(macro)"
_UNKNOWN_VERSION = 3  # From check_player.js.


class CheckFailedError(Exception):
    pass


class CannotRunError(Exception):
    pass


def expect(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise CheckFailedError(otherwise)


class Trial:
    """A server and a bridge in one folder. Each check's docstring is its line in the report."""

    def __init__(self, folder: Path, command: list[str], cleanup: contextlib.ExitStack) -> None:
        self.paths = Paths(folder)
        self.command = command
        self.cleanup = cleanup
        self.game_port = free_port()

    def start_server(self) -> None:
        """The server starts"""
        folder = self.paths.root
        write(folder / "eula.txt", "eula=true\n")
        write(self.paths.properties, _properties(self.game_port))
        with (folder / "server-output.txt").open("wb") as output:
            self.server = subprocess.Popen(
                self.command, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        self.cleanup.callback(self._stop_server)
        self._wait(lambda: "Done (" in self._log(), "it never logged Done", START_SECONDS)

    def log_in(self) -> None:
        """RCON takes the password"""
        self._wait(lambda: "RCON running on" in self._log(), "the server never started RCON")
        reply = self.rcon.command("list uuids")
        expect("players online" in reply, f"list uuids gave {reply!r}")

    def start_bridge(self) -> None:
        """The bridge starts and connects"""
        provider = self.cleanup.enter_context(contextlib.closing(MockProvider()))
        # Facts may come before the question, such as that the notes are still being read.
        provider.behaviour = lambda request: completion(
            f"You said: {request.last_text.splitlines()[-1]}"
        )
        write_keys(self.paths.root, mock=provider.url)
        write_settings(self.paths.root, '[[triggers]]\nprefix = "!ai"\nname = "Guide"\n')
        self.daemon = Daemon(self.paths.root)
        self.cleanup.callback(self._stop_bridge)
        self._wait(lambda: "Connected to the server" in self.daemon.output, "it did not connect")

    def split_reply(self) -> None:
        """A long RCON reply is put together whole"""
        rows = [secrets.token_hex(500) for _ in range(10)]
        for row in rows:
            self.rcon.command(f'data modify storage check:io rows append value "{row}"')
        expect(self._stored("rows") == rows, "10,000 characters came back changed")
        expect("players online" in self.rcon.command("list uuids"), "the next reply was another's")

    def replies(self) -> None:
        """doctor understands the reply to each command that only reads"""
        checks = json.loads(shell(self.paths.root, "doctor", "--json").stdout)["data"]["checks"]
        found = [check for check in checks if check["link"] == "Replies"]
        is_fine = [check["verdict"] for check in found] == ["ok"]
        expect(is_fine, "\n".join(check["text"] for check in found))

    def console(self) -> None:
        """A command in the server's console is answered"""
        if "running CraftBukkit" in self._log():
            raise CannotRunError("Spigot does not log what its console was told")
        self._type("dbwapi model list")
        self._wait(lambda: "mock.m" in self.daemon.output, "the bridge printed no answer")

    def tellraw(self) -> None:
        """tellraw takes clicks and tooltips, and refuses an item that the server lacks"""
        probe = server_commands.reads_old_event_keys()
        is_old = probe.parse(self.rcon.command(probe.text))

        def send(item: str) -> str:
            spans = [
                Span(AWKWARD, "yellow", bold=True, suggest="!dbwapi status", hover="Text"),
                Span("\nA line"),
                Span("Stick", translate="item.minecraft.stick", item=item),
            ]
            (component,) = components.split(spans, len("tellraw @a"))
            component = components.with_old_keys(component) if is_old else component
            return self.rcon.command(f"tellraw @a {component}")

        # A command is parsed before its players are looked for, and nobody has joined yet.
        reply, control = send("minecraft:stick"), self.rcon.command('tellraw @a {"no":"text"}')
        expect("No player was found" in reply, f"the server said {reply!r}")
        if "No player was found" in control:
            raise CannotRunError("with nobody online, this server takes a bad component too")
        reply = send("aidbwapi:nothing")
        parse = server_commands.refusable(server_commands.tellraw("@a", "")).parse
        expect(parse(reply) is None, f"of an unknown item, the server said {reply!r}")

    def datapack(self) -> None:
        """The library datapack loads and answers a request"""
        installed = shell(self.paths.root, "datapack", "install")
        expect(installed.returncode == 0, installed.stdout)
        library = pack_folder(Properties(self.paths).world)
        write(library.with_name("check") / "pack.mcmeta", (library / "pack.mcmeta").read_bytes())
        write(
            library.with_name("check") / "data" / "check" / "function" / "keep.mcfunction",
            "data modify storage check:io kept set from storage aidbwapi:io response\n",
        )
        is_bukkit = (self.paths.root / "bukkit.yml").exists()
        self.rcon.command("minecraft:reload" if is_bukkit else "reload")
        is_loaded = server_commands.has_function("aidbwapi:ask")
        self._wait(lambda: is_loaded.parse(self.rcon.command(is_loaded.text)), "it was not loaded")
        if failure := re.search("Failed to load .*aidbwapi.*", self._log()):
            raise CheckFailedError(failure[0])

        prompt = " ".join(AWKWARD.split())  # Paper would collapse the spaces in this command.
        request = f'{{prompt:{json.dumps(prompt, ensure_ascii=False)},callback:"check:keep"}}'
        self.rcon.command(f"data modify storage aidbwapi:io request set value {request}")
        self.rcon.command("function aidbwapi:ask")
        self._wait(lambda: self._stored("kept") is not None, "the callback never ran")
        kept = self._stored("kept")
        is_right = isinstance(kept, dict) and kept.get("text") == f"You said: {prompt}"
        expect(is_right, f"the callback was given {kept}")

    def player(self) -> None:
        """A mineflayer player types !ai and reads the coloured answer"""
        shown = self._play("!ai Hello", "You said: Hello")
        expect("§bGuide" in shown, f"the name is not in aqua: {shown}")

    def script(self) -> None:
        """With the script for KubeJS or Carpet, /ai, /dbwapi and the console are answered"""
        installed = shell(self.paths.root, "script", "install")
        if "Neither KubeJS" in installed.stdout:
            raise CannotRunError("it needs one of them: see --mod")
        expect(installed.returncode == 0, installed.stdout)
        for command in re.findall(r"/(reload|script load \w+)", installed.stdout):
            self.rcon.command(command)
        self._play("/ai Slash", "You said: Slash")
        self.rcon.command("op Checker")
        self._play("/dbwapi keyname setkey mock not-for-the-log", "saved in the server's log")
        expect("not-for-the-log" not in self._log(), "a key was logged")
        self._play("/dbwapi model info mock.m", "mock.m")
        self._type("dbwapi ai status")
        self._wait(lambda: "Active requests: " in self.daemon.output, "the console got no answer")

    def _play(self, line: str, awaited: str) -> str:
        """Have a player join and type the line. Return the message that holds `awaited`."""
        node = shutil.which("node", path=PEERS / "node" / "bin") or shutil.which("node")
        packages = PEERS / "node" / "packages" / "node_modules"
        if not node or not (packages / "mineflayer").is_dir():
            raise CannotRunError("it needs Node and mineflayer: run scripts/install_peers.sh")
        version = re.search(r"Starting minecraft server version (\S+)", self._log())
        if not version:
            raise CannotRunError("the log does not name the server's version")
        try:
            socket.create_connection(("127.0.0.1", self.game_port), STEP_SECONDS).close()
        except OSError:
            raise CannotRunError("this server has no port open for players") from None

        script = Path(__file__).with_name("check_player.js")
        played = subprocess.run(
            [node, script, str(self.game_port), version[1], line, awaited],
            env={**os.environ, "NODE_PATH": str(packages)},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if played.returncode == _UNKNOWN_VERSION:
            raise CannotRunError(played.stdout.strip())
        expect(played.returncode == 0, (played.stdout + played.stderr).strip())
        return played.stdout.strip()

    @cached_property
    def rcon(self) -> Connection:
        connection = log_in(Properties(self.paths).rcon_login(Overrides()), RCON_TIMEOUT_SECONDS)
        self.cleanup.callback(connection.close)
        return connection

    def _stored(self, path: str) -> object:
        command = server_commands.get_uncut_data("storage check:io", path, MAX_RCON_REPLY_BYTES)
        found = command.parse(self.rcon.command(command.text))
        return found.value if found else None

    def _log(self) -> str:
        return self.paths.log.read_text("utf-8", "replace") if self.paths.log.exists() else ""

    def _wait(self, check: Callable[[], bool], otherwise: str, seconds: int = STEP_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not check():
            expect(self.server.poll() is None, f"the server exited with {self.server.poll()}")
            expect(time.monotonic() < deadline, f"{otherwise} within {seconds} s")
            time.sleep(0.1)

    def _type(self, line: str) -> None:
        assert self.server.stdin
        self.server.stdin.write(f"{line}\n".encode())
        self.server.stdin.flush()

    def _stop_bridge(self) -> None:
        self.daemon.stop()
        write(self.paths.root / "bridge-output.txt", self.daemon.output)

    def _stop_server(self) -> None:
        try:
            self.server.communicate(b"stop\n", STEP_SECONDS)
        except subprocess.TimeoutExpired:
            self.server.kill()
            self.server.wait()


def _properties(game_port: int) -> str:
    values = {
        "server-ip": "127.0.0.1",
        "server-port": game_port,
        "enable-rcon": "true",
        "rcon.port": free_port(),
        "rcon.password": secrets.token_hex(16),
        "broadcast-rcon-to-ops": "false",
        "online-mode": "false",  # The player has no account.
        "enforce-secure-profile": "false",
        "white-list": "false",
        "level-type": "minecraft:flat",
        "difficulty": "peaceful",
        "view-distance": 3,
    }
    return "".join(f"{key}={value}\n" for key, value in values.items())


def run_checks(trial: Trial) -> Iterator[tuple[str, str]]:
    """Yield each check's verdict and its line."""
    needed_by_all = [trial.start_server, trial.log_in, trial.start_bridge]
    others = [trial.split_reply, trial.replies, trial.console, trial.tellraw]
    others += [trial.datapack, trial.player]
    others += [trial.script] if (trial.paths.root / "mods").exists() else []
    can_go_on = True
    for check in needed_by_all + others:
        try:
            if not can_go_on:
                raise CannotRunError("it needs the check that failed")
            check()
        except CannotRunError as why:
            yield "NOT RUN", f"{check.__doc__}: {why}"
        except (CheckFailedError, BridgeError, OSError, ValueError) as why:
            can_go_on = check not in needed_by_all
            yield "FAILED", f"{check.__doc__}: {why}"
        else:
            yield "ok", f"{check.__doc__}"


def server_command(words: tuple[str, ...]) -> list[str]:
    """The command runs in the scratch folder, so the files that it names need whole paths."""
    whole = [str(Path(word).absolute()) if Path(word).is_file() else word for word in words]
    is_lone_jar = len(whole) == 1 and whole[0].endswith(".jar")
    if is_lone_jar and not Path(whole[0]).is_file():
        raise click.UsageError(f"There is no file {whole[0]}. Give the path of a server's jar.")
    return ["java", "-jar", *whole, "nogui"] if is_lone_jar else whole


@click.command(help=(__doc__ or "").replace("\n\n    ", "\n\n\b\n    "))
@click.option("--accept-eula", is_flag=True, help=f"Agree to {EULA} without being asked.")
@click.option("--keep", is_flag=True, help="Keep the scratch folder, even if nothing fails.")
@click.option("--mod", "mods", multiple=True, type=click.Path(exists=True), help="A jar for mods/.")
@click.argument("server", nargs=-1, required=True)
def main(accept_eula: bool, keep: bool, mods: tuple[str, ...], server: tuple[str, ...]) -> None:
    command = server_command(server)
    if not (accept_eula or (sys.stdin.isatty() and click.confirm(f"Do you agree to {EULA}?"))):
        raise click.UsageError(
            f"The server needs you to agree to {EULA}. If so, add --accept-eula."
        )

    folder, verdicts = Path(tempfile.mkdtemp(prefix="dbwapi-check-")), []
    for jar in map(Path, mods):
        write(folder / "mods" / jar.name, jar.read_bytes())
    click.echo(f"Working in {folder}. A server's first start can take minutes.")
    with contextlib.ExitStack() as cleanup:
        for verdict, line in run_checks(Trial(folder, command, cleanup)):
            click.echo(f"{verdict:8}{line}")
            verdicts.append(verdict)
    passed, failed, not_run = map(verdicts.count, ("ok", "FAILED", "NOT RUN"))
    click.echo(f"{passed} passed, {failed} failed, {not_run} not run.")
    if failed or keep:
        click.echo(f"See server-output.txt and bridge-output.txt in {folder}")
    else:
        shutil.rmtree(folder, ignore_errors=True)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main(prog_name="python scripts/check_real_server.py")
