"""The tables of the program's options and their environment variables, from click."""

import re

import click

from bridge.cli.program import program
from tests.rigs.manual import table

_BUILT_IN = ("help", "version")


def render(*names: str) -> str:
    """Return the options that these commands add, or with no names, those of every command."""
    shared = [option for option in _options(program) if option.name not in _BUILT_IN]
    rows = [] if names else [_row("", option) for option in shared]
    for name in names:
        for option in _options(program.commands[name]):
            if option.name not in {other.name for other in shared}:
                rows.append(_row(f"{name} ", option))
    return table(("Option", "What it does"), rows)


def _options(command: click.Command) -> list[click.Option]:
    return [param for param in command.params if isinstance(param, click.Option)]


def _row(command: str, option: click.Option) -> tuple[str, str]:
    spellings = [*option.opts, *option.secondary_opts]
    usage = " ".join(filter(None, [", ".join(spellings), option.metavar]))
    meaning = re.sub(r"--[a-z-]+|sftp://\S*\w", r"`\g<0>`", option.help or "")
    if option.envvar:
        meaning += f" Environment variable: `{option.envvar}`."
    return f"`{command}{usage}`", meaning
