"""`dbwapi init`. Each step is saved whole or not at all, so it can be left at any question."""

import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from bridge.cli.init import provider_step
from bridge.cli.init.chat_step import set_up_chat
from bridge.cli.init.language_step import set_up_language, system_language
from bridge.cli.init.port_step import forget_forwarded_port, settle_rcon_port
from bridge.cli.init.start_command import start_command
from bridge.cli.prompts import choose, confirm, done, heading, remark, say, show, warn
from bridge.cli.server import bukkit
from bridge.cli.server.inspection import Inspection
from bridge.cli.server.rcon_settings import PASSWORD, RconSettings
from bridge.commands.command import CONSOLE_WORD
from bridge.common.errors import ConfigError
from bridge.common.i18n import ENGLISH, _, find_language, languages, sentence, set_server_language
from bridge.common.paths import Paths
from bridge.config.keynames import ModelEntry, is_variable_name
from bridge.config.urls import check_url
from bridge.features.datapack import install as datapack
from bridge.features.script.files import NOT_OURS, REMOVED, Scripts, State, find_scripts
from bridge.minecraft.properties import Overrides
from bridge.minecraft.server_kind import servers_near
from bridge.terminal.control_client import ask_daemon
from bridge.text.spans import Span, value


class InitOptions(NamedTuple):
    """What was said in options, and so need not be asked."""

    yes: bool = False
    url: str | None = None
    model: str | None = None
    key_env: str | None = None
    datapack: bool | None = None
    aliases: bool | None = None
    language: str | None = None
    script: bool | None = None
    remote: str | None = None
    ssh_key: str | None = None
    rcon_in_clear: bool = False

    def check(self) -> None:
        """So that a slip in an option is refused before anything has been changed."""
        if self.yes and (self.url or self.model or self.key_env) and not (self.url and self.model):
            raise click.UsageError(_("With --yes, a provider needs both --url and --model."))
        if (self.ssh_key or self.rcon_in_clear) and not self.remote:
            raise click.UsageError(_("--ssh-key and --rcon-in-clear go with --remote."))
        if self.language and not find_language(self.language):
            choices = ", ".join(languages())
            raise click.UsageError(
                sentence(_("{key} must be one of {choices}", key="--language", choices=choices))
            )
        if self.key_env and not is_variable_name(self.key_env):
            raise ConfigError(
                "--key-env takes the name of an environment variable, such as GROQ_API_KEY, and "
                "not the key itself. Leave out the $."
            )
        try:
            if self.url:
                check_url(self.url.strip(), "--url")
            if self.model:
                ModelEntry(self.model.strip())
        except ValueError as error:
            raise ConfigError("Nothing was changed: {problem}.", problem=error) from None


def run_init(paths: Paths, overrides: Overrides, options: InitOptions) -> None:
    # Until the server's settings are found, and say otherwise.
    set_server_language(find_language(options.language or "") or system_language() or ENGLISH)
    options.check()
    if options.remote:
        from bridge.cli.init.remote_step import RemoteStep  # It imports asyncssh.

        step = RemoteStep(paths, options.remote, yes=options.yes)
        step.run(overrides, options.ssh_key, in_clear=options.rcon_in_clear)
        paths = Paths(paths.root)
    server = Inspection(_find_server(paths, options), overrides)
    if server.link_problem:
        raise server.link_problem
    server.finish_sending()
    _Init(server, options).run()


def _find_server(paths: Paths, options: InitOptions) -> Paths:
    nearby = [] if paths.is_remote or paths.properties.is_file() else servers_near(paths.root)
    if not nearby:
        paths.check_is_server()
        return paths
    if options.yes:
        raise ConfigError(
            "{folder} has no server.properties, but {other} has. If that is the server, name it "
            "with --server.",
            folder=paths.root,
            other=nearby[0],
        )
    say("This folder is not a server's, but there is one close by.")
    picked = choose(_("Which server?"), [str(folder) for folder in nearby], default=0)
    return Paths(nearby[picked], None if paths.log.is_relative_to(paths.root) else paths.log)


class _Init:
    def __init__(self, server: Inspection, options: InitOptions) -> None:
        self._server = server
        self._paths, self._overrides, self._kind = server.paths, server.overrides, server.kind
        self._options = options
        # All read now, so that a broken file is reported before anything has been typed.
        self._rcon = RconSettings(server.paths, server.folder)
        server.config.read_settings()
        server.config.read_key_names()
        self._restart_for: list[str] = []
        self._is_first_run = not server.config.models
        """Then it asks only what a first answer needs."""

    def run(self) -> None:
        try:
            language = self._options.language
            set_up_language(self._server, language, partial(self._agrees, default=True))
            folder = self._server.folder.where(self._paths.server)
            done("Found a {kind} server in {folder}", kind=self._kind, folder=folder)
            for warning in self._server.game.properties.world_warnings():
                warn(warning)
            self._set_up_rcon()
            self._set_up_providers()
            if self._kind.is_bukkit:
                self._set_up_slash_commands()
            set_up_chat(self._server, partial(self._agrees, default=False))
            if scripts := find_scripts(self._paths, self._server.game):
                self._set_up_script(scripts)
            self._set_up_datapack()
        except click.Abort:
            show("\n", _("Stopped. Each step marked ✓ is saved, and nothing else was changed."))
            if not sys.stdin.isatty():
                say("It cannot ask here. Run it in a shell, or agree to it all: dbwapi init --yes")
            self._mention_restart()
            raise
        self._say_what_is_next()

    def _agrees(self, question: str, *, default: bool, given: bool | None = None) -> bool:
        if given is not None:
            return given
        return default if self._options.yes else confirm(question, default=default)

    def _set_up_rcon(self) -> None:
        heading("RCON, through which the bridge answers players")
        changes = self._rcon.needed_changes(self._kind, self._overrides)
        may_ask = not self._options.yes
        port = self._paths.is_remote and settle_rcon_port(self._server, may_ask=may_ask)
        if port and str(port) != self._rcon.values.get("rcon.port"):
            changes["rcon.port"] = str(port)
        if changes:
            self._show_changes(changes)
            if self._agrees(_("Make this change?"), default=True):
                self._rcon.apply(changes)
                self._restart_for.append("server.properties")
                done("Saved server.properties. Every other line is as it was.")
        else:
            done("server.properties has what the bridge needs.")
        if port and str(port) == self._rcon.values.get("rcon.port"):
            forget_forwarded_port(self._server)

        if not self._rcon.is_on:
            warn("RCON is off, so the bridge cannot answer anyone yet.")
            return
        if self._rcon.has_weak_password:
            warn("rcon.password is short. It was kept, as other tools may use it; do change it.")
        if not (self._rcon.is_only_local(self._kind) or self._server.folder.rcon_place.is_in_clear):
            warn(
                "Keep port {port} off the internet: do not forward it, or open it in a firewall.",
                port=self._rcon.values.get("rcon.port", "25575"),
            )

    def _show_changes(self, changes: dict[str, str]) -> None:
        say("In server.properties:")
        for key, new in changes.items():
            old = self._rcon.values.get(key)
            if key == PASSWORD:
                given = self._overrides.rcon_password
                hidden = _("(yours)") if given else _("(32 random characters)")
                old, new = old and _("(not shown)"), hidden
            if old is not None:
                show(Span(f"  - {key}={old}", "red"))
            show(Span(f"  + {key}={new}", "green"))
        if "rcon.ip" in changes:
            remark("With rcon.ip, only programs on this machine can reach RCON.")

    def _set_up_providers(self) -> None:
        heading("AI")
        yes, url, model, key_env, *_others = self._options
        if models := self._server.config.models:
            done("Models, in the order they are tried: {models}", models=", ".join(models))
        if yes:
            if url and model:
                provider_step.add_unasked(self._server, url, model, key_env)
            return
        if url or model or key_env or not models:
            provider_step.add_by_asking(self._server, url, model, key_env)
        while not self._is_first_run and (models := self._server.config.models):
            first = _("Add a second provider, to answer when this one cannot?")
            if not confirm(first if len(models) == 1 else _("Add another?"), default=False):
                break
            provider_step.add_by_asking(self._server, None, None, None)

    def _set_up_slash_commands(self) -> None:
        try:
            if not bukkit.logs_commands(self._paths.server):
                warn(f"{_(bukkit.NOT_LOGGED)} {_(bukkit.HOW_TO_LOG)}")
            else:
                self._set_up_aliases()
        except ConfigError as error:  # The bridge does without, so the other steps go on.
            warn(str(error))

    def _set_up_aliases(self) -> None:
        heading("Slash commands")
        aliases = bukkit.Aliases(
            self._paths.server, self._kind, self._server.prefixes, self._server.folder
        )
        if not (words := aliases.missing()):
            done("commands.yml has the aliases.")
            return
        typed = ", ".join(f"/{word}" for word in words)
        say(
            'The server says "Unknown command" to {commands}. This in commands.yml stops it:',
            commands=typed,
        )
        for word in words:
            show(Span(f'  + {word}: ["{aliases.target}"]', "green"))
        remark("An alias outranks a plugin's command of the same name.")
        if self._agrees(_("Make this change?"), default=True, given=self._options.aliases):
            aliases.add(words)
            self._server.finish_sending()
            self._restart_for.append("commands.yml")
            done(
                "Saved. In the server's own console, type {word} in place of dbwapi from now on.",
                word=CONSOLE_WORD,
            )

    def _set_up_script(self, scripts: Scripts) -> None:
        heading("Slash commands")
        if scripts.why_unsupported:
            say(scripts.why_unsupported)
            for path in scripts.remove():
                self._server.finish_sending()
                done(REMOVED, name=path.name)
                self._restart_for.append(_("the script"))
            return
        outline = self._server.outline()
        states = scripts.states(outline)
        for path in (path for path, state in states.items() if state is State.FOREIGN):
            warn(NOT_OURS, name=path.name)
        if not {State.MISSING, State.STALE} & {*states.values()}:
            done("It is installed, and up to date.")
            return
        say(
            "A small script for {mod} gives the game {commands}, with Tab.",
            mod=scripts.mod.name,
            commands=", ".join(f"/{root.word}" for root in scripts.mod.within_reach(outline).roots),
        )
        if self._agrees(_("Install it?"), default=True, given=self._options.script):
            for path in scripts.install(outline):
                self._server.finish_sending()
                done("Wrote {path}", path=self._server.folder.where(path))
            self._restart_for.append(_("the script"))
        else:
            say("If you want it later: {command}", command=self._command("script", "install"))

    def _set_up_datapack(self) -> None:
        world = self._server.game.properties.world
        state = datapack.state(world)
        if state == "missing" and self._is_first_run and not self._options.datapack:
            return
        heading("The datapack")
        if not self._kind.has_data_commands:
            say(datapack.NO_DATAPACKS)
            return
        if state == "current":
            done("It is installed, and up to date.")
            return
        say("It lets your own datapacks use the AI and the store. Chat works without it.")
        is_update = state == "outdated"
        question = _("Update it?") if is_update else _("Install it?")
        if self._agrees(question, default=is_update, given=self._options.datapack):
            folder = datapack.install(world, self._server.folder)
            self._server.finish_sending()
            done("Installed it in {folder}", folder=self._server.folder.where(folder))
            self._restart_for.append(_("the datapack"))
        else:
            say("If you want it later: {command}", command=self._command("datapack", "install"))

    def _say_what_is_next(self) -> None:
        heading("Next")
        if not self._mention_restart() and self._rcon.is_on:
            self._check_connection()
        if not self._server.config.models:
            say(
                "Add a model with {command}, or in the bridge's console:",
                command=self._command("init"),
            )
            show(value("  dbwapi keyname add <keyName> <apiUrl> <apiKey>"))
            show(value("  dbwapi model add <keyName>.<model>"))
        if not ask_daemon(self._paths, {"words": ["version"]}):
            say("Start the bridge: {command}", command=self._command("run"))
            if not self._paths.is_remote:
                both = self._command("run", "--", *start_command(self._paths.root, self._kind))
                say("Or the bridge and the server in one window: {command}", command=both)
        for prefix in self._server.prefixes[:1]:
            typed = self._server.game.chat_plugins.as_typed(prefix)
            say("Then type this in the game's chat: {line}", line=_("{prefix} hello", prefix=typed))
        if self._is_first_run and self._server.config.models:
            again = self._command("init")
            remark(
                "Later, run {command} again for a second provider and other extras.", command=again
            )

    def _mention_restart(self) -> bool:
        if self._restart_for:
            what = ", ".join(self._restart_for)
            message = _("Restart the server if it is running, to take up: {what}.", what=what)
            show(Span(message, bold=True))
        return bool(self._restart_for)

    def _check_connection(self) -> None:
        if problem := self._server.rcon_problem():
            show(str(problem))
        else:
            done("The server answers over RCON, and needs no restart.")

    def _command(self, *words: str) -> str:
        """Return it as it must be typed from where the admin is."""
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        where = [] if self._paths.root == Path.cwd() else ["--server", str(self._paths.root)]
        return join(["dbwapi", *where, *words])
