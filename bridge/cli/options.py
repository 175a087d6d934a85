"""The options that every command takes, before its words or after them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bridge.cli.invocation import name_server_in_hints
from bridge.common.errors import ConfigError
from bridge.common.paths import Paths

if TYPE_CHECKING:
    from bridge.minecraft.properties import Overrides

F = TypeVar("F", bound=Callable[..., Any])

_FOLDER = click.Path(file_okay=False, readable=False, path_type=Path)
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_SHARED: list[tuple[str, str, Any, str]] = [
    ("server", "DIR", _FOLDER, "The server's folder. The default is the current folder."),
    (
        "rcon-host",
        "HOST",
        str,
        "The host that RCON runs on. The default is rcon.ip or server-ip from server.properties, "
        "or else 127.0.0.1.",
    ),
    (
        "rcon-port",
        "PORT",
        click.IntRange(1, 65_535),
        "The RCON port. The default is rcon.port from server.properties.",
    ),
    (
        "rcon-password",
        "TEXT",
        str,
        "The RCON password. The default is rcon.password from server.properties. Other accounts on "
        "this computer can see a command line, so --rcon-password-file is safer.",
    ),
    (
        "rcon-password-file",
        "FILE",
        _FILE,
        "A file that contains the RCON password. It overrides --rcon-password.",
    ),
    ("log", "FILE", _FILE, "The server's log file. The default is logs/latest.log."),
]


class Options:
    """The values of the shared options, wherever on the command line they were given."""

    server = Path()
    rcon_host: str | None = None
    rcon_port: int | None = None
    rcon_password: str | None = None
    rcon_password_file: Path | None = None
    log: Path | None = None
    json = False

    @property
    def paths(self) -> Paths:
        """The paths in the server's folder, following `--server` and `--log`."""
        log = self.log.absolute() if self.log else None
        return Paths(self.server.absolute(), log)

    def overrides(self) -> "Overrides":
        """Return the RCON options, which override server.properties. This reads a password file."""
        from bridge.common.secrets import Secret
        from bridge.minecraft.properties import Overrides

        file = self.rcon_password_file
        password = _read_password(file) if file else self.rcon_password
        host = None if self.rcon_host is None else self.rcon_host.strip()
        return Overrides(host, self.rcon_port, Secret(password) if password else None)


pass_options = click.make_pass_decorator(Options, ensure=True)


def shared_options(*, from_environment: bool = False) -> Callable[[F], F]:
    """Return a decorator that adds the shared options to a command.

    Only the outermost command should read the environment. Otherwise a variable would override an
    option that was typed before the command's name.
    """

    def add(command: F) -> F:
        for name, metavar, kind, summary in reversed(_SHARED):
            command = click.option(
                f"--{name}",
                type=kind,
                metavar=metavar,
                help=summary,
                envvar=f"DBWAPI_{name.upper().replace('-', '_')}" if from_environment else None,
                show_envvar=from_environment,
                expose_value=False,
                is_eager=name == "server",  # The examples in --help name the server too.
                callback=_store_option,
            )(command)
        return command

    return add


def _store_option(ctx: click.Context, option: click.Parameter, given: object) -> None:
    """Copy an option's value into the Options object, if it was given. This is a click callback."""
    options = ctx.ensure_object(Options)
    if given and option.name:
        setattr(options, option.name, given)
        if option.name == "server":
            name_server_in_hints(options.server)


def _read_password(path: Path) -> str:
    """Read the RCON password from a file, or raise ConfigError if there is none."""
    from bridge.config.decoding import read_bytes

    data = read_bytes(path) or b""
    password = data.decode("utf-8-sig", "replace").strip()
    if password:
        return password
    raise ConfigError(
        "{path} is missing or empty. Put only the RCON password in that file.", path=path
    )


json_option = click.option(
    "--json",
    is_flag=True,
    help="Print the reply as one JSON object, for a script to read.",
    expose_value=False,
    callback=_store_option,
)
