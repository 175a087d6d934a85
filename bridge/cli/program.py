"""The program's own commands. Any other words go to the `/dbwapi` tree."""

from typing import Any

import click
from click.shell_completion import CompletionItem, shell_complete

from bridge.cli.options import Options, json_option, pass_options, shared_options
from bridge.cli.passthrough import completions, send
from bridge.common.errors import BridgeError
from bridge.common.version import NAME, VERSION

_EPILOG = """\b
Any other words are a /dbwapi command, whether the bridge is running or not:
  dbwapi status
  dbwapi model list
  dbwapi help          lists them all

New here? In the server's folder, run dbwapi init and then dbwapi run."""


class _Program(click.Group):
    """The top-level click group, which passes unknown words to the `/dbwapi` tree."""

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
    """AI with failover and a JSON store for an unmodified Minecraft server."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


@program.command()
@click.option("--yes", "-y", is_flag=True, help="Ask nothing: take each question's default.")
@click.option("--url", metavar="URL", help="The address of an OpenAI-compatible provider.")
@click.option("--model", metavar="NAME", help="A model, as that provider spells it.")
@click.option("--key-env", metavar="NAME", help="The environment variable that holds its key.")
@click.option("--datapack/--no-datapack", default=None, help="Install the datapack, or do not.")
@click.option("--aliases/--no-aliases", default=None, help="Likewise, for Paper's /dbwapi and /ai.")
@click.option("--script/--no-script", default=None, help="Likewise, for KubeJS's and Carpet's.")
@click.option("--remote", metavar="URL", help="A rented server: sftp://user@host:port/folder.")
@click.option("--ssh-key", metavar="FILE", help="With --remote, log in with this private key.")
@click.option("--rcon-in-clear", is_flag=True, help="With --remote, agree to RCON with no tunnel.")
@click.option("--language", metavar="CODE", help="What the bridge speaks, such as ru or ja.")
@shared_options()
@pass_options
def init(options: Options, /, **given: Any) -> None:
    """Set up RCON and, if you want one, an AI provider. Safe to run again."""
    from bridge.cli.init.context import InitOptions
    from bridge.cli.init.wizard import run_init

    run_init(options.paths, options.overrides(), InitOptions(**given))


@program.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--plain", is_flag=True, envvar="DBWAPI_PLAIN", help="No prompt or Tab, as for a web panel."
)
@click.option("--universe", metavar="DIR", help="The server's own flag, if it has it. Remembered.")
@click.option("--world", metavar="NAME", help="Likewise.")
@shared_options()
@click.argument("server_command", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@pass_options
def run(
    options: Options, /, plain: bool, server_command: tuple[str, ...], **flags: str | None
) -> int:
    """Start the bridge, and the server too if you give its command.

    \b
      dbwapi run
      dbwapi run -- java -jar server.jar nogui
    """
    import asyncio

    from bridge.daemon import run_daemon
    from bridge.minecraft.world import remember_flags

    if not server_command:
        options.paths.check_is_server()
    elif options.paths.is_remote:
        raise BridgeError("This folder's server is on another machine. Start it there.")
    given = [f"--{name}={value}" for name, value in flags.items() if value]
    try:
        remember_flags(options.paths, [*server_command, *given])
    except BridgeError as error:  # Our failure must not keep the server from starting.
        click.echo(error, err=True)
    return asyncio.run(run_daemon(options.paths, options.overrides(), server_command, plain=plain))


@program.command()
@shared_options()
@json_option
@pass_options
def doctor(options: Options) -> int:
    """Check the server, the settings and the models, and say how to fix problems.

    Each model is sent one short request. The output is safe to paste in public.
    """
    from bridge.cli.doctor.report import run_doctor

    return run_doctor(options.paths, options.overrides, as_json=options.json)


@program.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--purge", is_flag=True, help="Delete the keys, settings, notes and data too.")
@shared_options()
@pass_options
def uninstall(options: Options, /, yes: bool, purge: bool) -> int:
    """Undo what init and the install commands changed. Your data is kept."""
    from bridge.cli.uninstall import run_uninstall

    return run_uninstall(options.paths, yes=yes, purge=purge)


@program.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> int:
    """Print the script that makes Tab work in your shell.

    \b
      bash, in ~/.bashrc:    eval "$(dbwapi completion bash)"
      zsh, in ~/.zshrc:      eval "$(dbwapi completion zsh)"
      fish, in config.fish:  dbwapi completion fish | source
    """
    return shell_complete(program, {}, "dbwapi", "_DBWAPI_COMPLETE", f"{shell}_source")
