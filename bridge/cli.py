"""The `dbwapi` program. Words that are not its own commands go to the `/dbwapi` tree.

Imports wait until they are needed, so that a command to a running daemon answers at once.
"""

import sys
import time
from pathlib import Path
from typing import Any

import click

from bridge.common.errors import BridgeError
from bridge.common.paths import Paths
from bridge.frontends.shell_client import ask_daemon, wants_color

_BUSY_SECONDS = 10


class _Program(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self.commands:
            return super().resolve_command(ctx, args)
        return send.name, send, args

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BridgeError as error:
            from bridge.common.text import Reply
            from bridge.frontends.terminal import show

            show(Reply.error(str(error)))
            ctx.exit(1)


@click.group(cls=_Program)
@click.option("--server", type=Path, default=".", envvar="DBWAPI_SERVER", metavar="DIR")
@click.pass_context
def program(ctx: click.Context, server: Path) -> None:
    """AI with failover and a JSON store for an unmodified Minecraft server.

    Any other words are a /dbwapi command, such as `dbwapi status`; `dbwapi help` lists them.
    """
    ctx.obj = Paths(server.absolute())


@program.command()
@click.pass_obj
def run(paths: Paths) -> None:
    """Start the bridge."""
    import asyncio

    from bridge.daemon import run_daemon
    from bridge.minecraft.properties import Overrides

    asyncio.run(run_daemon(paths, Overrides()))


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.option("--json", "as_json", is_flag=True)
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
@click.pass_obj
def send(paths: Paths, as_json: bool, words: tuple[str, ...]) -> None:
    style = "json" if as_json else "color" if wants_color() else "plain"
    response = _respond(paths, {"words": _with_key(list(words)), "style": style})
    click.echo(response["output"])
    sys.exit(response["status"])


def _with_key(words: list[str]) -> list[str]:
    """Ask for a key that was left out, so that it stays off the screen and out of the history."""
    is_needed = words[:2] == ["keyname", "setkey"] and len(words) == 3
    is_optional = words[:2] == ["keyname", "add"] and len(words) == 4
    key = ""
    if sys.stdin.isatty() and (is_needed or is_optional):
        question = "API key (not shown; Enter for none)" if is_optional else "API key (not shown)"
        key = click.prompt(question, "", hide_input=True, show_default=False)
    elif is_needed:
        key = sys.stdin.readline()
    return [*words, key.strip()] if key.strip() else words


def _respond(paths: Paths, request: dict[str, Any]) -> dict[str, Any]:
    """Ask the daemon, or else open the folder for just this command."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while (response := ask_daemon(paths, request)) is None:
        import asyncio

        from bridge.app import open_app
        from bridge.core import FolderBusyError
        from bridge.frontends.shell import ShellRequest, respond

        async def alone() -> dict[str, Any]:
            async with open_app(paths) as app:
                return await respond(app.runner, ShellRequest(**request))

        try:
            return asyncio.run(alone())
        except FolderBusyError:  # A daemon is starting, or another command is running.
            if time.monotonic() > deadline:
                raise BridgeError(
                    f"Another bridge has {paths.root} open but does not answer here. If it runs "
                    "in a container or as another user, run dbwapi there too."
                ) from None
            time.sleep(0.05)
    return response


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe cannot take every character.
    program(prog_name="dbwapi")
