"""`dbwapi init`. Each step is saved whole or not at all, so it can be left at any question."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import click

from bridge.commands.call import CONSOLE_WORD
from bridge.common.errors import BridgeError, ConfigError
from bridge.common.paths import Paths
from bridge.common.text import Span, faint, value
from bridge.frontends.datapack import install as datapack
from bridge.frontends.shell_client import ask_daemon
from bridge.minecraft.properties import Overrides, Properties
from bridge.minecraft.rcon import log_in
from bridge.setup import add_provider, bukkit
from bridge.setup.dialog import choose, done, heading, say, warn
from bridge.setup.own_files import read_key_names, read_settings
from bridge.setup.rcon_settings import PASSWORD, RconSettings
from bridge.setup.server_kind import identify, servers_near

_RCON_SECONDS = 3


class Wishes(NamedTuple):
    """What was said in options, and so need not be asked."""

    yes: bool = False
    url: str | None = None
    model: str | None = None
    key_env: str | None = None
    datapack: bool | None = None
    aliases: bool | None = None


def run_init(paths: Paths, overrides: Overrides, wishes: Wishes) -> None:
    add_provider.check_wishes(wishes.url, wishes.model, wishes.key_env)
    _Init(_find_server(paths, wishes), overrides, wishes).run()


def _find_server(paths: Paths, wishes: Wishes) -> Paths:
    nearby = [] if paths.properties.is_file() else servers_near(paths.root)
    if not nearby:
        paths.check_is_server()
        return paths
    if wishes.yes:
        raise ConfigError(
            f"{paths.root} has no server.properties, but {nearby[0]} has. If that is the server, "
            "name it with --server."
        )
    say("This folder is not a server's, but there is one close by.")
    return Paths(nearby[choose("Which server?", [str(folder) for folder in nearby], default=0)])


class _Init:
    def __init__(self, paths: Paths, overrides: Overrides, wishes: Wishes) -> None:
        self._paths = paths
        self._overrides = overrides
        self._wishes = wishes
        self._kind = identify(paths.root, overrides.log or paths.log)
        # All read now, so that a broken file is reported before anything has been typed.
        self._rcon = RconSettings(paths)
        self._settings = read_settings(paths)
        read_key_names(paths)
        self._restart_for: list[str] = []

    def run(self) -> None:
        done("Found a ", value(self._kind), f" server in {self._paths.root}")
        try:
            self._set_up_rcon()
            self._set_up_providers()
            if self._kind.is_bukkit:
                self._set_up_slash_commands()
            self._set_up_datapack()
        except click.Abort:
            say("\nStopped. Each step marked ✓ is saved, and nothing else was changed.")
            if not sys.stdin.isatty():
                say("It cannot ask here. Run it in a shell, or agree to it all: dbwapi init --yes")
            self._mention_restart()
            raise
        self._say_what_is_next()

    def _agrees(self, question: str, *, default: bool, wish: bool | None = None) -> bool:
        if wish is not None:
            return wish
        return default if self._wishes.yes else click.confirm(question, default)

    def _set_up_rcon(self) -> None:
        heading("RCON, through which the bridge answers players")
        if changes := self._rcon.needed_changes(self._kind, self._overrides):
            self._show_changes(changes)
            if self._agrees("Make this change?", default=True):
                self._rcon.apply(changes)
                self._restart_for.append("server.properties")
                done("Saved server.properties. Every other line is as it was.")
        else:
            done("server.properties has what the bridge needs.")

        if not self._rcon.is_on:
            warn("RCON is off, so the bridge cannot answer anyone yet.")
            return
        if self._rcon.has_weak_password:
            warn("rcon.password is short. It was kept, as other tools may use it; do change it.")
        if not self._rcon.is_only_local(self._kind):
            port = self._rcon.values.get("rcon.port", "25575")
            warn(f"Keep port {port} off the internet: do not forward it, or open it in a firewall.")

    def _show_changes(self, changes: dict[str, str]) -> None:
        say("In server.properties:")
        for key, new in changes.items():
            old = self._rcon.values.get(key)
            if key == PASSWORD:
                given = self._overrides.rcon_password
                old, new = old and "(not shown)", "(yours)" if given else "(32 random characters)"
            if old is not None:
                say(Span(f"  - {key}={old}", "red"))
            say(Span(f"  + {key}={new}", "green"))
        if "rcon.ip" in changes:
            say(faint("With rcon.ip, only programs on this machine can reach RCON."))

    def _set_up_providers(self) -> None:
        heading("AI")
        yes, url, model, key_env, *_ = self._wishes
        if models := self._models():
            done("Models, in the order they are tried: ", value(", ".join(models)))
        if yes:
            if url and model:
                add_provider.add_unasked(self._paths, url, model, key_env)
            return
        if url or model or key_env or not models:
            add_provider.add_by_asking(self._paths, url, model, key_env)
        while models := self._models():
            first = "Add a second provider, to answer when this one cannot?"
            if not click.confirm(first if len(models) == 1 else "Add another?", default=False):
                break
            add_provider.add_by_asking(self._paths, None, None, None)

    def _set_up_slash_commands(self) -> None:
        heading("Slash commands")
        try:
            if bukkit.logs_commands(self._paths.root):
                self._set_up_aliases()
            else:
                warn(f"{bukkit.NOT_LOGGED} {bukkit.HOW_TO_LOG}")
        except ConfigError as error:  # The bridge does without, so the other steps go on.
            warn(str(error))

    def _set_up_aliases(self) -> None:
        prefixes = [trigger.prefix for trigger in self._settings.triggers]
        aliases = bukkit.Aliases(self._paths.root, self._kind, prefixes)
        if not (words := aliases.missing()):
            done("commands.yml has the aliases.")
            return
        typed = " and ".join(f"/{word}" for word in words)
        say(f'The server says "Unknown command" to {typed}. This in commands.yml stops it:')
        for word in words:
            say(Span(f'  + {word}: ["{aliases.target}"]', "green"))
        say(faint("An alias outranks a plugin's command of the same name."))
        if self._agrees("Make this change?", default=True, wish=self._wishes.aliases):
            aliases.add(words)
            self._restart_for.append("commands.yml")
            done("Saved. In the server's own console, the word is now ", value(CONSOLE_WORD), ".")

    def _set_up_datapack(self) -> None:
        heading("The datapack")
        world = Properties(self._paths).world
        state = datapack.state(world)
        if state == "current":
            done("It is installed, and up to date.")
            return
        say("It lets your own datapacks use the AI and the store. Chat works without it.")
        is_update = state == "outdated"
        question = "Update it?" if is_update else "Install it?"
        if self._agrees(question, default=is_update, wish=self._wishes.datapack):
            done(f"Installed it in {datapack.install(world)}")
            self._restart_for.append("the datapack")
        else:
            say("If you want it later: ", value(self._command("datapack install")))

    def _say_what_is_next(self) -> None:
        heading("Next")
        if not self._mention_restart() and self._rcon.is_on:
            self._check_connection()
        if not self._models():
            say("Add a model with ", value(self._command("init")), ", or in the bridge's console:")
            say(value("  dbwapi keyname add <keyName> <apiUrl> <apiKey>"))
            say(value("  dbwapi model add <keyName>.<model>"))
        if not ask_daemon(self._paths, {"words": ["version"]}):
            both = self._command("run -- java -jar server.jar nogui")
            say("Start the bridge: ", value(self._command("run")))
            say("Or the bridge and the server in one window: ", value(both))
        for trigger in self._settings.triggers[:1]:
            say("Then type this in the game's chat: ", value(f"{trigger.prefix} hello"))

    def _mention_restart(self) -> bool:
        if self._restart_for:
            what = ", ".join(self._restart_for)
            say(Span("Restart the server", bold=True), f" if it is running, to take up: {what}.")
        return bool(self._restart_for)

    def _check_connection(self) -> None:
        try:
            log_in(Properties(self._paths).rcon_login(self._overrides), _RCON_SECONDS).close()
        except BridgeError as error:
            say(str(error))
        else:
            done("The server answers over RCON, and needs no restart.")

    def _models(self) -> list[str]:
        entries = read_key_names(self._paths).items()
        found = [(m.priority, f"{name}.{m.name}") for name, entry in entries for m in entry.models]
        return [model_id for _, model_id in sorted(found, key=lambda pair: pair[0])]

    def _command(self, words: str) -> str:
        """Return it as it must be typed from where the admin is."""
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        where = [] if self._paths.root == Path.cwd() else ["--server", str(self._paths.root)]
        return f"{join(['dbwapi', *where])} {words}"
