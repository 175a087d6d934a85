"""Runs the steps of `dbwapi init` in order.

Each step is saved whole or not at all, so the admin can stop at any question.
"""

import sys

import click

from bridge.cli.init.alias_step import set_up_aliases
from bridge.cli.init.chat_step import set_up_chat
from bridge.cli.init.closing_step import mention_restart, say_what_is_next
from bridge.cli.init.context import InitContext, InitOptions
from bridge.cli.init.datapack_step import set_up_datapack
from bridge.cli.init.language_step import set_up_language, system_language
from bridge.cli.init.provider_step import set_up_providers
from bridge.cli.init.rcon_step import set_up_rcon
from bridge.cli.init.script_step import set_up_script
from bridge.cli.invocation import name_server_in_hints
from bridge.cli.prompts import choose, done, say, show, warn
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import ConfigError
from bridge.common.i18n import ENGLISH, _, find_language, set_server_language
from bridge.common.paths import Paths
from bridge.features.script.files import find_scripts
from bridge.minecraft.properties import Overrides
from bridge.minecraft.server_kind import servers_near


def run_init(paths: Paths, overrides: Overrides, options: InitOptions) -> None:
    """Find the server, on this machine or over SFTP, and run each step of the set-up."""
    # This language is used until the server's settings are found, which may name another.
    set_server_language(find_language(options.language or "") or system_language() or ENGLISH)
    options.check()
    if options.remote:
        from bridge.cli.init.remote_step import RemoteStep  # Importing asyncssh is slow.

        step = RemoteStep(paths, options.remote, yes=options.yes)
        step.run(overrides, options.ssh_key, in_clear=options.rcon_in_clear)
        paths = Paths(paths.root)
    server = Inspection(_find_server(paths, options), overrides)
    name_server_in_hints(server.paths.root)
    if server.link_problem:
        raise server.link_problem
    server.finish_sending()
    context = InitContext(server, options)
    try:
        _run_steps(context)
    except click.Abort:
        show("\n", _("Stopped. Each step marked ✓ is saved, and nothing else was changed."))
        if not sys.stdin.isatty():
            say(
                "This console cannot ask you questions. Use a terminal, or accept the default "
                "answers with: dbwapi init --yes"
            )
        mention_restart(context)
        raise
    say_what_is_next(context)


def _run_steps(context: InitContext) -> None:
    """Run the steps that apply to this kind of server, in order."""
    server = context.server
    set_up_language(context)
    folder = server.folder.where(server.paths.server)
    done("Found a {kind} server in {folder}", kind=server.kind, folder=folder)
    for warning in server.game.properties.world_warnings():
        warn(warning)
    set_up_rcon(context)
    set_up_providers(context)
    if server.kind.is_bukkit:
        set_up_aliases(context)
    set_up_chat(context)
    if scripts := find_scripts(server.paths, server.game):
        set_up_script(context, scripts)
    set_up_datapack(context)


def _find_server(paths: Paths, options: InitOptions) -> Paths:
    """Return the paths of the server in this folder, or of a nearby one that the admin picks."""
    nearby = [] if paths.is_remote or paths.properties.is_file() else servers_near(paths.root)
    if not nearby:
        paths.check_is_server()
        return paths
    if options.yes:
        raise ConfigError(
            "There is no server in {folder}, but there is one in {other}. To use that server, "
            "give its folder with --server.",
            folder=paths.root,
            other=nearby[0],
        )
    say("There is no server in this folder, but one was found nearby.")
    picked = choose(
        _("Which server do you want to set up? Type its number"),
        [str(folder) for folder in nearby],
        default=0,
    )
    return Paths(nearby[picked], None if paths.log.is_relative_to(paths.root) else paths.log)
