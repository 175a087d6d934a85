"""The program's own commands. Any other words go to the `/dbwapi` tree."""

import sys
from typing import Any

import click
from click.shell_completion import CompletionItem, shell_complete

from bridge.cli.invocation import invocation
from bridge.cli.options import Options, json_option, pass_options, shared_options
from bridge.cli.passthrough import completions, send
from bridge.common import hints
from bridge.common.errors import BridgeError
from bridge.common.version import NAME, VERSION

_EPILOG = """\b
To get started, set the bridge up, and then start it:
  dbwapi init
  dbwapi run

\b
The admin commands of the game work here too, even if the bridge is not running. For example:
  dbwapi status
  dbwapi model list

\b
To list all of them:
  dbwapi help"""


class _Command(click.Command):
    """A click command whose help names the program as the admin must type it."""

    def get_help(self, ctx: click.Context) -> str:
        """Return the help, with the real command in its usage line and its examples."""
        text = hints.rewrite_all(super().get_help(ctx), hints.command())
        return text.replace(f": {hints.PLAIN_COMMAND} [", f": {hints.command()} [", 1)


class _Program(_Command, click.Group):
    """The top-level click group, which passes unknown words to the `/dbwapi` tree."""

    command_class = _Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands as they are declared, in the order that a newcomer needs them."""
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Pick one of the program's own commands, or else `send`."""
        if args[0] in self.commands:
            return super().resolve_command(ctx, args)
        return "", send, args

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Complete the first word, from the program's commands and from the `/dbwapi` tree."""
        return super().shell_complete(ctx, incomplete) + completions(ctx, [], incomplete)


@click.group(
    cls=_Program,
    invoke_without_command=True,
    epilog=_EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@shared_options(from_environment=True)
@json_option
@click.version_option(VERSION, message=f"{NAME} %(version)s")
@click.pass_context
def program(ctx: click.Context) -> None:
    """Add an AI assistant to a Minecraft server, with no mod or server plugin."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


@program.command()
@click.option(
    "--yes",
    "-y",
    is_flag=True,
    help="Ask no questions, and use the default answers. This turns on RCON, and adds the aliases "
    "or the script where they apply.",
)
@click.option(
    "--url",
    metavar="URL",
    help="Add the provider with this URL. It must be OpenAI-compatible. With --yes, also give "
    "--model.",
)
@click.option(
    "--model",
    metavar="NAME",
    help="Add this model, spelt as the provider spells it. It is tried after your other models.",
)
@click.option(
    "--key-env",
    metavar="NAME",
    help="Read the API key from this environment variable, and do not save the key itself. Set "
    "the variable wherever the bridge starts.",
)
@click.option(
    "--datapack/--no-datapack",
    default=None,
    help="Whether to install the library datapack, which your own datapacks need to use the AI.",
)
@click.option(
    "--aliases/--no-aliases",
    default=None,
    help='Whether to add aliases on Paper or Spigot, which stop the "Unknown command" reply to '
    "the bridge's slash commands.",
)
@click.option(
    "--script/--no-script",
    default=None,
    help="Whether to install the script that adds /dbwapi and /ai on a server with KubeJS or "
    "Carpet.",
)
@click.option(
    "--remote",
    metavar="URL",
    help="Connect to a server on another machine, such as a rented one: "
    "sftp://user@host:port/folder. Use this in an empty folder.",
)
@click.option(
    "--ssh-key",
    metavar="FILE",
    help="With --remote, log in with this private SSH key instead of a password.",
)
@click.option(
    "--rcon-in-clear",
    is_flag=True,
    help="With --remote, agree to use RCON without encryption, instead of through an SSH tunnel.",
)
@click.option(
    "--language",
    metavar="CODE",
    help="The language of the bridge's messages, such as en, ru or ja.",
)
@shared_options()
@pass_options
def init(options: Options, /, **given: Any) -> None:
    """Set up the bridge, by answering a few questions.

    This turns on RCON, the connection through which the bridge talks to the server. It then helps
    you to add an AI provider. It is safe to run again, for example to add a second provider.
    """
    from bridge.cli.init.context import InitOptions
    from bridge.cli.init.wizard import run_init

    run_init(options.paths, options.overrides(), InitOptions(**given))


@program.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--plain",
    is_flag=True,
    envvar="DBWAPI_PLAIN",
    show_envvar=True,
    help="Show no prompt and no Tab completion. Use this if a panel's console shows stray "
    "characters.",
)
@click.option(
    "--universe",
    metavar="DIR",
    help="If you start the server with --universe, give the same value here. The bridge remembers "
    "it.",
)
@click.option(
    "--world",
    metavar="NAME",
    help="If you start the server with --world, give the same value here. The bridge remembers it.",
)
@shared_options()
@click.argument("server_command", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@pass_options
def run(
    options: Options, /, plain: bool, server_command: tuple[str, ...], **flags: str | None
) -> int:
    """Start the bridge.

    \b
    To start only the bridge:
      dbwapi run

    \b
    To start the server in the same window, put its start command after --:
      dbwapi run -- java -jar server.jar nogui
    """
    import asyncio

    from bridge.daemon import run_daemon
    from bridge.minecraft.world import remember_flags

    if not sys.stdin.isatty():  # A service's log is read later, from some other folder.
        hints.set_command(invocation(options.server).from_anywhere())
    if not server_command:
        options.paths.check_is_server()
    elif options.paths.is_remote:
        raise BridgeError(
            "The bridge cannot start a server that is on another machine. Start the server there, "
            "and start only the bridge here: dbwapi run"
        )
    given = [f"--{name}={value}" for name, value in flags.items() if value]
    try:
        remember_flags(options.paths, [*server_command, *given])
    except BridgeError as error:  # Our failure must not keep the server from starting.
        click.echo(hints.rewrite_noted(str(error), hints.command()), err=True)
    return asyncio.run(run_daemon(options.paths, options.overrides(), server_command, plain=plain))


@program.command()
@shared_options()
@json_option
@pass_options
def doctor(options: Options) -> int:
    """Find problems, and say how to fix them.

    This checks the server, the settings and the models, and sends each model one short request.
    The report hides your API keys, passwords and paths, so you can share it when you ask for help.
    """
    from bridge.cli.doctor.report import run_doctor

    return run_doctor(options.paths, options.overrides, as_json=options.json)


@program.command()
@click.option("--yes", "-y", is_flag=True, help="Make the changes without asking first.")
@click.option(
    "--purge",
    is_flag=True,
    help="Also delete the bridge's API keys, settings, plugins, notes and stored data.",
)
@shared_options()
@pass_options
def uninstall(options: Options, /, yes: bool, purge: bool) -> int:
    """Undo the changes that the bridge made to the server.

    This lists the changes, and asks before it makes them. Your data is kept unless you add --purge.
    """
    from bridge.cli.uninstall import run_uninstall

    return run_uninstall(options.paths, yes=yes, purge=purge)


@program.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> int:
    """Print the script for Tab completion in bash, zsh or fish.

    Tab completion works only if the program is on your PATH. Add one of these lines to the file
    that is named:

    \b
      bash, in ~/.bashrc:    eval "$(dbwapi completion bash)"
      zsh, in ~/.zshrc:      eval "$(dbwapi completion zsh)"
      fish, in config.fish:  dbwapi completion fish | source
    """
    return shell_complete(program, {}, "dbwapi", "_DBWAPI_COMPLETE", f"{shell}_source")
